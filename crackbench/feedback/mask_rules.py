"""Faults that show in the predicted masks, and so in those of any framework.

A severity follows crack_error's definition: length that is missed or invented costs half its
share, and a wrong width enters the errors of both width and tips. About half of either is lost to
the other faults already. None exceeds 0.5 by itself, so that a stalled training, which finds
nothing at all, comes before what it causes.
"""

import numpy as np

from crackbench.feedback import remedies
from crackbench.feedback.evidence import RunEvidence
from crackbench.feedback.fixed import fixed_too
from crackbench.feedback.remedies import LEAST_RATIO
from crackbench.plugins import Change, Diagnosis

LENGTH_COST, WIDTH_COST, TIP_COST = 0.25, 0.3, 0.15
HIDDEN_COST = (
    0.2  # a threshold far from 0.5 fixes the width, and loses faint cracks or gains specks
)
BREAK_COST = 0.004  # of one false end in 1,000 px

# Smaller faults are not worth a diagnosis.
LEAST_TIP_RATIO = 1.2
LEAST_SHARE = 0.08
LEAST_BREAKS = 4
LEAST_TIPS = 8
BLURRED_RATIO = 2

THIN = ("recall_under_2px", "recall_2_to_5px")
WIDE = ("recall_5_to_10px", "recall_over_10px")


def too_thick(run: RunEvidence) -> Diagnosis | None:
    """Cracks come out wider than they are."""
    ratio, plain = run.metric("width_ratio"), run.probed("argmax", "width_ratio")
    if ratio is None or ratio < LEAST_RATIO or _is_faint(run):
        return None
    fixed = fixed_too(run, low=("threshold",), high=("closing",))
    severity = WIDTH_COST * excess(ratio) + HIDDEN_COST * excess((plain or ratio) / ratio)
    return Diagnosis(
        min(1, severity + fixed.cost),
        _widths(run, ratio, plain) + fixed.evidence,
        [fixed.change, *_thinning(run)],
        figures={"width_ratio": ratio, "width_ratio_at_argmax": plain},
        advice=""
        if run.settings
        else "Try a higher threshold, and Dice in place of class weights.",
    )


def too_thin(run: RunEvidence) -> Diagnosis | None:
    """Cracks come out narrower than they are."""
    ratio, plain = run.metric("width_ratio"), run.probed("argmax", "width_ratio")
    if ratio is None or ratio > 1 / LEAST_RATIO or _is_bold(run):
        return None
    fixed = fixed_too(run, high=("threshold",))
    hidden = _faintness(run, ratio) if _is_faint(run) else 0
    return Diagnosis(
        min(1, WIDTH_COST * excess(1 / ratio) + HIDDEN_COST * hidden + fixed.cost),
        _widths(run, ratio, plain) + fixed.evidence,
        [fixed.change, *_thickening(run)],
        figures={"width_ratio": ratio, "width_ratio_at_argmax": plain},
        advice="" if run.settings else "Try a lower threshold, and Dice in the loss.",
    )


def scores_too_high(run: RunEvidence) -> Diagnosis | None:
    """Cracks would be too wide at 0.5, and the high threshold that hides it loses faint ones."""
    ratio, plain = run.metric("width_ratio"), run.probed("argmax", "width_ratio")
    if ratio is None or plain is None or ratio >= LEAST_RATIO or not _is_bold(run):
        return None
    return Diagnosis(
        WIDTH_COST * excess(1 / ratio) + HIDDEN_COST * excess(plain / ratio),
        _widths(run, ratio, plain),
        _thinning(run),
        figures={"width_ratio": ratio, "width_ratio_at_argmax": plain},
    )


def scores_too_low(run: RunEvidence) -> Diagnosis | None:
    """Cracks would be thin or gone at 0.5, and the low threshold that hides it adds specks."""
    ratio, plain = run.metric("width_ratio"), run.probed("argmax", "width_ratio")
    if ratio is None or ratio <= 1 / LEAST_RATIO or not _is_faint(run) or is_blurred(run):
        return None
    found = run.probed("argmax", "length_found")
    vanished = f" At 0.5 it finds {found:.0%} of their length." if _vanishes(run) else ""
    return Diagnosis(
        WIDTH_COST * excess(ratio) + HIDDEN_COST * _faintness(run, ratio),
        _widths(run, ratio, plain) + vanished,
        _thickening(run),
        figures={"width_ratio": ratio, "width_ratio_at_argmax": plain, "found_at_argmax": found},
    )


