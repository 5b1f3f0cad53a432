"""A survey while it is reviewed: what all tabs share. It reads a photo only when it is shown."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from functools import lru_cache
from itertools import count
from pathlib import Path
from threading import Lock, RLock
from typing import Any

from crackbench.errors import CrackbenchError
from crackbench.inspection import SurveyFolder, Surveying, training_command, write_training_set
from crackbench.inspection import corrections as edits
from crackbench.inspection.folder import TRAINING
from crackbench.inspection.inputs import Options, read_logo
from crackbench.inspection.page.photos import PhotoSummary, Shown, ViewedPhoto, key_of
from crackbench.inspection.page.tiles import MAX_LEVEL
from crackbench.io.files import printable
from crackbench.io.writing import replacing

OPEN_PHOTOS = 4
PROJECT = "project", "firm", "inspector", "date", "logo"  # the options that the page can change


class Session:
    """The photos and their edits. It follows the files that the survey is made from.

    Args:
        root: The survey's folder.
        surveying: Locks the folder and reads the survey, with some options changed.

    Attributes:
        photos: Each photo by its key, the most urgent first. Edits do not change the order.
        revision: Rises whenever something has changed that a tab shows.
        failure: Why the files that have changed cannot be read, if so.
    """

    def __init__(
        self, root: Path, surveying: Callable[[Options], AbstractContextManager[Surveying]]
    ) -> None:
        self.root, self._folder, self._surveying = root, SurveyFolder(root), surveying
        self._editing, self._opening, self._running = RLock(), Lock(), Lock()
        self.photos: dict[str, PhotoSummary] = {}
        self.revision, self._watched = 0, set[Path]()
        self._own_files = root / edits.EDITS, self._folder.state_file
        self._open = lru_cache(OPEN_PHOTOS)(lambda k: ViewedPhoto(self.run.surveyor, self._jobs[k]))
        self._read()

    def open(self, key: str) -> ViewedPhoto:
        """Return a photo. The last few stay open."""
        with self._opening:
            if key not in self._jobs:
                raise CrackbenchError("That photo has left the survey.")
            return self._open(key)

    def prepare(self, key: str, following: str) -> None:
        """Load what adding a crack takes, and the next photo, while the engineer looks at this."""
        with suppress(CrackbenchError):  # it is said when its turn comes
            edits.warm_up(self.open(key).file)
            self.open(following).tiles.encoded(MAX_LEVEL, 0, 0)

    def show(self, key: str) -> Shown:
        """Return a photo as it stands."""
        with self._editing:
            viewed = self.open(key)
            shown = viewed.after(self.run.entries()[viewed.job.known.id])
            self.photos[key] = PhotoSummary.of(shown.photo)
            return shown

    def edit(self, key: str, edit: edits.Edit) -> Shown:
        """Save an edit, unless it would do nothing. The outputs that it outdates are removed."""
        with self._editing:
            self.run.log.append([])
            shown = self.show(key).with_edit(edit)
            SurveyFolder(self.root).remove_outputs(shown.photo.name)
            self.run.log.append(shown.entries[-1:])
            # Again, for those that another thread or command has written meanwhile.
            SurveyFolder(self.root).remove_outputs(shown.photo.name)
            self._seen |= _stamps([self.root / edits.EDITS])
            self.photos[key], self.revision = PhotoSummary.of(shown.photo), self.revision + 1
            return shown

    def refresh(self) -> None:
        """Read the survey again if a table, a mask, a photo or its log has changed."""
        if not self._running.locked() and self._stamps() != self._seen:
            try:
                self._read()
            except (CrackbenchError, OSError) as error:
                self.failure, self.revision = str(error), self.revision + 1
                if isinstance(error.__cause__, TimeoutError):  # try until the folder's lock is free
                    self._seen.clear()

    def set_project(self, changes: Mapping[str, str], logo: bytes) -> None:
        """Remember the fields of ``PROJECT`` that were changed. ``logo`` is an image's file."""
        given: dict[str, Any] = {name: changes[name] for name in PROJECT if name in changes}
        if "logo" in given:
            given["logo"] = self._store_logo(logo) if logo else ""
        with self._surveyed(Options(**given)) as run:
            SurveyFolder(self.root).remove_outputs(spared=run.plan.inputs)

    def output(self, name: str) -> bytes:
        """Write all outputs, and return one of them."""
        with self._surveyed(Options()) as run:
            while True:
                revision = self.revision
                try:
                    run.write(SurveyFolder(self.root), move_edited=True)
                    return (self.root / name).read_bytes()
                except FileNotFoundError:
                    with self._editing:
                        if self.revision == revision:  # or else an edit has removed the file
                            raise

    def write_training_set(self) -> tuple[int, str]:
        """Write the reviewed photos in a new folder. Return how many, and how to train on it."""
        with self._surveyed(Options()) as run:
            folders = (self.root / TRAINING / f"set-{number}" for number in count(1))
            out = next(folder for folder in folders if not folder.exists())
            command = printable(training_command(run.plan.options, out))
            return len(write_training_set(run, out)), command

    def close(self) -> None:
        """Let go of the photos' files."""
        self._open.cache_clear()

    def _store_logo(self, image: bytes) -> str:
        with self._editing, replacing(path := self._folder.hidden / "logo.png") as draft:
            draft.write_bytes(image)
            try:
                draft.write_bytes(read_logo(str(draft)) or b"")
            except CrackbenchError as error:
                raise CrackbenchError("The logo is no image. Give a PNG or a JPEG.") from error
        return str(path)

    def _read(self) -> None:
        with self._surveyed(Options()):
            pass

    @contextmanager
    def _surveyed(self, given: Options) -> Iterator[Surveying]:
        """Yield the survey as its files now are, locked. Edits wait only while it is read."""
        with self._running, ExitStack() as stack:
            with self._editing:
                self._seen = self._stamps()
                run = stack.enter_context(self._surveying(given))
                run.save()
                self._take(run)
            yield run

    def _take(self, run: Surveying) -> None:
        inventory = run.records()
        if not inventory.photos:
            raise CrackbenchError(f"No photo was measured. {' '.join(inventory.failures.values())}")
        found = {
            key_of(photo.id, photo.pixels): PhotoSummary.of(photo) for photo in inventory.photos
        }
        ranked = sorted(found, key=lambda key: found[key].urgency, reverse=True)
        with self._opening:
            self.run, self.not_measured = run, len(inventory.not_measured)
            self._jobs = {key_of(job.known.id, job.contents.pixels): job for job in run.jobs}
            self._open.cache_clear()
        self.photos = {key: found[key] for key in (*self.photos, *ranked) if key in found}
        masks = (self._folder.part("mask", name) for name in run.plan.facts)
        self._watched = {*run.plan.inputs, *masks, *self._own_files}
        self._seen = self._stamps() | self._seen | _stamps(self._own_files)
        self.failure, self.revision = "", self.revision + 1

    def _stamps(self) -> dict[Path, tuple[int, int]]:
        return _stamps([*self._watched, *self.root.glob("*[Rr]eview*")])


def _stamps(paths: Iterable[Path]) -> dict[Path, tuple[int, int]]:
    """Return the time and the size of each file that exists."""
    stamps = {}
    for path in paths:
        with suppress(OSError):
            stamps[path] = (status := path.stat()).st_mtime_ns, status.st_size
    return stamps
