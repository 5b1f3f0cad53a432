"""What the engineer says of each photo: its scale, where it was taken, and its limit."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from unicodedata import normalize

from crackbench.errors import CrackbenchError
from crackbench.inspection.calibration import ScaleSource
from crackbench.inspection.inputs.limit_table import find_limit
from crackbench.inspection.inputs.sheets import BLANKS, Column, Row, read_sheet, refuse_unread
from crackbench.inspection.inputs.survey_files import UNREADABLE
from crackbench.inspection.limits import Limit
from crackbench.io.files import IMAGE_SUFFIXES, any_path, name_list, printable

PHOTO = Column("photo", "file", "filename", "image", "name", "photo name", "image name")
MM_PER_PX = Column(
    *("mm_per_px", "mm/px", "mm per pixel", "mm/pixel", "scale", "scale (mm/px)"),
    decimals="mostly",
    hints=("gsd", "groundsampl", "resolution", "pixelsize", "perpx", "perpixel", "pxmm", "cmpx"),
    holds="a scale",
)
DISTANCE_M = Column("distance_m", decimals="mostly")
DISTANCE_MM = Column("distance_mm", decimals="seldom")
POINTS = (*map(Column, ("x1", "y1", "x2", "y2")), Column("length_mm", decimals="seldom"))
SIDES = Column("width_mm", decimals="seldom"), Column("height_mm", decimals="seldom")
CORNERS = (*POINTS[:4], *map(Column, ("x3", "y3", "x4", "y4")), *SIDES)
MARKER = Column("marker_mm", decimals="seldom")
STRUCTURE, ELEMENT = Column("structure", "bridge"), Column("element", "member")
LIMIT = Column(
    "limit",
    "limit_mm",
    "limits",
    decimals="mostly",
    hints=("allowable", "permissible", "wmax"),
    holds="a limit",
)
SUFFIXES = IMAGE_SUFFIXES | UNREADABLE.keys()


@dataclass(frozen=True)
class Facts:
    """What holds for one photo. It is ``unlisted`` if a table was given and lacks it.

    ``scale_row`` is the row of the table that gave its scale, if one did.
    """

    source: ScaleSource
    limit: Limit | None
    structure: str = ""
    element: str = ""
    unlisted: bool = False
    scale_row: int | None = None

    @property
    def place(self) -> tuple[str, str]:
        """Its structure and element, however they are capitalised."""
        return self.structure.casefold(), self.element.casefold()


class PhotoNames:
    """Finds the photo that a cell means: by its path or the end of it, with or without a suffix."""

    def __init__(self, photos: Mapping[str, Path]) -> None:
        # Reviews of earlier releases spell out every unusual space in a name, as repr does.
        self._exact = {
            text: name for name in photos for text in (repr(name)[1:-1], printable(name))
        }
        alike = Counter(map(_parts, photos))
        self._whole = {_parts(name): name for name in photos if alike[_parts(name)] == 1}
        self._tails: dict[tuple[str, ...], list[str]] = defaultdict(list)
        for name, path in photos.items():
            for parts in {_parts(str(path.absolute())), _parts(str(path.absolute()), bare=True)}:
                for start in range(len(parts)):
                    self._tails[parts[start:]].append(name)
            if path.stem.isdecimal() and (short := path.stem.lstrip("0") or "0") != path.stem:
                self._tails[short,].append(name)  # a spreadsheet drops the zeros of 0042

    def find(self, row: Row) -> str | None:
        """Return the name of a row's photo, or ``None`` if it is not among them."""
        if not (text := row.typed(PHOTO)):
            raise row.error("names no photo. Fill it in, or delete the row.")
        if text in self._exact:
            return self._exact[text]
        for parts in (_parts(text), _parts(text, bare=True)):
            if parts in self._whole:
                return self._whole[parts]
            if names := list(dict.fromkeys(self._tails.get(parts, ()))):
                if names[1:]:
                    raise row.error(f"could mean any of {name_list(names)}. Give its folder too.")
                return names[0]
        # A full path from another computer ends in the photo's name.
        bare = _parts(text, bare=True)
        tails = (bare[start:] for start in range(len(bare))) if _is_absolute(text) else ()
        return next((self._whole[tail] for tail in tails if tail in self._whole), None)


