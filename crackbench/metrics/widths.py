"""Metrics of the crack's width."""

import math
from typing import NamedTuple

from crackbench.arrays import Floats
from crackbench.geometry import CrackMask
from crackbench.geometry.centreline import Flags
from crackbench.metrics.formulas import mean, percent_error, share, signed_error
from crackbench.metrics.pair import Pair


class WidthBand(NamedTuple):
    """True widths from ``low_px`` up to, but without, ``high_px``."""

    name: str
    low_px: float
    high_px: float

    def holds(self, widths: Floats) -> Flags:
        """Return which widths are in the band."""
        slack = 1e-6  # a crack of exactly 2 px must not change bands with the rounding of a mean
        return (widths >= self.low_px - slack) & (widths < self.high_px - slack)


WIDTH_BANDS = (
    WidthBand("under_2px", 0, 2),
    WidthBand("2_to_5px", 2, 5),
    WidthBand("5_to_10px", 5, 10),
    WidthBand("over_10px", 10, math.inf),
)


def ecwi(pair: Pair) -> float | None:
    """Return the mean width error over the predicted skeleton, in percent."""
    along = pair.along_prediction
    return mean(percent_error(along.widths, along.other_widths)) if pair.widths_compare else None


def width_bias(pair: Pair) -> float | None:
    """Return ECWI with its sign: above 0 where the prediction is too wide."""
    along = pair.along_prediction
    return mean(signed_error(along.widths, along.other_widths)) if pair.widths_compare else None


def predicted_width(pair: Pair) -> float | None:
    """Return the predicted cracks' mean width, in px."""
    return _mean_width(pair.prediction)


def true_width(pair: Pair) -> float | None:
    """Return the labelled cracks' mean width, in px."""
    return _mean_width(pair.label) if pair.label_has_width else None


def _mean_width(crack: CrackMask) -> float | None:
    lengths = crack.centreline.lengths
    return share(float((crack.widths * lengths).sum()), float(lengths.sum()))


def band_recall(pair: Pair, band: WidthBand) -> tuple[float, float] | None:
    """Return the length found of the label's centreline in a band, and all its length there."""
    if not pair.label_has_width:
        return None
    along = pair.along_label
    inside = band.holds(along.widths)
    length = float(along.lengths[inside].sum())
    return (float(along.covered_lengths[inside].sum()), length) if length else None


def band_width_error(pair: Pair, band: WidthBand) -> tuple[float, float] | None:
    """Return the width error summed along the crack found in a band, and that crack's length."""
    if not pair.widths_compare:
        return None
    along = pair.along_label
    inside = band.holds(along.widths) & along.covered
    lengths = along.lengths[inside]
    if not len(lengths):
        return None
    errors = percent_error(along.other_widths[inside], along.widths[inside])
    return float((errors * lengths).sum()), float(lengths.sum())
