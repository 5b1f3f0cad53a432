"""Whether a set of predictions holds masks or grey scores, and which way round."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from crackbench.arrays import ScoreMap
from crackbench.discovery.census import FAINT, MIDDLE
from crackbench.discovery.classes import asked_for
from crackbench.discovery.encoding import (
    MOST_CRACK,
    WHITES,
    Censuses,
    Encoding,
    are_jpeg_numbers,
    brightness,
    classes,
    cut_shades,
    is_shaded,
    label_encoding,
    level_totals,
    value_totals,
)
from crackbench.errors import CrackbenchError
from crackbench.io.files import some
from crackbench.io.rasters import Raster, are_logits, full_scale, sigmoid

PLAINLY_INVERTED = 0.95  # no model worth scoring calls this much of a set crack
MOST_RINGING = 0.1  # the share of a JPEG mask's marks that compression leaves at mid grey


@dataclass(frozen=True)
class ScoreScale:
    """How stored numbers become scores from 0 to 1. Logits have no ``full`` value."""

    full: float | None
    inverted: bool = False

    @property
    def description(self) -> str:
        """The scale in words."""
        scale = "logits" if self.full is None else f"grey scores from 0 to {self.full:g}"
        return f"{scale}, {'low' if self.inverted else 'high'} on the crack"

    def decode(self, raster: Raster) -> ScoreMap:
        """Return a raster's scores, high on the crack."""
        numbers = (raster.levels if raster.fine is None else raster.fine).astype(np.float32)
        if self.full is None:
            return sigmoid(-numbers if self.inverted else numbers)
        if self.inverted:
            np.subtract(self.full, numbers, out=numbers)
        numbers /= np.float32(self.full)
        return numbers if raster.fine is None else numbers.clip(0, 1, out=numbers)


def check_one_scale(what: str, low: float, high: float) -> None:
    """Refuse scores that hold no crack as they are read, but would on another common scale."""
    if low >= 0 and 50 < high <= 100:
        other, mend, read = "percentages", "Divide them by 100", "faint scores from 0 to 255"
    elif low < np.log(0.5) < high <= 0:
        other, mend, read = "log-probabilities", "Take their exp", "logits that find no crack"
    else:
        return
    raise CrackbenchError(
        f"The scores in {what} run from {low:.3g} to {high:.3g}, and may be {other}. {mend}, and "
        f"keep them as floats. If they are {read}, give --threshold."
    )


def prediction_encoding(
    masks: Censuses,
    labels: Encoding,
    crack_value: str | None,
    dark_on_labels: Callable[[], bool],
) -> Encoding | ScoreScale:
    """Decide what a set of predictions holds.

    Args:
        masks: Every prediction of the set.
        labels: The labels' encoding, which settles what a blank set means.
        crack_value: The user's choice among several classes.
        dark_on_labels: Tells whether predictions are darker on the labelled cracks than off them.
            It is asked only where a set could be black on white or a model that sees crack
            nearly everywhere.
    """

    def inverted(bright_share: float, picture: bool) -> bool:
        # Class numbers and probabilities are taken at their word, unless the labels gainsay them.
        plainly = picture and bright_share > PLAINLY_INVERTED
        return plainly or (bright_share > MOST_CRACK and dark_on_labels())

    def scale() -> ScoreScale:
        low = min(mask.span[0] for mask in masks.values())
        high = max(mask.span[1] for mask in masks.values())
        exact = any(mask.fractional for mask in masks.values())
        full = None if are_logits(low, high) else full_scale(high if exact else max(high, 255))
        return ScoreScale(
            full, low < high and inverted(bright / levels.sum(), high > 2 and low >= 0)
        )

    if are_jpeg_numbers(masks):
        raise CrackbenchError(
            f"{some(masks, 3)} hold class numbers saved as JPEG, which erases thin cracks and "
            "invents others. Save the predictions again as PNG."
        )
    levels = level_totals(masks)
    bright = levels[128:].sum()
    coloured = any(mask.coloured for mask in masks.values())
    if any(mask.fractional for mask in masks.values()) and not coloured:
        return scale()
    if is_shaded(masks):
        outward = levels[::-1] if 2 * bright > levels.sum() else levels
        crisp = outward[MIDDLE[0] : MIDDLE[1]].sum() <= MOST_RINGING * outward[MIDDLE[0] :].sum()
        jpeg_masks = crisp and outward[-1] and all(mask.lossy for mask in masks.values())
        return cut_shades(masks, crack_value) if coloured or jpeg_masks else scale()

    totals = value_totals(masks)
    dark, *marks = sorted(totals, key=brightness)
    if not marks:
        if brightness(dark) <= 0 or dark == labels.background or coloured:
            return classes((), dark, totals)
        return classes([dark], 0, totals) if dark in WHITES | labels.crack else scale()
    if len(marks) == 1:
        share = totals[marks[0]] / sum(totals.values())
        on_white = marks[0] in WHITES and share > MOST_CRACK
        # Two greys on one side of mid grey would be all crack, or none, if cut as scores.
        if not coloured and FAINT < brightness(dark) < 128 <= brightness(marks[0]) and not on_white:
            return scale()
        flipped = inverted(share, brightness(marks[0]) > FAINT or marks[0] == labels.background)
        return classes([dark], marks[0], totals) if flipped else classes(marks, dark, totals)
    named = crack_value is not None and asked_for(crack_value, [str(value) for value in totals])
    numbers = all(brightness(value) <= FAINT or value in WHITES for value in totals)
    if coloured or numbers or (named and len(totals) <= FAINT):
        return label_encoding(masks, crack_value)
    return scale()
