"""A table of text in each format. In all of them, a user's text stays text."""

import csv
import html
import io
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from crackbench.io.files import printable, spreadsheet_text
from crackbench.io.terminal import columns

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
        "×": r"$\times$",
        "†": r"\dag{}",
        # After a line's end, either would be read as an option of that command.
        "[": "{[}",
        "*": "{*}",
    }
)


@dataclass
class Table:
    """What is printed.

    Attributes:
        caption: What it is of.
        head: The columns' names.
        body: The cells, a row at a time.
        sides: ``l`` or ``r`` for each column.
        notes: Sentences that explain it.
        best: The row and column of each cell that is the best in its column.
    """

    caption: str
    head: list[str]
    body: list[list[str]]
    sides: str
    notes: list[str]
    best: set[tuple[int, int]] = field(default_factory=set)

    def mark_best(self, column: int, values: Sequence[float | None], higher: bool | None) -> None:
        """Note the best of a column's values, if it has a direction and more than one."""
        known = [value for value in values if value is not None]
        if higher is not None and known[1:]:
            best = max(known) if higher else min(known)
            self.best |= {(row, column) for row, value in enumerate(values) if value == best}

    def text(self) -> str:
        """Return it for a terminal."""
        lines = columns([self.head, *self.body], self.sides.replace("l", "<").replace("r", ">"))
        return "\n".join([printable(self.caption), *lines, *map(printable, self.notes)])

    def markdown(self) -> str:
        """Return it as Markdown."""
        head, *body = ([_markdown(cell) for cell in line] for line in (self.head, *self.body))
        rule = [":--" if side == "l" else "--:" for side in self.sides]
        table = "\n".join(f"| {' | '.join(line)} |" for line in (head, rule, *body))
        return f"### {_markdown(self.caption)}\n\n{table}\n\n{_markdown(' '.join(self.notes))}"

    def html(self) -> str:
        """Return it for a notebook, whose MathJax must not read a name with $ as a formula."""

        def line(tag: str, row: int, texts: list[str]) -> str:
            cells = []
            for column, (text, side) in enumerate(zip(texts, self.sides, strict=True)):
                style = f"text-align: {'left' if side == 'l' else 'right'}"
                style += "; font-weight: bold" * ((row, column) in self.best)
                cells.append(f'<{tag} style="{style}">{_html(text)}</{tag}>')
            return f"<tr>{''.join(cells)}</tr>"

        lines = [
            '<div class="tex2jax_ignore mathjax_ignore">',
            f"<p><b>{_html(self.caption)}</b></p>",
            f"<table><thead>{line('th', -1, self.head)}</thead><tbody>",
            *(line("td", row, texts) for row, texts in enumerate(self.body)),
            f"</tbody></table><p>{'<br>'.join(map(_html, self.notes))}</p></div>",
        ]
        return "\n".join(lines)

    def latex(self) -> str:
        """Return it as a table that needs the packages booktabs and graphicx."""
        cells = [list(map(_latex, line)) for line in self.body]
        for row, column in self.best:
            cells[row][column] = rf"\textbf{{{cells[row][column]}}}"
        head, *body = (" & ".join(line) + r" \\" for line in (map(_latex, self.head), *cells))
        notes = self.notes + ["Bold: the best of its column."] * bool(self.best)
        lines = [
            r"\begin{table}  % needs \usepackage{booktabs,graphicx}",
            r"\centering",
            rf"\caption{{{_latex(' '.join([f'{self.caption}.', *notes]))}}}",
            r"\smallskip",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{{self.sides}}}",
            r"\toprule",
            head,
            r"\midrule",
            *body,
            r"\bottomrule",
            r"\end{tabular}}",
            r"\end{table}",
        ]
        return "\n".join(lines)


def tables_text(tables: Sequence[Table], form: str) -> str:
    """Return some tables as ``table``, ``markdown``, ``latex`` or ``html``."""
    forms = dict(table=Table.text, markdown=Table.markdown, latex=Table.latex, html=Table.html)
    return "\n\n".join(map(forms[form], tables))


def csv_text(lines: Sequence[Mapping[str, Any]]) -> str:
    """Return lines with the same keys as CSV, at full precision."""
    writer = csv.writer(text := io.StringIO(), lineterminator="\n")
    for line in (list(lines[0]) if lines else [], *(line.values() for line in lines)):
        writer.writerow(spreadsheet_text(v) if isinstance(v, str) else v for v in line)
    return text.getvalue().removesuffix("\n")


def _markdown(text: str) -> str:
    text = MARKDOWN_SIGNS.sub(r"\\\g<0>", printable(text))
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def _html(text: str) -> str:
    return html.escape(printable(text))


def _latex(text: str) -> str:
    return printable(text).translate(LATEX_SIGNS)
