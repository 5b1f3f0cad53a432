"""A table that fits the terminal's width."""

import io
import shutil
from collections.abc import Sequence

from rich import table as rich_table
from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from crackbench.io.files import printable
from crackbench.report.table import Table

GAP = 2
MAX_NAME_SHARE = 0.6  # of the width; a longer name is wrapped, to leave room for the numbers


def terminal_text(table: Table) -> str:
    """Return a table with its caption and notes. Columns that do not fit go on below."""
    lines, parts = [table.head, *table.marked_body()], []
    for block in column_blocks(table):
        grid = rich_table.Table.grid(padding=(0, GAP))
        for column in block:
            grid.add_column(
                justify="left" if table.sides[column] == "l" else "right", overflow="fold"
            )
        for line in lines:
            grid.add_row(*(Text(printable(line[column])) for column in block))
        parts.append(_render([grid]))
    caption, notes = wrapped([table.caption]), wrapped(_packed(table.all_notes()))
    return "\n".join(filter(None, (caption, "\n\n".join(parts), notes)))


def _packed(notes: Sequence[str]) -> list[str]:
    """Put short notes side by side."""
    lines: list[str] = []
    for note in notes:
        if lines and cell_len(both := f"{lines[-1]}  {note}") <= shutil.get_terminal_size().columns:
            lines[-1] = both
        else:
            lines.append(note)
    return lines


def column_blocks(table: Table) -> list[list[int]]:
    """Return the columns in groups that fit side by side, each led by those that name the row."""
    room = shutil.get_terminal_size().columns
    columns = zip(table.head, *table.marked_body(), strict=True)
    widths = [max(cell_len(printable(cell)) for cell in column) + GAP for column in columns]
    names = list(range(table.name_columns))
    room += GAP - min(sum(widths[: len(names)]), round(MAX_NAME_SHARE * room) + 2 * GAP)
    blocks: list[list[int]] = [[]]
    for column in range(len(names), len(widths)):
        if names and blocks[-1] and sum(widths[each] for each in (*blocks[-1], column)) > room:
            blocks.append([])
        blocks[-1].append(column)
    return [names + block for block in blocks]


def wrapped(lines: Sequence[str]) -> str:
    """Return lines of prose, broken between words where they are too long."""
    return _render([Text(printable(line)) for line in lines])


def _render(parts: Sequence[Text | rich_table.Table]) -> str:
    width, height = shutil.get_terminal_size()
    console = Console(
        file=(stream := io.StringIO()),
        width=width,
        height=height,
        color_system=None,
        force_jupyter=False,
        legacy_windows=False,
    )
    for part in parts:
        console.print(part)
    return "\n".join(line.rstrip() for line in stream.getvalue().splitlines())
