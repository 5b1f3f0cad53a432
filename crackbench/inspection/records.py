"""A survey's results. They are stored as ``inventory.json``, and every output is made from them.

A field is declared here and nowhere else. Places are px of the upright photo, and sizes are in
the photo's ``unit``.
"""

import json
from collections.abc import Iterator, Sequence
from enum import StrEnum
from pathlib import Path
from typing import Any, NotRequired, SupportsFloat, TypedDict, TypeVar

import msgspec
import numpy as np
from msgspec import UNSET, Struct, UnsetType

from crackbench.arrays import Floats, Mask
from crackbench.inference import DOUBTFUL_UNDER
from crackbench.inspection.limits import Limit, Verdict
from crackbench.inspection.width_classes import WidthClasses
from crackbench.io.georeference import Georeference
from crackbench.tabular import Tabular, short_repr

T = TypeVar("T")

FORMAT = 3

ClassLength = TypedDict("ClassLength", {"from": float, "to": float | None, "length": float})


class Point(Struct):
    """A place in a photo."""

    x: float
    y: float


class Tip(Point):
    """The end of a crack."""

    radius: float


class Annotation(Point):
    """A note or a gauge reading, where the engineer put it."""

    text: str


class Gap(Struct):
    """Points that the mask lacks, by index. They were ``followed_by`` clicks or direction."""

    first: int
    last: int
    followed_by: str


class Change(StrEnum):
    """What has happened to a crack since the previous survey."""

    NEW = "new"
    GROWN = "grown"
    UNCHANGED = "unchanged"
    NOT_COMPARED = "not compared"


class Visit(Struct):
    """A crack at one survey. The last two are its growth since the one before, if compared."""

    date: str | None
    unit: str
    length: float
    width: float
    widening: float | None
    new_length: float | None


class Growth(Struct, kw_only=True):
    """A crack against the previous survey's photos. ``at`` is where it has changed most."""

    compared_length: float
    new_length: float
    new_length_interval: tuple[float, float]
    wider_length: float
    widening: float | None
    widening_interval: tuple[float, float] | None
    widening_per_year: float | None = None
    new_length_per_year: float | None = None
    at: Point
    history: list[Visit] = []


class Gone(Struct):
    """A stretch of an earlier crack that the photo could show, and does not."""

    id: str
    length: float
    centreline: Floats

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Gone) and to_builtins(self) == to_builtins(other)


class Branch(Struct, eq=False):
    """A crack's main line, or a line that leaves it. The arrays have a row for each point."""

    main: bool
    length: float
    centreline: Floats
    widths: Floats
    widths_px: Floats
    confidences: Floats | None
    gaps: list[Gap]
    changes: Floats | UnsetType = UNSET
    widenings: Floats | UnsetType = UNSET

    @property
    def doubtful(self) -> Mask:
        """Which points may well be on a joint, a stain or a shadow."""
        confidences = np.ones_like(self.widths) if self.confidences is None else self.confidences
        return confidences < DOUBTFUL_UNDER

    def followed_by(self, kind: str) -> Mask:
        """Return which points lie in a gap of this kind."""
        inside = np.zeros(len(self.widths), bool)
        for gap in self.gaps:
            inside[gap.first : gap.last + 1] = gap.followed_by == kind
        return inside

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Branch) and to_builtins(self) == to_builtins(other)


class Crack(Struct, kw_only=True):
    """A main line with its branches. docs/reference/inventory.md explains the fields."""

    id: str = ""
    number: int = 0
    length: float
    length_px: float
    judged_width: float
    judged_at: Point
    width_interval: tuple[float, float]
    mean_width: float
    p95_width: float
    mask_p95_width: float
    max_width: float
    max_width_at: Point
    confidence: float | None = None
    doubtful: bool = False
    doubtful_length: float = 0
    speck: bool = False
    added: bool = False
    only_gauged: bool = False
    too_thin: bool
    width_under: float | None = None
    direction: float
    area: float
    leaves_photo: bool
    tips: list[Tip]
    verdict: Verdict = Verdict.NO_LIMIT
    margin: float = 0
    length_over: float | None = None
    gauge_mm: float | None = None
    gauge_bound: str | None = None
    note: str = ""
    change: Change | UnsetType = UNSET
    growth: Growth | UnsetType = UNSET
    parts: list[tuple[str, str]] = []
    branches: list[Branch]

    @property
    def has_grown(self) -> bool:
        """Whether it is new, longer or wider since the previous survey."""
        return self.change in (Change.NEW, Change.GROWN)

    @property
    def reading(self) -> str:
        """The widest gauge reading in mm as it was written, or nothing."""
        return f"{self.gauge_bound or ''}{self.gauge_mm:g}" if self.gauge_mm else ""

    @property
    def is_by_gauge(self) -> bool:
        """Whether its verdict rests on its reading, and not on its width in the photo."""
        low, high = self.width_interval
        return bool(self.gauge_mm) and (self.only_gauged or not low <= self.judged_width <= high)

    @property
    def is_certain(self) -> bool:
        """Whether it was read with a gauge, or else is neither a speck nor doubtful."""
        return bool(self.gauge_mm) or not (self.speck or self.doubtful)

    @property
    def severity(self) -> tuple[bool, int, float]:
        """A key that sorts the worst crack last."""
        width = float(np.clip(self.judged_width, *self.width_interval))
        return self.is_certain, self.verdict.severity, width

    def distance_to(self, x: float, y: float) -> float:
        """Return how far a place is from the crack's edge, in px; 0 or less on the crack."""
        each = (np.hypot(*(b.centreline - (x, y)).T) - b.widths_px / 2 for b in self.branches)
        return float(min(map(np.min, each)))


