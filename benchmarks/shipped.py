"""The shipped models' accuracy, from photo to inventory. Prints the table of docs/models.md.

    python benchmarks/shipped.py PUBLIC_SETS CRACK_FREE_SET [--split val] [--model M]...

CRACK_FREE_SET is the folder that scripts/make_weights.py split by wall.
"""

import argparse
import logging
import tempfile
from pathlib import Path

import cv2
import numpy as np
from scipy.spatial import KDTree

import crackbench
from crackbench.api.stored_model import StoredModel, find_model
from crackbench.data.load import load_set
from crackbench.generator import GeneratedPhoto, generate_photo
from crackbench.inference.shipped import SHIPPED
from crackbench.survey.calibration.scale import Scale
from crackbench.survey.cracks import RESOLVED_PX, measure_cracks

SETS = ("deepcrack", "uavcrack", "uav75", "coco", "yolo", "labelme")
PHOTOS = 100
FOUND_WITHIN_PX = 2  # of the measured crack's edge
SEEDS = {"val": 7001, "test": 7002}  # no training set has them


def find(model: StoredModel, photo: np.ndarray) -> np.ndarray:
    """Return the mask that ``measure`` works from."""
    return model.post_processing.apply(model.tiling.predict(model.network, photo))


def width_errors(made: GeneratedPhoto, mask: np.ndarray, *, grey: bool) -> np.ndarray:
    """Return the error at each px of true centreline of 2 px and more; NaN where it is missed."""
    true = [branch for crack in made.cracks for branch in crack.branches]
    widths = np.concatenate([branch.widths for branch in true])
    places = np.concatenate([branch.centreline for branch in true])[widths >= RESOLVED_PX]
    cracks = measure_cracks(mask, Scale.none(), made.photo if grey else None)
    if not (found := [branch for crack in cracks for branch in crack.branches]):
        return np.full(len(places), np.nan)
    distances, nearest = KDTree(np.concatenate([b.points for b in found])).query(places)
    measured = np.concatenate([branch.widths for branch in found])[nearest]
    near = distances <= measured / 2 + FOUND_WITHIN_PX
    return np.where(near, measured - widths[widths >= RESOLVED_PX], np.nan)


def on_generated(model: StoredModel, split: str) -> dict[str, str]:
    """Return the errors with the model's own masks, and with masks drawn 1 px too wide a side."""
    rng = np.random.default_rng(SEEDS[split])
    photos = [generate_photo(rng, 384, cracked=True) for _ in range(PHOTOS)]
    masks = [find(model, made.photo) for made in photos]
    cross = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
    brushed = [cv2.dilate(mask.view(np.uint8), cross) > 0 for mask in masks]
    rows = {}
    for name, own, grey in (
        ("", masks, True),
        (", from the mask alone", masks, False),
        (", mask 2 px too wide", brushed, True),
        (", that mask alone", brushed, False),
    ):
        each = [width_errors(made, mask, grey=grey) for made, mask in zip(photos, own, strict=True)]
        errors = np.concatenate(each)
        rows.setdefault("Generated: true length found", f"{np.isfinite(errors).mean():.1%}")
        rows[f"Generated: median width error{name}"] = f"{np.nanmedian(np.abs(errors)):.2f} px"
        rows.setdefault(
            "Generated: its 95th percentile", f"{np.nanpercentile(abs(errors), 95):.1f} px"
        )
    return rows


def on_real(model: StoredModel, folder: Path, split: str) -> dict[str, str]:
    """Return a set's pooled F1 and crack_error."""
    samples = load_set(folder, 255 if folder.name == "uav75" else None).splits[split]
    masks = [find(model, sample.read_photo()) for sample in samples]
    figures = crackbench.score(masks, [sample.read_mask() for sample in samples]).metrics
    row = f"`{folder.name}` ({len(samples)}): pooled F1, `crack_error`"
    return {row: f"{figures['f1']:.3f}, {figures['crack_error']:.1f}"}


def on_walls(name: str, folder: Path, split: str) -> dict[str, str]:
    """Return how many crack-free photos get an empty inventory."""
    with tempfile.TemporaryDirectory() as no_runs:
        photos = crackbench.measure(folder / f"{split}_img", model=name, runs=no_runs).photos
    empty = sum(not photo.findings for photo in photos)
    return {"Crack-free walls: empty inventories": f"{empty} of {len(photos)}"}


def main() -> None:
    """Print a column for each model."""
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("public_sets", type=Path)
    parser.add_argument("crack_free", type=Path)
    parser.add_argument("--split", choices=SEEDS, default="test")
    parser.add_argument("--model", action="append")
    given = parser.parse_args()
    logging.getLogger("crackbench").setLevel(logging.ERROR)
    columns = {}
    for name in given.model or SHIPPED:
        model = find_model(SHIPPED.get(name, name), "runs")
        rows = on_generated(model, given.split) | on_walls(name, given.crack_free, given.split)
        for each in SETS:
            rows |= on_real(model, given.public_sets / each, given.split)
        columns[name] = rows
    print(f"| | {' | '.join(f'`{name}`' for name in columns)} |\n|---|{'--:|' * len(columns)}")
    for row in rows:
        print(f"| {row} | {' | '.join(column[row] for column in columns.values())} |")


if __name__ == "__main__":
    main()
