"""A photo that is being measured or reviewed: its mask, its traces and its record."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from crackbench import arrays
from crackbench.errors import CrackbenchError
from crackbench.inference import LoadedModel
from crackbench.inspection import corrections as edits
from crackbench.inspection.assessment import assess, gone_stretch, scale_record
from crackbench.inspection.cache import Cache
from crackbench.inspection.calibration import Calibration, Camera, Scale, picked_scale
from crackbench.inspection.changes import Comparison, EarlierPhoto, Past, earlier_view, followed
from crackbench.inspection.corrections import Editor, Entry, Identity, Stage
from crackbench.inspection.finding import Traced, mask_digest, mask_parts, trace_photo
from crackbench.inspection.folder import KnownPhoto, Memory, SurveyFolder
from crackbench.inspection.inputs import Facts, MaskFinder, SparseMask, predicted_mask
from crackbench.inspection.numbering import numbered
from crackbench.inspection.planning import Source
from crackbench.inspection.records import Photo
from crackbench.inspection.sizes import Measured
from crackbench.inspection.verdicts import Judge
from crackbench.inspection.width_classes import WidthClasses
from crackbench.io.masks import check_same_size
from crackbench.io.photo_files import PhotoFile
from crackbench.io.windows import Box

OTHER_PIXELS = "It has no scale: the one that the survey remembers was given for another photo."


class Contents(NamedTuple):
    """What a photo's files hold. ``files`` has each one's digest, the photo's first."""

    files: list[str]
    pixels: str
    size: tuple[int, int]
    pages: int


@dataclass(frozen=True)
class Job:
    """One photo to survey.

    Attributes:
        scale: What its map or an earlier photo gives it, for want of its own.
        earlier: The previous survey's photos of its surface.
    """

    source: Source
    contents: Contents
    known: KnownPhoto
    facts: Facts
    scale: Scale | None = None
    earlier: tuple[EarlierPhoto, ...] = ()

    @property
    def identity(self) -> Identity:
        """What its edits know it by."""
        return Identity(self.source.name, self.contents.files[0], self.contents.pixels)

    def calibration(self, file: PhotoFile, camera: Camera) -> Calibration:
        """Return its own scale, as the options, the table or its file give it."""
        if self.known.refused_scale:
            return Calibration(Scale.none(), [OTHER_PIXELS])
        return self.facts.source.calibrate(file, camera)


@dataclass(frozen=True)
class Settings:
    """What the photos of one survey share. ``white`` is that level in photos of over 8 bits."""

    finder: LoadedModel | MaskFinder
    folder: SurveyFolder | None
    white: int | None
    margin_px: float | None
    width_classes: WidthClasses
    gps: bool
    past: Past | None = None

    @property
    def cache(self) -> Cache:
        """The survey's cache."""
        return Cache(self.folder.hidden / "cache" if self.folder else None)

    def recall(self, job: Job) -> Memory:
        """Return what the survey remembers of a photo."""
        return self.folder.recall(job.known) if self.folder else Memory()


