"""The scores that join width and tips in one figure."""

from collections.abc import Callable

import numpy as np

from crackbench.metrics.formulas import WIDTH_WEIGHT, bounded_error, harmonic_mean, weigh
from crackbench.metrics.matching import TOLERANCE_PX
from crackbench.metrics.pair import Pair

Error = Callable[[Pair], float | None]

BREAK_WEIGHT = 0.1  # a gap in a found crack makes two false tips, and recall has charged for it
PRIOR_TIPS = 2.0  # with few tips or none, the tip error leans on the width error


def weighted(pair: Pair, width_error: Error, tip_error: Error, width_weight: float) -> float | None:
    """Return the paper's weighted score, where both of its errors are defined."""
    width, tip = width_error(pair), tip_error(pair)
    return None if width is None or tip is None else weigh(width, tip, width_weight)


def crack_error(pair: Pair, width_weight: float = WIDTH_WEIGHT) -> float:
    """Return 100 less the percentage of crack found, discounted for wrong widths and tips.

    Against a label without width, only the centreline and the places of the tips count.
    """
    if not (pair.prediction.area and pair.label.area):
        return 0.0 if pair.prediction.area == pair.label.area else 100.0
    found = float(harmonic_mean(_precision(pair), pair.along_label.covered_share))
    if not found:
        return 100.0
    width_error = _width_error(pair) if pair.label_has_width else 0.0
    return 100 * (1 - found * (1 - weigh(width_error, _tip_error(pair, width_error), width_weight)))


def _precision(pair: Pair) -> float:
    centreline = pair.along_prediction.covered_share
    if not pair.label_has_width:
        return centreline
    # A large false blob has a short skeleton, so its pixels are counted too.
    near = pair.prediction.bitmap.count_common(pair.label.within(TOLERANCE_PX))
    return min(centreline, near / pair.prediction.area)


def _width_error(pair: Pair) -> float:
    total = length = 0.0
    for along in (pair.along_label, pair.along_prediction):
        total += (bounded_error(along.widths, along.other_widths) * along.covered_lengths).sum()
        length += along.covered_lengths.sum()
    return float(total / length)


def _tip_error(pair: Pair, width_error: float) -> float:
    pairs, true = pair.tip_pairs, len(pair.label.tips)
    paired = len(pairs.true)
    radius_error = 0.0
    if pair.label_has_width:
        radius_error = float(bounded_error(pairs.predicted_radii, pairs.true_radii).sum())
    breaks = BREAK_WEIGHT * count_breaks(pair)
    charged = 2 * radius_error + (true - paired) + breaks + PRIOR_TIPS * width_error
    return charged / (true + paired + breaks + PRIOR_TIPS)


def count_breaks(pair: Pair) -> int:
    """Count the unpaired predicted tips on the label. Precision charges for those off it."""
    apexes = pair.prediction.centreline.ends.tips.apexes
    on_label = pair.label.within(TOLERANCE_PX).holds(np.rint(apexes).astype(np.intp))
    on_label[pair.tip_pairs.predicted] = False
    return int(np.count_nonzero(on_label))
