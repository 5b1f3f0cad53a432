"""From a photo and its mask to measured cracks, a window at a time."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from crackbench.errors import CrackbenchError
from crackbench.inspection.calibration import Calibration
from crackbench.inspection.inputs import DrawnMask, SparseMask
from crackbench.inspection.quality import Coverage, Region, count_pixels, judge_regions
from crackbench.inspection.tracing import MARGIN_PX, Trace, trace_window
from crackbench.io.photo_files import PhotoFile
from crackbench.io.windows import Window, windows


class Traced(NamedTuple):
    """What is slow to learn of a photo. ``number_cracks`` makes cracks of the traces."""

    traces: list[Trace]
    coverage: Coverage


def trace_photo(
    file: PhotoFile, mask: SparseMask, calibration: Calibration, *, has_scores: bool
) -> Traced:
    """Return a photo's traces, and where it could show a crack.

    Raises:
        CrackbenchError: If it cannot be read, or its mask is noise.
    """
    traces: list[Trace] = []
    regions: list[list[NDArray[np.uint8]]] = []
    pixels: list[list[NDArray[np.int32]]] = []
    for row in windows(file.size, MARGIN_PX):
        parts = [_trace(file, mask, window, calibration, has_scores) for window in row]
        traces += [trace for part in parts for trace in part[0]]
        regions.append([part[1] for part in parts])
        pixels.append([part[2] for part in parts])
    coverage = Coverage.of(file.size, np.block(regions), np.block(pixels))
    if not coverage.pixels.any():
        raise CrackbenchError("all of it is marked as no data")
    return Traced(traces, coverage)


def _trace(
    file: PhotoFile, mask: SparseMask, window: Window, calibration: Calibration, has_scores: bool
) -> tuple[Sequence[Trace], NDArray[np.uint8], NDArray[np.int32]]:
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
    if not (is_whole := bool(shown.all())):
        scores *= shown
    traces = trace_window(
        scores,
        None if is_drawn else photo,
        scores if has_scores else None,
        valid=None if is_whole else shown,
        origin=window.origin,
        core=None if window.box == window.core else window.inner,
    )
    return traces, regions, pixels
