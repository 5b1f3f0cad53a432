"""From traces to cracks with their sizes."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from msgspec import structs
from numpy.typing import NDArray

from crackbench.arrays import Floats, Mask, Photo
from crackbench.inference import DOUBTFUL_UNDER
from crackbench.inspection.calibration import Scale
from crackbench.inspection.records import Branch, Crack, Gap, Point, Tip, short
from crackbench.inspection.tracing import (
    Column,
    Source,
    Trace,
    connect_traces,
    group_traces,
    shares,
    trace_window,
)
from crackbench.inspection.widths import JudgedWidth, Widths, judged_width

RESOLVED_PX = 2.0  # a thinner crack darkens a pixel or two whatever its width
SPECK_PX, SPECK_MM = 60, 10  # a speck is shorter than both,
NEAR_SPECK_PX, NEAR_SPECK_MM = 120, 6  # or than these, in a close-up that shows all of it
FOLLOWED_BY = {Source.ADDED: "clicks", Source.DIRECTION: "direction"}
_SLACK = 1e-6


class Measured(NamedTuple):
    """A crack without its verdict, and what judging it needs.

    Attributes:
        pixel: What one px across it comes to, where that is most.
        points: Of all its branches, one after another.
        widths: At each of them.
        table: Its traces' rows for them.
        lengths: The length that each stands for.
        across: What a px of the table comes to across the crack there.
    """

    crack: Crack
    pixel: float
    points: Floats
    widths: Widths
    table: Floats
    lengths: Floats
    across: Floats


def measure_cracks(
    mask: Mask,
    scale: Scale,
    photo: Photo | None = None,
    confidence: NDArray[np.uint8] | None = None,
    *,
    valid: Mask | None = None,
) -> list[Crack]:
    """Return the cracks of a photo that fits one window, the widest first."""
    traces = connect_traces(trace_window(mask, photo, confidence, valid=valid))
    return sorted((measured(lines, scale).crack for lines in group_traces(traces)), key=first_order)


def first_order(crack: Crack) -> tuple[bool, float, float, float]:
    """Return a key that sorts new cracks: the widest first, and the doubtful last."""
    return crack.doubtful, -crack.judged_width, crack.judged_at.y, crack.judged_at.x


def measured(lines: Sequence[Trace], scale: Scale) -> Measured:
    """Return the crack of a main line and its branches.

    Its widths and its confidence leave out its doubtful stretches, unless it has little else. They
    still count towards the upper end of its interval, so that they never clear it.
    """
    courses = [_smoothed(line) for line in lines]
    points, table = np.vstack(courses), np.vstack([line.table for line in lines])
    starts = np.cumsum([len(course) for course in courses[:-1]], dtype=int)
    across = np.concatenate([_across(course, scale) for course in courses])
    widths = Widths(*table[:, [Column.WIDTH, Column.LOW, Column.HIGH]].T * across)
    lengths = np.concatenate([shares(scale.apply(course)) for course in courses])
    lengths_px = np.concatenate([shares(course) for course in courses])
    traced_px = np.concatenate([shares(line.points) for line in lines])
    confidences = np.concatenate([_confidences(line) for line in lines]).round(2)

    doubtful, visible = confidences < DOUBTFUL_UNDER, table[:, Column.SOURCE] != Source.DIRECTION
    sure = visible & ~doubtful
    seen = sure if traced_px @ sure >= min(SPECK_PX, traced_px @ visible / 2) else visible
    rated = seen & ~np.isnan(confidences)
    confidence = round(_mean(confidences, traced_px, rated), 3) if rated.any() else None
    judged = _judged(widths, lengths_px, seen, starts)
    if (seen != visible).any():
        judged = judged._replace(
            high=max(judged.high, _judged(widths, lengths_px, visible, starts).high)
        )

    areas, added = scale.areas(points), bool((table[:, Column.SOURCE] == Source.ADDED).any())
    coarsest = float(areas.max()) ** 0.5 * scale.file_factor if scale.source else None
    tips = np.column_stack([table[:, :2].round(2), table[:, Column.TIP_RADIUS] * np.sqrt(areas)])
    pixels = np.exp(table[:, Column.LOG_PIXEL])
    is_thin = _p95(table[:, Column.WIDTH] / pixels, traced_px, seen) < RESOLVED_PX - _SLACK
    parts = (np.split(each, starts) for each in (lengths, widths.width, confidences))
    crack = Crack(
        length=short(lengths.sum()),
        length_px=short(lengths_px.sum()),
        judged_width=short(judged.width),
        judged_at=_place_of(judged.width, widths.width, points, seen),
        width_interval=(judged.low, judged.high),
        mean_width=short(_mean(widths.width, lengths, seen | ~doubtful)),
        p95_width=short(_p95(widths.width, lengths, seen)),
        mask_p95_width=short(_p95(table[:, Column.OUTLINE] * across, lengths, seen)),
        max_width=short(widest := widths.width[seen].max()),
        max_width_at=_place_of(widest, widths.width, points, seen),
        confidence=confidence,
        doubtful=confidence is not None and confidence < DOUBTFUL_UNDER,
        doubtful_length=short(lengths @ doubtful),
        speck=_is_speck(table, coarsest) and not added,
        added=added,
        too_thin=is_thin and not _p95(table[:, Column.LOW], traced_px, seen),
        direction=_direction(scale.apply(courses[0])),
        area=short(traced_px @ (table[:, Column.AREA] * areas)),
        leaves_photo=bool(table[:, Column.AT_EDGE].any()),
        tips=[Tip(x, y, short(radius)) for x, y, radius in tips[~np.isnan(tips[:, 2])].tolist()],
        branches=[
            _branch(line, *own, main=line is lines[0])
            for line, *own in zip(lines, courses, *parts, strict=True)
        ],
    )
    return Measured(crack, float((across * pixels).max()), points, widths, table, lengths, across)


def gauged_only(x: float, y: float, widths_mm: Sequence[float], scale: Scale) -> Measured:
    """Return a crack of 1 px length, of which only a reading and its interval are known."""
    table = np.zeros((2, len(Column)))
    table[:, :2], table[:, Column.SOURCE] = [(x - 0.5, y), (x + 0.5, y)], Source.ADDED
    table[:, [Column.CONFIDENCE, Column.TIP_RADIUS]] = np.nan
    sizes_px = np.divide([widths_mm], _across(table[:, :2], scale)[:, None]) if scale.source else 1
    table[:, [Column.WIDTH, Column.LOW, Column.HIGH]] = sizes_px
    table[:, Column.OUTLINE] = table[:, Column.WIDTH]
    own, place = measured([Trace(table)], scale), Point(x, y)
    # Its edges are not known, so it must not claim the notes of the cracks round it.
    line = structs.replace(own.crack.branches[0], widths_px=np.ones(2))
    changes = dict(judged_at=place, max_width_at=place, too_thin=False, only_gauged=True)
    return own._replace(crack=structs.replace(own.crack, branches=[line], **changes))


def _branch(
    line: Trace, points: Floats, lengths: Floats, widths: Floats, confidences: Floats, *, main: bool
) -> Branch:
    sources = line.table[:, Column.SOURCE].astype(int)
    runs = pairwise(np.flatnonzero(np.diff(sources, prepend=-1, append=-1)).tolist())
    kinds = ((first, stop, FOLLOWED_BY.get(sources[first])) for first, stop in runs)
    return Branch(
        main=main,
        length=short(lengths.sum()),
        centreline=points,
        widths=widths.round(4),
        widths_px=line.table[:, Column.WIDTH].round(2),
        confidences=None if np.isnan(confidences).any() else confidences,
        gaps=[Gap(first, stop - 1, kind) for first, stop, kind in kinds if kind],
    )


def _judged(widths: Widths, lengths_px: Floats, counted: Mask, starts: np.ndarray) -> JudgedWidth:
    """Return the judged width of some of the points. ``starts`` parts them into branches."""
    branches = [each[counted[each]] for each in np.split(np.arange(len(counted)), starts)]
    return judged_width(
        [Widths(*(part[each] for part in widths)) for each in branches if each.size],
        [lengths_px[each] for each in branches if each.size],
    )


def _place_of(width: float, widths: Floats, points: Floats, counted: Mask) -> Point:
    """Return the middle of the longest stretch that is as near to a width as any."""
    misses = np.where(counted, np.abs(widths - width), np.inf)
    near = np.flatnonzero(misses <= misses.min() + width / 100)
    stretch = max(np.split(near, np.flatnonzero(np.diff(near) > 1) + 1), key=len)
    return Point(*points[stretch[len(stretch) // 2]].tolist())


def _across(points: Floats, scale: Scale) -> Floats:
    """Return what one px across a line comes to, at each of its points."""
    steps = np.gradient(points, axis=0)
    steps[~steps.any(axis=1)] = (1, 0)
    return scale.across(points, steps / np.hypot(*steps.T)[:, None])


def _confidences(line: Trace) -> Floats:
    """Return a line's confidences. Beyond the mask, a point has those of its neighbours."""
    own = line.table[:, Column.CONFIDENCE]
    if not (rated := np.flatnonzero(~np.isnan(own))).size:
        return own
    filled = np.interp(np.arange(len(own)), rated, own[rated])
    return np.asarray(np.where(line.table[:, Column.SOURCE] == Source.ADDED, 1, filled))


