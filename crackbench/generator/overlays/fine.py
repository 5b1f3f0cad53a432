"""Networks of faint hairlines, as on a road or a rendered wall seen from some way off."""

import math

import numpy as np

from crackbench.arrays import Mask, Photo
from crackbench.augment.fields import blur
from crackbench.augment.parameters import log_uniform
from crackbench.augment.strokes import Stroke, ragged_sides, wander
from crackbench.generator.canvas import Canvas
from crackbench.generator.noise import Rng, above, clouds

REACH_PX = 2.0


def add_fine_cracks(rng: Rng, photo: Photo) -> tuple[Photo, Mask]:
    """Return a copy of the photo with such a network, and the network's mask."""
    canvas, side = Canvas.of(photo, 0), max(photo.shape)
    depth = np.full(canvas.shape, -REACH_PX, np.float32)
    # A crack must stand out from the grain to be seen at all.
    grey = canvas.planes[1] + 10
    grain = float(np.abs(grey / blur(grey, 3) - 1).mean())
    width_px, roughness = log_uniform(rng, 1, 3.2) + 6 * grain, rng.uniform(0.25, 0.8)
    starts = rng.uniform(0.1, 0.9, (1, 2)) * canvas.shape[::-1]
    for _ in range(rng.geometric(0.35)):
        start, heading = rng.choice(starts), rng.uniform(0, 2 * math.pi)
        for turn in (0, math.pi)[: 2 if len(starts) == 1 else rng.integers(1, 3)]:
            path = wander(rng, start, heading + turn, side * rng.uniform(0.2, 1), roughness, 4)
            widths = np.full(len(path), width_px * rng.uniform(0.7, 1.2))
            Stroke(path, ragged_sides(rng, widths, 0.3)).draw(depth, REACH_PX)
            starts = np.vstack([starts, path[::10]])
    darkness = log_uniform(rng, 0.12, 0.6) + rng.uniform(1.5, 3.5) * grain
    uneven = np.exp(rng.uniform(0.15, 0.5) * clouds(rng, canvas.shape, 24, 3, 1))
    opening = blur(above(depth, -0.5, 1), rng.uniform(0.45, 1))
    canvas.shade(np.asarray(np.exp(-darkness * uneven * opening)))
    return canvas.photo(), depth >= 0
