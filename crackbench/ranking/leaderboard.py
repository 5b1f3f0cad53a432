"""Stored runs in order, one board for each set of labels."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from crackbench.errors import CrackbenchError
from crackbench.metrics.metric import Metric
from crackbench.ranking.entries import stored_scores
from crackbench.ranking.scores import Scores
from crackbench.ranking.selection import badness
from crackbench.runs.evaluation import Evaluation
from crackbench.runs.record import DAMAGE, Run, damaged
from crackbench.runs.store import RunStore


@dataclass(frozen=True)
class Row:
    """A run's scores on a board. Runs with equal figures share a rank."""

    rank: int
    run: Run
    scores: Scores

    def to_json(self) -> dict[str, Any]:
        """Return the row as ``leaderboard --json`` prints it."""
        record, scores = self.run.record, self.scores.to_json()
        trained_on = record.get("data", [])
        return {
            "rank": self.rank,
            "name": self.run.name,
            "run": self.run.folder.name,
            "trained_on": [each["name"] for each in trained_on],
            "trained_on_generated": any(each["generated"] for each in trained_on),
            **{key: record.get(key) for key in ("seed", "steps", "parameters", "pretrained")},
            **{key: scores[key] for key in ("metrics", "counts", "intervals")},
        }


@dataclass(frozen=True)
class Board:
    """The runs that were scored against the same labels.

    Attributes:
        data: The set's name.
        split: ``test`` or ``val``.
        fingerprint: Of the labels.
        images: Their number.
        generated: Whether their photos are generated.
        rows: The best first.
    """

    data: str
    split: str
    fingerprint: str
    images: int
    generated: bool
    rows: list[Row]


@dataclass(frozen=True)
class Leaderboard:
    """All boards.

    Attributes:
        by: The metric that ranks.
        boards: By the name of their set.
        problems: A message for each run or metric that could not be read.
    """

    by: Metric
    boards: list[Board]
    problems: list[str]

    def holding(self, runs: Sequence[Run]) -> "Leaderboard":
        """Return the boards on which any of some runs stands."""
        names = {run.folder.name for run in runs}
        kept = [b for b in self.boards if any(row.run.folder.name in names for row in b.rows)]
        return replace(self, boards=kept)

    def to_json(self) -> dict[str, Any]:
        """Return what ``leaderboard --json`` prints."""
        boards = [vars(b) | {"rows": [row.to_json() for row in b.rows]} for b in self.boards]
        return {"by": self.by.name, "boards": boards, "problems": self.problems}


def rank_runs(store: RunStore, split: str, by: Metric, metrics: Sequence[Metric]) -> Leaderboard:
    """Rank the runs, measuring from their stored masks any metric that they lack."""
    if by.higher_is_better is None:
        raise CrackbenchError(f"{by.name} has no better direction. Rank by another metric.")
    metrics = list({metric.name: metric for metric in (by, *metrics)}.values())
    runs, problems = store.read_all()
    entries: dict[str, list[tuple[Evaluation, Row]]] = defaultdict(list)
    for run in runs:
        try:
            for evaluation in run.evaluations(split):
                scores = stored_scores(evaluation, store.labels, metrics)
                problems += scores.failures.values()
                entries[evaluation.fingerprint].append((evaluation, Row(0, run, scores)))
        except DAMAGE as error:
            problems.append(str(damaged(run.folder, error)))
    boards = [_board(group, by) for group in entries.values()]
    boards.sort(key=lambda board: (board.data, board.fingerprint))
    return Leaderboard(by, boards, list(dict.fromkeys(problems)))


def _board(entries: Sequence[tuple[Evaluation, Row]], by: Metric) -> Board:
    rows: list[Row] = []
    unranked = (row for _, row in entries)
    for row in sorted(unranked, key=lambda row: badness(by, row.scores.metrics[by.name])):
        tied = rows and rows[-1].scores.metrics[by.name] == row.scores.metrics[by.name]
        rows.append(replace(row, rank=rows[-1].rank if tied else len(rows) + 1))
    first = entries[0][0]
    generated = any(evaluation.generated for evaluation, _ in entries)
    return Board(first.data, first.split, first.fingerprint, len(first.images), generated, rows)
