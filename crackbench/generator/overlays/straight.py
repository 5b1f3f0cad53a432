"""Cracks that run nearly straight, as over a reinforcing bar. Unlike joints, they are ragged."""

import math

import numpy as np

from crackbench.arrays import Mask, Photo
from crackbench.augment.strokes import Stroke, ragged_sides, smooth_noise
from crackbench.generator.canvas import Canvas
from crackbench.generator.layout import REACH_PX
from crackbench.generator.noise import Rng
from crackbench.generator.overlays.frame import Frame
from crackbench.generator.painting import paint_cracks


def add_straight_crack(rng: Rng, photo: Photo, width_px: float) -> tuple[Photo, Mask]:
    """Return a copy of the photo with such a crack, and that crack's mask."""
    canvas = Canvas.of(photo, rng.uniform(0, 2 * math.pi))
    side = max(canvas.shape)
    along = np.arange(-side * rng.choice([0.3, 1.5], p=[0.25, 0.75]), 1.5 * side)
    aside = rng.uniform(0.4, 1.3) * smooth_noise(rng, len(along), 6 + width_px / 2)
    aside += rng.uniform(1, 3) * smooth_noise(rng, len(along), 40)
    widths = width_px * np.exp(0.25 * smooth_noise(rng, len(along), 40))
    sides = ragged_sides(rng, widths, rng.uniform(0.12, 0.3) / (1 + width_px / 25))
    depth = np.full(canvas.shape, -REACH_PX, np.float32)
    path = Frame.draw(rng, canvas.shape).to_photo(np.column_stack([along, aside]))
    Stroke(path, sides).draw(depth, REACH_PX)
    paint_cracks(rng, canvas, depth, rng.uniform(0.45, 0.9))
    return canvas.photo(), depth >= 0
