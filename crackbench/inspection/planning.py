"""A run's photos, masks and tables, found and checked before anything is written."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from crackbench.errors import CrackbenchError
from crackbench.inspection.calibration import ScaleSource
from crackbench.inspection.corrections import Cell, read_cells
from crackbench.inspection.folder import SurveyFolder, is_output, is_survey
from crackbench.inspection.inputs import (
    UNREADABLE,
    Facts,
    Options,
    find_limit,
    mask_pieces,
    read_limits,
    read_photo_table,
    unreadable_files,
)
from crackbench.inspection.migration import read_state
from crackbench.io.files import absolute, name_list
from crackbench.io.photos import find_photos

PairMasks = Callable[[Mapping[str, Path], Path], dict[str, Path]]
"""Returns the mask in a folder of each photo that has one, by the photo's name."""


@dataclass(frozen=True)
class Source:
    """A photo's files: the photo unless there is only a mask, and the user's own mask if any."""

    name: str
    photo: Path | None
    mask: Path | None

    @property
    def path(self) -> Path:
        """The photo, or else the mask."""
        return self.photo or self.mask or Path(self.name)


@dataclass(frozen=True)
class Plan:
    """The inputs of one run.

    Attributes:
        unmeasured: Why a photo cannot be measured, as a clause, by its name.
        facts: What is said of each photo, measured or not.
        cells: Of the review tables.
        inputs: The files that the user gave, resolved.
    """

    options: Options
    sources: list[Source]
    unmeasured: dict[str, str]
    facts: dict[str, Facts]
    cells: list[Cell]
    inputs: set[Path]

    @classmethod
    def of(cls, options: Options, folder: SurveyFolder | None, pair_masks: PairMasks) -> "Plan":
        """Read the tables and find the files."""
        o, given = options, [Path(path) for path in options.photos]
        own_limits = read_limits(Path(o.limit_table)) if o.limit_table else {}
        source = ScaleSource.of(o.mm_per_px, o.points, o.distance_m, o.marker_mm, o.corners)
        usual = Facts(source, None if o.limits is None else find_limit(o.limits, own_limits))
        found = find_survey_photos(given, Path(o.masks_from) if o.masks_from else None)
        found = {name: path for name, path in found.items() if not _is_same(path, o.logo)}
        files = found | unreadable_files(given, found.values())
        facts = dict.fromkeys(files, usual)
        if o.table:
            facts = read_photo_table(Path(o.table), files, usual, own_limits)
        tables = [Path(each) for each in (o.table, o.limit_table) if each]
        named = Path(o.review) if o.review else None
        reviews = folder.reviews(named, tables) if folder else [named] if named else []
        masks = pair_masks(found, Path(o.masks_from)) if o.masks_from else {}
        photos = _photos_of(found) if o.masks else files

        unmeasured, sources = {}, []
        for name in facts:
            if not (path := files.get(name)):
                unmeasured[name] = "the table lists it, and there is no such file"
            elif why := UNREADABLE.get(path.suffix.lower()):
                unmeasured[name] = why
            elif o.masks_from and name not in masks:
                unmeasured[name] = "it has no mask among those that were given"
            else:
                sources.append(Source(name, photos.get(name), path if o.masks else masks.get(name)))
        pieces = [piece for mask in masks.values() for piece in mask_pieces(mask)]
        inputs = {path.resolve() for path in (*files.values(), *pieces, *tables, *reviews)}
        return cls(options, sources, unmeasured, facts, read_cells(reviews, files), inputs)


def _is_same(path: Path, other: str | None) -> bool:
    return other is not None and absolute(path) == absolute(Path(other))


def find_survey_photos(given: Sequence[Path], masks: Path | None) -> dict[str, Path]:
    """Return the photos, less their masks and the outputs of any survey that lies among them."""
    if not given:
        raise CrackbenchError("Name some photos, or a folder of them.")
    photos = find_photos(given)
    for home in {home for path in photos.values() for home in path.parents}:
        if any(path in (home, *home.parents) for path in given) and is_survey(home):
            own = {name for name, p in photos.items() if home in p.parents and is_output(p, home)}
            photos = {name: path for name, path in photos.items() if name not in own}
    if not photos:
        raise CrackbenchError(
            f"{name_list(given)} holds a survey's outputs only. Name the photos and the options, "
            "with --out for the survey, which then remembers them."
        )
    if masks:
        whole = masks.resolve()
        photos = {n: p for n, p in photos.items() if not p.resolve().is_relative_to(whole)}
    if not photos:
        raise CrackbenchError(f"The photos lie in {masks}. Give the masks a folder of their own.")
    return photos


def _photos_of(masks: Mapping[str, Path]) -> dict[str, Path]:
    """Return the photo of each mask that lies in a survey's own folder of masks."""
    photos: dict[Path, Path] = {}
    for home in {home for path in masks.values() for home in absolute(path).parents}:
        if home.name == "masks" and is_survey(home.parent):
            options = read_state(folder := SurveyFolder(home.parent)).options
            given = [Path(each) for each in options.photos if Path(each).exists()]
            found = find_survey_photos(given, None) if given and not options.masks else {}
            photos |= {folder.part("mask", name): path for name, path in found.items()}
    return {name: photos[absolute(p)] for name, p in masks.items() if absolute(p) in photos}
