"""A model's threshold, and how far its scores can be trusted, on surfaces never trained on."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache
from itertools import chain
from pathlib import Path

import numpy as np
from scipy.optimize import isotonic_regression

from crackbench import CrackMask, LoadedModel
from crackbench.arrays import Floats, Mask, Photo
from crackbench.data.dataset import Sample
from crackbench.data.load import load_set
from crackbench.inference import Calibration, PostProcessing, along_centreline
from crackbench.io.files import spread
from crackbench.io.photos import read_photo
from crackbench.metrics.centrelines import CLIOU_TOLERANCE_PX
from crackbench.plugins.registry import registry
from crackbench.scoring import choose, network_cases
from open_data.folders import Pair

DESIGN_SETS = ("deepcrack", "uavcrack", "uav75", "crack500", "shadowcrack", "gaps384")
"""Their training and validation photos choose settings. No weight learns from them."""
PIXELS_EACH = 5_000_000
BINS = 12


def walls(public: Path, *, held_out: bool) -> list[Path]:
    """Return the half of the crack-free walls that chose settings, or the other half."""
    photos = sorted((public / "crack-free").glob("*.jpg"))
    return [
        p for p in photos if (int(re.findall(r"\d+", p.name)[0]) // 2 % 6 in (1, 3, 4)) == held_out
    ]


def rated_points(model: LoadedModel, photo: Photo, label: Mask) -> tuple[Mask, Floats, Mask]:
    """Return a photo's mask, the score of each point of its centreline, and which are right."""
    scores = model.predict(photo, scores=True)
    mask = model.post_processing.apply(scores)
    graph = CrackMask(mask).centreline.graph
    pixels = graph.points[graph.paths]
    right = CrackMask(label).within(CLIOU_TOLERANCE_PX).holds(pixels)
    return mask, along_centreline(scores, pixels, graph.offsets), right


def calibrate(model: LoadedModel, public: Path) -> Calibration:
    """Return the rising curve that fits a model's scores best."""
    rated = [rated_points(model, *pair)[1:] for pair in _design_pairs(public)]
    scores, right = map(np.concatenate, zip(*rated, strict=True))
    edges = np.linspace(model.threshold, 1, BINS + 1)[1:-1]
    bins = np.unique(np.digitize(scores, edges), return_inverse=True)[1]
    counts = np.bincount(bins)
    shares = isotonic_regression(np.bincount(bins, right) / counts, weights=counts).x
    return Calibration(_rounded(np.bincount(bins, scores) / counts), _rounded(shares))


def choose_post_processing(model: LoadedModel, public: Path) -> PostProcessing:
    """Return what gives the lowest mean ``crack_error`` over the sets."""
    sets = list(_design_samples(public))
    cases = network_cases(model.network, model.tiling, [each for own in sets for each in own])
    kept = [replace(each, read_prediction=cache(each.read_prediction)) for each in cases]
    by, sizes = registry().metrics["crack_error"], [len(own) for own in sets]
    return choose(kept, by, groups=sizes).post_processing


def _design_samples(public: Path) -> Iterator[list[Sample]]:
    for name in DESIGN_SETS:
        dataset = load_set(public / name, 255 if name == "uav75" else None)
        samples = [*dataset.val, *dataset.train]
        yield spread(samples, PIXELS_EACH // int(np.prod(samples[0].size)))


def _design_pairs(public: Path) -> Iterator[Pair]:
    for sample in chain.from_iterable(_design_samples(public)):
        yield sample.read_photo(), sample.read_mask()
    for photo in map(read_photo, walls(public, held_out=False)):
        yield photo, np.zeros(photo.shape[:2], bool)


def _rounded(values: Iterable[float]) -> tuple[float, ...]:
    return tuple(round(float(value), 3) for value in values)
