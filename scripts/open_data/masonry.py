"""Brickwork whose bricks and mortar have the grain of real surfaces."""

import cv2
import numpy as np

from crackbench.arrays import Photo
from crackbench.augment.fields import Field, blur, pixel_grid
from crackbench.augment.parameters import log_uniform
from crackbench.generator.canvas import Canvas
from crackbench.generator.noise import Rng, above, blobs, clouds, slope
from crackbench.generator.overlays.frame import Frame
from crackbench.generator.overlays.masonry import BRICKS, MORTARS, courses
from open_data.folders import Pair
from open_data.surfaces import SHAPE, SIDE_PX, grown


def brick_wall(rng: Rng, brick: Photo, mortar: Photo) -> Pair:
    """Return a wall made of two surfaces. Most have a crack, which prefers the joints."""
    height_px = log_uniform(rng, 26, 240)
    half_joint_px = max(1, height_px * rng.uniform(0.035, 0.14))
    to_bed, to_head, own = courses(
        Frame.draw(rng, SHAPE), height_px, height_px * rng.uniform(1.6, 3.6), rng.choice([0.5, 0.3])
    )
    inside = 1 / np.hypot(1 / (to_bed + 0.01), 1 / (to_head + 0.01)) - half_joint_px
    chipped = clouds(rng, SHAPE, height_px / 2, 3, rng.uniform(0.55, 0.75))
    inside += half_joint_px * (rng.uniform(0.08, 0.45) * chipped + 0.15 * own)
    face = above(np.minimum(inside, np.minimum(to_bed, to_head)), 0, rng.uniform(1, 3))

    colour = BRICKS[rng.choice(8, p=[0.22, 0.2, 0.2, 0.1, 0.1, 0.06, 0.06, 0.06])]
    pointing = colour if rng.random() < 0.12 else MORTARS[rng.integers(len(MORTARS))]
    x, y = pixel_grid(*SHAPE)
    cut = (np.float32((axis + turn * own) % SIDE_PX) for axis, turn in ((x, 170), (y, -130)))
    bricks = cv2.remap(_tones(rng, brick), *cut, cv2.INTER_NEAREST) + rng.uniform(0.03, 0.25) * own
    sand = np.exp(_tones(rng, mortar))
    wall = Canvas(np.zeros((3, *SHAPE), np.float32), rng.uniform(0, 2 * np.pi))
    wall.cover(np.ones_like(face), pointing, sand)
    wall.cover(face, colour * np.exp(rng.normal(0, 0.08, 3)), np.exp(bricks))
    wall.tint(face * blobs(rng, SHAPE, height_px) * rng.random(), (1.05, 0.95, 0.92))
    if rng.random() < 0.4:  # smears of mortar, salts or soot
        smear = above(
            clouds(rng, SHAPE, height_px, 2, 0.8), rng.uniform(0.4, 1.4), rng.random() + 0.1
        )
        wall.cover(
            smear * rng.uniform(0.3, 0.9), np.multiply(pointing, rng.choice([0.4, 1.1])), sand
        )
    # Recessed mortar lies in the bricks' shadow, and proud mortar casts its own.
    soft_px = max(0.8, half_joint_px * rng.uniform(0.1, 0.6))
    lit = 2.5 * soft_px * slope(blur(face, soft_px), wall.light)
    depth = 1.3 * rng.random() ** 1.5 * np.exp(0.4 * clouds(rng, SHAPE, 60, 4, 0.8))
    wall.shade(np.exp(depth * (np.minimum(lit, 0) * (1.3 - face) + 0.2 * lit)))
    if rng.random() < 0.3:
        return wall.photo(), np.zeros(SHAPE, bool)
    # Mortar parts from the brick more readily than either breaks.
    strength = face + 0.5 * above(np.abs(inside + 1), 1, 3)
    return grown(rng, wall.photo(), rng.uniform(0.3, 2.2) * strength, least_darkness=0.45)


def _tones(rng: Rng, surface: Photo) -> Field:
    """Return a surface's grain as the logarithm of a gain, at a strength that masonry has."""
    grey = np.log(cv2.cvtColor(surface, cv2.COLOR_RGB2GRAY).astype(np.float32) + 20)
    grain = grey - blur(grey, 20)
    return np.tanh(grain / (3 * grain.std() + 0.03)) * rng.uniform(0.15, 0.6)
