"""Conditions to test a model under. Each acts on every photo, at one strength."""

import numpy as np

from crackbench.arrays import Mask, Photo
from crackbench.augment.augmentation import Augmentation
from crackbench.augment.framing import zoom
from crackbench.augment.parameters import check_number

PENUMBRA_PX = 6


def blur(
    photo: Photo, mask: Mask, rng: np.random.Generator, *, sigma: float = 2
) -> tuple[Photo, Mask]:
    """Blur by a Gaussian of ``sigma`` px."""
    import cv2

    check_number("blur", "sigma", sigma, 0.1, 50)
    return np.asarray(cv2.GaussianBlur(photo, (0, 0), sigma), np.uint8), mask


def noise(
    photo: Photo, mask: Mask, rng: np.random.Generator, *, sigma: float = 15
) -> tuple[Photo, Mask]:
    """Add Gaussian noise of ``sigma`` grey levels to each channel."""
    check_number("noise", "sigma", sigma, 0, 255)
    return _bytes(photo + sigma * rng.standard_normal(photo.shape, np.float32)), mask


def jpeg(
    photo: Photo, mask: Mask, rng: np.random.Generator, *, quality: int = 15
) -> tuple[Photo, Mask]:
    """Compress as a JPEG of a quality from 1 to 100."""
    import cv2

    check_number("jpeg", "quality", quality, 1, 100)
    file = cv2.imencode(".jpg", photo[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, int(quality)])[1]
    return np.asarray(cv2.imdecode(file, cv2.IMREAD_COLOR), np.uint8)[..., ::-1].copy(), mask


def darkness(
    photo: Photo, mask: Mask, rng: np.random.Generator, *, gain: float = 0.25
) -> tuple[Photo, Mask]:
    """Multiply the grey levels by ``gain``."""
    check_number("darkness", "gain", gain, 0, 1)
    return _bytes(photo * np.float32(gain)), mask


def shadow(
    photo: Photo, mask: Mask, rng: np.random.Generator, *, gain: float = 0.4
) -> tuple[Photo, Mask]:
    """Multiply by ``gain`` on one side of a soft, straight edge through the photo's middle."""
    check_number("shadow", "gain", gain, 0, 1)
    rows, columns = np.ogrid[: mask.shape[0], : mask.shape[1]]
    (y, x), angle = rng.uniform(0.35, 0.65, 2) * mask.shape, rng.uniform(0, 2 * np.pi)
    depth_px = (columns - x) * np.cos(angle) + (rows - y) * np.sin(angle)
    shade = np.clip(depth_px / PENUMBRA_PX + 0.5, 0, 1).astype(np.float32)
    return _bytes(photo * (1 - (1 - gain) * shade[..., None])), mask


def scale(
    photo: Photo, mask: Mask, rng: np.random.Generator, *, factor: float = 0.5
) -> tuple[Photo, Mask]:
    """Shrink the photo and its label and fill the frame with mirror images, or magnify a part."""
    check_number("scale", "factor", factor, 0.25, 4)
    return zoom(photo, mask, rng, low=factor, high=factor)


def _bytes(levels: np.ndarray) -> Photo:
    return np.asarray(np.rint(levels).clip(0, 255), np.uint8)


CONDITIONS = [
    Augmentation("blur", blur, description="Blurs by 2 px"),
    Augmentation("noise", noise, description="Adds noise of 15 grey levels"),
    Augmentation("jpeg", jpeg, description="Compresses as a JPEG of quality 15"),
    Augmentation("darkness", darkness, description="Leaves a quarter of the brightness"),
    Augmentation("shadow", shadow, description="Shades one side to 40% of its brightness"),
    Augmentation("scale", scale, description="Shows the surface from twice as far"),
]
