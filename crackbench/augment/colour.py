"""Changes of light and colour."""

import numpy as np

from crackbench.arrays import Mask, Photo
from crackbench.augment.fields import blur, sharpen
from crackbench.augment.parameters import by_chance, check_range, log_uniform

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


def camera(
    photo: Photo, mask: Mask, rng: np.random.Generator, *, probability: float = 0.5
) -> tuple[Photo, Mask]:
    """Change the tone curve and the white balance, and half the time blur or sharpen."""
    import cv2

    if not by_chance("camera", probability, rng):
        return photo, mask
    curve = np.linspace(0, 1, 256)[:, None] ** np.exp(rng.uniform(-0.5, 0.5))
    table = np.rint(255 * curve * np.exp(rng.normal(0, 0.06, 3))).clip(0, 255)
    result = cv2.LUT(photo, table.astype(np.uint8)[None])
    if (lens := rng.random()) < 0.25:
        result = cv2.GaussianBlur(result, (0, 0), rng.uniform(0.4, 1.2))
    elif lens < 0.5:
        result = sharpen(np.asarray(result, np.uint8), rng.uniform(0.3, 1.2), 1.5)
    return np.asarray(result, np.uint8), mask


def fade(
    photo: Photo, mask: Mask, rng: np.random.Generator, *, probability: float = 0.3
) -> tuple[Photo, Mask]:
    """Take 20 to 60% of the contrast from cracks under 7 px, as dust in them would."""
    import cv2

    if not by_chance("fade", probability, rng):
        return photo, mask
    healed = cv2.morphologyEx(photo, cv2.MORPH_CLOSE, np.ones((7, 7), np.uint8))
    near = np.asarray(cv2.dilate(mask.astype(np.uint8), np.ones((3, 3), np.uint8)), np.float32)
    share = blur(near, 0.8) * rng.uniform(0.2, 0.6)
    return np.asarray(cv2.blendLinear(healed, photo, share, 1 - share), np.uint8), mask


def grit(
    photo: Photo, mask: Mask, rng: np.random.Generator, *, probability: float = 0.6
) -> tuple[Photo, Mask]:
    """Roughen the whole crop, with anything from a sensor's noise to the stones of asphalt."""
    import cv2

    if not by_chance("grit", probability, rng):
        return photo, mask
    gain = np.zeros(mask.shape, np.float32)
    for size_px, most in ((1, 0.2), (rng.uniform(1.3, 3), 0.22), (rng.uniform(3, 9), 0.15)):
        cells = rng.standard_normal([1 + int(side / size_px) for side in mask.shape], np.float32)
        stones = cv2.resize(cells, mask.shape[::-1], interpolation=cv2.INTER_CUBIC)
        gain += most * rng.random() ** 2 * np.asarray(stones, np.float32)
    noise = 8 * rng.random() ** 2 * rng.standard_normal(mask.shape, np.float32)
    rough = photo * np.exp(gain)[..., None] + noise[..., None]
    return np.asarray(cv2.convertScaleAbs(rough.clip(0)), np.uint8), mask


def exposure(
    photo: Photo, mask: Mask, rng: np.random.Generator, *, probability: float = 0.5
) -> tuple[Photo, Mask]:
    """Each by chance: another colour or none, haze or dimness, a coarse sensor, a poor JPEG."""
    import cv2

    if not by_chance("exposure", probability, rng):
        return photo, mask
    matrix = np.eye(3, 4)
    if (colour := rng.random()) < 0.25:
        matrix[:, :3] = LUMA
    elif colour < 0.5:
        matrix = matrix[rng.permutation(3)] * np.exp(rng.normal(0, 0.15, (3, 1)))
    mean_grey = LUMA @ cv2.mean(photo)[:3]
    if rng.random() < 0.5:
        contrast = log_uniform(rng, 0.4, 1.8)
        matrix *= contrast
        matrix[:, 3] = (1 - contrast) * mean_grey
    if rng.random() < 0.5:
        matrix *= log_uniform(rng, 35, 210) / max(35, mean_grey)
    result = cv2.transform(photo, matrix)
    if rng.random() < 0.2:
        factor = rng.uniform(0.5, 0.9)
        result = cv2.resize(result, None, fx=factor, fy=factor, interpolation=cv2.INTER_AREA)
        result = cv2.resize(result, mask.shape[::-1], interpolation=cv2.INTER_CUBIC)
    if rng.random() < 0.4:
        quality = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(40, 90))]
        result = np.asarray(cv2.imdecode(cv2.imencode(".jpg", result, quality)[1], 1))
    return np.asarray(result, np.uint8), mask


def overlaid(one: tuple[Photo, Mask], other: tuple[Photo, Mask]) -> tuple[Photo, Mask]:
    """Multiply two crops. Each crack keeps its contrast, and gains the other's texture."""
    import cv2

    gain = 1 / max(1.0, float(np.percentile(other[0][::4, ::4], 70)))
    return np.asarray(cv2.multiply(one[0], other[0], scale=gain), np.uint8), one[1] | other[1]
