"""The device, and the settings that suit it."""

import ctypes
import multiprocessing
import os
import platform
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from typing import Any

import torch

from crackbench.engine.runtime import ranks
from crackbench.errors import CrackbenchError
from crackbench.parallel import cores, granted_cores

MOST_WORKERS = 12


@dataclass(frozen=True)
class Hardware:
    """Where a model trains, and in which floating-point type."""

    device: torch.device
    dtype: torch.dtype = torch.float32

    @classmethod
    def choose(cls, device: str | None, precision: str = "auto") -> "Hardware":
        """Take CUDA where there is one, and mixed precision where it is faster."""
        name = device or ("cuda" if torch.cuda.is_available() else "cpu")
        present = ["cpu", *(f"cuda:{index}" for index in range(torch.cuda.device_count()))]
        if name.startswith("cuda:") and ranks.count() > 1:
            raise CrackbenchError("torchrun gives each process its own GPU. Leave out --device.")
        name = f"cuda:{ranks.on_this_machine()}" if name == "cuda" and len(present) > 1 else name
        if name not in present:
            raise CrackbenchError(
                f"There is no device {name} here. Give --device one of: {', '.join(present)}."
            )
        chosen = torch.device(name)
        if precision != "auto":
            return cls(chosen, getattr(torch, precision))
        if chosen.type == "cuda":
            native = torch.cuda.get_device_capability(chosen)[0] >= 8
            return cls(chosen, torch.bfloat16 if native else torch.float16)
        # Emulated bfloat16 is slower than float32.
        return cls(
            chosen, torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32
        )

    @property
    def is_gpu(self) -> bool:
        """Whether the device is a GPU."""
        return self.device.type == "cuda"

    def autocast(self) -> AbstractContextManager[Any]:
        """Return the context in which a forward pass runs."""
        mixed = self.dtype != torch.float32
        return torch.autocast(self.device.type, self.dtype if mixed else None, enabled=mixed)

    def workers(self, setting: str | int) -> int:
        """Return how many processes make batches. On a CPU they would only take its cores."""
        may_spawn = not multiprocessing.current_process().daemon  # as a cluster's worker is
        if setting == "auto":
            return min(cores() - 1, MOST_WORKERS) if self.is_gpu and may_spawn else 0
        return int(setting)

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Tune the process for training here, with results that repeat."""
        if granted_cores():
            torch.set_num_threads(cores())
        if not self.is_gpu:
            _keep_freed_memory()
            yield
            return
        os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
        before = torch.get_deterministic_debug_mode()
        torch.set_deterministic_debug_mode("warn")
        try:
            with torch.cuda.device(self.device):
                yield
        finally:
            torch.set_deterministic_debug_mode(before)

    def describe(self) -> dict[str, Any]:
        """Return what a run records of it."""
        return {
            "device": torch.cuda.get_device_name(self.device) if self.is_gpu else "cpu",
            "precision": str(self.dtype).removeprefix("torch."),
            "threads": torch.get_num_threads(),
            "processes": ranks.count(),
            "system": f"{platform.system()} {platform.machine()}",
        }


def _keep_freed_memory() -> None:
    """Stop glibc from returning large blocks to the kernel, only to fault them in again."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, most_mmaps = -1, -4  # from malloc.h
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(most_mmaps, 0)
        mallopt(trim_threshold, 2**31 - 1)
