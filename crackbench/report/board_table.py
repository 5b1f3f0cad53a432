"""The leaderboard as text."""

from collections import Counter

from crackbench.data.files import count
from crackbench.ranking.leaderboard import Board, Leaderboard, Row
from crackbench.report.score_table import number
from crackbench.report.text import columns, printable

TIPS = "paired_tips"  # shown beside the figures that rest on tips, not as a column


def leaderboard_text(leaderboard: Leaderboard) -> str:
    """Return each board as a table."""
    return "\n\n".join("\n".join(_board(board, leaderboard)) for board in leaderboard.boards)


def _board(board: Board, leaderboard: Leaderboard) -> list[str]:
    by = leaderboard.by
    generated = " (generated data)" if board.generated else ""
    title = (
        f"{printable(board.data)}{generated}, {board.split} set, {count(board.images, 'image')}, "
        f"by {by.name} ({'higher' if by.higher_is_better else 'lower'} is better)"
    )
    metrics = [m for m in board.rows[0].scores.records.values() if m.name != TIPS or m is by]
    header = [
        "#",
        "name",
        *(f"{m.name} {m.unit}".strip() for m in metrics),
        "tips",
        "steps",
        "data",
    ]
    uses = Counter(row.run.name for row in board.rows)
    table = [header]
    for row in board.rows:
        record = row.run.record
        name = row.run.name if uses[row.run.name] == 1 else row.run.folder.name
        table.append(
            [
                str(row.rank),
                name + ("*" if record.get("pretrained") is False and record.get("steps") else ""),
                *(_figure(row, metric.name) for metric in metrics),
                f"{row.scores.metrics[TIPS] or 0:.0f}",
                str(record.get("steps", "-")),
                _trained_on(row),
            ]
        )
    notes = ["(n): defined on n images only. tips: the pairs of tips behind tcre."]
    if any(row[1].endswith("*") for row in table):
        notes[0] += " *: from random weights."
    return [title, *columns(table, "><" + ">" * (len(metrics) + 2) + "<"), *notes]


def _figure(row: Row, metric: str) -> str:
    scores = row.scores
    if metric in scores.failures:
        return "failed"
    text = number(scores.metrics[metric], scores.records[metric].unit)
    images = sum(value is not None for value in scores.values[metric])
    return f"{text} ({images})" if 0 < images < len(scores.names) else text


def _trained_on(row: Row) -> str:
    names = [
        each["name"] + (" (generated)" if each["generated"] and each["name"] != "generated" else "")
        for each in row.run.record.get("data", [])
    ]
    return " + ".join(names) or "outside"
