"""Stored runs in order, one board for each set of labels and photos."""

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from crackbench.errors import CrackbenchError, did_you_mean
from crackbench.metrics import Metric
from crackbench.progress import track
from crackbench.ranking.folds import OutOfFold, with_folds_joined
from crackbench.ranking.row_labels import distinct_labels
from crackbench.ranking.rows import Entry, Photos, Row, by_board, read_entries
from crackbench.ranking.seeds import group_seeds
from crackbench.ranking.shared_splits import on_shared_splits
from crackbench.ranking.significance import against_leader
from crackbench.ranking.weight_sensitivity import WIDTH_WEIGHTS, weighted_scores
from crackbench.runs import Run, RunStore
from crackbench.scoring import badness
from crackbench.tabular import Tabular, short_repr


@dataclass(frozen=True)
class Board(Tabular):
    """The runs that were scored on the same labels and photos.

    >>> from crackbench import leaderboard
    >>> board = leaderboard().boards[0]
    >>> board.data, board.split, len(board.rows)
    ('deepcrack', 'test', 2)

    Attributes:
        data: The set's name.
        split: ``test`` or ``val``.
        fingerprint: A hash of the labels, and of the photos where those are known.
        images: The number of images.
        sources: The number of photos that they were cut from.
        generated: Whether their photos are generated.
        rows: The best first.
        version: What distinguishes it from another board of the same name, if there is one.
    """

    data: str
    split: str
    fingerprint: str
    images: int
    sources: int
    generated: bool
    rows: list[Row]
    version: str = ""

    @classmethod
    def of(cls, groups: Sequence[Sequence[Entry]]) -> "Board":
        """Return an unranked board with a row for each group of seeds."""
        entries = [entry for group in groups for entry in group]
        photos = Photos(entries)
        first = min((entry.evaluation for entry in entries), key=lambda each: not each.photos)
        rows = [Row(group, photos) for group in groups]
        for row, label in zip(rows, distinct_labels(rows), strict=True):
            row.label = label
        generated = any(entry.evaluation.generated for entry in entries)
        size = len(first.images), photos.count
        return cls(first.data, first.split, first.fingerprint, *size, generated, rows)

    @property
    def name(self) -> str:
        """The set's name, with its version if it has several."""
        return f"{self.data} ({self.version})" if self.version else self.data

    @property
    def entries(self) -> list[Entry]:
        """The scores of every run in its rows."""
        return [entry for row in self.rows for entry in row.entries]

    @property
    def condition(self) -> str | None:
        """What was done to the set's photos, if anything."""
        return self.rows[0].entries[0].evaluation.condition

    @property
    def plain_data(self) -> str:
        """The set's name without its condition."""
        return self.data.removesuffix(f"+{self.condition}") if self.condition else self.data

    @cached_property
    def by_weight(self) -> list[list[tuple[int, float | None]]]:
        """Each row's rank and weighted score under each of ``WIDTH_WEIGHTS``."""
        scores = [weighted_scores(row) for row in self.rows]
        columns = [
            zip(ranks_of([math.inf if s is None else s for s in column]), column, strict=True)
            for column in zip(*scores, strict=True)
        ]
        return [list(row) for row in zip(*columns, strict=True)]

    def describe(self) -> dict[str, Any]:
        """Return what the board is of, for JSON."""
        keys = ("data", "version", "split", "fingerprint", "images", "sources", "generated")
        return {key: getattr(self, key) for key in keys}

    def to_json(self) -> dict[str, Any]:
        """Return the board as ``leaderboard --json`` prints it."""
        rows = [row.to_json() for row in self.rows]
        for row, places in zip(rows, self.by_weight, strict=True):
            row["by_weight"] = [
                {"width_weight": weight, "rank": rank, "weighted": score}
                for weight, (rank, score) in zip(WIDTH_WEIGHTS, places, strict=True)
            ]
        return self.describe() | {"rows": rows}

    def __repr__(self) -> str:
        return short_repr(
            self, data=self.name, split=self.split, rows=[row.label for row in self.rows]
        )


@dataclass(frozen=True)
class Leaderboard(Tabular):
    """The ranked runs, with one board for each test set.

    >>> from crackbench import leaderboard
    >>> leaderboard(by="dice")
    Leaderboard(by='dice', boards=['deepcrack'])

    Attributes:
        by: The metric that ranks.
        boards: Sorted by the name of their set.
        problems: A message for each run or metric that could not be read.
        asked: The metrics that were asked for, which every format shows.
        columns: The only metrics and costs that printed tables show, if any are chosen.
    """

    by: Metric
    boards: list[Board]
    problems: list[str]
    asked: tuple[str, ...] = ()
    columns: tuple[str, ...] = ()

    def holding(self, runs: Sequence[Run]) -> "Leaderboard":
        """Return only the boards that hold one of these runs."""
        names = {run.folder.name for run in runs}
        kept = [
            board
            for board in self.boards
            if any(entry.run.folder.name in names for entry in board.entries)
        ]
        return replace(self, boards=kept)

    def to_json(self) -> dict[str, Any]:
        """Return what ``leaderboard --json`` prints."""
        boards = [board.to_json() for board in self.boards]
        return {"by": self.by.name, "boards": boards, "problems": self.problems}

    def __repr__(self) -> str:
        return short_repr(self, by=self.by.name, boards=[board.name for board in self.boards])


