"""A crack's width and length at each point of its skeleton."""

import math

import numpy as np

from crackbench.arrays import Floats, Mask
from crackbench.geometry.centreline import Graph, Indices
from crackbench.geometry.compiled import compiled, is_crack, subroutine

TANGENT_POINTS = 5  # on each side: enough to see past the pixels' staircase
AVERAGED_POINTS = 5  # on each side, or the half-width if that is more
SMOOTHED_POINTS = 2  # on each side: more would cut the corners of a winding crack
JUNCTION_REACH = 1.5  # in the junction's radii: nearer, a normal runs up the other branch
RAY_STEP_PX = 0.5


def measure_widths(mask: Mask, graph: Graph) -> Floats:
    """Return the width across the crack at each point, in px."""
    widths = np.zeros(len(graph.points))
    sums, counts = np.empty(len(widths) + 2), np.empty(len(widths) + 2, np.intp)
    points, radii, degrees = graph.points, graph.radii, graph.degrees
    _measure_widths(mask, points, radii, degrees, graph.paths, graph.offsets, sums, counts, widths)
    return widths


def measure_lengths(graph: Graph) -> Floats:
    """Return the length of smoothed centreline that each point stands for, in px."""
    # A pixel reaches half a px past its centre on each free side, so a speck is 1 px long.
    lengths = np.maximum(1 - 0.5 * graph.degrees, 0)
    _add_lengths(smooth_paths(graph), graph.paths, graph.offsets, lengths)
    return lengths


def smooth_paths(graph: Graph) -> Floats:
    """Return a row and a column for each entry of ``graph.paths``, off the pixels' staircase."""
    smoothed = np.empty((len(graph.paths), 2))
    _smooth(graph.points, graph.degrees, graph.paths, graph.offsets, smoothed)
    return smoothed


@subroutine
def _along(path: Indices, position: int, ring: bool) -> int:
    """Return the point at a position that may lie past the path's ends."""
    last = len(path) - 1
    return int(path[position % last if ring else min(max(position, 0), last)])


@subroutine
def _level(mask: Mask, y: float, x: float) -> float:
    """Return the mask's value between pixel centres."""
    row, column = math.floor(y), math.floor(x)
    down, right = y - row, x - column
    top = is_crack(mask, row, column) * (1 - right) + is_crack(mask, row, column + 1) * right
    row += 1
    bottom = is_crack(mask, row, column) * (1 - right) + is_crack(mask, row, column + 1) * right
    return top * (1 - down) + bottom * down


@subroutine
def _cast(mask: Mask, row: int, column: int, dy: float, dx: float, radius: float) -> float:
    """Return the distance to the outline along a direction, or NaN if the image stops first."""
    farthest = 2 * radius + 2
    distance = float(max(0, int(radius - 1.5)))  # any nearer, the level is sure to be 1
    inside = 1.0
    while distance < farthest:
        y, x = row + dy * (distance + RAY_STEP_PX), column + dx * (distance + RAY_STEP_PX)
        level = _level(mask, y, x)
        if level <= 0.5:
            if not (-0.25 < y < mask.shape[0] - 0.75 and -0.25 < x < mask.shape[1] - 0.75):
                return math.nan
            return min(distance + RAY_STEP_PX * (inside - 0.5) / (inside - level), farthest)
        inside = level
        distance += RAY_STEP_PX
    return farthest


@subroutine
def _is_near(points: Indices, radii: Floats, degrees: Indices, point: int, node: int) -> bool:
    """Return whether an end or a junction spoils the width at a point of its branch."""
    if degrees[node] == 2:
        return False
    reach = radii[point] if degrees[node] == 1 else JUNCTION_REACH * radii[node]
    dy, dx = points[point, 0] - points[node, 0], points[point, 1] - points[node, 1]
    return bool(dy * dy + dx * dx <= reach * reach)


