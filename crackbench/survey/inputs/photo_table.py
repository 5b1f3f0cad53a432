"""What the engineer says of each photo: its scale, where it was taken, and its limit."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from unicodedata import normalize

from crackbench.errors import CrackbenchError
from crackbench.io.files import IMAGE_SUFFIXES, count, name_list, printable
from crackbench.progress import log
from crackbench.survey.calibration import Scale
from crackbench.survey.inputs.limits import Limit, find_limit
from crackbench.survey.inputs.sheets import BLANKS, Column, Row, read_sheet

PHOTO = Column("photo", "file", "filename", "image", "name", "photo name", "image name")
MM_PER_PX = Column(
    "mm_per_px", "mm/px", "mm per pixel", "mm/pixel", "scale", "scale (mm/px)", decimals="mostly"
)
DISTANCE_M = Column("distance_m", decimals="mostly")
DISTANCE_MM = Column("distance_mm", decimals="seldom")
POINTS = (*map(Column, ("x1", "y1", "x2", "y2")), Column("length_mm", decimals="seldom"))
MARKER = Column("marker_mm", decimals="seldom")
STRUCTURE, ELEMENT = Column("structure", "bridge"), Column("element", "member")
LIMIT = Column("limit", "limit_mm", "limits", decimals="mostly")
MARKER_MM = (5, 2000)


@dataclass(frozen=True)
class ScaleSource:
    """One way to a photo's scale, or none."""

    scale: Scale | None = None
    distance_mm: float | None = None
    marker_mm: float | None = None
    points: tuple[tuple[float, float], ...] = ()

    @classmethod
    def of(
        cls,
        mm_per_px: float | None,
        points: Sequence[float] | None,
        distance_m: float | None,
        marker_mm: float | None,
    ) -> "ScaleSource":
        """Check what was given."""
        if sum(each is not None for each in (mm_per_px, points, distance_m, marker_mm)) > 1:
            raise CrackbenchError("The scale is given in more than one way. Keep one.")
        if points is not None and len(points) != len(POINTS):
            raise CrackbenchError("Two points need five numbers: x1, y1, x2, y2 and length_mm.")
        if distance_m is not None and not 0 < distance_m <= 200:
            raise CrackbenchError(f"The distance is {distance_m:g} m. Give one up to 200, in m.")
        if marker_mm is not None and not MARKER_MM[0] <= marker_mm <= MARKER_MM[1]:
            raise CrackbenchError(f"The marker is {marker_mm:g} mm. Give its black square's side.")
        if mm_per_px is not None:
            return cls(Scale.uniform(mm_per_px))
        if points is not None:
            return cls(
                Scale.of_points(*points), points=((points[0], points[1]), (points[2], points[3]))
            )
        return cls(None, distance_m and 1000 * distance_m, marker_mm)


@dataclass(frozen=True)
class Facts:
    """What holds for one photo. It is ``unlisted`` if a table was given and lacks it."""

    source: ScaleSource
    limit: Limit | None
    structure: str = ""
    element: str = ""
    unlisted: bool = False


class PhotoNames:
    """Finds the photo that a cell means: by its path or the end of it, with or without a suffix."""

    def __init__(self, photos: Mapping[str, Path]) -> None:
        self._exact, alike = (
            {printable(name): name for name in photos},
            Counter(map(_parts, photos)),
        )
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
        if not (text := row.text(PHOTO)):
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
    """Return the facts of each photo. An empty cell leaves what is usual."""
    columns = (MM_PER_PX, DISTANCE_M, DISTANCE_MM, *POINTS, MARKER, STRUCTURE, ELEMENT, LIMIT)
    names, facts, lines, strays = PhotoNames(photos), {}, dict[str, int](), []
    for row in read_sheet(path, PHOTO, *columns):
        if (name := names.find(row)) is None:
            strays.append(row.text(PHOTO))
        elif name in lines:
            raise row.error(f"is of {name}, as row {lines[name]} is. Keep one of them.")
        else:
            facts[name], lines[name] = _facts(row, usual, limits), row.line
    if not facts:
        raise CrackbenchError(
            f"{path} names none of the photos: it has {name_list(strays) or 'no rows'}, and they "
            f"are {name_list(photos)}. Mend its photo column."
        )
    if strays:
        log.warning(f"{path} names {count(len(strays), 'photo')} not found: {name_list(strays)}.")
    return {name: facts.get(name, replace(usual, unlisted=True)) for name in photos}


def _facts(row: Row, usual: Facts, limits: Mapping[str, float]) -> Facts:
    units = ("px", "px", "px", "px", "mm")
    numbers = [row.number(c, unit, large=True) for c, unit in zip(POINTS, units, strict=True)]
    points = tuple(number for number in numbers if number is not None)
    metres, millimetres = row.number(DISTANCE_M, "m"), row.number(DISTANCE_MM, "mm", large=True)
    if metres is not None and millimetres is not None:
        raise row.error("gives the distance twice. Keep one.")
    distance_m = metres if millimetres is None else millimetres / 1000
    mm_per_px, marker_mm = row.number(MM_PER_PX, "mm/px"), row.number(MARKER, "mm")
    try:
        source = ScaleSource.of(mm_per_px, points or None, distance_m, marker_mm)
        own = row.text(LIMIT)
        limit = usual.limit if own.casefold() in BLANKS else find_limit(own, limits)
    except CrackbenchError as error:
        raise row.error(f"cannot be used. {error}") from error
    facts = Facts(source, limit, row.text(STRUCTURE), row.text(ELEMENT))
    return replace(facts, source=usual.source) if source == ScaleSource() else facts


def _parts(text: str, *, bare: bool = False) -> tuple[str, ...]:
    *folders, last = re.split(r"[\\/]+", " ".join(normalize("NFKC", text).casefold().split()))
    stem, dot, suffix = last.rpartition(".")
    last = stem if bare and dot + suffix in IMAGE_SUFFIXES else last
    return (*(folder for folder in folders if folder not in ("", ".")), last)


def _is_absolute(text: str) -> bool:
    return bool(re.match(r"([A-Za-z]:)?[\\/]", text))
