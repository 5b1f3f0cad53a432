"""Metrics that count pixels. None of them needs a skeleton."""

import numpy as np
from numpy.typing import ArrayLike

from crackbench.arrays import Floats
from crackbench.metrics.formulas import harmonic_mean, ratio, share
from crackbench.metrics.matching import THRESHOLDS
from crackbench.metrics.pair import Pair


def _iou(hit: ArrayLike, invented: ArrayLike, missed: ArrayLike) -> Floats:
    """Two empty masks agree wholly."""
    return ratio(hit, np.add(hit, np.add(invented, missed)), 1.0)


def _dice(hit: ArrayLike, invented: ArrayLike, missed: ArrayLike) -> Floats:
    return _iou(np.multiply(2, hit), invented, missed)


def f1_counts(pair: Pair) -> tuple[int, int, int]:
    """Return the pixels hit, invented and missed."""
    return pair.pixels[:3]


def dice(pair: Pair) -> float:
    """Return twice the common area over the sum of both areas."""
    return float(_dice(*f1_counts(pair)))


def iou(pair: Pair) -> float:
    """Return the common area over the joint area."""
    return float(_iou(*f1_counts(pair)))


def pixel_accuracy(pair: Pair) -> float:
    """Return the share of all pixels that are right."""
    return (pair.pixels.hit + pair.pixels.clear) / pair.label.mask.size


def precision(pair: Pair) -> float | None:
    """Return the share of predicted pixels that are crack."""
    return share(pair.pixels.hit, pair.prediction.area)


def recall(pair: Pair) -> float | None:
    """Return the share of crack pixels that are predicted."""
    return share(pair.pixels.hit, pair.label.area)


def pooled_dice(counts: Floats) -> Floats:
    """Return Dice from hit, invented and missed along the last axis."""
    return _dice(*np.moveaxis(counts, -1, 0))


def pooled_iou(counts: Floats) -> Floats:
    """Return IoU from hit, invented and missed along the last axis."""
    return _iou(*np.moveaxis(counts, -1, 0))


def tolerant_counts(pair: Pair, tolerance_px: float) -> tuple[int, int, int, int]:
    """Return the predicted pixels near the label and all of them, then the same for the label."""
    prediction, label = pair.prediction, pair.label
    right = prediction.bitmap.count_common(label.within(tolerance_px))
    found = label.bitmap.count_common(prediction.within(tolerance_px))
    return right, prediction.area, found, label.area


def pooled_tolerant_f1(counts: Floats) -> Floats:
    """Return the harmonic mean of the two shares that ``tolerant_counts`` gives."""
    right, predicted, found, true = np.moveaxis(counts, -1, 0)
    return harmonic_mean(ratio(right, predicted, 1.0), ratio(found, true, 1.0))


def dice_by_threshold(pair: Pair) -> list[float]:
    """Return the image's F1 at each threshold."""
    return list(map(float, _dice(*pair.pixels_by_threshold[:3])))


def best_dice(pair: Pair) -> float:
    """Return the image's F1 at its own best threshold."""
    return max(dice_by_threshold(pair))


def mean_iou_by_threshold(pair: Pair) -> list[float]:
    """Return the mean of the crack's IoU and the background's at each threshold."""
    hit, invented, missed, clear = pair.pixels_by_threshold
    return list(map(float, (_iou(hit, invented, missed) + _iou(clear, invented, missed)) / 2))


def at_best_threshold(figures: Floats) -> Floats:
    """Return the best of a set's figures, one for each threshold along the last axis."""
    return np.asarray(figures.max(axis=-1))


def f1_counts_by_threshold(pair: Pair) -> list[float]:
    """Return the pixels hit, invented and missed at each threshold in turn."""
    return list(map(float, pair.pixels_by_threshold[:3].T.ravel()))


def pooled_best_dice(counts: Floats) -> Floats:
    """Return the pooled F1 at the threshold that is best for the whole set."""
    return at_best_threshold(pooled_dice(counts.reshape(*counts.shape[:-1], len(THRESHOLDS), 3)))
