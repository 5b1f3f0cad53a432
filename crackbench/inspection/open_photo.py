"""A photo that is being measured or reviewed: its mask, its traces and its record."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from crackbench.errors import CrackbenchError
from crackbench.inference import LoadedModel
from crackbench.inspection import corrections as edits
from crackbench.inspection.assessment import assess
from crackbench.inspection.cache import Cache
from crackbench.inspection.calibration import Calibration, Camera, Scale, picked_scale
from crackbench.inspection.corrections import Editor, Entry, Identity, Stage
from crackbench.inspection.finding import Traced, mask_digest, mask_parts, trace_photo
from crackbench.inspection.folder import KnownPhoto, Memory, SurveyFolder
from crackbench.inspection.inputs import Facts, MaskFinder, SparseMask, predicted_mask
from crackbench.inspection.planning import Source
from crackbench.inspection.records import Photo, PhotoScale, short
from crackbench.inspection.verdicts import Judge
from crackbench.inspection.width_classes import WidthClasses
from crackbench.io.masks import check_same_size
from crackbench.io.photo_files import PhotoFile

OTHER_PIXELS = "It has no scale: the one that the survey remembers was given for another photo."


class Contents(NamedTuple):
    """What a photo's files hold. ``files`` has each one's digest, the photo's first."""

    files: list[str]
    pixels: str
    size: tuple[int, int]
    pages: int


@dataclass(frozen=True)
class Job:
    """One photo to survey."""

    source: Source
    contents: Contents
    known: KnownPhoto
    facts: Facts

    @property
    def identity(self) -> Identity:
        """What its edits know it by."""
        return Identity(self.source.name, self.contents.files[0], self.contents.pixels)


@dataclass(frozen=True)
class Settings:
    """What the photos of one survey share. ``white`` is that level in photos of over 8 bits."""

    finder: LoadedModel | MaskFinder
    folder: SurveyFolder | None
    white: int | None
    margin_px: float | None
    width_classes: WidthClasses
    gps: bool

    @property
    def cache(self) -> Cache:
        """The survey's cache."""
        return Cache(self.folder.hidden / "cache" if self.folder else None)

    def recall(self, job: Job) -> Memory:
        """Return what the survey remembers of a photo."""
        return self.folder.recall(job.known) if self.folder else Memory()


class OpenPhoto:
    """A photo whose record is quick to work out again after an edit."""

    def __init__(self, settings: Settings, job: Job, file: PhotoFile) -> None:
        self.job, self.file, self._settings = job, file, settings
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
        paint = _last(edits.Paint, entries)
        return edits.painted_mask(paint, self.found) if paint else self.found

    def editor(self, entries: Sequence[Entry]) -> Editor:
        """Return the editor that starts from its mask, as last painted."""
        if (paint := _last(edits.Paint, entries)) not in self._editors:
            start = Stage(*(found := self._traced(self.found, "traces")))
            if paint:
                traces = self._traced(mask := self.mask(entries), "painted").traces
                start = edits.painted_stage(traces, mask, found.traces, self.found, found.coverage)
            self._editors[paint] = Editor(start, self.file)
        return self._editors[paint]

    def reviewed_mark(self) -> edits.Reviewed:
        """Return the edit that says that the engineer has seen the cracks that were found."""
        return edits.Reviewed(mask_digest(self.found))

    def record(self, entries: Sequence[Entry], memory: Memory | None = None) -> Photo:
        """Return its record after some entries. The survey remembers the new cracks' numbers."""
        job, settings = self.job, self._settings
        applied = [entry.edit for entry in edits.in_force(entries)]
        stage, picked = self.editor(entries).after(applied), _last(edits.SetScale, entries)
        scale, notes, _ = self._calibration
        if picked:
            scale, notes = picked_scale(picked.points, picked.lengths_mm, self.file.size), []
        paint = _last(edits.Paint, entries)
        marks = {edit.mask for edit in applied if isinstance(edit, edits.Reviewed)}
        reviewed = bool(marks) and bool(paint or mask_digest(self.found) in marks)
        notes = [*self.file.notes, *notes, *map(_idle_note, stage.idle)]
        if marks and not reviewed:
            notes.append("Its cracks were found anew after its review. The edits still apply.")
        advice = []
        if scale.file_factor > 1:
            advice.append("Check its scale. Two points of known distance settle it.")
        if job.facts.unlisted:
            advice.append("The table has no row for it, so the command's own options apply.")
        source = "corrected" if paint else "given" if job.source.mask else "model"
        about = self._about() | dict(
            scale=self._scale_record(scale, in_review=bool(picked)),
            mask_source=source if job.source.photo else "mask only",
            notes=list(filter(None, notes)),
            advice=advice,
            reviewed=reviewed,
        )
        memory = memory or settings.recall(job)
        before, has_photo = len(memory.cracks), bool(job.source.photo)
        judge = Judge(scale, stage.coverage, job.facts.limit, settings.margin_px, has_photo)
        photo = assess(about, judge, stage, applied, memory.cracks, settings.width_classes)
        if settings.folder and len(memory.cracks) > before:
            settings.folder.remember(job.known, memory)
        return photo

    @cached_property
    def _calibration(self) -> Calibration:
        if self.job.known.refused_scale:
            return Calibration(Scale.none(), [OTHER_PIXELS])
        return self.job.facts.source.calibrate(self.file, self._camera)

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

    def _scale_record(self, scale: Scale, *, in_review: bool) -> PhotoScale | None:
        if not scale.source:
            return None
        return PhotoScale(
            source=scale.source,
            table_row=None if in_review else self.job.facts.scale_row,
            set_in_review=in_review,
            mm_per_px=short(scale.coarsest(self.file.size)),
            uncertainty=short(scale.uncertainty),
            homography=scale.matrix,
        )


def _last(kind: type[Any], entries: Sequence[Entry]) -> Any:
    """Return the last edit of a kind that is in force, if there is one."""
    own = [entry.edit for entry in edits.in_force(entries) if isinstance(entry.edit, kind)]
    return own[-1] if own else None


def _idle_note(edit: edits.Edit) -> str:
    match edit:
        case edits.Split((x, y)) | edits.Join(((x, y), _)) | edits.Add(((x, y, _), *_)):
            what = type(edit).__name__.lower()
            return f"The edit '{what}' at x {x:.0f}, y {y:.0f} changes nothing: no crack is there."
    return ""
