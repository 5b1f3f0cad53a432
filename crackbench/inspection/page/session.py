"""A survey while it is reviewed: what all tabs share. It reads a photo only when it is shown."""

import hashlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from functools import lru_cache
from itertools import count
from pathlib import Path
from threading import Lock, RLock
from typing import Any

import numpy as np

from crackbench.arrays import Floats
from crackbench.errors import CrackbenchError
from crackbench.inspection import (
    Job,
    Photo,
    SurveyFolder,
    Surveying,
    training_command,
    write_training_set,
)
from crackbench.inspection import corrections as edits
from crackbench.inspection.arrangement import Group
from crackbench.inspection.corrections import stored_points
from crackbench.inspection.folder import TRAINING
from crackbench.inspection.inputs import Options, read_logo
from crackbench.inspection.maps import in_photos, photo_at
from crackbench.inspection.maps.links import MAX_ZOOM
from crackbench.inspection.page.photos import PhotoSummary, Shown, ViewedMap, ViewedPhoto, key_of
from crackbench.inspection.page.tiles import MAX_LEVEL
from crackbench.inspection.records import encode
from crackbench.io.files import printable
from crackbench.io.writing import replacing

OPEN_PHOTOS = 4
MIN_SPAN_PX = 20  # of the places by which two photos are joined
PROJECT = "project", "firm", "inspector", "date", "logo"  # the options that the page can change


