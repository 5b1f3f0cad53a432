"""Where a survey's masks come from: a model, or files that are masks already."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse

from crackbench.arrays import Mask, Photo
from crackbench.discovery import LabelFiles
from crackbench.discovery.contents import look_of
from crackbench.discovery.encoding import describe_masks, label_encoding
from crackbench.errors import CrackbenchError
from crackbench.inference import LoadedModel
from crackbench.inspection.inputs.survey_files import mask_pieces
from crackbench.io.files import name_list
from crackbench.io.masks import Encoding, check_same_size
from crackbench.io.photo_files import PhotoFile, Pixels
from crackbench.io.rasters import read_raster
from crackbench.io.windows import Box, Size, shrink_by_window
from crackbench.progress import log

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


class MaskFinder:
    """Reads masks, having decided from all of them which value is the crack."""

    def __init__(self, files: Iterable[Path], crack_value: str | int | None, fix: str) -> None:
        self._encoding = Encoding()
        if masks := LabelFiles().all_stats(piece for file in files for piece in mask_pieces(file)):
            if look_of(list(masks)) == "photo":
                raise CrackbenchError(f"{name_list(masks, 3)} look like photos. {fix}")
            asked = None if crack_value is None else str(crack_value)
            self._encoding = label_encoding(masks, asked, {})
            log.info(f"{len(masks)} {describe_masks(self._encoding, masks)}")

    @property
    def key(self) -> str:
        """Text that changes whenever the way that masks are read does."""
        return repr(self._encoding)

    def find(self, path: Path) -> SparseMask:
        """Return the mask in a file, or the union of those in a folder."""
        first, *others = mask_pieces(path)
        mask = self._encoding.decode(read_raster(first))
        for other in others:
            piece = self._encoding.decode(read_raster(other))
            check_same_size(other, piece.shape, first, mask.shape, "Give both at the photo's size.")
            mask |= piece
        return sparse_mask(mask)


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
