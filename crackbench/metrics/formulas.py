"""The arithmetic that several metrics share."""

import numpy as np
from numpy.typing import ArrayLike

from crackbench.arrays import Floats

WIDTH_WEIGHT = 0.4  # the paper's, from a bridge rating code; the tips take the rest


def signed_error(predicted: ArrayLike, true: ArrayLike) -> Floats:
    """Return the paper's formula 1, (predicted - true) / true, in percent."""
    return np.asarray(np.subtract(predicted, true) / true * 100)


def percent_error(predicted: ArrayLike, true: ArrayLike) -> Floats:
    """Return the size of the signed error, so that too wide and too narrow do not cancel."""
    return np.abs(signed_error(predicted, true))


def bounded_error(one: Floats, other: Floats) -> Floats:
    """Return 1 - min/max: from 0 to 1, and the same for half the size as for double."""
    errors: Floats = 1 - np.minimum(one, other) / np.maximum(one, other)
    return errors


def weigh(width_error: float, tip_error: float, width_weight: float = WIDTH_WEIGHT) -> float:
    """Return the paper's weighted mean of a width error and a tip error."""
    return width_weight * width_error + (1 - width_weight) * tip_error


def harmonic_mean(precision: Floats | float, recall: Floats | float) -> Floats:
    """Return the F score, which is 0 where both are."""
    return ratio(2 * precision * recall, precision + recall, 0.0)


def mean(values: Floats) -> float | None:
    """Return the mean, which is undefined for no values."""
    return float(values.sum() / len(values)) if len(values) else None


def share(part: float, whole: float) -> float | None:
    """Return part / whole, which is undefined for a whole of nothing."""
    return part / whole if whole else None


def ratio(part: ArrayLike, whole: ArrayLike, if_nothing: float) -> Floats:
    """Return part / whole for arrays, with a given value where the whole is 0."""
    out = np.full(np.shape(whole), if_nothing)
    np.divide(part, whole, out=out, where=np.not_equal(whole, 0))
    return out


def pooled_share(counts: Floats) -> Floats:
    """Pool a metric whose images each give a part and a whole."""
    return ratio(counts[..., 0], counts[..., 1], np.nan)
