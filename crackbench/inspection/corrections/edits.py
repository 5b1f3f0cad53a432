"""The kinds of edit. Places are x and y in px of the upright photo, with no crack's number."""

import math
from typing import Annotated, Literal

from msgspec import Meta, Struct

MAX_LETTERS = 2000
MAX_GAUGE_MM = 200
MAX_WIDTH_PX = 500
MAX_SIZE = 1e7  # of a place in px, or of a length in mm

Px = Annotated[float, Meta(ge=-MAX_SIZE, le=MAX_SIZE)]
Length = Annotated[float, Meta(gt=0, le=MAX_SIZE)]
Place = tuple[Px, Px]
Line = Annotated[tuple[Place, ...], Meta(min_length=2)]


class _Edit(
    Struct,
    frozen=True,
    tag=str.lower,
    tag_field="kind",
    omit_defaults=True,
    forbid_unknown_fields=True,
):
    pass


class Reject(_Edit, frozen=True):
    """Whatever runs along these lines is no crack."""

    lines: Annotated[tuple[Line, ...], Meta(min_length=1)]


class Add(_Edit, frozen=True):
    """A crack runs here. Each point has its rough width, round which the photo is measured."""

    line: Annotated[
        tuple[tuple[Px, Px, Annotated[float, Meta(gt=0, le=MAX_WIDTH_PX)]], ...], Meta(min_length=2)
    ]


class Join(_Edit, frozen=True):
    """The cracks at two places are one."""

    places: tuple[Place, Place]


class Split(_Edit, frozen=True):
    """A crack is parted here."""

    place: Place


class Exclude(_Edit, frozen=True):
    """This polygon is not part of the surface."""

    corners: Annotated[tuple[Place, ...], Meta(min_length=3)]


class Paint(_Edit, frozen=True):
    """The photo's mask, as the lengths of its runs row by row: surface, crack, surface, ..."""

    runs: tuple[Annotated[int, Meta(ge=0)], ...]


class Gauge(_Edit, frozen=True):
    """A width that was read on site. With a ``bound`` it is the most or the least."""

    place: Place
    mm: Annotated[float, Meta(gt=0, le=MAX_GAUGE_MM)]
    bound: Literal["", "<", ">", "≥"] = ""

    @property
    def reading(self) -> str:
        """As it was written, in mm."""
        return f"{self.bound}{self.mm:g}"

    @property
    def interval(self) -> tuple[float, float]:
        """The widths in mm that it allows."""
        if self.bound == "<":
            return 0, self.mm - 1e-8  # too little to show in any output
        low = self.mm + 1e-6 * (self.bound == ">")
        return low, math.inf if self.bound else low


class Note(_Edit, frozen=True):
    """Words for the report: on the crack at a place, or else on the photo."""

    place: Place
    text: Annotated[str, Meta(min_length=1, max_length=MAX_LETTERS)]


class SetScale(_Edit, frozen=True, tag="scale"):
    """Two points and their distance, or a rectangle's corners and its first two sides."""

    points: tuple[Place, ...]
    lengths_mm: tuple[Length, ...]


class Overlap(_Edit, frozen=True):
    """These places are those ``others`` in the photo whose pixels have this digest."""

    places: Line
    pixels: str
    others: Line


class Apart(_Edit, frozen=True):
    """The photo joins no other, except by an `Overlap`."""


class Reviewed(_Edit, frozen=True):
    """The engineer has been over the whole photo, when its mask had this digest."""

    mask: str


class Undo(_Edit, frozen=True):
    """The entry with this id is taken back. That may be an undo itself."""

    of: str


class SetAside(_Edit, frozen=True):
    """The photo may be absent from the survey. Its edits apply again if it returns."""


class Seen(_Edit, frozen=True):
    """Changes nothing. Its entry says which pixels a file holds, or that a table's row has gone.

    ``row`` is whether the entry's cell is still in a table, where emptying it undoes its edit.
    """

    row: bool = True


Edit = (
    Reject | Add | Join | Split | Exclude | Paint | Gauge | Note | SetScale | Reviewed
    | Overlap | Apart | Undo | SetAside | Seen
)  # fmt: skip
