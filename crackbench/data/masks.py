"""Masks from files and from arrays."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from crackbench.arrays import Mask, ScoreMap
from crackbench.data.census import take_census
from crackbench.data.encoding import Encoding, label_encoding
from crackbench.data.rasters import raster_from_array, read_raster
from crackbench.data.scores import prediction_encoding
from crackbench.errors import CrackbenchError


@dataclass(frozen=True, slots=True)
class MaskFile:
    """A mask on disk, with the encoding of its set."""

    path: Path
    encoding: Encoding
    has_width: ClassVar[bool] = True

    def read(self) -> Mask:
        """Return the mask."""
        return self.encoding.decode(read_raster(self.path))


def label_from_array(array: Any, crack_value: str | None = None) -> Mask:
    """Return the crack in an array or tensor.

    True and 1 are always crack, however much they cover. Anything else is read as a file is.
    """
    pixels = _to_numpy(array, "The label")
    if pixels.dtype == np.bool_ and pixels.ndim == 2:
        return pixels
    raster = raster_from_array(pixels, "The label")
    census = take_census(raster)
    plain = census.span[1] <= 1 or len(census.levels) == 1 or pixels.dtype == np.bool_
    if plain and crack_value is None and not (census.fractional or census.legend):
        return raster.levels > 0
    return label_encoding({"The label": census}, crack_value).decode(raster)


def prediction_from_array(array: Any, crack_value: str | None = None) -> Mask | ScoreMap:
    """Return an array or tensor as a mask if it is one, or else as scores from 0 to 1."""
    pixels = _to_numpy(array, "The prediction")
    if pixels.dtype == np.bool_ and pixels.ndim == 2:
        return pixels
    raster = raster_from_array(pixels, "The prediction")
    if pixels.dtype == np.bool_:
        return raster.levels > 0
    masks = {"The prediction": take_census(raster)}
    return prediction_encoding(masks, Encoding(""), crack_value, lambda: False).decode(raster)


def _to_numpy(array: Any, name: str) -> NDArray[Any]:
    if hasattr(array, "detach"):  # a tensor, perhaps on a GPU or in a type that NumPy lacks
        array = array.detach().cpu()
        array = (array.float() if array.is_floating_point() else array).numpy()
    try:
        return np.asarray(array)
    except ValueError as error:
        raise CrackbenchError(f"{name} is not an array: {error}") from error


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
