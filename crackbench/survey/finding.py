"""The verdict on one crack."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from crackbench.survey.cracks import RESOLVED_PX, Crack
from crackbench.survey.inputs import Limit, Review, Verdict

# Longer than a spall or a crossing: in px, and in the crack's own largest widths.
STRETCH_PX, STRETCH_WIDTHS = 50, 5
_SIZES = ("length", "mean_width", "p95_width", "mask_p95_width", "max_width")


@dataclass(frozen=True)
class Finding:
    """A crack with what has been said of it.

    Attributes:
        margin: How far its 95th-percentile width may be off, in the photo's unit.
        review: The engineer's row on it, if there is one.
        length_over: How much of its outline is over the limit, if that is why it is not within.
        pale_walls: Whether its dark line is within the limit, and its outline is not.
    """

    crack: Crack
    verdict: Verdict
    margin: float
    review: Review | None
    length_over: float | None = None
    pale_walls: bool = False

    @property
    def gauge_mm(self) -> float | None:
        """The engineer's own reading, which the verdict follows."""
        return self.review.gauge_mm if self.review else None

    @property
    def width_under(self) -> float | None:
        """All that can be said of the width of a crack that is too thin to measure."""
        return RESOLVED_PX * self.crack.pixel if self.crack.too_thin else None

    def to_json(self) -> dict[str, Any]:
        """Return the crack as the inventory holds it."""
        crack = self.crack
        return {
            "number": crack.number,
            **{name: short(getattr(crack, name)) for name in _SIZES},
            "max_width_at": {"x": round(crack.x, 2), "y": round(crack.y, 2)},
            "confidence": crack.confidence,
            "doubtful": crack.doubtful,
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
            "note": self.review.note if self.review else "",
            "branches": [
                {
                    "length": short(float(branch.lengths.sum())),
                    "centreline": np.round(branch.points, 2).tolist(),
                    "widths": np.round(branch.widths, 4).tolist(),
                }
                for branch in crack.branches
            ],
        }


def hold_against(
    limit: Limit, crack: Crack, margin: float, review: Review | None, *, assessable: bool
) -> Finding:
    """Return the finding on a crack that was measured in mm."""
    verdict = limit.judge(crack.p95_width, margin, assessable=assessable)
    if verdict is not Verdict.WITHIN:
        return Finding(crack, verdict, margin, review)
    # In a network of hairlines, a whole wide crack can lie within the last 5%.
    over = crack.outline_wider_than(limit.mm + margin)
    is_long = over > max(STRETCH_PX * crack.pixel, STRETCH_WIDTHS * crack.max_width)
    # The dark line may be only the floor of an opening.
    pale_walls = crack.mask_p95_width > limit.mm
    verdict = Verdict.TOO_CLOSE if is_long or pale_walls else verdict
    return Finding(crack, verdict, margin, review, over if is_long else None, pale_walls)


def short(value: float | None) -> float | None:
    """Return a size to the six digits that the inventory keeps."""
    return None if value is None else float(f"{value:.6g}")
