"""The engineer's word on single cracks. It is tied to places, so it outlasts a change of model."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from crackbench.data.files import count, some
from crackbench.progress import log
from crackbench.survey.cracks import Crack
from crackbench.survey.photo_table import PHOTO, PhotoNames
from crackbench.survey.sheets import BLANKS, Column, Row, read_sheet

CRACK, X, Y = Column("crack", "number"), Column("x"), Column("y")
LENGTH_PX = Column("length_px")
REJECT, GAUGE = Column("reject", "rejected"), Column("gauge_mm", "gauge", "gauge reading")
NOTE = Column("note", "notes", "comment")
HEADINGS = [column.name for column in (PHOTO, CRACK, X, Y, LENGTH_PX, REJECT, GAUGE, NOTE)]

YES, NO = {"x", "yes", "y", "true", "1", "reject", "rejected"}, {"no", "n", "false", "0", *BLANKS}
REACH_PX = 5
MOST_GROWTH = 1.5  # a rejected crack that has grown more may have joined a real one
MOST_GAUGE_MM = 200


@dataclass(frozen=True)
class Review:
    """A row with a decision or a note."""

    row: Row
    number: int | None
    place: tuple[float, float] | None
    length_px: float | None
    rejected: bool
    gauge_mm: float | None
    note: str


def read_reviews(path: Path, photos: Mapping[str, Path]) -> dict[str, list[Review]]:
    """Return the decisions on each photo."""
    names, reviews, strays = PhotoNames(photos), defaultdict(list), []
    for row in read_sheet(path, PHOTO, CRACK, X, Y, LENGTH_PX, REJECT, GAUGE, NOTE):
        if review := _review(row):
            if (name := names.find(row)) is None:
                strays.append(row.text(PHOTO))
            else:
                reviews[name].append(review)
    if strays:
        log.warning(f"{path} has {count(len(strays), 'row')} on other photos: {some(strays)}.")
    return dict(reviews)


def match_reviews(
    reviews: Sequence[Review], cracks: Sequence[Crack]
) -> tuple[dict[int, Review], list[str]]:
    """Return the reviews by their cracks' numbers, and a note on each that cannot be applied."""
    matched: dict[int, Review] = {}
    notes = []
    for review in reviews:
        crack = _crack_of(review, cracks)
        if crack is None:
            fault = "no crack was found there"
        elif review.rejected and crack.length_px > MOST_GROWTH * (review.length_px or 1e12) + 1:
            fault = f"crack {crack.number} is now far longer than the one that was rejected"
        elif earlier := matched.get(crack.number):
            fault = f"row {earlier.row.line} is of the same crack, {crack.number}"
            # Of two words on one crack the graver stands.
            if _gravity(review) > _gravity(earlier):
                matched[crack.number], review = review, earlier
                fault = f"row {matched[crack.number].row.line} is of the same crack, {crack.number}"
        else:
            matched[crack.number] = review
            continue
        reading = f", with a gauge reading of {review.gauge_mm:g} mm," if review.gauge_mm else ""
        notes.append(f"Row {review.row.line} of the review{reading} is not applied: {fault}.")
    return matched, notes


def _gravity(review: Review) -> tuple[bool, float]:
    return not review.rejected, review.gauge_mm or 0


def _crack_of(review: Review, cracks: Sequence[Crack]) -> Crack | None:
    if (place := review.place) is None:
        return next((crack for crack in cracks if crack.number == review.number), None)
    nearest = min(cracks, key=lambda crack: crack.distance_to(*place), default=None)
    return nearest if nearest and nearest.distance_to(*place) <= REACH_PX else None


def _review(row: Row) -> Review | None:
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
        raise row.error("says of no crack which it is. Give its number, or its x and y.")
    whole = None if number is None else int(number)
    return Review(row, whole, place, length_px, word in YES, gauge_mm, row.text(NOTE))
