"""Cracks with clean edges, as in paint, plaster and steel, or stepping along mortar joints.

The public sets show ragged cracks only, and a model that has seen no others takes these for joints.
"""

import math

import numpy as np

from crackbench.arrays import Floats, Mask, Photo
from crackbench.augment.fields import blur
from crackbench.augment.parameters import by_chance, check_range, log_uniform


def clean_cracks(
    photo: Photo,
    mask: Mask,
    rng: np.random.Generator,
    *,
    probability: float = 0.15,
    low: float = 1.2,
    high: float = 32,
) -> tuple[Photo, Mask]:
    """Draw a dark line that curves, kinks or steps across the crop, and add it to the label.

    Args:
        probability: Of doing so.
        low, high: The range of its width, in px.
    """
    from crackbench.augment.strokes import Stroke, smooth_noise

    check_range("clean_cracks", low, high, 1, 64)
    if not by_chance("clean_cracks", probability, rng):
        return photo, mask
    width_px = log_uniform(rng, low, high)
    path = _path(rng, mask.shape, width_px)
    halves = width_px / 2 * np.exp(rng.uniform(-0.2, 0.2) * smooth_noise(rng, len(path), 60))
    depth = np.full(mask.shape, -2, np.float32)
    Stroke(path, np.maximum(0.5, np.column_stack([halves, halves]))).draw(depth, 2)
    opening = blur(np.clip(depth + 0.5, 0, 1), rng.uniform(0.2, 1))[..., None]
    # Some of the surface's grain shows in the floor, which has a grain of its own.
    grey = np.median(photo[::8, ::8], axis=(0, 1)).astype(np.float32)
    floor = rng.uniform(0.12, 0.6) * (grey + rng.random() * (photo - grey))
    floor += rng.uniform(0, 8) * rng.standard_normal(opening.shape, np.float32)
    drawn = photo + opening * (floor - photo)
    return np.rint(drawn).clip(0, 255).astype(np.uint8), mask | (depth >= 0)


def _path(rng: np.random.Generator, shape: tuple[int, ...], width_px: float) -> Floats:
    """Return x and y of a line through the crop, a point each pixel."""
    from crackbench.augment.strokes import smooth_noise

    steps = 2 + round(max(shape) * rng.uniform(0.6, 2.5))
    stretch_px = rng.uniform(20, 120) + 3 * width_px
    stretches = np.cumsum(rng.random(steps) < 1 / stretch_px)
    turns = (
        rng.uniform(0, 0.6) * smooth_noise(rng, steps, stretch_px),
        rng.uniform(0.05, 0.5) * rng.standard_normal(steps + 1)[stretches],
        math.pi / 2 * (stretches % 2) + 0.1 * smooth_noise(rng, steps, 6),
    )
    angles = rng.uniform(0, 2 * math.pi) + turns[rng.choice(3, p=(0.5, 0.3, 0.2))]
    path = np.cumsum(np.column_stack([np.cos(angles), np.sin(angles)]), axis=0)
    return np.asarray(path - path[steps // 2] + rng.uniform(0.2, 0.8, 2) * shape[::-1])
