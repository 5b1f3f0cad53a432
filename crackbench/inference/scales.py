"""A photo's scores from several distances, since a network knows only a range of widths."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from crackbench.arrays import Photo, ScoreMap

NEARER = 1.6
MOST_NEARER_PIXELS = 1_000_000  # the nearer view takes over twice as long as all the others
FARTHER = 3
LEAST_SIDE_PX = 48  # of a view: in a smaller one, a crack has no length to be known by
# In a farther view's own pixels:
WIDE_PX = 5  # a narrower crack is measured better from nearer
WIDEST_PX = 61  # nothing wider was ever a crack in training

FOUND = 0.5
LEAST_DARKNESS = 0.25  # of a gap, against the surface on both its sides
OUTLINED = 0.75  # of a wide crack's area: with so much found from nearer, that outline is kept

Scorer = Callable[[Photo], ScoreMap]


def at_all_scales(score: Scorer, photo: Photo) -> ScoreMap:
    """Return the photo's own scores, with faint cracks seen from nearer and wide ones from afar."""
    import cv2

    scores, (height, width) = score(photo), photo.shape[:2]
    if height * width <= MOST_NEARER_PIXELS:
        size = round(width * NEARER), round(height * NEARER)
        nearer = score(np.asarray(cv2.resize(photo, size, interpolation=cv2.INTER_CUBIC), np.uint8))
        scores = (scores + cv2.resize(nearer, (width, height), interpolation=cv2.INTER_AREA)) / 2
    return _with_wide_cracks(score, photo, np.asarray(scores, np.float32))


def _with_wide_cracks(score: Scorer, photo: Photo, scores: ScoreMap) -> ScoreMap:
    import cv2

    height, width = scores.shape
    if min(height, width) < FARTHER * LEAST_SIDE_PX:
        return scores
    size = math.ceil(width / FARTHER), math.ceil(height / FARTHER)
    view = np.asarray(cv2.resize(photo, size, interpolation=cv2.INTER_AREA), np.uint8)
    farther = _with_wide_cracks(score, view, score(view))
    gaps = _gaps(view, farther)
    if not gaps.any():
        return scores
    # Where the nearer view has the crack too, its finer outline stands and only holes are filled.
    found = cv2.resize((scores > FOUND).view(np.uint8), size, interpolation=cv2.INTER_AREA)
    outlined, area = (cv2.blur(np.float32(each), (31, 31)) for each in (found & gaps, gaps))
    square = np.ones((3, 3), np.uint8)
    # With a margin elsewhere, so that the edge is the network's and not the opening's.
    kept = np.where(outlined > OUTLINED * area, cv2.erode(gaps, square), cv2.dilate(gaps, square))
    return np.maximum(scores, cv2.resize(farther * kept, (width, height)), out=scores)


def _gaps(view: Photo, scores: ScoreMap) -> NDArray[np.uint8]:
    """Return the wide parts of a view's cracks, if they are darker than both their sides.

    From afar, a network may take a dim wall or a shaded course of bricks for a crack.
    """
    import cv2

    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (WIDE_PX, WIDE_PX))
    wide = cv2.morphologyEx((scores > FOUND).view(np.uint8), cv2.MORPH_OPEN, disc)
    if not wide.any():
        return np.asarray(wide, np.uint8)
    grey = cv2.medianBlur(cv2.cvtColor(view, cv2.COLOR_RGB2GRAY), WIDE_PX)
    square = np.ones((WIDEST_PX, WIDEST_PX), np.uint8)
    surface = cv2.morphologyEx(grey, cv2.MORPH_CLOSE, square)
    pieces = np.asarray(cv2.connectedComponents(wide)[1], np.intp)
    own, sides = (np.bincount(pieces.ravel(), np.ravel(each)) for each in (grey, surface))
    return np.asarray(wide & (own < (1 - LEAST_DARKNESS) * sides)[pieces], np.uint8)
