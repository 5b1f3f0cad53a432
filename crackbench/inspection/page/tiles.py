"""A photo of any size in tiles, for any number of threads."""

import math
import weakref
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack
from threading import Lock
from typing import TypeVar

import cv2
import numpy as np

from crackbench.arrays import Photo
from crackbench.io.photo_files import PhotoFile, Pixels
from crackbench.io.windows import Box, Size

T = TypeVar("T")

TILE_PX = 512
MAX_OVERVIEW_PX = 4096
MAX_LEVEL = 12
BLOCK_PX = 2048  # no more is read at once


class SharedPhoto(PhotoFile):
    """A photo that stays open while it is in use. GDAL needs one thread to open, read and close."""

    def __init__(self, opening: AbstractContextManager[PhotoFile]) -> None:
        self._thread, stack = ThreadPoolExecutor(1), ExitStack()
        weakref.finalize(self, self._thread.submit, stack.close).atexit = False
        self._file = self._thread.submit(stack.enter_context, opening).result()
        self.size, self.georeference = self._file.size, self._file.georeference
        self.notes = self._file.notes

    def in_turn(self, work: Callable[[Box], T], box: Box) -> T:
        """Return what a function makes of a window, on the photo's own thread."""
        return self._thread.submit(work, box).result()

    def read(self, box: Box) -> Pixels:
        """Return a window."""
        return self.in_turn(self._file.read, box)

    def reduced(self, size: Size) -> Photo:
        """Return all of it at no more than its own size."""
        return self._thread.submit(self._file.reduced, size).result()


class Tiles:
    """The tiles of a photo. Level 0 has its own pixels, and each further level half as many."""

    def __init__(self, file: PhotoFile) -> None:
        self._file, self._turn = file, Lock()
        self._overview: Photo | None = None
        self._overview_level = max(1, math.ceil(math.log2(max(file.size) / MAX_OVERVIEW_PX)))

    def encoded(self, level: int, column: int, row: int) -> tuple[bytes, str] | None:
        """Return a tile's file and media type, if there is such a tile. Level 0 loses nothing."""
        if not 0 <= level <= MAX_LEVEL or min(column, row) < 0:
            return None
        source = self._overview_level if level >= self._overview_level else 0
        span, size = TILE_PX << (level - source), self._size(source)
        rows, columns = (
            range(at * span, min(side, (at + 1) * span))
            for at, side in zip((row, column), size, strict=True)
        )
        if not (rows and columns):
            return None
        step = max(BLOCK_PX, 1 << (level - source))
        blocks = [
            [
                [_shrunk(self._read(source, (down, across)), 1 << (level - source))]
                for across in _spans(columns, step)
            ]
            for down in _spans(rows, step)
        ]
        tile = cv2.cvtColor(np.block(blocks), cv2.COLOR_RGB2BGR)
        kind, options = ("jpeg", [cv2.IMWRITE_JPEG_QUALITY, 92]) if level else ("png", [])
        return cv2.imencode(f".{kind}", tile, options)[1].tobytes(), f"image/{kind}"

    def _size(self, level: int) -> Size:
        return -(-self._file.size[0] >> level), -(-self._file.size[1] >> level)

    def _read(self, level: int, box: Box) -> Photo:
        if not level:
            photo, valid = self._file.read(box)
            return photo if valid.all() else photo * valid[..., None]
        with self._turn:
            if self._overview is None:
                self._overview = self._file.reduced(self._size(level))
        return self._overview[box]


def _spans(whole: range, step: int) -> list[slice]:
    return [slice(start, min(whole.stop, start + step)) for start in whole[::step]]


def _shrunk(photo: Photo, factor: int) -> Photo:
    size = [-(-side // factor) for side in photo.shape[1::-1]]
    return np.asarray(cv2.resize(photo, size, interpolation=cv2.INTER_AREA), np.uint8)
