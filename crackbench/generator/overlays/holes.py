"""Bugholes, tie holes and pop-outs: as dark and ragged as cracks, but about as wide as long."""

import math

import numpy as np

from crackbench.augment.fields import pixel_grid
from crackbench.augment.parameters import log_uniform
from crackbench.generator.canvas import Canvas
from crackbench.generator.noise import Rng, above, blobs, clouds


def add_holes(rng: Rng, canvas: Canvas) -> None:
    """Paint a few holes. Where the light reaches into one, its shadow is a crescent."""
    x, y = pixel_grid(*canvas.shape)
    largest_px, shadow = log_uniform(rng, 9, 60), log_uniform(rng, 0.08, 0.6)
    ragged = rng.uniform(0.06, 0.25) * clouds(rng, canvas.shape, largest_px * 0.8, 3, 0.6)
    lumps = np.exp(rng.uniform(0, 0.25) * blobs(rng, canvas.shape, rng.uniform(3, 12)))
    for _ in range(rng.integers(1, 5)):
        radius_px, turn = largest_px * rng.uniform(0.3, 1), rng.uniform(0, math.pi)
        row, column = (rng.uniform(0.1, 0.9, 2) * canvas.shape).tolist()
        u, v = (x - column) / radius_px, (y - row) / radius_px
        along = u * math.cos(turn) + v * math.sin(turn)
        across = (v * math.cos(turn) - u * math.sin(turn)) * rng.uniform(1, 1.9)
        hole = above(radius_px * (1 + ragged - np.hypot(along, across)), 0, rng.uniform(1, 3))
        reach = rng.uniform(0.5, 1.8)
        to_light = np.hypot(u - reach * math.cos(canvas.light), v - reach * math.sin(canvas.light))
        lit = above(radius_px * (1 - ragged - to_light), 0, log_uniform(rng, 1, 8))
        inside = lumps * (shadow + lit * (rng.uniform(0.7, 1.5) - shadow))
        canvas.shade(np.asarray(1 + hole * (inside - 1), np.float32))
