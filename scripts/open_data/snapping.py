"""Loose labels, drawn in to the dark line that they enclose."""

import cv2
import numpy as np

from crackbench.arrays import Mask, Photo
from crackbench.augment.fields import blur
from crackbench.augment.unbroken import unbroken_mask
from crackbench.geometry import CrackMask

EDGE_SHARE = 0.42  # of the crack's darkness: a little outside its width at half depth
BLACK = 25
LEAST_DARKNESS = 0.02  # a label over nothing darker than this is in the wrong place


def without_wedges(photo: Photo, label: Mask) -> tuple[Photo, Mask]:
    """Cut off a sheared photo's black corners. Mirrored in a crop, they would look like gaps."""
    is_black = photo.max(axis=2) < BLACK
    for inset in range(0, min(label.shape) // 8, 4):
        inner = np.s_[inset : len(label) - inset, inset : label.shape[1] - inset]
        if not is_black[inner][[0, 0, -1, -1], [0, -1, 0, -1]].any():
            break
    inner = np.s_[inset + 4 : -inset - 4, inset + 4 : -inset - 4]
    return photo[inner].copy(), label[inner].copy()


def snapped(photo: Photo, label: Mask) -> Mask | None:
    """Return the crack within a loose label, or ``None`` if the photo shows none there."""
    if not label.any():
        return label
    grey = cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY).astype(np.float32) + 5
    width_px = float(np.median(CrackMask(label).widths))
    band = _dilated(label, 3)
    beside = (~band).astype(np.float32)
    surface = blur(grey * beside, 4 + width_px) / (blur(beside, 4 + width_px) + 1e-6)
    darkness = (1 - blur(grey, 0.9) / (surface + 1e-6)).clip(0) * band
    deepest = cv2.dilate(darkness * label, _disc(2 * round(width_px / 2) + 7))
    if np.median(deepest[label]) < LEAST_DARKNESS:
        return None
    share = darkness / (blur(deepest, 2) + 1e-6)
    # The palest pixels go first, but none whose loss would part the crack.
    coverage = np.where(share > EDGE_SHARE, 1, 0.01 + 0.2 * share) * band
    dark = unbroken_mask(coverage.astype(np.float32))
    line = CrackMask(blur(dark.astype(np.float32), 1.5) > 0.17).skeleton & band
    body = blur(dark.astype(np.float32), 1.4) > 0.48
    return body | (blur(line.astype(np.float32), 1) > 0.17)


def _disc(side_px: int) -> np.ndarray:
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (side_px, side_px))


def _dilated(mask: Mask, side_px: int) -> Mask:
    return cv2.dilate(mask.view(np.uint8), _disc(side_px)) > 0
