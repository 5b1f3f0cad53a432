"""``crackbench leaderboard``."""

from collections.abc import Sequence
from pathlib import Path

from crackbench.errors import CrackbenchError
from crackbench.plugins.registry import pick, registry
from crackbench.progress import log
from crackbench.ranking.leaderboard import Leaderboard, rank_runs
from crackbench.runs.store import RunStore

SHOWN = (
    *("crack_error", "ecwi", "tcre", "weighted"),
    *("dice", "f1", "iou", "pixel_accuracy", "paired_tips"),
)


def leaderboard(
    runs: str | Path = "runs",
    *,
    by: str = "crack_error",
    split: str = "test",
    metrics: Sequence[str] = (),
) -> Leaderboard:
    """Rank the stored runs, one board for each set of labels.

    Args:
        runs: The folder of runs.
        by: The metric that ranks. One that a run lacks is measured from its stored masks.
        split: ``test`` or ``val``.
        metrics: More to show, beside the usual ones and the plugins' default metrics.
    """
    if not Path(runs).is_dir():
        raise CrackbenchError(
            f"There is no folder {runs}. Name yours with --runs, or make a first run with "
            "`crackbench run` or `crackbench score --name`."
        )
    known = registry()
    added = [m.name for m in known.pick_metrics() if known.origin(m) != "crackbench"]
    shown = known.pick_metrics([*SHOWN, *added, *metrics])
    result = rank_runs(RunStore(runs), split, pick(known.metrics, by, "metric"), shown)
    for problem in result.problems:
        log.warning(problem)
    return result
