"""Lime that water has leached out of a crack, and that now fills it."""

import numpy as np

from crackbench.arrays import Mask, Photo
from crackbench.augment.fields import blur
from crackbench.generator.canvas import Canvas
from crackbench.generator.noise import Rng, above, blobs, clouds, slope

DARKEST_SHARE = 0.7  # of white: a paler surface is dimmed, or the lime would not show


def fill_with_lime(rng: Rng, photo: Photo, mask: Mask) -> tuple[Photo, Mask]:
    """Return a copy whose cracks are white, wholly or in stretches, and the mask of the filling."""
    canvas = Canvas.of(photo, rng.uniform(0, 2 * np.pi))
    white = rng.uniform(195, 255)
    canvas.planes *= min(1, rng.uniform(0.6, 1.05) * DARKEST_SHARE * white / (photo.mean() + 1))
    crust = clouds(rng, canvas.shape, 24, 1.5, 0.8) * rng.random()
    spread = blur(mask.astype(np.float32), rng.uniform(0.9, 2.5))
    stretches = above(blobs(rng, canvas.shape, 70), rng.choice([-9, -0.7]), 0.3)
    filling = np.maximum(above(spread * np.exp(0.3 * crust), 0.08, 0.2), mask) * stretches
    if rng.random() < 0.5:  # it has also run over the surface
        runs = blobs(rng, canvas.shape, rng.uniform(3, 10), 8) + crust
        stain = above(blur(filling, rng.uniform(3, 10)) * np.exp(0.5 * runs), 0.03, 0.4)
        canvas.cover(stain * rng.uniform(0.1, 0.45), white)
    relief = rng.uniform(0, 0.4) * slope(blur(filling, 1), canvas.light)
    colour = white * (1 + rng.uniform(0, 0.05) * np.array([0, -0.4, -2]))
    grain = 0.02 * rng.standard_normal(canvas.shape, np.float32)
    canvas.cover(filling, colour, np.asarray(1 + 0.06 * crust + relief + grain))
    return canvas.photo(), mask | (filling > 0.5)
