"""A photo's survey after its edits. The command and the review page both get it here."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from crackbench.arrays import Floats
from crackbench.errors import CrackbenchError
from crackbench.inspection.calibration import Camera, Scale, ScaleSource
from crackbench.inspection.corrections import cutting
from crackbench.inspection.corrections.added import added_trace
from crackbench.inspection.corrections.log import EDITS, Entry, in_force
from crackbench.inspection.corrections.polylines import resampled
from crackbench.inspection.corrections.records import (
    Add,
    Edit,
    Exclude,
    Gauge,
    Join,
    Note,
    Reject,
    Reviewed,
    SetScale,
    Split,
)
from crackbench.inspection.cracks import Crack, Ranked, numbered, ranked_crack
from crackbench.inspection.gauged import with_gauged
from crackbench.inspection.inputs import REACH_PX, Review
from crackbench.inspection.inputs.sheets import Row
from crackbench.inspection.outputs import Snapshot
from crackbench.inspection.photo_survey import PhotoSurvey
from crackbench.inspection.quality import LEAST_DATA, REGION_PX, Coverage, Region
from crackbench.inspection.quantities import WidthClasses
from crackbench.inspection.remarks import Corrections, PlacedNote
from crackbench.inspection.tracing import Place, Trace, group_traces
from crackbench.io.files import count
from crackbench.io.photo_files import PhotoFile

MOST_SAMPLES = 4096  # along a photo's side, for the area that is excluded
_NO_ROW = Row(Path(EDITS), 0, {})


@dataclass(frozen=True)
class _Stage:
    """The traces after some edits."""

    traces: Sequence[Trace]
    coverage: Coverage
    rejected: tuple[list[Trace], ...] = ()
    excluded: tuple[Floats, ...] = ()
    remarks: tuple[str, ...] = ()


class Editor:
    """Applies edits to one photo. It works out again only what the last of them changed."""

    def __init__(self, snapshot: Snapshot, file: PhotoFile, width_classes: WidthClasses) -> None:
        self._snapshot, self._file, self._classes = snapshot, file, width_classes
        self._edits: list[Edit] = []
        self._stages = [_Stage(snapshot.traces, snapshot.survey.coverage)]
        self._cracks: dict[tuple[bytes, ...], Ranked] = {}

    def survey(self, entries: Sequence[Entry]) -> PhotoSurvey:
        """Return the photo's cracks and verdicts, given all its entries."""
        before, standing = self._snapshot.survey, in_force(entries)
        edits = [entry.edit for entry in standing if entry.sha256 == before.sha256]
        stage = self._stage(
            [e for e in edits if isinstance(e, Reject | Add | Join | Split | Exclude)]
        )
        scales = [edit for edit in edits if isinstance(edit, SetScale)]
        scale = self._scale(scales[-1]) if scales else before.scale
        cracks = self._numbered(stage, scale)
        remarks = [*before.remarks, *stage.remarks]
        remarks += [] if scales else self._snapshot.scale_remarks
        if outdated := len(standing) - len(edits):
            remarks.append(f"Left out: {count(outdated, 'edit')} of an earlier photo of this name.")
        marks = {edit.mask for edit in edits if isinstance(edit, Reviewed)}
        if marks and self._snapshot.mask_digest not in marks:
            remarks.append("Its cracks were found anew after its review. The edits still apply.")
        edits, rows, set_aside = _counted(edits, before.reviews, stage.excluded, cracks)
        cracks = with_gauged(cracks, [*rows, *_words(edits, ())[0]], scale, before.size)
        reviews, notes = _words(edits, cracks)
        return replace(
            before,
            scale=scale,
            coverage=stage.coverage,
            measured=cracks,
            reviews=[*rows, *reviews],
            remarks=remarks,
            width_classes=self._classes.in_unit(scale.unit),
            facts=replace(before.facts, scale_row=None) if scales else before.facts,
            corrections=Corrections(
                reviewed=self._snapshot.mask_digest in marks,
                has_scale=bool(scales),
                excluded=stage.excluded,
                notes=[*notes, *set_aside],
            ),
        )

    def _stage(self, edits: list[Edit]) -> _Stage:
        while self._edits != edits[: len(self._edits)]:
            del self._edits[-1], self._stages[-1]
        for edit in edits[len(self._edits) :]:
            stage = self._applied(self._stages[-1], edit)
            self._stages.append(replace(stage, traces=cutting.without_loose_gaps(stage.traces)))
            self._edits.append(edit)
        return self._stages[-1]

    def _applied(self, stage: _Stage, edit: Edit) -> _Stage:
        match edit:
            case Reject(lines):
                kept, taken = cutting.along(stage.traces, [resampled(np.array(x)) for x in lines])
                return replace(stage, traces=kept, rejected=(*stage.rejected, *group_traces(taken)))
            case Add(line):
                return replace(stage, traces=self._with_added(stage, resampled(np.array(line))))
            case Exclude(corners):
                excluded = (*stage.excluded, np.array(corners))
                coverage = _less(self._stages[0].coverage, excluded)
                kept = cutting.inside(stage.traces, excluded[-1])[0]
                return replace(stage, traces=kept, coverage=coverage, excluded=excluded)
            case Join(places):
                return _changed(stage, cutting.joined(stage.traces, *places), "join", places[0])
            case Split(place):
                return _changed(stage, cutting.split(stage.traces, place), "split", place)
        return stage

    def _with_added(self, stage: _Stage, line: Floats) -> list[Trace]:
        if self._snapshot.survey.mask_source == "mask only":
            raise CrackbenchError("A crack is added in its photo, and this survey has only masks.")
        kept, replaced = cutting.along(stage.traces, [line])
        parts = [added_trace(self._file, line, replaced)]
        for polygon in stage.excluded:
            parts = cutting.inside(parts, polygon)[0]
        for part in (part for part in parts if part.length):
            kept = cutting.attached(kept, part)
        return kept

    def _scale(self, edit: SetScale) -> Scale:
        numbers = [*np.ravel(edit.points).tolist(), *edit.lengths_mm]
        source = (
            ScaleSource.of(corners=numbers) if edit.points[2:] else ScaleSource.of(None, numbers)
        )
        scale, notes, _ = source.calibrate(self._file, Camera(self._file.size, {}, {}))
        if not scale.source:
            raise CrackbenchError(" ".join(notes))
        return scale

    def _numbered(self, stage: _Stage, scale: Scale) -> list[Crack]:
        known, self._cracks = self._cracks, {}

        def ranked(lines: Sequence[Trace], *, rejected: bool) -> Ranked:
            parts = scale.matrix, np.array(rejected), *(line.table for line in lines)
            key = (scale.unit.encode(), *(part.tobytes() for part in parts))
            self._cracks[key] = known.get(key) or ranked_crack(lines, scale, rejected=rejected)
            return self._cracks[key]

        standing = [ranked(lines, rejected=False) for lines in group_traces(stage.traces)]
        return numbered(standing + [ranked(lines, rejected=True) for lines in stage.rejected])


