"""What the numbers in arrays mean. It is never read from their type or from how much is crack."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from crackbench.arrays import Mask, ScoreMap
from crackbench.discovery.classes import EVERY_CLASS, asked_for
from crackbench.discovery.encoding import value_names
from crackbench.discovery.mask_stats import FAINT, mask_stats
from crackbench.discovery.score_scales import check_one_scale, score_scale
from crackbench.errors import CrackbenchError
from crackbench.io.files import some
from crackbench.io.masks import Encoding, ScoreScale
from crackbench.io.rasters import LARGEST, OVERSHOOT, Raster, crack_probability, raster_from_array

Image = NDArray[Any]


@dataclass
class ArrayReader:
    """Reads batch after batch, with one scale for all the predictions that it has seen.

    Attributes:
        crack_value: The crack's value, where arrays hold several classes.
        kind: What the user says that the predictions are.
        default_threshold: Whether one batch is a whole set, cut at a threshold that nobody chose.
    """

    crack_value: str | int | None = None
    kind: str | None = None
    default_threshold: bool = False
    _span: tuple[float, float] = (math.inf, -math.inf)
    _reading: ScoreScale | Literal["classes"] | None = None

    def label(self, image: Image, name: str = "The label") -> Mask:
        """Return the crack: the one value beside 0, or else the ``crack_value``."""
        if image.shape[2:] == (2,):
            image = crack_probability(image) > 0.5
        if image.ndim == 2 and (self.crack_value is None or image.dtype == np.bool_):
            marked, white = _marks(image)
            if white is not None and 0 <= white == round(white):
                return marked
        raster = raster_from_array(image, name)
        stats = mask_stats(raster)
        names, crack = value_names(values := stats.values()), values.keys() - {0}
        if stats.fractional or (self.crack_value is None and len(crack) > 1):
            raise CrackbenchError(
                f"{name} holds {'fractions' if stats.fractional else some(values, 8)}, so it is no "
                "plain mask. Give crack_value, or make it true on the crack."
            )
        if self.crack_value not in (None, EVERY_CLASS):
            parts = str(self.crack_value).split("+")
            crack = {names[each] for part in parts for each in asked_for(part, names)}
        return Encoding(tuple(crack)).decode(raster)

    def predictions(self, images: Sequence[Image]) -> list[Callable[[], Mask | ScoreMap]]:
        """Return a reader for each image, which gives a mask or scores from 0 to 1."""
        plain = [self._plain(image) for image in images]
        unsettled = [image for image, own in zip(images, plain, strict=True) if own is None]
        scale = self._decide(unsettled) if unsettled else None

        def read(image: Image, own: Mask | ScoreMap | None) -> Mask | ScoreMap:
            if own is not None:
                return own
            if isinstance(scale, ScoreScale):
                return scale.decode(Raster(image, fine=image))
            return self.label(image, "The prediction")

        return [partial(read, image, own) for image, own in zip(images, plain, strict=True)]

    def _plain(self, image: Image) -> Mask | ScoreMap | None:
        """Return what needs no scale: two classes, colours, and masks of 0 and white."""
        if image.shape[2:] == (2,):
            return _finite(crack_probability(image))
        if image.ndim == 3 or image.dtype == np.bool_:
            return self.label(image, "The prediction")
        if self.kind in ("logits", "black-on-white"):
            return None
        marked, white = _marks(image)
        return marked if white in (0, 1, 255, 65535) else None

    def _decide(self, images: Sequence[Image]) -> ScoreScale | Literal["classes"]:
        ends = _finite(np.array([(image.min(), image.max()) for image in images], np.float64))
        low, high = min(self._span[0], ends.min()), max(self._span[1], ends.max())
        reading: ScoreScale | Literal["classes"] = score_scale(low, high, self.kind)
        if self.kind is None and low >= 0 and high > 1 + OVERSHOOT:
            whole = all((image % 1 == 0).all() for image in images)
            named = self.crack_value is not None and all(len(np.unique(i)) <= FAINT for i in images)
            if whole and (named or high <= FAINT):
                reading = "classes"
            elif not whole and high <= 50:
                raise _unclear(f"run from {low:.3g} to {high:.3g}")
        if self.default_threshold and self.kind is None and reading != "classes":
            check_one_scale("the predictions", low, high)
        if self._reading not in (None, reading):
            raise _unclear(
                f"now run from {low:.3g} to {high:.3g}, unlike the batches scored so far"
            )
        self._span, self._reading = (low, high), reading
        return reading


def _marks(image: Image) -> tuple[Mask, float | None]:
    """Return where an image is not 0, and the value there if it is all one."""
    if image.dtype == np.bool_:
        return image, 1
    marked: Mask = image != 0
    white = image.flat[marked.argmax()]
    same = not white or np.count_nonzero(image == white) == np.count_nonzero(marked)
    return marked, float(white) if same and np.isfinite(white) else None


def _finite(numbers: Image) -> Image:
    if not -LARGEST <= numbers.min() <= numbers.max() <= LARGEST:
        raise CrackbenchError("The prediction holds NaN or infinite values. Give finite scores.")
    return numbers


def _unclear(what: str) -> CrackbenchError:
    return CrackbenchError(
        f"The predictions {what}, so their scale is not clear. "
        'Give prediction_kind="logits" or "probabilities".'
    )
