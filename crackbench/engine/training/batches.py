"""Training batches. Each is a function of the seed and the step, whichever process makes it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from crackbench.data.sampling.crops import CropSource
from crackbench.errors import CrackbenchError
from crackbench.plugins.pipeline import Pipeline
from crackbench.progress import log

Batch = dict[str, Tensor]
"""``photos``, N × H × W × 3 bytes, and ``masks``, N × H × W."""


@dataclass(frozen=True)
class Batches:
    """The batch of each step, or under ``torchrun`` one process's share of it."""

    crops: CropSource
    pipeline: Pipeline
    batch_size: int
    seed: int
    rank: int = 0

    def __getitem__(self, step: int) -> Batch:
        rng = np.random.default_rng([self.seed, step, self.rank])
        crops = [self.pipeline(*self.crops.crop(rng), rng) for _ in range(self.batch_size)]
        photos, masks = (torch.from_numpy(np.stack(part)) for part in zip(*crops, strict=True))
        return {"photos": photos, "masks": masks}

    def loader(self, steps: range, workers: int, *, pinned: bool) -> "Loader":
        """Return a loader over some of the steps."""
        return Loader(
            _Guarded(self),
            batch_size=None,
            sampler=steps,
            num_workers=workers,
            pin_memory=pinned,
            # Not fork: it is unsafe beside threads, and absent on Windows.
            multiprocessing_context="spawn" if workers else None,
            worker_init_fn=_settle_in,
        )


@dataclass(frozen=True)
class _Guarded(Dataset[Any]):
    """Hands a message for the user over as a value. Raised, it would arrive as a traceback."""

    batches: Batches

    def __getitem__(self, step: int) -> Batch | CrackbenchError | OSError:
        try:
            return self.batches[step]
        except (CrackbenchError, OSError) as error:
            return error


class Loader(DataLoader[Any]):
    """Raises in the training process what went wrong in a worker."""

    def __iter__(self) -> Iterator[Batch]:  # type: ignore[override]
        for batch in super().__iter__():
            if isinstance(batch, Exception):
                raise batch
            yield batch


def _settle_in(_worker: int) -> None:
    import cv2

    cv2.setNumThreads(0)
    log.disabled = True  # the main process has already warned of any broken plugin
