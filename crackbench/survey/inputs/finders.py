"""Where a survey's masks come from: a model, or files that are masks already."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from crackbench.arrays import Mask, Photo
from crackbench.discovery import LabelFiles
from crackbench.discovery.contents import look_of
from crackbench.discovery.encoding import describe_masks, label_encoding
from crackbench.errors import CrackbenchError
from crackbench.inference import Network, PostProcessing, Tiling, confidences
from crackbench.io.files import name_list
from crackbench.io.masks import Encoding
from crackbench.io.photos import read_photo
from crackbench.io.rasters import read_raster
from crackbench.progress import log

CRACK_GREY, SURFACE_GREY = 70, 225


class Finder(Protocol):
    """Gives a file's cracks."""

    @property
    def about(self) -> dict[str, Any] | None:
        """The model's name, hash and training data, or ``None`` if the files are masks."""

    def read(self, path: Path) -> Photo:
        """Return the picture that the cracks are drawn on."""

    def find(self, photo: Photo) -> tuple[Mask, tuple[float, ...] | None]:
        """Return the mask, and a model's confidence in each of its pieces."""


@dataclass(frozen=True)
class ModelFinder:
    """Predicts the masks. ``white`` is the level that is white in photos of over 8 bits."""

    network: Network
    tiling: Tiling
    post_processing: PostProcessing
    about: dict[str, Any]
    white: int | None = None

    def read(self, path: Path) -> Photo:
        """Return the photo."""
        return read_photo(path, self.white)

    def find(self, photo: Photo) -> tuple[Mask, tuple[float, ...]]:
        """Return the predicted mask, and the confidence in each of its pieces."""
        scores = self.tiling.predict(self.network, photo)
        return (mask := self.post_processing.apply(scores)), confidences(mask, scores)


class MaskFinder:
    """Reads masks, having decided from all of them which value is the crack."""

    about = None

    def __init__(self, files: Mapping[str, Path], crack_value: str | int | None) -> None:
        self._encoding = Encoding()
        if masks := LabelFiles().all_stats(files.values()):
            if look_of(list(masks)) == "photo":
                raise CrackbenchError(f"{name_list(masks, 3)} look like photos. Leave out --masks.")
            asked = None if crack_value is None else str(crack_value)
            self._encoding = label_encoding(masks, asked, {})
            log.info(f"{len(masks)} {describe_masks(self._encoding, masks)}")

    def read(self, path: Path) -> Photo:
        """Return the mask as a dark crack on a pale ground."""
        mask = self._encoding.decode(read_raster(path))
        grey = np.where(mask, np.uint8(CRACK_GREY), np.uint8(SURFACE_GREY))
        return np.repeat(grey[..., None], 3, axis=2)

    def find(self, photo: Photo) -> tuple[Mask, None]:
        """Return the mask that :meth:`read` drew."""
        return np.asarray(photo[..., 0] == CRACK_GREY), None
