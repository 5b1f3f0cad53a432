"""Each kind of result as tables and as records, for the methods of ``Tabular``."""

from dataclasses import asdict
from typing import Any

from crackbench.feedback import Advice
from crackbench.inspection.outputs.tables import crack_table
from crackbench.inspection.outputs.terminal import photo_table
from crackbench.inspection.outputs.words import quantities
from crackbench.inspection.records import Survey
from crackbench.ranking import Board, Comparison, Leaderboard, SetMatrix, SetTable, model_name
from crackbench.report.advice_text import advice_heading, change_lines
from crackbench.report.board.benchmark_table import benchmark_table
from crackbench.report.board.board_table import board_tables
from crackbench.report.board.compare_table import contest_table, settings_table
from crackbench.report.board.formats import leaderboard_records
from crackbench.report.board.printed import tables_text
from crackbench.report.board.search_path import search_table
from crackbench.report.board.set_tables import across_table, matrix_tables, set_records
from crackbench.report.metric_names import name as metric_name
from crackbench.report.score import score_table
from crackbench.report.table import Table
from crackbench.runs import SearchRecord
from crackbench.scoring import Scores
from crackbench.suite import Benchmark
from crackbench.tabular import Tabular

Records = list[dict[str, Any]]


def text(result: Tabular, form: str) -> str:
    """Return a result's tables in a format."""
    return tables_text(_tables(result, form), form) or "There are no scores to show."


def columns(result: Tabular) -> list[str] | None:
    """Return the columns of a result that often has no rows; for others, the rows name them."""
    return list(crack_table(result).headings) if isinstance(result, Survey) else None


def records(result: Tabular) -> Records:
    """Return a result's rows, with numbers as numbers."""
    match result:
        case Scores():
            return [
                {"metric": name, "unit": result.units[name], **asdict(score)}
                for name, score in result.figures.items()
            ]
        case Board():
            return records(_alone(result))
        case Leaderboard():
            return leaderboard_records(result)
        case SetTable():
            return set_records(result, matrix=False)
        case SetMatrix():
            return set_records(result.table, matrix=True)
        case Comparison():
            return _comparison_records(result)
        case Advice():
            return [finding.to_json() for finding in result.findings]
        case SearchRecord():
            return _search_records(result)
        case Survey():
            table = crack_table(result)
            return [dict(zip(table.headings, row, strict=True)) for row in table.cells()]
    raise TypeError(f"{type(result).__name__} has no records")


def _tables(result: Tabular, form: str) -> list[Table]:
    paper = form == "latex"
    match result:
        case Scores():
            head, body = list(score_table.HEADER), list(map(list, score_table.rows(result)))
            for line in body:
                line[0] = metric_name(result.records[line[0]], paper)
            notes = [*result.failures.values(), *score_table.notes(result, paper)]
            return [Table(score_table.heading(result), head, body, "lrlrrll", notes)]
        case Board():
            return _tables(_alone(result), form)
        case Leaderboard():
            return board_tables(result, form)
        case Benchmark():
            return [benchmark_table(result, result.by, paper)]
        case SetTable():
            return [across_table(result, result.by, paper)] if result.rows else []
        case SetMatrix():
            return matrix_tables(result.table, result.table.by, paper)
        case Comparison():
            tables = [contest_table(contest, result.by, paper) for contest in result.contests]
            for table in tables:
                table.notes.insert(0, f"A is {model_name(result.a)}, and B {model_name(result.b)}.")
            return tables + [settings_table(result)] * bool(result.settings)
        case Advice():
            return [_advice_table(result)]
        case SearchRecord():
            return [search_table(result)]
        case Survey():
            (head, *body), notes = photo_table(result)
            classes, *lengths = quantities(result)
            return [
                Table("Cracks by photo", head, body, "lrrrrrl", notes),
                Table("Crack lengths", classes, lengths, "l".ljust(len(classes), "r"), []),
            ]
    raise TypeError(f"{type(result).__name__} has no table")


def _alone(board: Board) -> Leaderboard:
    by, *_ = board.rows[0].records.values()
    return Leaderboard(by, [board], [])


def _comparison_records(comparison: Comparison) -> Records:
    lines = []
    for contest in comparison.contests:
        a, b = contest.board.rows
        for name, metric in a.records.items():
            test = contest.differences.get(name)
            values = (test.value, test.low, test.high, test.p) if test else (None,) * 4
            lines.append(
                {"data": contest.board.name, "metric": name, "unit": metric.unit}
                | {"a": a.metrics[name], "b": b.metrics[name]}
                | dict(zip(("difference", "low", "high", "p"), values, strict=True))
            )
    return lines


def _search_records(search: SearchRecord) -> Records:
    return [
        {"trial": trial.number, "best": trial.number == search.best}
        | {key: getattr(trial, key) for key in ("parent", "source", "state", "run", "seconds")}
        | {"reason": trial.reason, "changes": trial.changes, search.by: search.value(trial)}
        | (trial.figures or {})
        for trial in search.trials
    ]


def _advice_table(advice: Advice) -> Table:
    body = []
    for finding in advice.findings:
        steps = [f"{c.text}: {' '.join(change_lines(c.settings))}" for c in finding.changes[:1]]
        step = steps[0] if steps else finding.diagnosis.advice
        body.append([finding.name, f"{finding.severity:.2f}", finding.diagnosis.evidence, step])
    notes = ["No rule finds a fault."] * (not body)
    notes += [f"{advice.successor} has done better. Continue from it."] * bool(advice.successor)
    head = ["diagnosis", "severity", "evidence", "try"]
    return Table(advice_heading(advice), head, body, "lrll", notes)
