"""How much one crack's length and mean width change when it is photographed again.

python benchmarks/repeatability.py PUBLIC_SETS [--split val] [--masks FOLDER]

Prints the table of docs/results/cracks.md. The crack is the longest of the first photo, and in each
other photo the one that covers most of it. The deviation is the standard deviation over the mean.
"""

import argparse
import hashlib
import logging
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from scipy.spatial import KDTree

from crackbench import load_model
from crackbench.augment import conditions
from crackbench.generator import generate_photo
from crackbench.inspection.calibration import Scale
from crackbench.inspection.records import Crack
from crackbench.inspection.sizes import measure_cracks
from crackbench.io.photos import read_photo

PHOTOS = 10  # of each kind
SEEDS = {"val": 7101, "test": 7102}
TURN_DEGREES = 30
ON_CRACK_PX = 5


class Shot(NamedTuple):
    """A photo of the surface, and the 2 × 3 map from the first photo's px to its own."""

    photo: np.ndarray
    matrix: np.ndarray
    valid: np.ndarray | None = None


def shots(photo: np.ndarray) -> Iterator[Shot]:
    """Yield the photo, and the same turned, at two sizes, dimmer, soft and as a poor JPEG."""
    same, (height, width) = np.eye(2, 3), photo.shape[:2]
    yield Shot(photo, same)
    turn = cv2.getRotationMatrix2D((0, 0), TURN_DEGREES, 1)
    corners = np.array([(0, 0), (width, 0), (0, height), (width, height)]) @ turn[:, :2].T
    turn[:, 2], size = -corners.min(axis=0), np.ceil(np.ptp(corners, axis=0)).astype(int).tolist()
    turned = cv2.warpAffine(photo, turn, size, None, cv2.INTER_CUBIC, cv2.BORDER_REFLECT)
    yield Shot(turned, turn, cv2.warpAffine(np.ones((height, width)), turn, size) > 0.5)
    for factor, method in ((0.7, cv2.INTER_AREA), (1.5, cv2.INTER_CUBIC)):
        yield Shot(cv2.resize(photo, None, None, factor, factor, method), factor * same)
    yield Shot(conditions.darkness(photo, None, None, gain=0.6)[0], same)
    yield Shot(conditions.blur(photo, None, None, sigma=1)[0], same)
    yield Shot(conditions.jpeg(photo, None, None, quality=30)[0], same)


def photos(sets: Path, split: str) -> Iterator[tuple[str, np.ndarray]]:
    """Yield each photo with its kind."""
    folders = {"crack-seg": f"{split}/images", "uavcrack": f"{split}_img"}
    for kind, folder in (
        folders | {"deepcrack": "test_img"} if split == "test" else folders
    ).items():
        files = sorted((sets / kind / folder).iterdir())
        for path in files[:: len(files) // PHOTOS][:PHOTOS]:
            yield kind, read_photo(path)
    for number in range(PHOTOS):
        rng = np.random.default_rng([SEEDS[split], number])
        yield "generated", generate_photo(rng, 384, cracked=True).photo


def measured(shot: Shot, mask: np.ndarray) -> list[Crack]:
    """Return a shot's cracks, with one px of the first photo as 1 mm."""
    scale = Scale.uniform(1 / np.hypot(*shot.matrix[0, :2]))
    return measure_cracks(mask, scale, shot.photo, valid=shot.valid)


def sizes(taken: list[Shot], found: list[list[Crack]]) -> np.ndarray:
    """Return, for each shot: the crack's length, its mean width, and the length of all cracks."""
    first = max(found[0], key=lambda crack: crack.length)
    points, rows = np.concatenate([branch.centreline for branch in first.branches]), []
    for shot, cracks in zip(taken, found, strict=True):
        tree = KDTree(points @ shot.matrix[:, :2].T + shot.matrix[:, 2])
        covered = [
            sum(np.sum(tree.query(b.centreline)[0] < ON_CRACK_PX) for b in crack.branches)
            for crack in cracks
        ]
        same = cracks[int(np.argmax(covered))] if any(covered) else None
        own = (same.length, same.mean_width) if same else (0, 0)
        rows.append((*own, sum(crack.length for crack in cracks)))
    return np.array(rows)


def main() -> None:
    """Print the median deviation, and in brackets the mean."""
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("public_sets", type=Path)
    parser.add_argument("--split", choices=SEEDS, default="test")
    parser.add_argument("--masks", type=Path, help="a folder that keeps this model's masks")
    given = parser.parse_args()
    logging.getLogger("crackbench").setLevel(logging.ERROR)
    model, deviations = load_model(), {}
    for kind, photo in photos(given.public_sets, given.split):
        taken = list(shots(photo))
        kept = given.masks and given.masks / f"{hashlib.sha256(photo.tobytes()).hexdigest()}.npz"
        if kept and kept.exists():
            masks = list(np.load(kept).values())
        else:
            masks = [model.predict(shot.photo) for shot in taken]
            if kept:
                kept.parent.mkdir(exist_ok=True)
                np.savez_compressed(kept, *masks)
        found = [measured(shot, mask) for shot, mask in zip(taken, masks, strict=True)]
        if found[0]:
            each = sizes(taken, found)
            deviations.setdefault(kind, []).append(each.std(axis=0, ddof=1) / each.mean(axis=0))
    deviations["all"] = [row for rows in deviations.values() for row in rows]
    print("| Photos | Length | Mean width | Length of all cracks |\n|---|--:|--:|--:|")
    for kind, rows in deviations.items():
        pairs = zip(np.median(rows, axis=0), np.mean(rows, axis=0), strict=True)
        cells = " | ".join(f"{median:.1%} ({mean:.1%})" for median, mean in pairs)
        print(f"| {kind}, {len(rows)} | {cells} |")


if __name__ == "__main__":
    main()
