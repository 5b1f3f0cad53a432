"""The leaderboard as CSV, Markdown and LaTeX. In each, a user's text stays text."""

import csv
import io
import re
from collections.abc import Callable
from typing import Any

from crackbench.io.files import printable, spreadsheet_text
from crackbench.metrics import Metric
from crackbench.ranking import WIDTH_WEIGHTS, Board, Leaderboard, Row
from crackbench.report.board import cells
from crackbench.report.board.board_table import leaderboard_text

# An underscore inside a word is plain text, and most names have some.
MARKDOWN_SIGNS = re.compile(r"[\\`*\[\]|~$#{}^:@]|(?<![^\W_])_|_(?![^\W_])|(?<=www)\.")
LATEX_SIGNS = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "±": r"$\pm$",
        # After a line's end, either would be read as an option of that command.
        "[": "{[}",
        "*": "{*}",
    }
)
CSV_FACTS = (
    "rank", "name", "label", "run", "trained_on", "trained_on_generated", "pretrained", "steps",
    "parameters", "flops", "megapixels_per_second", "p", "tied_with_leader",
)  # fmt: skip


def leaderboard_csv(leaderboard: Leaderboard, weights: bool = False) -> str:
    """Return all boards as one table, with figures at full precision."""
    lines = []
    for board in leaderboard.boards:
        for row, places in zip(board.rows, board.by_weight, strict=True):
            line = board.describe() | _csv_facts(row)
            if weights:
                for weight, (rank, score) in zip(WIDTH_WEIGHTS, places, strict=True):
                    line |= {f"rank_at_{weight:g}": rank, f"weighted_at_{weight:g}": score}
            else:
                line |= _csv_figures(row)
            lines.append(
                {k: spreadsheet_text(v) if isinstance(v, str) else v for k, v in line.items()}
            )
    text = io.StringIO()
    writer = csv.DictWriter(text, list(lines[0]) if lines else [], lineterminator="\n")
    writer.writeheader()
    writer.writerows(lines)
    return text.getvalue().removesuffix("\n")


def _csv_facts(row: Row) -> dict[str, Any]:
    facts = row.to_json()
    joined = {"trained_on": " + ".join(facts["trained_on"]), "seeds": len(row.entries)}
    return {key: facts[key] for key in CSV_FACTS} | joined


def _csv_figures(row: Row) -> dict[str, Any]:
    figures: dict[str, Any] = dict(row.metrics)
    for name in row.metrics:
        low, high = row.interval(name) or (None, None)
        more = {"sd": row.deviations[name], "low": low, "high": high, "images": row.counts[name]}
        figures |= {f"{name}_{key}": value for key, value in more.items()}
    return figures


def leaderboard_markdown(leaderboard: Leaderboard, weights: bool = False) -> str:
    """Return each board as a Markdown table."""
    parts = []
    for board in leaderboard.boards:
        caption, table, sides, notes = _printed(board, leaderboard.by, weights, costs=True)
        head, *body = ([_markdown(cell) for cell in line] for line in table)
        rule = [":--" if side == "l" else "--:" for side in sides]
        lines = (f"| {' | '.join(line)} |" for line in (head, rule, *body))
        parts += [f"### {_markdown(caption)}", "\n".join(lines), _markdown(" ".join(notes))]
    return "\n\n".join(parts)


def leaderboard_latex(leaderboard: Leaderboard, weights: bool = False) -> str:
    """Return each board as a table that needs the packages booktabs and graphicx."""
    parts = []
    for board in leaderboard.boards:
        caption, table, sides, notes = _printed(board, leaderboard.by, weights, costs=False)
        head, *body = (" & ".join(map(_latex, line)) + r" \\" for line in table)
        lines = [
            r"\begin{table}  % needs \usepackage{booktabs,graphicx}",
            r"\centering",
            rf"\caption{{{_latex(' '.join([f'{caption}.', *notes]))}}}",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{{sides}}}",
            r"\toprule",
            head,
            r"\midrule",
            *body,
            r"\bottomrule",
            r"\end{tabular}}",
            r"\end{table}",
        ]
        parts.append("\n".join(lines))
    return "\n\n".join(parts)


def _printed(
    board: Board, by: Metric, weights: bool, *, costs: bool
) -> tuple[str, list[list[str]], str, list[str]]:
    """Return a caption, the cells, each column's side and the notes.

    Without ``costs`` it keeps to the columns that fit a printed page.
    """
    if weights:
        rows = zip(board.rows, cells.weight_cells(board), strict=True)
        table = [["name", *cells.WEIGHT_HEADS], *([row.label, *own] for row, own in rows)]
        return cells.subject(board), table, "l".ljust(len(table[0]), "r"), [cells.WEIGHT_NOTE]
    metrics = cells.metrics_of(board, brief=not costs)
    facts = cells.COSTS if costs else {"seeds": cells.COSTS["seeds"]}
    table = [["#", "name", *map(cells.head, metrics), "tips", *facts]]
    for row in board.rows:
        table.append(
            [
                f"{row.rank} {cells.marks(row, by)}".strip(),
                row.label,
                *(cells.figure(row, m) + cells.rests_on(row, m, board) for m in metrics),
                cells.tips(row),
                *(cells.cost(read(row)) for read in facts.values()),
            ]
        )
    for line, text in zip(table, ["trained on", *map(cells.trained_on, board.rows)], strict=True):
        line.append(text)
    sides = "ll".ljust(len(table[0]) - 1, "r") + "l"
    return cells.title(board, by), table, sides, cells.notes(board, by)


def _markdown(text: str) -> str:
    text = MARKDOWN_SIGNS.sub(r"\\\g<0>", printable(text))
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def _latex(text: str) -> str:
    return printable(text).translate(LATEX_SIGNS)


FORMATS: dict[str, Callable[[Leaderboard, bool], str]] = {
    "table": leaderboard_text,
    "csv": leaderboard_csv,
    "markdown": leaderboard_markdown,
    "latex": leaderboard_latex,
}
