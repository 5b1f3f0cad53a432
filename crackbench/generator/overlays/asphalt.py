"""Stones in a dark binder, laid over a photo so that its cracks show through."""

import math

import numpy as np

from crackbench.arrays import Mask, Photo
from crackbench.augment.fields import blur
from crackbench.augment.parameters import log_uniform
from crackbench.generator.canvas import Canvas
from crackbench.generator.noise import Rng, above, blobs, cells, slope


def pave(rng: Rng, photo: Photo, mask: Mask) -> Photo:
    """Return a copy of the photo with the texture of asphalt."""
    canvas = Canvas.of(photo, rng.uniform(0, 2 * math.pi))
    size_px = log_uniform(rng, 3, 20)
    tone, relief = np.zeros((2, *canvas.shape), np.float32)
    for size in (max(2.2, size_px / 2.5), size_px):
        number, roundness = cells(rng, canvas.shape, size)
        outline = roundness + 0.15 * blobs(rng, canvas.shape, max(1.5, size / 3))
        stone = above(outline, rng.uniform(-0.3, 0.2), 0.25) * (number < rng.uniform(0.3, 1))
        lightness = (37 * number % 1) ** rng.uniform(1, 3)
        tone += stone * (rng.uniform(0.3, 0.9) * lightness + rng.uniform(0, 0.3) - tone)
        relief = np.maximum(relief, stone * size / size_px)
    pores = above(blobs(rng, canvas.shape, max(1.5, size_px / 3)) - 2 * relief, 0.3, 1.2)
    tone += rng.uniform(0, 0.9) * slope(blur(relief, 0.8), canvas.light)
    tone += rng.uniform(0.02, 0.12) * blobs(rng, canvas.shape, 1.3) - rng.uniform(0, 1) * pores
    tone = blur(tone - tone.mean(), rng.uniform(0.3, 0.8)) * rng.uniform(0.5, 1.2)
    # A crack runs round the stones, so it is dark however pale they are.
    inside = blur(mask.astype(np.float32), 0.7)
    tone -= inside * (0.7 * np.maximum(tone, 0) + rng.uniform(0.5, 2) * tone.std())
    gain = np.exp(tone) * rng.uniform(60, 150) / max(60, float(canvas.mean_colour().mean()))
    canvas.shade(np.asarray(gain, np.float32))
    return canvas.photo()
