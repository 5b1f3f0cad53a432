"""The verdict on one crack, from its width's interval and the engineer's gauge readings."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from crackbench.inspection.calibration import Scale
from crackbench.inspection.cracks import Crack
from crackbench.inspection.inputs import REACH_PX, Limit, Review, Verdict
from crackbench.inspection.widths import JudgedWidth

WIDEST_WITHIN_PX = 0.5  # of the judged width, a place counts as where the crack is widest
GAUGE_STEP_MM = 0.05
GAUGE_SLACK = 1.1  # a card is read to its nearest line, which may be so much finer
_SIZES = ("length", "mean_width", "p95_width", "mask_p95_width", "max_width")


@dataclass(frozen=True)
class Finding:
    """A crack with what has been said of it. Sizes are in the photo's unit.

    Attributes:
        measured: The width that it is judged by and its interval, from the photo alone.
        interval: What the verdict follows: that interval, and what gauge readings add to it.
        reviews: The engineer's rows on it, the widest reading first.
        length_over: How much of it is over the limit, if its 95th percentile is not.
        doubts: A sentence on each reading that does not settle it.
    """

    crack: Crack
    verdict: Verdict
    measured: JudgedWidth
    interval: tuple[float, float]
    reviews: Sequence[Review] = ()
    length_over: float | None = None
    doubts: Sequence[str] = ()

    @property
    def margin(self) -> float:
        """How far the measured width may be off, on the side where that is farther."""
        width, low, high = self.measured
        return max(width - low, high - width)

    @property
    def review(self) -> Review | None:
        """The row with its widest reading, or else its first."""
        return self.reviews[0] if self.reviews else None

    @property
    def gauge_mm(self) -> float | None:
        """The engineer's widest reading."""
        return self.review.gauge_mm if self.review else None

    @property
    def note(self) -> str:
        """The engineer's notes."""
        return "; ".join(review.note for review in self.reviews if review.note)

    @property
    def width_under(self) -> float | None:
        """All that can be said of the width of a crack that is too thin to measure."""
        return self.measured.high if self.crack.too_thin else None

    @property
    def unconfirmed(self) -> bool:
        """Whether the model doubts it, and the engineer has not read it with a gauge."""
        return self.crack.doubtful and not self.gauge_mm

    def to_json(self) -> dict[str, Any]:
        """Return the crack as the inventory holds it."""
        crack = self.crack
        return {
            "number": crack.number,
            **{name: short(getattr(crack, name)) for name in _SIZES},
            "judged_width": short(self.measured.width),
            "width_interval": [short(end) for end in self.interval],
            "max_width_at": {"x": round(crack.x, 2), "y": round(crack.y, 2)},
            "confidence": crack.confidence,
            "doubtful": crack.doubtful,
            "doubtful_length": short(crack.doubtful_length),
            "speck": crack.speck,
            "added": crack.added,
            "only_gauged": crack.only_gauged,
            "too_thin": crack.too_thin,
            "width_under": short(self.width_under),
            "direction": crack.direction,
            "area": short(crack.area),
            "leaves_photo": crack.leaves_photo,
            "tips": [
                {"x": round(tip.x, 2), "y": round(tip.y, 2), "radius": short(tip.radius)}
                for tip in crack.tips
            ],
            "verdict": self.verdict.value,
            "margin": short(self.margin),
            "length_over": short(self.length_over),
            "gauge_mm": self.gauge_mm,
            "gauge_bound": (self.review and self.review.bound) or None,
            "note": self.note,
            "branches": [branch.to_json() for branch in crack.branches],
        }


@dataclass(frozen=True)
class Judge:
    """Holds one photo's cracks against its limit.

    Attributes:
        margin_px: The least that an interval reaches to each side, if the user gave one.
        from_photo: Whether widths came from grey levels. If not, that margin is the interval.
    """

    scale: Scale
    limit: Limit | None
    margin_px: float | None
    from_photo: bool

    def finding(self, crack: Crack, reviews: Sequence[Review], *, assessable: bool) -> Finding:
        """Return the finding on a crack. Widening any part of it never improves the verdict."""
        measured, in_mm = self._widened(crack.judged, crack.pixel), bool(self.scale.source)
        readings = [review for review in reviews if review.gauge_mm]
        low, high = (measured.low, measured.high) if in_mm else (0, math.inf)
        bounds, doubts, mistyped = [], [], False
        for review in readings:
            least, most = review.gauge_interval
            here = self._widened(_width_at(crack, review), crack.pixel)
            lacking = max(0, measured.width - here.width)
            said = f"Crack {crack.number} has a gauge reading of {review.reading} mm"
            if in_mm and (
                GAUGE_SLACK * most < min(here.low, low) or least > here.high + GAUGE_STEP_MM
            ):
                mistyped |= most < min(here.low, low) / 2
                doubts.append(
                    f"{said} where it measures {here.low:.2f} to {here.high:.2f} mm, so the "
                    "reading clears nothing: either it or the scale may be wrong."
                )
            elif lacking <= WIDEST_WITHIN_PX * crack.pixel and GAUGE_SLACK * most >= low:
                bounds.append(most + lacking * in_mm)
            elif self.limit and most <= self.limit.mm < high:
                doubts.append(
                    f"{said}, which speaks for its own place. Only one where it is widest can "
                    f"clear it: at x {crack.x:.0f}, y {crack.y:.0f}."
                )
        high = min(high, max(bounds, default=high))
        if high < low and not (self.limit and high <= self.limit.mm < low):
            low = high  # a reading just below the interval stands, unless it would clear the crack
        low = max([low, *(review.gauge_interval[0] for review in readings)])
        high, verdict, length_over = max(low, high), Verdict.NO_LIMIT, None
        if self.limit:
            gauged = not self.limit.is_passed_by(max(bounds, default=math.inf))
            if in_mm or gauged or self.limit.is_passed_by(low):
                verdict = self.limit.judge(low, high, assessable=assessable or gauged)
            if mistyped and verdict is Verdict.WITHIN:
                verdict = Verdict.TOO_CLOSE
            if in_mm and crack.p95_width <= self.limit.mm < measured.width:
                over = (b.lengths @ (b.widths > self.limit.mm) for b in crack.branches)
                length_over = float(sum(over))
        interval = (low, high) if in_mm else (measured.low, measured.high)
        return Finding(crack, verdict, measured, interval, reviews, length_over, doubts)

    def _widened(self, own: JudgedWidth, pixel: float) -> JudgedWidth:
        """Return an interval with the user's margin and the scale's uncertainty."""
        width, low, high = own
        if self.margin_px is not None:
            below, above = width - self.margin_px * pixel, width + self.margin_px * pixel
            low, high = (min(low, below), max(high, above)) if self.from_photo else (below, above)
        doubt = self.scale.uncertainty
        high *= (1 + doubt) * self.scale.file_factor
        return JudgedWidth(width, max(0, low) * max(0, 1 - doubt), high)


def _width_at(crack: Crack, review: Review) -> JudgedWidth:
    """Return the widest of a crack's widths round a row's place."""
    points, widths, lows, highs = (
        np.concatenate([getattr(branch, part) for branch in crack.branches])
        for part in ("points", "widths", "lows", "highs")
    )
    distances = np.hypot(*(points - (review.place or (crack.x, crack.y))).T)
    at = np.where(distances <= distances.min() + REACH_PX, widths, -1).argmax()
    return JudgedWidth(float(widths[at]), float(lows[at]), float(highs[at]))


def short(value: float | None) -> float | None:
    """Return a size to the six digits that the inventory keeps."""
    return None if value is None else float(f"{value:.6g}")
