"""A photo of a wall with a mask that has each fault an engineer would correct."""

import cv2
import numpy as np
from scored_files import save
from surveyed_files import stroke

import crackbench

SHAPE, MM_PER_PX = (400, 600), 0.05
# Width, start and end, in px. A length is the ends' distance plus the width.
WIDE = 9, (40, 60), (560, 60)
LEFT, RIGHT = (3, (40, 140), (200, 140)), (3, (360, 140), (560, 140))
JOINT = 5, (450, 20), (450, 110)  # it crosses the wide one
STAIN = 5, (400, 230), (560, 230)
MISSED = 4, (40, 300), (300, 360)
FOUND = WIDE, LEFT, RIGHT, JOINT, STAIN


def drawn(strokes, wider=0):
    return np.any([stroke(width + wider, *ends, SHAPE) for width, *ends in strokes], axis=0)


def wall_photo(seed=0):
    """Return the photo, drawn at three times its size so that the slanted crack is even."""
    fine = [(3 * w, *(3 * np.array(ends) + 1)) for w, *ends in [MISSED]]
    slanted = stroke(*fine[0], (3 * SHAPE[0], 3 * SHAPE[1])).astype(np.float32)
    dark = drawn(FOUND) + cv2.resize(slanted, SHAPE[::-1], interpolation=cv2.INTER_AREA)
    grey = cv2.GaussianBlur(170 * (1 - 0.88 * dark), (0, 0), 0.7)
    grey += np.random.default_rng(seed).normal(0, 3, SHAPE)
    grey += cv2.GaussianBlur(np.random.default_rng(seed + 1).normal(0, 20, SHAPE), (0, 0), 1.5)
    return np.dstack([grey.clip(0, 255).astype(np.uint8)] * 3)


def wall_survey(folder, names=("wall",), **options):
    """Write photos and masks in a folder, measure them, and return the survey's folder."""
    photo, mask = wall_photo(), drawn(FOUND)
    for number, name in enumerate(names):
        photo[0, 0] = number
        save(folder / "photos" / f"{name}.png", photo / 255)
        save(folder / "masks" / f"{name}.png", mask)
    options = dict(masks_from=folder / "masks", mm_per_px=MM_PER_PX, limits=0.3) | options
    # They are copies of one wall, so that each test has a photo of its own.
    crackbench.measure(folder / "photos", out=folder / "survey", separate=True, **options)
    return folder / "survey"
