"""The review table. Each cell that is filled in becomes an edit, once."""

import hashlib
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from string import ascii_uppercase
from typing import Any

from crackbench.inspection.corrections.courses import REACH_PX, Course, nearest_crack
from crackbench.inspection.corrections.edits import (
    MAX_GAUGE_MM,
    Edit,
    Gauge,
    Note,
    Place,
    Reject,
    Seen,
    Undo,
)
from crackbench.inspection.corrections.log import Entry, Identity, in_force
from crackbench.inspection.inputs.photo_table import PHOTO, PhotoNames
from crackbench.inspection.inputs.sheets import BLANKS, Column, Row, read_sheet, refuse_unread
from crackbench.inspection.records import Photo

CRACK, ID, X, Y = Column("crack", "number"), Column("id"), Column("x"), Column("y")
PHOTO_ID = Column("photo_id")  # a crack that an earlier survey named has that one's letters
LENGTH_PX, REJECT = Column("length_px"), Column("reject", "rejected")
GAUGE = Column(
    *("gauge_mm", "gauge", "gauge reading"),
    decimals="mostly",
    hints=("reading", "measured", "width"),
    holds="a gauge reading",
)
NOTE = Column("note", "notes", "comment")
YES, NO = {"x", "yes", "y", "true", "1", "reject", "rejected"}, {"no", "n", "false", "0", *BLANKS}
BOUNDS: dict[str, Any] = {"<=": "<", "≤": "<", "<": "<", "＜": "<"}
BOUNDS |= {">=": "≥", "≥": "≥", ">": ">", "＞": ">"}
MAX_GROWTH = 1.5  # a crack that has grown more since its row was written may have joined another


@dataclass(frozen=True)
class Cell:
    """The rejection, the reading or the note of a row. ``value`` is ``None`` if it is empty.

    Attributes:
        key: Stands for its row and column, and after a colon for its value.
        letters: Its photo's, if the row has a crack's id.
    """

    row: Row
    column: Column
    key: str
    value: Any
    letters: str
    number: int | None
    place: Place | None
    length_px: float | None
    crack_id: str


@dataclass(frozen=True)
class Target:
    """A row's photo: its entries, its record, and each of its cracks as that was first seen."""

    photo: Identity
    entries: Sequence[Entry]
    record: Photo | None
    known: Sequence[Course]


def read_cells(files: Sequence[Path], photos: Mapping[str, Path] = {}) -> list[Cell]:
    """Return the cells of some review tables. A row of sums is skipped, unless it names a photo."""
    cells, known = [], PhotoNames(photos)
    for path in files:
        columns = CRACK, ID, X, Y, LENGTH_PX, Column("confidence"), REJECT, GAUGE, NOTE
        rows = [
            row for row in read_sheet(path, PHOTO, PHOTO_ID, *columns) if not _is_total(row, known)
        ]
        refuse_unread(rows, lambda row: [] if row.text(GAUGE) else [GAUGE])
        cells += [cell for row in rows for cell in _cells(row)]
        names: dict[str, str] = {}
        for cell in (cell for cell in cells if cell.letters and cell.row.path == path):
            if names.setdefault(cell.letters, name := cell.row.text(PHOTO)) != name:
                raise cell.row.error(f"has an id of {names[cell.letters]}. Fix it, or empty it.")
    return cells


def import_cells(
    cells: Sequence[Cell], log: Sequence[Entry], target_of: Callable[[Cell], Target | None]
) -> list[Entry]:
    """Return the entries for what has changed in the tables since they were last imported.

    A cell that was emptied or changed is undone. One whose row has gone stays in force.
    """
    filled = {cell.key: cell for cell in cells if cell.value is not None}
    rows = {cell.key.partition(":")[0] for cell in cells}
    last = {entry.cell: entry for entry in log if entry.cell}
    made = {e.cell: e for e in log if e.cell and not isinstance(e.edit, Seen | Undo)}
    new = []
    for key, entry in last.items():
        has_gone = entry.edit == Seen(row=False)
        if key in filled and has_gone:
            new.append(Entry.of(entry.identity, Seen(), cell=key))
        elif not (key in filled or has_gone or isinstance(entry.edit, Undo)):
            emptied = key.partition(":")[0] in rows
            ending = Undo(made.get(key, entry).id) if emptied else Seen(row=False)
            new.append(Entry.of(entry.identity, ending, cell=key))
    for key, cell in filled.items():
        if (key not in last or isinstance(last[key].edit, Undo)) and (target := target_of(cell)):
            edit = _edit(cell, target)
            earlier = (e for e in in_force(target.entries) if e.cell not in filled)
            replaced = (e.id for e in earlier if _is_read_again(e.edit, edit))
            new.append(Entry.of(target.photo, edit, next(replaced, ""), key))
    return new


