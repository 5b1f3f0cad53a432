"""Images of one real value a pixel."""

from functools import lru_cache
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from crackbench.arrays import Photo

Field: TypeAlias = NDArray[np.float32]


@lru_cache(maxsize=4)
def pixel_grid(height: int, width: int) -> tuple[Field, Field]:
    """Return every pixel's x and y, read-only."""
    grid = np.indices((height, width), np.float32)
    grid.flags.writeable = False
    return grid[1], grid[0]


def remap(field: Field, x: Field, y: Field) -> Field:
    """Return the field's bilinear values at the given points, mirrored beyond its border."""
    import cv2

    values = cv2.remap(field, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
    return np.asarray(values, np.float32)


def blur(field: Field, sigma: float) -> Field:
    """Return the field smoothed by a Gaussian of ``sigma`` px."""
    import cv2

    return np.asarray(cv2.GaussianBlur(field, (0, 0), sigma), np.float32)


def sharpen(photo: Photo, amount: float, sigma: float) -> Photo:
    """Return the photo under an unsharp mask of ``sigma`` px, as a phone applies one."""
    import cv2

    soft = cv2.GaussianBlur(photo, (0, 0), sigma)
    return np.asarray(cv2.addWeighted(photo, 1 + amount, soft, -amount, 0), np.uint8)
