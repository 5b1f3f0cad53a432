"""Grey profiles across a crack: where its two edges are, and how dark it is between them."""

import math

import numpy as np

from crackbench.arrays import Floats, Photo
from crackbench.geometry.compiled import compiled, subroutine

PLACE, GAP, SPREAD, CONTRAST = range(4)
STEP_PX = 0.5
MAX_STEPS = 64  # on each side: a wide crack is sampled more coarsely
BLACK = 4.0  # grey levels: a ratio to less is noise


@subroutine
def _green(photo: Photo, y: float, x: float) -> float:
    """Return the level between pixel centres of the colour that a camera resolves best."""
    y, x = min(max(y, 0.0), photo.shape[0] - 1.0), min(max(x, 0.0), photo.shape[1] - 1.0)
    top, left = int(y), int(x)
    bottom, right = min(top + 1, photo.shape[0] - 1), min(left + 1, photo.shape[1] - 1)
    down, over = y - top, x - left
    upper = photo[top, left, 1] * (1 - over) + photo[top, right, 1] * over
    lower = photo[bottom, left, 1] * (1 - over) + photo[bottom, right, 1] * over
    return float(upper * (1 - down) + lower * down)


@subroutine
def _lobe(slopes: Floats, peak: int, sign: int, count: int) -> tuple[float, float]:
    """Return the middle of an edge, and the span over which it is half as steep, in steps."""
    half = sign * slopes[peak] / 2
    total, moment, span = half, 0.0, 0.0
    for way in (-1, 1):
        index, last = peak + way, half
        while 0 <= index < count and sign * slopes[index] > half:
            excess = sign * slopes[index] - half
            total, moment, last = total + excess, moment + excess * (index - peak), excess
            index, span = index + way, span + 1
        if 0 <= index < count:
            span += last / (last - (sign * slopes[index] - half))
    return peak + moment / total, span


