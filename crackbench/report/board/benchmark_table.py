"""The benchmark's table, and the sentences on where a model trails."""

from collections.abc import Sequence

from crackbench.io.files import count
from crackbench.metrics import Metric
from crackbench.ranking import Row
from crackbench.report.board import notes
from crackbench.report.board.printed import csv_text, tables_text
from crackbench.report.board.set_tables import (
    SEEN,
    add_mean,
    add_set,
    method_marks,
    set_records,
    subject,
    verdict,
)
from crackbench.report.board.terminal import wrapped
from crackbench.report.metric_names import name, pooling_note
from crackbench.report.score import number
from crackbench.report.table import Table
from crackbench.suite import FALSE_ALARMS, VERSION, Benchmark, Shortfall, suite_sets, track_of

OWN = "<"
ERROR_WORDS = {
    "missed": ("it misses more: it finds {} of the length, against {}", "{:.0%}"),
    "invented": ("it invents more: {} of its length, against {}", "{:.0%}"),
    "width": ("its widths are off by {}, against {}", "{:.0f}%"),
    "tips": ("its tips are off by {}, against {}", "{:.0f}%"),
}


def benchmark_text(result: Benchmark, more: Sequence[str], form: str) -> str:
    """Return the ranking metric's table in a format, and those of some more metrics."""
    if form == "csv":
        return csv_text(set_records(result, matrix=False))
    records = result.rows[0].first.records
    metrics = [records[each] for each in dict.fromkeys([result.by.name, *more])]
    text = tables_text([benchmark_table(result, each, form == "latex") for each in metrics], form)
    return f"{text}\n\n{wrapped(_standing(result))}" if result.own and form == "table" else text


def benchmark_table(result: Benchmark, metric: Metric, paper: bool = False) -> Table:
    """Return the results by the suite's sets."""
    rows = result.rows
    ranked = f", ranked by the mean {name(result.by, paper)}" * (metric.name != result.by.name)
    sets = count(len(result.averaged), "set")
    table = Table(
        f"{subject(metric, paper)} on {sets} of the crackbench suite {VERSION}{ranked}",
        ["Rank", "Model"] if paper else ["#", "name"],
        [[str(row.rank or "-"), row.label] for row in rows],
        "ll",
        [],
        name_columns=2,
        label=f"benchmark {metric.name}",
    )
    table.add("Track" if paper else "track", [track_of(row.first.info) for row in rows], side="l")
    add_mean(table, rows, metric, paper)
    if metric.name == result.by.name:
        ends = [[number(end, metric.unit) for end in row.interval or ()] for row in rows]
        table.add("95% interval", [" to ".join(own) or "-" for own in ends])
    for each in suite_sets(list(result.sets)):
        if each.has_cracks:
            add_set(table, each.name, rows, each.name, metric)
        else:
            add_set(table, each.name, rows, each.name, rows[0].first.records[FALSE_ALARMS], _whole)
    table.marks = [
        notes.TIED * bool(row.tied_with_leader) + method + OWN * (row is result.own and not paper)
        for row, method in zip(rows, method_marks(rows), strict=True)
    ]
    table.signs = {OWN: "Your model."} if result.own and not paper else {}
    table.signs |= notes.signs(table.marks, result.by, paper)
    table.notes = _notes(result, metric, paper)
    return table


def _whole(cell: Row, metric: Metric) -> str:
    return "-" if (value := cell.metrics[metric.name]) is None else f"{value:.0f}"


def _notes(result: Benchmark, metric: Metric, paper: bool) -> list[str]:
    rows = result.rows
    every = [cell for row in rows for cell in row.cells.values()]
    tracks = {track_of(row.first.info) for row in rows}
    averaged = len(result.averaged) < len(result.sets)
    lines = {
        "Track deepcrack: trained on DeepCrack's training images alone.": "deepcrack" in tracks,
        "Track open: trained on anything.": "open" in tracks,
        f"{SEEN} The model learned from other photos of these surfaces.": any(
            row.has_seen(each) for row in rows for each in row.cells
        ),
        **{
            f"The set {each.name} has no cracks{', and is not in the mean' * averaged}. It shows "
            "the false length in px per megapixel.": not each.has_cracks
            for each in suite_sets(list(result.sets))
        },
        "A row that lacks a set has no mean.": not all(row.is_complete for row in rows),
        notes.deviation_note(every): True,
        pooling_note([metric]): paper,
        notes.threshold_note(every): paper or notes.shared_threshold_sign(every),
    }
    return [line for line, applies in lines.items() if line and applies] + verdict(result, paper)


def _standing(result: Benchmark) -> list[str]:
    if not result.shortfalls:
        return ["On no set is your model significantly behind the best stored result of its track."]
    lead = "Your model is significantly behind the best stored result of its track on:"
    return [lead, *(_sentence(each, result.by) for each in result.shortfalls)]


def _sentence(shortfall: Shortfall, by: Metric) -> str:
    if shortfall.metric == FALSE_ALARMS:
        own, best = (f"{each:.0f}" for each in shortfall.scores)
        own += " px of false crack per megapixel"
    else:
        own, best = (number(each, by.unit) for each in shortfall.scores)
    errors = [
        ERROR_WORDS[kind][0].format(*map(ERROR_WORDS[kind][1].format, both))
        for kind, both in shortfall.errors.items()
    ]
    why = "".join(f" {each[0].upper()}{each[1:]}." for each in errors)
    where = f"{shortfall.set} ({shortfall.surface})"
    return f"- {where}: {own}, against {best} for {shortfall.rival}.{why}"
