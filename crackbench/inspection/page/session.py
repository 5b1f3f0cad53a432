"""A survey while it is reviewed: what all tabs share. It reads a photo only when it is shown."""

import hashlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import count
from pathlib import Path
from threading import Lock, RLock
from typing import NamedTuple

from crackbench.errors import CrackbenchError
from crackbench.inspection import PhotoSurvey
from crackbench.inspection.corrections import (
    Edit,
    EditLog,
    Editor,
    Entry,
    warm_up,
    write_training_set,
)
from crackbench.inspection.outputs import (
    TRAINING,
    Snapshots,
    Summary,
    SurveyFolder,
    SurveyIndex,
    read_index,
)
from crackbench.inspection.page.tiles import MOST_LEVEL, SharedPhoto, Tiles

OPEN_PHOTOS = 4
REPORT = "report.html"


class OpenPhoto:
    """A photo's file, tiles and editor."""

    def __init__(self, folder: SurveyFolder, index: SurveyIndex, name: str) -> None:
        snapshots = Snapshots(folder)
        self.snapshot = snapshots.read(name)
        self.file = SharedPhoto(snapshots.opened(self.snapshot))
        self.tiles = Tiles(self.file)
        self.editor = Editor(self.snapshot, self.file, index.width_classes)


class Shown(NamedTuple):
    """A photo as it stands after its entries, at one of the session's revisions."""

    photo: OpenPhoto
    survey: PhotoSurvey
    entries: Sequence[Entry]
    revision: int


class Session:
    """The photos, their edits, and whether the survey's outputs show those yet.

    Args:
        root: The survey's folder.
        index: Its index.
        measure: Runs the survey again, which writes all its outputs.

    Attributes:
        rows: Each photo by its key, the most urgent first. Edits do not change the order.
        revision: Rises whenever something has changed that a tab shows.
        failure: Why the outputs could not be written the last time, if so.
    """

    def __init__(self, root: Path, index: SurveyIndex, measure: Callable[[], object]) -> None:
        self.folder, self._measure = SurveyFolder(root), measure
        self._turn, self._opening, self._writing = RLock(), Lock(), Lock()
        self.rows: dict[str, Summary] = {}
        self._edited: set[str] = set()
        self._open = lru_cache(OPEN_PHOTOS)(lambda name: OpenPhoto(self.folder, self.index, name))
        self.revision, self.failure = 0, ""
        self.log = EditLog(root)
        self._take(index)

    @property
    def is_writing(self) -> bool:
        """Whether the outputs are being written."""
        return self._writing.locked()

    @property
    def is_current(self) -> bool:
        """Whether the outputs show every edit."""
        return self.index.edits == self.log.digest and (self.folder.root / REPORT).exists()

    def open(self, key: str) -> OpenPhoto:
        """Return a photo. The last few stay open."""
        with self._opening:
            return self._open(self.rows[key].name)

    def prepare(self, key: str, following: str) -> None:
        """Load what adding a crack takes, and the next photo, while the engineer looks at this."""
        with suppress(CrackbenchError, KeyError):  # it is said when its turn comes
            warm_up(self.open(key).file)
            self.open(following).tiles.encoded(MOST_LEVEL, 0, 0)

    def show(self, key: str) -> Shown:
        """Return a photo as it stands."""
        photo = self.open(key)
        with self._turn:
            entries = self._entries(key)
            return self._noted(key, photo, photo.editor.survey(entries), entries)

    def edit(self, key: str, edit: Edit) -> Shown:
        """Save an edit, unless it cannot be applied. The outputs that it outdates are removed."""
        photo = self.open(key)
        with self._turn:
            self.log.refresh()
            entry = Entry.of(self.rows[key].name, photo.snapshot.survey.sha256, edit)
            entries = [*self._entries(key), entry]
            survey = photo.editor.survey(entries)
            self._edited.add(key)
            self._remove_outputs([key])
            self.log.append(entry)
            self.revision += 1
            return self._noted(key, photo, survey, entries)

    def refresh(self) -> None:
        """Take in what other commands have written: edits, or a whole new run."""
        with self._turn:
            self.revision += self.log.refresh()
            if self._stamp != self._index_stamp() and (index := read_index(self._anew())):
                self._take(index)

    def write_outputs(self) -> None:
        """Bring the inventory, the drawings and the report up to date."""
        with self._writing:
            self.refresh()
            if not self.is_current:
                try:
                    self._measure()
                    self.failure = ""
                except (CrackbenchError, OSError) as error:
                    self.failure = str(error)
                self.refresh()

    def write_training_set(self) -> tuple[Path, list[str]]:
        """Write the reviewed photos in a new folder of the survey. Return it, and their names."""
        folders = (self.folder.root / TRAINING / f"set-{number}" for number in count(1))
        out = next(folder for folder in folders if not folder.exists())
        return out, write_training_set(self.folder, self.index, out)

    def close(self) -> None:
        """Let go of the photos' files."""
        self._open.cache_clear()

    def _anew(self) -> SurveyFolder:
        """Read the folder's ledger again, which another run has added to."""
        self.folder = SurveyFolder(self.folder.root)
        return self.folder

    def _index_stamp(self) -> int | None:
        with suppress(FileNotFoundError):
            return self.folder.index.stat().st_mtime_ns
        return None

    def _take(self, index: SurveyIndex) -> None:
        self.index, self._stamp = index, self._index_stamp()
        self._anew()
        self._open.cache_clear()
        ranked = sorted(index.photos, key=lambda row: row.urgency, reverse=True)
        rows, earlier = {_key(row): row for row in ranked}, self.rows
        self._edited &= rows.keys() if index.edits != self.log.digest else set()
        rows |= {key: earlier[key] for key in self._edited}  # while that run was under way
        self.rows = {key: rows[key] for key in (*earlier, *rows) if key in rows}
        if self._edited:
            self._remove_outputs(list(self._edited))
        self.revision += 1

    def _entries(self, key: str) -> list[Entry]:
        return self.log.by_photo(self.index.digests).get(self.rows[key].name, [])

    def _noted(
        self, key: str, photo: OpenPhoto, survey: PhotoSurvey, entries: Sequence[Entry]
    ) -> Shown:
        self.rows[key] = Summary.of(survey)
        return Shown(photo, survey, entries, self.revision)

    def _remove_outputs(self, keys: Sequence[str]) -> None:
        self.folder.remove_summaries()
        for key in keys:
            self.folder.remove_drawings(self.rows[key].name)


def _key(row: Summary) -> str:
    """Return what stands for a photo in an address."""
    return hashlib.sha256(ascii((row.name, row.sha256)).encode()).hexdigest()[:16]
