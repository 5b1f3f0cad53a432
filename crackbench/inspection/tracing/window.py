"""The first stage: a window of a mask, with its photo, to traces. It needs no scale."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from crackbench.arrays import Floats, Mask, Photo
from crackbench.errors import CrackbenchError
from crackbench.geometry import CrackMask
from crackbench.geometry.centreline import Indices
from crackbench.inference import along_centreline
from crackbench.inspection.tracing.islands import without_islands
from crackbench.inspection.tracing.trace import Column, End, Trace, shares
from crackbench.inspection.widths import measure_widths

MARGIN_PX = 384
"""Round a window's core. With it, neighbours agree on their seam for cracks up to 150 px wide."""

MOST_PIECES_PER_MP = 2000
LEAST_NOISY_MP = 2.5  # a smaller window may hold as many pieces as one of this size
EDGE_PX = 2.0


def trace_window(
    mask: Mask,
    photo: Photo | None = None,
    confidence: NDArray[np.uint8] | None = None,
    *,
    valid: Mask | None = None,
    origin: tuple[int, int] = (0, 0),
    core: tuple[slice, slice] | None = None,
) -> list[Trace]:
    """Return the traces in a window's core, in the whole photo's px.

    The cores must tile the photo. A window reaches ``MARGIN_PX`` beyond its core, or to the
    photo's edge.

    Args:
        mask: Of the window, as are the next three.
        photo: Its grey levels give the widths.
        confidence: The model's at each pixel, from 0 to 255.
        valid: False where the photo has no data.
        origin: The row and the column of the window's first pixel in the whole photo.
        core: Rows and columns of the window. All of it unless given.

    Raises:
        CrackbenchError: With the cause alone, as a clause.
    """
    mask = np.not_equal(mask, 0) if valid is None else np.logical_and(mask, valid)
    if not mask.any():
        return []
    pieces = _numbered_pieces(mask)
    areas = np.bincount(pieces[mask])
    if len(areas) - 1 > MOST_PIECES_PER_MP * max(LEAST_NOISY_MP, mask.size / 1e6):
        raise CrackbenchError(
            f"it holds {len(areas) - 1:,} separate pieces in {mask.size / 1e6:.2g} MP, "
            "which is noise"
        )
    if (filled := without_islands(mask)).sum() > areas.sum():
        mask, pieces = filled, _numbered_pieces(filled)
        areas = np.bincount(pieces[mask])
    table, pixels, offsets = _centrelines(CrackMask(mask), photo)
    piece_of = pieces[tuple(pixels.T)].astype(np.intp)
    table[:, Column.EXTENT] = _extents(mask, pieces, len(areas))[piece_of]
    table[:, Column.CONFIDENCE] = np.nan
    if confidence is not None:
        table[:, Column.CONFIDENCE] = along_centreline(confidence, pixels, np.array(offsets)) / 255
    at_edge = _to_edge(mask.shape, valid, pixels) <= table[:, Column.OUTLINE] / 2 + EDGE_PX
    table[:, Column.AT_EDGE] = np.maximum(table[:, Column.AT_EDGE], at_edge)
    table[at_edge, Column.TIP_RADIUS] = np.nan
    lines = [table[start:stop] for start, stop in pairwise(offsets)]
    # A piece's pixels are shared out along its lines, since a blob is more than length by width.
    lengths = np.concatenate([shares(line[:, :2]) for line in lines])
    outlined = np.bincount(piece_of, lengths * table[:, Column.OUTLINE], len(areas)).clip(1e-9)
    table[:, Column.AREA] = table[:, Column.WIDTH] * (areas / outlined)[piece_of]
    table[:, :2] = (table[:, :2] + origin[::-1]).round(6)
    if core is None:
        return [Trace(line) for line in lines]
    spans = [part.indices(side)[:2] for part, side in zip(core, mask.shape, strict=True)]
    box = np.transpose(spans).astype(float)
    box[0, box[0] == 0], box[1, box[1] == mask.shape] = -np.inf, np.inf  # an apex may lie outside
    low, high = (box + origin)[:, ::-1] - 0.5
    return [trace for line in lines for trace in _clipped(line, low, high)]


