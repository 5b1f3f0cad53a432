"""Random fields and chances. The fields have a mean near 0 and a deviation near 1."""

import math
from typing import TypeAlias

import cv2
import numpy as np

from crackbench.augment.fields import Field

Shape: TypeAlias = tuple[int, int]
Rng: TypeAlias = np.random.Generator

TILE_PX = 256  # numbers of cracks and marks are given for a square of this side


def tiles(shape: Shape) -> float:
    """Return a photo's area in squares of ``TILE_PX``."""
    return shape[0] * shape[1] / TILE_PX**2


def blobs(
    rng: Rng, shape: Shape, size_px: float, stretch: float = 1, angle: float | None = None
) -> Field:
    """Return noise with features ``size_px`` across, ``stretch`` times as long along the angle."""
    angle = rng.uniform(0, math.pi) if angle is None else angle
    cos, sin = math.cos(angle), math.sin(angle)
    linear = np.array([[cos / stretch, sin / stretch], [-sin, cos]]) / size_px
    corners = linear @ np.array([[0, shape[1], 0, shape[1]], [0, 0, shape[0], shape[0]]])
    offset = 2 + rng.random(2) - corners.min(axis=1)
    columns, rows = (corners.max(axis=1) + offset + 3).astype(int)
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    grid = rng.standard_normal((rows, columns), np.float32)
    matrix = np.column_stack([linear, offset])
    return np.asarray(cv2.warpAffine(grid, matrix, shape[::-1], flags=flags), np.float32)


def clouds(rng: Rng, shape: Shape, largest_px: float, finest_px: float, decay: float) -> Field:
    """Return noise with detail at every size in a range, weaker by ``decay`` with each halving."""
    field = np.zeros((1, 1), np.float32)
    size_px, weight, power = max(largest_px, finest_px), 1.0, 0.0
    while size_px >= finest_px:
        rows, columns = (math.ceil(side / size_px) + 1 for side in shape)
        field = _resize(field, (rows, columns))
        field += weight * rng.standard_normal((rows, columns), np.float32)
        size_px, weight, power = size_px / 2, weight * decay, power + weight**2
    return _resize(field / math.sqrt(power), shape)


def cells(rng: Rng, shape: Shape, size_px: float) -> tuple[Field, Field]:
    """Return a mosaic of angular stones: each one's number from 0 to 1, and its roundness.

    The roundness falls from 1 in a stone's middle to 0 at a typical stone's edge.
    """
    seeds = np.ones(shape, np.uint8)
    count = max(1, round(seeds.size / size_px**2))
    seeds.ravel()[rng.integers(seeds.size, size=count)] = 0
    distance, labels = cv2.distanceTransformWithLabels(
        seeds, cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL
    )
    numbers = rng.random(count + 1, np.float32).take(np.asarray(labels, np.intp))
    return numbers, np.asarray(1 - distance / (0.6 * size_px), np.float32)


def above(field: Field, level: float, softness: float) -> Field:
    """Return 0 below a level, rising to 1 at ``softness`` above it."""
    return np.asarray(np.clip((field - level) / softness, 0, 1), np.float32)


def slope(height: Field, towards: float) -> Field:
    """Return how steeply a relief faces a light that lies at an angle in the image."""
    cos, sin = math.cos(towards) / 2, math.sin(towards) / 2
    kernel = np.array([[0, sin, 0], [cos, 0, -cos], [0, -sin, 0]], np.float32)
    return np.asarray(cv2.filter2D(height, -1, kernel), np.float32)


def _resize(field: Field, shape: Shape) -> Field:
    return np.asarray(cv2.resize(field, shape[::-1], interpolation=cv2.INTER_CUBIC), np.float32)