class OpenPhoto:
    """A photo whose record is quick to work out again after an edit.

    ``opened`` opens an earlier photo, for as long as this one is in use.
    """

    def __init__(
        self, settings: Settings, job: Job, file: PhotoFile, opened: Callable[[Path], PhotoFile]
    ) -> None:
        self.job, self.file, self._settings, self.opened = job, file, settings, opened
        self._camera = Camera.of(job.source.path)
        self._editors: dict[edits.Paint | None, Editor] = {}

    @cached_property
    def found(self) -> SparseMask:
        """Its mask before any edit: the user's, or the model's."""
        finder, source, size = self._settings.finder, self.job.source, self.file.size
        if not isinstance(finder, LoadedModel):
            mask = finder.find(path := source.mask or source.path)
            check_same_size(path, mask.shape, source.path, size, "Give it at the photo's size.")
            return mask
        parts = self._settings.cache.memo(
            f"{self.job.known.id}.mask",
            (self.job.contents.pixels, self.job.contents.files[1], finder.key),
            tuple[NDArray[Any], NDArray[Any], NDArray[Any]],
            lambda: mask_parts(predicted_mask(finder, self.file)),
        )
        return sparse.csr_array(parts, shape=size)

    def mask(self, entries: Sequence[Entry]) -> SparseMask:
        """Return its mask, as last painted."""
        paint = last_edit(edits.Paint, entries)
        return edits.painted_mask(paint, self.found) if paint else self.found

    def editor(self, entries: Sequence[Entry]) -> Editor:
        """Return the editor that starts from its mask, as last painted."""
        if (paint := last_edit(edits.Paint, entries)) not in self._editors:
            start = Stage(*(found := self._traced(self.found, "traces")))
            if paint:
                traces = self._traced(mask := self.mask(entries), "painted").traces
                start = edits.painted_stage(traces, mask, found.traces, self.found, found.coverage)
            self._editors[paint] = Editor(start, self.file)
        return self._editors[paint]

    def stage(self, entries: Sequence[Entry]) -> Stage:
        """Return its traces after the previous survey's rejections and some entries."""
        applied = [entry.edit for entry in edits.in_force(entries)]
        if not self.job.earlier:
            return self.editor(entries).after(applied)
        stage = self.editor(entries).after([*self._comparison.rejections, *applied])
        return replace(stage, traces=self._comparison.annotated(stage.traces))

    def before(self, box: Box) -> arrays.Photo | None:
        """Return a window as the previous survey saw it, if it did."""
        return earlier_view(self.job.earlier, self.opened, np.eye(3), box)

    def reviewed_mark(self) -> edits.Reviewed:
        """Return the edit that says that the engineer has seen the cracks that were found."""
        return edits.Reviewed(mask_digest(self.found))

    def record(self, entries: Sequence[Entry], memory: Memory | None = None) -> Photo:
        """Return its record after some entries. The survey remembers the new cracks' numbers."""
        job, settings = self.job, self._settings
        applied = [entry.edit for entry in edits.in_force(entries)]
        stage, picked = self.stage(entries), last_edit(edits.SetScale, entries)
        scale, notes, _ = self._calibration
        if picked:
            scale, notes = picked_scale(picked.points, picked.lengths_mm, self.file.size), []
        elif job.scale and not scale.source:
            scale, notes = job.scale, []
        paint = last_edit(edits.Paint, entries)
        marks = {edit.mask for edit in applied if isinstance(edit, edits.Reviewed)}
        reviewed = bool(marks) and bool(paint or mask_digest(self.found) in marks)
        own = [entry.edit for entry in entries if entry.pixels in ("", job.contents.pixels)]
        notes = [*self.file.notes, *notes, *(_idle_note(e) for e in stage.idle if e in own)]
        if (past := settings.past) and not job.earlier:
            notes.append("It is not compared: no photo of the previous survey shows its surface.")
        if marks and not reviewed:
            notes.append("Its cracks were found anew after its review. The edits still apply.")
        advice = []
        if scale.file_factor > 1:
            advice.append("Check its scale. Two points of known distance settle it.")
        if job.facts.unlisted:
            advice.append("The table has no row for it, so the command's own options apply.")
        source = "corrected" if paint else "given" if job.source.mask else "model"
        about = self._about() | dict(
            scale=scale_record(scale, self.file.size, job.facts.scale_row, in_review=bool(picked)),
            mask_source=source if job.source.photo else "mask only",
            notes=list(filter(None, notes)),
            advice=advice,
            input_notes=[*filter(None, notes), *advice],
            reviewed=reviewed,
        )
        if past and job.earlier:
            gone = ((past.cracks[n - 1][0], line) for n, line in self._comparison.gone if n)
            about["gone"] = [gone_stretch(*each, scale) for each in gone]
            about["earlier"] = [each.record.name for each in job.earlier]
        memory = memory or settings.recall(job)
        before, has_photo = len(memory.cracks), bool(job.source.photo)
        judge = Judge(scale, stage.coverage, job.facts.limit, settings.margin_px, has_photo)
        known, letters = memory.cracks, job.known.id

        def name(standing: list[Measured], rejected: list[Measured]) -> list[list[Measured]]:
            after = past.numbers.get(letters, 0) if past else 0
            standing, rejected = numbered(known, letters, after, standing, rejected)
            return [followed(standing, past, scale.unit) if past else standing, rejected]

        photo = assess(about, judge, stage, applied, name, settings.width_classes)
        if settings.folder and len(memory.cracks) > before:
            settings.folder.remember(job.known, memory)
        return photo

    @cached_property
    def _calibration(self) -> Calibration:
        return self.job.calibration(self.file, self._camera)

    @cached_property
    def _comparison(self) -> Comparison:
        found = self.editor([]).after([]).traces
        return Comparison(self.file, self.job.earlier, self.opened, found)

    def _traced(self, mask: SparseMask, kind: str) -> Traced:
        job, calibration = self.job, self._calibration

        def trace() -> Traced:
            try:
                return trace_photo(self.file, mask, calibration, has_scores=not job.source.mask)
            except CrackbenchError as error:
                if str(path := job.source.path) in str(error):
                    raise
                raise CrackbenchError(f"{path} is not measured: {error}. Look at it.") from error

        photo = job.contents.pixels, job.contents.files[1], calibration.markers
        scores = mask_digest(mask), hashlib.sha256(mask.data).hexdigest(), bool(job.source.mask)
        return self._settings.cache.memo(f"{job.known.id}.{kind}", (photo, scores), Traced, trace)

    def _about(self) -> dict[str, Any]:
        job, (height, width) = self.job, self.file.size
        about = dict(id=job.known.id, **job.identity._asdict(), width_px=width, height_px=height)
        about |= dict(captured=self._camera.captured)
        about |= dict(structure=job.facts.structure, element=job.facts.element)
        if self._settings.gps:
            position = self._camera.position
            if place := self.file.georeference:
                about["georeference"] = place
                if (centre := place.degrees(np.divide([(width, height)], 2))) is not None:
                    position = centre[0, ::-1].round(7).tolist()
            about |= dict(zip(("latitude", "longitude"), position or (), strict=False))
        return about


def last_edit(kind: type[Any], entries: Sequence[Entry]) -> Any:
    """Return the last edit of a kind that is in force, if there is one."""
    own = [entry.edit for entry in edits.in_force(entries) if isinstance(entry.edit, kind)]
    return own[-1] if own else None


def _idle_note(edit: edits.Edit) -> str:
    match edit:
        case edits.Split((x, y)) | edits.Join(((x, y), _)) | edits.Add(((x, y, _), *_)):
            what = type(edit).__name__.lower()
            return f"The edit '{what}' at x {x:.0f}, y {y:.0f} changes nothing: no crack is there."
    return ""
