"""Cracks too wide for a network to know, found in a smaller copy of the photo."""

import numpy as np

from crackbench.arrays import Photo, ScoreMap

SHRINK = 4
LEAST_SIDE_PX = 48  # of the copy: in a smaller one, a crack has no length to be known by
WIDE_PX = 11  # in the copy. A narrower crack is measured better at full size
SURE = 0.5


def shrunk(photo: Photo) -> Photo:
    """Return the smaller copy."""
    import cv2

    height, width = (side // SHRINK for side in photo.shape[:2])
    whole = photo[: height * SHRINK, : width * SHRINK]
    return np.asarray(cv2.resize(whole, (width, height), interpolation=cv2.INTER_AREA), np.uint8)


def add_wide_cracks(scores: ScoreMap, coarse: ScoreMap) -> None:
    """Raise a photo's scores, in place, where those of its copy show a wide crack."""
    import cv2

    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (WIDE_PX, WIDE_PX))
    wide = cv2.morphologyEx((coarse > SURE).view(np.uint8), cv2.MORPH_OPEN, disc)
    if not wide.any():
        return
    # With a margin, so that the edge is the network's and not the disc's.
    kept = coarse * cv2.dilate(wide, np.ones((5, 5), np.uint8))
    kept = np.pad(kept, ((0, 1), (0, 1)), "edge")  # for the last few rows and columns
    grown = cv2.resize(kept, None, fx=SHRINK, fy=SHRINK, interpolation=cv2.INTER_LINEAR)
    np.maximum(scores, grown[: scores.shape[0], : scores.shape[1]], out=scores)
