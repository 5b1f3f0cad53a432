"""Faults that show in a run's curves. A stalled training causes every other fault, so it leads."""

import math
from collections.abc import Callable, Mapping, Sequence
from statistics import fmean, variance
from typing import Any

from crackbench.feedback import remedies
from crackbench.feedback.evidence import RunEvidence
from crackbench.feedback.hyperparameters import is_adaptive, read
from crackbench.feedback.mask_rules import is_blurred
from crackbench.feedback.remedies import HEALTHY_MOVEMENT
from crackbench.io.files import count
from crackbench.plugins import Diagnosis
from crackbench.scoring import Scores

SLOW, FAST = 0.6 * HEALTHY_MOVEMENT, 6 * HEALTHY_MOVEMENT
DECADES_TO_STALL = 1.5  # so many powers of ten too slow or too fast, and little is learned
IDLE_RATE = 0.15  # of the highest
IDLE_SHARE = 0.5  # a cosine spends a quarter of its steps under that rate
MOSTLY = 0.5
STILL_FALLING = 0.03
FEW_STEPS, POOR_ERROR = 100, 50
LEAST_GAP, LEAST_ERROR = 5, 10  # points of crack_error
LEAST_PASSES, MANY_PASSES = 3, 30  # over the training photos, before they can be learned by heart


def underfit(run: RunEvidence) -> Diagnosis | None:
    """The model has not learned its training images."""
    movement, error = _movement(run), run.probed("training", "crack_error")
    if movement is None or error is None or _clipped_to_a_halt(run, movement):
        return None
    fall, (slowness, smothered) = _late_fall(run.curve), _held_back(run)
    decay = remedies.less_decay(run)
    if error < LEAST_ERROR or overfit(run):
        return None
    # So early, the curves show little, and the masks' faults say nothing of the settings.
    early = is_blurred(run) or (error >= POOR_ERROR and (run.info.steps or 0) < FEW_STEPS)
    if not (early or slowness or fall >= STILL_FALLING or decay.settings):
        return None
    stall = 1 if early else min(1, max(slowness, smothered) / DECADES_TO_STALL) ** 1.5
    evidence = (
        f"crack_error is {error:.1f} on training images, and the loss "
        f"{'fell' if fall > 0 else 'rose'} by {abs(fall):.0%} in the last third."
    )
    if early:
        evidence = (
            f"Train longer: after {count(run.info.steps or 0, 'step')}, crack_error is still "
            f"{error:.1f} on training images."
        )
    if slowness:
        evidence += (
            f" The weights move by {movement:.4%} a step; {HEALTHY_MOVEMENT:.1%} is healthy."
        )
    if decay.settings:
        evidence += f" Weight decay is {read(run.settings, 'weight_decay'):g}."
    return Diagnosis(
        error / 100 * min(1, stall + min(0.1, max(0, fall) / 2)),
        evidence,
        [
            *([remedies.fit_rate(run, movement)] if slowness > smothered else []),
            *([decay] if smothered else []),
            remedies.use_muon(run),
            remedies.flips_for_warps(run),
            *([] if smothered else [decay]),
            remedies.loosen_clipping(run),
            remedies.less_elastic(run),
        ],
        figures={"training_crack_error": error, "movement": movement, "late_fall": fall},
        advice="" if early else "Train for more steps.",
    )


def overfit(run: RunEvidence) -> Diagnosis | None:
    """The model does far better on its training images than on others."""
    if "training" not in run.probes or (passes := run.info.passes or 0) < LEAST_PASSES:
        return None
    seen, gap = clear_gap(run.probes["training"].scores, run.own)
    if not gap or any(_held_back(run)):
        return None
    # The validation images may simply be harder. The more passes, the less likely that is all.
    by_heart = min(1, math.log(passes) / math.log(MANY_PASSES))
    return Diagnosis(
        min(1, 1.5 * by_heart * gap / 100),
        f"crack_error is {seen:.1f} on training images and {seen + gap:.1f} on "
        f"validation, after {passes:.0f} epochs on {run.info.training_images} images.",
        [
            remedies.flip_photos(run),
            remedies.vary_photos(run),
            remedies.vary_cracks(run),
            remedies.more_decay(run),
        ],
        figures={"training_crack_error": seen, "gap": gap, "passes": passes},
        advice="Label more photos, or add a public set with a second --data.",
    )


