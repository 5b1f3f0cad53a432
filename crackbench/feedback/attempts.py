"""What earlier runs have tried, and whether it helped."""

import json
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from crackbench.engine.config import Settings
from crackbench.errors import CrackbenchError
from crackbench.feedback.evidence import figures_of
from crackbench.metrics.metric import Metric
from crackbench.ranking.comparison import read_settings
from crackbench.ranking.rows import mean_of
from crackbench.ranking.selection import Figures, pick_best, with_guards
from crackbench.runs.record import DAMAGE, Run

NEAR = 1.6  # rates or weights within this factor of each other are one try
NEAR_STEPS = 1.25


@dataclass(frozen=True)
class Attempt:
    """Settings that were trained. ``figures`` is ``None`` for a trial that did not finish."""

    name: str
    settings: Settings
    steps: int
    figures: Figures | None
    run: Run | None = None

    @cached_property
    def leaves(self) -> dict[str, str]:
        """Its settings, flat."""
        return leaves_of(self.settings)


@dataclass(frozen=True)
class Precedent:
    """An earlier try of a change.

    Attributes:
        name: The run that had the change.
        before: The figure without it, as a mean over seeds.
        after: The figure with it; ``None`` if it is undefined, or the trial did not finish.
        helped: Whether the run with the change would be chosen over the one without.
    """

    name: str
    before: float | None
    after: float | None
    helped: bool


def read_attempts(runs: Sequence[Run], fingerprint: object, by: Metric) -> list[Attempt]:
    """Return the whole runs that were trained and validated on the same data."""
    attempts, metrics = [], with_guards(by)
    for run in runs:
        if fingerprint and run.record.get("data_fingerprint") == fingerprint:
            with suppress(CrackbenchError, *DAMAGE):  # the leaderboard names these
                figures, steps = figures_of(run, "val", metrics), int(run.record["steps"])
                attempts.append(Attempt(run.folder.name, read_settings(run), steps, figures, run))
    return attempts


def find_precedent(
    current: Attempt, wanted: Settings, attempts: Sequence[Attempt], by: Metric
) -> Precedent | None:
    """Return a try of a change that makes another needless.

    That is a try from the current settings, however it ended, or else one from other settings
    that did not help. Either way two runs must differ in the change alone.
    """
    old, new = current.leaves, leaves_of(wanted)
    keys = {key for key in old | new if old.get(key) != new.get(key)}

    def rest(attempt: Attempt) -> frozenset[tuple[str, str]]:
        return frozenset(item for item in attempt.leaves.items() if item[0] not in keys)

    def holds(attempt: Attempt, values: dict[str, str]) -> bool:
        return all(_near(attempt.leaves.get(key), values.get(key)) for key in keys)

    sides: dict[object, tuple[list[Attempt], list[Attempt]]] = defaultdict(lambda: ([], []))
    sides[rest(current)][0].append(current)
    for attempt in attempts:
        if attempt.name == current.name or not _within(attempt.steps, current.steps, NEAR_STEPS):
            continue
        if holds(attempt, old) and attempt.figures:
            sides[rest(attempt)][0].append(attempt)
        elif holds(attempt, new):
            sides[rest(attempt)][1].append(attempt)
    for place, (without, having) in enumerate(sides.values()):
        if without and having:
            precedent = _judge(without, having, by)
            if place == 0 or not precedent.helped:
                return precedent
    return None


def leaves_of(node: Any, prefix: str = "") -> dict[str, str]:
    """Return each value as JSON under its dotted key. ``None`` counts as absent."""
    if isinstance(node, list):
        node = dict(enumerate(node))
    if not (isinstance(node, dict) and node):
        value = float(node) if type(node) is int else node
        return {} if node is None or prefix == ".workers" else {prefix: json.dumps(value)}
    leaves: dict[str, str] = {}
    for key, child in node.items():
        leaves |= leaves_of(child, f"{prefix}.{key}")
    return leaves


def _judge(without: Sequence[Attempt], having: Sequence[Attempt], by: Metric) -> Precedent:
    before, after = _mean_figures(without), _mean_figures(having)
    helped = bool(after) and pick_best(by, [before, after]) == 1
    return Precedent(having[-1].name, before[by.name], after.get(by.name), helped)


def _mean_figures(attempts: Sequence[Attempt]) -> Figures:
    each = [attempt.figures for attempt in attempts if attempt.figures]
    return {
        name: mean_of([figures[name] for figures in each]) for name in (each[0] if each else ())
    }


def _near(one: str | None, other: str | None) -> bool:
    if one == other:
        return True
    values = [json.loads(text or "null") for text in (one, other)]
    return all(type(value) is float for value in values) and _within(values[0], values[1], NEAR)


def _within(one: float, other: float, factor: float) -> bool:
    return max(one, other) <= factor * min(one, other)
