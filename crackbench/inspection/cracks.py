"""A photo's cracks as an engineer would number them, with their sizes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crackbench.arrays import Floats, Mask, Photo
from crackbench.geometry import Tip
from crackbench.geometry.centreline import Indices
from crackbench.inference import DOUBTFUL_UNDER
from crackbench.inspection.calibration import Scale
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
SMOOTHED_WIDTHS = 0.5  # to each side: a finer wiggle is the outline's, and not the crack's
_SLACK = 1e-6
_FOLLOWED_BY = {
    Source.DARK_LINE: "dark line",
    Source.ADDED: "clicks",
    Source.DIRECTION: "direction",
}


@dataclass(frozen=True, eq=False)
class Branch:
    """A crack's main line, or a line that leaves it or another branch.

    Attributes:
        points: N × 2, x and y in px.
        widths_px: At each point.
        surface: The points in the scale's unit.
        widths: In the scale's unit.
        mask_widths: The same before the photo's grey levels refined them.
        lows: The lower end of each width's interval, in the scale's unit.
        highs: The upper end.
        sources: What shows the crack at each point, as a :class:`Source`.
        confidences: The chance that each point is on a real crack. NaN where no model gave one.
        main: Whether it is the main line.
    """

    points: Floats
    widths_px: Floats
    surface: Floats
    widths: Floats
    mask_widths: Floats
    lows: Floats
    highs: Floats
    sources: Indices
    confidences: Floats
    main: bool

    @cached_property
    def lengths(self) -> Floats:
        """The length that each point stands for, in the scale's unit."""
        return shares(self.surface)

    @property
    def doubtful(self) -> Mask:
        """Which points may well be on a joint, a stain or a shadow."""
        return self.confidences < DOUBTFUL_UNDER

    def to_json(self) -> dict[str, Any]:
        """Return it as the inventory holds it. A finding's JSON calls this for each branch.

        ``gaps`` lists where the mask has no crack, by the indices of the first and last point.
        """
        starts = np.flatnonzero(np.diff(self.sources, prepend=-1, append=-1)).tolist()
        rated = not np.isnan(self.confidences).any()
        return {
            "main": self.main,
            "length": float(f"{self.lengths.sum():.6g}"),
            "centreline": np.round(self.points, 2).tolist(),
            "widths": np.round(self.widths, 4).tolist(),
            "confidences": np.round(self.confidences, 2).tolist() if rated else None,
            "gaps": [
                {"first": start, "last": stop - 1, "followed_by": _FOLLOWED_BY[self.sources[start]]}
                for start, stop in pairwise(starts)
                if self.sources[start] != Source.MASK
            ],
        }


@dataclass(frozen=True)
class Crack:
    """A main line with its branches. Sizes are in the scale's unit, and places in px.

    Its widths and its confidence leave out its doubtful stretches, unless it has little else. They
    still count towards the upper end of its interval, so that they never clear it.

    Attributes:
        number: From 1: the widest in px first, and the doubtful last. No scale changes it.
        branches: The main line, and then the others by falling length.
        length: Of all of them, with the gaps that they were followed across.
        p95_width: The width that 95% of the length stays within. Limits judge it.
        mask_p95_width: The same of its mask, before the photo's grey levels refined it.
        x: Where it is widest.
        direction: Of its main line, in degrees anticlockwise from the horizontal: 0 up to 180.
        pixel: What one px across it comes to, where that is most.
        too_thin: Whether its 95th percentile is under 2 px, and its interval reaches down to 0.
        judged: The width that limits judge, with its interval before the scale's own uncertainty.
        confidence: The mean chance, along it, that it is a real crack. A given mask has none.
        speck: Whether it is too short to judge. Widening never makes a crack a speck.
        only_gauged: Whether all that is known of it is a gauge reading at one place.
        added: Whether the engineer drew any of it.
        rejected: Whether they took it out on the review page.
    """

    number: int
    branches: tuple[Branch, ...]
    length: float
    length_px: float
    mean_width: float
    p95_width: float
    mask_p95_width: float
    max_width: float
    x: float
    y: float
    direction: float
    area: float
    tips: tuple[Tip, ...]
    leaves_photo: bool
    pixel: float
    too_thin: bool
    judged: JudgedWidth
    confidence: float | None = None
    speck: bool = False
    only_gauged: bool = False
    added: bool = False
    rejected: bool = False

    @property
    def doubtful(self) -> bool:
        """Whether it may well be a joint, a stain or a shadow."""
        return self.confidence is not None and self.confidence < DOUBTFUL_UNDER

    @property
    def doubtful_length(self) -> float:
        """The length of its doubtful stretches."""
        return sum(float(branch.lengths @ branch.doubtful) for branch in self.branches)

    def outline_wider_than(self, width: float) -> float:
        """Return along how much of its length its mask is wider than this."""
        return sum(float(branch.lengths @ (branch.mask_widths > width)) for branch in self.branches)

    def distance_to(self, x: float, y: float) -> float:
        """Return how far a place is from the crack's edge, in px; 0 or less on the crack."""
        return min(
            float((np.hypot(*(branch.points - (x, y)).T) - branch.widths_px / 2).min())
            for branch in self.branches
        )