def hairlines_missed(run: RunEvidence) -> Diagnosis | None:
    """Thin cracks are missed more than wide ones."""
    (found, length), (wide_found, wide_length) = _length(run, THIN), _length(run, WIDE)
    if not length:
        return None
    thin, wide = found / length, wide_found / wide_length if wide_length else None
    hairs = run.metric(THIN[0])
    worst = thin if hairs is None else min(thin, hairs)
    usual = 1 if wide is None else wide
    if thin >= min(usual, 1 - LEAST_SHARE) or worst > usual - LEAST_SHARE:
        return None
    fixed = fixed_too(run, high=("opening",))
    missed = (usual - thin) * length / (length + wide_length)
    parts = [f"{hairs:.0%} of that under 2 px"] if hairs is not None else []
    parts += [f"{wide:.0%} of wider ones"] if wide is not None else []
    others = "".join(f", and {p}" if p is parts[-1] else f", {p}" for p in parts)
    return Diagnosis(
        min(1, LENGTH_COST * missed + fixed.cost),
        f"It finds {thin:.0%} of the length of cracks under 5 px wide{others}." + fixed.evidence,
        [
            fixed.change,
            remedies.weigh_hairlines(run),
            remedies.flips_for_warps(run),
            remedies.less_elastic(run),
            remedies.weigh_cracks(run),
            remedies.flip_photos(run),
            remedies.vary_photos(run),
        ],
        figures={"found_under_2px": hairs, "found_under_5px": thin, "found_wider": wide},
        advice="" if run.settings else "Predict at full resolution, and leave out any opening.",
    )


def cracks_missed(run: RunEvidence) -> Diagnosis | None:
    """Cracks are missed whatever their width."""
    found, (wide_found, wide_length) = run.metric("length_found"), _length(run, WIDE)
    if found is None:
        return None
    # Where only thin cracks are missed, that is the other rule's.
    missed = 1 - max(found, wide_found / wide_length if wide_length else 0)
    if missed < LEAST_SHARE:
        return None
    # Labels without width give no band, and so no hairlines to blame an opening for.
    opening = () if _length(run, THIN)[1] else ("opening",)
    fixed = fixed_too(run, high=("min_area", "threshold", *opening))
    return Diagnosis(
        min(1, LENGTH_COST * missed * (1 + missed**2) + fixed.cost),
        f"It finds {found:.0%} of the cracks' length." + fixed.evidence,
        [
            fixed.change,
            remedies.add_dice(run),
            remedies.weigh_cracks(run),
            remedies.flip_photos(run),
            remedies.vary_photos(run),
        ],
        figures={"length_found": found},
        advice="Look at the worst images for a kind of crack that training lacks.",
    )


def broken_up(run: RunEvidence) -> Diagnosis | None:
    """Cracks come out in pieces."""
    if (breaks := run.metric("breaks")) is None or breaks < LEAST_BREAKS:
        return None
    fixed = fixed_too(run, low=("closing",))
    return Diagnosis(
        min(1, min(0.3, BREAK_COST * breaks) + fixed.cost),
        f"The cracks found have {breaks:.1f} false ends in 1,000 px." + fixed.evidence,
        [
            fixed.change,
            remedies.weigh_hairlines(run),
            remedies.flips_for_warps(run),
            remedies.less_elastic(run),
            remedies.weigh_cracks(run),
            remedies.cosine(run),
        ],
        figures={"breaks": breaks},
        advice="" if run.settings else "Try a closing, or a lower threshold.",
    )


def false_alarms(run: RunEvidence) -> Diagnosis | None:
    """Cracks are predicted where there are none."""
    if (invented := run.metric("length_invented")) is None or invented < LEAST_SHARE:
        return None
    fixed = fixed_too(run, low=("min_area", "threshold"))
    return Diagnosis(
        min(1, LENGTH_COST * invented * (1 + invented**2) + fixed.cost),
        f"{invented:.0%} of the predicted length is over 3 px from any crack." + fixed.evidence,
        [
            fixed.change,
            remedies.dice_for_class_weights(run),
            remedies.flips_for_warps(run),
            remedies.flip_photos(run),
            remedies.vary_photos(run),
            remedies.cosine(run),
        ],
        figures={"length_invented": invented},
        advice="Train on crack-free photos of the same surfaces too, with --negatives.",
    )


