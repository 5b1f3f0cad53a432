"""From scores to a mask: a threshold, an opening, a closing, and a floor on a region's area."""

from dataclasses import dataclass
from numbers import Real

import numpy as np

from crackbench.arrays import Mask, ScoreMap
from crackbench.errors import CrackbenchError


@dataclass(frozen=True)
class PostProcessing:
    """The paper's post-processing. A size of 0 leaves its step out.

    Attributes:
        threshold: A pixel whose score is above it is crack.
        opening: The side of the opening's square, in px. It erases every thinner crack.
        closing: The side of the closing's square, in px.
        min_area: Regions of fewer pixels are dropped.
        sure: Only pixels whose score is above this count towards that area. A doubtful stretch
            then stays if it joins a sure crack, and goes if it stands alone.
    """

    threshold: float = 0.5
    opening: int = 0
    closing: int = 0
    min_area: int = 0
    sure: float = 0

    def __post_init__(self) -> None:
        levels: dict[str, object] = {"The threshold": self.threshold, "sure": self.sure}
        for name, level in levels.items():
            if not (isinstance(level, Real) and 0 <= float(level) <= 1):
                raise CrackbenchError(f"{name} is {level!r}. Give a number from 0 to 1.")
        for name in ("opening", "closing", "min_area"):
            size = getattr(self, name)
            if not isinstance(size, int) or size < 0:
                raise CrackbenchError(f"{name} is {size!r}. Give a whole number, or 0 for none.")
            # A square of even side has no centre, and would shift the crack.
            if name != "min_area" and size and size % 2 == 0:
                raise CrackbenchError(f"{name} is {size}. Give an odd size, or 0 for none.")

    def apply(self, scores: ScoreMap | Mask) -> Mask:
        """Return the mask. A prediction that is a mask already skips the threshold."""
        mask = np.asarray(scores if scores.dtype == np.bool_ else scores > self.threshold, bool)
        if not (self.opening or self.closing or self.min_area or self.sure):
            return mask
        import cv2

        image = np.ascontiguousarray(mask).view(np.uint8)
        for step, side in ((cv2.MORPH_OPEN, self.opening), (cv2.MORPH_CLOSE, self.closing)):
            if side:
                image = np.asarray(cv2.morphologyEx(image, step, np.ones((side, side), np.uint8)))
        mask = image.astype(bool)
        if self.min_area or self.sure:
            regions = np.asarray(cv2.connectedComponents(image, connectivity=8)[1], np.int32)[mask]
            counts = np.bincount(regions, scores[mask] > self.sure if self.sure else None)
            mask[mask] = counts[regions] >= max(1, self.min_area)
        return mask

    def __str__(self) -> str:
        sizes = {"opening": self.opening, "closing": self.closing, "least area": self.min_area}
        steps = [f"{name} {size} px" for name, size in sizes.items() if size]
        steps += [f"sure above {self.sure:g}"] * bool(self.sure)
        return ", ".join([f"threshold {self.threshold:g}", *steps])
