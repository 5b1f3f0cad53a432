"""Cracks added by clicks: how far the line, its length and its width are from the truth."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import numpy as np
from PIL import Image
from scipy.spatial import KDTree
from widths import table

from crackbench.generator import generate_photo, paste_cracks
from crackbench.inspection.corrections import snapping
from crackbench.inspection.corrections.added import added_trace
from crackbench.inspection.corrections.polylines import resampled, smoothed, tangents
from crackbench.inspection.tracing import Column, connect_traces, group_traces, trace_window
from crackbench.io.orthophotos import open_photo
from crackbench.io.photos import read_photo

SEEDS = {"val": 0, "test": 10_000}  # the numbers were chosen on the first
CRACKS = 30  # of each kind, at most
OFF_PX = 3  # how far beside the crack a click may be
MIN_LENGTH_PX = 120

RULES = {
    "None": {},
    "Following the line": {"snap": partial(snapping.snap, follow=False)},
    "Wide ridge filters": {"SIGMAS_PX": [1]},
    "Centring between the edges": {"FINE_PX": 1e9},
    "Fine lines are not centred": {"FINE_PX": 0},
    "A second search for the edges": {"SEARCH_WIDTHS": (1,)},
    "Smoothing": {"WIGGLE_PX": 0.1},
}


class Case(NamedTuple):
    """A photo with a crack's true line, its mean width if that is known, and clicks along it."""

    photo: np.ndarray
    line: np.ndarray
    width_px: float
    clicks: np.ndarray


def clicked(photo: np.ndarray, line: np.ndarray, width_px: float, clicks: int) -> Case:
    """Return the case with clicks at even steps, each a little beside the line."""
    at = np.linspace(0, len(line) - 1, clicks).astype(int)
    off_px = np.random.default_rng(len(line)).uniform(-OFF_PX, OFF_PX, (clicks, 1))
    return Case(photo, line, width_px, line[at] + tangents(line)[at, ::-1] * (-1, 1) * off_px)


def labelled(folder: Path, split: str) -> Iterator[Case]:
    """Yield the longest line of each label, without the wiggles of its pixels."""
    for path in sorted((folder / f"{split}_img").iterdir())[: 2 * CRACKS]:
        label = read_photo(folder / f"{split}_lab" / f"{path.stem}.png")[..., 0] == 255
        lines = [crack[0] for crack in group_traces(connect_traces(trace_window(label)))]
        if lines and (line := max(lines, key=lambda each: each.length)).length > MIN_LENGTH_PX:
            yield clicked(read_photo(path), smoothed(resampled(line.points), 1), np.nan, 6)


def generated(seed: int, widths_px: tuple[float, float]) -> Iterator[Case]:
    """Yield generated cracks, clicked at both ends and the middle."""
    for number, width_px in enumerate(np.geomspace(*widths_px, CRACKS)):
        made = generate_photo(np.random.default_rng(seed + number), 320, width_px=width_px)
        true = made.cracks[0].branches[0]
        yield clicked(made.photo, true.centreline, true.widths.mean(), 3)


def on_brick(folder: Path, seed: int) -> Iterator[Case]:
    """Yield hairlines that are painted on photos of brickwork, which has no labels."""
    for number, path in enumerate(sorted(folder.iterdir())[bool(seed) :: 2][:CRACKS]):
        made = paste_cracks(np.random.default_rng(seed + number), read_photo(path), width_px=1.2)
        true = made.cracks[0].branches[0]
        yield clicked(made.photo, true.centreline, true.widths.mean(), 6)


def make_cases(sets: Path, split: str) -> dict[str, list[Case]]:
    """Return the cases by kind."""
    return {
        "`uav75`": [*labelled(sets / "uav75", split)],
        "`uavcrack`": [*labelled(sets / "uavcrack", split)][:CRACKS],
        "On brick": [*on_brick(sets / "brickwork" / "no-crack", SEEDS[split])],
        "1 to 4 px": [*generated(SEEDS[split], (1, 4))],
        "4 to 16 px": [*generated(SEEDS[split] + CRACKS, (4, 16))],
    }


def errors(case: Case, scratch: Path) -> tuple[float, float, float]:
    """Return the line's largest distance from the true one, and its length's and width's errors."""
    Image.fromarray(case.photo).save(scratch / "photo.bmp")
    with open_photo(scratch / "photo.bmp") as file:
        trace = added_trace(file, snapping.snap(file, case.clicks), [])
    length_px = np.hypot(*np.diff(case.line, axis=0).T).sum()
    return (
        KDTree(case.line).query(trace.points)[0].max(),
        abs(trace.length / length_px - 1),
        abs(trace.table[:, Column.WIDTH].mean() - case.width_px),
    )


def main(sets: Path) -> None:
    """Print the mean errors without each rule."""
    cases, rows = make_cases(sets, "test"), []
    with tempfile.TemporaryDirectory() as scratch:
        for name, changes in RULES.items():
            with mock.patch.dict(vars(snapping), changes):
                found = [[errors(case, Path(scratch)) for case in own] for own in cases.values()]
            means = (np.mean(own, axis=0) for own in found)
            cells = (f"{a:.1f}, {b:.1%}, {c:.2f}".removesuffix(", nan") for a, b, c in means)
            rows.append((name, *cells))
    table(("Rule switched off", *(f"{kind} ({len(own)})" for kind, own in cases.items())), *rows)
