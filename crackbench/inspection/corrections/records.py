"""The kinds of edit. Places are x and y in px of the upright photo, with no crack's number."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from crackbench.inspection.inputs.review import MOST_GAUGE_MM

MOST_LETTERS = 2000

Px = Annotated[float, Meta(ge=-1e6, le=1e6)]
Point = tuple[Px, Px]
Line = Annotated[tuple[Point, ...], Meta(min_length=2)]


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
        tuple[tuple[Px, Px, Annotated[float, Meta(gt=0, le=500)]], ...], Meta(min_length=2)
    ]


class Join(_Edit, frozen=True):
    """The cracks at two places are one."""

    places: tuple[Point, Point]


class Split(_Edit, frozen=True):
    """A crack is parted here."""

    place: Point


class Exclude(_Edit, frozen=True):
    """This polygon is not part of the surface."""

    corners: Annotated[tuple[Point, ...], Meta(min_length=3)]


class Gauge(_Edit, frozen=True):
    """A width that was read on site. With a ``bound`` it is the most or the least."""

    place: Point
    mm: Annotated[float, Meta(gt=0, le=MOST_GAUGE_MM)]
    bound: Literal["", "<", ">", "≥"] = ""


class Note(_Edit, frozen=True):
    """Words for the report: on the crack at a place, or else on the photo."""

    place: Point
    text: Annotated[str, Meta(min_length=1, max_length=MOST_LETTERS)]


class SetScale(_Edit, frozen=True, tag="scale"):
    """Two points and their distance, or a rectangle's corners and its first two sides."""

    points: tuple[Point, ...]
    lengths_mm: tuple[Annotated[float, Meta(gt=0, le=1e7)], ...]


class Reviewed(_Edit, frozen=True):
    """The engineer has been over the whole photo, when its mask had this digest."""

    mask: str


class Undo(_Edit, frozen=True):
    """The entry with this id is taken back. That may be an undo itself."""

    of: str


Edit = Reject | Add | Join | Split | Exclude | Gauge | Note | SetScale | Reviewed | Undo
