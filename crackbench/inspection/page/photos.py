"""A photo in the review: as a row of the list, while it is open, and after its edits."""

import math
from collections.abc import Sequence
from contextlib import closing
from functools import cache
from typing import NamedTuple

from msgspec import structs

from crackbench import arrays
from crackbench.errors import CrackbenchError
from crackbench.inspection import Job, OpenPhoto, Photo, Surveyor
from crackbench.inspection import corrections as edits
from crackbench.inspection.arrangement import Group
from crackbench.inspection.calibration import Scale
from crackbench.inspection.limits import Verdict
from crackbench.inspection.mapping import OpenMap
from crackbench.inspection.maps import on_map
from crackbench.inspection.outputs import words
from crackbench.inspection.page.tiles import SharedPhoto, Tiles
from crackbench.inspection.records import Map
from crackbench.io.files import printable
from crackbench.io.orthophotos import open_photo
from crackbench.io.windows import Box


def key_of(letters: str, pixels: str) -> str:
    """Return what stands for a photo in an address. A browser keeps its tiles under it."""
    return f"{letters}-{pixels[:12]}"


class PhotoSummary(NamedTuple):
    """What is kept in memory of every photo. ``lengths`` are by width class.

    Those of a photo that is on a map are not ``counted``, since the map's are.
    """

    name: str
    verdict: Verdict
    detail: str
    reviewed: bool
    unit: str
    lengths: list[float]
    urgency: tuple[object, ...]
    is_map: bool
    counted: bool

    @classmethod
    def of(cls, photo: Photo, on_map: str = "") -> "PhotoSummary":
        """Return the summary of a record, given the name of any map that it is on."""
        worst, doubtful = photo.worst(), sum(crack.doubtful for crack in photo.cracks)
        width = worst and words.widths(worst, photo.unit)[0]
        grown = sum(crack.has_grown and crack.is_certain for crack in photo.cracks)
        detail = words.joined(
            grown and f"{grown} new or grown",
            photo.verdict.value,
            width,
            doubtful and f"{doubtful} doubtful",
            on_map and f"on {on_map}",
        )
        lengths = [each["length"] for each in photo.totals["length_by_width"]]
        severity = photo.verdict.severity, bool(doubtful), worst.severity if worst else ()
        is_map, name = isinstance(photo, Map), printable(photo.name)
        urgency = is_map, not on_map, bool(grown), *severity
        about = photo.reviewed, photo.unit, lengths, urgency, is_map, not on_map
        return cls(name, photo.verdict, detail, *about)


class ViewedPhoto(OpenPhoto):
    """An open photo with its tiles, which any thread may read."""

    def __init__(self, surveyor: Surveyor, job: Job) -> None:
        opened = cache(lambda path: SharedPhoto(open_photo(path, surveyor.white)))
        super().__init__(surveyor, job, SharedPhoto(surveyor.opened(job.source)), opened)
        self.tiles, self.has_photo = Tiles(self.file), bool(job.source.photo)

    def after(self, entries: Sequence[edits.Entry]) -> "Shown":
        """Return it after its entries in the log."""
        standing = edits.in_force(entries)
        listed = [e for e in standing if not isinstance(e.edit, edits.Seen | edits.SetAside)]
        return Shown(self, self.record(entries), entries, listed, self.stage(entries).idle)

    def with_edit(self, shown: "Shown", edit: edits.Edit) -> "Shown":
        """Return it after one more edit, which is not yet saved."""
        replaced = (e.id for e in reversed(shown.listed) if _replaces(edit, e.edit))
        entry = edits.Entry.of(self.job.identity, edit, next(replaced, ""))
        after = self.after([*shown.entries, entry])
        if isinstance(edit, edits.Undo) and after.listed == shown.listed:
            raise CrackbenchError("That has been undone or replaced already.")
        # An idle edit adds a note, and a region that holds no surface is still listed.
        before = shown.photo
        effect = structs.replace(
            after.photo,
            notes=before.notes,
            input_notes=before.input_notes,
            excluded=before.excluded,
        )
        if effect == before and not isinstance(edit, edits.Undo | edits.Overlap | edits.Apart):
            raise CrackbenchError("That would change nothing, so it is not saved.")
        return after


class ViewedMap:
    """An open map with its tiles, which any thread may read."""

    has_photo = True

    def __init__(self, surveyor: Surveyor, group: Group) -> None:
        self.group, self._map = group, OpenMap(surveyor, group)
        self.file = SharedPhoto(closing(self._map))
        self.tiles = Tiles(self.file)

    def before(self, box: Box) -> arrays.Photo | None:
        """Return a window as the previous survey saw it, if it did."""
        return self.file.in_turn(self._map.before, box)

    def showing(self, record: Map, entries: Sequence[Sequence[edits.Entry]]) -> "Shown":
        """Return it with its record, given the entries that were made in each of its photos."""
        listed = [
            structs.replace(entry, edit=placed)
            for index, own in enumerate(entries)
            for entry in edits.in_force(own)
            if (placed := on_map(self.group.layout, index, entry.edit)) is not entry.edit
            or isinstance(placed, edits.Overlap)
        ]
        listed.sort(key=lambda entry: entry.at)
        return Shown(self, record, listed, listed, ())


class Shown(NamedTuple):
    """A photo after its entries. ``listed`` are in force, and ``idle`` edits found no crack."""

    viewed: ViewedPhoto | ViewedMap
    photo: Photo
    entries: Sequence[edits.Entry]
    listed: Sequence[edits.Entry]
    idle: Sequence[edits.Edit]

    @property
    def scale(self) -> Scale:
        """From px to the photo's unit."""
        return Scale(own.homography, own.source) if (own := self.photo.scale) else Scale.none()


def _replaces(new: edits.Edit, old: edits.Edit) -> bool:
    """Return whether an edit takes the place of an earlier one."""
    if isinstance(new, edits.Gauge | edits.Note) and isinstance(old, type(new)):
        # Notes beside each other both stand. A note that is edited keeps its place.
        return math.dist(new.place, old.place) < (edits.REACH_PX if type(new) is edits.Gauge else 1)
    return isinstance(new, edits.SetScale | edits.Reviewed | edits.Apart) and type(old) is type(new)
