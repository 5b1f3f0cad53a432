"""Tables as spreadsheets save them, and as people type into them."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any, Literal

from crackbench.errors import CrackbenchError
from crackbench.io.files import must_exist, printable, read_text, reading
from crackbench.progress import log

Grid = list[list[Any]]

DELIMITERS = ",;\t|"
MOST_BYTES = 50_000_000
MOST_CELLS = 1_000_000
MOST_USUAL_MM = 5  # of a pixel, a crack or a limit
BLANKS = {"", "-", "–", "—", "na", "n/a", "none", "null"}
TOTALS = {"total", "totals", "subtotal", "grandtotal", "sum"}
_NUMBER = re.compile(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)(e[+-]?\d{1,3})?", re.ASCII)
_THOUSANDS = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_SPACED = re.compile(r"[1-9]\d{0,2}( \d{3})+([.,]\d+)?")
_BARE_COMMA = re.compile(r"(?<![\d.])(?=(\d+,\d+))")
_MM = re.compile(r"(?<![a-z])mm(?![a-z])", re.IGNORECASE)
_WHOLE = re.compile(r"[<≤]?\s*(\d+)\s*(?:mm/px|mm|m)?")
_BREAKS = re.compile(r"[ \t-\r\x1c-\x1f\x85\u2028\u2029]+")


class Column:
    """A column by its name and its other names. Case, spaces and punctuation do not count.

    ``decimals`` says how often its cells have any. A heading that holds one of the ``hints`` may
    mean it, but perhaps in another unit. ``holds`` is what a message calls its cells.
    """

    def __init__(
        self,
        name: str,
        *others: str,
        decimals: Literal["never", "seldom", "mostly"] = "never",
        hints: tuple[str, ...] = (),
        holds: str = "",
    ) -> None:
        self.name, self.keys = name, {_key(each) for each in (name, *others)}
        self.decimals, self.hints, self.holds = decimals, hints, holds


@dataclass(frozen=True)
class Row:
    """A row that is not empty. ``unread`` holds its cells under unknown headings."""

    path: Path
    line: int
    cells: dict[Column, str]
    unread: dict[str, str] = field(default_factory=dict)

    def text(self, column: Column) -> str:
        """Return a cell with plain, single spaces, or nothing if the table lacks its column."""
        return " ".join(self.typed(column).split())

    def typed(self, column: Column) -> str:
        """Return a cell with the kinds of space that were typed in it."""
        return self.cells.get(column, "")

    def is_total(self, key: Column) -> bool:
        """Return whether it is the row of sums that a spreadsheet puts under a table."""
        return _key(self.text(key)) in TOTALS

    def number(self, column: Column, unit: str, *, large: bool = False) -> float | None:
        """Return a cell's number, or ``None`` for a blank.

        Args:
            column: The cell's.
            unit: May follow the number.
            large: Whether it may run into thousands, so that 1,250 could be read in two ways.
        """
        if (text := self.text(column)).casefold() in BLANKS:
            return None
        if large and may_be_thousands(text, unit):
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


def may_be_thousands(text: str, unit: str) -> bool:
    """Return whether a number's mark may be for thousands or for decimals, as in 1,250."""
    return bool(_THOUSANDS.fullmatch(text.removesuffix(unit).strip()))


def parse_number(text: str, unit: str) -> float | None:
    """Return a number that has a decimal point or comma, and perhaps its unit behind it."""
    text = unicodedata.normalize("NFKC", text).strip().casefold().removesuffix(unit).strip()
    if _SPACED.fullmatch(text):
        text = text.replace(" ", "")
    number = float(text.replace(",", ".")) if _NUMBER.fullmatch(text) else None
    return number if number is None or abs(number) < 1e12 else None


def read_sheet(path: Path, key: Column, *others: Column) -> list[Row]:
    """Return the rows under the first row that names the key column and another, on each sheet."""
    must_exist(path)
    if path.stat().st_size > MOST_BYTES:
        raise CrackbenchError(f"{path} has over {MOST_BYTES // 10**6} MB. Is it the right file?")
    known = {name: column for column in (key, *others) for name in column.keys}

    def is_header(cells: list[str]) -> bool:
        columns = {known.get(_key(cell)) for cell in cells} - {None}
        return key in columns and len(columns) > 1

    with reading(path, "a table"):
        workbook = path.suffix.lower() == ".xlsx"
        grids, commas = (_sheets(path), set[str]()) if workbook else _text(path, is_header)
    rows, found = list[Row](), False
    for grid in ([list(map(_clean, cells)) for cells in grid] for grid in grids):
        if (top := next((i for i, cells in enumerate(grid) if is_header(cells)), None)) is not None:
            _check_header(Row(path, top + 1, {}), grid[top], known)
            columns = [None if _is_aside(cell) else known.get(_key(cell)) for cell in grid[top]]
            rows += _rows(path, grid, top, columns)
            _check_commas(path, grid, top, columns, commas)
            _check_unheaded(path, grid, top)
            found = True
    if not found:
        raise CrackbenchError(
            f"{path} has no row of headings with {key.name} and one of "
            f"{', '.join(column.name for column in others)}. Add one, and save it as CSV or XLSX."
        )
    return rows