def _centrelines(whole: CrackMask, photo: Photo | None) -> tuple[Floats, Indices, list[int]]:
    """Return the branches' rows, run on to where the crack stops; their pixels; their offsets."""
    from crackbench.geometry.widths import smooth_paths

    graph, ends = whole.centreline.graph, whole.centreline.ends
    lone = np.flatnonzero(graph.degrees == 0)
    paths = np.append(graph.paths, lone.repeat(2))
    offsets = np.append(graph.offsets, len(graph.paths) + 2 * np.arange(1, len(lone) + 1))
    dashes = graph.points[lone, None] + np.array([(0, -0.5), (0, 0.5)])
    points, outline = np.vstack([smooth_paths(graph), *dashes]), whole.widths[paths]
    # A junction has its widest branch's width, which is not that of the others.
    long = np.diff(offsets) > 2
    for end, inward in ((offsets[:-1][long], 1), (offsets[1:][long] - 1, -1)):
        outline[end] = outline[end + inward]
    table = np.zeros((len(paths), len(Column)))
    table[:, :2], table[:, Column.OUTLINE] = points[:, ::-1], outline
    table[:, Column.TIP_RADIUS] = np.nan
    sizes = measure_widths(photo, points, outline, offsets)
    table[:, [Column.WIDTH, Column.LOW, Column.HIGH]] = np.transpose(sizes)

    free = np.flatnonzero(graph.degrees[paths] == 1)
    is_first = np.isin(free, offsets)
    outward = table[free, :2] - table[np.where(is_first, free + 1, free - 1), :2]
    apexes = table[free]
    apexes[:, :2] += outward / 2 / np.hypot(*outward.T)[:, None]
    found = np.flatnonzero(np.isin(paths[free], ends.points))  # in the order of the ends
    apexes[found, :2], apexes[found, Column.AT_EDGE] = ends.apexes[:, ::-1], ends.leaves_photo
    apexes[found, Column.TIP_RADIUS] = np.where(ends.leaves_photo, np.nan, ends.radii)
    at = np.where(is_first, free, free + 1)
    pixels = graph.points[np.insert(paths, at, paths[free])]
    return np.insert(table, at, apexes, 0), pixels, (offsets + free.searchsorted(offsets)).tolist()


def _extents(mask: Mask, pieces: np.ndarray, count: int) -> Floats:
    """Return each piece's size. Unlike its skeleton's length, it never falls as a piece widens."""
    import cv2

    extents, image = np.zeros(count), np.ascontiguousarray(mask).view(np.uint8)
    for outline in cv2.findContours(image, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]:
        piece = pieces[outline[0, 0, 1], outline[0, 0, 0]]
        extents[piece] = max(extents[piece], 2 * cv2.minEnclosingCircle(outline)[1] + 1)
    return extents


def _numbered_pieces(mask: Mask) -> NDArray[np.int32]:
    """Return each pixel's piece, from 1 on, and 0 off the mask."""
    import cv2

    image = np.ascontiguousarray(mask).view(np.uint8)
    # This algorithm numbers them by their first pixels, whatever the number of threads.
    found = cv2.connectedComponentsWithAlgorithm(image, 8, cv2.CV_32S, cv2.CCL_WU)
    return np.asarray(found[1], np.int32)


def _to_edge(size: tuple[int, ...], valid: Mask | None, pixels: Indices) -> Floats:
    """Return how far pixels are from the window's outermost ones, or from those beside no data."""
    import cv2

    distances = np.minimum(pixels, np.subtract(size, 1) - pixels).min(axis=1).astype(float)
    if valid is None or valid.all():
        return np.asarray(distances)
    to_no_data = cv2.distanceTransform(valid.astype(np.uint8), cv2.DIST_L2, 5)
    return np.asarray(np.minimum(distances, to_no_data[tuple(pixels.T)] - 1))


def _clipped(table: Floats, low: Floats, high: Floats) -> Iterator[Trace]:
    """Yield a line's parts in a box. Each stops midway to the next point, as its neighbour does."""
    inside = ((table[:, :2] >= low) & (table[:, :2] < high)).all(axis=1)
    changes = np.flatnonzero(np.diff(inside, prepend=False, append=False))
    for start, stop in changes.reshape(-1, 2).tolist():
        seams = start > 0, stop < len(table)
        part = table[start - seams[0] : stop + seams[1]].copy()
        for end, inner in [(0, 1)] * seams[0] + [(-1, -2)] * seams[1]:
            part[end, :2] = (part[end, :2] + part[inner, :2]) / 2
            part[end, Column.TIP_RADIUS] = np.nan
        first, last = (End.SEAM if seam else End.OPEN for seam in seams)
        yield Trace(part, (first, last))
