"""A table of text in each format. In all of them, a user's text stays text."""

import csv
import html
import io
import re
from collections.abc import Mapping, Sequence
from typing import Any

from crackbench.io.files import printable, spreadsheet_text
from crackbench.report.board.latex import latex_text
from crackbench.report.board.terminal import terminal_text
from crackbench.report.table import Table

# An underscore inside a word is plain text, and most names have some.
MARKDOWN_SIGNS = re.compile(r"[\\`*\[\]|~$#{}^:@]|(?<![^\W_])_|_(?![^\W_])|(?<=www)\.")


def tables_text(tables: Sequence[Table], form: str) -> str:
    """Return some tables as ``table``, ``markdown``, ``latex`` or ``html``."""
    if form == "latex":
        return latex_text(tables)
    forms = dict(table=terminal_text, markdown=_markdown_table, html=_html_table)
    return "\n\n".join(map(forms[form], tables))


def csv_text(lines: Sequence[Mapping[str, Any]]) -> str:
    """Return lines with the same keys as CSV, at full precision."""
    writer = csv.writer(text := io.StringIO(), lineterminator="\n")
    for line in (list(lines[0]) if lines else [], *(line.values() for line in lines)):
        writer.writerow(spreadsheet_text(v) if isinstance(v, str) else v for v in line)
    return text.getvalue().removesuffix("\n")


def _markdown_table(table: Table) -> str:
    head, *body = (list(map(_markdown, line)) for line in (table.head, *table.marked_body()))
    rule = [":--" if side == "l" else "--:" for side in table.sides]
    grid = "\n".join(f"| {' | '.join(line)} |" for line in (head, rule, *body))
    return f"### {_markdown(table.caption)}\n\n{grid}\n\n{_markdown(' '.join(table.all_notes()))}"


def _html_table(table: Table) -> str:
    """Return it for a notebook, whose MathJax must not read a name with $ as a formula."""

    def line(tag: str, row: int, texts: list[str]) -> str:
        cells = []
        for column, (text, side) in enumerate(zip(texts, table.sides, strict=True)):
            style = f"text-align: {'left' if side == 'l' else 'right'}"
            style += "; font-weight: bold" * ((row, column) in table.best)
            cells.append(f'<{tag} style="{style}">{_html(text)}</{tag}>')
        return f"<tr>{''.join(cells)}</tr>"

    lines = [
        '<div class="tex2jax_ignore mathjax_ignore">',
        f"<p><b>{_html(table.caption)}</b></p>",
        f"<table><thead>{line('th', -1, table.head)}</thead><tbody>",
        *(line("td", row, texts) for row, texts in enumerate(table.marked_body())),
        f"</tbody></table><p>{'<br>'.join(map(_html, table.all_notes()))}</p></div>",
    ]
    return "\n".join(lines)


def _markdown(text: str) -> str:
    text = MARKDOWN_SIGNS.sub(r"\\\g<0>", printable(text))
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def _html(text: str) -> str:
    return html.escape(printable(text))
