"""A survey's folder. It replaces only what it wrote itself, and knows what is done already."""

import os
from collections.abc import Collection
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import Any

from msgspec import Struct, field, structs

from crackbench.errors import CrackbenchError
from crackbench.io.ledger import Ledger
from crackbench.io.records import read_record, write_json
from crackbench.io.writing import locked
from crackbench.survey.inputs import Pins, Places

STATE = ".crackbench-survey"
INVENTORY, REVIEW = "inventory.json", "review.csv"
SUMMARIES = (INVENTORY, "cracks.csv", "photos.csv", "report.html")
PARTS = {"mask": "masks/{}.png", "picture": "pictures/{}.jpg"}
PARTS |= {kind: f"drawings/{{}}.{kind}" for kind in ("svg", "dxf")}


class MaskOrigin(Struct, frozen=True):
    """The digests of a stored mask's photo and model, the photo's flaw, and the model's doubts."""

    photo: str = ""
    model: str = ""
    flaw: str = ""
    confidences: tuple[float, ...] | None = None


class PhotoState(Struct, frozen=True):
    """What a survey's folder remembers of a photo.

    Attributes:
        sha256: Of the photo when it was last measured.
        drawn: A digest of what its drawings show.
        places: Each crack's place and length, by its number.
        pins: The photo and the crack that each row of the review was written of.
    """

    sha256: str | None = None
    mask: MaskOrigin = MaskOrigin()
    drawn: str | None = None
    places: Places = field(default_factory=dict)
    pins: Pins = field(default_factory=dict)


class SurveyFolder:
    """Where ``measure`` writes."""

    def __init__(self, root: Path) -> None:
        self.root, self._state = root, root / STATE
        self.ledger, self._named = Ledger(self._state / "written"), self._state / "review.json"

    def locked(self) -> AbstractContextManager[None]:
        """Keep other commands out."""
        return locked(self._state / "lock", f"Another command is writing to {self.root}.")

    def part(self, kind: str, name: str) -> Path:
        """Return where one of a photo's files lies."""
        return self.root / PARTS[kind].format(name)

    def names(self) -> list[str]:
        """Return the photos that have results here."""
        notes = self._state / "photos"
        return sorted(p.relative_to(notes).as_posix()[:-5] for p in notes.rglob("[!.]*.json"))

    def recall(self, name: str) -> PhotoState:
        """Return what was noted of a photo."""
        with suppress(CrackbenchError):  # then its work is done again
            return read_record(self._note(name), PhotoState, self.root, "survey")
        return PhotoState()

    def remember(self, name: str, **facts: Any) -> None:
        """Add to what is noted of a photo."""
        if (noted := self.recall(name)) != (changed := structs.replace(noted, **facts)):
            write_json(self._note(name), changed)

    def forget(self, name: str, spared: Collection[Path]) -> None:
        """Remove a photo's results, but for files that were edited or are given as input."""
        for kind in PARTS:
            if self.ledger.is_ours(path := self.part(kind, name)) and path.resolve() not in spared:
                path.unlink()
        self._note(name).unlink(missing_ok=True)

    def reviews(self, named: Path | None) -> list[Path]:
        """Return the reviews that apply: those edited here, and one named now or the last time."""
        if named is None and self._named.exists():
            kept = read_record(self._named, str, self._named, "note of a review")
            named = Path(os.path.normpath(self.root.resolve() / kept))
            if not named.exists():
                raise CrackbenchError(
                    f"This survey was last made with the review {named}, which is gone. Name it, "
                    f"or a new one, with --review. To go on without, delete {self._named}."
                )
        own = [self.root / REVIEW, (self.root / REVIEW).with_suffix(".xlsx")]
        files = [*filter(self.ledger.is_taken, own), *([named] if named else [])]
        return list({path.resolve(): path for path in files}.values())

    def keep_review(self, named: Path) -> None:
        """Note a review that lies elsewhere, so that it is not forgotten the next time."""
        whole, root = named.resolve(), self.root.resolve()
        same_drive = whole.anchor == root.anchor
        write_json(self._named, os.path.relpath(whole, root) if same_drive else str(whole))

    def _note(self, name: str) -> Path:
        return self._state / "photos" / f"{name}.json"


def survey_outputs(root: Path) -> list[Path]:
    """Return the photos' files of any survey in a folder, also of a copy without hidden files."""
    if not ((root / STATE).is_dir() or all((root / name).is_file() for name in SUMMARIES)):
        return []
    folder, drawings = SurveyFolder(root), root / "drawings"
    drawn = (path.relative_to(drawings).as_posix()[:-4] for path in drawings.rglob("*.dxf"))
    return [folder.part(kind, name) for name in {*folder.names(), *drawn} for kind in PARTS]
