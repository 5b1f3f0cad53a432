"""What the values of a set of predictions mean. They alone decide it, and never their labels."""

import math

import numpy as np
from msgspec.structs import replace

from crackbench.discovery.classes import asked_for
from crackbench.discovery.contents import look_of
from crackbench.discovery.crack_choice import Discovery
from crackbench.discovery.encoding import (
    MOST_CRACK,
    NOISE,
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
from crackbench.discovery.findings import Findings
from crackbench.discovery.label_files import is_raster
from crackbench.discovery.mask_stats import FAINT
from crackbench.discovery.predictions.predicted_shapes import predicted_classes
from crackbench.discovery.spec import DatasetSpec
from crackbench.errors import CrackbenchError
from crackbench.io.files import IMAGE_SUFFIXES, name_list
from crackbench.io.masks import Encoding, ScoreScale
from crackbench.io.rasters import OVERSHOOT, full_scale

KINDS = ("probabilities", "logits", "black-on-white")
"""What a user may say that predictions are. A mask that is white on black is probabilities."""
LEAST_BACKGROUND = 0.9  # no model worth scoring calls this much of a set crack
HIGHEST_LOGIT = 50
SIGMOID_TWICE = (0.495, 0.735)  # the sigmoids of 0 and of 1, each give or take a grey level


def check_kind(kind: str | None) -> None:
    """Refuse a kind of prediction that does not exist."""
    if kind not in (None, *KINDS):
        raise CrackbenchError(f"Predictions cannot be {kind}. Choose from {name_list(KINDS)}.")


def score_scale(low: float, high: float, kind: str | None = None) -> ScoreScale:
    """Return the scale of scores from their range in a whole set."""
    # Resizing carries probabilities a little past either end.
    beyond = low < 0 and (high > 1 + OVERSHOOT or -low > OVERSHOOT * high)
    logits = beyond if kind is None else kind == "logits"
    return ScoreScale(None if logits else full_scale(high), inverted=kind == "black-on-white")


def may_be_logits(low: float, high: float) -> bool:
    """Return whether numbers may as well be logits that are all positive as faint grey levels."""
    return low >= 0 and 1 + OVERSHOOT < high <= HIGHEST_LOGIT


def check_one_scale(what: str, low: float, high: float) -> None:
    """Refuse scores that are all crack or none as they are read, but not on another scale."""
    if SIGMOID_TWICE[0] <= low / full_scale(high) < high / full_scale(high) <= SIGMOID_TWICE[1]:
        other = "probabilities that went through a second sigmoid, which makes every pixel crack"
        fix, read = "Remove that sigmoid", "meant as they are"
    elif low >= 0 and HIGHEST_LOGIT < high <= 100:
        other, fix, read = "percentages", "Divide them by 100", "faint scores from 0 to 255"
    elif low >= 0 and full_scale(high) > 255 and high <= 10_000:
        other, fix = "thousandths or 12-bit levels", "Scale them from 0 to 1"
        read = "faint scores from 0 to 65535"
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
    masks = discovery.files.all_stats(pair.prediction for pair in spec.pairs)
    if not any(is_raster(pair.prediction) for pair in spec.pairs):
        return replace(spec, predicted_classes=predicted_classes(spec, discovery, asked))
    if not masks:
        return spec
    if (meaning := spec.predictions) is None or kind or asked:
        meaning = _meaning(masks, asked or discovery.asked, kind, default_threshold)
        if kind is None:
            _check_way_round(meaning, masks, spec, discovery)
    _report(meaning, masks, discovery.findings)
    return replace(spec, predictions=meaning)


def _check_way_round(
    meaning: Encoding | ScoreScale, masks: Masks, spec: DatasetSpec, discovery: Discovery
) -> None:
    """Speak up where predictions and labels lie on different grounds. No pixels are compared."""
    levels = level_totals(discovery.files.all_stats(pair.label for pair in spec.pairs))
    labels_on_white = 2 * levels[128:].sum() > levels.sum() and not _is_white_crack(spec.masks)
    if labels_on_white and value_totals(masks).keys() <= WHITES - {1}:
        raise _which_way(masks, "are all white, as is the labels' background")
    if not labels_on_white and _is_on_white(masks) and not _is_white_crack(meaning):
        discovery.findings.problem(
            "black_on_white",
            "black is read as the crack in {prediction}, unlike the labels",
            masks,
            "If white is the crack, give --prediction-kind probabilities.",
        )


def _is_white_crack(meaning: Encoding | ScoreScale | None) -> bool:
    if isinstance(meaning, Encoding):
        return meaning.band[1] == 255 if meaning.band else bool(WHITES.intersection(meaning.crack))
    return meaning is not None and not meaning.inverted


def _which_way(masks: Masks, evidence: str) -> CrackbenchError:
    return CrackbenchError(
        f"{name_list(masks, 3)} {evidence}, so the crack may be bright or dark. "
        "Give --prediction-kind probabilities if it is bright, or black-on-white."
    )


def _report(meaning: Encoding | ScoreScale, masks: Masks, findings: Findings) -> None:
    """Say how predictions are read, and speak up where their figures say nothing of the model."""
    if isinstance(meaning, Encoding):
        findings.note(f"the predictions are {describe_masks(meaning, masks)}")
        if value_totals(masks).keys() <= set(meaning.crack):
            fix = "If they are empty masks, give --prediction-kind black-on-white."
            findings.problem("all_crack", "nothing but crack in {prediction}", masks, fix)
    else:
        scale = f"grey scores from 0 to {meaning.full:g}" if meaning.full else "logits"
        way = "low" if meaning.inverted else "high"
        findings.note(f"the predictions are {scale}, {way} on the crack")
        highest = max(mask.span[1] for mask in masks.values()) / (meaning.full or 1)
        if not meaning.inverted and highest <= (0.5 if meaning.full else 0):
            what = f"the highest score is only {highest:.2g} in {{prediction}}"
            fix = f"If they are not {scale}, save them as probabilities."
            findings.problem("faint", what, masks, fix)
    if (isinstance(meaning, ScoreScale) or meaning.band) and look_of(list(masks)) == "photo":
        if any(mask.palette.coloured for mask in masks.values()):
            raise CrackbenchError(
                f"{name_list(masks, 3)} are photos or overlays, not masks or scores."
            )
        if _has_dark_marks(masks):
            what = "no plain background in {prediction}"
            findings.problem("photos", what, masks, "Are they photos?")


def _has_dark_marks(masks: Masks) -> bool:
    """Return whether levels reach far below their median. Those of scores reach above it."""
    levels = level_totals(masks)
    low, median, high = np.searchsorted(levels.cumsum() / levels.sum(), [0.001, 0.5, 0.999])
    return bool(median - low > max(NOISE, (high - median) / 3))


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
    numbers = fractional or low < 0
    if not numbers and kind != "logits":
        if is_shaded(masks):
            if coloured:
                return cut_shades(masks, asked)
        elif len(marks) > 1:
            named = asked and len(totals) <= FAINT and asked_for(asked, list(map(str, totals)))
            if coloured or named or all(brightness(v) <= FAINT or v in WHITES for v in totals):
                return label_encoding(masks, asked, {})
        elif not marks and (coloured or dark in {0, *WHITES}):
            crack = dark == 0 if kind == "black-on-white" else dark in WHITES
            return Encoding((dark,) if crack else ())
        elif marks and (coloured or _two_greys_are_a_mask(low, high, default_threshold)):
            flipped = _is_black_on_white(masks, totals[marks[0]] / totals.total(), kind)
            return Encoding((dark,) if flipped else (marks[0],))
    if not numbers and _is_on_white(masks):
        bright = level_totals(masks)[128:].sum() / totals.total()
        kind = "black-on-white" if _is_black_on_white(masks, bright, kind) else kind
    if kind is None and (fractional or not _are_pictures(masks)) and may_be_logits(low, high):
        raise CrackbenchError(
            f"The scores in {name_list(masks, 3)} run from {low:.3g} to {high:.3g}, so their scale "
            "is not clear. Give --prediction-kind logits, or probabilities if they run up to 255."
        )
    if default_threshold and kind is None:
        check_one_scale(name_list(masks, 3), low, high)
    return score_scale(low, high if numbers else max(high, 255), kind)


def _two_greys_are_a_mask(dark: float, bright: float, default_threshold: bool) -> bool:
    """On one side of mid grey they would be all crack, or none, if cut there as scores."""
    across = dark < 128 <= bright
    return dark <= FAINT or (bright in WHITES if across else default_threshold)


def _is_on_white(masks: Masks) -> bool:
    """Return whether files are pictures with dark marks on pure white."""
    levels = level_totals(masks)
    return bool(_are_pictures(masks) and 2 * levels[255] > levels.sum() and levels[:128].any())


def _are_pictures(masks: Masks) -> bool:
    return all(path.suffix.lower() in IMAGE_SUFFIXES for path in masks)


def _is_black_on_white(masks: Masks, bright_share: float, kind: str | None) -> bool:
    if kind or bright_share <= MOST_CRACK:
        return kind == "black-on-white"
    if bright_share < LEAST_BACKGROUND or not _is_on_white(masks):
        raise _which_way(masks, f"are {bright_share:.0%} bright")
    return True
