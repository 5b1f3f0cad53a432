"""Straight cracks, as over a reinforcing bar. They look like joints, and must not be missed."""

import math
from dataclasses import replace

import numpy as np

from crackbench.arrays import Mask, Photo
from crackbench.augment.fields import blur
from crackbench.augment.strokes import Stroke, ragged_sides, smooth_noise
from crackbench.generator.canvas import Canvas
from crackbench.generator.layout import REACH_PX
from crackbench.generator.noise import Rng, above
from crackbench.generator.overlays.frame import Frame
from crackbench.generator.painting import paint_cracks


def add_straight_crack(rng: Rng, photo: Photo, width_px: float) -> tuple[Photo, Mask]:
    """Return a copy of the photo with such a crack, and that crack's mask."""
    canvas = Canvas.of(photo, rng.uniform(0, 2 * math.pi))
    side = max(canvas.shape)
    along = np.arange(-side * rng.choice([0.3, 1.5], p=[0.25, 0.75]), 1.5 * side)
    wavelength_px, plain = rng.uniform(30, 150), rng.random() < 0.7
    aside = rng.choice([0, 0, 0, 0.02, 0.3]) * wavelength_px * np.sin(along / wavelength_px)
    sides = np.full((len(along), 2), width_px / 2)
    if not plain:
        aside += rng.uniform(0.2, 1) * smooth_noise(rng, len(along), 8)
        sides = ragged_sides(rng, 2 * sides[:, 0], rng.uniform(0.05, 0.2) / (1 + width_px / 25))
    depth = np.full(canvas.shape, -REACH_PX, np.float32)
    frame = Frame.draw(rng, canvas.shape)
    if rng.random() < 0.3:  # as level as any joint
        frame = replace(frame, angle=float(rng.integers(2)) * math.pi / 2)
    path = frame.to_photo(np.column_stack([along, aside]))
    Stroke(path, sides).draw(depth, REACH_PX)
    if plain:
        opening = blur(above(depth, -0.5, 1), rng.uniform(0.1, 1))
        floor = canvas.mean_colour() * rng.uniform(0, 0.7) ** 1.5
        grain = 1 + 0.2 * rng.random() ** 2 * rng.standard_normal(canvas.shape, np.float32)
        shows = rng.uniform(0.1, 0.5) * (rng.random() < 0.4)  # of the surface, in its floor
        canvas.cover((1 - shows) * opening, floor * (0.3 if shows else 1), grain)
    else:
        paint_cracks(rng, canvas, depth, rng.uniform(0.45, 0.9))
    return canvas.photo(), depth >= 0
