"""The leaderboard for a terminal."""

from crackbench.io.files import printable
from crackbench.io.terminal import columns
from crackbench.metrics import Metric
from crackbench.ranking import Board, Leaderboard, Row
from crackbench.report.board import cells


def leaderboard_text(leaderboard: Leaderboard, weights: bool = False) -> str:
    """Return each board as text, or with ``weights`` its order under other weights."""
    boards = (
        _weights(board) if weights else _board(board, leaderboard.by, leaderboard.asked)
        for board in leaderboard.boards
    )
    return "\n\n".join("\n".join(lines) for lines in boards)


def _board(board: Board, by: Metric, asked: tuple[str, ...]) -> list[str]:
    """Several tables, since one would be twice as wide as a terminal."""
    _, *others = cells.metrics_of(board, asked=asked)
    grey = [metric for metric in others if metric.name in cells.GREY]
    main = [metric for metric in others if metric.name in cells.MAIN]
    rest = [metric for metric in others if metric.name not in (*cells.MAIN, *cells.GREY)]

    def figure(row: Row, metric: Metric) -> str:
        text = cells.figure(row, metric) if metric is by else cells.mean(row, metric)
        return text + cells.rests_on(row, metric, board)

    first = [["#", "", "name", cells.head(by), "95% interval", *map(cells.head, main), "tips"]]
    second = [["#", "", "name", *map(cells.head, rest), *cells.COSTS, "trained on"]]
    third = [["#", "", "name", *map(cells.head, grey)]]
    for row in board.rows:
        start = [cells.rank(row), cells.marks(row, by), row.label]
        ranking = figure(row, by), cells.interval(row, by)
        first.append([*start, *ranking, *(figure(row, m) for m in main), cells.tips(row)])
        costs = (cells.cost(read(row)) for read in cells.COSTS.values())
        second.append([*start, *(figure(row, m) for m in rest), *costs, cells.trained_on(row)])
        third.append([*start, *(figure(row, m) for m in grey)])
    return [
        printable(cells.title(board, by)),
        *columns(first, "><<".ljust(len(first[0]), ">")),
        "",
        *columns(second, "><<".ljust(len(second[0]) - 1, ">") + "<"),
        *(["", *columns(third, "><<".ljust(len(third[0]), ">"))] if grey else ()),
        *cells.notes(board, by, [by, *others]),
    ]


def _weights(board: Board) -> list[str]:
    table = [["name", *cells.WEIGHT_HEADS]]
    table += [[r.label, *own] for r, own in zip(board.rows, cells.weight_cells(board), strict=True)]
    lines = columns(table, "<".ljust(len(table[0]), ">"))
    return [
        printable(cells.subject(board)),
        *lines,
        *cells.WEIGHT_NOTE.replace(". ", ".\n").split("\n"),
    ]
