"""Training batches. Each is a function of the seed and the step, whichever process makes it."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from crackbench.data.crops import CropSource
from crackbench.plugins.pipeline import Pipeline

Batch = dict[str, Tensor]
"""``photos``, N × H × W × 3 bytes, and ``masks``, N × H × W."""


@dataclass(frozen=True)
class Batches(Dataset[Batch]):
    """The batch of each step."""

    crops: CropSource
    pipeline: Pipeline
    batch_size: int
    seed: int

    def __getitem__(self, step: int) -> Batch:
        rng = np.random.default_rng([self.seed, step])
        # A small photo is padded by its mirror image, and its mask alike, so every pixel counts.
        crops = [self.pipeline(*self.crops.crop(rng)[:2], rng) for _ in range(self.batch_size)]
        photos, masks = (torch.from_numpy(np.stack(part)) for part in zip(*crops, strict=True))
        return {"photos": photos, "masks": masks}

    def loader(self, steps: range, workers: int, *, pinned: bool) -> DataLoader[Batch]:
        """Return a loader over some of the steps."""
        return DataLoader(
            self,
            batch_size=None,
            sampler=steps,
            num_workers=workers,
            pin_memory=pinned,
            # Not fork: it is unsafe beside threads, and absent on Windows.
            multiprocessing_context="spawn" if workers else None,
            worker_init_fn=_use_one_thread,
        )


def _use_one_thread(_worker: int) -> None:
    import cv2

    cv2.setNumThreads(0)
