"""From a model's scores along a centreline to the chance that it is a real crack."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crackbench.arrays import Floats

DOUBTFUL_UNDER = 0.8
STRETCH_PX = 25  # a confidence holds for this much of a crack


@dataclass(frozen=True)
class Calibration:
    """The share of centreline that lay on a labelled crack, at each of some rising scores."""

    scores: tuple[float, ...]
    shares: tuple[float, ...]

    def apply(self, scores: NDArray[Any]) -> Floats:
        """Return the confidence at each score."""
        return np.asarray(np.interp(scores, self.scores, self.shares))


def along_centreline(
    scores: NDArray[Any], pixels: NDArray[np.intp], offsets: NDArray[np.intp]
) -> Floats:
    """Return the median score of the stretch round each point of some lines.

    Args:
        scores: Height × width.
        pixels: The lines' rows and columns, one line after another.
        offsets: Where each line starts among them, and where the last one ends.
    """
    from scipy.ndimage import median_filter

    # A centreline may run a pixel beside the ridge of a thin crack's scores.
    beside = pixels[:, None] + np.indices((3, 3)).reshape(2, -1).T - 1
    rows, columns = np.moveaxis(beside.clip(0, np.subtract(scores.shape, 1)), 2, 0)
    along = np.asarray(scores[rows, columns].max(axis=1), float)
    for start, stop in pairwise(offsets):
        if size := min(STRETCH_PX, stop - start):
            along[start:stop] = median_filter(along[start:stop], size)
    return along
