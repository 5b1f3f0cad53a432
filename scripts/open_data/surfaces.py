"""Real crack-free surfaces, and cracks put into them."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from skimage.graph import MCP_Geometric

from crackbench.arrays import Mask, Photo
from crackbench.augment.fields import Field, blur, pixel_grid, remap
from crackbench.augment.parameters import log_uniform
from crackbench.augment.strokes import Stroke, ragged_sides, smooth_noise
from crackbench.augment.unbroken import unbroken_mask
from crackbench.data.load import load_set
from crackbench.generator.canvas import Canvas
from crackbench.generator.noise import Rng, above, blobs, clouds, slope
from open_data.folders import Pair

SIDE_PX = 448  # two crops, so that a crop can be shrunk to half
SHAPE = SIDE_PX, SIDE_PX


def bare_surfaces(textures: Path) -> Iterator[Photo]:
    """Yield each surface of the set without the cracks that are drawn on it.

    Those look more like twigs and scribbles than cracks. Each surface comes several times, and the
    copy with the smallest drawing is inpainted.
    """
    copies = defaultdict(list)
    for samples in load_set(textures).splits.values():
        for sample in samples:
            copies[sample.photo.name.split("_", 2)[2]].append(sample)
    for _, samples in sorted(copies.items()):
        barest = min(samples, key=lambda sample: sample.crack_pixels)
        drawn = cv2.dilate(barest.read_mask().view(np.uint8), np.ones((5, 5), np.uint8))
        yield cv2.inpaint(barest.read_photo(), drawn, 3, cv2.INPAINT_TELEA)


def framing(rng: Rng, shape: tuple[int, ...], zoom: float, turn: bool = True) -> np.ndarray:
    """Return the matrix of a random view of a photo, for :func:`view`."""
    degrees = 90 * rng.integers(4) + rng.normal(0, 25) * (rng.random() < 0.3) if turn else 0
    slack = np.maximum(0, np.array(shape[1::-1]) - SIDE_PX / zoom)
    centre = np.array(shape[1::-1]) / 2 + rng.uniform(-0.5, 0.5, 2) * slack
    matrix = cv2.getRotationMatrix2D(centre.tolist(), float(degrees), zoom)
    matrix[:, 2] += SIDE_PX / 2 - centre
    return matrix


def view(image: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """Return a square view of an image, which its mirror images continue."""
    return cv2.warpAffine(
        image, matrix, SHAPE, flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT
    )


def any_view(rng: Rng, surface: Photo) -> Photo:
    """Return a surface from a random distance, sometimes partly in deep shadow."""
    canvas = Canvas.of(view(surface, framing(rng, surface.shape, log_uniform(rng, 0.85, 2.8))), 0)
    if rng.random() < 0.2:
        shade = above(
            clouds(rng, SHAPE, 250, 8, 0.5), rng.normal(0, 0.4), log_uniform(rng, 0.03, 0.5)
        )
        canvas.tint(shade, rng.uniform(0.2, 0.6) * (1 + rng.uniform(0, 0.3) * np.array([-1, 0, 1])))
    return canvas.photo()


def transplanted(rng: Rng, cracked: Pair, surface: Photo) -> Pair:
    """Return a surface with another photo's real cracks in it, as ragged as its grain."""
    photo, mask = cracked
    grey = _grey(photo)
    beside = 1 - cv2.dilate(mask.astype(np.float32), np.ones((5, 5)))
    tone = np.log(grey * (blur(beside, 8) + 1e-4) / (blur(grey * beside, 8) + 1e-4 * grey.mean()))
    tone *= above(blur(1 - beside, 1.5), 0.1, 0.5)
    grain = _grain(surface)
    darkness = max(0.02, -float(np.median(tone[mask])))
    tone *= max(darkness * rng.uniform(0.7, 1.5), grain * rng.uniform(1.1, 3.5) + 0.04) / darkness
    matrix, (x, y) = (
        framing(rng, mask.shape, log_uniform(rng, 0.7, 1.6 if rng.random() < 0.75 else 4)),
        pixel_grid(*SHAPE),
    )
    stray_px, size_px = min(2, 10 * grain) * rng.random(), rng.uniform(6, 14)
    x, y = (axis + stray_px * blobs(rng, SHAPE, size_px) for axis in (x, y))
    tone, covered = (remap(view(each, matrix), x, y) for each in (tone, mask.astype(np.float32)))
    return _darkened(rng, surface, tone.clip(-3, 0.3)), unbroken_mask(covered * (covered > 0.2))


