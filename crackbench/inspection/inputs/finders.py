"""Where a survey's masks come from: a model, or files that are masks already."""

from pathlib import Path
from typing import Any, Protocol, TypeAlias

import numpy as np
from scipy import sparse

from crackbench.arrays import Mask, Photo
from crackbench.inference import LoadedModel
from crackbench.io.photo_files import PhotoFile, Pixels
from crackbench.io.windows import Box, Size, shrink_by_window

CRACK_GREY, SURFACE_GREY = 70, 225

SparseMask: TypeAlias = Any
"""A SciPy CSR array of the photo's size: 0 off the cracks, and a confidence of 1 to 255 on them."""


def sparse_mask(mask: Mask) -> SparseMask:
    """Return a mask with the highest confidence on all its cracks."""
    return sparse.csr_array(mask).astype(np.uint8) * np.uint8(255)


def predicted_mask(model: LoadedModel, file: PhotoFile) -> SparseMask:
    """Return a photo's mask, with the model's confidence in each of its pixels."""
    rows: dict[int, list[SparseMask]] = {}
    for window, scores in model.window_scores(file):
        mask = model.post_processing.apply(scores)[window.inner]
        part = sparse.csr_array(mask).astype(np.uint8)
        own = scores[window.inner][mask]
        confidence = model.calibration.apply(own) if model.calibration else own
        part.data = np.rint(255 * confidence).clip(1, 255).astype(np.uint8)
        rows.setdefault(window.core[0].start, []).append(part)
    return sparse.block_array(list(rows.values()), format="csr")


class MaskFinder(Protocol):
    """Reads the user's own masks."""

    @property
    def key(self) -> str:
        """Text that changes whenever the way that they are read does."""

    def find(self, path: Path) -> SparseMask:
        """Return the mask in a file, or the union of those in a folder."""


class DrawnMask(PhotoFile):
    """Stands in for the photo of a mask that has none: a dark crack on a pale ground."""

    def __init__(self, mask: SparseMask) -> None:
        self._mask, self.size = mask, mask.shape

    def read(self, box: Box) -> Pixels:
        """Return a window."""
        grey = np.where(self._mask[box].toarray(), np.uint8(CRACK_GREY), np.uint8(SURFACE_GREY))
        return Pixels.of(np.broadcast_to(grey[..., None], (*grey.shape, 3)), None)

    def reduced(self, size: Size) -> Photo:
        """Return all of it at no more than its own size."""
        return shrink_by_window(lambda box: self.read(box).photo[..., :1], self.size, size)
