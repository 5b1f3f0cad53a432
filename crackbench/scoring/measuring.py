"""Measuring a set of pairs, on all cores, a few images in memory at a time."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from crackbench.cluster import map_anywhere
from crackbench.metrics import Metric
from crackbench.progress import log
from crackbench.scoring.set_scores import Figure, Scores, failure
from crackbench.scoring.values import Checked, Column, MetricError, call, check_value, reduce_values

if TYPE_CHECKING:
    from crackbench.metrics import Pair

__all__ = ["Figure", "Scores", "Tally", "measure_pair", "reduce_values", "score_pairs"]

Measured = tuple[str, dict[str, Checked], dict[str, str]]
"""An image's name, its values by metric, and the message of each metric that failed on it."""


def measure_pair(pair: Pair, metrics: Sequence[Metric]) -> Measured:
    """Measure one pair. A metric that fails does not stop the others."""
    values: dict[str, Checked] = {}
    failures = {}
    for metric in metrics:
        try:
            value = call(metric.measure, pair)
            values[metric.name] = check_value(value, pooled=metric.pool is not None)
        except MetricError as error:
            failures[metric.name] = failure(metric, f"on {pair.name or 'an image'}", error)
    return pair.name, values, failures


class Tally:
    """The values gathered so far. It keeps no mask."""

    def __init__(self, metrics: Sequence[Metric]) -> None:
        self.metrics = list(metrics)
        self.names: list[str] = []
        self._values = {metric.name: Column() for metric in metrics}
        self._failures: dict[str, str] = {}

    def add(self, measured: Measured) -> None:
        """Take in one image."""
        name, values, failures = measured
        self.names.append(name)
        self._failures = failures | self._failures  # the first image that it failed on is named
        for metric in self.metrics:
            try:
                self._values[metric.name].append(values.get(metric.name))
            except MetricError as error:
                self._failures.setdefault(metric.name, failure(metric, f"on {name}", error))

    def scores(self, sources: Sequence[str] | None = None) -> Scores:
        """Return the scores of the images so far."""
        return Scores(self.metrics, self.names, self._values, sources, self._failures)


def score_pairs(
    readers: Sequence[Callable[[], Pair]],
    metrics: Sequence[Metric],
    description: str | None = None,
    *,
    sources: Sequence[str] | None = None,
) -> Scores:
    """Score a set.

    A metric that fails on any image gets no figure, since one from the other images would
    mislead. It is named in the result's ``failures``.

    Args:
        readers: Each returns one pair. They are called on several threads, or on a cluster.
        metrics: What to measure.
        description: The text of the progress bar, if there is to be one.
        sources: Each image's source photo. By default every image is its own.
    """

    needed = any(metric.needs_scores for metric in metrics)

    def measure(read: Callable[[], Pair]) -> tuple[Measured, bool]:
        return measure_pair(pair := read(), metrics), needed and pair.scores is not None

    tally, any_grey = Tally(metrics), False
    for measured, grey in map_anywhere(measure, readers, description):
        tally.add(measured)
        any_grey |= grey
    if not any_grey:
        warn_of_masks(metrics)
    return tally.scores(sources)


def warn_of_masks(metrics: Sequence[Metric]) -> None:
    """Say which of these metrics mislead, now that the predictions have turned out to be masks."""
    if names := [metric.name for metric in metrics if metric.needs_scores]:
        log.warning(
            f"The predictions are masks, and {', '.join(names)} should be measured on grey scores: "
            "these values do not compare with published ones. Write grey scores with "
            "`crackbench predict --scores`."
        )
