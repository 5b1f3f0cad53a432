"""The engineer's word on single cracks. It is tied to places, so it outlasts a change of model."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from crackbench.inspection.cracks import Crack
from crackbench.inspection.inputs.photo_table import PHOTO, PhotoNames
from crackbench.inspection.inputs.sheets import BLANKS, Column, Row, read_sheet, refuse_unread
from crackbench.io.files import count, name_list
from crackbench.progress import log

CRACK, X, Y = Column("crack", "number"), Column("x"), Column("y")
LENGTH_PX = Column("length_px")
REJECT = Column("reject", "rejected")
GAUGE = Column(
    "gauge_mm",
    "gauge",
    "gauge reading",
    decimals="mostly",
    hints=("reading", "measured", "width"),
    holds="a gauge reading",
)
NOTE = Column("note", "notes", "comment")
COLUMNS = PHOTO, CRACK, X, Y, LENGTH_PX, Column("confidence"), REJECT, GAUGE, NOTE
HEADINGS = [column.name for column in COLUMNS]

YES, NO = {"x", "yes", "y", "true", "1", "reject", "rejected"}, {"no", "n", "false", "0", *BLANKS}
REACH_PX = 5
MOST_GROWTH = 1.5  # a rejected crack that has grown more may have joined a real one
MOST_GAUGE_MM = 200
BOUNDS = {"<=": "<", "≤": "<", "<": "<", "＜": "<", ">=": "≥", "≥": "≥", ">": ">", "＞": ">"}

Place = tuple[float, float, float]  # a crack's x, y and length, in px
Places = dict[str, Place]
Pins = dict[str, tuple[str, Place | None]]


@dataclass(frozen=True)
class Review:
    """A row with a decision or a note.

    Attributes:
        bound: ``<``, ``>`` or ``≥`` if the reading is a bound, as a crack card gives one.
        outdated: Whether it was written of an earlier photo of the same name.
    """

    row: Row
    number: int | None
    place: tuple[float, float] | None
    length_px: float | None
    rejected: bool
    gauge_mm: float | None
    note: str
    bound: str = ""
    outdated: bool = False

    @property
    def origin(self) -> str:
        """Where it was entered. One from the review page has a place and no row."""
        if self.row.line or not self.place:
            return f"Row {self.row.line} of the review"
        return f"The entry at x {self.place[0]:.0f}, y {self.place[1]:.0f}"

    @property
    def reading(self) -> str:
        """The gauge reading in mm as it was written, or nothing."""
        return f"{self.bound}{self.gauge_mm:g}" if self.gauge_mm else ""

    @property
    def gauge_interval(self) -> tuple[float, float]:
        """The widths in mm that the reading allows. With none, any."""
        if not self.gauge_mm:
            return 0, math.inf
        if self.bound == "<":
            return 0, self.gauge_mm - 1e-8  # too little to show in any output
        low = self.gauge_mm + 1e-6 * (self.bound == ">")
        return low, math.inf if self.bound else low


def read_reviews(files: Sequence[Path], photos: Mapping[str, Path]) -> dict[str, list[Review]]:
    """Return the decisions on each photo."""
    names, reviews = PhotoNames(photos), defaultdict(list)
    for path in files:
        strays = []
        rows = [row for row in read_sheet(path, *COLUMNS) if not _is_total(row, names)]
        refuse_unread(rows, lambda row: [] if row.text(GAUGE) else [GAUGE])
        for row in rows:
            if not (review := _review(row)):
                continue
            if (name := names.find(row)) is not None:
                reviews[name].append(review)
            elif review.gauge_mm:
                raise row.error(
                    f"has a gauge reading for {row.text(PHOTO)}, which is not among the photos. "
                    "Fix the name, or delete the row."
                )
            else:
                strays.append(row.text(PHOTO))
        if strays:
            log.warning(
                f"{path} has {count(len(strays), 'row')} on other photos: {name_list(strays)}."
            )
    return dict(reviews)


def pin_reviews(
    reviews: Sequence[Review], sha256: str, earlier: str | None, places: Places, pins: Pins
) -> tuple[list[Review], Pins]:
    """Tie each row to the photo and the crack that the engineer saw on writing it.

    Args:
        reviews: A photo's rows.
        sha256: The photo's now.
        earlier: The photo's at the last survey.
        places: Of that survey's cracks.
        pins: That survey's.

    Returns:
        The rows with their places, and the pins to keep for the next survey.
    """
    pinned, kept = [], {}
    for review in reviews:
        key = repr((review.number, review.place, review.rejected, review.gauge_mm))
        new = earlier or sha256, places.get(str(review.number))
        kept[key] = seen, crack = pins.get(key, new)
        if review.place is None and crack:
            review = replace(review, place=(crack[0], crack[1]), length_px=crack[2])
        pinned.append(replace(review, outdated=seen != sha256))
    return pinned, kept


def places_of(cracks: Sequence[Crack]) -> Places:
    """Return what :func:`pin_reviews` needs to know of a survey's cracks."""
    return {str(crack.number): (crack.x, crack.y, crack.length_px) for crack in cracks}


