"""Masks from files and from arrays."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from crackbench.arrays import Mask, ScoreMap
from crackbench.discovery.census import take_census
from crackbench.discovery.classes import as_text
from crackbench.discovery.encoding import Encoding, label_encoding
from crackbench.discovery.scores import prediction_encoding
from crackbench.errors import CrackbenchError
from crackbench.io.rasters import one_plane, raster_from_array, read_raster


@dataclass(frozen=True, slots=True)
class MaskFile:
    """A mask on disk, with the encoding of its set."""

    path: Path
    encoding: Encoding
    has_width: ClassVar[bool] = True

    def read(self) -> Mask:
        """Return the mask."""
        return self.encoding.decode(read_raster(self.path))


def label_from_array(array: Any, crack_value: str | int | None = None) -> Mask:
    """Return the crack in an array or tensor.

    True and 1 are always crack, however much they cover. Anything else is read as a file is.
    """
    pixels = to_numpy(array, "The label")
    if crack_value is None and (plain := _zeros_and_ones(pixels)) is not None:
        return plain
    raster = raster_from_array(pixels, "The label")
    census = take_census(raster)
    if crack_value is None and len(census.levels) == 1:
        return raster.levels > 0  # with no set round it, white cannot be known as background
    return label_encoding({"The label": census}, as_text(crack_value)).decode(raster)


def prediction_from_array(array: Any, crack_value: str | int | None = None) -> Mask | ScoreMap:
    """Return an array or tensor as a mask if it is one, or else as scores from 0 to 1."""
    pixels = to_numpy(array, "The prediction")
    if (plain := _zeros_and_ones(pixels)) is not None:
        return plain
    if pixels.ndim == 2 and pixels.dtype.kind == "f" and 0 <= pixels.min() <= pixels.max() <= 1:
        return pixels.astype(np.float32, copy=False)
    raster = raster_from_array(pixels, "The prediction")
    masks = {"The prediction": take_census(raster)}
    # A picture that is mostly white is read as a label would be; a model's numbers never are.
    picture = raster.fine is None and raster.levels.max() > 1
    encoding = prediction_encoding(masks, Encoding(""), as_text(crack_value), lambda: bool(picture))
    return encoding.decode(raster)


def _zeros_and_ones(pixels: NDArray[Any]) -> Mask | None:
    """Return the mask if an array plainly is one, as most in a training loop are."""
    if pixels.ndim != 2 or pixels.dtype == np.bool_:
        return pixels if pixels.ndim == 2 else None
    ones: Mask = pixels == 1
    return ones if np.count_nonzero(ones) == np.count_nonzero(pixels != 0) else None


def to_numpy(array: Any, name: str) -> NDArray[Any]:
    """Return an array or tensor as one image."""
    if hasattr(array, "detach"):  # a tensor, perhaps on a GPU or in a type that NumPy lacks
        array = array.detach().cpu()
        array = (array.float() if array.is_floating_point() else array).numpy()
    try:
        pixels = np.asarray(array)
    except ValueError as error:
        raise CrackbenchError(f"{name} is not an array: {error}") from error
    return one_plane(pixels, name)


def check_same_size(
    mask: Path, mask_size: tuple[int, int], other: Path, other_size: tuple[int, int], mend: str
) -> None:
    """Raise an error unless a label is as large as its photo or its prediction."""
    if mask_size == other_size:
        return
    if mask_size == other_size[::-1]:
        mend = (
            "One is the transpose of the other, as when a tool ignores the turn in a photo's "
            "EXIF or swaps rows and columns. Turn it to match."
        )
    raise CrackbenchError(
        f"{mask} is {mask_size[1]}×{mask_size[0]} px, but {other} is "
        f"{other_size[1]}×{other_size[0]} px. {mend}"
    )
