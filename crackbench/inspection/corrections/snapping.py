"""From a few clicks to the middle of the dark line between them.

The darkest way from click to click finds the crack. Its two edges are then followed along that
way, since the darkest part of a wide crack is a shaded wall and not its middle.
"""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from crackbench.arrays import Floats
from crackbench.errors import CrackbenchError
from crackbench.geometry.centreline import Indices
from crackbench.geometry.compiled import compiled
from crackbench.inspection.corrections.polylines import box_round, resampled, smoothed, tangents
from crackbench.inspection.tracing import Place
from crackbench.io.photo_files import PhotoFile

Levels = NDArray[np.float32]

SPANS_PX = (4, 4000)  # between two clicks
STRAY_SHARE, STRAYS_PX = 0.5, (24, 400)  # how far to each side a crack is looked for
SCALES_PX = (1, 2, 4, 8)  # of the dark lines that are looked for
PLAIN_COST = 0.02  # of a px on the darkest line, against 1 on bare surface
CONTRAST = 4.0
HALF_WIDTH_PX = 48  # the most
EDGE_SIDESTEP = 0.1  # what an edge pays to move by half a px, as a share of its usual steepness
FADING_PX = 60  # an edge counts for less the farther out it lies
STEADY_PX = 0.9  # a finer wiggle is noise
CORNER_PX, CORNER_WIDTHS = 2, 0.2  # a corner is rounded over their sum


def snap(
    file: PhotoFile,
    clicks: Sequence[Place],
    reach_px: float = 5,
    known: dict[object, Floats] | None = None,
) -> Floats:
    """Return the crack through some clicks, as N × 3: x, y and its rough width, in px.

    Args:
        file: The photo.
        clicks: Two or more, from one end of the crack to the other.
        reach_px: How far beside the crack a click may be.
        known: Stretches of this photo from earlier calls. The new ones are added to it.
    """
    places, known = np.array(clicks, float), {} if known is None else known
    parts: list[Floats] = []
    for start, stop in pairwise(places):
        if (span := math.dist(start, stop)) > SPANS_PX[1]:
            raise CrackbenchError(f"Two clicks are {span:,.0f} px apart. Click between them too.")
        if span >= SPANS_PX[0]:
            first, first_px = (parts[-1][-1, :2], 1) if parts else (start, reach_px)
            if (key := (*first, *stop)) not in known:
                known[key] = _centred(file, _darkest_way(file, first, stop, first_px, reach_px))
            parts.append(known[key])
    if not parts:
        raise CrackbenchError("The clicks are all in one place. Click at both ends of the crack.")
    line = resampled(np.vstack(parts))
    # Blur and a crack's own width round its corners off. Smoothing it once more shows by how much.
    steady = smoothed(line[:, :2], STEADY_PX)
    rounder = smoothed(steady, CORNER_PX + CORNER_WIDTHS * float(np.median(line[:, 2])))
    line[:, :2] = (2 * steady - rounder).clip(-0.5, np.subtract(file.size[::-1], 0.5))
    return line


def _strip(file: PhotoFile, line: Floats, normals: Floats, offsets: Floats) -> Levels:
    """Return the log of the green level, for each point of a line and each offset across it."""
    import cv2

    rows, columns = box = box_round(line, offsets.max() + 1, file.size)
    local, ways, steps = (
        each.astype(np.float32) for each in (line - (columns.start, rows.start), normals, offsets)
    )
    x, y = (local[:, [k]] + np.outer(ways[:, k], steps) for k in (0, 1))
    green = file.read(box).photo[..., 1].astype(np.float32)
    return np.log(cv2.remap(green, x, y, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE) + 24)


def _darkest_way(
    file: PhotoFile, start: Floats, stop: Floats, start_px: float, stop_px: float
) -> Floats:
    chord = resampled(np.array([start, stop]))
    half = round(float(np.clip(STRAY_SHARE * len(chord), *STRAYS_PX)))
    normals, offsets = tangents(chord)[:, ::-1] * (-1, 1), np.arange(-half, half + 1.0)
    darkness = _darkness(_strip(file, chord, normals, offsets))
    costs = PLAIN_COST + np.exp(-CONTRAST * darkness)
    for end, reach_px in ((0, start_px), (-1, stop_px)):
        costs[end] += (offsets / reach_px) ** 4 + 0.1 * np.abs(offsets / reach_px)
    along, across = _cheapest_way(costs, 0.0).T
    return resampled(chord[along] + normals[along] * offsets[across, None])


