"""What the values of a set of predictions mean. Their labels have no part in it."""

import math

from msgspec.structs import replace

from crackbench.discovery.classes import asked_for
from crackbench.discovery.contents import look_of
from crackbench.discovery.crack_choice import Discovery
from crackbench.discovery.encoding import (
    MOST_CRACK,
    WHITES,
    Masks,
    brightness,
    cut_shades,
    describe_masks,
    is_shaded,
    label_encoding,
    level_totals,
    refuse_jpeg_numbers,
    value_totals,
)
from crackbench.discovery.label_files import is_raster
from crackbench.discovery.mask_stats import FAINT
from crackbench.discovery.predicted_shapes import predicted_classes
from crackbench.discovery.spec import DatasetSpec
from crackbench.errors import CrackbenchError
from crackbench.io.files import IMAGE_SUFFIXES, some
from crackbench.io.masks import Encoding, ScoreScale
from crackbench.io.rasters import OVERSHOOT, full_scale

KINDS = ("probabilities", "logits", "black-on-white")
"""What a user may say that predictions are. A mask that is white on black is probabilities."""
LEAST_BACKGROUND = 0.9  # no model worth scoring calls this much of a set crack


def check_kind(kind: str | None) -> None:
    """Refuse a kind of prediction that does not exist."""
    if kind not in (None, *KINDS):
        raise CrackbenchError(f"Predictions cannot be {kind}. Choose from {some(KINDS)}.")


def score_scale(low: float, high: float, kind: str | None = None) -> ScoreScale:
    """Return the scale of scores from their range in a whole set."""
    # Resizing carries probabilities a little past either end.
    beyond = low < 0 and (high > 1 + OVERSHOOT or -low > OVERSHOOT * high)
    logits = beyond if kind is None else kind == "logits"
    return ScoreScale(None if logits else full_scale(high), inverted=kind == "black-on-white")


def check_one_scale(what: str, low: float, high: float) -> None:
    """Refuse scores that hold no crack as they are read, but would on another common scale."""
    if low >= 0 and 50 < high <= 100:
        other, fix, read = "percentages", "Divide them by 100", "faint scores from 0 to 255"
    elif low < math.log(0.5) < high <= 0:
        other, fix, read = "log-probabilities", "Take their exp", "logits that find no crack"
    else:
        return
    raise CrackbenchError(
        f"The scores in {what} run from {low:.3g} to {high:.3g}, and may be {other}. {fix}, and "
        f"keep them as floats. If they are {read}, give --threshold."
    )


def with_scale(
    spec: DatasetSpec,
    discovery: Discovery,
    kind: str | None,
    asked: str | None,
    *,
    default_threshold: bool,
) -> DatasetSpec:
    """Return a spec that says what its predictions' values mean.

    ``kind`` is what the user says that they are, ``asked`` the class that is crack among them,
    and ``default_threshold`` that nobody chose a threshold.
    """
    masks, findings = (
        discovery.files.all_stats(p.prediction for p in spec.pairs),
        discovery.findings,
    )
    if not any(is_raster(pair.prediction) for pair in spec.pairs):
        return replace(spec, predicted_classes=predicted_classes(spec, discovery, asked))
    if not masks or (spec.predictions and not (kind or asked)):
        return spec
    meaning = _meaning(masks, asked or discovery.asked, kind, default_threshold)
    if isinstance(meaning, Encoding):
        findings.note(f"the predictions are {describe_masks(meaning, masks)}")
        if value_totals(masks).keys() <= set(meaning.crack):
            fix = "If they are empty masks, give --prediction-kind black-on-white."
            findings.problem("all_crack", "nothing but crack in {prediction}", masks, fix)
    else:
        scale = f"grey scores from 0 to {meaning.full:g}" if meaning.full else "logits"
        findings.note(
            f"the predictions are {scale}, {'low' if meaning.inverted else 'high'} on the crack"
        )
        highest = max(mask.span[1] for mask in masks.values())
        if not meaning.inverted and highest <= (meaning.full or 0) / 2:
            what = (
                f"the highest score is only {highest / (meaning.full or 1):.2g} in {{prediction}}"
            )
            findings.problem(
                "faint", what, masks, f"If they are not {scale}, save them as probabilities."
            )
    if (isinstance(meaning, ScoreScale) or meaning.band) and look_of(list(masks)) == "photo":
        if any(mask.palette.coloured for mask in masks.values()):
            raise CrackbenchError(
                f"{some(masks, 3)} are photos or overlays. Give masks or grey scores."
            )
        findings.problem("photos", "no plain background in {prediction}", masks, "Are they photos?")
    return replace(spec, predictions=meaning)


def _meaning(
    masks: Masks, asked: str | None, kind: str | None, default_threshold: bool
) -> Encoding | ScoreScale:
    refuse_jpeg_numbers(masks, "Save the predictions again as PNG.")
    low = min(mask.span[0] for mask in masks.values())
    high = max(mask.span[1] for mask in masks.values())
    coloured = any(mask.palette.coloured for mask in masks.values())
    fractional = any(mask.fractional for mask in masks.values()) and not coloured
    totals = value_totals(masks)
    dark, *marks = sorted(totals, key=brightness)
    if fractional or low < 0 or kind == "logits":
        pass
    elif is_shaded(masks):
        if coloured:
            return cut_shades(masks, asked)
    elif len(marks) > 1:
        named = asked and len(totals) <= FAINT and asked_for(asked, list(map(str, totals)))
        if coloured or named or all(brightness(v) <= FAINT or v in WHITES for v in totals):
            return label_encoding(masks, asked, {})
    elif not marks:
        if dark in WHITES and kind != "black-on-white":
            return Encoding((dark,))
        if coloured or dark in {0, *WHITES}:
            return Encoding((dark,) if dark == 0 and kind == "black-on-white" else ())
    # Two greys on one side of mid grey would be all crack, or none, if cut there as scores.
    elif (
        coloured
        or low <= FAINT
        or marks[0] in WHITES
        or (default_threshold and not low < 128 <= high)
    ):
        flipped = _is_black_on_white(masks, totals[marks[0]] / totals.total(), kind)
        return Encoding((dark,) if flipped else (marks[0],))

    levels = level_totals(masks) / totals.total()
    on_white = not fractional and low >= 0 and levels[255] > 0.5 and levels[:128].any()
    if on_white and _is_black_on_white(masks, levels[128:].sum(), kind):
        kind = "black-on-white"
    if default_threshold and kind is None:
        check_one_scale(some(masks, 3), low, high)
    return score_scale(low, high if fractional or low < 0 else max(high, 255), kind)


def _is_black_on_white(masks: Masks, bright_share: float, kind: str | None) -> bool:
    # Only a picture is drawn on white. Class numbers and arrays that are mostly 1 may be meant so.
    pictures = all(p.suffix.lower() in IMAGE_SUFFIXES for p in masks)
    plain = pictures and level_totals(masks)[FAINT + 1 :].any() and bright_share >= LEAST_BACKGROUND
    if kind is None and bright_share > MOST_CRACK and not plain:
        raise CrackbenchError(
            f"{some(masks, 3)} are {bright_share:.0%} white, so the crack may be white or black. "
            "Give --prediction-kind probabilities if it is white, or black-on-white."
        )
    return kind == "black-on-white" if kind else bool(plain)
