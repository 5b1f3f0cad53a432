"""Tables for a paper. They need the packages booktabs and graphicx."""

import re
from collections import Counter
from collections.abc import Sequence

from crackbench.io.files import printable
from crackbench.report.table import Table

ESCAPES = str.maketrans(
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
        "−": "$-$",
        "↑": r"$\uparrow$",
        "↓": r"$\downarrow$",
        "†": r"$^\dagger$",
        # After a line's end, either would be read as an option of that command.
        "[": "{[}",
        "*": "{*}",
    }
)
MAX_COLUMN_CHARACTERS = 65  # a wider table spans both columns of a paper that has two
SUPERSCRIPTS = str.maketrans({"=": r"{\approx}", "‡": r"\ddagger ", "§": r"\S "})


def latex_text(tables: Sequence[Table]) -> str:
    """Return the tables, each with a label of its own."""
    uses: Counter[str] = Counter()
    texts = []
    for table in tables:
        label = "-".join(re.findall("[a-z0-9]+", (table.label or table.caption).lower()))
        uses[label] += 1
        texts.append(_table(table, label + f":{uses[label]}" * (uses[label] > 1)))
    return "\n\n".join(texts)


def _table(table: Table, label: str) -> str:
    cells = [list(map(_cell, line, table.sides)) for line in table.body]
    for row, column in table.best:
        cells[row][column] = rf"\textbf{{{cells[row][column]}}}"
    for line, marks in zip(cells, table.marks, strict=False):
        line[table.name_columns - 1] += _superscript(marks)
    head, *body = (" & ".join(line) + r" \\" for line in (map(_escape, table.head), *cells))
    caption = map(_escape, (f"{table.caption}.", *table.notes))
    key = ["Bold marks the best of a column."] * bool(table.best)
    key += [f"{_superscript(sign)}{_escape(meaning)}" for sign, meaning in table.signs.items()]
    width = sum(max(map(len, column)) + 2 for column in zip(table.head, *table.body, strict=True))
    kind = "table*" if width > MAX_COLUMN_CHARACTERS else "table"
    lines = [
        rf"\begin{{{kind}}}[htbp]  % needs \usepackage{{booktabs,graphicx}}",
        r"\centering",
        r"\caption{" + "\n  ".join(caption) + "}",
        rf"\label{{tab:{label}}}",
        r"\smallskip\small\setlength{\tabcolsep}{4pt}",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{{table.sides}}}",
        r"\toprule",
        head,
        r"\midrule",
        *body,
        r"\bottomrule",
        r"\end{tabular}}",
        *[r"\par\smallskip\footnotesize\raggedright"] * bool(key),
        *key,
        rf"\end{{{kind}}}",
    ]
    return "\n".join(lines)


def _superscript(signs: str) -> str:
    return f"$^{{{signs.translate(SUPERSCRIPTS).strip()}}}$" if signs else ""


def _cell(text: str, side: str) -> str:
    """Set a missing value as a dash, and a number's sign as a minus."""
    if text == "-":
        return "--"
    return _escape(re.sub(r"-(?=\d)", "−", text) if side == "r" else text)


def _escape(text: str) -> str:
    return re.sub("-(?=-)", "-{}", printable(text).translate(ESCAPES))  # -- would be one dash
