"""Plain tables for a terminal. Nothing is wrapped or cut, so they survive a pipe."""

from collections.abc import Mapping, Sequence
from typing import Any

from rich.cells import cell_len

from crackbench.io.files import printable


def columns(table: Sequence[Sequence[str]], sides: str) -> list[str]:
    """Return the lines of a table, each column flush left (``<``) or right (``>``)."""
    table = [[printable(cell) for cell in row] for row in table]
    widths = [max(map(cell_len, column)) for column in zip(*table, strict=True)]
    lines = []
    for row in table:
        cells = []
        for text, side, width in zip(row, sides, widths, strict=False):
            gap = " " * (width - cell_len(text))
            cells.append(text + gap if side == "<" else gap + text)
        lines.append("  ".join(cells).rstrip())
    return lines


def terms_lines(model: Mapping[str, Any]) -> list[str]:
    """Return a line with a model's terms of use, if it states any."""
    return [printable(f"Model {model['name']}: {model['terms']}")] if model.get("terms") else []