def refuse_unread(rows: Sequence[Row], lacking: Callable[[Row], Sequence[Column]]) -> None:
    """Refuse a column of unknown name whose numbers could be those that its rows lack.

    Args:
        rows: A table's.
        lacking: Gives the columns, in mm or mm per px, that a row leaves empty.
    """
    for heading in dict.fromkeys(heading for row in rows for heading in row.unread):
        cells = ((row, row.unread.get(heading, "")) for row in rows if lacking(row))
        numbers = [(row, cell, n) for row, cell in cells if (n := _size(cell)) > 0]
        is_small = all(n <= MOST_USUAL_MM for *_, n in numbers)
        for row, cell, number in numbers:
            hinted = [c for c in lacking(row) if any(hint in _key(heading) for hint in c.hints)]
            if hinted or (is_small and (number < 1 or _MM.search(f"{heading} {cell}"))):
                columns = hinted or lacking(row)
                holds = " or ".join(column.holds for column in columns)
                names = " or ".join(column.name for column in columns)
                raise row.error(
                    f"has {cell} under {heading}, which may be {holds}. Rename the column to "
                    f"{names} if so, and to #{heading} if not."
                )


def _size(cell: str) -> float:
    """Return a cell's number, though it is a bound or has a unit, or else 0."""
    return parse_number(cell.lstrip("<>=≤≥＜＞").removesuffix("/px"), "mm") or 0


def _sheets(path: Path) -> list[Grid]:
    """Return the visible sheets' cells. A formula that was never worked out is not empty."""
    import openpyxl

    values, formulas = (openpyxl.load_workbook(path, data_only=only) for only in (True, False))
    grids = []
    for sheet, written in zip(values.worksheets, formulas.worksheets, strict=True):
        if sheet.sheet_state != "visible":
            log.info(printable(f"{path}: the sheet {sheet.title} is hidden, and is not read."))
            continue
        # Formatting can reach to a sheet's last row, and openpyxl would make every cell up to it.
        filled = [place for place, cell in written._cells.items() if cell.value is not None]
        height, width = map(max, zip((1, 1), *filled, strict=True))
        if height * width > MOST_CELLS:
            raise CrackbenchError(
                f"{path} has cells as far as row {height} and column {width} of the sheet "
                f"{sheet.title!r}. Delete those that are no part of the table."
            )
        both = (each.iter_rows(max_row=height, max_col=width) for each in (sheet, written))
        grid = [
            [f.value if c.value is None and c.data_type == "n" else c.value for c, f in pairs]
            for pairs in map(zip, *both)
        ]
        for merged in sheet.merged_cells.ranges:  # down a column, the value holds for every row
            first = slice(merged.min_col - 1, merged.min_col)
            for row in grid[merged.min_row : merged.max_row]:
                row[first] = grid[merged.min_row - 1][first]
        grids.append(grid)
    return grids


def _text(path: Path, is_header: Callable[[list[str]], bool]) -> tuple[list[Grid], set[str]]:
    """Return a text file's cells, parted by the delimiter under which it has headings.

    With them come the digits, such as ``1,25``, that it may have parted at a decimal comma.
    """
    text = read_text(path, warn=True)
    for mark in DELIMITERS:
        read = partial(csv.reader, delimiter=mark, skipinitialspace=True)
        if any(map(is_header, read(io.StringIO(text, None)))):
            try:
                grid = list(read(io.StringIO(text, None), strict=True))
            except csv.Error as error:
                raise ValueError(
                    "a quotation mark is left open, or stands inside a cell"
                ) from error
            return [grid], set(_BARE_COMMA.findall(text) if mark == "," else ())
    return [], set()


