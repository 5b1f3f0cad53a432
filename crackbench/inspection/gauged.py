"""A crack that was not found, and that the engineer has read with a gauge at one place."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from crackbench.inspection.calibration import Scale, Size
from crackbench.inspection.cracks import Crack, ranked_crack
from crackbench.inspection.inputs import MOST_GAUGE_MM, REACH_PX, Review
from crackbench.inspection.tracing import Column, Source, Trace


def with_gauged(
    cracks: Sequence[Crack], reviews: Sequence[Review], scale: Scale, size: Size
) -> list[Crack]:
    """Return a photo's cracks, and after them one of 1 px length for each reading on none."""
    cracks = list(cracks)
    for review in sorted(reviews, key=lambda each: -(each.gauge_mm or 0)):
        if review.outdated or not (review.gauge_mm and review.place):
            continue
        x, y = review.place
        is_known = any(not c.rejected and c.distance_to(x, y) <= REACH_PX for c in cracks)
        if 0 <= x < size[1] and 0 <= y < size[0] and not is_known:
            cracks.append(replace(_crack_at(x, y, review, scale), number=len(cracks) + 1))
    return cracks


def _crack_at(x: float, y: float, review: Review, scale: Scale) -> Crack:
    table = np.zeros((2, len(Column)))
    table[:, :2], table[:, Column.SOURCE] = [(x - 0.5, y), (x + 0.5, y)], Source.ADDED
    table[:, [Column.CONFIDENCE, Column.TIP_RADIUS]] = np.nan
    sizes = [Column.WIDTH, Column.OUTLINE, Column.LOW, Column.HIGH]
    table[:, sizes] = 1
    if scale.source:
        low, high = review.gauge_interval
        in_mm = np.array([review.gauge_mm, review.gauge_mm, low, min(high, MOST_GAUGE_MM)], float)
        table[:, sizes] = in_mm / scale.across(table[:, :2], np.array([(1.0, 0)] * 2))[:, None]
    crack = ranked_crack([Trace(table)], scale)[1]
    # Its edges are not known, so it must not claim the rows of the cracks round it.
    line = replace(crack.branches[0], widths_px=np.ones(2))
    return replace(crack, branches=(line,), x=x, y=y, too_thin=False, only_gauged=True)
