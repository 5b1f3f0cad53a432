"""Long thin things in front of a surface: cables, reinforcing bars and plants."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from crackbench.arrays import Floats, Mask, Photo
from crackbench.augment.fields import Field, blur
from crackbench.augment.parameters import log_uniform
from crackbench.generator.canvas import Canvas
from crackbench.generator.noise import Rng, above, blobs, clouds, slope
from crackbench.generator.overlays.frame import Frame
from crackbench.generator.overlays.lines import arc, draw_line

SHEATHS = ((18, 18, 20), (18, 18, 20), (50, 50, 55), (110, 110, 115), (215, 215, 210))
RUSTS = ((95, 55, 35), (60, 42, 35), (135, 80, 45), (55, 55, 58))
GREENS = ((60, 100, 40), (35, 60, 30), (115, 140, 60), (165, 145, 90))
STEMS = ((70, 55, 40), (60, 85, 40), (150, 130, 90))


def add_cables(rng: Rng, photo: Photo, mask: Mask) -> tuple[Photo, Mask]:
    """Return a copy with cables that hang or run across it, and the mask less what they hide."""
    canvas = Canvas.of(photo, rng.uniform(0, 2 * math.pi))
    shape, width_px = np.zeros(canvas.shape, np.uint8), log_uniform(rng, 1.5, 26)
    frame, side = Frame.draw(rng, canvas.shape), max(canvas.shape)
    x = np.linspace(-1.5 * side, 1.5 * side, 48)
    for count in range(rng.geometric(0.5)):
        sag = rng.normal(0, 0.25) * (rng.random() < 0.6)
        y = count * rng.normal(0, 20 + 2 * width_px) + rng.normal(0, 0.1) * x + sag * x**2 / side
        draw_line(shape, frame.to_photo(np.column_stack([x, y])), width_px)
    hidden = _stand_before(rng, canvas, shape, _one_of(rng, SHEATHS), width_px)
    return canvas.photo(), mask & ~hidden


def add_rebar(rng: Rng, photo: Photo, mask: Mask) -> tuple[Photo, Mask]:
    """Return a copy with ribbed, rusty bars, and the mask less what they hide."""
    canvas = Canvas.of(photo, rng.uniform(0, 2 * math.pi))
    width_px = log_uniform(rng, 4, 45)
    across, along = Frame.draw(rng, canvas.shape).grid()
    pitch_px = width_px * rng.uniform(5, 16)
    to_bar = np.abs((across + pitch_px / 2) % pitch_px - pitch_px / 2)
    if rng.random() < 0.4:  # stirrups
        to_bar = np.minimum(to_bar, np.abs(along % pitch_px - pitch_px / 2) + 0.15 * width_px)
    ribs = np.sin((along + 0.5 * across) * 9 / width_px) * rng.random()
    flakes = clouds(rng, canvas.shape, 4 * width_px, 2, 0.75)
    # The cover has spalled round the bars, and in places still lies over them.
    cover = np.asarray(flakes + blobs(rng, canvas.shape, 8 * width_px), np.float32)
    bare = above(cover, rng.uniform(-3, 0), 0.3)
    reach_px = width_px * (rng.uniform(0.5, 2) + 0.5 * flakes)
    scar = above(np.asarray(reach_px - to_bar, np.float32), 0, 3) * bare
    canvas.tint(scar * rng.random(), (0.85, 0.7, 0.55))
    canvas.shade(np.asarray(np.exp(0.2 * scar * flakes)))
    bars = above(width_px / 2 * (1 + 0.12 * ribs + 0.06 * flakes) - to_bar, 0, 1) * bare
    gain = np.exp(0.25 * ribs + 0.2 * flakes)
    shape = (255 * bars).astype(np.uint8)
    hidden = _stand_before(rng, canvas, shape, _one_of(rng, RUSTS), width_px, gain)
    return canvas.photo(), mask & ~hidden


def add_plants(rng: Rng, photo: Photo, mask: Mask) -> tuple[Photo, Mask]:
    """Return a copy with grass, or stems and their leaves, and the mask less what they hide."""
    canvas = Canvas.of(photo, rng.uniform(0, 2 * math.pi))
    stems, leaves = np.zeros((2, *canvas.shape), np.uint8)
    size_px, heading = log_uniform(rng, 50, 260), rng.uniform(0, 2 * math.pi)
    stem_px, is_grass = size_px * rng.uniform(0.008, 0.025), rng.random() < 0.4
    for _ in range(rng.integers(1, 4)):
        root = rng.random(2) * canvas.shape[::-1]
        for _ in range(rng.integers(6, 30) if is_grass else rng.integers(1, 4)):
            start, length_px = root + rng.normal(0, 0.08 * size_px, 2), size_px * rng.random()
            stem = arc(start, heading + rng.normal(0, 0.6), 20 + length_px, rng.normal(0, 0.7))
            draw_line(leaves if is_grass else stems, stem, stem_px)
            for node in stem[:: int(rng.integers(2, 6))] if not is_grass else ():
                _draw_leaf(rng, leaves, node, size_px * rng.uniform(0.05, 0.16))
    gain = np.exp(0.35 * blobs(rng, canvas.shape, 0.05 * size_px))
    hidden = _stand_before(rng, canvas, stems, _one_of(rng, STEMS), stem_px, gain)
    hidden |= _stand_before(rng, canvas, leaves, _one_of(rng, GREENS), 2 * stem_px, gain)
    return canvas.photo(), mask & ~hidden


def _draw_leaf(rng: Rng, image: NDArray[np.uint8], stalk: Floats, length_px: float) -> None:
    rib = arc(stalk, rng.uniform(0, 2 * math.pi), length_px, rng.normal(0, 0.5))
    for inset, width in ((0, 0.05), (4, 0.25), (8, 0.45)):
        draw_line(image, rib[inset : len(rib) - inset], width * length_px)


def _one_of(rng: Rng, colours: tuple[tuple[int, int, int], ...]) -> Floats:
    return np.asarray(colours[rng.integers(len(colours))] * np.exp(rng.normal(0, 0.08, 3)))


def _stand_before(
    rng: Rng,
    canvas: Canvas,
    shape: NDArray[np.uint8],
    colour: ArrayLike,
    width_px: float,
    gain: Field | float = 1.0,
) -> Mask:
    """Paint a rounded object with its highlight and its shadow, and return what it hides."""
    opacity = blur(np.asarray(shape / 255, np.float32), rng.uniform(0.4, 1.1))
    away_px = -(1 + width_px) * rng.uniform(0.4, 2)
    offset = round(away_px * math.sin(canvas.light)), round(away_px * math.cos(canvas.light))
    shadow = blur(np.roll(opacity, offset, (0, 1)), 0.7 + width_px * rng.uniform(0.05, 0.4))
    canvas.tint(shadow, rng.uniform(0.45, 0.9))
    lit = width_px * slope(blur(opacity, 0.5 + width_px / 4), canvas.light)
    canvas.cover(opacity, colour, np.asarray(gain * np.exp(rng.uniform(0.1, 0.5) * lit)))
    canvas.cover(opacity * above(lit, 0.2, 1) * rng.uniform(0.05, 0.5), 200)
    return opacity > 0.5
