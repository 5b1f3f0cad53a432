"""The tables across sets: models by test sets, and each model's training sets by test sets."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import islice
from typing import Any

from crackbench.io.files import count
from crackbench.metrics import Metric
from crackbench.ranking import Board, ModelRow, Row, SetTable
from crackbench.report.board import cells, notes
from crackbench.report.board.printed import csv_text, tables_text
from crackbench.report.metric_names import ARROWS, best_threshold_note, head, name, pooling_note
from crackbench.report.score import number
from crackbench.report.table import Table

SEEN = "†"
MEANS = {"mean": None, "seen": True, "unseen": False}


def set_tables_text(table: SetTable, more: Sequence[str], form: str, *, matrix: bool) -> str:
    """Return the ranking metric's tables in a format, and those of some more metrics."""
    if form == "csv":
        return csv_text(set_records(table, matrix=matrix))
    records = table.rows[0].first.records
    metrics = [records[name] for name in dict.fromkeys([table.by.name, *more])]
    paper = form == "latex"
    if matrix:
        return tables_text([each for m in metrics for each in matrix_tables(table, m, paper)], form)
    return tables_text([across_table(table, metric, paper) for metric in metrics], form)


def across_table(table: SetTable, metric: Metric, paper: bool = False) -> Table:
    """Return the models by the test sets."""
    boards = table.sets.values()
    sets = {board.plain_data if board.condition else board.name for board in boards}
    conditions = len({board.condition for board in boards} - {None})
    under = f" and under {count(conditions, 'condition')}" * bool(conditions)
    ranked = f", ranked by the mean {name(table.by, paper)}" * (metric.name != table.by.name)
    caption = f"{subject(metric, paper)} on {count(len(sets), 'set')}{under}{ranked}"
    heads = ["Rank", "Model"] if paper else ["#", "name"]
    starts = [[str(row.rank or "-"), row.label] for row in table.rows]
    printed = Table(caption, heads, starts, "ll", verdict(table, paper), name_columns=2)
    printed.marks = [notes.TIED * bool(row.tied_with_leader) for row in table.rows]
    by_condition = any(table.sets[each].condition for each in table.averaged)
    printed.label = f"{'conditions' if by_condition else 'sets'} {metric.name}"
    return _with_figures(printed, table, table.rows, metric, paper)


def matrix_tables(table: SetTable, metric: Metric, paper: bool = False) -> list[Table]:
    """Return each model's training sets by the test sets."""
    tables = []
    for model, rows in table.by_model().items():
        sets = [cells.trained_on(row.first) for row in rows]
        starts = [[s if sets.count(s) == 1 else r.label] for s, r in zip(sets, rows, strict=True)]
        caption = f"{model}, by training set and test set: {subject(metric, paper)}"
        printed = Table(caption, ["Trained on" if paper else "trained on"], starts, "l", [], 1)
        printed.marks, printed.label = [""] * len(rows), f"matrix {model} {metric.name}"
        tables.append(_with_figures(printed, table, rows, metric, paper))
    return tables


def subject(metric: Metric, paper: bool) -> str:
    """Return a metric's name, unit and direction, for a caption."""
    way = "" if metric.higher_is_better is None else f" ({cells.direction(metric)})"
    unit = f" in {metric.unit}" * bool(metric.unit)
    return (name(metric, paper) + unit if paper else head(metric)) + way


def _set_name(board: Board, table: SetTable) -> str:
    if board.condition and not board.version and board.plain_data in table.sets:
        return f"+{board.condition}"  # it follows its set's own column
    return board.name + " (generated)" * (board.generated and "generated" not in board.name)


def _with_figures(
    printed: Table, table: SetTable, rows: Sequence[ModelRow], metric: Metric, paper: bool
) -> Table:
    """Give a table a column for each set and each mean, with their signs and notes."""
    for set_name, board in table.sets.items():
        add_set(printed, _set_name(board, table), rows, set_name, metric)
    add_mean(printed, rows, metric, paper)
    for kind in ("seen", "unseen") if _has_both(rows) else ():
        add_mean(printed, rows, metric, paper, kind)
    printed.marks = [a + b for a, b in zip(printed.marks, method_marks(rows), strict=True)]
    every = [cell for row in rows for cell in row.cells.values()]
    printed.signs = notes.signs(printed.marks, table.by, paper)
    method = notes.training_note(every), pooling_note([metric]), notes.threshold_note(every)
    printed.notes[:0] = filter(None, method * paper)
    printed.notes += _notes(table, rows, metric, paper)
    return printed


