"""Smooth lines, as things that were made or have grown have them."""

import cv2
import numpy as np
from numpy.typing import NDArray

from crackbench.arrays import Floats

SUBPIXEL_BITS = 4


def arc(start: Floats, heading: float, length_px: float, turn: float) -> Floats:
    """Return x and y of a line that turns evenly, by ``turn`` radians in all."""
    angles = heading + turn * np.linspace(0, 1, 24)
    steps = np.column_stack([np.cos(angles), np.sin(angles)]) * length_px / len(angles)
    return np.cumsum(np.vstack([start, steps]), axis=0)


def draw_line(image: NDArray[np.uint8], points: Floats, width_px: float, level: int = 255) -> None:
    """Draw an antialiased line through x and y points, in place."""
    fixed = np.rint(points * 2**SUBPIXEL_BITS).astype(np.int32)
    thickness = max(1, round(width_px))
    cv2.polylines(image, [fixed], False, [level], thickness, cv2.LINE_AA, SUBPIXEL_BITS)