Ranked = tuple[tuple[float, ...], Crack]
"""A crack without its number, after the key that orders the numbers."""


def measure_cracks(
    mask: Mask,
    scale: Scale,
    photo: Photo | None = None,
    confidence: NDArray[np.uint8] | None = None,
    *,
    valid: Mask | None = None,
) -> list[Crack]:
    """Return the cracks of a photo that fits one window. The arguments are :func:`trace_window`'s.

    Raises:
        CrackbenchError: With the cause alone, as a clause.
    """
    return number_cracks(trace_window(mask, photo, confidence, valid=valid), scale)


def number_cracks(traces: Sequence[Trace], scale: Scale) -> list[Crack]:
    """Return the cracks of all of a photo's traces, by number."""
    return numbered([ranked_crack(lines, scale) for lines in group_traces(connect_traces(traces))])


def numbered(cracks: Sequence[Ranked]) -> list[Crack]:
    """Return some cracks with their numbers."""
    ordered = sorted(cracks, key=lambda each: each[0])
    return [replace(crack, number=number) for number, (_, crack) in enumerate(ordered, 1)]


def ranked_crack(lines: Sequence[Trace], scale: Scale, *, rejected: bool = False) -> Ranked:
    """Return the crack of a main line and its branches."""
    branches = tuple(_branch(line, scale, main=line is lines[0]) for line in lines)
    points, widths, mask_widths, lengths, confidences, doubtful = (
        np.concatenate([getattr(branch, part) for branch in branches])
        for part in ("points", "widths", "mask_widths", "lengths", "confidences", "doubtful")
    )
    table = np.vstack([line.table for line in lines])
    traced_px = np.concatenate([shares(line.points) for line in lines])
    areas, visible = scale.areas(points), table[:, Column.SOURCE] != Source.DIRECTION
    sure = visible & ~doubtful
    seen = sure if traced_px @ sure >= min(SPECK_PX, traced_px @ visible / 2) else visible
    p95_px = _quantile(table[seen, Column.WIDTH], traced_px[seen])
    # Along a crack of even width, the middle of the widest stretch and not its first point.
    widest = np.flatnonzero(seen & (widths >= widths[seen].max() - _SLACK))
    x, y = points[widest[len(widest) // 2]].tolist()
    tips = table[:, [Column.X, Column.Y, Column.TIP_RADIUS]]
    tips[:, 2] *= np.sqrt(areas)
    rated = seen & ~np.isnan(confidences)
    confidence = round(_mean(confidences[rated], traced_px[rated]), 3) if rated.any() else None
    judged = _judged(branches, seen)
    if (seen != visible).any():
        judged = judged._replace(high=max(judged.high, _judged(branches, visible).high))
    first = min(zip(table[:, Column.Y].tolist(), table[:, Column.X].tolist(), strict=True))
    added = bool((table[:, Column.SOURCE] == Source.ADDED).any())
    coarsest = float(areas.max()) ** 0.5 * scale.file_factor
    crack = Crack(
        number=0,
        branches=branches,
        length=float(lengths.sum()),
        length_px=sum(float(shares(branch.points).sum()) for branch in branches),
        mean_width=_mean(widths[seen | ~doubtful], lengths[seen | ~doubtful]),
        p95_width=_quantile(widths[seen], lengths[seen]),
        mask_p95_width=_quantile(mask_widths[seen], lengths[seen]),
        max_width=float(widths[seen].max()),
        x=x,
        y=y,
        direction=_direction(branches[0]),
        area=float(traced_px @ (table[:, Column.AREA] * areas)),
        tips=tuple(Tip(*tip) for tip in tips[~np.isnan(tips[:, 2])].tolist()),
        leaves_photo=bool(table[:, Column.AT_EDGE].any()),
        pixel=float((mask_widths / table[:, Column.OUTLINE]).max()),
        too_thin=p95_px < RESOLVED_PX - _SLACK and not _quantile(table[:, Column.LOW], traced_px),
        judged=judged,
        confidence=confidence,
        speck=_is_speck(table, coarsest if scale.source else None) and not added,
        added=added,
        rejected=rejected,
    )
    return (crack.doubtful, -round(p95_px, 3), *first), crack


def _judged(branches: Sequence[Branch], counted: Mask) -> JudgedWidth:
    """Return the judged width of some of the points, which are given for all branches in a row."""
    parts = np.split(
        counted, np.cumsum([len(branch.points) for branch in branches[:-1]], dtype=int)
    )
    seen = [(branch, on) for branch, on in zip(branches, parts, strict=True) if on.any()]
    widths = [Widths(b.widths[on], b.lows[on], b.highs[on]) for b, on in seen]
    return judged_width(widths, [shares(b.points)[on] for b, on in seen])


def _branch(line: Trace, scale: Scale, *, main: bool) -> Branch:
    points = _smoothed(line)
    steps = np.gradient(points, axis=0)
    steps[~steps.any(axis=1)] = (1, 0)
    across = scale.across(points, steps / np.hypot(*steps.T)[:, None])
    return Branch(
        points=points,
        widths_px=line.table[:, Column.WIDTH].copy(),
        surface=scale.apply(points),
        widths=line.table[:, Column.WIDTH] * across,
        mask_widths=line.table[:, Column.OUTLINE] * across,
        lows=line.table[:, Column.LOW] * across,
        highs=line.table[:, Column.HIGH] * across,
        sources=line.table[:, Column.SOURCE].astype(np.intp),
        confidences=_confidences(line),
        main=main,
    )


def _confidences(line: Trace) -> Floats:
    """Return a line's confidences. Beyond the mask, a point has those of its neighbours."""
    own = line.table[:, Column.CONFIDENCE]
    rated = np.flatnonzero(~np.isnan(own))
    if not rated.size:
        return own.copy()
    filled = np.interp(np.arange(len(own)), rated, own[rated])
    return np.asarray(np.where(line.table[:, Column.SOURCE] == Source.ADDED, 1, filled))


def _smoothed(line: Trace) -> Floats:
    """Return the points averaged over the line's own width, which is the same at any scale."""
    index = np.arange(len(line.table))
    span = round(SMOOTHED_WIDTHS * float(np.median(line.table[:, Column.OUTLINE])))
    spans = np.minimum(span, np.minimum(index, index[::-1]))  # so the ends stay where they are
    spans[line.table[:, Column.SOURCE] == Source.ADDED] = 0  # it follows the photo, not a mask
    sums = np.vstack([(0, 0), (line.points - line.points[0]).cumsum(axis=0)])
    means = (sums[index + spans + 1] - sums[index - spans]) / (2 * spans[:, None] + 1)
    return np.asarray(line.points[0] + means)


def _direction(line: Branch) -> float:
    dx, dy = (line.surface - np.average(line.surface, axis=0, weights=line.lengths)).T
    angle = -np.arctan2(2 * line.lengths @ (dx * dy), line.lengths @ (dx * dx - dy * dy)) / 2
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


def _mean(values: Floats, lengths: Floats) -> float:
    return float(np.average(values, weights=lengths + _SLACK))  # a point may have no length


def _quantile(values: Floats, lengths: Floats, share: float = 0.95) -> float:
    order = values.argsort()
    summed = lengths[order].cumsum()
    return float(values[order[summed.searchsorted(share * summed[-1])]])
