"""Enough about a mask to decide a set's encoding, and to check it, without decoding it again."""

from dataclasses import dataclass, replace
from functools import lru_cache
from hashlib import sha256
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crackbench.io.rasters import Levels, Marks, Raster, Value

PROBES = 128
NEIGHBOURS = np.array([(dy, dx) for dy in (-1, 0, 1) for dx in (-1, 0, 1) if dy or dx]).T
FAINT = 8  # levels this near the ground are class numbers or noise, not the shades of an edge
MIDDLE = (40, 208)  # distances from the ground that JPEG ringing reaches from neither end
RIPPLE = 10  # how far JPEG moves a level inside a flat region


@dataclass(frozen=True, slots=True)
class MaskStats:
    """The levels in a mask, and how they lie.

    Attributes:
        shape: Height and width.
        palette: The raster with each of its levels once, in a row.
        counts: The pixels at each.
        span: The lowest and highest number.
        fractional: Whether the numbers are too many, or too fine, to be classes.
        blended: Whether levels between the ground and the strongest lie against other marks,
            as the shades of an edge do. The regions of a further class stand apart.
        plateau: A middle level that fills whole regions of a blended mask, if there is one.
        digest: Changes if any pixel does.
        probes: The flat indices of an even sample of its stronger marks.
        marks: All of its marks, if they were kept.
    """

    shape: tuple[int, ...]
    palette: Raster
    counts: NDArray[np.int32]
    span: tuple[float, float]
    fractional: bool
    blended: bool
    plateau: int | None
    digest: bytes
    probes: NDArray[np.int32]
    marks: Marks | None

    def values(self) -> dict[Value, int]:
        """Return the number of pixels that hold each value."""
        pairs = zip(self.palette.levels.tolist(), self.counts.tolist(), strict=True)
        return {self.palette.legend.get(level, level): pixels for level, pixels in pairs}


def mask_stats(raster: Raster) -> MaskStats:
    """Count a mask's levels, and probe how they lie if there are more than two."""
    marks = Marks.of(raster)
    counts = np.bincount(marks.levels, minlength=256)
    counts[marks.ground] = raster.levels.size - len(marks.levels)
    levels = counts.nonzero()[0]
    blended, plateau, strong = False, None, marks.where
    if len(levels) > 2:
        distance = np.abs(marks.levels.astype(np.int16) - marks.ground)
        strong = marks.where[distance > distance.max() // 2]
        # One colour round another is an outline, as in VOC; shading takes more steps.
        if len(levels) > 3 or not raster.coloured:
            blended = raster.lossy or _is_blended(raster.levels, marks, distance)
            plateau = _plateau(raster.levels, marks, distance) if blended else None
    numbers = levels if raster.fine is None else raster.fine
    meanings = repr((marks.ground, sorted(raster.legend.items()))).encode()
    return MaskStats(
        shape=marks.shape,
        palette=replace(raster, levels=levels.astype(np.uint8), fine=None),
        counts=counts[levels].astype(np.int32),
        span=(float(numbers.min()), float(numbers.max())),
        fractional=raster.fine is not None and not raster.legend,
        blended=blended,
        plateau=plateau,
        digest=sha256(b"".join([meanings, marks.where.data, marks.levels.data])).digest()[:16],
        probes=_sample(strong).copy(),
        marks=marks if raster.fine is None else None,
    )


def _sample(where: NDArray[np.int32]) -> NDArray[np.int32]:
    return where[:: len(where) // PROBES + 1]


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
    rows, columns = np.divmod(_sample(marks.where[between]), marks.shape[1])
    near = around(plane, rows, columns, 1)
    touching = ((near != plane[rows, columns][:, None]) & (near != marks.ground)).any(axis=1)
    return bool(touching.mean() > 0.8)


def _plateau(plane: Levels, marks: Marks, distance: NDArray[np.int16]) -> int | None:
    middle = marks.where[(distance >= MIDDLE[0]) & (distance <= MIDDLE[1])]
    if distance.max() < 255 or len(middle) < PROBES:
        return None
    rows, columns = np.divmod(_sample(middle), marks.shape[1])
    own = plane[rows, columns]
    flat = (np.abs(around(plane, rows, columns, 2) - own[:, None]) <= RIPPLE).all(axis=1)
    return int(np.median(own[flat])) if flat.mean() > 0.25 else None
