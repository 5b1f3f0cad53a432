"""A crack that the engineer drew, measured in the photo as any other is."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial import KDTree

from crackbench.arrays import Floats
from crackbench.inspection.corrections.polylines import box_round
from crackbench.inspection.corrections.snapping import snap
from crackbench.inspection.tracing import Column, Source, Trace
from crackbench.inspection.tracing.window import EDGE_PX
from crackbench.inspection.widths import measure_widths
from crackbench.io.photo_files import PhotoFile

STRETCH_POINTS, OVERLAP_POINTS = 2000, 100  # so that a long crack needs no large window
MARGIN_PX = 40  # besides the width


def warm_up(file: PhotoFile) -> None:
    """Load the compiled loops that adding a crack runs, which takes longer than adding one."""
    added_trace(file, snap(file, [(0, 0), (20, 20)]), [])


def added_trace(file: PhotoFile, line: Floats, replaced: Sequence[Trace]) -> Trace:
    """Return the trace of a line of x, y and rough widths.

    Where it replaces part of the mask, that outline stays: drawing over a crack never thins it.
    """
    points, outline = line[:, :2], line[:, 2]
    if replaced:
        rows = np.vstack([trace.table for trace in replaced])
        gaps, at = KDTree(rows[:, :2]).query(points)
        masked = rows[at, Column.OUTLINE]
        outline = np.where(gaps <= 1 + masked / 2, np.maximum(outline, masked), outline)
    table = np.zeros((len(line), len(Column)))
    table[:, :2], table[:, Column.OUTLINE], table[:, Column.SOURCE] = points, outline, Source.ADDED
    table[:, [Column.CONFIDENCE, Column.TIP_RADIUS]] = np.nan
    for start in range(0, len(line), STRETCH_POINTS):
        first, stop = max(0, start - OVERLAP_POINTS), start + STRETCH_POINTS
        part = slice(first, stop + OVERLAP_POINTS)
        box = box_round(points[part], MARGIN_PX + outline[part].max(), file.size)
        local = points[part, ::-1] - (box[0].start, box[1].start)
        sizes = measure_widths(
            file.read(box).photo, local, outline[part], np.array([0, len(local)])
        )
        own = np.transpose(sizes)[start - first : stop - first]
        table[start:stop, [Column.WIDTH, Column.LOW, Column.HIGH]] = own
    table[:, Column.AREA] = table[:, Column.WIDTH]
    to_edge = np.minimum(points, np.subtract(file.size[::-1], 1) - points).min(axis=1)
    table[:, Column.AT_EDGE] = to_edge <= outline / 2 + EDGE_PX
    return Trace(table)
