"""A survey's folder. It replaces only what it wrote itself, and knows what is done already.

Before a run writes anything, it removes what the run will change. So after a kill at any moment,
each output that is there is current.
"""

import re
from collections.abc import Callable, Collection, Iterable
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import Any

import numpy as np
from msgspec import Struct, field, structs
from scipy import sparse

from crackbench.errors import CrackbenchError
from crackbench.inspection.inputs import Options, Pins, Places, SparseMask, end_of
from crackbench.io.files import name_list, reading
from crackbench.io.ledger import Ledger, file_digest
from crackbench.io.records import read_record, write_json
from crackbench.io.windows import windows, write_grey_png
from crackbench.io.writing import locked, replacing

STATE = ".crackbench-survey"
INVENTORY, REVIEW, QUANTITIES = "inventory.json", "review.csv", "quantities.csv"
SUMMARIES = (INVENTORY, "cracks.csv", "photos.csv", "report.html", QUANTITIES)
TRAINING = "training"  # the folder of the training sets that the review page writes
PARTS = {"mask": "masks/{}.png", "picture": "pictures/{}.jpg"}
PARTS |= {kind: f"drawings/{{}}.{kind}" for kind in ("svg", "dxf", "geojson", "csv")}
FIGURES = "pictures/{}.report"  # the folder of a photo's figures in the report
_LIKE_A_REVIEW = re.compile(
    r"(?!\.|~\$)(.*[^a-z])?review.*\.(csv|tsv|xlsx?|xlsm|ods|numbers)", re.I
)


class MaskOrigin(Struct, frozen=True):
    """The digests of a stored mask's photo and model, and of its own file as it was written."""

    photo: str = ""
    model: str = ""
    file: str = ""


class PhotoState(Struct, frozen=True):
    """What a survey's folder remembers of a photo.

    Attributes:
        sha256: Of the photo when it was last measured.
        path: The way to it from the folder.
        asked: A digest of all that its outputs follow from.
        drawn: A digest of what its drawings show.
        places: Each crack's place and length, by its number.
        pins: The photo and the crack that each row of the review was written of.
    """

    sha256: str | None = None
    path: str | None = None
    mask: MaskOrigin = MaskOrigin()
    asked: str | None = None
    drawn: str | None = None
    places: Places = field(default_factory=dict)
    pins: Pins = field(default_factory=dict)


class SurveyState(Struct, frozen=True):
    """What it remembers of the whole: the last options, and a digest of what they led to."""

    options: Options = Options()
    asked: str | None = None


