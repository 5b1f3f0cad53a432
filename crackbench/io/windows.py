"""A large photo in windows, so that memory does not grow with it."""

import math
import warnings
from collections.abc import Callable, Iterable
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from crackbench.arrays import Photo
from crackbench.io.writing import draft_in

Size = tuple[int, int]
Box = tuple[slice, slice]
"""Rows and columns."""

MOST_WHOLE_PIXELS = 25_000_000
CORE_PX = 4096
GRID_PX = 128  # cores start on it, so that whatever is judged in squares fits them
GDAL_CACHE_BYTES = 128 * 2**20


class Window(NamedTuple):
    """A part of a photo. The cores tile the photo, and each ``box`` adds a margin to its core."""

    box: Box
    core: Box

    @property
    def origin(self) -> tuple[int, int]:
        """The row and the column of the box's first pixel."""
        return self.box[0].start, self.box[1].start

    @property
    def inner(self) -> Box:
        """The core, counted from the box's first pixel."""
        rows, columns = (
            slice(part.start - start, part.stop - start)
            for part, start in zip(self.core, self.origin, strict=True)
        )
        return rows, columns


def is_large(size: Size) -> bool:
    """Return whether a photo is taken in several windows."""
    return size[0] * size[1] > MOST_WHOLE_PIXELS


def window_round(core: Box, margin_px: int, size: Size) -> Window:
    """Return the window that adds a margin to a core, as far as the photo reaches."""
    rows, columns = (
        slice(max(0, part.start - margin_px), min(side, part.stop + margin_px))
        for part, side in zip(core, size, strict=True)
    )
    return Window((rows, columns), core)


def windows(size: Size, margin_px: int = 0) -> list[list[Window]]:
    """Return a photo's windows, row by row. A photo of a usual size is one."""

    def spans(side: int) -> list[slice]:
        count = math.ceil(side / CORE_PX) if is_large(size) else 1
        cells = math.ceil(side / GRID_PX)
        edges = [min(side, place * cells // count * GRID_PX) for place in range(count + 1)]
        return [slice(start, stop) for start, stop in pairwise(edges)]

    return [
        [window_round((down, across), margin_px, size) for across in spans(size[1])]
        for down in spans(size[0])
    ]


def shrink_by_window(read: Callable[[Box], Photo], size: Size, new_size: Size) -> Photo:
    """Return a photo at a smaller size, reading one window of it at a time."""
    import cv2

    small = np.empty((*new_size, 3), np.uint8)
    for window in (window for row in windows(size) for window in row):
        rows, columns = (
            slice(part.start * new // old, part.stop * new // old)
            for part, new, old in zip(window.core, new_size, size, strict=True)
        )
        if (part := small[rows, columns]).size:
            shrunk = cv2.resize(read(window.core), part.shape[1::-1], interpolation=cv2.INTER_AREA)
            part[:] = np.atleast_3d(shrunk)
    return small


def write_grey_png(path: Path, size: Size, parts: Iterable[tuple[Box, NDArray[np.uint8]]]) -> None:
    """Write a PNG from the parts that tile it. A large one is never whole in memory."""
    if not is_large(size):
        ((_, levels),) = parts
        Image.fromarray(levels).save(path, "PNG", compress_level=3)
        return
    import rasterio
    import rasterio.shutil

    form = dict(height=size[0], width=size[1], count=1, dtype="uint8", tiled=True, compress="lzw")
    settings = rasterio.Env(GDAL_CACHEMAX=GDAL_CACHE_BYTES, GDAL_PAM_ENABLED="NO")
    unplaced = warnings.catch_warnings(
        action="ignore", category=rasterio.errors.NotGeoreferencedWarning
    )
    with draft_in(path.parent) as tiles, settings, unplaced:
        with rasterio.open(tiles, "w", driver="GTiff", bigtiff="if_safer", **form) as file:
            for box, levels in parts:
                file.write(levels, 1, window=tuple((part.start, part.stop) for part in box))
        rasterio.shutil.copy(tiles, path, driver="PNG", zlevel=3)
