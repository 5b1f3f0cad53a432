"""The built-in rules, registered as any plugin's are."""

from collections.abc import Callable
from typing import Any

from crackbench.plugins import Diagnosis, Rule, hookimpl, summary

WIDTHS = ("ecwi", "weighted", "paper_ecwi", "paper_weighted")
TIPS = ("tcre", "weighted", "paper_tcre", "paper_weighted")


@hookimpl
def crackbench_rules() -> list[Rule]:
    """Return the built-in rules."""
    from crackbench.feedback import mask_rules as masks
    from crackbench.feedback import surface_rules as surfaces
    from crackbench.feedback import training_rules as training

    rules: dict[Callable[[Any], Diagnosis | None], tuple[str, ...]] = {
        masks.too_thick: WIDTHS,
        masks.too_thin: WIDTHS,
        masks.scores_too_high: WIDTHS,
        masks.scores_too_low: WIDTHS,
        masks.hairlines_missed: ("recall_under_2px", "recall_2_to_5px", "length_found"),
        masks.cracks_missed: ("recall", "length_found"),
        masks.broken_up: ("breaks", "tips_invented"),
        masks.false_alarms: ("precision", "length_invented"),
        masks.blunt_tips: TIPS,
        training.underfit: (),
        training.overfit: (),
        surfaces.worse_elsewhere: (),
        training.unstable: (),
        training.stalled_by_decay: (),
        training.stalled_by_clipping: (),
    }
    return [
        Rule(rule.__name__, rule, bears_on=metrics, description=summary(rule.__doc__))
        for rule, metrics in rules.items()
    ]
