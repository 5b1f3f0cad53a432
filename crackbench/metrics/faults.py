"""Figures that each show one way of going wrong, which ``crack_error`` mixes."""

import numpy as np

from crackbench.arrays import Floats
from crackbench.metrics.combined import count_breaks
from crackbench.metrics.formulas import pooled_share
from crackbench.metrics.pair import Pair

BREAKS_PER_PX = 1000


def length_found(pair: Pair) -> float | None:
    """Return the share of the label's centreline that the prediction comes near."""
    return pair.along_label.covered_share if pair.label.area else None


def length_invented(pair: Pair) -> float:
    """Return the share of the predicted centreline that is far from any crack."""
    return 1 - pair.along_prediction.covered_share if pair.prediction.area else 0.0


def false_length(pair: Pair) -> float:
    """Return the length of the predicted centreline that is far from any crack, per megapixel."""
    if not pair.prediction.area:
        return 0.0
    length = float(pair.along_prediction.lengths.sum())
    return length * length_invented(pair) / (pair.label.mask.size / 1e6)


def log_width_ratio(pair: Pair) -> tuple[float, float] | None:
    """Return log(predicted / true width) summed along the crack found, and that crack's length."""
    if not (pair.widths_compare and (lengths := pair.along_label.covered_lengths).any()):
        return None
    ratios = pair.along_label.other_widths / pair.along_label.widths
    return float((np.log(ratios) * lengths).sum()), float(lengths.sum())


def log_tip_ratio(pair: Pair) -> tuple[float, int] | None:
    """Return log(predicted / true radius) summed over the paired tips, and their number."""
    tips = pair.tip_pairs
    if not (pair.label_has_width and len(tips.true)):
        return None
    return float(np.log(tips.predicted_radii / tips.true_radii).sum()), len(tips.true)


def pooled_ratio(counts: Floats) -> Floats:
    """Pool a ratio as a geometric mean, in which double and half cancel."""
    return np.exp(pooled_share(counts))


def breaks(pair: Pair) -> tuple[float, float] | None:
    """Return the false ends on the crack found, and its length in thousands of px."""
    length = float(pair.along_label.covered_lengths.sum())
    return (count_breaks(pair), length / BREAKS_PER_PX) if length else None