def _check_header(row: Row, header: list[str], known: dict[str, Column]) -> None:
    seen: dict[Column, str] = {}
    unread = []
    for cell in (cell for cell in header if cell and not _is_aside(cell)):
        if not (column := known.get(_key(cell))):
            unread.append(cell)
        elif column in seen:
            raise row.error(f"has both {seen[column]} and {cell}. Keep one of them.")
        else:
            seen[column] = cell
    for cell in unread:  # a scale under another name must not leave the photos to the command's
        near = [name for name in known if len(name) > 3 and name in _key(cell)]
        near += [name for name in known if any(hint in _key(cell) for hint in known[name].hints)]
        for name in (*near, *get_close_matches(_key(cell), known, 1, 0.8)):
            if known[name] not in seen:
                raise row.error(
                    f"has the heading {cell}. Is it {known[name].name}? Rename it to that if so, "
                    f"and to #{cell} if not."
                )
    if unread:
        log.warning(printable(f"{row.path}: these columns are not read: {', '.join(unread)}."))


def _rows(
    path: Path, grid: list[list[str]], top: int, columns: list[Column | None]
) -> Iterator[Row]:
    header = grid[top]
    for line, cells in enumerate(grid[top + 1 :], top + 2):
        each = list(zip(columns, header, cells, strict=False))
        unread = {name: cell for c, name, cell in each if not c and name and not _is_aside(name)}
        row = Row(path, line, {c: cell for c, _, cell in each if c}, unread)
        if any(cells[len(header) :]):
            raise row.error(
                "has more cells than there are headings. With decimal commas, part the cells "
                "with semicolons."
            )
        if any(row.cells.values()) and cells != header:
            yield row


def _check_unheaded(path: Path, grid: list[list[str]], top: int) -> None:
    """Refuse a number under no heading, but for the rows' own numbers in the first column."""
    for line, cells in enumerate(grid[top + 1 :], top + 2):
        for place, (heading, cell) in enumerate(zip(grid[top], cells, strict=False)):
            is_index = not place and cell.isdecimal()
            if not (heading or is_index) and parse_number(cell.removesuffix("/px"), "mm"):
                raise Row(path, line, {}).error(
                    f"has {cell} in column {place + 1}, which has no heading. Give it one."
                )


def _is_aside(heading: str) -> bool:
    """Return whether a heading is marked as the user's own, by a # before its name."""
    return heading.startswith("#") and _key(heading) not in ("photo", "file", "image", "crack")


def _check_commas(
    path: Path, grid: list[list[str]], top: int, columns: list[Column | None], commas: set[str]
) -> None:
    """Refuse two whole numbers that may be one, unless the table shows that they are two."""
    decimals = [column.decimals if column else "never" for column in columns]

    def is_plain(cells: list[str]) -> bool:
        """Whether a row writes a decimal that no comma has parted."""
        pairs = zip(decimals, cells, strict=False)
        return any(often != "never" and re.match(r"\d*[.,]\d", cell) for often, cell in pairs)

    for at, (column, pair) in enumerate(zip(columns, pairwise(decimals), strict=False)):
        if not (commas and column and pair[0] != "never"):
            continue
        doubts, numbered = [], False
        for line, cells in enumerate(grid[top + 1 :], top + 2):
            if cells[at + 1 :] and (after := _WHOLE.fullmatch(cells[at + 1])):
                before = _WHOLE.fullmatch(cells[at])
                if before and f"{before[1]},{after[1]}" in commas and not is_plain(cells):
                    doubts.append((line, before[1], after[1]))
                else:
                    numbered = True  # the next column does hold whole numbers
        # A long length is seldom given with decimals, and they would hardly matter.
        if "mostly" not in pair and len(doubts) == sum(map(any, grid[top + 1 :])):
            doubts = [doubt for doubt in doubts if len(doubt[1]) < 3]
        for line, whole, rest in doubts:
            if whole == "0" or not numbered:
                raise Row(path, line, {}).error(
                    f"has {column.name} {whole} and then {rest}, which may be one number with a "
                    f"decimal comma. Write {whole}.{rest} if so, and {whole}.0 if not; or save "
                    "the table with semicolons, or as XLSX."
                )


def _clean(cell: object) -> str:
    text = unicodedata.normalize("NFC", "" if cell is None else str(cell))
    text = _BREAKS.sub(" ", re.sub("[\0\u200b]", "", text)).strip()
    # The apostrophe with which crackbench keeps a name from being a formula.
    return re.sub(r"^'(?=\s*[=+@-])", "", text)


def _key(name: str) -> str:
    return "".join(filter(str.isalnum, name.casefold()))
