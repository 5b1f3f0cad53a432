"""Masks of cracks whose sizes are known, and a camera that sees a wall at an angle."""

import csv

import cv2
import numpy as np
from scored_files import save

from crackbench.inspection.calibration.marker import CELLS, marker_cells


def stroke(width, start=(40, 60), end=(240, 60), shape=(200, 300)):
    """Return a round-ended crack. Its length is the ends' distance plus its width."""
    return on_stroke(np.moveaxis(np.indices(shape)[::-1], 0, -1), width, start, end)


def on_stroke(points, width, start, end):
    way = np.subtract(end, start)
    along = ((points - start) @ way / (way @ way)).clip(0, 1)
    return np.linalg.norm(points - start - along[..., None] * way, axis=-1) <= width / 2


def three_cracks():
    """Return level cracks 9, 5 and 1 px wide, at rows 40, 100 and 160."""
    rows = {9: 40, 5: 100, 1: 160}
    return np.any([stroke(width, (40, row), (240, row)) for width, row in rows.items()], axis=0)


def walls(folder, names=("wall",)):
    for name in names:
        save(folder / f"{name}.png", three_cracks())
    return folder


def concrete(mask, seed=0):
    """Return a sharp photo of a grainy wall with dark cracks, from 0 to 1."""
    noise = np.random.default_rng(seed).normal(0, 0.06, mask.shape)
    return np.where(mask, 0.08, 0.72 + cv2.GaussianBlur(noise, (0, 0), 1.2))


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def oblique(tilt, roll, shape=(900, 1200), distance_mm=500, focal_px=1300):
    """Return where on a wall, in mm, each pixel of a pinhole camera looks."""
    axis = np.array([np.cos(np.radians(roll)), np.sin(np.radians(roll)), 0])
    turn = cv2.Rodrigues(np.radians(tilt) * axis)[0]
    lens = np.array([[focal_px, 0, shape[1] / 2], [0, focal_px, shape[0] / 2], [0, 0, 1]])
    to_wall = np.linalg.inv(lens @ np.column_stack([turn[:, :2], (0, 0, distance_mm)]))
    rays = np.dstack([*np.indices(shape)[::-1], np.ones(shape)]) @ to_wall.T
    return rays[..., :2] / rays[..., 2:]


def marker_photo(wall_mm, side_mm, corner_mm, seed=0):
    """Return a blurred, noisy and unevenly lit photo of a marker on its paper."""
    cells = (wall_mm - corner_mm) / side_mm * CELLS + 2
    sheet = np.kron(np.pad(marker_cells(7), 2, constant_values=True), np.ones((32, 32)))
    sheet = cv2.GaussianBlur(sheet, (0, 0), 1.5)  # before sampling, as a lens blurs
    at = (cells * 32 - 0.5).astype(np.float32)
    grey = cv2.remap(np.float32(30 + 200 * sheet), at, None, cv2.INTER_LINEAR, borderValue=140)
    grey = grey * np.linspace(0.8, 1.05, grey.shape[1])
    grey += np.random.default_rng(seed).normal(0, 3, grey.shape)
    return np.repeat(grey.clip(0, 255).astype(np.uint8)[..., None], 3, axis=2)
