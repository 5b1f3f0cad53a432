"""Choosing the threshold and the post-processing on validation data."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean, variance
from typing import Any

from crackbench.cluster import map_anywhere
from crackbench.errors import CrackbenchError
from crackbench.geometry import CrackMask
from crackbench.inference import PostProcessing
from crackbench.metrics import Metric, Value
from crackbench.plugins.registry import registry
from crackbench.scoring.cases import Case, make_pair
from crackbench.scoring.measuring import Measured, Scores, Tally, measure_pair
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
    """The settings that did best, the metric's figure with them, and the guards' too.

    ``values`` are the metric's on each image, group by group.
    """

    post_processing: PostProcessing
    value: float | None
    figures: Figures
    values: Sequence[Sequence[Value]] = ()


def check_can_choose(metric: Metric) -> None:
    """Refuse a metric that cannot tell which of two masks is better."""
    if metric.higher_is_better is None or metric.needs_scores:
        reason = (
            "does not depend on the mask"
            if metric.needs_scores
            else "is neither better when higher nor when lower"
        )
        raise CrackbenchError(
            f"{metric.name} {reason}, so it cannot select a model. Use crack_error."
        )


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


def mean_figures(groups: Sequence[Scores]) -> Figures:
    """Return each metric's mean over the groups of images on which it is defined."""
    figures: Figures = {}
    for name in groups[0].metrics:
        known = [value for group in groups if (value := group.metrics[name]) is not None]
        figures[name] = fmean(known) if known else None
    return figures


def choose(
    cases: Sequence[Case],
    metric: Metric,
    fixed: Mapping[str, Any] | None = None,
    search: Search = FULL,
    groups: Sequence[int] = (),
    start: PostProcessing | None = None,
) -> Choice:
    """Search one setting at a time, and take the plainest value that is not clearly worse.

    That is Breiman's one-standard-error rule. A few photos would otherwise choose an extreme
    threshold, or an opening, for a gain that is luck.

    Args:
        cases: The validation images. Each is read once for each setting that is searched.
        metric: What judges them.
        fixed: Settings that are not to be searched. ``None`` means free.
        search: The settings and their candidates.
        groups: The sizes of consecutive groups of cases, which count equally. By default one.
        start: The settings that a candidate must improve on. By default the plainest.

    Raises:
        MetricError: The metric failed.
    """
    check_can_choose(metric)
    held = {name: value for name, value in (fixed or {}).items() if value is not None}
    best = plainest = replace(start or PostProcessing(), **held)
    judges = with_guards(metric)
    figures: dict[PostProcessing, Figures] = {}
    scores: dict[PostProcessing, list[Scores]] = {}
    for setting, values in search:
        changes: list[dict[str, Any]] = [{setting: v} for v in values if setting not in held]
        candidates = list(dict.fromkeys([best, *(replace(best, **change) for change in changes)]))
        if untried := [candidate for candidate in candidates if candidate not in figures]:
            judged = _judge(cases, groups or [len(cases)], judges, untried)
            scores.update(zip(untried, judged, strict=True))
            figures.update(zip(untried, map(mean_figures, judged), strict=True))
        field = list(figures.values())  # or each setting in turn could give up the leeway anew
        leader = candidates[pick_best(metric, [figures[each] for each in candidates], field)]
        bar = badness(metric, figures[leader][metric.name])
        close = [
            each
            for each in candidates
            if is_sound(metric.name, figures[each], field)
            and badness(metric, figures[each][metric.name])
            <= bar + _standard_error(metric.name, scores[each], scores[leader])
        ]
        usual = getattr(plainest, setting)
        best = min([leader, *close], key=lambda each: abs(getattr(each, setting) - usual))
    values_by_group = [group.values[metric.name] for group in scores[best]]
    return Choice(best, figures[best][metric.name], figures[best], values_by_group)


def _standard_error(name: str, one: Sequence[Scores], other: Sequence[Scores]) -> float:
    """Return that of the paired difference between two candidates' means over the groups."""
    total = 0.0
    for ours, theirs in zip(one, other, strict=True):
        pairs = zip(ours.column(name), theirs.column(name), strict=True)
        gaps = [a - b for a, b in pairs if a is not None and b is not None]
        total += variance(gaps) / len(gaps) if gaps[1:] else 0
    return math.sqrt(total) / len(one)


def _judge(
    cases: Sequence[Case],
    groups: Sequence[int],
    metrics: Sequence[Metric],
    candidates: Sequence[PostProcessing],
) -> list[list[Scores]]:
    """Return each candidate's scores on each group."""

    def measure(case: Case) -> list[Measured]:
        prediction, label = case.read_prediction(), CrackMask(case.read_label())
        return [
            measure_pair(make_pair(case, prediction, label, candidate), metrics)
            for candidate in candidates
        ]

    tallies = [[Tally(metrics) for _ in groups] for _ in candidates]
    places = [place for place, size in enumerate(groups) for _ in range(size)]
    for place, measured in zip(places, map_anywhere(measure, cases), strict=True):
        for by_group, result in zip(tallies, measured, strict=True):
            by_group[place].add(result)
    results = [[tally.scores() for tally in by_group] for by_group in tallies]
    for scores in (scores for by_group in results for scores in by_group):
        for failure in scores.failures.values():
            raise MetricError(failure)
    return results