def add_set(
    printed: Table,
    title: str,
    rows: Sequence[ModelRow],
    set_name: str,
    metric: Metric,
    write: Callable[[Row, Metric], str] = cells.figure,
) -> None:
    """Add the column of a set's scores."""
    own = [row.cells.get(set_name) for row in rows]
    texts = [
        SEEN * bool(row.has_seen(set_name)) + write(cell, metric) if cell else "-"
        for row, cell in zip(rows, own, strict=True)
    ]
    values = [cell.metrics[metric.name] if cell else None for cell in own]
    printed.add(title, texts, values, metric.higher_is_better)


def add_mean(
    printed: Table, rows: Sequence[ModelRow], metric: Metric, paper: bool, kind: str = "mean"
) -> None:
    """Add the column of the mean over all sets, or over the ``seen`` or ``unseen`` ones."""
    means = [row.mean(metric.name, MEANS[kind]) for row in rows]
    text, higher = partial(number, unit=metric.unit), metric.higher_is_better
    printed.add(
        kind.capitalize() + ARROWS[higher] if paper else kind,
        [text(mean) + f" ± {text(sd)}" * (sd is not None) for mean, sd in means],
        [mean for mean, _ in means],
        higher if kind == "mean" or _same_seen(rows) else None,
    )


def method_marks(rows: Sequence[ModelRow]) -> list[str]:
    """Return each row's signs for how its model was trained and its threshold chosen."""
    marks = iter(notes.method_marks([cell for row in rows for cell in row.cells.values()]))
    return ["".join(dict.fromkeys("".join(islice(marks, len(row.cells))))) for row in rows]


def _has_both(rows: Sequence[ModelRow]) -> bool:
    return {True, False} <= {row.has_seen(name) for row in rows for name in row.averaged}


def _same_seen(rows: Sequence[ModelRow]) -> bool:
    patterns = {tuple(map(row.has_seen, row.averaged)) for row in rows if row.is_complete}
    return len({each for each in patterns if None not in each}) < 2


def verdict(table: SetTable, paper: bool) -> list[str]:
    """Return what the test makes of the order, where the sign for a tie does not say it."""
    tested = [row for row in table.rows if row.p is not None]
    if not tested:
        few = ", ".join(each for each in table.averaged if table.sets[each].sources < 2) or "a set"
        rivals = sum(row.rank is not None for row in table.rows) > 1
        return [f"The order is not tested, since {few} has too few source photos."] * rivals
    ahead = not any(row.tied_with_leader for row in tested)
    one_seed = any(len(row.first.entries) == 1 for row in table.rows if row.rank)
    return [notes.ahead_note(paper)] * ahead + [notes.ONE_SEED] * (one_seed and not paper)


def _notes(table: SetTable, rows: Sequence[ModelRow], metric: Metric, paper: bool) -> list[str]:
    seen = {row.has_seen(name) for row in rows for name in row.cells}
    apart = [board for name, board in table.sets.items() if name not in table.averaged]
    lines = {
        f"{SEEN} The model trained on this set, and is tested on its held-out photos.": True
        in seen,
        "Seen, unseen: the means over the sets that it did and did not train on.": _has_both(rows),
        "Those two means cover different sets in different rows.": not _same_seen(rows),
        "A model whose training sets are unknown has neither.": None in seen and _has_both(rows),
        "The means leave out the conditions.": any(each.condition for each in apart),
        "The means leave out the sets without cracks.": any(not each.condition for each in apart),
        "A row that lacks a set has no mean.": not all(row.is_complete for row in rows),
        notes.deviation_note([cell for row in rows for cell in row.cells.values()]): True,
        best_threshold_note([metric], paper): True,
    }
    return [line for line, applies in lines.items() if line and applies]


def set_records(table: SetTable, *, matrix: bool) -> list[dict[str, Any]]:
    """Return a record for each model and set, and for each of its means, with every metric."""
    lines = []
    named = [(name, row) for name, rows in table.by_model().items() for row in rows]
    for label, row in named if matrix else [(row.label, row) for row in table.rows]:
        facts = {"rank": row.rank, "name": row.first.name, "label": label, "p": row.p}
        facts["trained_on"] = " + ".join(row.first.info.trained_on)
        metrics = list(row.first.records)
        parts = [
            ("set", name, row.has_seen(name), [(c.metrics[m], c.deviations[m]) for m in metrics])
            for name, c in row.cells.items()
        ]
        parts += [
            (name, "", seen, [row.mean(m, seen) for m in metrics]) for name, seen in MEANS.items()
        ]
        for kind, set_name, seen, figures in parts:
            line = facts | {"kind": kind, "set": set_name, "seen": seen}
            for metric, (mean, deviation) in zip(metrics, figures, strict=True):
                line |= {metric: mean, f"{metric}_sd": deviation}
            lines.append(line)
    return lines
