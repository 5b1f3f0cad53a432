"""``crackbench leaderboard``."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from crackbench.api.paths import Paths, names, paths
from crackbench.errors import CrackbenchError, did_you_mean
from crackbench.io.files import name_list
from crackbench.metrics import GREY_METRICS, Metric
from crackbench.plugins import pick
from crackbench.plugins.registry import registry
from crackbench.progress import log
from crackbench.ranking import Entry, Leaderboard, rank_entries, ranking_first, read_stores
from crackbench.runs import RunStore, read_searches

SHOWN = (
    "crack_error", "ecwi", "tcre", "weighted",
    "dice", "f1", "iou", "pixel_accuracy", "paired_tips",
)  # fmt: skip
FACTS = (
    "interval", "tips", "threshold", "seeds", "steps", "parameters", "flops", "speed", "trained_on",
)  # fmt: skip
"""The columns that are no metrics."""
SPLITS = ("test", "val")


def leaderboard(
    runs: Paths = "runs",
    *,
    by: str = "crack_error",
    split: str = "test",
    metrics: Sequence[str] = (),
    columns: Sequence[str] = (),
    models: Sequence[str] = (),
    sets: Sequence[str] = (),
    html: str | Path | None = None,
    curves: str | Path | None = None,
    figure: str | Path | None = None,
    images: Sequence[str] = (),
) -> Leaderboard:
    """Rank the stored runs, one board for each set of labels and photos.

    >>> sorted(row.name for row in leaderboard(by="dice").boards[0].rows)
    ['mobile_d_v1', 'mobile_d_v5']

    Args:
        runs: The folder of runs, or several. Files that ``benchmark`` wrote may be among them.
        by: The metric that ranks. One that a run lacks is measured from its stored masks.
        split: ``test`` or ``val``.
        metrics: More metrics to show, beside the usual ones and the plugins' default metrics.
        columns: The only metrics and costs that printed tables show, or ``all``.
        models: The only models to rank, by name, label or folder.
        sets: The only sets to rank on.
        html: A file for the page. It replaces an earlier page, and no other file.
        curves: A folder for the precision-recall and training curves, as PDF and CSV.
        figure: A PDF or PNG file for the models' predictions of some images.
        images: Their names. By default four, from hard to easy.
    """
    files = [path for path in dict.fromkeys(paths(runs)) if path.is_file()]
    folders = [path for path in dict.fromkeys(paths(runs)) if path not in files]
    if missing := [folder for folder in folders if not folder.is_dir()]:
        raise CrackbenchError(
            f"There is no folder {missing[0]}. Name yours with --runs, or make a first run with "
            "`crackbench run` or `crackbench score --name`."
        )
    check_split(split)
    ranking = pick(registry().metrics, by, "metric")
    metrics, columns, models, sets, images = map(names, (metrics, columns, models, sets, images))
    if images and figure is None:
        raise CrackbenchError("--images chooses what a figure shows. Add --figure FILE.pdf.")
    known = [*registry().metrics, *FACTS, "all"]
    for name in (name for name in columns if name not in known):
        raise CrackbenchError(f"No column is named {name}. {did_you_mean(name, known)}")
    asked = (*metrics, *(name for name in columns if name in registry().metrics))
    measured = ranking_first(ranking, shown_metrics(asked))
    entries, problems = read_stores([RunStore(each) for each in folders], split, measured)
    if files and split == "test":
        entries += _entries_in(files, measured, entries)
    result = rank_entries(entries, ranking, problems, models, sets)
    result = replace(result, asked=asked, columns=tuple(columns))
    _warn_of_lacking_scores(result)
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
    if curves is not None:
        from crackbench.report.board import write_curves

        log.info(f"Wrote {name_list(write_curves(result, Path(curves)))}")
    if figure is not None:
        from crackbench.report.board import write_image_figure

        plain = [board for board in result.boards if sets or not board.condition]
        write_image_figure(replace(result, boards=plain), images, models, Path(figure))
        log.info(f"Wrote {figure}")
    return result


def _entries_in(
    files: Sequence[Path], metrics: Sequence[Metric], known: list[Entry]
) -> list[Entry]:
    """Return the entries of benchmark results, less those that a run at hand has itself."""
    from crackbench.suite import entries_of, identity, read_results

    def key(entry: Entry) -> tuple[str, str]:
        return identity(entry.info), entry.evaluation.fingerprint

    results = [result for file in files for result in read_results(file)]
    found = {key(entry): entry for result in results for entry in entries_of(result, metrics)}
    taken, runs = set(map(key, known)), {identity(entry.info): entry.run for entry in known}
    return [
        replace(entry, run=runs.get(identity(entry.info), entry.run))  # one row across the sets
        for own, entry in found.items()
        if own not in taken
    ]


def _warn_of_lacking_scores(result: Leaderboard) -> None:
    rows = [row for board in result.boards for row in board.rows]
    for name in dict.fromkeys([result.by.name, *result.asked]):
        lacking = dict.fromkeys(
            row.label
            for row in rows
            if row.records[name].needs_scores
            and row.metrics[name] is None
            and not all(entry.evaluation.has_scores for entry in row.entries)
        )
        if lacking:
            log.warning(
                f"{name} needs grey scores, and none are stored for {name_list(lacking)}. "
                "`crackbench evaluate` on the same set adds a model's; imported predictions "
                "must be grey."
            )


def shown_metrics(more: Sequence[str]) -> list[Metric]:
    """Return the usual metrics, the plugins' default ones, and those asked for."""
    known = registry()
    added = [m.name for m in known.pick_metrics() if known.origin(m) != "crackbench"]
    return known.pick_metrics([*SHOWN, *GREY_METRICS, *added, *names(more)])


def check_split(split: str) -> None:
    """Refuse a split that runs are not ranked on."""
    if split not in SPLITS:
        raise CrackbenchError(f"Runs are not ranked on {split!r}. {did_you_mean(split, SPLITS)}")
