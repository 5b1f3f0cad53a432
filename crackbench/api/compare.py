"""``crackbench compare``."""

from collections.abc import Sequence
from pathlib import Path

from crackbench.api.leaderboard import check_split, shown_metrics
from crackbench.metrics import Metric
from crackbench.plugins import pick
from crackbench.plugins.registry import registry
from crackbench.progress import log
from crackbench.ranking import Comparison, compare_runs, find_seeds, rank_entries, read_stores
from crackbench.runs import NoSuchRunError, Run, RunStore


def compare(
    a: str | Path,
    b: str | Path,
    *,
    runs: str | Path = "runs",
    by: str = "crack_error",
    split: str = "test",
    metrics: Sequence[str] = (),
) -> Comparison:
    """Say what differs in two models' settings, which is better, and on which images.

    >>> [contest.board.split for contest in compare("mobile_d_v5", "mobile_d_v1").contests]
    ['test']

    Args:
        a: A run's folder; a row's label; or a name, for all seeds of its newest model.
        b: The same for the other model.
        runs: The folder of runs.
        by: The metric that decides which is better.
        split: ``test`` or ``val``.
        metrics: More metrics to show.
    """
    check_split(split)
    store, deciding = RunStore(runs), pick(registry().metrics, by, "metric")
    sides = [_runs_of(each, store, split, deciding) for each in (a, b)]
    result = compare_runs(sides[0], sides[1], split, deciding, shown_metrics(metrics))
    entries = (e for c in result.contests for row in c.board.rows for e in row.entries)
    for failure in dict.fromkeys(f for entry in entries for f in entry.scores.failures.values()):
        log.warning(failure)
    if not result.contests:
        other = "val" if split == "test" else "test"
        log.warning(
            f"{a} and {b} have no {split} scores on the same labels and photos. Score both on "
            f"one set with `crackbench evaluate`, or try --split {other}."
        )
    return result


def _runs_of(which: str | Path, store: RunStore, split: str, by: Metric) -> list[Run]:
    try:
        return find_seeds(store, which)
    except NoSuchRunError:
        for board in rank_entries(read_stores([store], split, [by])[0], by).boards:
            for row in (row for row in board.rows if row.label == which):
                return [entry.run for entry in row.entries]
        raise
