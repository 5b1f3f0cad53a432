"""The device, and the settings that suit it."""

import multiprocessing
import os
import platform
import random
import shutil
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import psutil
import torch
from mmengine.logging import MessageHub, MMLogger
from mmengine.registry import DefaultScope
from mmengine.visualization import Visualizer

from crackbench.engine.runtime import ranks
from crackbench.engine.runtime.devices import find_device, has_bfloat16
from crackbench.engine.runtime.shortcuts import resizing_on_gpu
from crackbench.host import environment, swapped
from crackbench.parallel import cores, granted_cores

FILL = "fill_uninitialized_memory"
MOST_WORKERS = 12
SHARED_MEMORY = Path("/dev/shm")  # through which the workers hand their batches over
WORKER_BYTES = 2**29  # each loads torch
MEMORY_LIMITS = [
    Path("/sys/fs/cgroup", name) for name in ("memory.max", "memory/memory.limit_in_bytes")
]
BATCHES_A_WORKER = 4  # two waiting, one being made, and room to spare


@dataclass(frozen=True)
class Hardware:
    """Where a model trains, and in which floating-point type."""

    device: torch.device
    dtype: torch.dtype = torch.float32

    @classmethod
    def choose(cls, device: str | None, precision: str = "auto") -> "Hardware":
        """Take CUDA where there is one, and mixed precision where it is faster."""
        chosen = find_device(device)
        if precision != "auto":
            return cls(chosen, getattr(torch, precision))
        otherwise = torch.float16 if chosen.type == "cuda" else torch.float32
        return cls(chosen, torch.bfloat16 if has_bfloat16(chosen) else otherwise)

    @property
    def is_gpu(self) -> bool:
        """Whether the device is a GPU."""
        return self.device.type != "cpu"

    @property
    def is_cuda(self) -> bool:
        """Whether it is one of NVIDIA's."""
        return self.device.type == "cuda"

    def autocast(self) -> AbstractContextManager[Any]:
        """Return the context in which a forward pass runs."""
        if self.dtype == torch.float32:
            return nullcontext()
        return torch.autocast(self.device.type, self.dtype)

    @contextmanager
    def without_tf32(self) -> Iterator[None]:
        """Keep float32 convolutions exact. From Ampere on, cuDNN rounds their inputs to 10 bits."""
        with ExitStack() as stack:
            if self.is_cuda:
                cudnn = torch.backends.cudnn
                stack.callback(setattr, cudnn, "allow_tf32", cudnn.allow_tf32)
                cudnn.allow_tf32 = False
            yield

    def workers(self, setting: str | int, batch_bytes: int = 1) -> int:
        """Return how many processes make batches. On a CPU they would only take its cores."""
        if setting != "auto":
            return int(setting)
        if not self.is_gpu:
            return 0
        most = min(cores() // ranks.count_on_this_machine() - 1, MOST_WORKERS)
        # Half of the memory stays free, for the model and the validation images.
        most = min(most, free_memory() // ranks.count_on_this_machine() // (2 * WORKER_BYTES))
        if SHARED_MEMORY.is_dir():  # a container's is often 64 MB
            room = shutil.disk_usage(SHARED_MEMORY).free // ranks.count_on_this_machine()
            most = min(most, room // (BATCHES_A_WORKER * batch_bytes))
        return max(most, 0)

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Set the process up for a training here whose results repeat, and then put it back."""
        with ExitStack() as stack:
            # Training seeds every generator, and mmengine's runner takes OpenCV's threads away.
            stack.enter_context(torch.random.fork_rng([self.device] if self.is_cuda else []))
            stack.callback(random.setstate, random.getstate())
            stack.callback(np.random.set_state, np.random.get_state())  # noqa: NPY002
            stack.callback(cv2.setNumThreads, cv2.getNumThreads())
            method = multiprocessing.get_start_method(allow_none=True)
            stack.callback(multiprocessing.set_start_method, method, force=True)
            # It also makes its own scope, logger and so on the current ones.
            for kind in (DefaultScope, MessageHub, MMLogger, Visualizer):
                stack.enter_context(swapped(kind, "_instance_dict", kind._instance_dict.copy()))
            stack.enter_context(
                environment(MLFLOW_DISABLE_TELEMETRY="true", WANDB_ERROR_REPORTING="false")
            )
            if granted_cores() or cores() < torch.get_num_threads():
                stack.callback(torch.set_num_threads, torch.get_num_threads())
                torch.set_num_threads(cores())
            if self.is_cuda:
                workspace = os.environ.get("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
                stack.enter_context(environment(CUBLAS_WORKSPACE_CONFIG=workspace))
                mode = torch.get_deterministic_debug_mode()
                stack.callback(torch.set_deterministic_debug_mode, mode)
                torch.set_deterministic_debug_mode("warn")
                # Or that mode would write to every new tensor, and resize slowly.
                fills = torch.utils.deterministic
                stack.callback(setattr, fills, FILL, getattr(fills, FILL))
                setattr(fills, FILL, False)
                stack.enter_context(resizing_on_gpu())
                stack.enter_context(self.without_tf32())
                stack.enter_context(torch.cuda.device(self.device))
            yield

    def describe(self) -> dict[str, Any]:
        """Return what a run records of it."""
        return {
            "device": torch.cuda.get_device_name(self.device) if self.is_cuda else self.device.type,
            "precision": str(self.dtype).removeprefix("torch."),
            "threads": torch.get_num_threads(),
            "processes": ranks.count(),
            "system": f"{platform.system()} {platform.machine()}",
        }


def free_memory() -> int:
    """Return the bytes of main memory that are free, within a container's limit."""
    free = int(psutil.virtual_memory().available)
    for limit in MEMORY_LIMITS:
        with suppress(OSError, ValueError):  # it is "max" where there is none
            free = min(free, int(limit.read_text()))
    return free