def _smoothed(line: Trace) -> Floats:
    """Return the points averaged over the line's own width: a finer wiggle is the outline's."""
    index = np.arange(len(line.table))
    outline = line.table[:, Column.OUTLINE] / np.exp(line.table[:, Column.LOG_PIXEL])
    span = round(float(np.median(outline)) / 2)
    spans = np.minimum(span, np.minimum(index, index[::-1]))  # so the ends stay where they are
    spans[line.table[:, Column.SOURCE] == Source.ADDED] = 0  # it follows the photo, not a mask
    sums = np.vstack([(0, 0), (line.points - line.points[0]).cumsum(axis=0)])
    means = (sums[index + spans + 1] - sums[index - spans]) / (2 * spans[:, None] + 1)
    return np.asarray(line.points[0] + means).round(2)


def _direction(points: Floats) -> float:
    lengths = shares(points) + _SLACK
    dx, dy = (points - np.average(points, axis=0, weights=lengths)).T
    angle = -np.arctan2(2 * lengths @ (dx * dy), lengths @ (dx * dx - dy * dy)) / 2
    return round(float(np.degrees(angle)), 1) % 180


def _is_speck(table: Floats, mm_per_px: float | None) -> bool:
    """Return whether a crack is too short to judge, by the smallest circle round it."""
    import cv2

    radius = cv2.minEnclosingCircle((table[:, :2] - table[0, :2]).astype(np.float32))[1]
    extent_px = max(2 * radius, float(table[:, Column.EXTENT].max()))
    if mm_per_px is None:
        return extent_px < SPECK_PX
    near_px = 0 if table[:, Column.AT_EDGE].any() else min(NEAR_SPECK_PX, NEAR_SPECK_MM / mm_per_px)
    return extent_px < max(near_px, min(SPECK_PX, SPECK_MM / mm_per_px))


def _mean(values: Floats, lengths: Floats, counted: Mask) -> float:
    return float(np.average(values[counted], weights=lengths[counted] + _SLACK))


def _p95(values: Floats, lengths: Floats, counted: Mask) -> float:
    weights = lengths[counted] + _SLACK  # a point may have no length
    return float(np.quantile(values[counted], 0.95, weights=weights, method="inverted_cdf"))