def _is_read_again(earlier: Edit, new: Edit) -> bool:
    """Return whether two edits are readings at one place."""
    if isinstance(earlier, Gauge) and isinstance(new, Gauge):
        return math.dist(earlier.place, new.place) <= REACH_PX
    return False


def _is_total(row: Row, photos: PhotoNames) -> bool:
    return row.is_total(CRACK) or (row.is_total(PHOTO) and not (row.text(ID) or photos.find(row)))


def _cells(row: Row) -> Iterator[Cell]:
    sign = next((sign for sign in BOUNDS if row.text(GAUGE).startswith(sign)), "")
    typed = row.text(ID).upper() or row.text(CRACK).upper()
    digits = typed.lstrip(ascii_uppercase) if typed[-1:].isdigit() else typed
    plain = {GAUGE: row.text(GAUGE).removeprefix(sign).strip(), CRACK: digits}
    row = replace(row, cells=row.cells | plain)
    word, mm = row.text(REJECT).casefold(), row.number(GAUGE, "mm")
    if word not in YES | NO:
        raise row.error(f"has reject {word!r}. Write x to reject the crack, or leave it empty.")
    if mm is not None and not 0 < mm <= MAX_GAUGE_MM:
        raise row.error(f"has a gauge reading of {mm:g}. Give a width in mm, up to {MAX_GAUGE_MM}.")
    if word in YES and mm is not None:
        raise row.error("both rejects a crack and gives its width. Keep one of the two.")
    reading = mm and (mm, BOUNDS.get(sign, ""))
    values = {REJECT: word in YES or None, GAUGE: reading, NOTE: row.typed(NOTE) or None}
    number, x, y, length_px = (row.number(c, "px", large=True) for c in (CRACK, X, Y, LENGTH_PX))
    place, letters = (
        None if x is None or y is None else (x, y),
        row.text(PHOTO_ID).upper() or typed.removesuffix(digits),
    )
    if any(values.values()) and place is None and (number is None or number % 1):
        raise row.error("does not say which crack it means. Give its id, or its x and y.")
    for column, value in values.items():
        own = letters or row.text(PHOTO).casefold().lstrip("0"), place or number, column.name
        key = ":".join(hashlib.sha256(ascii(x).encode()).hexdigest()[:12] for x in (own, value))
        yield Cell(
            row, column, key, value, letters, int(number or 0) or None, place, length_px, typed
        )


def _edit(cell: Cell, target: Target) -> Edit:
    record, place = target.record, cell.place
    cracks = [*record.cracks, *record.rejected] if record else []
    named = [c for c in cracks if c.id == cell.crack_id]
    numbered = next(iter(named or [c for c in cracks if c.number == cell.number]), None)
    if place is None:
        if not numbered:
            raise cell.row.error("names a crack that its photo lacks. Fix it, or give its x and y.")
        place = numbered.judged_at.x, numbered.judged_at.y
    elif record and not (-1 <= place[0] <= record.width_px and -1 <= place[1] <= record.height_px):
        raise cell.row.error("has an x and y outside its photo. Fix them.")
    if cell.column is not REJECT:
        return Gauge(place, *cell.value) if cell.column is GAUGE else Note(place, cell.value)
    here = nearest_crack(filter(None, [numbered]), *place) or nearest_crack(cracks, *place)
    courses = [Course.of(here)] if here else []
    if cell.length_px:  # the row may be of the crack as it was before an edit or another model
        courses += [course for course in target.known if course.distance_to(*place) <= REACH_PX]
        courses = [each for each in courses if each.length_px <= MAX_GROWTH * cell.length_px + 1]
        if not (courses or here):
            return Reject(((place, (place[0] + 1, place[1])),))
    if not courses:
        fault = f"rejects {here.id}, which is now far longer" if here else "has no crack at x and y"
        raise cell.row.error(f"{fault}. Empty its reject cell, or reject on the review page.")
    return Reject(courses[0].lines)
