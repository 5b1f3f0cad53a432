"""A comparison of two models for a terminal."""

import json
from collections.abc import Collection
from dataclasses import replace
from typing import Any

from crackbench.io.files import count, name_list
from crackbench.metrics import Metric
from crackbench.ranking import Comparison, Contest, model_name
from crackbench.report.board import cells, notes
from crackbench.report.board.terminal import column_blocks, terminal_text, wrapped
from crackbench.report.metric_names import best_threshold_note, head, name, pooling_note
from crackbench.report.score import number
from crackbench.report.table import Table

MOST_CHARACTERS = 40  # of a setting's value; the JSON has all of it


def comparison_text(comparison: Comparison, images: int = 5) -> str:
    """Return the settings that differ, and on each set the figures and the largest wins."""
    sides = [
        f"{side}: {model_name(runs)} ({name_list(run.folder.name for run in runs)})"
        for side, runs in (("A", comparison.a), ("B", comparison.b))
    ]
    settings = replace(settings_table(comparison), caption="")
    parts = [wrapped(sides), terminal_text(settings) if settings.body else settings.notes[0]]
    for contest in comparison.contests:
        parts.append(terminal_text(_fitting_table(contest, comparison.by)))
        parts.append(_wins(contest, comparison.by, images))
    return "\n\n".join(parts)


def settings_table(comparison: Comparison) -> Table:
    """Return the settings that differ."""
    body = [[key, *map(setting_text, both)] for key, both in comparison.settings.items()]
    caption = f"Settings of A ({model_name(comparison.a)}) and B ({model_name(comparison.b)})"
    return Table(caption, ["setting", "A", "B"], body, "lll", ["No setting differs."] * (not body))


def setting_text(value: Any) -> str:
    """Return a setting's value, cut short if it is long."""
    if value is None or value == {}:
        return "-" if value is None else "on"
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    text = text.replace('"', "")
    return text if len(text) <= MOST_CHARACTERS else text[: MOST_CHARACTERS - 3] + "..."


def _fitting_table(contest: Contest, by: Metric) -> Table:
    """Return a set's table with as many deviations as leave it in one piece."""
    names = {metric.name for metric in cells.metrics_of(contest.board)}
    tables = [contest_table(contest, by, bare=bare) for bare in ((), names - {by.name}, names)]
    return next((table for table in tables if len(column_blocks(table)) == 1), tables[0])


def contest_table(
    contest: Contest, by: Metric, paper: bool = False, bare: Collection[str] = ()
) -> Table:
    """Return both models' scores on one set, with their differences.

    The metrics named in ``bare`` are shown without their deviations over seeds.
    """
    board = contest.board
    table = [["Metric" if paper else "metric", "A", "B", "A - B", "95% interval", "p"]]
    for metric in (metrics := cells.metrics_of(board)):
        shown = cells.mean if metric.name in bare else cells.figure
        line = [shown(r, metric) + cells.rests_on(r, metric, board) for r in board.rows]
        if test := contest.differences.get(metric.name):
            value, low, high = (number(x, metric.unit) for x in (test.value, test.low, test.high))
            line += [value, f"{low} to {high}", "<0.001" if test.p < 0.001 else f"{test.p:.3f}"]
        table.append([head(metric, paper), *line, *["-"] * (5 - len(line))])
    table.append(
        ["Paired tips" if paper else "paired tips", *map(cells.tips, board.rows), "", "", ""]
    )
    if contest.better:
        verdict = f"{contest.better.upper()} is better by {name(by, paper)}."
    elif contest.differences[by.name]:
        verdict = f"A and B are not significantly different by {name(by, paper)}."
    else:
        verdict = f"{name(by, paper)} covers too few source photos for a test."
    a, b = map(cells.threshold, board.rows)
    lines = {
        verdict: True,
        notes.ONE_SEED: any(len(row.entries) == 1 for row in board.rows) and not paper,
        f"The threshold of A is {a}, and that of B {b}.": True,
        notes.training_note(board.rows): paper,
        notes.deviation_note(board.rows): by.name not in bare,
        "A wider terminal shows the standard deviation of each metric.": bool(bare),
        pooling_note(metrics): paper,
        best_threshold_note(metrics, paper): True,
        "p is not corrected for the number of metrics. (n): defined on n images only.": True,
    }
    sentences = [line for line, applies in lines.items() if line and applies]
    caption, label = cells.title(board, by, paper), f"compare {board.name} {board.split}"
    return Table(caption, table[0], table[1:], "lrrrrr", sentences, name_columns=1, label=label)


def _wins(contest: Contest, by: Metric, images: int) -> str:
    a, b = contest.won_by("a"), contest.won_by("b")
    neither = len(contest.images) - len(a) - len(b)
    summary = f"A wins on {count(len(a), 'image')}, B on {len(b)}, and neither on {neither}."
    table = [
        [side, image.name, number(image.a, by.unit), number(image.b, by.unit)]
        for side, wins in (("A", a), ("B", b))
        for image in wins[:images]
    ]
    heads = ["winner", "image", "A", "B"]
    return terminal_text(Table(summary, heads, table, "llrr", [])) if table else summary
