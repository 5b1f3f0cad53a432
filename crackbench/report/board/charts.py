"""The charts of the leaderboard's page. Rows appear as colours and ranks; the page names them."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import cycle, product
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter, PercentFormatter

from crackbench.metrics import WIDTH_BANDS, Metric
from crackbench.plugins.registry import registry
from crackbench.ranking import (
    WIDTH_WEIGHTS,
    Board,
    Row,
    mean_of,
    precision_recall,
    stored_scores,
    weighted_scores,
)
from crackbench.report.metric_names import head
from crackbench.runs import CURVES, SearchRecord

# Okabe and Ito's colours, which stay apart under colour blindness, with a violet for their yellow.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#6a4c93", "#222222")
SPARE_COLOURS = ("#8c564b", "#7f8a00", "#b2182b", "#00788a", "#e0409a", "#3f51b5", "#2e6b1f")
LINES = ("solid", "dashed", "dotted")  # as both matplotlib and CSS name them
LEADING = len(COLOURS)  # the rows that a chart shows
GREY = "#a3aab5"
SOURCES = {"start": "#222222", "suggestion": COLOURS[0], "optuna": COLOURS[1]}
STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "crackbench",
    "text.parse_math": False,
    "font.family": "sans-serif",
    "font.sans-serif": ["DejaVu Sans"],
}
MOST_CURVE_POINTS = 150
VERSION = re.compile(r"mobile_d_v([1-5])")


class Pen(NamedTuple):
    """How a row is drawn."""

    colour: str
    line: str = LINES[0]


Pens = Mapping[str, Pen]


def row_pens(boards: Sequence[Board]) -> Pens:
    """Return a pen for each label, the same on every board. One that leads nowhere is grey.

    When the colours are used up, they come again with another kind of line.
    """
    leading = dict.fromkeys(row.label for board in boards for row in board.rows[:LEADING])
    grey = {row.label: Pen(GREY) for board in boards for row in board.rows}
    pens = (Pen(colour, line) for line, colour in product(LINES, COLOURS + SPARE_COLOURS))
    return grey | dict(zip(leading, cycle(pens)))


def interval_chart(rows: Sequence[Row], pens: Pens, by: Metric) -> Figure | None:
    """Return the leading rows' intervals, with each seed's figure."""
    figure, axes = _chart(head(by), "Rank")
    rows = [row for row in rows if row.metrics[by.name] is not None]
    for place, row in enumerate(rows):
        if ends := row.interval(by.name):
            axes.hlines(place, *ends, pens[row.label].colour, lw=7, alpha=0.28)
        seeds = [entry.scores.metrics[by.name] or 0.0 for entry in row.entries]
        axes.plot(seeds, [place] * len(seeds), "|", ms=13, color=pens[row.label].colour)
        axes.plot(fmean(seeds), place, "o", color=pens[row.label].colour)
    axes.set_yticks(range(len(rows)), [str(row.rank) for row in rows])
    axes.set_ylim(len(rows) - 0.4, -0.6)
    return figure if rows else None


def speed_chart(rows: Sequence[Row], pens: Pens, by: Metric) -> Figure | None:
    """Return each row's figure against its speed, and the front that none beats on both."""
    figure, axes = _chart("Prediction speed (megapixels per second)", head(by))
    front: list[tuple[float, float]] = []
    for place, row in enumerate(rows):
        speed, value = row.megapixels_per_second, row.metrics[by.name]
        if speed is None or value is None:
            continue
        leading = place < LEADING
        axes.plot(
            speed,
            value,
            "o",
            ms=13 if leading else 5,
            color=pens[row.label].colour,
            zorder=2 + leading,
        )
        if leading:
            axes.text(
                speed, value, str(row.rank), c="white", size=8, ha="center", va="center_baseline"
            )
        if not front or speed > front[-1][0]:  # the rows come best first
            front.append((speed, value))
    if not front:
        return None
    axes.step(*zip(*front, strict=True), where="pre", color=GREY, ls="--", lw=1, zorder=1)
    axes.set_xscale("log")
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_minor_formatter(NullFormatter())
    axes.margins(0.1)
    return figure


def weight_chart(rows: Sequence[Row], pens: Pens) -> Figure | None:
    """Return the weighted score against the weight on width. Where lines cross, the order turns."""
    figure, axes = _chart("Weight on ecwi (the rest is on tcre)", "weighted %")
    for row in rows:
        if None not in (scores := weighted_scores(row)):
            axes.plot(WIDTH_WEIGHTS, np.array(scores), **_line(row, pens))
    if not axes.lines:
        return None
    axes.axvline(0.4, color=GREY, ls="--", lw=1)
    return figure


def band_chart(rows: Sequence[Row], pens: Pens, kind: str) -> Figure | None:
    """Return ``width_error`` or ``recall`` in each band of the label's width."""
    metrics = registry().pick_metrics([f"{kind}_{band.name}" for band in WIDTH_BANDS])
    figure, axes = _chart("True width", "Crack found" if kind == "recall" else "Width error")
    for row in rows:
        seeds = [stored_scores(e.evaluation, e.labels, metrics).metrics for e in row.entries]
        means = np.array([mean_of([seed[m.name] for seed in seeds]) for m in metrics], float)
        if np.isfinite(means).any():
            axes.plot(means, marker="o", ms=5, **_line(row, pens))
    names = [band.name.replace("_", " ").replace("px", " px") for band in WIDTH_BANDS]
    axes.set_xticks(range(len(names)), names)
    axes.yaxis.set_major_formatter(PercentFormatter(1 if kind == "recall" else 100, decimals=0))
    return figure if axes.lines else None