class Session:
    """The photos and their edits. It follows the files that the survey is made from.

    Args:
        root: The survey's folder.
        surveying: Locks the folder and reads the survey, with some options changed.

    Attributes:
        photos: Each map and photo by its key, the most urgent first. Edits do not change the order.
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
        self._open_map = lru_cache(1)(lambda k: ViewedMap(self.run.surveyor, self._groups[k]))
        self._read()

    def open(self, key: str) -> ViewedPhoto | ViewedMap:
        """Return a photo or a map. The last few stay open."""
        with self._opening:
            if key in self._groups:
                return self._open_map(key)
        return self._photo(key)

    def prepare(self, key: str, following: str) -> None:
        """Load what adding a crack takes, and the next photo, while the engineer looks at this."""
        with suppress(CrackbenchError):  # it is said when its turn comes
            edits.warm_up(self.open(key).file)
            self.open(following).tiles.encoded(MAX_LEVEL, 0, 0)

    def show(self, key: str) -> Shown:
        """Return a photo or a map as it stands."""
        with self._editing:
            if isinstance(viewed := self.open(key), ViewedMap):
                own = self.run.own_entries()
                return viewed.showing(self._maps[key], [own[j.known.id] for j in viewed.group.jobs])
            shown = viewed.after(self.run.entries()[viewed.job.known.id])
            self._note(shown.photo)
            return shown

    def edit(self, key: str, *made: edits.Edit) -> list[edits.Entry]:
        """Save some edits of a photo or a map as one action, unless it would do nothing.

        The outputs that they outdate are removed. A map's edits are saved in its photos.
        """
        with self._editing:
            self.run.log.append([])
            return self._apply([part for each in made for part in self._in_photos(key, each)])

    def match(self, *sides: tuple[str, Sequence[edits.Place]]) -> list[edits.Entry]:
        """Join two photos or maps, given the key of each and the same places in both."""
        (key, ours), (other, theirs) = (self._in_one_photo(*side) for side in sides)
        if key == other or len(ours) != len(theirs):
            raise CrackbenchError("Click the same places, in the same order, in another photo.")
        shorter, longer = sorted(np.ptp(each, axis=0).max() for each in (ours, theirs))
        if shorter < max(MIN_SPAN_PX, longer / MAX_ZOOM):
            raise CrackbenchError("Those places are too close together. Click some far apart.")
        if self._jobs[key].facts.place != self._jobs[other].facts.place:
            raise CrackbenchError(
                "Those photos are of different elements. Change that in the table."
            )
        pixels = self._jobs[other].contents.pixels
        return self.edit(key, edits.Overlap(stored_points(ours), pixels, stored_points(theirs)))

    def take_apart(self, key: str, place: edits.Place) -> list[edits.Entry]:
        """Take a photo off its map: this one, or the one that shows a place of this map."""
        photo = self._in_one_photo(key, [place])[0]
        if self.photos[photo].counted:
            raise CrackbenchError("That photo is on no map.")
        standing = edits.in_force(self.run.log.entries)
        by_hand = (
            edits.Undo(entry.id)
            for entry in standing
            if isinstance(entry.edit, edits.Overlap)
            and self._jobs[photo].contents.pixels in (entry.pixels, entry.edit.pixels)
        )
        return self.edit(photo, edits.Apart(), *by_hand)

    def set_reviewed(self, key: str, *, reviewed: bool) -> list[edits.Entry]:
        """Mark a photo, or all photos of a map, or take the marks off."""
        with self._editing:
            group, made = self._groups.get(key), list[tuple[str, edits.Edit]]()
            for photo in map(_key, group.jobs) if group else [key]:
                marks = [e for e in self.show(photo).listed if isinstance(e.edit, edits.Reviewed)]
                if not reviewed:
                    made += [(photo, edits.Undo(entry.id)) for entry in marks]
                elif not self.photos[photo].reviewed:
                    made.append((photo, self._photo(photo).reviewed_mark()))
            self.run.log.append([])
            return self._apply(made) if made else []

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
        self._open_map.cache_clear()

    def _photo(self, key: str) -> ViewedPhoto:
        with self._opening:
            if key not in self._jobs:
                raise CrackbenchError("That photo has left the survey.")
            return self._open(key)

    def _in_photos(self, key: str, edit: edits.Edit) -> list[tuple[str, edits.Edit]]:
        """Return an edit as the photos take it. An undo belongs to the photo of what it undoes."""
        if isinstance(edit, edits.Undo):
            own = self.run.own_entries()
            holders = (
                k for k, j in self._jobs.items() if any(e.id == edit.of for e in own[j.known.id])
            )
            return [(next(holders, key), edit)]
        if group := self._groups.get(key):
            return [(_key(group.jobs[at]), part) for at, part in in_photos(group.layout, edit)]
        return [(key, edit)]

    def _in_one_photo(self, key: str, places: Sequence[edits.Place]) -> tuple[str, Floats]:
        points = np.array(places, float)
        if not (group := self._groups.get(key)):
            return _key(self._photo(key).job), points
        index = photo_at(group.layout, points)
        return _key(group.jobs[index]), group.layout.to_photo(index, points)

    def _apply(self, made: Sequence[tuple[str, edits.Edit]]) -> list[edits.Entry]:
        """Save those of some photos' edits that change anything."""
        entries, refusals = list[edits.Entry](), []
        for photo, edit in made:
            try:
                entries.append(self._photo(photo).with_edit(self.show(photo), edit).entries[-1])
            except CrackbenchError as error:
                refusals.append(error)
        if not entries:
            raise refusals[0] if refusals else CrackbenchError("No photo shows that place.")
        self._save(entries)
        return entries

    def _save(self, entries: Sequence[edits.Entry]) -> None:
        """Add entries to the log, and bring all that they bear on up to date."""
        before, pixels = self.run.arranged(), {entry.pixels for entry in entries}
        groups = [g for g in before.groups if any(j.contents.pixels in pixels for j in g.jobs)]
        jobs = [j for g in groups for j in g.jobs] or [
            j for j in before.jobs if j.contents.pixels in pixels
        ]
        if any(isinstance(entry.edit, edits.Exclude) for entry in entries):
            shared = self.run.entries(entries)
            for job in jobs:  # it may leave nothing of a neighbour
                self._photo(_key(job)).stage(shared[job.known.id])

        def remove_outputs() -> None:
            folder = SurveyFolder(self.root)  # with its ledger as it is now
            for job in jobs:
                folder.remove_outputs(job.source.name)

        remove_outputs()
        self.run.log.append(entries)
        remove_outputs()  # those that another thread or command has written meanwhile
        self._seen |= _stamps([self.root / edits.EDITS])
        if (after := self.run.arranged()) is not before and (before.groups or after.groups):
            self._take(self.run)
            return
        if groups:
            photos, maps = self.run.surveyed(jobs, groups)
            self._maps |= dict(zip(map(_map_key, groups), maps, strict=True))
            for record in (*photos, *maps):
                self._note(record)
        else:
            for job in jobs:
                self.show(_key(job))
        self.revision += 1

    def _note(self, record: Photo) -> None:
        """Keep a photo's or a map's row in the list."""
        key = next((k for k, each in self._maps.items() if each is record), None)
        summary = PhotoSummary.of(record, self._on_map.get(record.name, ""))
        self.photos[key or key_of(record.id, record.pixels)] = summary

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
        arranged = run.arranged()
        self._maps = dict(zip(map(_map_key, arranged.groups), inventory.maps, strict=True))
        self._on_map = {name: each.name for each in inventory.maps for name in each.photos}
        found = {key: PhotoSummary.of(each) for key, each in self._maps.items()} | {
            key_of(each.id, each.pixels): PhotoSummary.of(each, self._on_map.get(each.name, ""))
            for each in inventory.photos
        }
        ranked = sorted(found, key=lambda key: found[key].urgency, reverse=True)
        maps = [key for key in (*self.photos, *ranked) if key in self._maps]
        with self._opening:
            self.run, self.not_measured = run, len(inventory.not_measured)
            self._jobs = {_key(job): job for job in arranged.jobs}
            self._groups = {_map_key(group): group for group in arranged.groups}
            self.close()
        self.photos = {key: found[key] for key in (*maps, *self.photos, *ranked) if key in found}
        masks = (self._folder.part("mask", name) for name in run.plan.facts)
        self._watched = {*run.plan.inputs, *masks, *self._own_files}
        self._seen = self._stamps() | self._seen | _stamps(self._own_files)
        self.failure, self.revision = "", self.revision + 1

    def _stamps(self) -> dict[Path, tuple[int, int]]:
        return _stamps([*self._watched, *self.root.glob("*[Rr]eview*")])


def _key(job: Job) -> str:
    return key_of(job.known.id, job.contents.pixels)


def _map_key(group: Group) -> str:
    """Return a key that changes with what the map's picture shows."""
    shown = [job.contents.pixels for job in group.jobs], group.layout.matrices.round(6)
    return key_of(group.id, hashlib.sha256(encode(shown)).hexdigest())


def _stamps(paths: Iterable[Path]) -> dict[Path, tuple[int, int]]:
    """Return the time and the size of each file that exists."""
    stamps = {}
    for path in paths:
        with suppress(OSError):
            stamps[path] = (status := path.stat()).st_mtime_ns, status.st_size
    return stamps
