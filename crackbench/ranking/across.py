"""Models by test sets: the mean over the sets, and one test on all of them."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations
from statistics import stdev
from typing import Any

from crackbench.metrics import Metric
from crackbench.ranking.leaderboard import Board, Leaderboard, ranks_of
from crackbench.ranking.row_labels import distinct_labels
from crackbench.ranking.rows import Entry, Photos, Row, mean_of
from crackbench.ranking.seeds import group_seeds
from crackbench.ranking.significance import ALPHA, Estimate, against_leader, difference, mean_over
from crackbench.scoring import badness
from crackbench.tabular import Tabular, short_repr

Seed = dict[str, Entry]
"""One seed's entries, by the name of their set."""


@dataclass
class ModelRow:
    """One model on several sets.

    Attributes:
        cells: Its row on each set that it was scored on.
        averaged: The sets that the table's means cover.
        estimate: The ranking metric's mean, with its resamples.
        interval: That mean's 95% interval.
        label: Its name, or more where another row has the same.
        rank: From 1, or ``None`` if it has no mean.
        p: Of the test against the leader, corrected.
    """

    cells: dict[str, Row]
    averaged: Sequence[str]
    estimate: Estimate | None = None
    interval: tuple[float, float] | None = None
    label: str = ""
    rank: int | None = None
    p: float | None = None

    @property
    def first(self) -> Row:
        """Any one of its cells, for how the model was made."""
        return next(iter(self.cells.values()))

    @property
    def tied_with_leader(self) -> bool | None:
        """Whether it is not significantly different from the best; ``None`` without a test."""
        return None if self.p is None else self.p >= ALPHA

    @cached_property
    def is_complete(self) -> bool:
        """Whether the same seeds were scored on every set that the means cover."""
        cells = [self.cells.get(name) for name in self.averaged]
        seeds = {cell and tuple((e.info.seed, e.info.fold) for e in cell.entries) for cell in cells}
        return len(seeds) == 1 and None not in seeds

    def has_seen(self, name: str) -> bool | None:
        """Return whether it trained on a set, or ``None`` where that is unknown."""
        return self.cells[name].entries[0].seen if name in self.cells else None

    def mean(self, metric: str, seen: bool | None = None) -> tuple[float | None, float | None]:
        """Return the mean over all sets, or the seen or unseen ones, and its deviation by seed."""
        names = [name for name in self.averaged if seen in (None, self.has_seen(name))]
        if not (self.is_complete and names):
            return None, None
        seeds = zip(*(self.cells[name].entries for name in names), strict=True)
        means: list[Any] = [mean_of([e.scores.metrics[metric] for e in own]) for own in seeds]
        mean = mean_of(means)
        return mean, stdev(means) if mean is not None and means[1:] else None

    def to_json(self) -> dict[str, Any]:
        """Return the row as ``leaderboard --across --json`` prints it."""
        first, cells = self.first, self.cells
        runs = (entry.run.folder.name for cell in cells.values() for entry in cell.entries)
        return {
            "rank": self.rank,
            "name": first.name,
            "label": self.label,
            "runs": list(dict.fromkeys(runs)),
            "folds": first.info.folds,
            "trained_on": first.info.trained_on,
            "p": self.p,
            "tied_with_leader": self.tied_with_leader,
            "interval": list(self.interval or ()) or None,
            "metrics": {name: self.mean(name)[0] for name in first.records},
            "deviations": {name: self.mean(name)[1] for name in first.records},
            "seen": {name: self.mean(name, True)[0] for name in first.records},
            "unseen": {name: self.mean(name, False)[0] for name in first.records},
            "seen_sets": [name for name in cells if self.has_seen(name)],
            "threshold_from": {name: cell.threshold_from for name, cell in cells.items()},
            "by_set": {name: cell.metrics for name, cell in cells.items()},
            "deviations_by_set": {name: cell.deviations for name, cell in cells.items()},
        }

    def __repr__(self) -> str:
        return short_repr(self, label=self.label, rank=self.rank, sets=list(self.cells))


