"""Real photos, as taken and spoiled: how many are wrongly refused, and how many wrongly cleared."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from unittest import mock

import cv2
import numpy as np
from widths import table

from crackbench.augment import conditions
from crackbench.inspection import quality
from crackbench.io.photos import read_photo

HELD_OUT = ("deepcrack/test_img", "uavcrack/test_img", "crack-free", "sdnet-cracked")
LARGE = ("large-photos", "beam")  # of these, the middle is taken
PHOTOS, MIDDLE_PX = 25, 768  # photos of each folder
STRIP_PX = 50

RULES = {
    "None": {},
    "Directions": {"DIRECTIONS": 1},
    "The least noise": {"MIN_NOISE": 0},
    "The margin above noise": {"ABOVE_NOISE": 1},
    "Detail as a share of the shapes": {"BLURRED_SHARE": 1e9},
    "Ample detail is sharp": {"AMPLE_DETAIL": 1e9},
}


def photos(sets: Path, folders: tuple[str, ...]) -> Iterator[np.ndarray]:
    """Yield an even sample of each folder."""
    for folder in folders:
        files = sorted((sets / folder).iterdir())
        for path in files[:: max(1, len(files) // PHOTOS)][:PHOTOS]:
            photo = read_photo(path)
            top, left = (max(0, side - MIDDLE_PX) // 2 for side in photo.shape[:2])
            yield photo[top : top + MIDDLE_PX, left : left + MIDDLE_PX]


def versions(photo: np.ndarray, rng: np.random.Generator) -> dict[str, np.ndarray]:
    """Return the photo twice sharp, and six times spoiled."""

    def stored(image: np.ndarray, noise: float) -> np.ndarray:
        grain = noise * rng.standard_normal((*image.shape[:2], 1), np.float32)
        return conditions.jpeg((image + grain).clip(0, 255).astype("u1"), None, None, quality=80)[0]

    def shaken(length_px: int) -> np.ndarray:
        path = np.zeros((length_px, length_px), np.float32)
        path[length_px // 2] = 1
        turn = cv2.getRotationMatrix2D((length_px // 2,) * 2, rng.uniform(0, 180), 1)
        path = cv2.warpAffine(path, turn, path.shape)
        return cv2.filter2D(photo, -1, path / path.sum())

    soft, softer = (cv2.GaussianBlur(photo, (0, 0), sigma) for sigma in (3, 6))
    middle = photo.shape[1] // 2
    is_strip = (np.abs(np.arange(photo.shape[1]) - middle) < STRIP_PX / 2)[:, None]
    return {
        "As taken": photo,
        "Noisy": stored(photo, 4),
        "σ 3": stored(soft, 1),
        "σ 3, noisy": stored(soft, 4),
        "σ 6, noisy": stored(softer, 4),
        "Half σ 6": stored(np.hstack([photo[:, :middle], softer[:, middle:]]), 2),
        "σ 6 but a strip": stored(np.where(is_strip, photo, softer), 2),
        "Shaken": stored(shaken(int(rng.choice([15, 21, 31]))), 2),
    }


def is_cleared(photo: np.ndarray) -> bool:
    """Return whether a photo counts as assessed."""
    valid = np.ones(photo.shape[:2], bool)
    regions = quality.judge_regions(photo, valid)
    return not quality.Coverage.of(valid.shape, regions, quality.count_pixels(valid)).flaw


def main(sets: Path) -> None:
    """Print the share of sharp photos that are refused, and of spoiled ones that are cleared."""
    rng, cleared = np.random.default_rng(0), {}
    sample = [versions(photo, rng) for photo in photos(sets, HELD_OUT + LARGE)]
    for name, changes in RULES.items():
        # A cache of its own, since the weights depend on the directions.
        fresh = {"_analysis": cache(quality._analysis.__wrapped__)}
        with mock.patch.dict(vars(quality), changes | fresh):
            cleared[name] = [[is_cleared(each) for each in taken.values()] for taken in sample]
    is_sharp = np.isin(list(sample[0]), ["As taken", "Noisy"])
    wrong = {name: np.mean(rows != is_sharp, axis=0) for name, rows in cleared.items()}
    table(
        ("Rule switched off", *sample[0]),
        *((name, *(f"{share:.0%}" for share in shares)) for name, shares in wrong.items()),
    )
