"""The titles and the cells of a board, which all of its formats share."""

from collections.abc import Callable, Collection
from typing import NamedTuple

from crackbench.io.files import count
from crackbench.metrics import GREY_METRICS, Metric
from crackbench.ranking import Board, Row
from crackbench.report.metric_names import name
from crackbench.report.score import number

TIPS = "paired_tips"  # shown as what the tip error rests on, not as a metric


class Cost(NamedTuple):
    """A column for what a row took to train or takes to run."""

    head: str
    paper_head: str
    read: Callable[[Row], float | None]


COSTS = {
    "seeds": Cost("seeds", "Seeds", lambda row: len(row.by_seed)),
    "steps": Cost("steps", "Steps", lambda row: row.steps),
    "parameters": Cost("M params", "Params (M)", lambda row: _scaled(row.info.parameters, 1e6)),
    "flops": Cost("GFLOPs", "GFLOPs", lambda row: _scaled(row.info.flops, 1e9)),
    "speed": Cost("MP/s", "Speed (MP/s)", lambda row: row.megapixels_per_second),
}
"""By the names that ``--columns`` knows them by."""


def costs_of(board: Board) -> list[str]:
    """Return the names of the costs that some row has."""
    return [n for n, each in COSTS.items() if any(each.read(r) is not None for r in board.rows)]


def subject(board: Board, paper: bool = False) -> str:
    """Return what a board's labels are."""
    generated = " (generated data)" if board.generated else ""
    if paper:
        return f"Results on {board.name}{generated}: {extent(board)}"
    return f"{board.name}{generated}, {extent(board)}"


def extent(board: Board) -> str:
    """Return a board's split and size."""
    photos = f" from {count(board.sources, 'photo')}" if board.sources < board.images else ""
    split = "validation" if board.split == "val" else board.split
    return f"{split} set, {count(board.images, 'image')}{photos}"


def title(board: Board, by: Metric, paper: bool = False) -> str:
    """Return what a board is of, and what ranks it."""
    if paper:
        return f"{subject(board, paper)}, ranked by {name(by, paper)}"
    return f"{subject(board)}, by {by.name} ({direction(by)})"


def direction(metric: Metric) -> str:
    """Return which way a metric ranks."""
    return f"{'higher' if metric.higher_is_better else 'lower'} is better"


def metrics_of(board: Board, *, asked: Collection[str] = ()) -> list[Metric]:
    """Return the metrics that get a column, the one that ranks first."""
    by, *others = board.rows[0].records.values()
    left_out = [
        TIPS,
        *(n for n in GREY_METRICS if all(r.metrics.get(n) is None for r in board.rows)),
    ]
    return [by, *(m for m in others if m.name in asked or m.name not in left_out)]


def rank(row: Row) -> str:
    """Return a row's rank, if its board has an order."""
    return str(row.rank or "-")


def mean(row: Row, metric: Metric) -> str:
    """Return a row's mean over its seeds."""
    failed = row.has_failed(metric.name)
    return "failed" if failed else number(row.metrics[metric.name], metric.unit)


def deviation(row: Row, metric: Metric) -> str:
    """Return the standard deviation over its seeds, if it has several."""
    value = row.deviations[metric.name]
    return "" if value is None else f" ± {number(value, metric.unit)}"


def figure(row: Row, metric: Metric) -> str:
    """Return a row's mean with its deviation."""
    return mean(row, metric) + deviation(row, metric)


def rests_on(row: Row, metric: Metric, board: Board) -> str:
    """Return the number of images behind a figure, if that is not all of them."""
    images = row.counts[metric.name]
    return f" ({images})" if 0 < images < board.images else ""


def interval(row: Row, metric: Metric) -> str:
    """Return a row's 95% interval."""
    ends = row.interval(metric.name)
    return " to ".join(number(end, metric.unit) for end in ends) if ends else "-"


def tips(row: Row) -> str:
    """Return how many pairs of tips the tip error rests on."""
    return f"{row.metrics[TIPS] or 0:.0f}"


def cost(value: float | None) -> str:
    """Return one of ``COSTS`` as text."""
    if value is None:
        return "-"
    return f"{value:.0f}" if isinstance(value, int) or value >= 100 else f"{value:.3g}"


def trained_on(row: Row) -> str:
    """Return the training sets' names."""
    names = [
        each.name + " (generated)" * (each.generated and each.name != "generated")
        for each in row.info.training_sets
    ]
    return " + ".join(names) or "outside"


def threshold(row: Row) -> str:
    """Return a row's threshold, or the range of its seeds', and how it was chosen."""
    if not (own := row.thresholds):
        return row.threshold_from
    ends = dict.fromkeys(f"{end:.3g}" for end in (min(own), max(own)))
    return f"{' to '.join(ends)} ({row.threshold_from})"


FACTS = {"tips": tips, "threshold": threshold, "trained_on": trained_on}
"""The columns that are neither metrics nor costs."""


def _scaled(value: float | None, unit: float) -> float | None:
    return None if value is None else value / unit
