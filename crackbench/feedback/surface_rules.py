"""Faults that show only on the surfaces that a model was not trained on."""

from statistics import fmean

from crackbench.feedback import remedies
from crackbench.feedback.evidence import RunEvidence
from crackbench.feedback.mask_rules import LENGTH_COST, TIP_COST, WIDTH_COST, excess
from crackbench.feedback.training_rules import clear_gap
from crackbench.plugins import Diagnosis
from crackbench.scoring import Scores

WORDS = {
    "missed": "missed cracks",
    "invented": "invented cracks",
    "width": "wrong widths",
    "tips": "wrong tips",
}


def worse_elsewhere(run: RunEvidence) -> Diagnosis | None:
    """The model does far worse on validation sets that it was not trained on."""
    gaps = {name: gap for name, each in run.unseen.items() if (gap := clear_gap(run.own, each)[1])}
    if not gaps:
        return None
    usual, own = _costs(run.own), run.own.metrics["crack_error"] or 0
    added = {
        name: {kind: cost - usual[kind] for kind, cost in _costs(run.unseen[name]).items()}
        for name in sorted(gaps, key=gaps.__getitem__, reverse=True)
    }
    by_kind = {kind: fmean(each[kind] for each in added.values()) for kind in WORDS}
    cures = {
        "missed": remedies.paint_cracks(run),
        "invented": remedies.paint_surfaces(run),
        "width": remedies.vary_photos(run),
        "tips": remedies.vary_cameras(run),
    }
    elsewhere = (
        f"{own + gaps[name]:.1f} on {name}, mostly from {WORDS[max(each, key=each.__getitem__)]}"
        for name, each in added.items()
    )
    return Diagnosis(
        sum(gaps.values()) / 100 / (1 + len(run.unseen)),
        f"crack_error is {own:.1f} on the validation images of its training sets, and "
        f"{'; '.join(elsewhere)}.",
        [cures[kind] for kind in sorted(cures, key=by_kind.__getitem__, reverse=True)],
        figures={"own_crack_error": own, "gap": max(gaps.values()), **by_kind},
        advice="Train on photos of such surfaces too, with a second --data.",
    )


def _costs(scores: Scores) -> dict[str, float]:
    """Return what each of the benchmark's kinds of error costs, as a share of a perfect score."""
    width, tip = (scores.metrics[name] or 1 for name in ("width_ratio", "tip_ratio"))
    return {
        "missed": LENGTH_COST * (1 - (scores.metrics["length_found"] or 0)),
        "invented": LENGTH_COST * (scores.metrics["length_invented"] or 0),
        "width": WIDTH_COST * excess(max(width, 1 / width)),
        "tips": TIP_COST * excess(max(tip, 1 / tip)),
    }
