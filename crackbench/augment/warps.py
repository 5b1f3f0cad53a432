"""Smooth warps, applied to photo and mask alike."""

import math
from functools import lru_cache

import numpy as np

from crackbench.arrays import Mask, Photo
from crackbench.augment.fields import Field, pixel_grid, remap
from crackbench.augment.parameters import check_number, check_range

INVERSION_ERROR = 0.02  # the share of a displacement that inverting it may get wrong


def elastic(
    photo: Photo, mask: Mask, rng: np.random.Generator, *, alpha: float = 3, sigma: float = 3
) -> tuple[Photo, Mask]:
    """Displace every pixel by a smooth random field (Simard, Steinkraus and Platt, 2003).

    Args:
        alpha: The largest displacement, in px.
        sigma: The standard deviation of the Gaussian that smooths the field, in px.
    """
    import cv2

    from crackbench.augment.unbroken import unbroken_mask

    check_number("elastic", "alpha", alpha, 0, 256)
    check_number("elastic", "sigma", sigma, 1, 256)
    if alpha == 0:
        return photo, mask
    height, width = mask.shape
    # The smoothed field has no detail finer than sigma, so it is made on a coarser grid.
    stride = max(1.0, sigma / 1.25)
    margin = math.ceil(3 * sigma / stride)  # a blur that meets the border would peak there
    coarse = [math.ceil(side / stride) + 2 * margin for side in mask.shape]
    noise = rng.random((2, *coarse), np.float32) - 0.5
    dx, dy = (
        cv2.resize(
            cv2.GaussianBlur(plane, (0, 0), sigma / stride)[margin:-margin, margin:-margin],
            (width, height),
            interpolation=cv2.INTER_CUBIC,
        )
        for plane in noise
    )
    scale = alpha / math.sqrt((dx * dx + dy * dy).max())
    x, y = pixel_grid(height, width)
    x, y = x + scale * dx, y + scale * dy
    coverage = mask.astype(np.float32)
    if alpha > sigma:
        # So steep a field can step over a hairline. A faint rim shows where it passes.
        coverage = np.maximum(coverage, 0.02 * cv2.blur(coverage, (3, 3)))
    return _remap_photo(photo, x, y), unbroken_mask(remap(coverage, x, y))


def width_scaling(
    photo: Photo, mask: Mask, rng: np.random.Generator, *, low: float = 0.8, high: float = 1.2
) -> tuple[Photo, Mask]:
    """Open or close every crack by one factor, moving the concrete on its two sides.

    The displacement is the gradient of a potential whose Laplacian is ``factor - 1`` on the crack.
    It stretches a crack of any width and direction across itself and leaves its length alone.
    No crack becomes thinner than 1 px.

    Args:
        low, high: The range of the factor.
    """
    from crackbench.augment.unbroken import unbroken_mask

    check_range("width_scaling", low, high, 0.25, 4)
    factor = rng.uniform(low, high)
    area = int(np.count_nonzero(mask))
    # Past half the crop there is too little concrete to give way, and no width to speak of.
    if area == 0 or max(1, factor) * area > mask.size / 2 or factor == 1:
        return photo, mask
    coverage = mask.astype(np.float32)
    dx, dy = _opening_field(coverage, (factor - 1) / (1 - area / mask.size))
    # A shift by part of a pixel lets a 3 px crack become 3.3 px wide on average.
    shift_x, shift_y = rng.uniform(-0.5, 0.5, 2).tolist()
    x, y = pixel_grid(*mask.shape)
    x, y = _invert(dx, dy, x + shift_x, y + shift_y, factor)
    return _remap_photo(photo, x, y), unbroken_mask(remap(coverage, x, y))


def _opening_field(crack: Field, strain: float) -> tuple[Field, Field]:
    """Return how far each pixel's left edge moves in x, and its top edge in y."""
    import cv2

    height, width = crack.shape
    # OpenCV's cosine transform needs even sides. Its border condition keeps the frame in place.
    even = cv2.copyMakeBorder(crack, 0, height % 2, 0, width % 2, cv2.BORDER_REFLECT)
    potential = strain * cv2.idct(cv2.dct(even) * _inverse_laplacian(*even.shape))
    padded = cv2.copyMakeBorder(potential[:height, :width], 1, 1, 1, 1, cv2.BORDER_REFLECT)
    return np.diff(padded[1:-1], axis=1), np.diff(padded[:, 1:-1], axis=0)


@lru_cache(maxsize=4)
def _inverse_laplacian(height: int, width: int) -> Field:
    rows, columns = (2 * np.cos(np.pi * np.arange(side) / side) - 2 for side in (height, width))
    eigenvalues = rows[:, None] + columns
    eigenvalues[0, 0] = np.inf  # the mean is dropped: the concrete gives up what the crack gains
    return np.asarray(1 / eigenvalues, np.float32)


def _invert(dx: Field, dy: Field, to_x: Field, to_y: Field, factor: float) -> tuple[Field, Field]:
    """Return the points that the edge displacements carry to ``to_x``, ``to_y``."""
    # The stretch lies between 1 and the factor, which fixes the best step and the rate.
    step, rate = 2 / (1 + factor), abs(factor - 1) / (1 + factor)
    x, y = to_x, to_y
    for _ in range(max(1, math.ceil(math.log(INVERSION_ERROR, rate)))):
        miss_x = x + remap(dx, x + 0.5, y) - to_x
        miss_y = y + remap(dy, x, y + 0.5) - to_y
        x, y = np.asarray(x - step * miss_x, np.float32), np.asarray(y - step * miss_y, np.float32)
    return x, y


def _remap_photo(photo: Photo, x: Field, y: Field) -> Photo:
    import cv2

    # Bilinear sampling would fade hairlines and grain, which test photos keep.
    warped = cv2.remap(photo, x, y, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)
    return np.asarray(warped, np.uint8)