def read_photo_table(
    path: Path, photos: Mapping[str, Path], usual: Facts, limits: Mapping[str, float]
) -> dict[str, Facts]:
    """Return the facts of each photo, and then of each that the table lists and that is absent.

    An empty cell leaves what is usual.
    """
    scales = (MM_PER_PX, DISTANCE_M, DISTANCE_MM, *POINTS, *CORNERS[4:], MARKER)
    rows = read_sheet(path, PHOTO, *scales, STRUCTURE, ELEMENT, LIMIT)
    names, facts, lines, absent = PhotoNames(photos), {}, dict[str, int](), {}
    rows = [row for row in rows if not row.is_total(PHOTO) or names.find(row)]
    refuse_unread(
        rows,
        lambda row: (
            [MM_PER_PX] * (not any(map(row.text, scales))) + [LIMIT] * (not row.text(LIMIT))
        ),
    )
    for row in rows:
        if (name := names.find(row)) is None:
            absent[_absent_name(row.text(PHOTO))] = _facts(row, usual, limits)
        elif name in lines:
            raise row.error(f"is of {name}, as row {lines[name]} is. Keep one of them.")
        else:
            facts[name], lines[name] = _facts(row, usual, limits), row.line
    if not facts:
        raise CrackbenchError(
            f"{path} names none of the photos: it has {name_list(absent) or 'no rows'}, and they "
            f"are {name_list(photos)}. Fix its photo column."
        )
    present = {name: facts.get(name, replace(usual, unlisted=True)) for name in photos}
    return present | {
        f"{name} (listed)" if name in photos else name: f for name, f in absent.items()
    }


def _absent_name(text: str) -> str:
    """Return a cell as a photo's name: without a suffix, or the folders of someone's computer."""
    path = any_path(text)
    name = path.name if path.anchor or ".." in path.parts else path.as_posix()
    return name.removesuffix(path.suffix) if path.suffix.lower() in SUFFIXES else name


def _facts(row: Row, usual: Facts, limits: Mapping[str, float]) -> Facts:
    def numbers(columns: Sequence[Column]) -> list[float] | None:
        units = ("mm" if column.name.endswith("_mm") else "px" for column in columns)
        cells = (row.number(c, unit, large=True) for c, unit in zip(columns, units, strict=True))
        return [number for number in cells if number is not None] or None

    has_corners = bool(numbers(CORNERS[4:8]))
    points = numbers(POINTS[4:] if has_corners else POINTS)
    corners = numbers(CORNERS) if has_corners else None
    metres, millimetres = row.number(DISTANCE_M, "m"), row.number(DISTANCE_MM, "mm", large=True)
    if metres is not None and millimetres is not None:
        raise row.error("gives the distance twice. Keep one.")
    distance_m = metres if millimetres is None else millimetres / 1000
    mm_per_px, marker_mm = row.number(MM_PER_PX, "mm/px"), row.number(MARKER, "mm")
    try:
        source = ScaleSource.of(mm_per_px, points, distance_m, marker_mm, corners)
        own = row.text(LIMIT)
        limit = usual.limit if own.casefold() in BLANKS else find_limit(own, limits)
    except CrackbenchError as error:
        raise row.error(f"cannot be used. {error}") from error
    facts = Facts(source, limit, row.text(STRUCTURE), row.text(ELEMENT), scale_row=row.line)
    return replace(facts, source=usual.source, scale_row=None) if source == ScaleSource() else facts


def _parts(text: str, *, bare: bool = False) -> tuple[str, ...]:
    *folders, last = re.split(r"[\\/]+", " ".join(normalize("NFKC", text).casefold().split()))
    stem, dot, suffix = last.rpartition(".")
    last = stem if bare and dot + suffix in SUFFIXES else last
    return (*(folder for folder in folders if folder not in ("", ".")), last)


def _is_absolute(text: str) -> bool:
    return bool(re.match(r"([A-Za-z]:)?[\\/]", text))
