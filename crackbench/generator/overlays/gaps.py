"""Cracks from so close that they fill much of a crop."""

import math

import numpy as np

from crackbench.arrays import Mask, Photo
from crackbench.augment.fields import blur
from crackbench.augment.strokes import Stroke, smooth_noise, wander
from crackbench.generator.canvas import Canvas
from crackbench.generator.layout import REACH_PX
from crackbench.generator.noise import Rng, above, clouds
from crackbench.generator.painting import paint_cracks

STEP_PX = 4  # between the path's points: a stroke's cost grows with the square of its width


def add_gap(rng: Rng, photo: Photo, width_px: float) -> tuple[Photo, Mask]:
    """Return a copy of the photo with a wide crack right across it, and that crack's mask."""
    canvas = Canvas.of(photo, rng.uniform(0, 2 * math.pi))
    middle, heading = rng.uniform(0.25, 0.75, 2) * canvas.shape[::-1], rng.uniform(0, 2 * math.pi)
    reach_px, roughness = max(canvas.shape) + width_px, rng.uniform(0.05, 0.5)
    back, forth = (
        wander(rng, middle, heading + turn, reach_px, roughness, width_px) for turn in (math.pi, 0)
    )
    path = np.vstack([back[:0:-1], forth])[::STEP_PX]
    swell = np.column_stack([smooth_noise(rng, len(path), width_px / STEP_PX) for _ in "lr"])
    depth = np.full(canvas.shape, -REACH_PX, np.float32)
    Stroke(path, width_px / 2 * np.exp(rng.uniform(0, 0.2) * swell)).draw(depth, REACH_PX)
    depth += rng.uniform(0, 3) * clouds(rng, canvas.shape, 32, 3, 0.55) * (depth > -REACH_PX)
    if rng.random() < 0.3:  # too deep or too even for a floor to show
        floor = canvas.mean_colour() * rng.uniform(0, 0.7) ** 1.5
        grain = 1 + 0.1 * rng.random() * rng.standard_normal(canvas.shape, np.float32)
        canvas.cover(blur(above(depth, -0.5, 1), rng.uniform(0.4, 2)), floor, grain)
    else:
        paint_cracks(rng, canvas, depth, rng.uniform(0.5, 2), pale_floor=rng.random() < 0.6)
    return canvas.photo(), depth >= 0
