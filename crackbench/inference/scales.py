"""A photo's scores from several distances, since a network knows only a range of widths."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crackbench.arrays import Mask, Photo, ScoreMap

NEARER = 1.6
MOST_NEARER_PIXELS = 1_000_000  # the nearer view takes over twice as long as all the others
FARTHER = (3, 9)  # the last view knows gaps of up to about 500 px
LEAST_SIDE_PX = 64  # of a view: in a smaller one, a network takes shadows for cracks
# In a farther view's own pixels:
WIDE_PX = 7  # a narrower crack is measured better from nearer
FLOOR_PX = 15  # a pale floor of up to this, between dark rims, is part of the gap
AROUND_PX = 31
WIDEST_PX = 71  # nothing wider was ever a crack in training

FOUND = 0.5
OUTLINED = 0.85  # of a gap's area nearby: with so much found from nearer, nothing is added
LEAST_DARKNESS = 0.5  # of a gap, against the surface on both its sides: more than a shadow's

Image = NDArray[np.uint8]
Scorer = Callable[[Photo], ScoreMap]


def at_all_scales(score: Scorer, photo: Photo) -> ScoreMap:
    """Return the photo's own scores, with faint cracks seen from nearer and wide ones from afar."""
    import cv2

    scores, (height, width) = score(photo), photo.shape[:2]
    if height * width <= MOST_NEARER_PIXELS:
        size = round(width * NEARER), round(height * NEARER)
        nearer = score(np.asarray(cv2.resize(photo, size, interpolation=cv2.INTER_CUBIC), np.uint8))
        scores = (scores + cv2.resize(nearer, (width, height), interpolation=cv2.INTER_AREA)) / 2
    scores, view = np.asarray(scores, np.float32), photo
    for factor in (each for each in FARTHER if min(height, width) >= each * LEAST_SIDE_PX):
        size = math.ceil(width / factor), math.ceil(height / factor)
        view = np.asarray(cv2.resize(view, size, interpolation=cv2.INTER_AREA), np.uint8)
        _add_wide_cracks(scores, photo, view, score(view))
    return scores


def _add_wide_cracks(scores: ScoreMap, photo: Photo, view: Photo, farther: ScoreMap) -> None:
    """Raise a photo's scores, in place, where those of a farther view show a wide gap."""
    import cv2

    if not (farther > FOUND).any():
        return
    gaps, edge_grey = _gaps(view, farther > FOUND)
    if not gaps.any():
        return
    # Where a nearer view has the crack too, its finer outline stands.
    found = 255 * (scores > FOUND).view(np.uint8)
    share = cv2.resize(found, gaps.shape[::-1], interpolation=cv2.INTER_AREA) / 255
    outlined, area = (cv2.blur(gaps * each, (AROUND_PX, AROUND_PX)) for each in (share, 1.0))
    gaps &= outlined < OUTLINED * area
    if not gaps.any():
        return
    # The farther view says where a gap is, and the photo's own grey levels where it ends.
    square = np.ones((3, 3), np.uint8)
    inner, outer, edges, sure = (
        cv2.resize(each, scores.shape[::-1])
        for each in (
            255 * cv2.erode(gaps, square),
            255 * cv2.dilate(gaps, square),
            edge_grey,
            cv2.convertScaleAbs(cv2.dilate(farther, square, iterations=2), alpha=255),
        )
    )
    grey = cv2.medianBlur(cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY), 3)
    gap = (inner > 127) | ((outer > 127) & (grey < edges))
    # Smoothed by a pixel of the view, or the grain would fray the edges.
    gap = cv2.medianBlur(gap.view(np.uint8), 2 * round(len(photo) / len(view)) + 1) > 0
    scores[gap] = np.maximum(scores[gap], sure[gap] / 255)


def _gaps(view: Photo, found: Mask) -> tuple[Image, Image]:
    """Return where a view's cracks are wide and dark, and the grey level of their edges.

    From afar, a network draws a fine crack too wide, and may take a dim wall for a crack.
    """
    import cv2

    def morphed(image: Any, step: int, side: int, shape: int = cv2.MORPH_ELLIPSE) -> Image:
        element = cv2.getStructuringElement(shape, (side, side))
        return np.asarray(cv2.morphologyEx(image, step, element), np.uint8)

    grey = cv2.medianBlur(cv2.cvtColor(view, cv2.COLOR_RGB2GRAY), 3)
    # Without its grain's peaks, or a rough surface would be darker than itself.
    smooth = cv2.medianBlur(grey, FLOOR_PX)
    # What is dark up to the border is taken to go on beyond it.
    surface = morphed(np.pad(smooth, WIDEST_PX, "edge"), cv2.MORPH_CLOSE, WIDEST_PX, cv2.MORPH_RECT)
    surface = surface[WIDEST_PX:-WIDEST_PX, WIDEST_PX:-WIDEST_PX]
    deepest = morphed(grey, cv2.MORPH_ERODE, WIDE_PX, cv2.MORPH_RECT)
    edge_grey = surface // 2 + deepest // 2
    dark = found & (grey < edge_grey) & (cv2.medianBlur(grey, 5) < (1 - LEAST_DARKNESS) * surface)
    filled = morphed(dark.view(np.uint8), cv2.MORPH_CLOSE, FLOOR_PX)
    return morphed(filled & found, cv2.MORPH_OPEN, WIDE_PX), np.asarray(edge_grey, np.uint8)
