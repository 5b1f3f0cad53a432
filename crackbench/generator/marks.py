"""Dark spots and lines that are not cracks."""

import math

import numpy as np

from crackbench.augment.fields import Field, blur, pixel_grid
from crackbench.augment.parameters import log_uniform
from crackbench.augment.strokes import Stroke, smooth_noise
from crackbench.generator.canvas import Canvas
from crackbench.generator.noise import Rng, above, blobs, clouds, slope, tiles

PAINTS = ((235, 235, 228), (225, 190, 70), (170, 70, 55), (70, 100, 160))


def add_marks(rng: Rng, canvas: Canvas) -> None:
    """Add, each by chance, pores, the marks of formwork, joints, paint and scratches."""
    for chance, add in (
        (0.6, _add_pores),
        (0.15, _add_formwork),
        (0.08, _add_paint),
        (0.22, add_joint),
        (0.05, add_joint),
        (0.15, add_scratches),
    ):
        if rng.random() < chance:
            add(rng, canvas)


def _across(rng: Rng, canvas: Canvas) -> Field:
    """Return the signed distance from a straight line. Built things are mostly level or plumb."""
    angle = rng.integers(2) * math.pi / 2 + rng.normal(0, 0.04 if rng.random() < 0.7 else 1)
    x, y = pixel_grid(*canvas.shape)
    row, column = (rng.uniform(0.05, 0.95, 2) * canvas.shape).tolist()
    return np.asarray((x - column) * math.cos(angle) + (y - row) * math.sin(angle))


def _hollow(canvas: Canvas, opening: Field, darkness: float, shine: float) -> None:
    """Darken an opening, and light the wall of it that faces the light."""
    walls = slope(-blur(opening, 0.9), canvas.light)
    canvas.shade(np.asarray((1 - darkness * opening) * (1 + shine * walls)))


def _add_pores(rng: Rng, canvas: Canvas) -> None:
    depth = np.full(canvas.shape, -3, np.float32)
    largest_px = log_uniform(rng, 1.5, 7)
    for _ in range(rng.poisson(log_uniform(rng, 3, 40) * tiles(canvas.shape))):
        radius = 0.6 + largest_px * rng.random() ** 3
        ends = rng.random(2) * canvas.shape[::-1] + rng.normal(0, 0.45 * radius, (2, 2))
        Stroke(ends, radius * rng.uniform(0.7, 1, (2, 1)).repeat(2, axis=1)).draw(depth, 3)
    opening = above(depth + 0.4 * blobs(rng, canvas.shape, 3), -0.5, 1.5)
    _hollow(canvas, opening, rng.uniform(0.35, 0.8), rng.uniform(0.3, 1.2))


def _add_formwork(rng: Rng, canvas: Canvas) -> None:
    """Boards leave strips of their own tones, with a fin or a step between them."""
    boards = _across(rng, canvas) / rng.uniform(45, 160) + 0.003 * blobs(rng, canvas.shape, 6)
    steps = blur(np.sin(np.floor(boards) * rng.uniform(1, 3)), 0.8)
    seam = above(np.abs(boards - np.floor(boards) - 0.5), 0.48, 0.02)
    seam *= above(clouds(rng, canvas.shape, 32, 2, 0.8), -1.2, 2)
    canvas.shade(np.asarray(1 + rng.uniform(0.02, 0.07) * steps))
    _hollow(canvas, seam, rng.uniform(-0.2, 0.35), rng.uniform(-0.8, 0.8))


def add_joint(rng: Rng, canvas: Canvas) -> None:
    """A sawn, tooled or sealed joint is as dark as a crack, but straight and of one width."""
    across, half_px = _across(rng, canvas), log_uniform(rng, 1, 7)
    wear = clouds(rng, canvas.shape, 16, 2, 0.8)
    inside = half_px - np.abs(across) + rng.uniform(0.05, 0.3) * wear
    canvas.shade(np.asarray(1 + rng.normal(0, 0.04) * np.clip(across, -1, 1)))
    canvas.tint(above(inside, -rng.uniform(3, 12), 12), rng.uniform(0.75, 1.05))
    opening = above(inside, -0.5, rng.uniform(1, 2)) * (1 - 0.25 * above(wear, -0.5, 2))
    _hollow(canvas, opening, rng.uniform(0.3, 0.85), rng.uniform(0.2, 1))


def _add_paint(rng: Rng, canvas: Canvas) -> None:
    wear = clouds(rng, canvas.shape, 24, 1.5, 0.85)
    stripe = above(rng.uniform(5, 30) - np.abs(_across(rng, canvas)) + 0.6 * wear, 0, 1.5)
    left = above(wear, rng.uniform(-2, -0.5), 0.8) * rng.uniform(0.5, 0.85)
    canvas.cover(stripe * left, PAINTS[rng.integers(len(PAINTS))])


def add_scratches(rng: Rng, canvas: Canvas) -> None:
    """Scuffs and pencil lines are thin like hairlines, but smooth and mostly pale."""
    depth = np.full(canvas.shape, -2, np.float32)
    for _ in range(1 + rng.poisson(1.5 * tiles(canvas.shape))):
        steps = int(rng.integers(5, 40))
        angles = rng.uniform(0, 2 * math.pi) + rng.normal(0, 0.02) * np.arange(steps)
        moves = 4 * np.column_stack([np.cos(angles), np.sin(angles)])
        path = rng.random(2) * canvas.shape[::-1] + np.cumsum(moves, axis=0)
        half_px = rng.uniform(0.3, 1) + 0.2 * smooth_noise(rng, steps, 3)
        Stroke(path, np.column_stack([half_px, half_px])).draw(depth, 2)
    canvas.tint(above(depth, -0.5, 1), rng.choice([0.8, 1.2, 1.35]))
