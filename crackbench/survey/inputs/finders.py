"""Where a survey's masks come from: a model, or files that are masks already."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from crackbench.arrays import Mask, Photo
from crackbench.discovery.census import Census, take_census
from crackbench.discovery.classes import as_text
from crackbench.discovery.contents import look_of
from crackbench.discovery.encoding import Encoding, label_encoding
from crackbench.discovery.masks import MaskFile
from crackbench.errors import CrackbenchError
from crackbench.inference.postprocessing import PostProcessing
from crackbench.inference.tiling import Network, Tiling
from crackbench.io.files import count, some
from crackbench.io.photos import read_photo
from crackbench.io.rasters import read_raster
from crackbench.parallel import map_in_order
from crackbench.progress import log

CRACK_GREY, SURFACE_GREY = 70, 225


class Finder(Protocol):
    """Gives a file's cracks."""

    @property
    def about(self) -> dict[str, Any] | None:
        """The model's name, hash and training data, or ``None`` if the files are masks."""

    def read(self, path: Path) -> Photo:
        """Return the picture that the cracks are drawn on."""

    def find(self, photo: Photo) -> Mask:
        """Return the mask."""


@dataclass(frozen=True)
class ModelFinder:
    """Predicts the masks."""

    network: Network
    tiling: Tiling
    post_processing: PostProcessing
    about: dict[str, Any]

    def read(self, path: Path) -> Photo:
        """Return the photo."""
        return read_photo(path)

    def find(self, photo: Photo) -> Mask:
        """Return the predicted mask."""
        return self.post_processing.apply(self.tiling.predict(self.network, photo))


class MaskFinder:
    """Reads masks, having decided from all of them which value is the crack."""

    about = None

    def __init__(self, files: Mapping[str, Path], crack_value: str | int | None) -> None:
        def census(path: Path) -> Census | None:
            try:
                return take_census(read_raster(path))
            except CrackbenchError:  # it is named when its turn comes
                return None

        paths = list(files.values())
        found = zip(paths, map_in_order(census, paths, "Reading"), strict=True)
        censuses = {path: each for path, each in found if each}
        self._encodings: dict[Path, Encoding] = {}
        if censuses:
            if look_of(list(censuses)) == "photo":
                raise CrackbenchError(f"{some(censuses, 3)} look like photos. Leave out --masks.")
            named = {str(path): each for path, each in censuses.items()}
            encoding = label_encoding(named, as_text(crack_value))
            log.info(f"{count(len(censuses), 'mask')}, in which {encoding.description}")
            self._encodings = {path: encoding.for_mask(each) for path, each in censuses.items()}

    def read(self, path: Path) -> Photo:
        """Return the mask as a dark crack on a pale ground."""
        mask = MaskFile(path, self._encodings.get(path, Encoding(""))).read()
        grey = np.where(mask, np.uint8(CRACK_GREY), np.uint8(SURFACE_GREY))
        return np.repeat(grey[..., None], 3, axis=2)

    def find(self, photo: Photo) -> Mask:
        """Return the mask that :meth:`read` drew."""
        return np.asarray(photo[..., 0] == CRACK_GREY)
