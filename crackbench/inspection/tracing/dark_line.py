"""Gaps in a mask and its faint ends, followed along the dark line in the photo."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crackbench.arrays import Floats, Mask, Photo
from crackbench.geometry import CrackMask
from crackbench.geometry.centreline import Indices
from crackbench.geometry.compiled import compiled
from crackbench.inspection.tracing.trace import HEADING_PX, HEADING_WIDTHS, degrees_between, unit

REACH_PX = 160
STEP_WIDTHS = 1 / 6  # the photo is looked at in steps of this, or of one px if that is more
# In those steps:
FLANK = 3  # a line is darker than the surface this far off, on both its sides
GRAIN_SIDE = 33  # of the square in which the surface's own grain is measured
# In standard deviations of that grain, for each step:
MOST_DARKNESS = 4.0  # so that a pore does not pay for a long way to it
LEAST_DARKNESS = 1.1  # on average
SIDESTEP = 0.6
LEAST_SURPLUS = 12.0  # above that, over the whole way
LEAST_GRAIN = 0.01  # as a share of the grey level

# A line that leads to no other piece is as often a joint or the grain as the crack. It counts only
# as the faint end of a long crack: plain, short beside the crack, and straight on.
END_SURPLUS, END_SHARE, END_DEGREES = 30.0, 0.3, 20
END_PX = 300  # at the most
SAME_CRACK_PX = 25  # pieces this close together are one crack, whose length counts
END_BEYOND = 1.25  # it is looked for this much farther: a joint goes on


def followed(whole: CrackMask, pieces: NDArray[np.int32], photo: Photo, valid: Mask | None) -> Mask:
    """Return the mask with the dark lines drawn in that lead on from its tips.

    Args:
        whole: The mask.
        pieces: Each pixel's piece of it.
        photo: Where the cracks are dark.
        valid: False where the photo has no data.
    """
    import cv2

    drawn = pieces.copy()
    if valid is not None:
        drawn[~valid] = -1
    left = [tip for tip in _tips(whole, pieces) if not _cross_gap(drawn, photo, tip)]
    near = cv2.dilate((drawn > 0).view(np.uint8), np.ones((SAME_CRACK_PX, SAME_CRACK_PX), np.uint8))
    _, cracks, _, middles = cv2.connectedComponentsWithStats(near)
    for tip in left:
        _follow_end(drawn, photo, tip, tip.apex - middles[cracks[tip.pixel]])
    return np.asarray(drawn > 0)


class _Tip(NamedTuple):
    apex: Floats  # x and y
    heading: Floats
    width_px: float
    pixel: tuple[int, int]  # its skeleton's last, as row and column
    piece: int


class _Strip:
    """What lies ahead of a tip, which is in the middle of the first column."""

    def __init__(self, pieces: NDArray[np.int32], tip: _Tip, reach_px: float) -> None:
        import cv2

        self._tip, self._step_px = tip, max(1, STEP_WIDTHS * tip.width_px)
        steps = max(1, int(reach_px / self._step_px))
        axes = self._step_px * np.column_stack([tip.heading, tip.heading[::-1] * (-1, 1)])
        half = steps // 2 + FLANK
        self._to_photo = np.column_stack([axes, tip.apex - half * axes[:, 1]])
        self._size = steps, 2 * half + 1
        self.pieces = _sampled(pieces, self._to_photo, self._size, cv2.INTER_NEAREST, -1)
        front = self.pieces[:, :FLANK]
        front[front == tip.piece] = 0  # a tip's ragged front is no obstacle

    def line_to(self, goals: Mask, photo: Photo, surplus: float) -> tuple[Floats, float] | None:
        """Return the points and the width of the darkest line to a goal, if it is dark enough."""
        import cv2

        if not goals.any() or self._size[0] * (MOST_DARKNESS - LEAST_DARKNESS) < surplus:
            return None
        colours = _sampled(photo, self._to_photo, self._size, cv2.INTER_LINEAR, 0)
        grey = colours.sum(axis=2, dtype=np.float32)
        if not len(rows := _darkest_way(_darkness(grey), self.pieces == 0, goals, surplus)):
            return None
        way = np.column_stack([np.arange(len(rows)), rows, np.ones(len(rows))]) @ self._to_photo.T
        width_px = min(self._tip.width_px, self._step_px * _width(grey, rows))
        return np.vstack([self._tip.pixel[::-1], way]), width_px


def _cross_gap(pieces: NDArray[np.int32], photo: Photo, tip: _Tip) -> bool:
    """Draw the dark line from a tip to another piece, and return whether there is one."""
    strip = _Strip(pieces, tip, REACH_PX)
    goals = (strip.pieces > 0) & (strip.pieces != tip.piece)
    if line := strip.line_to(goals, photo, LEAST_SURPLUS):
        _draw(pieces, *line, tip.piece)
    return line is not None


def _follow_end(pieces: NDArray[np.int32], photo: Photo, tip: _Tip, from_middle: Floats) -> None:
    """Draw the dark line that a crack fades out in, if there is one."""
    most_px = min(END_PX, END_SHARE * 2 * math.hypot(*from_middle))
    onward = unit(from_middle)
    if most_px * (MOST_DARKNESS - LEAST_DARKNESS) < END_SURPLUS or tip.heading @ onward <= 0:
        return
    strip = _Strip(pieces, tip._replace(heading=onward), END_BEYOND * most_px)
    if line := strip.line_to(strip.pieces == 0, photo, END_SURPLUS):
        course = line[0][-1] - tip.apex
        if math.hypot(*course) <= most_px and degrees_between(unit(course), onward) <= END_DEGREES:
            _draw(pieces, *line, tip.piece)


def _tips(whole: CrackMask, pieces: NDArray[np.int32]) -> Iterator[_Tip]:
    graph, tips = whole.centreline.graph, whole.centreline.ends.tips
    paths = {int(way[0]): way for path in graph.branches() for way in (path, path[::-1])}
    for point, apex in zip(tips.points.tolist(), tips.apexes, strict=True):
        width_px, path = float(whole.widths[point]), paths[point]
        behind = path[min(len(path) - 1, round(max(HEADING_PX, HEADING_WIDTHS * width_px)))]
        row, column = graph.points[point].tolist()
        heading = unit(apex - graph.points[behind])
        yield _Tip(apex[::-1], heading[::-1], width_px, (row, column), int(pieces[row, column]))


def _sampled(
    image: np.ndarray, strip: Floats, size: tuple[int, int], method: int, outside: int
) -> np.ndarray:
    """Return a strip of an image, of this many columns and rows."""
    import cv2

    corners = np.array([(0, 0, 1), (size[0], 0, 1), (0, size[1], 1), (*size, 1)]) @ strip.T
    left, top = (corners.min(axis=0) - 1).clip(0).astype(int)
    right, bottom = (corners.max(axis=0) + 2).astype(int)
    moved = strip - [(0, 0, left), (0, 0, top)]
    border = cv2.BORDER_CONSTANT if outside else cv2.BORDER_REPLICATE
    part, flags = image[top:bottom, left:right], method | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(part, moved, size, None, flags, border, (outside,))


def _darkness(grey: NDArray[np.float32]) -> Floats:
    """Return by how much each place is darker than both its flanks, against the grain round it."""
    import cv2

    level = cv2.GaussianBlur(np.log(grey + 24), (0, 0), sigmaX=1.5, sigmaY=0.8)
    padded = np.pad(level, ((FLANK, FLANK), (0, 0)), "edge")
    above, below = padded[: -2 * FLANK] - level, padded[2 * FLANK :] - level
    grain = math.sqrt(math.pi / 2) * cv2.blur(np.abs(above + below) / 2, (GRAIN_SIDE, GRAIN_SIDE))
    darkness = np.minimum(above, below) / np.maximum(grain, LEAST_GRAIN)
    return np.asarray(darkness.clip(-1, MOST_DARKNESS), float)


def _darkest_way(darkness: Floats, free: Mask, goals: Mask, least_surplus: float) -> Indices:
    """Return the line's row in each column up to a goal, or none if no line leads to one."""
    sums, came_from = np.full(darkness.shape, -np.inf), np.zeros(darkness.shape, np.intp)
    middle = len(sums) // 2
    sums[middle - 2 : middle + 3, 0] = 0
    _sum_ways(darkness - LEAST_DARKNESS, free, sums, came_from)
    row, last = np.unravel_index(np.where(goals, sums, -np.inf).argmax(), sums.shape)
    if sums[row, last] < least_surplus:
        return np.empty(0, np.intp)
    rows = [row]
    for column in range(last, 0, -1):
        rows.append(came_from[rows[-1], column])
    return np.array(rows[::-1])


