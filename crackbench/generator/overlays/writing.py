"""Handwriting in pen, marker, chalk or paint, as inspectors and laboratories leave it."""

import math

import numpy as np
from scipy.interpolate import make_interp_spline

from crackbench.arrays import Floats, Mask, Photo
from crackbench.augment.fields import blur
from crackbench.augment.parameters import log_uniform
from crackbench.generator.canvas import Canvas
from crackbench.generator.noise import Rng, above, blobs
from crackbench.generator.overlays.frame import Frame
from crackbench.generator.overlays.lines import draw_line

# Each character's strokes, through the keys of a numeric keypad: 7 is top left and 3 bottom right.
# A stroke that starts with ~ is curved.
CHARACTERS = (
    *("~86248", "482", "~78951 13", "~78956321", "746 82", "974 ~45621", "~94126354", "792"),
    *("~897631248", "~68746 ~6321", "183 46", "17 ~7954 ~4631", "~984123", "17 ~78621"),
    *("9713 45", "971 45", "~984123 563", "71 93 46", "79 82 13", "71 943", "713", "17593"),
    *("1739", "17 ~7954", "17 ~7954 53", "~9874631", "79 82", "~741369", "729", "73 91"),
    *("7913", "46", "46 82", "46 863", "19"),
)
BLACKS = (20, 20, 24), (20, 20, 24), (45, 45, 52), (75, 75, 80)  # of pens, and of pencils
COLOURS = (30, 45, 130), (165, 35, 35), (30, 110, 70), (235, 235, 230), (220, 210, 70)
BRUSHED_SHARE = 0.45  # in broad strokes of paint, which is mostly white and so resembles lime


def add_writing(rng: Rng, photo: Photo, mask: Mask) -> tuple[Photo, Mask]:
    """Return a copy with a line or two of writing, and the mask less what that hides."""
    canvas = Canvas.of(photo, 0)
    brushed = rng.random() < BRUSHED_SHARE
    height_px = log_uniform(rng, 60, 450) if brushed else log_uniform(rng, 16, 300)
    pen_px = max(1, height_px * log_uniform(rng, *((0.05, 0.17) if brushed else (0.02, 0.12))))
    frame, ink = Frame.draw(rng, canvas.shape), np.zeros(canvas.shape, np.uint8)
    slant, unsteady = rng.normal(0.1, 0.15), rng.uniform(0.02, 0.08)
    for line in range(rng.integers(1, 3)):
        count = int(rng.integers(2, 9))
        pitch = rng.uniform(0.55, 0.95) + brushed * rng.uniform(0.1, 0.8)
        for place in range(count):
            for stroke in str(rng.choice(CHARACTERS)).split():
                x, y = _stroke(rng, stroke, unsteady).T
                x = (0.75 * x + place - count / 2) * pitch - slant * y
                points = height_px * np.column_stack([x, y - 0.5 + 1.4 * line])
                draw_line(ink, frame.to_photo(points), pen_px)
    # Ink catches on the grain, which frays the stroke.
    grain = rng.uniform(0, 0.22) * blobs(rng, canvas.shape, rng.uniform(1.5, 2 + pen_px / 2))
    spread = blur(np.asarray(ink / 255, np.float32), 0.4 + (0.3 if brushed else 0.15) * pen_px)
    exposure = min(1, float(canvas.mean_colour().mean()) / 130)
    inks = COLOURS if brushed else BLACKS + COLOURS  # broad black strokes would look like gaps
    colour = exposure * np.array(inks[rng.integers(len(inks))])
    if brushed:  # the stroke swells with the pressure, and has a sharp edge
        pressure = rng.uniform(0, 0.25) * blobs(rng, canvas.shape, 3 * pen_px) + 0.4 * grain
        edge = rng.uniform(1, 3) / pen_px
        opacity = above(spread * np.exp(pressure), 0.45 - edge / 2, edge) * rng.uniform(0.8, 1)
        colour = np.full(3, rng.uniform(215, 265)) if rng.random() < 0.75 else colour
    else:
        opacity = above(spread * (1 + 2 * grain), 0.15, 0.6) * rng.uniform(0.55, 1)
    canvas.cover(opacity, colour)
    return canvas.photo(), mask & (opacity < 0.5)


def _stroke(rng: Rng, keys: str, unsteady: float) -> Floats:
    """Return a stroke's points within a character of unit size."""
    rows, columns = np.divmod([int(key) - 1 for key in keys.lstrip("~")], 3)
    corners = np.column_stack([columns / 2, 1 - rows / 2]) + rng.normal(0, unsteady, (len(rows), 2))
    curve = make_interp_spline(np.arange(len(rows)), corners, 2 if keys[0] == "~" else 1)
    along = np.linspace(0, len(rows) - 1, 10 * len(rows))
    waver = np.sin(along[:, None] * rng.uniform(2, 6, 2) + rng.uniform(0, 2 * math.pi, 2))
    return np.asarray(curve(along) + 0.25 * unsteady * waver)