class Totals(TypedDict):
    """The quantities of some photos: in mm of those with a scale, or in px if none has one."""

    unit: str
    photos: int
    left_out_without_scale: int
    cracks: int
    length: float
    length_by_width: list[ClassLength]


class PhotoTotals(TypedDict):
    """The quantities of one photo."""

    cracks: int
    specks: int
    length: float
    length_by_width: list[ClassLength]
    area: float
    surface: float
    area_share: float
    density: float
    density_unit: str
    verdicts: dict[str, int]


class PhotoScale(Struct, kw_only=True):
    """Where a photo's scale came from. ``mm_per_px`` holds where the photo is coarsest."""

    source: str
    table_row: int | None = None
    set_in_review: bool = False
    mm_per_px: float
    uncertainty: float
    homography: Floats

    def __eq__(self, other: object) -> bool:
        return isinstance(other, PhotoScale) and to_builtins(self) == to_builtins(other)


class Unassessed(Struct):
    """A box of a photo that could not show a fine crack."""

    reason: str
    left: int
    top: int
    right: int
    bottom: int


class Photo(Struct, kw_only=True):
    """One photo's cracks, by number. docs/reference/inventory.md explains the fields."""

    id: str
    name: str
    sha256: str
    pixels: str = ""
    width_px: int
    height_px: int
    captured: str | None
    latitude: float | UnsetType = UNSET
    longitude: float | UnsetType = UNSET
    georeference: Georeference | UnsetType = UNSET
    structure: str
    element: str
    unit: str
    scale: PhotoScale | None
    mask_source: str
    limit: Limit | None
    limit_px: float | None = None
    verdict: Verdict
    assessable: bool
    unassessed_share: float | None = None
    unassessed: list[Unassessed] = []
    not_assessed_because: list[str] = []
    notes: list[str]
    advice: list[str] = []
    input_notes: list[str] = []
    reviewed: bool = False
    excluded: list[list[tuple[float, float]]] = []
    engineer_notes: list[Annotation] = []
    annotations: list[Annotation] = []
    condition_states: list[float] | None = None
    earlier: list[str] = []
    gone: list[Gone] = []
    totals: PhotoTotals
    cracks: list[Crack]
    rejected: list[Crack]

    @property
    def size(self) -> tuple[int, int]:
        """Its height and width in px."""
        return self.height_px, self.width_px

    @property
    def mm_per_px(self) -> float | None:
        """The scale; under perspective, where it is coarsest."""
        return self.scale.mm_per_px if self.scale else None

    @property
    def width_classes(self) -> WidthClasses:
        """The classes of its totals."""
        return classes_of(self.totals["length_by_width"], self.unit)

    def worst(self) -> Crack | None:
        """Return the certain crack with the most severe verdict, and of those the widest."""
        certain = (crack for crack in self.cracks if crack.is_certain)
        return max(certain, key=lambda crack: crack.severity, default=None)

    def __repr__(self) -> str:
        return short_repr(self, name=self.name, cracks=len(self.cracks), verdict=self.verdict.value)


class Placed(Struct):
    """A photo on its map, with the homography from its px to the map's."""

    id: str
    homography: Floats

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Placed) and to_builtins(self) == to_builtins(other)


class Map(Photo, kw_only=True):
    """Photos that overlap, as one surface. It has the fields of a photo, in px of its own."""

    photos: list[str]
    placed: list[Placed]


class Changes(TypedDict):
    """Lengths of crack against the previous survey, in the unit of the totals."""

    compared: float
    new: float
    wider: float
    gone: float
    not_compared: float


