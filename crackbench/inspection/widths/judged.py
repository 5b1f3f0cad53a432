"""The one width that a limit is held against."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from crackbench.arrays import Floats
from crackbench.inspection.widths.along import Widths

# None of these depends on a width, so widening a crack can only raise the result.
WIDEST_SHARE = 0.05  # of the length, which may be wider than the crack is judged to be
SPALL_PX = 20  # so much may be wider in any case,
MOST_SPALLED_SHARE = 0.2  # up to this share of a short crack
STRETCH_PX = 50  # a width that holds for longer, within twice this length, counts in any network


class JudgedWidth(NamedTuple):
    """A crack's width for a verdict, and the interval that holds the true one."""

    width: float
    low: float
    high: float


def judged_width(branches: Sequence[Widths], lengths_px: Sequence[Floats]) -> JudgedWidth:
    """Return the width that a crack is judged by, in its branches' unit. Widening never lowers it.

    It is the width that 95% of the length stays within, or that of the widest sustained stretch if
    that is more. A spall or a crossing is too short to count.

    Args:
        branches: Each branch's widths.
        lengths_px: For each branch, the length that each point stands for.
    """
    weights = np.concatenate(lengths_px) + 1e-9  # a crack may have no length
    share = float(np.clip(SPALL_PX / weights.sum(), WIDEST_SHARE, MOST_SPALLED_SHARE))
    sizes = np.concatenate(branches, axis=1, dtype=float)
    judged = np.quantile(sizes, 1 - share, axis=1, weights=weights, method="inverted_cdf")
    for branch, lengths in zip(branches, lengths_px, strict=True):
        if lengths.sum() > STRETCH_PX:
            reached = np.cumsum(lengths)
            each_px = np.searchsorted(reached, np.arange(0.5, reached[-1]))
            judged = np.maximum(judged, [_sustained(part[each_px]) for part in branch])
    return JudgedWidth(*judged.tolist())


def _sustained(widths: Floats) -> float:
    from crackbench.inspection.widths.running import running_median

    padded = np.concatenate([widths, np.zeros(STRETCH_PX)])
    return float(running_median(padded, np.array([0, len(padded)]), STRETCH_PX).max())
