"""Where a crack runs, in few points."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from msgspec import Struct

from crackbench.arrays import Floats
from crackbench.inspection.corrections.edits import Line
from crackbench.inspection.corrections.polylines import resampled, simplified
from crackbench.inspection.records import Crack

REACH_PX = 5  # how far beside a crack a place may be, and still mean it


class Course(Struct, frozen=True):
    """A crack's lines, as a rejection holds them, and its length."""

    lines: tuple[Line, ...]
    length_px: float

    @classmethod
    def of(cls, crack: Crack) -> "Course":
        """Return a crack's course."""
        return cls(stored_lines(branch.centreline for branch in crack.branches), crack.length_px)

    def distance_to(self, x: float, y: float) -> float:
        """Return how far a place is from the nearest line, in px."""
        points = np.vstack([resampled(np.array(line)) for line in self.lines])
        return float(np.hypot(*(points - (x, y)).T).min())


def stored_lines(lines: Iterable[Floats]) -> tuple[Line, ...]:
    """Return centrelines as an edit holds them: true to half a px."""
    return tuple(stored_points(simplified(line, 0.5)) for line in lines)


def stored_points(points: Floats) -> Any:
    """Return points as an edit holds them."""
    return tuple(map(tuple, points.round(2).tolist()))


def nearest_crack(
    cracks: Iterable[Crack], x: float, y: float, reach_px: float = REACH_PX
) -> Crack | None:
    """Return the crack that a place means, if any."""
    nearest = min(cracks, key=lambda crack: crack.distance_to(x, y), default=None)
    return nearest if nearest and nearest.distance_to(x, y) <= reach_px else None
