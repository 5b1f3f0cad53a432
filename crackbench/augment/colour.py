"""Changes of light and colour."""

import numpy as np

from crackbench.arrays import Mask, Photo
from crackbench.augment.parameters import check_range

LUMA = np.array([0.299, 0.587, 0.114])  # ITU-R BT.601, for red, green and blue


def colour_jitter(
    photo: Photo, mask: Mask, rng: np.random.Generator, *, low: float = 0.8, high: float = 1.0
) -> tuple[Photo, Mask]:
    """Multiply brightness, contrast and saturation each by its own factor; keep the hue.

    Args:
        low, high: The range of the three factors.
    """
    import cv2

    check_range("colour_jitter", low, high, 0, 4)
    brightness, contrast, saturation = rng.uniform(low, high, 3)
    mean_grey = LUMA @ cv2.mean(photo)[:3]
    # All three are linear in the colour, so one matrix does them in one pass.
    matrix = np.empty((3, 4))
    matrix[:, :3] = contrast * (saturation * np.eye(3) + (1 - saturation) * LUMA)
    matrix[:, 3] = (1 - contrast) * mean_grey
    return np.asarray(cv2.transform(photo, brightness * matrix), np.uint8), mask
