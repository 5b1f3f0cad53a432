"""A survey's folder: what it remembers, and which of its files crackbench may replace."""

import hashlib
import re
import shutil
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from msgspec import Struct

from crackbench.errors import CrackbenchError
from crackbench.inspection.corrections import STATE, Course, Identity
from crackbench.inspection.inputs import Options
from crackbench.inspection.outputs import PARTS, SUMMARIES
from crackbench.inspection.records import Map, Photo, encode
from crackbench.io.files import name_list
from crackbench.io.ledger import Ledger, file_digest
from crackbench.io.records import read_record, write_json
from crackbench.io.writing import DRAFT, locked, replacing
from crackbench.progress import log

INVENTORY, REVIEW = "inventory.json", "review.csv"
TRAINING, REPLACED = "training", "replaced"  # folders: training sets, and outputs that were edited
MAPS = "maps"
_LIKE_A_REVIEW = re.compile(
    r"(?!\.|~\$)(.*[^a-z])?review.*\.(csv|tsv|xlsx?|xlsm|ods|numbers)", re.I
)


class KnownPhoto(Struct, frozen=True):
    """A photo that is or was in a survey.

    Attributes:
        id: Its letters.
        name: At the last run, or nothing if it has left.
        sha256: Of its file when it was first seen.
        refused_scale: A remembered scale that was given for other pixels, and does not apply.
    """

    id: str
    name: str
    sha256: str
    pixels: str = ""
    size: tuple[int, int] | None = None
    refused_scale: str = ""

    @property
    def identity(self) -> Identity:
        """What its edits know it by."""
        return Identity(self.name, self.sha256, self.pixels)


class State(Struct, frozen=True):
    """What a survey remembers: the options of its last run, and its photos."""

    options: Options = Options()
    photos: list[KnownPhoto] = []


class Memory(Struct):
    """What it remembers of a photo: its cracks by number, and its mask file's name and digest."""

    cracks: list[Course] = []
    mask: tuple[str, str] | None = None


class SurveyFolder:
    """Where ``measure`` writes."""

    def __init__(self, root: Path) -> None:
        self.root, self.hidden = root, root / STATE
        self.ledger, self.state_file = Ledger(self.hidden / "written"), self.hidden / "state.json"

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other commands out, and clear the drafts that a killed one has left."""
        if self.root.exists() and not self.root.is_dir():
            raise CrackbenchError(f"{self.root} is a file. Give --out a folder.")
        with locked(self.hidden / "lock", f"Another command is writing to {self.root}."):
            own = (STATE, "pictures", "drawings", "masks", MAPS, TRAINING)
            for pattern in (f"{DRAFT}*", *(f"{name}/**/{DRAFT}*" for name in own)):
                for draft in list(self.root.glob(pattern)):
                    shutil.rmtree(draft) if draft.is_dir() else draft.unlink(missing_ok=True)
            yield

    def part(self, kind: str, name: str) -> Path:
        """Return where a photo's mask, picture or drawing lies."""
        return self.root / (PARTS | {"mask": "masks/{}.png"})[kind].format(name)

    def part_of(self, kind: str, photo: Photo) -> Path:
        """Return where the picture or a drawing of a photo or a map lies."""
        return (
            self.map_part(kind, photo.id) if isinstance(photo, Map) else self.part(kind, photo.name)
        )

    def map_part(self, kind: str, map_id: str) -> Path:
        """Return where a map's picture or drawing lies."""
        return self.root / MAPS / Path(PARTS[kind].format(map_id)).name

    def save(self, state: State) -> None:
        """Remember a run."""
        write_json(self.state_file, State(state.options.relative_to(self.root), state.photos))

    def recall(self, photo: KnownPhoto) -> Memory:
        """Return what is remembered of a photo."""
        path = self._memory(photo)
        return read_record(path, Memory, path, "record") if path.exists() else Memory()

    def remember(self, photo: KnownPhoto, memory: Memory) -> None:
        """Replace what is remembered of a photo."""
        with replacing(self._memory(photo)) as draft:
            draft.write_bytes(encode(memory))

    def remove_outputs(self, name: str | None = None, spared: Collection[Path] = ()) -> None:
        """Remove the summaries, the maps, and one photo's drawings or all, unless edited."""
        if name:
            own = [self.part(kind, name) for kind in PARTS]
        else:
            own = [*self.root.glob("pictures/**/*"), *self.root.glob("drawings/**/*")]
        own += [self.root / MAPS, *self.root.glob(f"{MAPS}/*")]
        for path in [*(self.root / each for each in SUMMARIES), *sorted(own, reverse=True)]:
            if self.ledger.is_ours(path) and path.resolve() not in spared:
                path.unlink(missing_ok=True)
            elif path.is_dir():
                with suppress(OSError):  # it holds a file of the user's
                    path.rmdir()

    def write_mask(self, photo: KnownPhoto, png: bytes) -> None:
        """Write a photo's mask file. One that is there was painted meanwhile, and stays."""
        if not (path := self.part("mask", photo.name)).exists():
            written = photo.name, hashlib.sha256(png).hexdigest()
            self.remember(photo, Memory(self.recall(photo).cracks, written))
            with replacing(path, durable=False) as draft:
                draft.write_bytes(png)

    def remove_mask(self, photo: KnownPhoto, spared: Collection[Path]) -> None:
        """Remove a photo's mask file, which the cache and the log can make again."""
        if written := (memory := self.recall(photo)).mask:
            path = self.part("mask", written[0])
            if path.is_file() and file_digest(path) == written[1] and path.resolve() not in spared:
                path.unlink()
            if written[0] != photo.name and not path.exists():
                self.remember(photo, Memory(memory.cracks))

    def move_aside(self, paths: Iterable[Path]) -> None:
        """Move the user's files out of the outputs' way."""
        for path in paths:
            places = (self.root / REPLACED / f"{path.stem}-{n}{path.suffix}" for n in count(1))
            place = next(each for each in places if not each.exists())
            place.parent.mkdir(exist_ok=True)
            path.rename(place)
            log.warning(f"{path} was edited, and is kept as {place}.")

    def reviews(self, named: Path | None, tables: Collection[Path]) -> list[Path]:
        """Return the review tables to read. A file that looks like one and is not is refused."""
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

    def _memory(self, photo: KnownPhoto) -> Path:
        return self.hidden / "cracks" / f"{photo.id}-{photo.sha256[:16]}.json"


def is_survey(root: Path) -> bool:
    """Return whether a folder holds a survey, or a copy of one without its hidden files."""
    tables = (root / name for name in (INVENTORY, "cracks.csv", "photos.csv"))
    return (root / STATE).is_dir() or all(path.is_file() for path in tables)


def is_output(path: Path, root: Path) -> bool:
    """Return whether an image under a survey's folder is one of the survey's own."""
    top, *rest = path.relative_to(root).parts
    if top in (TRAINING, REPLACED) or (top == MAPS and path.with_suffix(".dxf").exists()):
        return True
    name = re.sub(r"(\.report/[^/]+)?\.\w+$", "", "/".join(rest))
    written = root / "drawings" / f"{name}.dxf"
    return top in ("masks", "pictures") and (written.exists() or (root / STATE).is_dir())
