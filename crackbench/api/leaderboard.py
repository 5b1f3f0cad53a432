"""``crackbench leaderboard``."""

from collections.abc import Sequence
from pathlib import Path

from crackbench.api.paths import Paths, paths
from crackbench.errors import CrackbenchError, did_you_mean
from crackbench.metrics import Metric
from crackbench.plugins import pick
from crackbench.plugins.registry import registry
from crackbench.progress import log
from crackbench.ranking import Leaderboard, rank_runs
from crackbench.runs import RunStore, read_searches

SHOWN = (
    "crack_error", "ecwi", "tcre", "weighted",
    "dice", "f1", "iou", "pixel_accuracy", "paired_tips",
)  # fmt: skip
SPLITS = ("test", "val")


def leaderboard(
    runs: Paths = "runs",
    *,
    by: str = "crack_error",
    split: str = "test",
    metrics: Sequence[str] = (),
    html: str | Path | None = None,
) -> Leaderboard:
    """Rank the stored runs, one board for each set of labels and photos.

    >>> sorted(row.name for row in leaderboard(by="dice").boards[0].rows)
    ['mobile_d_v1', 'mobile_d_v5']

    Args:
        runs: The folder of runs, or several.
        by: The metric that ranks. One that a run lacks is measured from its stored masks.
        split: ``test`` or ``val``.
        metrics: More to show, beside the usual ones and the plugins' default metrics.
        html: A file for the page. It replaces an earlier page, and no other file.
    """
    folders = list(dict.fromkeys(paths(runs)))
    if missing := [folder for folder in folders if not folder.is_dir()]:
        raise CrackbenchError(
            f"There is no folder {missing[0]}. Name yours with --runs, or make a first run with "
            "`crackbench run` or `crackbench score --name`."
        )
    check_split(split)
    ranking = pick(registry().metrics, by, "metric")
    result = rank_runs([RunStore(each) for each in folders], split, ranking, shown_metrics(metrics))
    for problem in result.problems:
        log.warning(problem)
    if html is not None:
        from crackbench.report.board import write_page

        searches = []
        for found, problems in map(read_searches, folders):
            searches += found
            for problem in problems:
                log.warning(problem)
        write_page(result, searches, Path(html))
        log.info(f"Wrote {html}")
    return result


def shown_metrics(more: Sequence[str]) -> list[Metric]:
    """Return the usual metrics, the plugins' default ones, and those asked for."""
    known = registry()
    added = [m.name for m in known.pick_metrics() if known.origin(m) != "crackbench"]
    return known.pick_metrics([*SHOWN, *added, *([more] if isinstance(more, str) else more)])


def check_split(split: str) -> None:
    """Refuse a split that runs are not ranked on."""
    if split not in SPLITS:
        raise CrackbenchError(f"Runs are not ranked on {split!r}. {did_you_mean(split, SPLITS)}")
