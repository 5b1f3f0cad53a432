"""What in a prediction answers to what in its label: pixels, centreline points and tips."""

from typing import NamedTuple

import numpy as np

from crackbench.arrays import Floats, Mask, ScoreMap
from crackbench.geometry import CrackMask
from crackbench.geometry.centreline import Flags, Indices
from crackbench.geometry.lazy import lazy, read_only
from crackbench.geometry.pairing import pair_points

TOLERANCE_PX = 3.0  # a crack this near is the same crack, as far as a label can tell
TIP_REACH_PX = 10.0
TIP_REACH_HALF_WIDTHS = 4.0  # where a wide crack stops is less sure
THRESHOLDS = (np.arange(100) / 100).astype(np.float32)


class PixelCounts(NamedTuple):
    """True positives, false positives, false negatives and true negatives."""

    hit: int
    invented: int
    missed: int
    clear: int


def count_pixels(prediction: CrackMask, label: CrackMask) -> PixelCounts:
    """Count the pixels of each kind."""
    hit = prediction.bitmap.count_common(label.bitmap)
    invented = prediction.area - hit
    return PixelCounts(hit, invented, label.area - hit, label.mask.size - label.area - invented)


def count_by_threshold(scores: ScoreMap | Mask, label: CrackMask) -> Floats:
    """Return the four pixel counts, as rows, with a column for each threshold."""

    def count_above(where: Mask) -> Indices:
        ordered = np.sort(scores[where].astype(np.float32))
        return len(ordered) - np.searchsorted(ordered, THRESHOLDS, side="right")

    hit, invented = count_above(label.mask), count_above(~label.mask & (scores > 0))
    clear = label.mask.size - label.area - invented
    return np.array([hit, invented, label.area - hit, clear], float)


class Coverage:
    """One mask's skeleton points, held against the other mask."""

    def __init__(self, own: CrackMask, other: CrackMask) -> None:
        self._own, self._other = own, other
        self.widths = own.widths
        self.lengths = own.centreline.lengths

    @lazy
    def covered(self) -> Flags:
        """Whether the other mask comes within the tolerance of each point."""
        return read_only(self._other.within(TOLERANCE_PX).holds(self._own.points))

    @lazy
    def covered_lengths(self) -> Floats:
        """Each point's length where it is covered, and 0 elsewhere."""
        return read_only(self.lengths * self.covered)

    @property
    def covered_share(self) -> float:
        """The share of the centreline's length that is covered. There must be a centreline."""
        return float(self.covered_lengths.sum() / self.lengths.sum())

    @lazy
    def other_widths(self) -> Floats:
        """The width at the other skeleton's nearest point, however far. There must be one."""
        return read_only(self._other.widths[self._other.nearest_points(self._own)])


class TipPairs(NamedTuple):
    """Paired tips, as indices into each mask's ``tips``, with their radii in px."""

    predicted: Indices
    true: Indices
    predicted_radii: Floats
    true_radii: Floats


def pair_tips(prediction: CrackMask, label: CrackMask) -> TipPairs:
    """Pair the tips one to one, each within reach of the label's."""
    found, wanted = prediction.centreline.ends.tips, label.centreline.ends.tips
    reaches = np.maximum(TIP_REACH_PX, TIP_REACH_HALF_WIDTHS * wanted.half_widths)
    true, predicted = pair_points(wanted.apexes, reaches, found.apexes)
    radii = read_only(found.radii[predicted]), read_only(wanted.radii[true])
    return TipPairs(read_only(predicted), read_only(true), *radii)