class PreviousSurvey(Struct):
    """The survey that was compared with.

    Attributes:
        not_found: Its photos whose surface no photo of this survey shows.
        numbers: For each photo's letters, the highest number that a crack has had before.
    """

    date: str | None
    created: str
    not_found: list[str]
    numbers: dict[str, int]


class Element(Struct):
    """The photos of one element of a structure, by name. Photos with none named form one."""

    structure: str
    element: str
    verdict: Verdict
    photos: list[str]
    not_measured: list[str]
    totals: Totals


class Model(TypedDict):
    """The model that found the cracks."""

    name: str
    sha256: str
    trained_on: list[str]
    terms: NotRequired[str | None]
    post_processing: NotRequired[dict[str, float]]


class Survey(Struct, Tabular, kw_only=True):
    """All that a survey found, as `read_survey` returns it. docs/reference/inventory.md has more.

    >>> from crackbench import measure, read_survey
    >>> _ = measure("labels", masks=True, mm_per_px=0.05, out="stored")
    >>> read_survey("stored").photos[0].cracks[0].id
    'A1'

    Attributes:
        not_measured_because: Why a photo was not measured, by its name.
        totals: The quantities of the whole survey.
        changes: The lengths that have changed since the ``previous`` survey.
        elements: The most severe first.
        maps: The photos that overlap, joined.
        photos: Those that were measured, in the order given.
    """

    format: int = FORMAT
    created: str
    crackbench: str
    project: str | None = None
    firm: str | None = None
    inspector: str | None = None
    date: str | None = None
    model: Model | None
    settings: dict[str, Any]
    not_measured: list[str]
    not_measured_because: dict[str, str]
    totals: Totals
    changes: Changes | UnsetType = UNSET
    previous: PreviousSurvey | UnsetType = UNSET
    elements: list[Element]
    maps: list[Map] = []
    photos: list[Photo]

    @property
    def surfaces(self) -> list[Photo]:
        """The maps, and the photos that are on none. Each crack is on one of these."""
        return surfaces_of(self.maps, self.photos)

    @property
    def width_classes(self) -> WidthClasses:
        """The classes of its totals."""
        return classes_of(self.totals["length_by_width"], self.totals["unit"])

    def to_json(self) -> dict[str, Any]:
        """Return what ``measure --json`` prints."""
        stored = {name: getattr(self, name) for name in Survey.__struct_fields__}
        return dict(json.loads(encode(Survey(**stored))))

    def __repr__(self) -> str:
        return short_repr(self, photos=len(self.photos), failures=len(self.not_measured))


class Inventory(Survey, kw_only=True):
    """The result of ``crackbench measure``: a `Survey`, and what is not stored with it.

    >>> from crackbench import measure
    >>> measure("labels", masks=True, mm_per_px=0.05).totals["unit"]
    'mm'

    Attributes:
        failures: A message for each photo that was not measured. It may hold a local path.
        folder: Where its outputs are, if it has any.
    """

    failures: dict[str, str]
    folder: Path | None

    def __repr__(self) -> str:
        return short_repr(self, photos=len(self.photos), failures=len(self.failures))


def surfaces_of(maps: Sequence[Map], photos: Sequence[Photo]) -> list[Photo]:
    """Return some maps, and the photos that are on none of them."""
    mapped = {name for each in maps for name in each.photos}
    return [*maps, *(photo for photo in photos if photo.name not in mapped)]


def classes_of(lengths: list[ClassLength], unit: str) -> WidthClasses:
    """Return the classes that some lengths were summed in."""
    return WidthClasses(tuple(each["from"] for each in lengths[1:]), unit)


def short(value: SupportsFloat) -> float:
    """Return a size to the six digits that the records keep."""
    return float(f"{float(value):.6g}")


def to_builtins(record: object) -> Any:
    """Return a record as dicts and lists."""
    return msgspec.to_builtins(record, enc_hook=lambda array: array.tolist())


def from_builtins(stored: object, kind: type[T]) -> T:
    """Undo :func:`to_builtins`, checking each field's type."""
    return msgspec.convert(stored, kind, dec_hook=lambda _, values: np.array(values, float))


def encode(record: object) -> bytes:
    """Return a record as JSON. msgspec's own encoder refuses names that are not valid Unicode."""
    return json.dumps(to_builtins(record), allow_nan=False, separators=(",", ":")).encode()


def inventory_json(survey: Survey) -> Iterator[bytes]:
    """Yield the JSON a photo at a time, since centrelines as Python lists are large."""
    head = msgspec.structs.replace(survey, photos=[]).to_json()
    yield json.dumps(head, allow_nan=False).removesuffix("]}").encode()
    for place, photo in enumerate(survey.photos):
        yield b"," * bool(place) + b"\n" + encode(photo)
    yield b"\n]}\n"
