"""Views of one wall from several places, and a wall at two visits, with the truth of each."""

from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image
from scipy.ndimage import gaussian_filter1d
from scipy.spatial import KDTree

import crackbench
from crackbench.generator import generate_photo


class Line(NamedTuple):
    """A crack's centreline and its width, in the wall's px."""

    points: np.ndarray
    width: float

    @property
    def length(self):
        return float(np.hypot(*np.diff(self.points, axis=0).T).sum())


def bare_wall(rng, size):
    return generate_photo(rng, size, cracked=False).photo


def winding(rng, start, stop, width):
    """Return a crack that wanders from one place to another."""
    steps = round(np.hypot(*np.subtract(stop, start)))
    way = np.subtract(stop, start) / steps
    aside = sum(
        size * (noise := gaussian_filter1d(rng.normal(size=steps), sigma)) / noise.std()
        for sigma, size in ((40, 8), (8, 1.5), (3, 0.4))
    )
    return Line(np.linspace(start, stop, steps) + aside[:, None] * (-way[1], way[0]), width)


def cracked(wall, lines, darkness=0.85):
    """Return a wall in which each pixel is darkened by the share of it that the cracks cover."""
    covered = np.zeros(wall.shape[:2], np.float32)
    for points, width in lines:
        near = np.zeros(covered.shape, np.uint8)
        cv2.polylines(near, [points.round().astype(np.int32)], False, 1, round(width) + 5)
        fine = np.linspace(points[:-1], points[1:], 4, endpoint=False, axis=1).reshape(-1, 2)
        gaps = KDTree(fine).query(np.argwhere(near)[:, ::-1])[0]
        share = (width / 2 + 0.5 - gaps).clip(0, min(1, width))
        covered[near > 0] = np.maximum(covered[near > 0], share)
    return (wall * (1 - darkness * covered[..., None])).round().astype(np.uint8)


def view_of(rng, wall, box, *, tilt=0.04, blur=(0.5, 1.1), light=1):
    """Return a photo of a box (left, top, width, height), and the homography to the wall."""
    left, top, width, height = box
    corners = np.float32([(0, 0), (width, 0), (width, height), (0, height)])
    shown = corners + (left, top) + rng.uniform(-tilt, tilt, (4, 2)) * (width, height)
    matrix = cv2.getPerspectiveTransform(corners, shown.astype(np.float32))
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    seen = cv2.warpPerspective(wall, matrix, (width, height), None, flags, cv2.BORDER_REFLECT)
    seen = cv2.GaussianBlur(seen.astype(np.float32), (0, 0), rng.uniform(*blur)) / 255
    slope = np.tensordot(rng.uniform(-0.2, 0.2, 2), np.indices((height, width)) / width - 0.4, 1)
    gain = np.exp(light * (rng.uniform(-0.3, 0.1) + slope))[..., None]
    seen = 255 * (gain * seen) ** np.exp(light * rng.uniform(-0.15, 0.15))
    return (seen + rng.normal(0, 1.5, seen.shape)).clip(0, 255).round().astype(np.uint8), matrix


def grid_of(size, rows, columns, overlap=0.35):
    """Return boxes that cover a wall, but for a margin for their tilt."""
    sides = [
        round(0.94 * s / (n - (n - 1) * overlap))
        for s, n in zip(size, (rows, columns), strict=True)
    ]
    tops, lefts = (
        np.linspace(0.03 * whole, 0.97 * whole - side, n).round().astype(int)
        for whole, side, n in zip(size, sides, (rows, columns), strict=True)
    )
    return [(left, top, sides[1], sides[0]) for top in tops for left in lefts]


def mask_of(lines, matrix, size):
    """Return the cracks' mask in a view."""
    mask = np.zeros(size, np.uint8)
    for points, width in lines:
        there = cv2.perspectiveTransform(points[None], np.linalg.inv(matrix))[0]
        cv2.polylines(
            mask,
            [(16 * there).round().astype(np.int32)],
            False,
            255,
            max(2, round(width) - 1),
            shift=4,
        )
    return mask


def save(folder, name, image):
    folder.mkdir(parents=True, exist_ok=True)
    Image.fromarray(image).save(folder / f"{name}.png", compress_level=1)


def photographed(folder, rng, wall, lines, boxes, **style):
    """Save views of a cracked wall in `photos` and `masks`, and return their homographies."""
    shown, matrices = cracked(wall, lines), []
    for number, box in enumerate(boxes):
        photo, matrix = view_of(rng, shown, box, **style)
        save(folder / "photos", f"p{number}", photo)
        save(folder / "masks", f"p{number}", mask_of(lines, matrix, photo.shape[:2]))
        matrices.append(matrix)
    return matrices


def surveyed(folder, **options):
    """Measure what `photographed` saved."""
    return crackbench.measure(folder / "photos", masks_from=folder / "masks", **options)


def seen_at(matrix, place):
    """Return where a place of the wall lies in a view."""
    return cv2.perspectiveTransform(np.array([[place]], float), np.linalg.inv(matrix))[0, 0]
