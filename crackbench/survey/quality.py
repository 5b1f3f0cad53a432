"""Whether a photo could show a fine crack at all. It catches the plainly useless, and no more."""

import cv2
import numpy as np

from crackbench.arrays import Photo

LEAST_DETAIL = 3  # grey levels between a pixel and its neighbours' mean
DETAILED_SHARE = 0.001
BLACK, WHITE = 8, 250
MOST_CLIPPED = 0.5
DIM, LEAST_LIT = 75, 0.05  # a grey level, and the share of the photo that must be above it
LEAST_SIDE_PX = 48  # a crack is known by its length


def find_flaw(photo: Photo) -> str:
    """Return why a photo is of no use, as a clause, or nothing."""
    if min(photo.shape[:2]) < LEAST_SIDE_PX:
        return f"it has a side of under {LEAST_SIDE_PX} px"
    grey = np.asarray(cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY), np.uint8)
    if np.count_nonzero((grey <= BLACK) | (grey >= WHITE)) > MOST_CLIPPED * grey.size:
        return "most of it is plain white or black"
    if np.count_nonzero(grey > DIM) < LEAST_LIT * grey.size:
        return "it is too dark"
    detail = np.asarray(cv2.absdiff(grey, cv2.blur(grey, (5, 5))), np.uint8)
    if np.count_nonzero(detail >= LEAST_DETAIL) < DETAILED_SHARE * grey.size:
        return "it has no fine detail, and may be out of focus"
    return ""
