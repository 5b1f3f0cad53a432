"""The boards in each format."""

from collections.abc import Callable
from functools import partial
from typing import Any

from crackbench.ranking import WIDTH_WEIGHTS, Leaderboard, Row
from crackbench.report.board.board_table import board_tables, weights_table
from crackbench.report.board.printed import csv_text, tables_text

CSV_FACTS = (
    "rank", "name", "label", "run", "trained_on", "trained_on_generated", "pretrained", "steps",
    "parameters", "flops", "megapixels_per_second", "p", "tied_with_leader",
)  # fmt: skip


def leaderboard_csv(leaderboard: Leaderboard, weights: bool = False) -> str:
    """Return all boards as one table, with scores at full precision."""
    return csv_text(leaderboard_records(leaderboard, weights))


def leaderboard_records(leaderboard: Leaderboard, weights: bool = False) -> list[dict[str, Any]]:
    """Return a record for each row of each board."""
    lines = []
    for board in leaderboard.boards:
        for row, places in zip(board.rows, board.by_weight, strict=True):
            line = board.describe() | _csv_facts(row)
            if weights:
                for weight, (rank, score) in zip(WIDTH_WEIGHTS, places, strict=True):
                    line |= {f"rank_at_{weight:g}": rank, f"weighted_at_{weight:g}": score}
            else:
                line |= _csv_figures(row)
            lines.append(line)
    return lines


def _csv_facts(row: Row) -> dict[str, Any]:
    facts = row.to_json()
    joined = {"trained_on": " + ".join(facts["trained_on"]), "seeds": len(row.by_seed)}
    joined |= {"folds": row.info.folds, "threshold_from": row.threshold_from}
    return {key: facts[key] for key in CSV_FACTS} | joined


def _csv_figures(row: Row) -> dict[str, Any]:
    figures: dict[str, Any] = dict(row.metrics)
    for name in row.metrics:
        low, high = row.interval(name) or (None, None)
        more = {"sd": row.deviations[name], "low": low, "high": high, "images": row.counts[name]}
        figures |= {f"{name}_{key}": value for key, value in more.items()}
    return figures


def _printed(form: str, leaderboard: Leaderboard, weights: bool = False) -> str:
    if weights:
        return tables_text([weights_table(b, form == "latex") for b in leaderboard.boards], form)
    return tables_text(board_tables(leaderboard, form), form)


FORMATS: dict[str, Callable[[Leaderboard, bool], str]] = {
    "csv": leaderboard_csv,
    **{form: partial(_printed, form) for form in ("table", "markdown", "latex")},
}
