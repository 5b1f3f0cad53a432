"""Metrics of where the crack runs and how far, whatever its width."""

from crackbench.metrics.formulas import harmonic_mean, percent_error
from crackbench.metrics.pair import Pair

CLIOU_TOLERANCE_PX = 4.0  # OmniCrack30k's


def cldice(pair: Pair) -> float:
    """Return the harmonic mean of the shares of each skeleton that lie in the other mask."""
    prediction, label = pair.prediction, pair.label
    if not (prediction.area and label.area):
        return float(prediction.area == label.area)
    right = prediction.thinned.count_common(label.bitmap) / prediction.thinned.count()
    found = label.thinned.count_common(prediction.bitmap) / label.thinned.count()
    return float(harmonic_mean(right, found))


def cliou_counts(pair: Pair) -> tuple[int, int, int]:
    """Return the label's skeleton pixels hit, the predicted ones invented, and those missed."""
    predicted, true = pair.prediction.thinned, pair.label.thinned
    hit = true.count_common(predicted.dilated(CLIOU_TOLERANCE_PX))
    right = predicted.count_common(true.dilated(CLIOU_TOLERANCE_PX))
    return hit, predicted.count() - right, true.count() - hit


def length_error(pair: Pair) -> float | None:
    """Return the error of the total crack length, in percent."""
    if not pair.label.area:
        return None
    return float(percent_error(pair.prediction.length, pair.label.length))
