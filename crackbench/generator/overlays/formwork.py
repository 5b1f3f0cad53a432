"""What boards and panels leave on concrete: long faint lines that are not cracks."""

import math

import numpy as np

from crackbench.arrays import Photo
from crackbench.augment.fields import blur
from crackbench.augment.parameters import log_uniform
from crackbench.generator.canvas import Canvas
from crackbench.generator.noise import Rng, above, blobs, clouds, slope
from crackbench.generator.overlays.frame import Frame


def add_formwork(rng: Rng, photo: Photo) -> Photo:
    """Return a copy of the photo with the prints of formwork."""
    canvas = Canvas.of(photo, rng.uniform(0, 2 * math.pi))
    shape, frame = canvas.shape, Frame.draw(rng, canvas.shape)
    x, y = frame.grid()
    pitch_px = log_uniform(rng, 18, 240)
    y = y + rng.uniform(0, 0.6) * clouds(rng, shape, 24, 3, 0.7)
    board = np.floor(y / pitch_px)
    to_seam = (0.5 - np.abs(y / pitch_px - board - 0.5)) * pitch_px
    tone = rng.uniform(0, 0.08) * np.sin(board * 12.9)
    if rng.random() < 0.5:  # panels, with a tie hole at each corner
        long_px = max(60, pitch_px) * rng.uniform(1, 2.5)
        to_end = np.abs(x % long_px - long_px / 2)
        to_hole = np.hypot(to_end - long_px / 4, to_seam - pitch_px / 4)
        holes = above(log_uniform(rng, 1.5, 8) - to_hole, 0, 1.5) * (pitch_px > 60)
        tone -= rng.uniform(0, 1.2) * holes
        to_seam = np.minimum(to_seam, to_end)
    else:  # the grain of sawn boards
        for size_px in (rng.uniform(1.2, 3), rng.uniform(3, 9)):
            grain = blobs(rng, shape, size_px, log_uniform(rng, 4, 30), frame.angle)
            tone += 0.1 * rng.random() * grain - 0.3 * rng.random() * above(grain, 1.2, 0.8)
    seam = above(log_uniform(rng, 0.5, 3) - to_seam, -0.5, 1.5)
    seam *= above(blobs(rng, shape, log_uniform(rng, 4, 40)), rng.uniform(-3, -0.5), 2)
    tone -= rng.uniform(-0.15, 0.55) * seam
    tone += rng.normal(0, 0.4) * slope(blur(seam, 0.8), canvas.light)
    if rng.random() < 0.5:  # runs and flecks of dirt
        runs = blobs(rng, shape, log_uniform(rng, 2, 10), rng.uniform(2, 15), frame.angle + 1.57)
        dirt = 0.6 * runs + clouds(rng, shape, 48, 1.5, 0.85)
        tone -= rng.uniform(-0.3, 0.7) * above(dirt, rng.uniform(0.3, 1.3), rng.uniform(0.4, 2))
    canvas.shade(np.asarray(np.exp(tone)))
    return canvas.photo()
