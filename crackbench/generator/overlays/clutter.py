"""Things in a photo of a structure that a model might take for cracks."""

import math
from collections.abc import Callable
from functools import partial

import cv2
import numpy as np

from crackbench.arrays import Mask, Photo
from crackbench.augment.fields import Field, blur
from crackbench.augment.parameters import log_uniform
from crackbench.generator import camera, marks
from crackbench.generator.canvas import Canvas
from crackbench.generator.noise import Rng, above, blobs, slope
from crackbench.generator.overlays.frame import Frame
from crackbench.generator.overlays.holes import add_holes
from crackbench.generator.overlays.masonry import courses

LETTERS = list("0123456789ABCDEFGHKLMNPRSTVWXZ+-/.,")


def add_clutter(rng: Rng, photo: Photo, mask: Mask, joints: bool) -> tuple[Photo, Mask]:
    """Return a copy with one kind of clutter, and the mask less what that hides."""
    canvas = Canvas.of(photo, rng.uniform(0, 2 * math.pi))
    opaque: list[Callable[[Rng, Canvas], Field]]
    opaque = [partial(_add_object, dark_bars=joints), _add_writing]
    clear = [marks.add_marks, marks.add_joint, camera.add_shadow, _add_masonry, add_holes]
    if not joints:
        clear = [camera.add_shadow, camera.add_shadow, add_holes, marks.add_scratches]
    if (kind := int(rng.integers(len(opaque) + len(clear)))) < len(opaque):
        hidden = opaque[kind](rng, canvas) > 0.5
        return canvas.photo(), mask & ~hidden
    clear[kind - len(opaque)](rng, canvas)
    # A crack runs through a joint or a stain, so it stays in view.
    kept = 0.7 * blur(mask.astype(np.float32), 0.7)
    darker = np.minimum(photo, cluttered := canvas.photo())
    return np.asarray(cv2.blendLinear(darker, cluttered, kept, 1 - kept), np.uint8), mask


def _add_masonry(rng: Rng, canvas: Canvas) -> None:
    """Courses of bricks, blocks or tiles, with joints that may be pale or dark."""
    frame, height_px = Frame.draw(rng, canvas.shape), log_uniform(rng, 24, 200)
    length_px = height_px * rng.uniform(1, 3.3)
    offset = float(rng.choice([0, 0.5, 0.5, 0.3]))
    to_bed, to_head, own_tone = courses(frame, height_px, length_px, offset)
    to_joint = np.minimum(to_bed, to_head)
    to_joint += rng.uniform(0, 0.008) * height_px * blobs(rng, canvas.shape, rng.uniform(4, 14))
    face = above(to_joint, max(0.2, height_px * log_uniform(rng, 0.008, 0.09)), rng.uniform(1, 2))
    canvas.shade(np.asarray(1 + rng.uniform(0, 0.2) * own_tone * face))
    canvas.tint(face * rng.random(), (1.05, 0.6, 0.45))
    canvas.tint(1 - face, log_uniform(rng, 0.35, 1.4))
    relief = slope(blur(face, 1), canvas.light)
    canvas.shade(np.asarray((1 + rng.uniform(0, 1.6) * relief).clip(0.3)))


def _add_object(rng: Rng, canvas: Canvas, dark_bars: bool) -> Field:
    """The surface ends at a straight edge, or a rule, a pipe or a card lies before it."""
    x, y = Frame.draw(rng, canvas.shape).grid()
    is_edge = rng.random() < 0.5
    inside: Field = x if is_edge else np.asarray(log_uniform(rng, 8, 70) - np.abs(x))
    if rng.random() < 0.4:
        inside = np.minimum(inside, y)
    if rng.random() < 0.5:  # its shadow
        canvas.tint(above(inside, -log_uniform(rng, 2, 14), 3), rng.uniform(0.25, 0.8))
    opacity = above(inside, 0, log_uniform(rng, 1, 4))
    level = float(rng.choice([rng.uniform(0, 50), rng.uniform(50, 255)]))
    level = level if is_edge or dark_bars else 130 + level / 2
    gain = np.exp(rng.uniform(0, 0.3) * blobs(rng, canvas.shape, log_uniform(rng, 10, 150)))
    if rng.random() < 0.3:  # the lines of a rule or a gauge
        pitch_px = log_uniform(rng, 10, 60)
        lines = above(np.abs(y % pitch_px - pitch_px / 2), log_uniform(rng, 0.3, 4), 1)
        level, gain = rng.uniform(150, 250), 0.15 + 0.85 * lines
    canvas.cover(opacity, level * np.exp(rng.normal(0, 0.15, 3)), gain)
    return opacity


def _add_writing(rng: Rng, canvas: Canvas) -> Field:
    ink = np.zeros(canvas.shape, np.uint8)
    for _ in range(rng.integers(1, 4)):
        text, size = "".join(rng.choice(LETTERS, rng.integers(2, 7))), log_uniform(rng, 0.6, 4)
        place = ((rng.random(2) - (0.3, 0)) * canvas.shape[::-1]).astype(int).tolist()
        font, thickness = int(rng.integers(8)), max(1, round(size * rng.uniform(1, 3)))
        cv2.putText(ink, text, place, font, size, [255], thickness, cv2.LINE_AA)
    opacity = blur(np.asarray(ink / 255, np.float32), rng.uniform(0.5, 1.2)) * rng.uniform(0.6, 1)
    canvas.cover(opacity, rng.uniform(10, 80) * np.exp(rng.normal(0, 0.5, 3)))
    return opacity
