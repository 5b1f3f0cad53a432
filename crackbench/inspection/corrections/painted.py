"""A mask that was painted in another program: as an edit, and as what it adds and rejects."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from crackbench.arrays import Mask
from crackbench.errors import CrackbenchError
from crackbench.inspection.corrections import cutting
from crackbench.inspection.corrections.editor import Stage
from crackbench.inspection.corrections.edits import Paint
from crackbench.inspection.inputs import SparseMask
from crackbench.inspection.quality import Coverage
from crackbench.inspection.tracing import Column, Source, Trace, group_traces


def paint_of(mask: Mask) -> Paint:
    """Return the edit that gives a photo this mask."""
    changes = np.flatnonzero(np.diff(mask.ravel(), prepend=False))
    return Paint(tuple(np.diff(changes, prepend=0, append=mask.size).tolist()))


def painted_mask(paint: Paint, found: SparseMask) -> SparseMask:
    """Return a painted mask. It keeps the confidences of the mask that was found, if any."""
    if sum(paint.runs) != np.prod(found.shape):
        raise CrackbenchError("its painted mask has another size. Undo that on the review page")
    lengths = np.array(paint.runs[1::2], np.int64)
    places = np.arange(lengths.sum()) + np.cumsum(paint.runs[::2])[: len(lengths)].repeat(lengths)
    rows, columns = np.divmod(places, found.shape[1])
    scores = np.asarray(found[rows, columns] if places.size else [], np.uint8)
    return sparse.csr_array((np.where(scores, scores, np.uint8(255)), (rows, columns)), found.shape)


def painted_stage(
    traces: Sequence[Trace],
    mask: SparseMask,
    found_traces: Sequence[Trace],
    found: SparseMask,
    coverage: Coverage,
) -> Stage:
    """Return a painted mask's traces, with what it adds marked and what it erases rejected."""

    def only_on(one: SparseMask, other: SparseMask, trace: Trace) -> Mask:
        at = tuple(np.rint(trace.points[:, ::-1]).astype(int).clip(0, np.subtract(one.shape, 1)).T)
        return np.asarray((one[at] > 0) & (other[at] == 0))

    def marked(trace: Trace) -> Trace:
        table = trace.table.copy()
        table[only_on(mask, found, trace), Column.SOURCE] = Source.ADDED
        return Trace(table, trace.ends)

    def bridges_erased(trace: Trace) -> Mask:
        is_gap: Mask = trace.table[:, Column.SOURCE] == Source.DIRECTION
        return only_on(found, mask, trace) & is_gap

    kept = cutting.without_loose_gaps(cutting.parted(traces, bridges_erased)[0])
    erased = cutting.parted(found_traces, lambda trace: only_on(found, mask, trace))[1]
    long = (lines for lines in group_traces(erased) if lines[0].length > cutting.CRUMB_PX)
    return Stage(list(map(marked, kept)), coverage, tuple(long))