def precision_recall_chart(rows: Sequence[Row], pens: Pens) -> Figure | None:
    """Return each row's curve over the thresholds, with a dot at its best F1."""
    figure, axes = _chart("Recall", "Precision")
    for row in rows:
        if (curve := precision_recall(row)) is not None:
            _, precision, recall = curve
            best = int(np.nan_to_num(precision * recall / (precision + recall + 1e-12)).argmax())
            axes.plot(recall, precision, marker="o", ms=5, markevery=[best], **_line(row, pens))
    axes.set(xlim=(0, 1.02), ylim=(0, 1.02))
    return figure if axes.lines else None


def curve_chart(rows: Sequence[Row], pens: Pens, part: str) -> Figure | None:
    """Return every seed's loss (``train``) or validation figure (``val``) by step."""
    curves = [
        (row, getattr(entry.run.read_curves(), part))
        for row in rows
        for entry in row.entries
        if (entry.run.folder / CURVES).exists()
    ]
    # Configs may validate by different metrics, and an axis has room for one.
    uses = Counter(point.get("metric") for _, points in curves for point in points)
    if not uses:
        return None
    metric = uses.most_common(1)[0][0]
    figure, axes = _chart("Step", f"Validation {metric}" if metric else "Training loss")
    for row, points in curves:
        kept = [
            (point["step"], point["value" if metric else "loss"])
            for point in points
            if point.get("metric") == metric
        ]
        if kept:
            parts = np.array_split(np.array(kept, float), min(len(kept), MOST_CURVE_POINTS))
            steps, values = np.transpose([part.mean(axis=0) for part in parts])
            marker = "." if len(kept) < 20 else ""
            axes.plot(steps, values, marker=marker, lw=1.1, alpha=0.85, **_line(row, pens))
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    axes.set_ylim(bottom=None if metric else min(0, axes.get_ylim()[0]))
    return figure


def paper_versions(rows: Sequence[Row]) -> dict[str, Row]:
    """Return the longest series of Mobile-D's versions that share their data and length."""
    series: dict[object, dict[str, Row]] = defaultdict(dict)
    for row in sorted(rows, key=lambda row: row.run.info.created):
        if version := VERSION.fullmatch(row.name):
            series[row.info.training_sets, row.info.length or row.info.steps][f"V{version[1]}"] = (
                row
            )
    longest = max(series.values(), key=len, default={})
    return dict(sorted(longest.items())) if len(longest) > 1 else {}


def version_chart(versions: dict[str, Row], metric: Metric) -> Figure:
    """Return a metric from V1 to V5, with its 95% interval."""
    figure, axes = _chart("", head(metric), (3.6, 2.6))
    rows, places = versions.values(), range(len(versions))
    ends = np.array([row.interval(metric.name) or (None, None) for row in rows], float)
    axes.fill_between(places, *ends.T, color=COLOURS[0], alpha=0.15, lw=0)
    axes.plot(np.array([row.metrics[metric.name] for row in rows], float), "o-", color=COLOURS[0])
    axes.set_xticks(places, list(versions))
    return figure


def search_chart(search: SearchRecord) -> Figure:
    """Return each trial's figure, joined to its parent's. One that was stopped shows its last."""
    figure, axes = _chart("Trial", f"Validation {search.by}", (7.5, 3.3))
    path = search.winning_line()
    for trial in search.trials:
        final = search.value(trial)
        value = trial.curve[-1][1] if final is None and trial.curve else final
        if value is None:
            continue
        if trial.parent is not None:
            start, on_path = search.value(search.trials[trial.parent]), trial in path
            ends = [trial.parent, trial.number], np.array([start, value], float)
            axes.plot(*ends, color="#222222" if on_path else "#d5d9df", lw=1 + on_path, zorder=1)
        marker = "x" if final is None else "*" if path and trial is path[-1] else "o"
        size = 16 if marker == "*" else 7
        axes.plot(trial.number, value, marker, ms=size, color=SOURCES[trial.source])
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.margins(0.05, 0.12)
    return figure


def _line(row: Row, pens: Pens) -> dict[str, Any]:
    pen = pens[row.label]
    return {"color": pen.colour, "linestyle": pen.line, "label": row.label}


def _chart(x: str, y: str, size: tuple[float, float] = (5.2, 3.3)) -> tuple[Figure, Axes]:
    figure = Figure(figsize=size)
    # Fixed margins, in inches: a layout engine would draw each chart twice.
    figure.subplots_adjust(0.75 / size[0], (0.48 if x else 0.25) / size[1], 0.95, 0.97)
    axes = figure.add_subplot(xlabel=x, ylabel=y, axisbelow=True)
    axes.spines[:].set_visible(False)
    axes.grid(color="#e7eaee")
    axes.tick_params(which="both", length=0, labelsize=9, labelcolor="#565e6c")
    return figure, axes