def grown(
    rng: Rng, surface: Photo, strength: Field | float = 0, least_darkness: float = 0.08
) -> Pair:
    """Return a surface with a crack along its darkest and weakest paths, as round its stones."""
    grey, grain = np.log(_grey(surface)), _grain(surface)
    relief = blur(grey, rng.uniform(0.8, 2)) - blur(grey, 12)
    lightness = relief / (relief.std() + 0.01) + rng.uniform(0.3, 0.8) * clouds(
        rng, SHAPE, 60, 4, 0.9
    )
    paths = MCP_Geometric(
        np.exp(0.9 * lightness.clip(-2.5, 2.5) + strength)[::2, ::2].astype(float)
    )
    last = SIDE_PX // 2 - 1
    paths.find_costs([rng.integers(last // 5, last - last // 5, 2)])
    width_px = log_uniform(rng, 1.2, 5 if rng.random() < 0.5 else 36)
    depth, core = np.full((2, *SHAPE), -4, np.float32)
    heading = rng.uniform(0, 2 * np.pi)
    for turn in (0, np.pi, *rng.uniform(0, 2 * np.pi, rng.poisson(1))):
        reach = (
            last * rng.uniform(0.25, 1) * np.array([np.sin(heading + turn), np.cos(heading + turn)])
        )
        path = (
            2.0 * np.array(paths.traceback((last / 2 + reach).clip(0, last).astype(int)))[:, ::-1]
        )
        if len(path) < 10:
            continue
        path = cv2.GaussianBlur(path, (1, 0), 0, sigmaY=0.7 + 0.15 * width_px)
        widths = width_px * rng.uniform(0.6, 1.1) * np.exp(0.3 * smooth_noise(rng, len(path), 15))
        Stroke(path, ragged_sides(rng, widths, rng.uniform(0.15, 0.45))).draw(depth, 4)
        Stroke(path, np.ones_like(path)).draw(core, 4)
    # A wide crack's edges pass round the pale stones, and the label does not follow each.
    edge = depth - min(3, 0.15 * width_px) * np.tanh(relief / (relief.std() + 0.01))
    opening = blur(above(edge, -0.5, 1) * (depth > -4), rng.uniform(0.5, 1.1))
    darkness = log_uniform(rng, least_darkness, 1) + grain * rng.uniform(1, 3.5)
    darkness += min(1.5, 0.08 * width_px) * rng.random()
    tone = -opening * (darkness + 0.7 * (grey - blur(grey, 6)).clip(0))
    tone += rng.uniform(0, 0.6) * min(1, darkness) * slope(-blur(opening, 1.2), heading)
    if rng.random() < 0.25:  # its edges are worn pale, or damp
        tone += rng.normal(0.1, 0.25) * blur(opening, rng.uniform(3, 7)) * (1 - opening)
    mask: Mask = (blur(above(depth, -0.5, 1), 1.2 + 0.1 * width_px) > 0.45) | (core >= 0)
    return _darkened(rng, surface, tone), mask


def _grey(photo: Photo) -> Field:
    return cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY).astype(np.float32) + 8


def _grain(photo: Photo) -> float:
    """Return the contrast at a crack's own scale, from which a crack must stand out."""
    grey = np.log(_grey(photo))
    return float(1.25 * np.abs(blur(grey, 0.8) - blur(grey, 5)).mean())


def _darkened(rng: Rng, surface: Photo, tone: Field) -> Photo:
    """Return a surface with a crack's tones, which grit and dust interrupt."""
    canvas = Canvas.of(surface, 0)
    uneven = np.exp(rng.uniform(0.05, 0.55) * clouds(rng, SHAPE, 32, 4, 1.1))
    canvas.shade(np.exp(tone * uneven))
    return canvas.photo()
