"""From a few clicks to the middle of the dark line between them.

The clicks show how wide and how dark the line is. A darker or a wider line nearby, such as a
mortar joint, is no cheaper to follow, so the path does not leave for it.
"""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from crackbench.arrays import Floats
from crackbench.errors import CrackbenchError
from crackbench.inspection.corrections.polylines import box_round, resampled, smoothed, tangents
from crackbench.inspection.tracing import Place
from crackbench.io.photo_files import PhotoFile

MIN_SPAN_PX, MAX_SPAN_PX = 4, 4000  # between two clicks
MAX_STRAY_PX = 100  # from the straight line between them, or half its length if that is less
SIGMAS_PX = np.geomspace(1, 11, 8)  # of the ridge filter
WIDTH_SIGMAS = 4  # a line's rough width, in the σ that shows it best
BARE_COST = 10  # of a px of bare surface, against one on the line
FINE_PX = 4  # the edges of a narrower line are too noisy to move it by
SEARCH_WIDTHS = (1, 0.5)  # how far off the edges are looked for, at first and then again
WIGGLE_PX = 1.5  # a finer wiggle is noise


def snap(
    file: PhotoFile, clicks: Sequence[Place], reach_px: float = 5, *, follow: bool = True
) -> Floats:
    """Return the crack through some clicks, as N × 3: x, y and its rough width, in px.

    Args:
        file: The photo.
        clicks: Two or more, from one end of the crack to the other.
        reach_px: How far beside the crack a click may be.
        follow: Whether to follow the dark line. If not, the line runs straight between the clicks.
    """
    places = np.array(clicks, float).clip(0, np.subtract(file.size[::-1], 1))
    spans = np.hypot(*np.diff(places, axis=0).T)
    if (span := spans.max(initial=0)) > MAX_SPAN_PX:
        raise CrackbenchError(f"Two clicks are {span:,.0f} px apart. Click between them too.")
    if span < MIN_SPAN_PX:
        raise CrackbenchError("The clicks are all in one place. Click at both ends of the crack.")
    places = places[np.append(True, spans >= MIN_SPAN_PX)]
    ways = list(zip(places, tangents(places, 1), strict=True))
    seen = np.array([[_darkest(file, *at, reach_px, sigma) for at in ways] for sigma in SIGMAS_PX])
    levels = np.median(seen[..., 2], axis=1)
    sigma = SIGMAS_PX[best := levels.argmax()]
    if not follow:
        chords = [resampled(np.array(ends)) for ends in pairwise(places)]
        widths = [np.median(_centred(file, chord, WIDTH_SIGMAS * sigma)[:, 2]) for chord in chords]
        return np.insert(resampled(np.vstack(chords)), 2, np.median(widths), axis=1)
    paths = [_path(file, *ends, sigma, levels[best]) for ends in pairwise(seen[best, :, :2])]
    line = np.vstack([_centred(file, path, WIDTH_SIGMAS * sigma) for path in paths])
    line = smoothed(resampled(line), WIGGLE_PX)
    # Blur and a crack's own width round its corners off. Smoothing it again shows by how much.
    rounder = smoothed(line, 2 * WIGGLE_PX)
    line[:, :2] = (2 * line - rounder)[:, :2].clip(0, np.subtract(file.size[::-1], 1))
    return resampled(line)


def _centred(file: PhotoFile, path: Floats, width_px: float) -> Floats:
    """Return a path with its widths. In a wide crack it moves from the darker wall to midway."""
    from crackbench.inspection.widths.along import MEDIAN_POINTS
    from crackbench.inspection.widths.profiles import GAP, PLACE, find_edges
    from crackbench.inspection.widths.running import running_median

    for search in SEARCH_WIDTHS:
        line = resampled(smoothed(resampled(path), WIGGLE_PX))
        rows, columns = box = box_round(line, 3 * width_px, file.size)
        normals, outline = tangents(line) * (1, -1), np.full(len(line), width_px)  # row first
        points = line[:, ::-1] - (rows.start, columns.start)
        band = find_edges(file.read(box).photo, points, normals, outline, search * outline)[0]
        width_px = max(1.0, float(np.median(band[GAP])))
        if width_px < FINE_PX:
            return np.insert(path, 2, width_px, axis=1)
        ends = np.array([0, len(line)])
        shifts, gaps = (running_median(band[each], ends, MEDIAN_POINTS) for each in (PLACE, GAP))
        path = line + normals[:, ::-1] * shifts[:, None]
    return np.column_stack([path, gaps.clip(1)])


def _darkest(file: PhotoFile, click: Floats, way: Floats, reach_px: float, sigma: float) -> Floats:
    """Return x, y and the strength of the best line beside a click. A nearer one counts more."""
    places, ridges = _ridges(file, click, way, 0, reach_px, sigma)
    at = (ridges[0] * (2 - np.linspace(-1, 1, ridges.size) ** 2)).argmax()
    return np.append(places[0, at], ridges[0, at])


def _path(file: PhotoFile, start: Floats, stop: Floats, sigma: float, level: float) -> Floats:
    """Return the cheapest path. No line is cheaper than one that is as strong as ``level``."""
    from skimage.graph import route_through_array

    steps = max(1, round(math.dist(start, stop)))
    stray_px = min(MAX_STRAY_PX, steps / 2)
    places, ridges = _ridges(file, start, (stop - start) / steps, steps, stray_px, sigma)
    strengths, middle = (ridges / max(level, 1e-3)).clip(0, 1), ridges.shape[1] // 2
    costs, ends = BARE_COST**-strengths, [(0, middle), (steps, middle)]
    cells, _ = route_through_array(costs, *ends)  # type: ignore[no-untyped-call]
    return np.asarray(places[tuple(np.transpose(cells))])


def _ridges(
    file: PhotoFile, start: Floats, step: Floats, steps: int, half_px: float, sigma: float
) -> tuple[Floats, Floats]:
    """Return the x and y of a strip's cells, and how much each looks like a dark line.

    That is the larger eigenvalue of the Hessian, with Lindeberg's scaling for ridges, γ = 3/4.
    """
    import cv2

    pad, half = math.ceil(3 * sigma), math.ceil(half_px)
    along, across = np.ogrid[-pad : steps + pad + 1, -half - pad : half + pad + 1]
    places = start + along[..., None] * step + across[..., None] * step[::-1] * (-1, 1)
    rows, columns = box = box_round(places[[0, 0, -1, -1], [0, -1, 0, -1]], 1, file.size)
    x, y = np.moveaxis(places - (columns.start, rows.start), -1, 0).astype(np.float32)
    green = file.read(box).photo[..., 1].astype(np.float32)
    strip = cv2.remap(green, x, y, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
    soft = cv2.GaussianBlur(np.sqrt(strip), (0, 0), sigma)  # so that shade weakens a line less
    xx, yy, xy = (cv2.Sobel(soft, -1, *orders) for orders in ((2, 0), (0, 2), (1, 1)))
    ridges = sigma**1.5 * (xx + yy + np.hypot(xx - yy, 2 * xy))
    return places[pad:-pad, pad:-pad], ridges[pad:-pad, pad:-pad]
