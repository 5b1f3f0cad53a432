"""A board as a table: which columns it has in each format, and what they hold."""

from collections.abc import Sequence

from crackbench.metrics import GREY_METRICS
from crackbench.ranking import WIDTH_WEIGHTS, Board, Leaderboard
from crackbench.report.board import cells, notes
from crackbench.report.board.printed import tables_text
from crackbench.report.board.terminal import column_blocks
from crackbench.report.metric_names import head, pooling_note
from crackbench.report.score import number
from crackbench.report.table import Table

MAIN = ("crack_error", "ecwi", "tcre", "dice")
LESSER = ("weighted", "f1", "iou", "pixel_accuracy")
MORE = "More columns and notes: crackbench leaderboard --columns all"


def leaderboard_text(leaderboard: Leaderboard) -> str:
    """Return each board for a terminal."""
    return tables_text(board_tables(leaderboard, "table"), "table")


def board_tables(leaderboard: Leaderboard, form: str) -> list[Table]:
    """Return a table for each board, with the chosen columns or those that suit the format."""
    tables, chosen = [], leaderboard.columns
    for board in leaderboard.boards:
        first, others = _columns(board, leaderboard.asked)
        if chosen and "all" not in chosen:
            table = board_table(board, chosen, paper=form == "latex")
        elif chosen or form == "markdown":
            table = board_table(board, _in_order(first, others), paper=form == "latex")
        elif form == "table":
            table = _fitted(board, first, others)
            table.notes += [MORE] * (board is leaderboard.boards[-1])
        else:
            usual = [column for column in others if _suits_a_paper(board, column)]
            table = board_table(board, first + usual, paper=form == "latex")
        table.label = " ".join([board.name, board.split, *(chosen or first[:1])])
        tables.append(table)
    return tables


def page_table(board: Board, asked: Sequence[str]) -> tuple[list[str], Table]:
    """Return the page's columns by name, and its table."""
    first, others = _columns(board, asked)
    left_out = ("interval", "f1", "iou", "pixel_accuracy")
    names = _with_tips(first + [column for column in others if column not in left_out])
    return names, board_table(board, names)


def _columns(board: Board, asked: Sequence[str]) -> tuple[list[str], list[str]]:
    """Return the columns that must show, and then the others, the most useful first."""
    by, *metrics = (metric.name for metric in cells.metrics_of(board, asked=asked))
    first = [by, *(metric for metric in metrics if metric in asked)]
    usual = (*MAIN, "interval", *GREY_METRICS, "threshold", *LESSER, *cells.COSTS, "trained_on")
    known = {*metrics, "interval", "threshold", "trained_on", *cells.costs_of(board)}
    others = [*(m for m in metrics if m not in usual), *(each for each in usual if each in known)]
    return first, [column for column in others if column not in first]


def _suits_a_paper(board: Board, column: str) -> bool:
    """Seeds and steps get a column only where they differ. The caption states them too."""
    if column in ("seeds", "steps"):
        return len(set(map(cells.COSTS[column].read, board.rows)) - {None}) > 1
    return column in board.rows[0].records and column not in (*LESSER, *GREY_METRICS)


def _fitted(board: Board, first: list[str], others: list[str]) -> Table:
    """Return a table with as many columns as the terminal has room for."""

    table = board_table(board, first, brief=True)
    for more in range(1, len(others) + 1):
        wider = board_table(board, _in_order(first, others[:more]), brief=True)
        if column_blocks(wider)[1:]:
            break
        table = wider
    return table


def _in_order(first: list[str], others: list[str]) -> list[str]:
    """The interval stands beside the score that it belongs to."""
    return first[:1] + sorted(first[1:] + others, key=lambda column: column != "interval")


def _with_tips(names: Sequence[str]) -> list[str]:
    """The tip error means little without the number of tips."""
    more = ["tips"] * ("tips" not in names)
    return [each for column in names for each in (column, *more * (column == "tcre"))]


def board_table(
    board: Board, names: Sequence[str], *, paper: bool = False, brief: bool = False
) -> Table:
    """Return a board with these columns. If ``brief``, only what ranks has its deviation."""
    rows, records, names = board.rows, board.rows[0].records, _with_tips(names)
    by = next(iter(records.values()))
    marks = notes.board_marks(board, by)
    table = Table(
        cells.title(board, by, paper),
        ["Rank", "Model"] if paper else ["#", "name"],
        [[cells.rank(row), row.label] for row in rows],
        "ll",
        notes.board_notes(board, by, names, paper=paper, brief=brief),
        name_columns=2,
        marks=marks,
        signs=notes.signs(marks, by, paper),
    )
    counted = False
    for column in names:
        if metric := records.get(column):
            whole = metric is by or not brief
            counts = [
                cells.rests_on(row, metric, board)
                * (whole or (row.is_sparse(column) and column != "tcre"))  # tips says it for tcre
                for row in rows
            ]
            texts = [(cells.figure if whole else cells.mean)(row, metric) for row in rows]
            texts = [text + images for text, images in zip(texts, counts, strict=True)]
            values = [row.metrics[column] for row in rows]
            table.add(head(metric, paper), texts, values, metric.higher_is_better)
            counted |= any(counts)
        elif column in cells.COSTS:
            title, paper_title, read = cells.COSTS[column]
            table.add(paper_title if paper else title, [cells.cost(read(row)) for row in rows])
        elif column == "interval":
            table.add("95% interval", [cells.interval(row, by) for row in rows])
        else:
            title = column.replace("_", " ").capitalize() if paper else column.replace("_", " ")
            texts = list(map(cells.FACTS[column], rows))
            table.add(title, texts, side="r" if column == "tips" else "l")
    table.notes += ["(n): defined on n images only."] * counted
    if paper:
        metrics = [records[column] for column in names if column in records]
        table.notes[:0] = filter(None, (notes.training_note(rows), pooling_note(metrics)))
        table.notes += ["Tips: the paired tips that TCRE is computed from."] * ("tips" in names)
    return table


def weights_table(board: Board, paper: bool) -> Table:
    """Return each row's rank and weighted score under other weights on width and tips."""
    heads = ["Model" if paper else "name", *(f"{each:g}/{1 - each:g}" for each in WIDTH_WEIGHTS)]
    body = [
        [row.label, *("-" if s is None else f"{rank} ({number(s, '%')})" for rank, s in places)]
        for row, places in zip(board.rows, board.by_weight, strict=True)
    ]
    caption = cells.subject(board, paper)
    sentences = [notes.WEIGHT_NOTE, *[notes.training_note(board.rows)] * paper]
    label = f"{board.name} {board.split} weights"
    return Table(caption, heads, body, "l".ljust(len(heads), "r"), sentences, 1, label=label)