class SurveyFolder:
    """Where ``measure`` writes."""

    def __init__(self, root: Path) -> None:
        self.root, self._state = root, root / STATE
        self.ledger, self._whole = Ledger(self._state / "written"), self._state / "survey.json"
        self.index = self._state / "index.json"

    def locked(self) -> AbstractContextManager[None]:
        """Keep other commands out."""
        return locked(self._state / "lock", f"Another command is writing to {self.root}.")

    def part(self, kind: str, name: str) -> Path:
        """Return where one of a photo's files lies."""
        return self.root / PARTS[kind].format(name)

    def figures(self, name: str) -> Path:
        """Return the folder of a photo's figures."""
        return self.root / FIGURES.format(name)

    def snapshot(self, name: str) -> Path:
        """Return where a photo's snapshot lies."""
        return self._state / "snapshots" / f"{name}.bin"

    def names(self) -> list[str]:
        """Return the photos that have results here."""
        notes = self._state / "photos"
        return sorted(p.relative_to(notes).as_posix()[:-5] for p in notes.rglob("[!.]*.json"))

    def options(self) -> Options:
        """Return the options of the last run. A survey of format 1 kept only its review's path."""
        if self._whole.exists():
            try:
                stored = read_record(self._whole, SurveyState, self._whole, "record").options
            except CrackbenchError as error:
                raise CrackbenchError(f"{error} Or give all options again, with --fresh.") from None
        elif (named := self._state / "review.json").exists():
            stored = Options(review=read_record(named, str, named, "note of a review"))
        else:
            return Options()
        return stored.seen_from_here(self.root)

    def begin(self, options: Options, asked: str) -> None:
        """Note a run's options, having removed the summaries if it will change them."""
        state = SurveyState(options.seen_from(self.root), asked)
        with suppress(CrackbenchError):
            if read_record(self._whole, SurveyState, self.root) == state:
                return
        self.index.unlink(missing_ok=True)
        self.remove_summaries()
        self._remove([self.root / REVIEW])
        write_json(self._whole, state)

    def change_options(self, **changes: Any) -> None:
        """Change what the next run will be asked, in words that only the summaries show."""
        with self.locked():
            options = structs.replace(self.options(), **changes)
            self.remove_summaries()
            write_json(self._whole, SurveyState(options.seen_from(self.root)))

    def remove_summaries(self) -> None:
        """Remove the outputs that cover all photos, but for any that were edited."""
        self._remove(self.root / name for name in SUMMARIES)

    def recall(self, name: str) -> PhotoState:
        """Return what was noted of a photo."""
        with suppress(CrackbenchError):  # then its work is done again
            return read_record(self._note(name), PhotoState, self.root, "survey")
        return PhotoState()

    def remember(self, name: str, **facts: Any) -> None:
        """Add to what is noted of a photo."""
        if (noted := self.recall(name)) != (changed := structs.replace(noted, **facts)):
            write_json(self._note(name), changed)

    def photo_of(self, name: str) -> Path | None:
        """Return the photo that was measured under a name, if it is still there as it was."""
        state = self.recall(name)
        path = end_of(state.path, self.root) if state.path else None
        return path if path and path.is_file() and file_digest(path) == state.sha256 else None

    def mask(self, name: str, photo: str, model: str, find: Callable[[], SparseMask]) -> SparseMask:
        """Return the mask of a photo by a model, given their digests. It is found only once."""
        origin, mask = self.recall(name).mask, None
        scores, png = self._scores(name), self.part("mask", name)
        if (origin.photo, origin.model) == (photo, model):
            with suppress(CrackbenchError), reading(scores, "scores"):
                mask = sparse.load_npz(scores)
        if mask is None:
            self.remember(name, mask=(origin := MaskOrigin()))  # until the new one is in place
            mask = find()
            with replacing(scores, durable=False) as draft, draft.open("wb") as file:
                sparse.save_npz(file, mask)
        if not (png.is_file() and file_digest(png) == origin.file):
            cores = (window.core for row in windows(mask.shape) for window in row)
            parts = ((core, np.sign(mask[core].toarray()) * np.uint8(255)) for core in cores)
            with replacing(png, durable=False) as draft:
                write_grey_png(draft, mask.shape, parts)
                self.ledger.note(draft)
            self.remember(name, mask=MaskOrigin(photo, model, file_digest(png)))
        return mask

    def is_corrected(self, name: str, photo: str) -> bool:
        """Return whether the mask that was written for a photo, given its digest, was edited."""
        origin, png = self.recall(name).mask, self.part("mask", name)
        if origin.photo != photo or not png.is_file():
            return False
        return file_digest(png) != origin.file if origin.file else self.ledger.is_taken(png)

    def remove_drawings(self, name: str) -> None:
        """Remove a photo's picture and drawings, but for any that were edited."""
        self._remove(self.part(kind, name) for kind in PARTS if kind != "mask")
        self._remove(list(self.figures(name).glob("*.jpg")))
        with suppress(OSError):  # it is not there, or holds a file of the user's
            self.figures(name).rmdir()

    def remove_mask(self, name: str, spared: Collection[Path]) -> None:
        """Remove a photo's mask, unless it was edited or is given as input."""
        if (path := self.part("mask", name)).resolve() not in spared:
            self._remove([path])

    def forget(self, name: str) -> None:
        """Remove what was noted of a photo."""
        self._scores(name).unlink(missing_ok=True)
        self.snapshot(name).unlink(missing_ok=True)
        self._note(name).unlink(missing_ok=True)

    def reviews(self, named: Path | None, tables: Collection[Path]) -> list[Path]:
        """Return the reviews that apply. A file that looks like one and would not is refused."""
        own = [self.root / REVIEW, (self.root / REVIEW).with_suffix(".xlsx")]
        edited = [*filter(self.ledger.is_taken, own), *([named] if named else [])]
        files = {path.resolve(): path for path in edited}
        known = {*files, *(path.resolve() for path in tables)}
        alike = (path for path in self.root.glob("*") if _LIKE_A_REVIEW.fullmatch(path.name))
        if strays := [p for p in alike if p.resolve() not in known and self.ledger.is_taken(p)]:
            raise CrackbenchError(
                f"{name_list(sorted(strays))} looks like a review, and would not be read. Save it "
                f"as {REVIEW}, name it with --review, or move it out of {self.root}."
            )
        return list(files.values())

    def _remove(self, paths: Iterable[Path]) -> None:
        for path in filter(self.ledger.is_ours, paths):
            path.unlink()

    def _note(self, name: str) -> Path:
        return self._state / "photos" / f"{name}.json"

    def _scores(self, name: str) -> Path:
        return self._state / "scores" / f"{name}.npz"


def is_survey(root: Path) -> bool:
    """Return whether a folder holds a survey, or a copy of one without its hidden files."""
    summaries = (root / name for name in SUMMARIES if name != QUANTITIES)  # format 1 has none
    return (root / STATE).is_dir() or all(path.is_file() for path in summaries)


def survey_outputs(root: Path) -> list[Path]:
    """Return the photos' files of any survey in a folder."""
    if not is_survey(root):
        return []
    folder, drawings = SurveyFolder(root), root / "drawings"
    drawn = (path.relative_to(drawings).as_posix()[:-4] for path in drawings.rglob("*.dxf"))
    parts = [folder.part(kind, name) for name in {*folder.names(), *drawn} for kind in PARTS]
    parts += root.glob(FIGURES.format("**/*") + "/*.jpg")
    return [*parts, *(root / TRAINING).glob("set-*/**/*.png")]
