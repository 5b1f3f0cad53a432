"""The verdict on one crack, from its width's interval and the engineer's gauge readings."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from msgspec import structs

from crackbench.inspection.calibration import Scale
from crackbench.inspection.corrections import REACH_PX, Gauge
from crackbench.inspection.limits import Limit, Verdict
from crackbench.inspection.quality import Coverage
from crackbench.inspection.records import Crack, short
from crackbench.inspection.sizes import Measured
from crackbench.inspection.tracing import shares
from crackbench.inspection.widths import LEAST_LIMIT_PX, JudgedWidth

WIDEST_WITHIN_PX = 0.5  # of the judged width, a place counts as where the crack is widest
GAUGE_STEP_MM = 0.05
GAUGE_SLACK = 1.1  # a card is read to its nearest line, which may be so much finer


@dataclass(frozen=True)
class Judge:
    """Holds one photo's cracks against its limit, each where it lies.

    Attributes:
        margin_px: The least that an interval reaches to each side, if the user gave one.
        from_photo: Whether widths came from grey levels. If not, that margin is the interval.
    """

    scale: Scale
    coverage: Coverage
    limit: Limit | None
    margin_px: float | None
    from_photo: bool

    def judged(self, own: Measured, readings: Sequence[Gauge]) -> tuple[Crack, list[str]]:
        """Return a crack with its verdict, and a note on each reading that does not settle it.

        Widening any part of a crack never improves its verdict.
        """
        crack, limit, in_mm = own.crack, self.limit, bool(self.scale.source)
        seen = self._widened(JudgedWidth(crack.judged_width, *crack.width_interval), own.pixel)
        low, high = (seen.low, seen.high) if in_mm else (0, math.inf)
        ceilings, notes, mistyped = [], [], False
        for gauge in readings:
            least, most = gauge.interval
            here = self._widened(_width_at(own, gauge), own.pixel)
            lacking = max(0, seen.width - here.width)
            said = f"Crack {crack.id} has a gauge reading of {gauge.reading} mm"
            is_under = GAUGE_SLACK * most < min(here.low, low)
            if in_mm and (is_under or least > here.high + GAUGE_STEP_MM):
                mistyped |= most < min(here.low, low) / 2
                notes.append(
                    f"{said}, which is {'less' if is_under else 'more'} than the photo shows at "
                    "that place. The wider value is used. The reading or the scale may be wrong."
                )
            elif lacking <= WIDEST_WITHIN_PX * own.pixel and GAUGE_SLACK * most >= low:
                ceilings.append(most + lacking * in_mm)
            elif limit and most <= limit.mm < high:
                notes.append(
                    f"{said}, which applies only where it was taken. To clear the crack it must "
                    f"be read where it is judged: at x {crack.judged_at.x:.0f}, "
                    f"y {crack.judged_at.y:.0f}."
                )
        high = min(high, ceiling := max(ceilings, default=math.inf))
        if high < low and not (limit and high <= limit.mm < low):
            low = high  # a reading just below the interval stands, unless it would clear the crack
        low = max([low, *(gauge.interval[0] for gauge in readings)])
        high = max(low, high)
        verdict = self._verdict(own, low, high, ceiling)
        if verdict is Verdict.WITHIN and mistyped:
            verdict = Verdict.TOO_CLOSE
        elif verdict is Verdict.WITHIN and crack.has_grown:
            verdict = Verdict.GROWING
        widest = max(readings, key=lambda gauge: gauge.mm, default=None)
        return structs.replace(
            crack,
            verdict=verdict,
            width_interval=tuple(map(short, (low, high) if in_mm else seen[1:])),
            width_under=short(seen.high) if crack.too_thin else None,
            margin=short(max(seen.width - seen.low, seen.high - seen.width)),
            length_over=self._length_over(crack),
            gauge_mm=widest and widest.mm,
            gauge_bound=(widest and widest.bound) or None,
        ), notes

    def _verdict(self, own: Measured, low: float, high: float, ceiling: float) -> Verdict:
        """Return the verdict on an interval. A place that cannot clear a crack can condemn it."""
        if not (limit := self.limit):
            return Verdict.NO_LIMIT
        if limit.is_exceeded_by(low):
            return Verdict.OVER
        if not limit.is_exceeded_by(ceiling):  # the gauge has seen what the photo may not show
            return Verdict.TOO_CLOSE if limit.is_exceeded_by(high) else Verdict.WITHIN
        if not self.scale.source:
            return Verdict.NO_LIMIT
        is_coarse = round(limit.mm / own.pixel / self.scale.file_factor, 6) < LEAST_LIMIT_PX
        if is_coarse or self.coverage.hides(np.array([structs.astuple(own.crack.judged_at)])):
            return Verdict.NOT_ASSESSABLE
        if limit.is_exceeded_by(high):
            return Verdict.TOO_CLOSE
        return Verdict.NOT_ASSESSABLE if self.coverage.hides(own.points) else Verdict.WITHIN

    def _length_over(self, crack: Crack) -> float | None:
        """Return how much of a crack is over the limit, if its 95th percentile is not."""
        limit = self.limit
        if not (self.scale.source and limit and crack.p95_width <= limit.mm < crack.judged_width):
            return None
        lengths = (
            shares(self.scale.apply(b.centreline))[b.widths > limit.mm] for b in crack.branches
        )
        return short(np.concatenate(list(lengths)).sum())

    def _widened(self, own: JudgedWidth, pixel: float) -> JudgedWidth:
        """Return an interval with the user's margin and the scale's uncertainty."""
        width, low, high = own
        if self.margin_px is not None:
            below, above = width - self.margin_px * pixel, width + self.margin_px * pixel
            low, high = (min(low, below), max(high, above)) if self.from_photo else (below, above)
        doubt = self.scale.uncertainty
        high *= (1 + doubt) * self.scale.file_factor
        return JudgedWidth(width, max(0, low) * max(0, 1 - doubt), high)


def _width_at(own: Measured, gauge: Gauge) -> JudgedWidth:
    """Return the widest of a crack's widths round a reading's place."""
    distances = np.hypot(*(own.points - gauge.place).T)
    at = np.where(distances <= distances.min() + REACH_PX, own.widths.width, -1).argmax()
    return JudgedWidth(*(float(part[at]) for part in own.widths))
