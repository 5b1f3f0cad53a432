"""Tables as spreadsheets save them, and as people type into them."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path

from crackbench.data.files import must_exist, printable, reading
from crackbench.errors import CrackbenchError
from crackbench.progress import log

DELIMITERS = ",;\t|"
ENCODINGS = ["utf_8", "utf_16", "cp1252", "gb18030"]  # as Excel saves, in the West and in China
MOST_BYTES = 50_000_000
BLANKS = {"", "-", "–", "—", "na", "n/a", "#n/a", "none", "null", "nan"}
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d{1,3})?", re.ASCII)
_THOUSANDS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")


class Column:
    """A column by its name and its other names. Case, spaces and punctuation do not count."""

    def __init__(self, name: str, *others: str) -> None:
        self.name, self.keys = name, {_key(each) for each in (name, *others)}


@dataclass(frozen=True)
class Row:
    """A row that is not empty."""

    path: Path
    line: int
    cells: dict[Column, str]

    def text(self, column: Column) -> str:
        """Return a cell, or nothing if the table lacks its column."""
        return self.cells.get(column, "")

    def number(self, column: Column, unit: str, *, large: bool = False) -> float | None:
        """Return a cell's number, or ``None`` for a blank.

        Args:
            column: The cell's.
            unit: May follow the number.
            large: Whether it may run into thousands, so that 1,250 could be read in two ways.
        """
        if (text := self.text(column)).casefold() in BLANKS:
            return None
        if large and _THOUSANDS.fullmatch(text.removesuffix(unit).strip()):
            raise self.error(
                f"has {column.name} {text}, whose mark may be for thousands or for decimals. "
                "Write it with no mark for thousands, and not with three decimals."
            )
        if (number := parse_number(text, unit)) is None:
            raise self.error(f"has {column.name} {text!r}. Give a plain number, in {unit}.")
        return number

    def error(self, fault: str) -> CrackbenchError:
        """Return an error that names the file and the row."""
        return CrackbenchError(printable(f"{self.path}, row {self.line}, {fault}"))


def parse_number(text: str, unit: str) -> float | None:
    """Return a number that has a decimal point or comma, and perhaps its unit behind it."""
    text = unicodedata.normalize("NFKC", text).strip().casefold().removesuffix(unit).strip()
    number = float(text.replace(",", ".")) if _NUMBER.fullmatch(text) else None
    return number if number is None or abs(number) < 1e12 else None


def read_sheet(path: Path, key: Column, *others: Column, ignored: Sequence[str] = ()) -> list[Row]:
    """Return the rows under the first row that names the key column and another."""
    must_exist(path)
    known = {name: column for column in (key, *others) for name in column.keys}
    for grid in _grids(path):
        for top, header in enumerate(grid):
            columns = [known.get(_key(cell)) for cell in header]
            if key in columns and set(columns) - {key, None}:
                _check_header(Row(path, top + 1, {}), header, known, ignored)
                return list(_rows(path, grid, top, columns))
    raise CrackbenchError(
        f"{path} has no row of headings with {key.name} and one of "
        f"{', '.join(column.name for column in others)}. Add one, and save it as CSV or XLSX."
    )


def _grids(path: Path) -> Iterator[list[list[str]]]:
    """Yield each way to read a file as cells: a workbook's sheets, or text by each delimiter."""
    if path.stat().st_size > MOST_BYTES:
        raise CrackbenchError(f"{path} has over {MOST_BYTES // 10**6} MB. Is it the right file?")
    with reading(path, "a table"):
        if path.suffix.lower() == ".xlsx":
            import openpyxl

            book = openpyxl.load_workbook(path, data_only=True)
            grids = [list(sheet.values) for sheet in book.worksheets]
        else:
            from charset_normalizer import from_path

            readings = from_path(path, cp_isolation=ENCODINGS)  # the likeliest first
            text = str(min(readings, key=lambda each: each.encoding != "utf_8", default=""))
            grids = [
                list(csv.reader(io.StringIO(text, None), delimiter=mark, skipinitialspace=True))
                for mark in DELIMITERS
            ]
    for grid in grids:
        yield [[_clean(cell) for cell in row] for row in grid]


def _check_header(
    row: Row, header: list[str], known: dict[str, Column], ignored: Sequence[str]
) -> None:
    seen: dict[Column, str] = {}
    unread = []
    for cell in filter(None, header):
        if column := known.get(_key(cell)):
            if column in seen:
                raise row.error(f"has both {seen[column]} and {cell}. Keep one of them.")
            seen[column] = cell
        elif cell.casefold() not in ignored:
            unread.append(cell)
    for cell in unread:  # a misspelt scale must not leave the photos to another
        near = get_close_matches(_key(cell), known, 1, 0.8)
        if near and known[near[0]] not in seen:
            raise row.error(f"has the heading {cell}. Is it {known[near[0]].name}? Rename it.")
    if unread:
        log.warning(printable(f"{row.path}: these columns are not read: {', '.join(unread)}."))


def _rows(
    path: Path, grid: list[list[str]], top: int, columns: list[Column | None]
) -> Iterator[Row]:
    header = grid[top]
    for line, cells in enumerate(grid[top + 1 :], top + 2):
        row = Row(path, line, {c: cell for c, cell in zip(columns, cells, strict=False) if c})
        if any(cells[len(header) :]):
            raise row.error(
                "has more cells than there are headings. With decimal commas, part the cells "
                "with semicolons."
            )
        if any(row.cells.values()) and cells != header:
            yield row


def _clean(cell: object) -> str:
    text = unicodedata.normalize("NFC", "" if cell is None else str(cell))
    # The apostrophe with which crackbench keeps a name from being a formula.
    return re.sub(r"^'(?=\s*[=+@-])", "", " ".join(text.replace("\u200b", "").split()))


def _key(name: str) -> str:
    return "".join(filter(str.isalnum, name.casefold()))
