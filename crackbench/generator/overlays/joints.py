"""Joints between panels and slabs: as dark as cracks, but straight and of one width."""

import math
from dataclasses import replace

import numpy as np

from crackbench.arrays import Mask, Photo
from crackbench.augment.fields import blur
from crackbench.augment.parameters import log_uniform
from crackbench.generator.canvas import Canvas
from crackbench.generator.noise import Rng, above, clouds, slope
from crackbench.generator.overlays.frame import Frame


def add_joints(rng: Rng, photo: Photo, mask: Mask) -> Photo:
    """Return a copy with one joint, a row of them or a grid. Cracks run on across them."""
    canvas = Canvas.of(photo, rng.uniform(0, 2 * math.pi))
    half_px = log_uniform(rng, 0.4, 3 if rng.random() < 0.4 else 12)
    pitch_px = log_uniform(rng, 40, 900) + 10 * half_px
    frame = Frame.draw(rng, canvas.shape)
    if rng.random() < 0.35:  # seen askew, as a wall from a drone or a floor from above
        frame = replace(frame, angle=rng.uniform(0, math.pi))
    x, y = (axis / pitch_px + 0.5 for axis in frame.grid())
    if rng.random() < 0.6:  # no cross joints
        y = np.zeros_like(y)
    to_joint = pitch_px * np.minimum(np.abs(x % 1 - 0.5), np.abs(y % 1 - 0.5))
    panel = np.sin(12.9 * np.floor(x - 0.5) + 7.3 * np.floor(y - 0.5))
    canvas.shade(np.asarray(1 + 0.12 * rng.random() ** 2 * panel))
    wear = clouds(rng, canvas.shape, rng.uniform(10, 60), 2, 0.8)
    chips = clouds(rng, canvas.shape, 8, 2, 1)
    inside = half_px - to_joint + rng.uniform(0, 0.45 + 0.05 * half_px) * (wear + chips) / 1.4
    canvas.tint(above(inside + wear, -rng.uniform(2, 12), 12), rng.uniform(0.75, 1.1))
    opening = blur(above(inside, -0.5, 1), rng.uniform(0.4, 1.1))
    shallowest = 1 if rng.random() < 0.35 else 0.15  # an open joint is nearly black
    depth = log_uniform(rng, shallowest, 2.5) * np.exp(rng.uniform(0, 0.6) * (wear + chips / 2))
    lips = rng.uniform(0, 0.9) * slope(-blur(opening, 1), canvas.light)
    is_pale = rng.random() < 0.15  # sealed, or a painted line
    tone = opening * (rng.uniform(0.1, 0.7) if is_pale else -depth) + lips
    canvas.shade(np.asarray(np.exp(tone * (1 - 0.5 * mask))))
    return canvas.photo()
