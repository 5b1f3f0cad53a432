"""One photo, from its files and its entries in the log to its record and its drawings."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import cached_property
from threading import Lock
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from crackbench.errors import CrackbenchError
from crackbench.inference import LoadedModel
from crackbench.inspection import corrections as edits
from crackbench.inspection.assessment import assess
from crackbench.inspection.cache import Cache
from crackbench.inspection.calibration import (
    Calibration,
    Camera,
    Scale,
    picked_scale,
    unused_scales,
)
from crackbench.inspection.corrections import Editor, Entry, Identity, Stage
from crackbench.inspection.finding import Traced, mask_digest, mask_parts, pixel_digest, trace_photo
from crackbench.inspection.folder import KnownPhoto, Memory, SurveyFolder
from crackbench.inspection.inputs import (
    DrawnMask,
    Facts,
    MaskFinder,
    SparseMask,
    mask_pieces,
    predicted_mask,
)
from crackbench.inspection.outputs import PARTS, draw
from crackbench.inspection.planning import Source
from crackbench.inspection.records import Photo, PhotoScale, encode, from_builtins, short
from crackbench.inspection.verdicts import Judge
from crackbench.inspection.width_classes import WidthClasses
from crackbench.io.files import reading
from crackbench.io.ledger import file_digest
from crackbench.io.masks import check_same_size
from crackbench.io.orthophotos import georeference_of, mask_file, open_photo
from crackbench.io.photo_files import PhotoFile
from crackbench.io.windows import is_large, windows, write_grey_png
from crackbench.io.writing import draft_in, replacing

_ONE_LARGE_PHOTO = Lock()  # at a time, however many cores there are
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
class Surveyor:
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

    def identify(self, source: Source) -> Contents:
        """Return what a photo's files hold. It is decoded only if one of them is new."""

        def decoded() -> tuple[str, tuple[int, int], int]:
            with self.opened(source) as file:
                return pixel_digest(file), file.size, file.pages

        paths = [
            source.path,
            mask_file(source.path),
            *(mask_pieces(source.mask) if source.mask else ()),
        ]
        with reading(source.path, "an image"):
            files = [file_digest(path) if path else "" for path in paths]
        inputs = files[:2], self.white if source.photo else self.finder.key
        kind: Any = tuple[str, tuple[int, int], int]
        return Contents(files, *self.cache.memo(f"{files[0]}.pixels", inputs, kind, decoded))

    @contextmanager
    def opened(self, source: Source) -> Iterator[PhotoFile]:
        """Open a photo, or what stands in for it."""
        if isinstance(self.finder, MaskFinder) and not source.photo:
            drawn = DrawnMask(self.finder.find(source.path))
            drawn.georeference = georeference_of(source.path)
            yield drawn
        else:
            with open_photo(source.path, self.white) as file:
                yield file

    def survey(self, job: Job, entries: Sequence[Entry], *, drawn: bool) -> Photo:
        """Return a photo's record. If it is to be ``drawn``, write its own files."""
        memory, cache, name = self.recall(job), self.cache, job.known.id
        settings = self.finder.key, self.margin_px, self.width_classes, self.gps
        own = job.source.name, job.contents, job.known, job.facts, unused_scales(job.source.path)
        inputs = settings, own, entries, memory.cracks  # numbering adds to the last in place
        record = cache.get(f"{name}.record", inputs, bytes)
        files = cache.get(f"{name}.drawings", inputs, dict[str, bytes]) if drawn else {}
        if record and files is not None:
            photo = from_builtins(json.loads(record), Photo)
        else:
            alone = _ONE_LARGE_PHOTO if is_large(job.contents.size) else nullcontext()
            with alone, self.opened(job.source) as file:
                photo = (opened := OpenPhoto(self, job, file)).record(entries, memory)
                cache.put(f"{name}.record", inputs, encode(photo))
                if drawn:
                    files = draw(photo, file) | opened.mask_png(entries)
                    cache.put(f"{name}.drawings", inputs, files)
                    cache.put(f"{name}.figures", None, {k: files[k] for k in files.keys() - PARTS})
        if self.folder and files:
            self._write(self.folder, job, files)
        return photo

    def figures(self, photo: Photo) -> dict[str, bytes]:
        """Return what the report needs of a photo that this run has drawn."""
        return self.cache.get(f"{photo.id}.figures", None, dict[str, bytes]) or {}

    def recall(self, job: Job) -> Memory:
        """Return what the survey remembers of a photo."""
        return self.folder.recall(job.known) if self.folder else Memory()

    def _write(self, folder: SurveyFolder, job: Job, files: dict[str, bytes]) -> None:
        name = job.source.name
        for kind in files.keys() & PARTS:
            folder.ledger.put(folder.part(kind, name), [files[kind]])
        # One that is there has been painted since the run began, and the next run imports it.
        if "mask" in files and not (path := folder.part("mask", name)).exists():
            written = name, hashlib.sha256(files["mask"]).hexdigest()
            folder.remember(job.known, Memory(folder.recall(job.known).cracks, written))
            with replacing(path, durable=False) as draft:
                draft.write_bytes(files["mask"])


class OpenPhoto:
    """A photo whose record is quick to work out again after an edit."""

    def __init__(self, surveyor: Surveyor, job: Job, file: PhotoFile) -> None:
        self.job, self.file, self._surveyor = job, file, surveyor
        self._camera = Camera.of(job.source.path)
        self._editors: dict[edits.Paint | None, Editor] = {}

    @cached_property
    def found(self) -> SparseMask:
        """Its mask before any edit: the user's, or the model's."""
        finder, source, size = self._surveyor.finder, self.job.source, self.file.size
        if isinstance(finder, MaskFinder):
            mask, fix = (
                finder.find(path := source.mask or source.path),
                "Give it at the photo's size.",
            )
            check_same_size(path, mask.shape, source.path, size, fix)
            return mask
        parts = self._surveyor.cache.memo(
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

    def mask_png(self, entries: Sequence[Entry]) -> dict[str, bytes]:
        """Return the mask's file under the key ``mask``, unless the user has their own."""
        if self.job.source.mask or not (folder := self._surveyor.folder):
            return {}
        mask = self.mask(entries)
        cores = (window.core for row in windows(mask.shape) for window in row)
        parts = ((core, np.sign(mask[core].toarray()) * np.uint8(255)) for core in cores)
        with draft_in(folder.hidden) as draft:
            write_grey_png(draft, mask.shape, parts)
            return {"mask": draft.read_bytes()}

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
        job, surveyor = self.job, self._surveyor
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
        advice = ["Check its scale. Two points of known distance settle it."] * (
            scale.file_factor > 1
        )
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
        memory = memory or surveyor.recall(job)
        before, has_photo = len(memory.cracks), bool(job.source.photo)
        judge = Judge(scale, stage.coverage, job.facts.limit, surveyor.margin_px, has_photo)
        photo = assess(about, judge, stage, applied, memory.cracks, surveyor.width_classes)
        if surveyor.folder and len(memory.cracks) > before:
            surveyor.folder.remember(job.known, memory)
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
        return self._surveyor.cache.memo(f"{job.known.id}.{kind}", (photo, scores), Traced, trace)

    def _about(self) -> dict[str, Any]:
        job, (height, width) = self.job, self.file.size
        about = dict(id=job.known.id, **job.identity._asdict(), width_px=width, height_px=height)
        about |= dict(captured=self._camera.captured)
        about |= dict(structure=job.facts.structure, element=job.facts.element)
        if self._surveyor.gps:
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