def _darkness(levels: Levels) -> Levels:
    """Return how much each place looks like a dark line: 0 for none, and about 1 for the best."""
    import cv2

    total, size = np.zeros_like(levels), levels.shape[::-1]
    for scale in SCALES_PX:
        small = [max(3, side // scale) for side in size]
        level = cv2.GaussianBlur(cv2.resize(levels, small, interpolation=cv2.INTER_AREA), (0, 0), 1)
        closed = cv2.morphologyEx(level, cv2.MORPH_CLOSE, np.ones((7, 7), np.uint8))
        total += np.asarray(cv2.resize(closed - level, size), np.float32) / math.sqrt(scale)
    usual, best = np.median(total[::4, ::4]), np.median(total.max(axis=1))
    return np.asarray(((total - usual) / max(best - usual, 1e-3)).clip(0), np.float32)


@compiled
def _cheapest_way(costs: Levels, sidestep: float) -> Indices:
    """Return the cells from the first row to the last. A way may run sideways, but never back."""
    rows, columns = costs.shape
    sums, moves = costs[0].astype(np.float64), np.zeros(costs.shape, np.int8)
    for row in range(1, rows):
        before = sums.copy()
        for column in range(columns):
            sums[column] = before[column] + costs[row, column]
            for side in (-1, 1):
                if 0 <= column + side < columns:
                    total = before[column + side] + math.sqrt(2) * costs[row, column] + sidestep
                    if total < sums[column]:
                        sums[column], moves[row, column] = total, side
        for side in (-1, 1):  # a move of 2 stays in the row
            for step in range(1, columns if row < rows - 1 else 0):
                column = step if side < 0 else columns - 1 - step
                total = sums[column + side] + costs[row, column] + sidestep
                if total < sums[column]:
                    sums[column], moves[row, column] = total, 2 * side
    way = [(rows - 1, int(sums.argmin()))]
    while way[-1][0]:
        row, column = way[-1]
        move = moves[row, column]
        way.append((row - (abs(move) < 2), column + int(np.sign(move))))
    return np.array(way[::-1])


def _centred(file: PhotoFile, way: Floats) -> Floats:
    """Return the line midway between the edges beside a way, with their gap."""
    half_px, gap_px = float(HALF_WIDTH_PX), 0.0
    for _ in range(3):  # each time across a truer line
        way = resampled(smoothed(way[:, :2], 1 + gap_px / 10))
        normals = tangents(way)[:, ::-1] * (-1, 1)
        offsets = np.arange(-half_px, half_px + 0.25, 0.5)
        levels = _strip(file, way, normals, offsets)
        left, right = (side * _edge(levels[:, ::side], offsets) for side in (-1, 1))
        gaps = (right - left).clip(1)
        way = np.column_stack([way + normals * ((left + right) / 2)[:, None], gaps])
        gap_px = float(np.median(gaps))
        half_px = float(min(HALF_WIDTH_PX, round(4 + gap_px)))
    return way


def _edge(levels: Levels, offsets: Floats) -> Floats:
    """Return the offset at which the surface begins, at each point."""
    import cv2

    first = int(offsets.searchsorted(-1))
    greys = cv2.GaussianBlur(np.exp(levels), (0, 0), sigmaX=1.2, sigmaY=0.6)
    rises = np.gradient(greys, axis=1)[:, first:] * np.exp(-offsets[first:] / FADING_PX)
    rises /= max(1e-6, float(np.median(rises.max(axis=1))))
    along, across = _cheapest_way((1.2 - rises).clip(0.05).astype(np.float32), EDGE_SIDESTEP).T
    # Between the steps: the middle of the rise round each.
    near = (across[:, None] + np.arange(-2, 3)).clip(0, rises.shape[1] - 1)
    weights = rises[along[:, None], near].clip(1e-3) ** 2
    places = np.average(offsets[first + near], axis=1, weights=weights)
    return np.asarray(np.bincount(along, places) / np.bincount(along))
