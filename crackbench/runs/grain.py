"""Perceptual hashes of a photo's grain: of the whole photo, and of patches that a crop keeps."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Annotated

import numpy as np
from msgspec import Meta
from numpy.typing import NDArray
from PIL import Image

from crackbench.arrays import Photo
from crackbench.data.dataset import Sample

GRID = 16
LEAST_SET = 96  # half of the bits are set, unless the picture is so flat that most cells tie
MIN_CHANGES = 0.15  # the share of neighbouring bits that differ, along rows and along columns
PATCH_REACH_PX = GRID + 1  # a patch is sampled at every second pixel
MARGIN_PX = PATCH_REACH_PX + 4  # the blur within it is the same in a crop
SPACING_PX = 32

Grain = Annotated[str, Meta(pattern="^[0-9a-f]{64}$")]


def photo_grain(photo: Photo) -> str:
    """Return a hash that a photo keeps when it is compressed or scaled."""
    grey = Image.fromarray(photo).convert("L").convert("F")
    return _grain(np.asarray(grey.resize((GRID + 2, GRID + 2), Image.Resampling.BILINEAR)))


@lru_cache(maxsize=2**16)  # each job of a command asks again
def patch_grains(sample: Sample, most: int) -> list[str]:
    """Return hashes of the patches round a photo's darkest specks, which a crop finds again."""
    import cv2

    grey = cv2.cvtColor(sample.read_photo(), cv2.COLOR_RGB2GRAY).astype(np.float32)
    if min(grey.shape) <= 2 * MARGIN_PX:
        return []
    fine, inside = cv2.GaussianBlur(grey, (0, 0), 1), np.s_[MARGIN_PX:-MARGIN_PX]
    darkness = (cv2.GaussianBlur(grey, (0, 0), 3) - fine)[inside, inside]
    around = cv2.dilate(darkness, np.ones((2 * SPACING_PX + 1,) * 2, np.uint8))
    specks = (darkness == around) & (darkness > 1)
    centres = np.argwhere(specks)[np.argsort(-darkness[specks], kind="stable")[:most]] + MARGIN_PX
    steps = np.arange(-PATCH_REACH_PX, PATCH_REACH_PX + 1, 2)
    return [_grain(fine[np.ix_(row + steps, column + steps)]) for row, column in centres]


def as_bytes(grains: Sequence[str]) -> NDArray[np.uint8]:
    """Return hashes as rows of bytes."""
    return np.frombuffer(bytes.fromhex("".join(grains)), np.uint8).reshape(-1, GRID**2 // 8)


def any_among(grains: Sequence[str], known: NDArray[np.uint8], most_differing: int) -> bool:
    """Return whether a hash, flipped or turned in any way, is within some bits of a known one."""
    import cv2

    bits = _bits(grains)
    bits = bits[bits.sum(axis=(1, 2)) >= LEAST_SET]
    if not (bits.size and known.size):
        return False
    distances, _ = cv2.batchDistance(
        _turned(bits), known, cv2.CV_32S, normType=cv2.NORM_HAMMING, K=1
    )
    return bool(distances.min() <= most_differing)


def is_striped(grain: str) -> bool:
    """Return whether a hash is mostly stripes, which unrelated photos of joints or boards share."""
    (bits,) = _bits([grain])
    return bool(min(np.diff(bits, axis=axis).astype(bool).mean() for axis in (0, 1)) < MIN_CHANGES)


def differing_bits(one: str, other: str) -> int:
    """Return in how many bits two hashes differ, with one flipped or turned to fit the other."""
    return int(np.bitwise_count(_turned(_bits([one])) ^ as_bytes([other])).sum(axis=1).min())


def _bits(grains: Sequence[str]) -> NDArray[np.uint8]:
    return np.unpackbits(as_bytes(grains)).reshape(-1, GRID, GRID)


def _turned(bits: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Return each hash in all eight orientations, as rows of bytes."""
    turns = [np.rot90(side, k, (1, 2)) for side in (bits, bits.swapaxes(1, 2)) for k in range(4)]
    return np.packbits(turns).reshape(-1, GRID**2 // 8)


def _grain(grey: NDArray[np.float32]) -> str:
    # Lighting is alike in many photos. The Laplacian leaves what is this photo's own.
    sides = grey[2:, 1:-1] + grey[:-2, 1:-1] + grey[1:-1, 2:] + grey[1:-1, :-2]
    grain = (4 * grey[1:-1, 1:-1] - sides).round(2)
    return np.packbits(grain > np.median(grain)).tobytes().hex()
