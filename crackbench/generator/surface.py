"""Sound concrete: its colour, grain, aggregate and weathering."""

import math

import numpy as np

from crackbench.augment.fields import Field, blur
from crackbench.augment.parameters import log_uniform
from crackbench.generator.canvas import Canvas
from crackbench.generator.noise import (
    Rng,
    Shape,
    above,
    blobs,
    cells,
    clouds,
    slope,
)

STAINS = (
    (0.62, 0.62, 0.62),  # damp
    (0.55, 0.53, 0.5),  # soot and oil
    (0.85, 0.76, 0.62),  # soil
    (0.95, 0.68, 0.45),  # rust
    (0.7, 0.73, 0.6),  # algae
    (1.25, 1.25, 1.25),  # lime
)


def concrete(rng: Rng, shape: Shape) -> Canvas:
    """Return a surface that was cast, rendered, brushed or worn down to its stones."""
    light = rng.uniform(0, 2 * math.pi)
    grain_px = log_uniform(rng, 1, 2.6)
    grain = clouds(rng, shape, 4 * grain_px, grain_px, rng.uniform(1, 1.6))
    tone = rng.uniform(0.015, 0.07) * clouds(rng, shape, 128, 4, rng.uniform(0.6, 0.85))
    tone += log_uniform(rng, 0.015, 0.07) * grain
    relief = log_uniform(rng, 0.01, 0.08) * grain
    hue = rng.uniform(0.003, 0.014) * clouds(rng, shape, 96, 3, 0.8)

    finish = rng.choice(["cast", "rendered", "brushed", "worn"], p=[0.3, 0.22, 0.13, 0.35])
    if finish == "rendered":
        size_px = log_uniform(rng, 6, 24)
        lumps = np.tanh(1.5 * clouds(rng, shape, size_px, 1.5, 0.6))
        relief += rng.uniform(0.05, 0.22) * lumps
    elif finish == "brushed":
        grooves = blobs(rng, shape, rng.uniform(1.5, 4), rng.uniform(6, 30))
        relief += rng.uniform(0.03, 0.1) * grooves
        tone += 0.025 * grooves
    elif finish == "worn":
        size_px = log_uniform(rng, 4, 16)
        for size in (size_px, max(2.5, size_px / 2.5)):
            _add_stones(rng, tone, relief, hue, grain, size)
    # Grains of sand that catch the light, and the holes that others have left.
    sand = blobs(rng, shape, 1.3 * grain_px)
    tone += rng.uniform(0, 0.25) * above(sand, rng.uniform(1.5, 2.3), 0.6)
    tone -= rng.uniform(0, 0.4) * above(-sand, rng.uniform(1.6, 2.5), 0.6)

    grey = rng.uniform(100, 195) * np.exp(tone + slope(relief, light))
    hue += rng.normal(0.018, 0.025)
    green = rng.normal(1.003, 0.006)
    canvas = Canvas(np.stack([grey * (1 + hue), grey * green, grey * (1 - 1.3 * hue)]), light)
    for _ in range(rng.choice(4, p=[0.25, 0.4, 0.25, 0.1])):
        _add_stain(rng, canvas, grain)
    return canvas


def _add_stones(
    rng: Rng, tone: Field, relief: Field, hue: Field, grain: Field, size_px: float
) -> None:
    number, roundness = cells(rng, (tone.shape[0], tone.shape[1]), size_px)
    # Further digits of a stone's number are as good as new random numbers.
    lightness, warmth = (number * scale - np.floor(number * scale) for scale in (37, 1009))
    showing = above(roundness + 0.12 * grain, rng.uniform(-0.2, 0.3), 0.2)
    showing *= number < rng.uniform(0.25, 0.9)
    tone += showing * rng.uniform(0.2, 0.6) * (lightness - rng.uniform(0.25, 0.6))
    hue += showing * rng.uniform(0.02, 0.11) * (warmth - 0.3)
    relief += rng.uniform(0.05, 0.3) * blur(showing, 0.8)


def _add_stain(rng: Rng, canvas: Canvas, grain: Field) -> None:
    extent = clouds(rng, canvas.shape, log_uniform(rng, 24, 160), 3, rng.uniform(0.5, 0.8))
    if rng.random() < 0.35:  # water has run down the wall
        down = math.pi / 2 + rng.normal(0, 0.05)
        runs = blobs(rng, canvas.shape, log_uniform(rng, 4, 22), rng.uniform(8, 25), down)
        extent = 0.7 * extent + 0.7 * runs
    extent += rng.uniform(0.15, 0.5) * grain
    amount = above(extent, rng.uniform(0, 1.2), log_uniform(rng, 0.6, 3))
    canvas.tint(rng.uniform(0.3, 0.9) * amount, STAINS[rng.integers(len(STAINS))])
