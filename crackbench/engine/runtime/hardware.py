"""The device, and the settings that suit it."""

import multiprocessing
import os
import platform
import random
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
import torch
from mmengine.logging import MessageHub, MMLogger
from mmengine.registry import DefaultScope
from mmengine.visualization import Visualizer

from crackbench.engine.runtime import ranks
from crackbench.errors import CrackbenchError
from crackbench.host import environment, swapped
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
        """Set the process up for a training here whose results repeat, and then put it back."""
        with ExitStack() as stack:
            # Training seeds every generator, and mmengine's runner takes OpenCV's threads away.
            stack.enter_context(torch.random.fork_rng([self.device] if self.is_gpu else []))
            stack.callback(random.setstate, random.getstate())
            stack.callback(np.random.set_state, np.random.get_state())  # noqa: NPY002
            stack.callback(cv2.setNumThreads, cv2.getNumThreads())
            method = multiprocessing.get_start_method(allow_none=True)
            stack.callback(multiprocessing.set_start_method, method, force=True)
            # It also makes its own scope, logger and so on the current ones.
            for kind in (DefaultScope, MessageHub, MMLogger, Visualizer):
                stack.enter_context(swapped(kind, "_instance_dict", kind._instance_dict.copy()))
            stack.enter_context(environment(MLFLOW_DISABLE_TELEMETRY="true"))
            if granted_cores():
                stack.callback(torch.set_num_threads, torch.get_num_threads())
                torch.set_num_threads(cores())
            if self.is_gpu:
                workspace = os.environ.get("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
                stack.enter_context(environment(CUBLAS_WORKSPACE_CONFIG=workspace))
                mode = torch.get_deterministic_debug_mode()
                stack.callback(torch.set_deterministic_debug_mode, mode)
                torch.set_deterministic_debug_mode("warn")
                stack.enter_context(torch.cuda.device(self.device))
            yield

    def describe(self) -> dict[str, Any]:
        """Return what a run records of it."""
        return {
            "device": torch.cuda.get_device_name(self.device) if self.is_gpu else "cpu",
            "precision": str(self.dtype).removeprefix("torch."),
            "threads": torch.get_num_threads(),
            "processes": ranks.count(),
            "system": f"{platform.system()} {platform.machine()}",
        }
