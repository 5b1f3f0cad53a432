"""The built-in metrics, and the functions that make variants of them."""

import math
from collections.abc import Callable
from functools import partial
from typing import get_args

from crackbench.arrays import Floats
from crackbench.errors import CrackbenchError, did_you_mean
from crackbench.geometry.hessian import Curvature
from crackbench.metrics import centrelines, combined, faults, overlap, paper, tips, widths
from crackbench.metrics.formulas import WIDTH_WEIGHT, pooled_share
from crackbench.metrics.metric import Metric, Value
from crackbench.metrics.pair import Pair

Measure = Callable[[Pair], Value]
Pool = Callable[[Floats], Floats]

SHARE, PERCENTAGE, FROM_ZERO = (0.0, 1.0), (0.0, 100.0), (0.0, math.inf)

GREY_METRICS = ("ods", "ois", "best_f1")
"""Those that grey scores are given without being asked for."""


def _error(
    name: str, measure: Measure, text: str, pool: Pool | None = None, default: bool = True
) -> Metric:
    return Metric(
        name,
        measure,
        False,
        unit="%",
        pool=pool,
        bounds=FROM_ZERO,
        default=default,
        description=text,
    )


def _score(
    name: str, measure: Measure, text: str, pool: Pool | None = None, default: bool = True
) -> Metric:
    return Metric(name, measure, True, pool=pool, bounds=SHARE, default=default, description=text)


def _best_threshold(name: str, measure: Measure, text: str, pool: Pool | None = None) -> Metric:
    """These pick their threshold on the labels, so they serve only to compare with papers."""
    return Metric(
        name,
        measure,
        True,
        pool=pool,
        bounds=SHARE,
        default=False,
        needs_scores=True,
        description=text,
    )


def _size(name: str, measure: Measure, text: str) -> Metric:
    return Metric(name, measure, None, unit="px", description=text)


def _total(counts: Floats) -> float:
    return float(counts.sum())


def _weighted(
    name: str, width: combined.Error, tip: combined.Error, weight: float, default: bool = True
) -> Metric:
    if not 0 <= weight <= 1:
        raise CrackbenchError(f"The width's weight is {weight}. Give one from 0 to 1, such as 0.4.")
    measure = partial(combined.weighted, width_error=width, tip_error=tip, width_weight=weight)
    text = f"The paper's score, {weight:g} × ECWI + {1 - weight:g} × TCRE"
    return _error(name, measure, text if default else f"{text}, by its recipes", default=default)


def weighted_metric(width_weight: float = WIDTH_WEIGHT, *, name: str = "weighted") -> Metric:
    """Return the weighted score with this weight on ECWI, and the rest on TCRE."""
    return _weighted(name, widths.ecwi, tips.tcre, width_weight)


def tolerant_f1_metric(tolerance_px: float = 2) -> Metric:
    """Return a pooled F1 in which a pixel this near the other mask is right, as ``f1_2px``."""
    if not tolerance_px >= 0:
        raise CrackbenchError(f"The tolerance is {tolerance_px} px. Give one of 0 or more.")
    measure = partial(overlap.tolerant_counts, tolerance_px=tolerance_px)
    text = f"Pooled F1 with a tolerance of {tolerance_px:g} px"
    name = f"f1_{tolerance_px:g}px".replace(".", "_")
    return _score(name, measure, text, overlap.pooled_tolerant_f1)


def paper_metrics(
    window_px: int = paper.WINDOW_PX,
    curvature: Curvature = "mean",
    width_weight: float = WIDTH_WEIGHT,
    *,
    prefix: str = "paper",
) -> list[Metric]:
    """Return ECWI, TCRE and the weighted score by the paper's literal recipes.

    Args:
        window_px: The side of the window in which a surface is fitted round each end.
        curvature: ``"mean"`` for the paper's formula 4, ``"largest"`` for its text.
        width_weight: The weight on ECWI.
        prefix: Starts the three names, so that a variant can stand beside the built-in ones.
    """
    if window_px < 3 or window_px % 2 == 0:
        raise CrackbenchError(f"The window is {window_px} px. Give an odd size of 3 or more.")
    if curvature not in get_args(Curvature):
        hint = did_you_mean(curvature, get_args(Curvature))
        raise CrackbenchError(f"There is no curvature {curvature!r}. {hint}")
    ecwi = paper.paper_ecwi
    tcre = partial(paper.paper_tcre, window_px=window_px, curvature=curvature)
    return [
        _error(f"{prefix}_ecwi", ecwi, "ECWI from twice the distance transform", default=False),
        _error(f"{prefix}_tcre", tcre, "TCRE from a fitted surface's Hessian", default=False),
        _weighted(f"{prefix}_weighted", ecwi, tcre, width_weight, default=False),
    ]


