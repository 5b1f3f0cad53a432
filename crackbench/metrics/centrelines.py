"""Metrics of where the crack runs and how far, whatever its width."""

import numpy as np

from crackbench.geometry import CrackMask
from crackbench.geometry.crack_mask import draw_points
from crackbench.metrics.formulas import harmonic_mean, percent_error
from crackbench.metrics.matching import values_at
from crackbench.metrics.pair import Pair

CLIOU_TOLERANCE_PX = 4.0  # OmniCrack30k's


def cldice(pair: Pair) -> float:
    """Return the harmonic mean of the shares of each skeleton that lie in the other mask."""
    prediction, label = pair.prediction, pair.label
    if not (prediction.area and label.area):
        return float(prediction.area == label.area)
    right = values_at(label.mask, prediction.unpruned.points)
    found = values_at(prediction.mask, label.unpruned.points)
    return float(harmonic_mean(*(np.count_nonzero(on) / len(on) for on in (right, found))))


def cliou_counts(pair: Pair) -> tuple[int, int, int]:
    """Return the label's skeleton pixels hit, the predicted ones invented, and those missed."""

    def count_near(own: CrackMask, other: CrackMask) -> tuple[int, int]:
        line = CrackMask(draw_points(other.unpruned.points, other.mask.shape))
        near = values_at(line.within(CLIOU_TOLERANCE_PX), own.unpruned.points)
        return int(near.sum()), int((~near).sum())

    hit, missed = count_near(pair.label, pair.prediction)
    return hit, count_near(pair.prediction, pair.label)[1], missed


def length_error(pair: Pair) -> float | None:
    """Return the error of the total crack length, in percent."""
    if not pair.label.area:
        return None
    return float(percent_error(pair.prediction.length, pair.label.length))
