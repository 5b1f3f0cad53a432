"""A prediction with its label: what every metric is given."""

from dataclasses import KW_ONLY, dataclass

from crackbench.arrays import Floats, ScoreMap
from crackbench.errors import CrackbenchError
from crackbench.geometry import CrackMask
from crackbench.geometry.lazy import lazy, read_only
from crackbench.metrics.matching import (
    Coverage,
    PixelCounts,
    TipPairs,
    count_by_threshold,
    count_pixels,
    pair_tips,
)


@dataclass(frozen=True, eq=False)
class Pair:
    """One image's prediction and label. What several metrics need is computed once, on first use.

    >>> import numpy as np
    >>> pair = Pair(CrackMask(np.eye(8, dtype=bool)), CrackMask(np.ones((8, 8), bool)))
    >>> pair.prediction.area, pair.label.area
    (8, 64)

    Attributes:
        prediction: The predicted mask.
        label: The true mask.
        name: The image's name.
        scores: The grey prediction that the mask was cut from, if there is one.
        mm_per_px: The photo's scale, if it is known. Metrics stay in px.
        label_has_width: False for a label drawn as a line, whose width means nothing.
    """

    prediction: CrackMask
    label: CrackMask
    _: KW_ONLY
    name: str = ""
    scores: ScoreMap | None = None
    mm_per_px: float | None = None
    label_has_width: bool = True

    def __post_init__(self) -> None:
        wanted = self.label.mask.shape
        for found in (self.prediction.mask, self.scores):
            if found is not None and found.shape != wanted:
                turned = ", its transpose" if found.shape == wanted[::-1] else ""
                raise CrackbenchError(
                    f"{self.name or 'The image'} has a prediction of shape {found.shape} and a "
                    f"label of shape {wanted}{turned}. Predict at the label's size and orientation."
                )
        if self.scores is not None:
            object.__setattr__(self, "scores", read_only(self.scores.view()))

    @lazy
    def pixels(self) -> PixelCounts:
        """The pixels that the two masks agree and disagree on."""
        return count_pixels(self.prediction, self.label)

    @lazy
    def pixels_by_threshold(self) -> Floats:
        """Those four counts × the thresholds 0, 0.01 … 0.99 of the scores, or else of the mask."""
        scores = self.prediction.mask if self.scores is None else self.scores
        return read_only(count_by_threshold(scores, self.label))

    @lazy
    def along_prediction(self) -> Coverage:
        """The label as seen from each point of the predicted skeleton."""
        return Coverage(self.prediction, self.label)

    @lazy
    def along_label(self) -> Coverage:
        """The prediction as seen from each point of the label's skeleton."""
        return Coverage(self.label, self.prediction)

    @lazy
    def tip_pairs(self) -> TipPairs:
        """The label's tips that have a predicted tip, and those predicted tips."""
        return pair_tips(self.prediction, self.label)

    @property
    def widths_compare(self) -> bool:
        """Whether both masks hold a crack, and the label's width is a true one."""
        return self.label_has_width and self.label.area > 0 and self.prediction.area > 0
