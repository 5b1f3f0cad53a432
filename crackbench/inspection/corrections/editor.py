"""A photo's traces after the edits that change them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from crackbench.arrays import Floats
from crackbench.errors import CrackbenchError
from crackbench.inspection.calibration import Scale
from crackbench.inspection.corrections import cutting
from crackbench.inspection.corrections.added import added_trace
from crackbench.inspection.corrections.edits import Add, Edit, Exclude, Join, Reject, Split
from crackbench.inspection.corrections.polylines import resampled
from crackbench.inspection.quality import LEAST_DATA, REGION_PX, Coverage, Region
from crackbench.inspection.sizes import Measured, measured
from crackbench.inspection.tracing import Trace, group_traces
from crackbench.io.photo_files import PhotoFile

MAX_SAMPLES = 4096  # along a photo's side, for the area that is excluded


@dataclass(frozen=True)
class Stage:
    """The traces after some edits.

    Attributes:
        rejected: Each rejected crack's lines.
        idle: The edits that found no crack at their place.
        sizes: The cracks that were last measured, by their scale and traces. All stages share it.
    """

    traces: Sequence[Trace]
    coverage: Coverage
    rejected: tuple[list[Trace], ...] = ()
    excluded: tuple[Floats, ...] = ()
    idle: tuple[Edit, ...] = ()
    sizes: dict[object, Measured] = field(default_factory=dict)

    def cracks(self, scale: Scale) -> tuple[list[Measured], list[Measured]]:
        """Return the cracks that stand and those that were rejected. Only new ones take time."""
        earlier = self.sizes.copy()
        self.sizes.clear()

        def crack(lines: list[Trace]) -> Measured:
            key = scale.unit, scale.matrix.tobytes(), *(line.table.tobytes() for line in lines)
            return self.sizes.setdefault(key, earlier.get(key) or measured(lines, scale))

        return list(map(crack, group_traces(self.traces))), list(map(crack, self.rejected))


class Editor:
    """Applies edits to one photo. It starts again only from the first edit that has changed."""

    def __init__(self, start: Stage, file: PhotoFile) -> None:
        self._file, self._edits, self._stages = file, list[Edit](), [start]

    def after(self, edits: Sequence[Edit]) -> Stage:
        """Return the stage after some edits."""
        own = [edit for edit in edits if isinstance(edit, Reject | Add | Join | Split | Exclude)]
        while self._edits != own[: len(self._edits)]:
            del self._edits[-1], self._stages[-1]
        for edit in own[len(self._edits) :]:
            stage = self._applied(self._stages[-1], edit)
            self._stages.append(replace(stage, traces=cutting.without_loose_gaps(stage.traces)))
            self._edits.append(edit)
        return self._stages[-1]

    def _applied(self, stage: Stage, edit: Edit) -> Stage:
        traces = None
        match edit:
            case Reject(lines):
                kept, taken = cutting.along(stage.traces, [resampled(np.array(x)) for x in lines])
                if taken:
                    rejected = (*stage.rejected, *group_traces(taken))
                    return replace(stage, traces=kept, rejected=rejected)
            case Exclude(corners):
                excluded = (*stage.excluded, np.array(corners))
                coverage = _less(self._stages[0].coverage, excluded)
                kept = cutting.inside(stage.traces, excluded[-1])[0]
                return replace(stage, traces=kept, coverage=coverage, excluded=excluded)
            case Add(line):
                traces = self._with_added(stage, resampled(np.array(line)))
            case Join(places):
                traces = cutting.joined(stage.traces, *places)
            case Split(place):
                traces = cutting.split(stage.traces, place)
        return replace(stage, traces=traces) if traces else replace(stage, idle=(*stage.idle, edit))

    def _with_added(self, stage: Stage, line: Floats) -> list[Trace]:
        kept, replaced = cutting.along(stage.traces, [line])
        parts = [added_trace(self._file, line, replaced)]
        for polygon in stage.excluded:
            parts = cutting.inside(parts, polygon)[0]
        for part in (part for part in parts if part.length):
            kept = cutting.attached(kept, part)
        return kept if parts else []


def _less(coverage: Coverage, polygons: Sequence[Floats]) -> Coverage:
    """Return a photo's coverage with no data in some polygons."""
    import cv2

    rows, columns = coverage.pixels.shape
    side = int(np.clip(MAX_SAMPLES // max(rows, columns), 1, REGION_PX))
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
