"""A comparison of two models for a terminal."""

import json
from typing import Any

from crackbench.io.files import count, name_list, printable
from crackbench.io.terminal import columns
from crackbench.metrics import Metric
from crackbench.ranking import Comparison, Contest, model_name
from crackbench.report.board import cells
from crackbench.report.board.printed import Table
from crackbench.report.score import number

MOST_CHARACTERS = 40  # of a setting's value; the JSON has all of it


def comparison_text(comparison: Comparison, images: int = 5) -> str:
    """Return the settings that differ, and on each set the figures and the largest wins."""
    sides = [
        printable(f"{side}: {model_name(runs)} ({name_list(run.folder.name for run in runs)})")
        for side, runs in (("A", comparison.a), ("B", comparison.b))
    ]
    table = settings_table(comparison)
    parts = [sides, columns([table.head, *table.body], "<<<") if table.body else table.notes]
    for contest in comparison.contests:
        scores = contest_table(contest, comparison.by).text()
        parts += [[scores], _wins(contest, comparison.by, images)]
    return "\n\n".join("\n".join(lines) for lines in parts)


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


def contest_table(contest: Contest, by: Metric) -> Table:
    """Return both models' scores on one set, with their differences."""
    board = contest.board
    table = [["metric", "A", "B", "A - B", "95% interval", "p"]]
    for metric in cells.metrics_of(board):
        line = [cells.figure(r, metric) + cells.rests_on(r, metric, board) for r in board.rows]
        if test := contest.differences.get(metric.name):
            value, low, high = (number(x, metric.unit) for x in (test.value, test.low, test.high))
            line += [value, f"{low} to {high}", "<0.001" if test.p < 0.001 else f"{test.p:.3f}"]
        table.append([cells.head(metric), *line, *["-"] * (5 - len(line))])
    table.append(["paired tips", *map(cells.tips, board.rows), "", "", ""])
    if contest.better:
        verdict = f"{contest.better.upper()} is better by {by.name}."
    elif contest.differences[by.name]:
        verdict = f"A and B are not significantly different by {by.name}."
    else:
        verdict = f"{by.name} covers too few source photos for a test."
    if any(len(row.entries) == 1 for row in board.rows):
        verdict += " With one seed, this is about these weights and not about the method."
    note = "p is not corrected for the number of metrics. (n): defined on n images only."
    return Table(cells.title(board, by), table[0], table[1:], "lrrrrr", [verdict, note])


def _wins(contest: Contest, by: Metric, images: int) -> list[str]:
    a, b = contest.won_by("a"), contest.won_by("b")
    neither = len(contest.images) - len(a) - len(b)
    summary = f"A wins on {count(len(a), 'image')}, B on {len(b)}, and neither on {neither}."
    table = [
        [side, image.name, number(image.a, by.unit), number(image.b, by.unit)]
        for side, wins in (("A", a), ("B", b))
        for image in wins[:images]
    ]
    return [summary, *(columns([["winner", "image", "A", "B"], *table], "<<>>") if table else ())]