@subroutine
def _best_pair(
    slopes: Floats, count: int, sign: int, half: float, search: float
) -> tuple[int, int]:
    """Return the steepest fall and later rise, or with ``sign`` -1 the reverse. Both are 0 if none.

    An edge counts for less the farther it is from the mask's edge, which is ``half`` from the
    middle. All sizes are in steps.
    """
    fall, best_fall, best, first, second = 0, 0.0, 0.0, 0, 0
    for index in range(1, count - 1):
        steep, way = abs(slopes[index]), 1 if slopes[index] > 0 else -1
        if max(way * slopes[index - 1], way * slopes[index + 1]) > steep:
            continue
        outside = sign * way * (index - count // 2) - half
        tolerance = search if outside > 0 else search + 2 * half  # masks are mostly too wide
        score = steep * math.exp(-((outside / tolerance) ** 2))
        if sign * way < 0 and score > best_fall:
            fall, best_fall = index, score
        elif sign * way > 0 and score * best_fall > best:
            best, first, second = score * best_fall, fall, index
    return first, second


@compiled
def find_edges(
    photo: Photo, points: Floats, normals: Floats, outline: Floats, searches: Floats
) -> Floats:
    """Return the edges of a dark band and of a pale band at each point, as 2 × 4 × N.

    A band has its middle's place along the normal, the gap between its edges and their mean
    spread, in px, and the weaker edge's contrast: its height over the paler side's level.
    """
    bands = np.zeros((2, 4, len(points)))
    grey, slopes = np.empty(2 * MAX_STEPS + 5), np.empty(2 * MAX_STEPS + 1)
    for point in range(len(points)):
        row, column = points[point, 0], points[point, 1]
        dy, dx = normals[point, 0], normals[point, 1]
        half, search = outline[point] / 2, searches[point]
        step = max(STEP_PX, (half + 2 * search) / MAX_STEPS)
        middle = min(MAX_STEPS, int((half + 2 * search) / step))
        count = 2 * middle + 1
        for index in range(count + 4):
            across, grey[index] = (index - middle - 2) * step, 0
            for along in (-1, 0, 1):  # against noise
                y, x = row + across * dy + along * dx, column + across * dx - along * dy
                grey[index] += _green(photo, y, x) / 3
        for index in range(count):
            inner, outer = grey[index + 3] - grey[index + 1], grey[index + 4] - grey[index]
            slopes[index] = (2 * inner + outer) / 8
        for kind, sign in enumerate((1, -1)):
            peaks = _best_pair(slopes, count, sign, half / step, search / step)
            band = bands[kind, :, point]
            band[SPREAD], band[CONTRAST] = step, 1 if peaks[1] else 0
            for side in range(2 if peaks[1] else 0):
                peak, way = peaks[side], 2 * side - 1
                place, span = _lobe(slopes, peak, sign * way, count)
                rise = abs(slopes[peak]) * span
                band[PLACE] += (place - middle) * step / 2
                band[GAP] += way * place * step
                band[SPREAD] += (span - 1) * step / 2
                band[CONTRAST] = min(band[CONTRAST], rise / max(BLACK, grey[peak + 2] + rise / 2))
    return bands


@subroutine
def _mean_level(photo: Photo, point: Floats, normal: Floats, start: float, stop: float) -> float:
    """Return the mean level between two places along the normal."""
    steps, total = min(MAX_STEPS, int(abs(stop - start) / STEP_PX) + 1), 0.0
    for index in range(steps):
        across = start + (index + 0.5) * (stop - start) / steps
        total += _green(photo, point[0] + across * normal[0], point[1] + across * normal[1])
    return total / steps


@compiled
def sum_darkness(
    photo: Photo, points: Floats, normals: Floats, reaches: Floats, surrounds: Floats
) -> Floats:
    """Return the sum of 1 - level / surround across the crack, in px, as 2 × N.

    Each side is summed out to its reach, against the level of the next ``surrounds`` px, and
    doubled. So each row is one side's estimate for the whole crack.
    """
    darkness = np.zeros((2, len(points)))
    for index in range(len(points)):
        point, normal, reach = points[index], normals[index], reaches[index]
        for side, way in enumerate((-1, 1)):
            inside = _mean_level(photo, point, normal, 0.0, way * reach)
            end = reach + surrounds[index]
            surround = _mean_level(photo, point, normal, way * reach, way * end)
            darkness[side, index] = 2 * reach * (surround - inside) / max(BLACK, surround)
    return darkness


@compiled
def find_rims(
    photo: Photo,
    points: Floats,
    normals: Floats,
    outline: Floats,
    flat: float,
    rim: float,
    near: float,
    farthest: int,
) -> Floats:
    """Return how far a black opening reaches against and along the normals, as 2 × N.

    Its floor stays within ``flat`` times the level under the mask, and ends where the level is
    ``rim`` times that. Both rows are 0 unless it ends on both sides within ``farthest`` px. A
    line that is darker than the ``near`` px on each side of it is a crack in a shadow, and has 0.
    """
    rims = np.zeros((2, len(points)))
    for point in range(len(points)):
        row, column = points[point, 0], points[point, 1]
        dy, dx = normals[point, 0], normals[point, 1]
        place, normal, edge = points[point], normals[point], outline[point] / 2
        floor = BLACK + _mean_level(photo, place, normal, -edge * 2 / 3, edge * 2 / 3)
        beside = min(
            _mean_level(photo, place, normal, edge, edge + near),
            _mean_level(photo, place, normal, -edge, -edge - near),
        )
        for side in range(2 if rim * floor < 255 and beside <= floor else 0):
            total, reach = 0.0, 0.5
            for steps in range(1, farthest):
                across = (2 * side - 1) * steps
                level = _green(photo, row + across * dy, column + across * dx)
                total += level
                if level <= flat * floor:
                    reach = steps + 0.5
                elif level > rim * floor:
                    rims[side, point] = reach
                if level > rim * floor or total > flat * floor * (steps + 1):
                    break
        # Where a branch runs into an opening, its normals lie along that, and not across it.
        half = (rims[0, point] + rims[1, point]) / 2
        ahead = _green(photo, row + half * dx, column - half * dy)
        behind = _green(photo, row - half * dx, column + half * dy)
        if min(rims[0, point], rims[1, point]) == 0 or max(ahead, behind) > rim * floor:
            rims[0, point] = rims[1, point] = 0
    return rims