def _changed(stage: _Stage, traces: list[Trace] | None, noun: str, place: Place) -> _Stage:
    if traces is not None:
        return replace(stage, traces=traces)
    remark = f"The {noun} at x {place[0]:.0f}, y {place[1]:.0f} is left out: no crack is there."
    return replace(stage, remarks=(*stage.remarks, remark))


def _counted(
    edits: Sequence[Edit], rows: Sequence[Review], excluded: Sequence[Floats], cracks: list[Crack]
) -> tuple[list[Edit], list[Review], list[PlacedNote]]:
    """Return the edits and the table's rows less the overruled readings, and those as notes.

    A reading is overruled in an excluded region, or if its crack was rejected after it.
    """
    notes = []

    def is_overruled(review: Review, later: Sequence[Edit]) -> bool:
        if review.outdated or not (review.reading and review.place):
            return False
        place = np.array([review.place])
        lines = (np.array(x) for edit in later if isinstance(edit, Reject) for x in edit.lines)
        if any(cutting.lie_in(place, polygon)[0] for polygon in excluded):
            cause = "it is in an excluded region"
        elif not _has_crack(review.place, cracks) and any(
            np.hypot(*(resampled(line) - place).T).min() <= REACH_PX for line in lines
        ):
            cause = "its crack was rejected"
        else:
            return False
        text = f"The reading of {review.reading} mm is not counted: {cause}."
        notes.append(PlacedNote(*review.place, text))
        return True

    rows = [replace(row, gauge_mm=None) if is_overruled(row, ()) else row for row in rows]
    kept = [
        edit
        for number, edit in enumerate(edits)
        if not (isinstance(edit, Gauge) and is_overruled(_reading(edit), edits[number:]))
    ]
    return kept, rows, notes


def _reading(gauge: Gauge) -> Review:
    return Review(_NO_ROW, None, gauge.place, None, False, gauge.mm, "", gauge.bound)


def _has_crack(place: Place, cracks: Sequence[Crack]) -> bool:
    return any(crack.distance_to(*place) <= REACH_PX for crack in cracks if not crack.rejected)


def _words(edits: Sequence[Edit], cracks: Sequence[Crack]) -> tuple[list[Review], list[PlacedNote]]:
    """Return the readings and the notes on cracks, and apart from them the notes on the photo."""
    reviews, notes = [], []
    for edit in edits:
        if isinstance(edit, Gauge):
            reviews.append(_reading(edit))
        elif isinstance(edit, Note):
            if _has_crack(edit.place, cracks):
                reviews.append(Review(_NO_ROW, None, edit.place, None, False, None, edit.text))
            else:
                notes.append(PlacedNote(*edit.place, edit.text))
    return reviews, notes


def _less(coverage: Coverage, polygons: Sequence[Floats]) -> Coverage:
    """Return a photo's coverage with no data in some polygons."""
    import cv2

    rows, columns = coverage.pixels.shape
    side = int(np.clip(MOST_SAMPLES // max(rows, columns), 1, REGION_PX))
    zoom, samples = side / REGION_PX, np.zeros((rows * side, columns * side), np.uint8)
    samples[: int(np.ceil(coverage.size[0] * zoom)), : int(np.ceil(coverage.size[1] * zoom))] = 1
    whole = samples.reshape(rows, side, columns, side).sum(axis=(1, 3))
    for polygon in polygons:
        cv2.fillPoly(samples, [np.rint((polygon + 0.5) * zoom - 0.5).astype(np.int32)], (0,))
    left = samples.reshape(rows, side, columns, side).sum(axis=(1, 3)) / whole
    pixels = np.rint(coverage.pixels * left).astype(np.int32)
    if not pixels.any():
        raise CrackbenchError("All of the photo is excluded. Take it out of the survey instead.")
    regions = np.where(left < LEAST_DATA, np.uint8(Region.NO_DATA), coverage.regions)
    return Coverage(coverage.size, regions, pixels)