@subroutine
def _width_across(
    mask: Mask, points: Indices, radii: Floats, degrees: Indices, path: Indices, position: int
) -> float:
    """Return the width along the normal at one point, or NaN where that is not the crack's."""
    point, ring = path[position], degrees[path[0]] == 2
    if _is_near(points, radii, degrees, point, path[0]):
        return math.nan
    if _is_near(points, radii, degrees, point, path[-1]):
        return math.nan
    behind = _along(path, position - TANGENT_POINTS, ring)
    ahead = _along(path, position + TANGENT_POINTS, ring)
    if ahead == behind:
        return math.nan
    dy, dx = points[ahead, 0] - points[behind, 0], points[ahead, 1] - points[behind, 1]
    norm = math.sqrt(dy * dy + dx * dx)
    width = 0.0
    for side in (1 / norm, -1 / norm):
        width += _cast(
            mask, points[point, 0], points[point, 1], dx * side, -dy * side, radii[point]
        )
    return width


@compiled
def _measure_widths(
    mask: Mask,
    points: Indices,
    radii: Floats,
    degrees: Indices,
    paths: Indices,
    offsets: Indices,
    sums: Floats,
    positions: Indices,
    widths: Floats,
) -> None:
    for branch in range(len(offsets) - 1):
        path = paths[offsets[branch] : offsets[branch + 1]]
        clean = 0  # the clean widths so far: their running sums, and their positions on the path
        sums[0] = 0.0
        for position in range(len(path)):
            width = _width_across(mask, points, radii, degrees, path, position)
            if not math.isnan(width):
                positions[clean] = position
                sums[clean + 1] = sums[clean] + width
                clean += 1
        if not clean:
            continue
        nearest = 0
        for position in range(len(path)):
            while (
                nearest + 1 < clean and positions[nearest] + positions[nearest + 1] < 2 * position
            ):
                nearest += 1
            span = max(AVERAGED_POINTS, int(radii[path[positions[nearest]]]))
            low, high = max(nearest - span, 0), min(nearest + span + 1, clean)
            # A junction lies on several branches, and takes the widest.
            point = path[position]
            widths[point] = max(widths[point], (sums[high] - sums[low]) / (high - low))
    _fill_unmeasured(radii, paths, offsets, widths)


@subroutine
def _fill_unmeasured(radii: Floats, paths: Indices, offsets: Indices, widths: Floats) -> None:
    """Give a width to the branches that have no clean point, and to lone points."""
    for branch in range(len(offsets) - 1):
        start, stop = offsets[branch], offsets[branch + 1]
        # The link between a crossing's two junctions is no wider than the cracks that cross.
        beside = max(widths[paths[start]], widths[paths[stop - 1]])
        for i in range(start + 1, stop - 1):
            if widths[paths[i]] == 0:
                widths[paths[i]] = min(beside, 2 * radii[paths[i]] - 1)
    for point in range(len(widths)):
        if widths[point] == 0:
            widths[point] = 2 * radii[point] - 1


@compiled
def _smooth(
    points: Indices, degrees: Indices, paths: Indices, offsets: Indices, smoothed: Floats
) -> None:
    for branch in range(len(offsets) - 1):
        path = paths[offsets[branch] : offsets[branch + 1]]
        ring = degrees[path[0]] == 2
        for position in range(len(path)):
            # The window narrows towards the ends, which therefore stay where they are.
            span = SMOOTHED_POINTS
            if not ring:
                span = min(span, min(position, len(path) - 1 - position))
            y = x = 0.0
            for other in range(position - span, position + span + 1):
                point = _along(path, other, ring)
                y += points[point, 0]
                x += points[point, 1]
            smoothed[offsets[branch] + position, 0] = y / (2 * span + 1)
            smoothed[offsets[branch] + position, 1] = x / (2 * span + 1)


@compiled
def _add_lengths(smoothed: Floats, paths: Indices, offsets: Indices, lengths: Floats) -> None:
    for branch in range(len(offsets) - 1):
        for i in range(offsets[branch] + 1, offsets[branch + 1]):
            dy, dx = smoothed[i, 0] - smoothed[i - 1, 0], smoothed[i, 1] - smoothed[i - 1, 1]
            half = math.sqrt(dy * dy + dx * dx) / 2
            lengths[paths[i - 1]] += half
            lengths[paths[i]] += half