def _by_width() -> list[Metric]:
    recalls, errors = [], []
    for band in widths.WIDTH_BANDS:
        cracks = f"cracks {band.name.replace('_', ' ').replace('px', ' px')} wide"
        recall = partial(widths.band_recall, band=band)
        error = partial(widths.band_width_error, band=band)
        recalls += [
            _score(f"recall_{band.name}", recall, f"Length found of {cracks}", pooled_share)
        ]
        errors += [_error(f"width_error_{band.name}", error, f"Error on {cracks}", pooled_share)]
    return recalls + errors


# fmt: off
METRICS: list[Metric] = [
    Metric("crack_error", combined.crack_error, False, unit="%", bounds=PERCENTAGE,
           description="Missed and false cracks, wrong widths and wrong tips, from 0 to 100"),
    _error("ecwi", widths.ecwi, "Error of the predicted width. A missed crack costs nothing"),
    _error("tcre", tips.tcre, "Error of the radius of the predicted tips that lie near a true one"),
    weighted_metric(),
    Metric("width_bias", widths.width_bias, None, unit="%",
           description="ECWI with its sign: above 0 is too wide"),
    _score("dice", overlap.dice, "Twice the overlap with the label, over the sum of both areas"),
    _score("iou", overlap.iou, "Overlap with the label, over the area that either covers"),
    _score("pixel_accuracy", overlap.pixel_accuracy, "Share of all pixels that are right"),
    _score("precision", overlap.precision, "Share of predicted pixels that are crack"),
    _score("recall", overlap.recall, "Share of crack pixels that are predicted"),
    _score("f1", overlap.f1_counts, "Dice pooled over all pixels", overlap.pooled_dice),
    tolerant_f1_metric(),
    _score("cldice", centrelines.cldice, "Dice of each skeleton against the other mask"),
    _error("length_error", centrelines.length_error, "Error of the total crack length"),
    _score("tips_found", tips.tips_found, "Share of true tips that are paired", pooled_share),
    Metric("tips_invented", tips.tips_invented, False, pool=pooled_share, bounds=SHARE,
           description="Share of predicted tips that are not paired"),
    Metric("label_tips", tips.label_tips, None, reduce=_total,
           description="Number of tips in the labels"),
    Metric("paired_tips", tips.paired_tips, None, reduce=_total,
           description="Number of paired tips that TCRE is computed from"),
    *_by_width(),
    _size("predicted_width", widths.predicted_width, "Mean width of the predicted cracks"),
    _size("true_width", widths.true_width, "Mean width of the labelled cracks"),
    _size("predicted_tip_radius", tips.predicted_tip_radius, "Mean radius of the predicted tips"),
    _size("true_tip_radius", tips.true_tip_radius, "Mean radius of the labels' tips"),
    _best_threshold("best_f1", overlap.f1_counts_by_threshold,
                    "Pooled F1 at the set's best threshold", overlap.pooled_best_dice),
    _best_threshold("ods", overlap.dice_by_threshold,
                    "Mean F1 at the set's best threshold", overlap.at_best_threshold),
    _best_threshold("ois", overlap.best_dice, "Mean F1 at each image's best threshold"),
    _best_threshold("miou", overlap.mean_iou_by_threshold,
                    "Mean IoU of both classes at the set's best threshold",
                    overlap.at_best_threshold),
    _score("cliou", centrelines.cliou_counts, "Pooled IoU of the centrelines, within 4 px",
           overlap.pooled_iou, default=False),
    *paper_metrics(),
    _score("length_found", faults.length_found, "Share of the crack's length that is found",
           default=False),
    Metric("length_invented", faults.length_invented, False, bounds=SHARE, default=False,
           description="Share of the predicted length that is far from any crack"),
    Metric("false_length", faults.false_length, False, bounds=FROM_ZERO, default=False,
           description="Predicted length that is far from any crack, in px per megapixel"),
    Metric("breaks", faults.breaks, False, pool=pooled_share, bounds=FROM_ZERO, default=False,
           description="False ends in 1,000 px of crack found"),
    Metric("width_ratio", faults.log_width_ratio, None, pool=faults.pooled_ratio, default=False,
           description="Predicted over true width, where the crack is found"),
    Metric("tip_ratio", faults.log_tip_ratio, None, pool=faults.pooled_ratio, default=False,
           description="Predicted over true radius of the paired tips"),
]
# fmt: on
