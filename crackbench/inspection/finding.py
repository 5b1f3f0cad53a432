"""The slow steps for one photo, a window at a time: its pixels' digest, its mask and its traces."""

import hashlib
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from crackbench.errors import CrackbenchError
from crackbench.inspection.calibration import Calibration
from crackbench.inspection.inputs import DrawnMask, SparseMask
from crackbench.inspection.quality import Coverage, Region, count_pixels, judge_regions
from crackbench.inspection.tracing import MARGIN_PX, Trace, connect_traces, trace_window
from crackbench.io.photo_files import PhotoFile
from crackbench.io.windows import Window, windows


class Traced(NamedTuple):
    """A photo's connected traces, and where it could show a crack."""

    traces: list[Trace]
    coverage: Coverage


def pixel_digest(file: PhotoFile) -> str:
    """Return the SHA-256 of a photo's size and upright colours."""
    digest = hashlib.sha256(repr(tuple(file.size)).encode())
    for window in (window for row in windows(file.size) for window in row):
        digest.update(np.ascontiguousarray(file.read(window.core).photo).data)
    return digest.hexdigest()


def mask_parts(mask: SparseMask) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
    """Return a mask's scores, columns and row starts."""
    return mask.data, mask.indices, mask.indptr


def mask_digest(mask: SparseMask) -> str:
    """Return a digest of where a mask has cracks."""
    places = b"".join(part.astype("<i8").tobytes() for part in mask_parts(mask)[1:])
    return hashlib.sha256(places).hexdigest()[:16]


def trace_photo(
    file: PhotoFile, mask: SparseMask, calibration: Calibration, *, has_scores: bool
) -> Traced:
    """Return a photo's traces.

    Raises:
        CrackbenchError: If it cannot be read, or its mask is noise.
    """

    def trace(window: Window) -> tuple[Sequence[Trace], NDArray[np.uint8], NDArray[np.int32]]:
        photo, valid = file.read(window.box)
        pixels, shown = count_pixels(valid[window.inner]), valid
        if not pixels.any():
            return [], np.full(pixels.shape, Region.NO_DATA, np.uint8), pixels
        for marker in calibration.markers:  # a model takes its dark cells for cracks
            shown = marker.blanked(shown, window.origin)
        if is_drawn := isinstance(file, DrawnMask):
            regions = np.full(pixels.shape, Region.SHARP, np.uint8)
        else:
            regions = judge_regions(photo[window.inner], shown[window.inner])
        scores = mask[window.box].toarray()
        traces = trace_window(
            scores,
            None if is_drawn else photo,
            scores if has_scores else None,
            valid=None if shown.all() else shown,
            origin=window.origin,
            core=None if window.box == window.core else window.inner,
        )
        return traces, regions, pixels

    rows = [list(map(trace, row)) for row in windows(file.size, MARGIN_PX)]
    regions = np.block([[part[1] for part in row] for row in rows])
    pixels = np.block([[part[2] for part in row] for row in rows])
    if not pixels.any():
        raise CrackbenchError("all of it is marked as no data")
    traces = connect_traces([trace for row in rows for part in row for trace in part[0]])
    return Traced(traces, Coverage.of(file.size, regions, pixels))