@dataclass(frozen=True)
class SetTable(Tabular):
    """Models by test sets, as ``across_sets`` returns them.

    >>> from crackbench import leaderboard
    >>> across_sets(leaderboard())
    SetTable(by='crack_error', sets=['deepcrack'], rows=2)

    Attributes:
        by: The metric that ranks.
        sets: Each column's board, by its name.
        averaged: The names of those that the means cover.
        rows: The best first, and those without a mean last.
        problems: A message for each run or metric that could not be read.
    """

    by: Metric
    sets: dict[str, Board]
    averaged: list[str]
    rows: list[ModelRow]
    problems: list[str] = field(default_factory=list)

    def separated_pairs(self) -> list[tuple[str, str]]:
        """Return the labels of each two rows that differ significantly, the better first."""
        tested = [(row.label, row.estimate) for row in self.rows if row.estimate]
        pairs = list(combinations(tested, 2))
        return [
            (better, worse)
            for (better, one), (worse, other) in pairs
            if (test := difference(one, other)) and test.p * len(pairs) < ALPHA
        ]

    def by_model(self) -> dict[str, list[ModelRow]]:
        """Return the rows of each model, one for each choice of training sets."""
        models: dict[str, list[ModelRow]] = defaultdict(list)
        labels = distinct_labels([row.first for row in self.rows], by_data=False)
        for label, row in zip(labels, self.rows, strict=True):
            models[label].append(row)
        for rows in models.values():
            rows.sort(key=lambda row: (len(row.first.info.trained_on), row.first.info.trained_on))
        return dict(sorted(models.items()))

    def matrix(self) -> "SetMatrix":
        """Return each model's training sets by the test sets, as ``leaderboard --matrix`` does."""
        return SetMatrix(self)

    def to_json(self) -> dict[str, Any]:
        """Return what ``leaderboard --across --json`` prints."""
        rows = [row.to_json() for row in self.rows]
        return self._describe() | {"rows": rows, "separated_pairs": self.separated_pairs()}

    def matrix_json(self) -> dict[str, Any]:
        """Return what ``leaderboard --matrix --json`` prints."""
        models = [
            {"name": name, "rows": [row.to_json() for row in rows]}
            for name, rows in self.by_model().items()
        ]
        return self._describe() | {"models": models}

    def _describe(self) -> dict[str, Any]:
        return {
            "by": self.by.name,
            "sets": list(self.sets),
            "averaged": self.averaged,
            "boards": {name: board.describe() for name, board in self.sets.items()},
            "problems": self.problems,
        }

    def __repr__(self) -> str:
        return short_repr(self, by=self.by.name, sets=list(self.sets), rows=len(self.rows))


@dataclass(frozen=True)
class SetMatrix(Tabular):
    """For each model, a table of its training sets by the test sets.

    >>> from crackbench import leaderboard
    >>> across_sets(leaderboard()).matrix()
    SetMatrix(models=['mobile_d_v1', 'mobile_d_v5'], sets=['deepcrack'])

    Attributes:
        table: The same scores, with one row for each model and choice of training sets.
    """

    table: SetTable

    def __repr__(self) -> str:
        return short_repr(self, models=list(self.table.by_model()), sets=list(self.table.sets))


def across_sets(leaderboard: Leaderboard, *, conditions: bool = False) -> SetTable:
    """Join the boards of a leaderboard in one table of models by test sets.

    >>> from crackbench import leaderboard
    >>> across_sets(leaderboard()).to_json()["sets"]
    ['deepcrack']

    Args:
        leaderboard: As ``crackbench.leaderboard`` returns it.
        conditions: Whether to show only the sets and models that were tested under conditions,
            and to count those conditions in the means.
    """
    by, boards = leaderboard.by, leaderboard.boards
    if conditions:
        changed = {board.plain_data for board in boards if board.condition}
        boards = [board for board in boards if board.plain_data in changed]
    sets = {board.name: board for board in sorted(boards, key=lambda board: board.plain_data)}
    averaged = [name for name, board in sets.items() if conditions or not board.condition]
    cracked = [
        name for name in averaged if not any(e.evaluation.crack_free for e in sets[name].entries)
    ]
    averaged = cracked or averaged or list(sets)
    photos = {name: Photos(board.entries) for name, board in sets.items()}
    rows = []
    for seeds in _models(sets):
        if conditions and not any(sets[name].condition for seed in seeds for name in seed):
            continue
        seeds = [seed for seed in seeds if seed.keys() >= set(averaged)] or seeds
        entries = {name: [seed[name] for seed in seeds if name in seed] for name in sets}
        row = ModelRow({n: Row(own, photos[n]) for n, own in entries.items() if own}, averaged)
        if row.mean(by.name)[0] is not None:
            row.estimate = _estimate(row, by, sets)
            row.interval = by.bounded(row.estimate.interval())
        rows.append(row)
    for row, label in zip(rows, distinct_labels([row.first for row in rows]), strict=True):
        row.label = label
    rows.sort(key=lambda row: badness(by, row.mean(by.name)[0]))
    estimates = [row.estimate for row in rows if row.estimate]
    ranks = ranks_of([badness(by, estimate.value) for estimate in estimates])
    for row, rank, p in zip(rows, ranks, against_leader(estimates), strict=False):
        row.rank, row.p = rank, p
    return SetTable(by, sets, averaged, rows, leaderboard.problems)


def _estimate(row: ModelRow, by: Metric, sets: dict[str, Board]) -> Estimate:
    # A set's conditions show the same photos, so they are resampled together.
    alike: dict[Hashable, list[Estimate]] = defaultdict(list)
    for name in row.averaged:
        estimate = row.cells[name].estimate(by.name)
        assert estimate
        alike[sets[name].plain_data].append(estimate)
    return mean_over(list(alike.values()))


def _models(sets: dict[str, Board]) -> list[list[Seed]]:
    """Return the seeds of each model."""
    entries = [(name, entry) for name, board in sets.items() for entry in board.entries]
    seeds: dict[Hashable, Seed] = defaultdict(dict)
    for name, entry in sorted(entries, key=lambda each: each[1].info.created):
        # Predictions are entered a set at a time, and only their name joins them.
        entered = entry.info.kind == "outside" and not entry.info.job
        seeds[(entry.run.name,) if entered else entry.run.folder][name] = entry
    found = list(seeds.values())
    groups = group_seeds([next(iter(seed.values())).info for seed in found])
    return [[found[place] for place in group] for group in groups]
