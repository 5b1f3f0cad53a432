"""Whether a mask lies on its photo's crack."""

from collections.abc import Sequence

import numpy as np

from crackbench.discovery.census import Marks, around, probes
from crackbench.io.rasters import Levels

LEAST_MARKS = 30
REACH = 0.04  # of the photo's side: beyond most cracks' edges, within one patch of light
LEAST_TYPICAL = 2.0  # grey levels
LEAST_SHARE_OF_TYPICAL = 0.15
PLAINLY_DARK = 10.0  # grey levels


def darkness(grey: Levels, marks: Marks) -> float | None:
    """Return by how many grey levels a photo, at any scale, is darker under a mask than nearby."""
    if len(marks.where) < LEAST_MARKS:
        return None
    where, levels = marks.where, marks.levels
    if np.count_nonzero(levels != levels[0]):  # most masks have one level, and no fringe
        strength = np.abs(levels.astype(np.int16) - marks.ground)
        where = where[strength > strength.max() // 2]
    rows, columns = probes(where, marks.shape)
    rows = (2 * rows.astype(np.int64) + 1) * grey.shape[0] // (2 * marks.shape[0])
    columns = (2 * columns.astype(np.int64) + 1) * grey.shape[1] // (2 * marks.shape[1])
    nearby = around(grey, rows, columns, max(2, round(REACH * max(grey.shape))))
    return (int(nearby.sum()) / 8 - int(grey[rows, columns].sum())) / len(rows)


def misfits(darknesses: Sequence[float | None]) -> list[int] | None:
    """Return the masks under which far less is seen than under the set's others.

    Returns ``None`` if nothing is seen under the set's masks as a whole.
    """
    measured = {index: value for index, value in enumerate(darknesses) if value is not None}
    if not measured:
        return []
    # Negative where cracks are the brighter, as in sealed or laser-lit pavement.
    typical = float(np.median(list(measured.values())))
    if abs(typical) < LEAST_TYPICAL:
        return None
    return [index for index, value in measured.items() if value / typical < LEAST_SHARE_OF_TYPICAL]


def unturned(upright: Sequence[float | None], stored: Sequence[float | None]) -> list[int]:
    """Return the masks that lie on a crack only if their photo's EXIF turn is ignored."""
    seen = {i: (value, stored[i] or 0) for i, value in enumerate(upright) if value is not None}
    if not seen or not any(stored):
        return []
    least = max(PLAINLY_DARK, float(np.median([max(pair) for pair in seen.values()])) / 2)
    return [index for index, (shown, raw) in seen.items() if raw >= max(least, 3 * abs(shown))]
