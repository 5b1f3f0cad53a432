"""A photo in the review: as a row of the list, while it is open, and after its edits."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from msgspec import structs

from crackbench.errors import CrackbenchError
from crackbench.inspection import Job, OpenPhoto, Photo, Surveyor
from crackbench.inspection import corrections as edits
from crackbench.inspection.calibration import Scale
from crackbench.inspection.limits import Verdict
from crackbench.inspection.outputs import words
from crackbench.inspection.page.tiles import SharedPhoto, Tiles
from crackbench.io.files import printable


def key_of(letters: str, pixels: str) -> str:
    """Return what stands for a photo in an address. A browser keeps its tiles under it."""
    return f"{letters}-{pixels[:12]}"


class PhotoSummary(NamedTuple):
    """What is kept in memory of every photo. ``lengths`` are by width class."""

    name: str
    verdict: Verdict
    detail: str
    reviewed: bool
    unit: str
    lengths: list[float]
    urgency: tuple[object, ...]

    @classmethod
    def of(cls, photo: Photo) -> "PhotoSummary":
        """Return the summary of a record."""
        worst, doubtful = photo.worst(), sum(crack.doubtful for crack in photo.cracks)
        width = worst and words.widths(worst, photo.unit)[0]
        detail = words.joined(photo.verdict.value, width, doubtful and f"{doubtful} doubtful")
        lengths = [each["length"] for each in photo.totals["length_by_width"]]
        urgency = photo.verdict.severity, bool(doubtful), worst.severity if worst else ()
        name = printable(photo.name)
        return cls(name, photo.verdict, detail, photo.reviewed, photo.unit, lengths, urgency)


class ViewedPhoto(OpenPhoto):
    """An open photo with its tiles, which any thread may read."""

    def __init__(self, surveyor: Surveyor, job: Job) -> None:
        super().__init__(surveyor, job, SharedPhoto(surveyor.opened(job.source)))
        self.tiles = Tiles(self.file)

    def after(self, entries: Sequence[edits.Entry]) -> "Shown":
        """Return it after its entries in the log."""
        standing = edits.in_force(entries)
        listed = [e for e in standing if not isinstance(e.edit, edits.Seen | edits.SetAside)]
        idle = self.editor(entries).after([entry.edit for entry in listed]).idle
        return Shown(self, self.record(entries), entries, listed, idle)


class Shown(NamedTuple):
    """A photo after its entries. ``listed`` are in force, and ``idle`` edits found no crack."""

    viewed: ViewedPhoto
    photo: Photo
    entries: Sequence[edits.Entry]
    listed: Sequence[edits.Entry]
    idle: Sequence[edits.Edit]

    @property
    def scale(self) -> Scale:
        """From px to the photo's unit."""
        return Scale(own.homography, own.source) if (own := self.photo.scale) else Scale.none()

    def with_edit(self, edit: edits.Edit) -> "Shown":
        """Return the photo after one more edit, which is not yet saved."""
        replaced = (e.id for e in reversed(self.listed) if _replaces(edit, e.edit))
        entry = edits.Entry.of(self.viewed.job.identity, edit, next(replaced, ""))
        after = self.viewed.after([*self.entries, entry])
        if isinstance(edit, edits.Undo) and after.listed == self.listed:
            raise CrackbenchError("That has been undone or replaced already.")
        # An idle edit adds a note, and a region that holds no surface is still listed.
        effect = structs.replace(after.photo, notes=self.photo.notes, excluded=self.photo.excluded)
        if effect == self.photo and not isinstance(edit, edits.Undo):
            raise CrackbenchError("That would change nothing, so it is not saved.")
        return after


def _replaces(new: edits.Edit, old: edits.Edit) -> bool:
    """Return whether an edit takes the place of an earlier one."""
    if isinstance(new, edits.Gauge | edits.Note) and isinstance(old, type(new)):
        # Notes beside each other both stand. A note that is edited keeps its place.
        return math.dist(new.place, old.place) < (edits.REACH_PX if type(new) is edits.Gauge else 1)
    return isinstance(new, edits.SetScale | edits.Reviewed) and type(old) is type(new)
