"""Metrics of the crack's tips."""

from crackbench.metrics.formulas import mean, percent_error
from crackbench.metrics.pair import Pair


def tcre(pair: Pair) -> float | None:
    """Return the mean error of the tip radius over paired tips, in percent."""
    if not pair.label_has_width:
        return None
    return mean(percent_error(pair.tip_pairs.predicted_radii, pair.tip_pairs.true_radii))


def label_tips(pair: Pair) -> int:
    """Return the number of the label's tips."""
    return len(pair.label.tips)


def paired_tips(pair: Pair) -> int:
    """Return the number of tips that TCRE rests on."""
    return len(pair.tip_pairs.true)


def tips_found(pair: Pair) -> tuple[int, int] | None:
    """Return the label's tips that are paired, and all of them."""
    return (paired_tips(pair), label_tips(pair)) if pair.label.tips else None


def tips_invented(pair: Pair) -> tuple[int, int] | None:
    """Return the predicted tips that are not paired, and all of them."""
    predicted = len(pair.prediction.tips)
    return (predicted - paired_tips(pair), predicted) if predicted else None


def predicted_tip_radius(pair: Pair) -> float | None:
    """Return the mean radius of the predicted tips, in px."""
    return mean(pair.prediction.centreline.ends.tips.radii)


def true_tip_radius(pair: Pair) -> float | None:
    """Return the mean radius of the label's tips, in px."""
    return mean(pair.label.centreline.ends.tips.radii) if pair.label_has_width else None