def match_reviews(
    reviews: Sequence[Review], cracks: Sequence[Crack]
) -> tuple[dict[int, list[Review]], list[str]]:
    """Return the reviews by their cracks' numbers, and a note on each that is in doubt."""
    matched: dict[int, list[Review]] = {}
    notes = []
    # A crack may have a reading in each of several places. One that has any is not rejected.
    for review in sorted(reviews, key=lambda each: (each.rejected, -(each.gauge_mm or 0))):
        crack, row = _crack_of(review, cracks), review.origin
        if review.outdated:
            fault = "it was written of an earlier photo of this name"
        elif crack is None:
            fault = "no crack was found there"
        elif review.rejected and crack.length_px > MOST_GROWTH * (review.length_px or 1e12) + 1:
            fault = f"crack {crack.number} is now far longer than the one that was rejected"
        elif review.rejected and (other := matched.get(crack.number)) and not other[0].rejected:
            fault = f"{other[0].origin.lower()} is of the same crack, {crack.number}"
        else:
            matched.setdefault(crack.number, []).append(review)
            if review.number not in (None, crack.number):
                notes.append(f"{row} says crack {review.number}; its place is on {crack.number}.")
            continue
        own = f" Its note: {review.note}" if review.note else ""
        if review.gauge_mm:
            own = f" Its reading of {review.reading} mm still counts against the photo.{own}"
        notes.append(f"{row} is applied to no crack: {fault}.{own}")
    return matched, notes


def _crack_of(review: Review, cracks: Sequence[Crack]) -> Crack | None:
    if (place := review.place) is None:
        return next((crack for crack in cracks if crack.number == review.number), None)
    nearest = min(cracks, key=lambda crack: crack.distance_to(*place), default=None)
    return nearest if nearest and nearest.distance_to(*place) <= REACH_PX else None


def _is_total(row: Row, names: PhotoNames) -> bool:
    return row.is_total(CRACK) or (row.is_total(PHOTO) and not names.find(row))


def _review(row: Row) -> Review | None:
    sign = next((sign for sign in BOUNDS if row.text(GAUGE).startswith(sign)), "")
    row = replace(row, cells=row.cells | {GAUGE: row.text(GAUGE).removeprefix(sign).strip()})
    word, gauge_mm = row.text(REJECT).casefold(), row.number(GAUGE, "mm")
    if word not in YES | NO:
        raise row.error(f"has reject {word!r}. Write x to reject the crack, or leave it empty.")
    if word in NO and gauge_mm is None and not row.text(NOTE):
        return None
    if gauge_mm is not None and not 0 < gauge_mm <= MOST_GAUGE_MM:
        raise row.error(f"has a gauge reading of {gauge_mm:g}. Give the crack's width in mm.")
    if word in YES and gauge_mm is not None:
        raise row.error("both rejects a crack and gives its width. Keep one of the two.")
    number, x, y, length_px = (row.number(c, "px", large=True) for c in (CRACK, X, Y, LENGTH_PX))
    place = None if x is None or y is None else (x, y)
    if place is None and (number is None or number % 1):
        raise row.error("does not say which crack it means. Give its number, or its x and y.")
    whole = None if number is None else int(number)
    return Review(
        row, whole, place, length_px, word in YES, gauge_mm, row.typed(NOTE), BOUNDS.get(sign, "")
    )
