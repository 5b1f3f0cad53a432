"""What one mask holds: enough to decide a set's encoding without decoding it again."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crackbench.io.rasters import Levels, Raster, Value

PROBES = 128
NEIGHBOURS = np.array([(dy, dx) for dy in (-1, 0, 1) for dx in (-1, 0, 1) if dy or dx]).T
FAINT = 8  # levels this near the ground are class numbers or noise, not the shades of an edge
MIDDLE = (40, 208)  # distances from the ground that JPEG ringing reaches from neither end
RIPPLE = 10  # how far JPEG moves a level inside a flat region


@dataclass(frozen=True, slots=True)
class Marks:
    """The pixels of a mask that differ from its commonest level: a few in a hundred."""

    shape: tuple[int, int]
    ground: int
    where: NDArray[np.int32]
    levels: Levels

    @classmethod
    def of(cls, plane: Levels) -> "Marks":
        """Find the marks on a plane."""
        flat = plane.ravel()
        # A prime stride does not keep to one column.
        ground = int(np.bincount(flat[:: 1 if flat.size < 4096 else 101]).argmax())
        where = (flat != ground).nonzero()[0]
        return cls((plane.shape[0], plane.shape[1]), ground, where.astype(np.int32), flat[where])

    def plane(self) -> Levels:
        """Return the plane that they came from."""
        plane = np.full(self.shape, self.ground, np.uint8)
        plane.ravel()[self.where] = self.levels
        return plane


@dataclass(frozen=True, slots=True)
class Census:
    """The levels in a mask, and how they lie.

    Attributes:
        shape: Height and width.
        levels: The levels that occur.
        counts: The pixels at each.
        legend: As in ``Raster``, like ``aliases``, ``lossy``, ``coloured`` and ``motley``.
        span: The lowest and highest number.
        fractional: Whether the numbers are too many, or too fine, to be classes.
        blended: Whether levels between the ground and the strongest lie against other marks,
            as the shades of an edge do. The regions of a further class stand apart.
        plateau: A middle level that fills whole regions of a blended mask, if there is one.
    """

    shape: tuple[int, int]
    levels: Levels
    counts: NDArray[np.int32]
    legend: Mapping[int, Value]
    aliases: Mapping[str, Value]
    lossy: bool
    coloured: bool
    motley: bool
    span: tuple[float, float]
    fractional: bool
    blended: bool
    plateau: int | None

    def values(self) -> dict[Value, int]:
        """Return the number of pixels that hold each value."""
        pairs = zip(self.levels.tolist(), self.counts.tolist(), strict=True)
        return {self.legend.get(level, level): pixels for level, pixels in pairs}


def take_census(raster: Raster, marks: Marks | None = None) -> Census:
    """Count a mask's levels, and probe how they lie if there are more than two."""
    marks = marks or Marks.of(raster.levels)
    counts = np.bincount(marks.levels, minlength=256)
    counts[marks.ground] = raster.levels.size - len(marks.levels)
    levels = counts.nonzero()[0]
    blended, plateau = False, None
    # One colour round another is an outline, as in VOC; shading takes more steps.
    if len(levels) > (3 if raster.coloured else 2):
        distance = np.abs(marks.levels.astype(np.int16) - marks.ground)
        blended = raster.lossy or _is_blended(raster.levels, marks, distance)
        plateau = _plateau(raster.levels, marks, distance) if blended else None
    numbers = levels if raster.fine is None else raster.fine
    return Census(
        marks.shape,
        levels.astype(np.uint8),
        counts[levels].astype(np.int32),
        raster.legend,
        raster.aliases,
        raster.lossy,
        raster.coloured,
        raster.motley,
        (float(numbers.min()), float(numbers.max())),
        raster.fine is not None and not raster.legend,
        blended,
        plateau,
    )


def probes(where: NDArray[np.int32], shape: tuple[int, int]) -> tuple[NDArray[Any], NDArray[Any]]:
    """Return the rows and columns of a bounded, even sample of some flat indices."""
    return np.divmod(where[:: len(where) // PROBES + 1], shape[1])


def around(plane: Levels, rows: NDArray[Any], columns: NDArray[Any], step: int) -> NDArray[Any]:
    """Return the eight levels at a distance round each point, one row a point."""
    height, width = plane.shape
    flat = _reach(height, step, 0)[rows] * width + _reach(width, step, 1)[columns]
    return np.asarray(plane.take(flat), np.int16)


@lru_cache(maxsize=16)
def _reach(length: int, step: int, axis: int) -> NDArray[np.intp]:
    """Return where the eight neighbours of each position along an axis lie, within the image."""
    return np.asarray(
        np.abs(np.arange(length)[:, None] + step * NEIGHBOURS[axis]).clip(0, length - 1)
    )


def _is_blended(plane: Levels, marks: Marks, distance: NDArray[np.int16]) -> bool:
    between = (distance > FAINT) & (distance < distance.max())
    if not between.any():
        return False
    rows, columns = probes(marks.where[between], marks.shape)
    near = around(plane, rows, columns, 1)
    touching = ((near != plane[rows, columns][:, None]) & (near != marks.ground)).any(axis=1)
    return bool(touching.mean() > 0.8)


def _plateau(plane: Levels, marks: Marks, distance: NDArray[np.int16]) -> int | None:
    middle = marks.where[(distance >= MIDDLE[0]) & (distance <= MIDDLE[1])]
    if distance.max() < 255 or len(middle) < PROBES:
        return None
    rows, columns = probes(middle, marks.shape)
    own = plane[rows, columns]
    flat = (np.abs(around(plane, rows, columns, 2) - own[:, None]) <= RIPPLE).all(axis=1)
    return int(np.median(own[flat])) if flat.mean() > 0.25 else None
