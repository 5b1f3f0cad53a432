"""Real photos and their retakes against the labels, and drawn masks against their geometry."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import cv2
import numpy as np
from repeatability import shots
from widths import table

from crackbench import load_model
from crackbench.inspection.tracing import crossings, gaps, lines, window
from crackbench.io.photos import read_photo

SETS, PHOTOS = ("deepcrack", "uavcrack", "crack500"), 12  # test photos of each
DRAWN, SIDE_PX = 40, 300

RULES = {
    "None": (gaps, {}),
    "All bridges": (lines, {"bridged": list}),
    "Bridges between long pieces": (gaps, {"GAP_SHARE": 0}),
    "Bridges reach farther in a wide crack": (gaps, {"CLOSE_WIDTHS": 0}),
    "Bridges to a side": (gaps, {"_to_sides": lambda *_: []}),
    "Crossings": (lines, {"uncrossed": list}),
    "Crossings: alike in width": (crossings, {"MAX_WIDTH_RATIO": 1e9}),
    "Stones in a crack": (window, {"without_islands": lambda mask: mask}),
}


class Retakes(NamedTuple):
    """The length of a label's longest crack, and each retake's mask and magnification."""

    length_px: float
    masks: list[tuple[np.ndarray, float]]


def crack_lengths(mask: np.ndarray) -> list[float]:
    """Return the length of each of a mask's cracks, with its branches."""
    cracks = lines.group_traces(lines.connect_traces(window.trace_window(mask)))
    return [sum(line.length for line in crack) for crack in cracks]


def retakes(sets: Path) -> Iterator[Retakes]:
    """Yield the labelled photos, each with the default model's masks of seven retakes."""
    model = load_model()
    for name in SETS:
        files = sorted((sets / name / "test_img").iterdir())
        for path in files[:: len(files) // PHOTOS][:PHOTOS]:
            label = read_photo(sets / name / "test_lab" / f"{path.stem}.png")[..., 0] > 127
            masks = []
            for photo, matrix, valid in shots(read_photo(path)):
                mask = model.predict(photo)
                masks.append((mask if valid is None else mask & valid, np.hypot(*matrix[0, :2])))
            if label.any():
                yield Retakes(max(crack_lengths(label)), masks)


def rays(*parts: tuple[float, int]) -> np.ndarray:
    """Return a mask of strokes from its middle, each given as its degrees and its width."""
    mask, middle = np.zeros((SIDE_PX, SIDE_PX), np.uint8), (SIDE_PX // 2,) * 2
    for degrees, width_px in parts:
        end = middle + 0.45 * SIDE_PX * np.array([f(np.radians(degrees)) for f in (np.cos, np.sin)])
        cv2.line(mask, middle, end.round().astype(int).tolist(), 1, int(width_px))
    return mask > 0


def drawn() -> dict[str, list[tuple[np.ndarray, int]]]:
    """Return masks by kind, each with its true number of cracks."""
    rng, kinds = np.random.default_rng(0), defaultdict(list)
    to_middle = np.hypot(*np.indices((SIDE_PX, SIDE_PX)) - SIDE_PX // 2)
    for _ in range(DRAWN):
        one = rng.uniform(0, 180)
        other, (thin, wide) = one + rng.uniform(40, 140), rng.integers([2, 8], [4, 14])
        arms = one, one + 180, other, other + 180
        kinds["Two that cross"].append((rays(*zip(arms, (wide, wide, thin, thin), strict=True)), 2))
        kinds["A fork"].append((rays(*zip(arms, (wide, thin, wide, thin), strict=True)), 1))
        parted = rays((one, thin), (one + 180, thin)) & (to_middle > rng.uniform(10, 24))
        kinds["A long gap"].append((parted, 1))
        branch = rays((other, thin)) & (to_middle > wide / 2 + 7)
        trunk = rays((one, wide), (one + 180, wide))
        kinds["A branch that stops short"].append((trunk | branch, 1))
    return kinds


def stone_error() -> float:
    """Return the share by which a row of stones lengthens a crack that is 31 px wide."""
    mask = np.zeros((SIDE_PX, SIDE_PX), np.uint8)
    mask[100:131] = 1
    for x in range(50, SIDE_PX, 100):
        cv2.circle(mask, (x, 115), 6, 0, -1)
    return sum(crack_lengths(mask > 0)) / SIDE_PX - 1


def main(sets: Path) -> None:
    """Print the errors without each rule."""
    real, kinds, rows = list(retakes(sets)), drawn(), []
    for name, (module, changes) in RULES.items():
        errors, deviations, counts = [], [], []
        with mock.patch.dict(vars(module), changes):
            for true_px, masks in real:
                found = [np.divide(crack_lengths(mask), zoom) for mask, zoom in masks]
                longest = np.array([each.max(initial=0) for each in found])
                errors.append(np.abs(longest / true_px - 1).clip(max=1))
                deviations.append(longest.std(ddof=1) / max(1, longest.mean()))
                counts += map(len, found)
            right = [[len(crack_lengths(mask)) == n for mask, n in own] for own in kinds.values()]
            cells = *(f"{np.mean(each):.0%}" for each in right), f"{stone_error():+.0%}"
        shares = (f"{np.mean(each):.1%}" for each in (errors, deviations))
        rows.append((name, *shares, f"{np.mean(counts):.2f}", *cells))
    heads = "Longest crack's error", "Between retakes", "Cracks a photo"
    table(("Rule switched off", *heads, *kinds, "Stones"), *rows)
