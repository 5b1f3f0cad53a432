"""Holes in a mask that are stones or dirt within one crack, and not ground between two."""

import math

import numpy as np

from crackbench.arrays import Mask

LEAST_SURROUNDED = 0.5  # of what lies within a hole's own length of it
WIDEST_PX = 128  # of a hole, so that neighbouring windows see the same round it


def without_islands(mask: Mask) -> Mask:
    """Return the mask with each hole filled that is small beside the crack round it.

    A centreline would pass on both its sides, and give twice the length at half the width.
    """
    import cv2

    image = mask.astype(np.uint8)
    outlines, family = cv2.findContours(image, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    for hole in (each for each, kin in zip(outlines, family[0], strict=True) if kin[3] >= 0):
        left, top, width, height = cv2.boundingRect(hole)
        reach = math.ceil(2 * cv2.minEnclosingCircle(hole)[1])
        if reach > WIDEST_PX:
            continue
        rows = slice(max(0, top - reach), top + height + reach)
        columns = slice(max(0, left - reach), left + width + reach)
        part = mask[rows, columns]
        outside = np.ones(part.shape, np.uint8)
        cv2.drawContours(outside, [hole], 0, (0,), -1, offset=(-columns.start, -rows.start))
        distances = cv2.distanceTransform(outside, cv2.DIST_L2, 3)
        if part[(distances > 0) & (distances <= reach)].mean() >= LEAST_SURROUNDED:
            cv2.drawContours(image, [hole], 0, (1,), -1)
    return image.view(bool)