@compiled
def _sum_ways(darkness: Floats, free: Mask, sums: Floats, came_from: Indices) -> None:
    """Find the darkest way to each place, one column a step and over free places only."""
    for column in range(1, sums.shape[1]):
        for row in range(FLANK, len(sums) - FLANK):
            for before in range(row - 1, row + 2):
                total = sums[before, column - 1] + darkness[row, column]
                total -= SIDESTEP * abs(row - before)
                if free[before, column - 1] and total > sums[row, column]:
                    sums[row, column], came_from[row, column] = total, before


def _width(grey: NDArray[np.float32], rows: Indices) -> int:
    """Return the line's mean width at half its depth, in steps."""
    across = (rows[:, None] + np.arange(-2 * FLANK, 2 * FLANK + 1)).clip(0, len(grey) - 1)
    profile = grey[across, np.arange(len(rows))[:, None]].mean(axis=0)
    return int(np.count_nonzero(profile <= (profile.min() + min(profile[0], profile[-1])) / 2))


def _draw(pieces: NDArray[np.int32], points: Floats, width_px: float, piece: int) -> None:
    """Give a piece the free pixels along a way."""
    import cv2

    way, reach = points.round().astype(np.int32), math.ceil(width_px)
    (left, top), (right, bottom) = (way.min(axis=0) - reach).clip(0), way.max(axis=0) + reach + 1
    part = pieces[top:bottom, left:right]
    off = np.ones(part.shape, np.uint8)
    cv2.polylines(off, [way - np.array((left, top), np.int32)], False, (0,))
    near = cv2.distanceTransform(off, cv2.DIST_L2, cv2.DIST_MASK_PRECISE) <= width_px / 2
    part[near & (part == 0)] = piece
