"""A stretch of centreline with all that was measured along it, in the whole photo's px."""

from dataclasses import dataclass
from enum import Enum, IntEnum, auto
from functools import cached_property

import numpy as np

from crackbench.arrays import Floats

Place = tuple[float, float]
"""x and y, in px."""

HEADING_PX, HEADING_WIDTHS = 20, 4  # a direction is taken over the longer of these
CONE_DEGREES = 50  # a crack goes on within this angle of its direction


class Column(IntEnum):
    """What a trace holds for each point."""

    X = 0
    Y = 1
    WIDTH = 2
    OUTLINE = 3  # the mask's width
    LOW = 4  # of the width's interval
    HIGH = 5
    AREA = 6  # for each px of length
    EXTENT = 7  # of the smallest circle round its piece of the mask: the diameter
    CONFIDENCE = 8  # NaN where no model gave one
    TIP_RADIUS = 9  # NaN but at a tip
    AT_EDGE = 10  # 1 at the edge of the photo or of its data
    SOURCE = 11
    LOG_PIXEL = 12  # on a map: the logarithm of the size of its photo's px
    CHANGE = 13  # since an earlier survey, as a `PointChange`
    EARLIER = 14  # which of that survey's cracks lay here, from 1
    WIDENING = 15
    WIDENING_ERROR = 16  # half its interval


class Source(IntEnum):
    """What shows that the crack passes a point."""

    MASK = 0
    ADDED = 2  # by the engineer, along the dark line
    DIRECTION = 3  # nothing: it lies in a gap between two ends that point at each other


class End(Enum):
    """How a trace ends."""

    OPEN = auto()  # it meets whatever ends at the same place, or else may be led across a gap
    SEAM = auto()  # it goes on in the next window
    CUT = auto()  # an edit parted it, and nothing is joined to it


@dataclass(frozen=True, eq=False)
class Trace:
    """A centreline of two or more points, about one px apart.

    Attributes:
        table: A row for each point, with the columns of :class:`Column`.
        ends: At its first point and at its last.
    """

    table: Floats
    ends: tuple[End, End] = (End.OPEN, End.OPEN)

    @classmethod
    def between(cls, start: Floats, stop: Floats, source: Source) -> "Trace":
        """Return the straight trace between two rows of others. A gap has the lesser widths."""
        steps = max(2, round(float(np.hypot(*(stop - start)[:2]))))
        table = np.linspace(start, stop, steps + 1)
        table[:, Column.SOURCE], table[:, Column.TIP_RADIUS] = source, np.nan
        table[:, Column.AT_EDGE] = 0
        table[:, [Column.CHANGE, Column.EARLIER]] = start[[Column.CHANGE, Column.EARLIER]]
        if source is Source.DIRECTION:
            widths = slice(Column.WIDTH, Column.HIGH + 1)
            table[:, widths] = np.minimum(start, stop)[widths]
            table[:, [Column.AREA, Column.EXTENT, Column.CONFIDENCE]] = 0, 0, np.nan
        return cls(table)

    @property
    def points(self) -> Floats:
        """N × 2, x and y."""
        return self.table[:, :2]

    @cached_property
    def along(self) -> Floats:
        """Each point's distance along it from the first."""
        return np.append(0, np.hypot(*np.diff(self.points, axis=0).T).cumsum())

    @property
    def length(self) -> float:
        """In px."""
        return float(self.along[-1])

    def reversed(self) -> "Trace":
        """Return it from its last point to its first."""
        return Trace(self.table[::-1], (self.ends[1], self.ends[0]))

    def part(self, first: int, last: int, end: End = End.CUT) -> "Trace":
        """Return it from one point to a later one, with new ends of this kind."""
        whole = first == 0, last == len(self.table) - 1
        ends = self.ends[0] if whole[0] else end, self.ends[1] if whole[1] else end
        return Trace(self.table[first : last + 1], ends)

    def row(self, side: int) -> Floats:
        """Return the first point's row for side 0, and the last one's for side 1."""
        return np.asarray(self.table[-side])

    def inside(self, side: int, distance_px: float) -> int:
        """Return the index of the point that lies this far from an end, or of the other end."""
        if side:
            return max(0, int(self.along.searchsorted(self.length - distance_px, "right")) - 1)
        return min(len(self.table) - 1, int(self.along.searchsorted(distance_px)))

    def heading(self, side: int, skip_px: float = 0) -> tuple[Floats, Floats]:
        """Return the middle of the stretch before an end, and the unit vector towards that end."""
        span = max(HEADING_PX, HEADING_WIDTHS * self.table[-side, Column.OUTLINE])
        skip_px = min(skip_px, self.length / 3)
        near, far = (self.points[self.inside(side, skip_px + each)] for each in (0, span))
        return (near + far) / 2, unit(near - far)


def unit(vector: Floats) -> Floats:
    """Return a vector at length 1, or as it is if it has none."""
    return vector / (float(np.hypot(*vector)) or 1)


def degrees_between(one: Floats, other: Floats) -> float:
    """Return the angle between two unit vectors."""
    return float(np.degrees(np.arccos(min(1, max(-1, float(one @ other))))))


def shares(points: Floats) -> Floats:
    """Return the length of a line that each of its points stands for."""
    halves = np.hypot(*np.diff(points, axis=0).T) / 2
    return np.asarray(np.append(halves, 0) + np.append(0, halves))
