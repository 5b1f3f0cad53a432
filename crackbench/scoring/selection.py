"""Choosing the threshold and the post-processing on validation data."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from crackbench.cluster import map_anywhere
from crackbench.errors import CrackbenchError
from crackbench.geometry import CrackMask
from crackbench.inference import PostProcessing
from crackbench.metrics import Metric
from crackbench.plugins.registry import registry
from crackbench.scoring.cases import Case, make_pair
from crackbench.scoring.measuring import Measured, Tally, measure_pair
from crackbench.scoring.values import MetricError

# Class weights push a model's best threshold towards 1, and some losses push it towards 0.
THRESHOLDS = (
    0.0, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8,
    0.85, 0.9, 0.93, 0.95, 0.97, 0.98, 0.99, 0.995,
)  # fmt: skip
Search = Sequence[tuple[str, Sequence[float]]]
"""Settings in the order in which they are searched, each with its candidates."""

FULL: Search = (
    ("threshold", THRESHOLDS),
    ("opening", (0, 3, 5)),
    ("closing", (0, 3, 5, 7)),
    ("min_area", (0, 10, 25, 50, 100, 200)),
    ("threshold", THRESHOLDS),  # with the specks gone, another may do better
)
QUICK: Search = (("threshold", (0.02, 0.05, 0.15, 0.3, 0.5, 0.7, 0.85, 0.93, 0.97, 0.99)),)
"""Enough to compare checkpoints, in one pass over the images."""

LEEWAY = 10
"""The points of ``crack_error`` that another metric may give up. ECWI, left to itself, would
choose a threshold that keeps one well-measured fragment and misses the rest."""

FOUND_LEEWAY = 0.05
"""The share of the crack's length that it may leave unfound for its sake."""

GUARDS = ("crack_error", "length_found")

Figures = dict[str, float | None]


@dataclass(frozen=True)
class Choice:
    """The settings that did best, the metric's figure with them, and the guards' too."""

    post_processing: PostProcessing
    value: float | None
    figures: Figures


def check_can_choose(metric: Metric) -> None:
    """Refuse a metric that cannot tell which of two masks is better."""
    if metric.higher_is_better is None or metric.needs_scores:
        reason = "does not rest on the mask" if metric.needs_scores else "has no better direction"
        raise CrackbenchError(f"{metric.name} {reason}, so it cannot choose. Use crack_error.")


def badness(metric: Metric, value: float | None) -> float:
    """Return a key that sorts the best figure first and an undefined one last."""
    if value is None:
        return math.inf
    return -value if metric.higher_is_better else value


def with_guards(metric: Metric) -> list[Metric]:
    """Return a metric, and those that :func:`is_sound` reads."""
    return [metric, *(m for m in registry().pick_metrics(GUARDS) if m.name != metric.name)]


def is_sound(by: str, figures: Figures, field: Sequence[Figures]) -> bool:
    """Return whether a candidate may win by a metric, as finding about as much crack as the best.

    The best is the field's by crack_error, which charges for missed cracks and so needs no guard.
    """
    error, found = GUARDS
    if by == error:
        return True
    best = min(field, key=lambda each: each[error] or 0)
    near = (figures[error] or 0) <= (best[error] or 0) + LEEWAY
    return near and (figures[found] or 0) >= (best[found] or 0) - FOUND_LEEWAY


def pick_best(
    metric: Metric, candidates: Sequence[Figures], field: Sequence[Figures] | None = None
) -> int:
    """Return the place of the first best among the sound candidates.

    Args:
        metric: What judges them.
        candidates: Each one's figures, those of ``GUARDS`` among them.
        field: What soundness is measured against, if more than the candidates.
    """
    bar = [min(field or candidates, key=lambda each: each["crack_error"] or 0)]

    def standing(place: int) -> tuple[bool, float, float]:
        figures = candidates[place]
        sound, error = is_sound(metric.name, figures, bar), figures["crack_error"] or 0
        return not sound, badness(metric, figures.get(metric.name)) if sound else error, error

    return min(range(len(candidates)), key=standing)


def choose(
    cases: Sequence[Case],
    metric: Metric,
    fixed: Mapping[str, Any] | None = None,
    search: Search = FULL,
) -> Choice:
    """Search one setting at a time. A tie goes to the plainer choice.

    Args:
        cases: The validation images. Each is read once for each setting that is searched.
        metric: What judges them.
        fixed: Settings that are not to be searched. ``None`` means free.
        search: The settings and their candidates.

    Raises:
        MetricError: The metric failed.
    """
    check_can_choose(metric)
    held = {name: value for name, value in (fixed or {}).items() if value is not None}
    best = PostProcessing(**held)
    judges = with_guards(metric)
    figures: dict[PostProcessing, Figures] = {}
    for setting, values in search:
        changes: list[dict[str, Any]] = [{setting: v} for v in values if setting not in held]
        candidates = list(dict.fromkeys([best, *(replace(best, **change) for change in changes)]))
        if untried := [candidate for candidate in candidates if candidate not in figures]:
            figures.update(zip(untried, _judge(cases, judges, untried), strict=True))
        field = list(figures.values())  # or each setting in turn could give up the leeway anew
        best = candidates[pick_best(metric, [figures[each] for each in candidates], field)]
    return Choice(best, figures[best][metric.name], figures[best])


def _judge(
    cases: Sequence[Case], metrics: Sequence[Metric], candidates: Sequence[PostProcessing]
) -> list[Figures]:
    def measure(case: Case) -> list[Measured]:
        prediction, label = case.read_prediction(), CrackMask(case.read_label())
        return [
            measure_pair(make_pair(case, prediction, label, candidate), metrics)
            for candidate in candidates
        ]

    tallies = [Tally(metrics) for _ in candidates]
    for measured in map_anywhere(measure, cases):
        for tally, result in zip(tallies, measured, strict=True):
            tally.add(result)
    results = [tally.scores() for tally in tallies]
    for scores in results:
        for failure in scores.failures.values():
            raise MetricError(failure)
    return [scores.metrics for scores in results]