def unstable(run: RunEvidence) -> Diagnosis | None:
    """The rate is so high that each step undoes what was learned."""
    if (movement := _movement(run, max)) is None:
        return None
    error, rate = run.metric("crack_error") or 0, read(run.settings, "rate")
    # Small networks that start from random weights move this fast at a usual rate, and do well.
    if not (haste := min(_decades(movement, FAST), _decades(rate, remedies.highest_rate(run)))):
        return None
    return Diagnosis(
        error / 100 * min(1, 2 * haste / DECADES_TO_STALL),
        f"At a learning rate of {rate:g} the weights move by up to {movement:.1%} a step, where "
        f"about {HEALTHY_MOVEMENT:.1%} is healthy.",
        [remedies.fit_rate(run, movement), remedies.cosine(run)],
        figures={"movement": movement, "rate": rate},
    )


def stalled_by_decay(run: RunEvidence) -> Diagnosis | None:
    """The rate falls so early that most steps learn little."""
    if len(run.curve) < 4:  # the last point alone would be a large share
        return None
    peak = max(run.curve, key=lambda point: point["lr"])
    idle = [p for p in run.curve if p["step"] > peak["step"] and p["lr"] < IDLE_RATE * peak["lr"]]
    if (share := len(idle) / len(run.curve)) < IDLE_SHARE:
        return None
    end = run.curve[-1]["lr"] / peak["lr"]
    return Diagnosis(
        (run.metric("crack_error") or 0) / 100 * share**4,
        f"The learning rate is under {IDLE_RATE:.0%} of its highest for {share:.0%} of the "
        f"steps, and ends at {100 * end:.2g}% of it.",
        [remedies.cosine(run), remedies.use_muon(run), remedies.slower_decay(run)],
        figures={"idle_share": share, "final_rate_share": end},
    )


def stalled_by_clipping(run: RunEvidence) -> Diagnosis | None:
    """The gradient threshold holds most steps back."""
    # Adam undoes a steady scaling of the gradients, so clipping alone is no fault.
    if (movement := _movement(run)) is None or not _clipped_to_a_halt(run, movement):
        return None
    clipped, stall = _clipped(run), _decades(SLOW, movement) / DECADES_TO_STALL
    return Diagnosis(
        (run.metric("crack_error") or 0) / 100 * min(1, stall + 0.05 * clipped),
        f"{clipped:.0%} of the gradients are clipped, at {read(run.settings, 'clipping'):g}, and "
        f"the weights move by {movement:.4%} a step.",
        [remedies.loosen_clipping(run)],
        figures={"clipped_share": clipped, "movement": movement},
    )


def clear_gap(easier: Scores, harder: Scores) -> tuple[float, float]:
    """Return one's crack_error, and how far above it the other's is, or 0 if not clearly."""
    both = [[error or 0.0 for error in each.column("crack_error")] for each in (easier, harder)]
    gap = fmean(both[1]) - fmean(both[0])
    noise = math.sqrt(sum(variance(each) / len(each) for each in both if each[1:]))
    return fmean(both[0]), gap if gap >= max(LEAST_GAP, noise) else 0


def _held_back(run: RunEvidence) -> tuple[float, float]:
    """Return by how many powers of ten the weights are too slow, and their decay too strong."""
    movement, decay = _movement(run), read(run.settings, "weight_decay")
    slowness = 0 if movement is None else _decades(SLOW, movement)
    return slowness, _decades(decay, 100 * remedies.usual_decay(run))


def _movement(run: RunEvidence, summary: Callable[[list[float]], float] = fmean) -> float | None:
    """Return how fast the weights move while the rate is near its highest."""
    points = [point for point in run.curve if "moved" in point]
    highest = max((point["lr"] for point in points), default=0)
    near = [point["moved"] for point in points if point["lr"] >= highest / 2]
    return summary(near) if near else None


def _clipped(run: RunEvidence) -> float:
    return fmean(point["clipped_share"] for point in run.curve)


def _clipped_to_a_halt(run: RunEvidence, movement: float) -> bool:
    """Return whether clipping, and not the rate, is why the weights are slow."""
    if _clipped(run) < MOSTLY or movement >= SLOW:
        return False
    # Left alone, Adam moves a weight by about its rate's own figure, as a share of its size.
    return not is_adaptive(run.settings) or movement < read(run.settings, "rate") / 3


def _decades(larger: float, smaller: float) -> float:
    """Return by how many powers of ten one figure is above another, or 0."""
    return math.log10(larger / max(smaller, 1e-12)) if larger > smaller else 0


def _late_fall(curve: Sequence[Mapping[str, Any]]) -> float:
    """Return the share by which the loss fell from the middle third of the steps to the last."""
    losses, third = [point["loss"] for point in curve], len(curve) // 3
    if not third or (middle := fmean(losses[-2 * third : -third])) <= 0:
        return 0
    return 1 - fmean(losses[-third:]) / middle
