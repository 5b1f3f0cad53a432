"""How much of each crack is predicted in one piece."""

import numpy as np

import crackbench

EIGHT_NEIGHBOURS = np.ones((3, 3))


def continuity(pair: crackbench.Pair) -> float | None:
    """Return the share of true length that lies along each crack's best predicted piece."""
    from scipy import ndimage  # here, because every command imports this module

    label, prediction = pair.label, pair.prediction
    if not label.area:
        return None  # undefined: the image is left out of the mean
    if not prediction.area:
        return 0.0

    # For each point of the label's skeleton: the crack it is on, and the piece nearest to it.
    cracks = ndimage.label(label.mask, EIGHT_NEIGHBOURS)[0][tuple(label.points.T)]
    nearest = prediction.points[prediction.nearest_points(label)]
    pieces = ndimage.label(prediction.mask, EIGHT_NEIGHBOURS)[0][tuple(nearest.T)]

    along = pair.along_label
    couples, couple_of_point = np.unique([cracks, pieces], axis=1, return_inverse=True)
    lengths = np.bincount(couple_of_point.ravel(), along.lengths * along.covered)
    longest = np.zeros(cracks.max() + 1)
    np.maximum.at(longest, couples[0], lengths)
    return min(float(longest.sum() / along.lengths.sum()), 1.0)  # the two sums round differently


CONTINUITY = crackbench.Metric(
    name="continuity",
    measure=continuity,
    higher_is_better=True,
    version=1,  # raise it when the definition changes, and stored runs are measured again
    description="Share of each crack's length that is found in one piece",
)


@crackbench.hookimpl
def crackbench_metrics() -> list[crackbench.Metric]:
    """Offer the metric to crackbench."""
    return [CONTINUITY]
