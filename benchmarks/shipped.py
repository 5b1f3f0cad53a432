"""The shipped models' accuracy in finding cracks: the tables of docs/results/models.md.

python benchmarks/shipped.py PUBLIC_SETS [--model M]... [--only PART]...

The unseen sets, and the test photos of the others, must choose nothing.
"""

import argparse
import logging
import sys
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import numpy as np

import crackbench
from crackbench import CrackMask, LoadedModel
from crackbench.data.load import load_data
from crackbench.io.photos import read_photo

sys.path.append(str(Path(__file__).parents[1] / "scripts"))
from open_data.calibrating import DESIGN_SETS, rated_points, walls

UNSEEN_SETS = ("masonry", "crackforest", "crackmap")
MARKED_PX = 50  # a photo with more is said to have a crack
CONFIDENCES = (0, 0.5, 0.7, 0.8, 0.9, 1.001)
# In shares of the photo: y of the beam's top and bottom edges at the left and the right border,
# x of its right end, and the writing's left, right, top and bottom. They are model-labelled.
BEAM = {
    "fixed-before": ((0.03, 0.09), (0.98, 1.06), 0.975, (0.255, 0.42, 0.09, 0.19)),
    "fixed-after": ((0.03, 0.09), (0.98, 1.06), 0.975, (0.255, 0.42, 0.09, 0.19)),
    "handheld-after-1": ((0.01, 0.06), (0.96, 1), 1, (0.3, 0.5, 0.09, 0.19)),
    "handheld-after-2": ((0.065, 0.16), (0.975, 0.905), 1, (0.37, 0.555, 0.155, 0.25)),
}

Rows = Iterator[tuple[str, str]]


def on_sets(model: LoadedModel, public: Path, names: tuple[str, ...]) -> Rows:
    """Yield how much of each set's cracks is found, the mean, and how true the confidences are."""
    figures, points = [], []
    for name in names:
        value = 255 if name == "uav75" else None
        samples = load_data((), test_data=[public / name], crack_value=value).test_sets[0].test
        labels = [sample.read_mask() for sample in samples]
        rated = [rated_points(model, s.read_photo(), s.read_mask()) for s in samples]
        points += [each[1:] for each in rated]
        masks = [each[0] for each in rated]
        got = crackbench.score(masks, labels, metrics=["cliou", "length_found", "f1"]).metrics
        figures.append([got["cliou"], got["length_found"], got["f1"]])
        yield f"`{name}` ({len(samples)})", "{:.3f}, {:.1%}, {:.3f}".format(*figures[-1])
    yield f"Mean of those {len(names)}", "{:.3f}, {:.1%}, {:.3f}".format(*np.mean(figures, 0))
    scores, right = map(np.concatenate, zip(*points, strict=True))
    said = model.calibration.apply(scores) if model.calibration else scores
    for low, high in pairwise(CONFIDENCES):
        on = (said >= low) & (said < high)
        cell = (
            f"{on.mean():.0%}, {said[on].mean():.2f}, {right[on].mean():.2f}" if on.any() else "-"
        )
        yield f"Confidence from {low} on those {len(names)}: length, stated, true", cell


def on_unlabelled(model: LoadedModel, public: Path) -> Rows:
    """Yield in how many photos a crack is marked, and the length marked in each."""
    sets = {
        "Walls that chose nothing": walls(public, held_out=True),
        "Walls that chose settings": walls(public, held_out=False),
        "`facades/test`": sorted((public / "facades/test").glob("*.jpg")),
        "`sdnet-cracked`": sorted((public / "sdnet-cracked").glob("*.jpg"))[1::2],
    }
    for name, photos in sets.items():
        masks = [CrackMask(model.predict(read_photo(photo))) for photo in photos]
        marked = sum(mask.area > MARKED_PX for mask in masks)
        yield name, f"{marked} of {len(masks)}, {np.mean([m.length for m in masks]):.1f} px"


def on_beam(model: str, public: Path) -> Rows:
    """Yield each photo's length of crack, the share of it that is false, and the widest crack's."""
    for photo in crackbench.measure(public / "beam", model=model).photos:
        top, bottom, end, (left, right, above, below) = BEAM[photo.name]
        cracks, false = photo.cracks, []
        for crack in cracks:
            x, y = (np.vstack([b.centreline for b in crack.branches]) / photo.size[::-1]).T
            on_face = (y > np.interp(x, (0, 1), top)) & (y < np.interp(x, (0, 1), bottom))
            on_writing = (x > left) & (x < right) & (y > above) & (y < below)
            false.append(crack.length * np.mean(~on_face | (x > end) | on_writing))
        length = sum(crack.length for crack in cracks)
        widest = max((c for c in cracks if not c.doubtful), key=lambda crack: crack.p95_width)
        cell = f"{length:,.0f} px, {sum(false) / length:.1%}, {widest.length:,.0f} px"
        yield f"`{photo.name}`", cell


def main() -> None:
    """Print a column for each model."""
    parts = {
        "unseen": lambda name, public: on_sets(crackbench.load_model(name), public, UNSEEN_SETS),
        "design": lambda name, public: on_sets(crackbench.load_model(name), public, DESIGN_SETS),
        "alarms": lambda name, public: on_unlabelled(crackbench.load_model(name), public),
        "beam": on_beam,
    }
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("public_sets", type=Path)
    parser.add_argument("--model", action="append")
    parser.add_argument("--only", action="append", choices=parts)
    given = parser.parse_args()
    logging.getLogger("crackbench").setLevel(logging.ERROR)
    columns = {
        name: dict(
            row for part in given.only or parts for row in parts[part](name, given.public_sets)
        )
        for name in given.model or ("hairline", "hairline_tiny.open")
    }
    print(f"| | {' | '.join(f'`{name}`' for name in columns)} |\n|---|{'--:|' * len(columns)}")
    for row in next(iter(columns.values())):
        print(f"| {row} | {' | '.join(column[row] for column in columns.values())} |")


if __name__ == "__main__":
    main()