def ranking_first(by: Metric, metrics: Sequence[Metric]) -> list[Metric]:
    """Return the metrics with the one that ranks in front, or refuse it if it cannot."""
    if by.higher_is_better is None:
        raise CrackbenchError(
            f"{by.name} is neither better when higher nor when lower. Rank by another metric."
        )
    return list({metric.name: metric for metric in (by, *metrics)}.values())


def read_stores(
    stores: Sequence[RunStore], split: str, metrics: Sequence[Metric]
) -> tuple[list[Entry], list[str]]:
    """Return the runs' entries, and a message for each run that cannot be read.

    A metric that a run lacks is measured from its stored masks.
    """
    found: dict[str, Run] = {}  # a run that was copied to a second folder counts once
    problems, entries = [], []
    for runs, damage in (store.read_all() for store in stores):
        found = {run.folder.name: run for run in runs} | found
        problems += damage
    runs = sorted(found.values(), key=lambda run: run.info.created)
    for run in track(runs, len(runs), "Reading runs" if len(runs) > 100 else None):
        try:
            entries += read_entries(run, split, metrics)
        except CrackbenchError as error:
            problems.append(str(error))
    return entries, problems


def rank_entries(
    entries: list[Entry],
    by: Metric,
    problems: Sequence[str] = (),
    models: Sequence[str] = (),
    sets: Sequence[str] = (),
) -> Leaderboard:
    """Return the boards of some entries. ``models`` and ``sets`` name the only ones, if any."""
    problems = [*problems, *(each for entry in entries for each in entry.scores.failures.values())]
    entries = on_shared_splits(with_folds_joined(entries))
    entries = _chosen(entries, models) if models else entries
    boards = in_order([_ranked(own, by) for own in by_board(entries)])
    if sets:
        _check_known(sets, {name for board in boards for name in (board.data, board.name)}, "set")
        boards = [board for board in boards if {board.data, board.name} & set(sets)]
    return Leaderboard(by, boards, list(dict.fromkeys(problems)))


def in_order(boards: Sequence[Board]) -> list[Board]:
    """Sort boards by name. Those of one name are told apart, and the newest comes first."""

    def first_scored(board: Board) -> str:
        return min(e.evaluation.created or e.info.created for e in board.entries)

    def kind(board: Board) -> tuple[str, bool]:
        return board.data, isinstance(board.entries[0].evaluation, OutOfFold)

    ordered = []
    for name, is_folded in sorted(set(map(kind, boards))):
        same = sorted((b for b in boards if kind(b) == (name, is_folded)), key=first_scored)
        for number, board in reversed(list(enumerate(same, 1))):
            unknown = ", photos unknown" * all(not e.evaluation.photos for e in board.entries)
            version = f"version {number} of {len(same)}{unknown}" if same[1:] else ""
            parts = filter(None, ("all folds" * is_folded, version))
            ordered.append(replace(board, version=", ".join(parts)))
    return ordered


def _grouped(entries: Sequence[Entry]) -> Board:
    groups = group_seeds([entry.info for entry in entries])
    return Board.of([[entries[place] for place in group] for group in groups])


def _ranked(entries: Sequence[Entry], by: Metric) -> Board:
    board = _grouped(entries)
    rows = board.rows
    rows.sort(key=lambda row: badness(by, row.metrics[by.name]))
    ranks = ranks_of([badness(by, row.metrics[by.name]) for row in rows])
    for row, rank in zip(rows, ranks, strict=True):
        row.rank = 0 if rows[0].metrics[by.name] is None else rank
    # Rows without a figure are last, so the others keep their places.
    estimates = [estimate for row in rows if (estimate := row.estimate(by.name))]
    for row, p in zip(rows, against_leader(estimates), strict=False):
        row.p = p
    return board


def ranks_of(keys: Sequence[float]) -> list[int]:
    """Return each key's rank from the lowest. Equal keys share one."""
    ordered = sorted(keys)
    return [bisect_left(ordered, key) + 1 for key in keys]


def _chosen(entries: list[Entry], models: Sequence[str]) -> list[Entry]:
    """Return the entries of the models that are named, by their name, label or folder."""
    names: dict[str, set[Path]] = defaultdict(set)
    for row in (row for own in by_board(entries) for row in _grouped(own).rows):
        for entry in row.entries:
            for name in (row.name, row.label, entry.run.folder.name):
                names[name].add(entry.run.folder)
    _check_known(models, names, "model")
    return [entry for entry in entries if any(entry.run.folder in names[name] for name in models)]


def _check_known(asked: Sequence[str], known: Collection[str], noun: str) -> None:
    for name in (name for name in asked if name not in known):
        hint = did_you_mean(name, known) if known else "Check --runs and --split."
        raise CrackbenchError(f"No {noun} on the leaderboard is named {name}. {hint}")