def blunt_tips(run: RunEvidence) -> Diagnosis | None:
    """Tips come out rounder than they are."""
    ratio, tips = run.metric("tip_ratio"), run.metric("paired_tips") or 0
    if ratio is None or ratio < LEAST_TIP_RATIO or tips < LEAST_TIPS:
        return None
    # A thick crack has blunt tips, and that is the other rule's.
    own = ratio / max(1, run.metric("width_ratio") or 1)
    return Diagnosis(
        TIP_COST * (excess(ratio) + excess(own)),
        f"Tips have {ratio:.2f} times their true radius, over {tips:.0f} tips.",
        [
            remedies.weigh_hairlines(run),
            remedies.dice_for_class_weights(run),
            remedies.flips_for_warps(run),
            remedies.less_elastic(run),
            remedies.weigh_edges(run),
        ],
        figures={"tip_ratio": ratio, "paired_tips": tips},
        advice="" if run.settings else "Predict at full resolution, and leave out any smoothing.",
    )


def is_blurred(run: RunEvidence) -> bool:
    """Return whether no threshold suits: cracks are thin or gone at 0.5, and far too wide below."""
    return _is_faint(run) and (run.metric("width_ratio") or 1) >= BLURRED_RATIO


def _thinning(run: RunEvidence) -> list[Change]:
    return [
        remedies.dice_for_class_weights(run),
        remedies.weigh_hairlines(run),
        remedies.flips_for_warps(run),
        remedies.less_elastic(run),
        remedies.gentler_rate(run),
        remedies.scale_widths(run),
    ]


def _thickening(run: RunEvidence) -> list[Change]:
    return [remedies.add_dice(run), remedies.weigh_cracks(run), remedies.scale_widths(run)]


def _chosen_threshold(run: RunEvidence) -> float:
    """Return the threshold that validation chose for a trained model, or else 0.5."""
    chosen = run.info.steps and run.setting("post_processing.threshold") is None
    return run.info.post_processing.threshold if chosen else 0.5


def _is_bold(run: RunEvidence) -> bool:
    """Return whether validation raised the threshold of a model that is too thick at 0.5."""
    plain = run.probed("argmax", "width_ratio") or 1
    return _chosen_threshold(run) > 0.5 and plain >= LEAST_RATIO


def _is_faint(run: RunEvidence) -> bool:
    """Return whether validation lowered the threshold of a model that is thin or gone at 0.5."""
    plain = run.probed("argmax", "width_ratio") or 1
    return _chosen_threshold(run) < 0.5 and (plain <= 1 / LEAST_RATIO or _vanishes(run))


def _vanishes(run: RunEvidence) -> bool:
    """Return whether most of the crack found is gone at 0.5, and so has no width to compare."""
    found, plain = run.metric("length_found"), run.probed("argmax", "length_found")
    return found is not None and plain is not None and plain < found / 2


def _faintness(run: RunEvidence, ratio: float) -> float:
    plain = run.probed("argmax", "width_ratio") or ratio
    return 1 if _vanishes(run) else excess(ratio / plain)


def excess(ratio: float) -> float:
    """Return crack_error's charge for a size that is so many times too large."""
    return max(0, 1 - 1 / ratio)


def _widths(run: RunEvidence, ratio: float, plain: float | None) -> str:
    text = f"The cracks found have {ratio:.2f} times their true width"
    if plain is None:
        return f"{text}."
    chosen = run.info.post_processing
    sizes = {"opening": chosen.opening, "closing": chosen.closing}
    steps = [f"{step} of {size} px" for step, size in sizes.items() if size]
    if chosen.threshold == 0.5 and not steps:
        return f"{text}."
    settings = " and the ".join([f"threshold of {chosen.threshold:g}", *steps])
    return f"{text} at the {settings}, and {plain:.2f} times at 0.5{' alone' * bool(steps)}."


def _length(run: RunEvidence, bands: tuple[str, ...]) -> tuple[float, float]:
    """Return the length found in some bands of width, and all their length."""
    counts = [value for band in bands for value in run.scores.values[band] if value is not None]
    found, length = np.reshape(np.array(counts, float), (-1, 2)).sum(axis=0)
    return float(found), float(length)
