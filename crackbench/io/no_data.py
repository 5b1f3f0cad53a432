"""Telling the gaps in a mosaic from cracks that are as black as its no-data value.

A mosaic is cut off from one pixel to the next, so the pixels beside a gap are like the rest of the
surface. A lens blurs, so those beside the black core of a crack are dark too.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from crackbench.arrays import Mask

CLIPPED_LEVELS = (0, 255, 65535)  # no-data values that a photo's own pixels reach
SQUARE_PX = 65  # edges are judged in such a square. A region that holds one is always a gap
MARGIN_PX = 2 * SQUARE_PX  # how far one pixel can affect the decision on another
# Through a perfect lens, the pixels on an edge are on average half way from the value to the
# surface. Beside a cut they are all the way.
LEAST_CUT_STEP = 0.75
LOSSY_NOISE = 0.25  # how much of that way compression can move a gap's pixels near its edge
LOSSY_LEVELS = 3  # and how far it can move a flat area
LEAST_CLIPPED = 0.25  # noise clips about half of a gap's pixels, and few of a dark grey crack's


def find_gaps(bands: NDArray[Any], value: float, *, lossy: bool) -> Mask:
    """Return where bands × height × width pixels have no data, given the file's no-data value."""
    import cv2

    slack = LOSSY_LEVELS if lossy else 0
    clipped = (bands >= value - slack) & (bands <= value + slack)
    marked: Mask = np.asarray(clipped.all(axis=0))
    if marked.all() or not (clipped if lossy else marked).any():
        return marked
    distance = np.nan_to_num(np.abs(bands.mean(axis=0, dtype=np.float32) - np.float32(value)))
    if lossy:
        distance -= LOSSY_NOISE * _local_mean(distance, ~marked)
        marked |= distance <= 0
    square = np.ones((SQUARE_PX, SQUARE_PX), np.uint8)
    wide = cv2.morphologyEx(marked.view(np.uint8), cv2.MORPH_OPEN, square) > 0
    narrow = marked & ~wide
    edge = (cv2.dilate(narrow.view(np.uint8), np.ones((3, 3), np.uint8)) > 0) & ~marked
    is_cut = _local_mean(distance, edge) >= LEAST_CUT_STEP * _local_mean(distance, ~marked)
    if lossy:
        is_cut &= _local_mean(np.asarray(clipped.any(axis=0)), narrow) >= LEAST_CLIPPED
    return np.asarray(wide | (narrow & is_cut))


def _local_mean(values: NDArray[Any], where: Mask) -> NDArray[np.float32]:
    """Return the mean of the chosen values in the square round each pixel, or 0 if it has none."""
    import cv2

    total, count = (
        cv2.boxFilter(each.astype(np.float32), -1, (SQUARE_PX, SQUARE_PX), normalize=False)
        for each in (values * where, where)
    )
    return np.asarray(total / count.clip(1), np.float32)
