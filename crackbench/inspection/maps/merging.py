"""The traces of a map's photos as one network. Each stretch keeps what its own photo measured."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial import KDTree

from crackbench.arrays import Floats, Mask
from crackbench.inspection.calibration import Scale
from crackbench.inspection.corrections import Stage, cutting
from crackbench.inspection.corrections.polylines import tangents
from crackbench.inspection.maps.layout import Layout
from crackbench.inspection.quality import REGION_PX, Coverage, Region
from crackbench.inspection.tracing import Column, End, Source, Trace, group_traces
from crackbench.inspection.tracing.network import Network, PointIndex, pick_pairs

SAMPLES = 96  # along a photo's longer side, at most, for the area that the map shows
SIZES_ACROSS = [Column.WIDTH, Column.OUTLINE, Column.LOW, Column.HIGH, Column.AREA]
SIZES_ACROSS += [Column.WIDENING, Column.WIDENING_ERROR]


def merge_stages(layout: Layout, stages: Sequence[Stage]) -> Stage:
    """Return the map's stage, in its px, from those of its photos."""
    coverages = [stage.coverage for stage in stages]
    rejected = [[line for lines in stage.rejected for line in lines] for stage in stages]
    return Stage(
        merge_traces(layout, [stage.traces for stage in stages], coverages),
        _coverage(layout, coverages),
        tuple(group_traces(merge_traces(layout, rejected, coverages))),
    )


def merge_traces(
    layout: Layout, traces: Sequence[Sequence[Trace]], coverages: Sequence[Coverage]
) -> list[Trace]:
    """Return each photo's traces where it shows the surface best, linked across the seams.

    Where the next photo does not find a crack that reaches a seam, the first one's goes on.
    """
    kept: dict[int, list[Trace]] = {}
    spare: dict[int, list[Trace]] = {}
    for index in (index for index in layout.order.tolist() if traces[index]):
        placed = [_placed(trace, layout.matrices[index]) for trace in traces[index]]
        points = np.vstack([trace.points for trace in placed])
        is_own = layout.owners(points, coverages) == index
        if is_own.any():
            is_own &= ~_repeats(placed, _around(layout, index, kept), layout.slacks[index])
            kept[index], spare[index] = _cut(placed, is_own)
    for index, others in spare.items():
        if others:
            around = _around(layout, index, kept)
            left = _cut(others, ~_repeats(others, around, layout.slacks[index]))[0]
            foreign = [trace for trace in around if trace not in kept[index]]
            kept[index] += _continuing(left, kept[index], foreign, layout.slacks[index])
    return _stitched(kept, layout.slacks)


def _placed(trace: Trace, matrix: Floats) -> Trace:
    """Return a trace in the map's px. Where it leaves its photo, another may continue it."""
    plane, table = Scale(matrix, None), trace.table.copy()
    across = plane.across(trace.points, tangents(trace.points) + 1e-12)
    table[:, :2] = plane.apply(trace.points).round(3)
    table[:, SIZES_ACROSS] *= across[:, None]
    table[:, [Column.EXTENT, Column.TIP_RADIUS]] *= np.sqrt(plane.areas(trace.points))[:, None]
    table[:, Column.LOG_PIXEL] = np.log(across)
    return Trace(table, trace.ends)


def _around(layout: Layout, index: int, kept: dict[int, list[Trace]]) -> list[Trace]:
    return [trace for near in layout.near(layout.outlines[index]) for trace in kept.get(near, ())]


def _repeats(traces: Sequence[Trace], known: Sequence[Trace], slack_px: float) -> Mask:
    """Return which points of some traces run beside known ones, and not beyond their seams."""
    table = np.vstack([trace.table for trace in traces])
    if not known:
        return np.zeros(len(table), bool)
    gaps, at = PointIndex(known).tree.query(table[:, :2])
    at_seam = np.concatenate([_seam_ends(trace) for trace in known])
    return np.asarray((gaps <= _reach(table, slack_px)) & ~at_seam[at])


def _seam_ends(trace: Trace) -> Mask:
    flags = np.zeros(len(trace.table), bool)
    flags[[0, -1]] = [end is End.SEAM for end in trace.ends]
    return flags


def _reach(table: Floats, slack_px: float) -> Floats:
    """Return how far from each point another photo may put the same crack's centreline."""
    return np.asarray(
        slack_px + table[..., Column.OUTLINE] / 2 + np.exp(table[..., Column.LOG_PIXEL])
    )


def _cut(traces: Sequence[Trace], flags: Mask) -> tuple[list[Trace], list[Trace]]:
    """Return the parts whose points are flagged, and the others."""
    each = iter(np.split(flags, np.cumsum([len(trace.table) for trace in traces[:-1]])))
    return cutting.parted(traces, lambda _: ~next(each), End.SEAM)


def _seams(traces: Sequence[Trace]) -> list[tuple[int, int]]:
    """Return the trace and the point of each loose end at which a photo stops."""
    network = Network(traces)
    loose = (arms[0] for arms in network.nodes if len(arms) == 1)
    return [
        (arm // 2, -(arm % 2) % len(traces[arm // 2].table))
        for arm in loose
        if network.end(arm) is End.SEAM or network.row(arm)[Column.AT_EDGE]
    ]


def _continuing(
    left: Sequence[Trace], own: Sequence[Trace], foreign: Sequence[Trace], slack_px: float
) -> list[Trace]:
    """Return the pieces of what is left that start at a seam which no other photo continues."""
    rows = np.reshape([own[i].table[at] for i, at in _seams(own)], (-1, len(Column)))
    if foreign and len(rows):
        rows = rows[PointIndex(foreign).tree.query(rows[:, :2])[0] > 2 * _reach(rows, slack_px)]
    network, loose = Network(left), set(map(tuple, rows[:, :2].tolist()))
    starts = (arm for arm in range(2 * len(left)) if tuple(network.row(arm)[:2].tolist()) in loose)
    pieces = {network.piece_of[arm // 2] for arm in starts}
    return [trace for index, trace in enumerate(left) if network.piece_of[index] in pieces]


def _stitched(kept: dict[int, list[Trace]], slacks: Floats) -> list[Trace]:
    """Return all traces, with each loose end at a seam linked to another photo's trace."""
    traces = [trace for own in kept.values() for trace in own]
    photo_of = np.repeat(list(kept), [len(own) for own in kept.values()])
    if not (seams := _seams(traces)):
        return traces
    rows, owners = (
        np.array([traces[i].table[at] for i, at in seams]),
        photo_of[[i for i, _ in seams]],
    )
    reaches, index = 2 * _reach(rows, 0) + 2 * slacks[owners], PointIndex(traces)
    near = KDTree(rows[:, :2]).query_ball_point(rows[:, :2], reaches)
    pairs = pick_pairs(
        (float(np.hypot(*(rows[one] - rows[other])[:2])), one, other)
        for one, others in enumerate(near)
        for other in others
        if owners[one] != owners[other]
    )
    links = [(seams[one], seams[other]) for one, other in pairs]
    for seam in sorted({*range(len(seams))} - {each for pair in pairs for each in pair}):
        found = np.array(index.tree.query_ball_point(rows[seam, :2], reaches[seam]), int)
        if (found := found[photo_of[index.traces_of(found)] != owners[seam]]).size:
            nearest = found[np.hypot(*(index.tree.data[found] - rows[seam, :2]).T).argmin()]
            links.append((seams[seam], index.locate(nearest)))
    for trace, at in (point for link in links for point in link):
        traces[trace].table[at, [Column.AT_EDGE, Column.TIP_RADIUS]] = 0, np.nan
    return cutting.linked(traces, links, Source.MASK)


def _coverage(layout: Layout, coverages: Sequence[Coverage]) -> Coverage:
    """Return the map's regions. Each has the state that most of it has in its best photos."""
    shape = tuple(-(-side // REGION_PX) for side in layout.size)
    keys, areas = [], []
    for index, outline in enumerate(layout.outlines):
        step = int(
            np.clip(2 ** np.ceil(np.log2(np.ptp(outline, axis=0).max() / SAMPLES)), 1, REGION_PX)
        )
        spans = zip(outline.min(axis=0) // step, outline.max(axis=0) // step + 1, strict=True)
        cells = np.stack(np.meshgrid(*(np.arange(*span) for span in spans)), -1).reshape(-1, 2)
        points = (cells + 0.5) * step - 0.5
        points = points[layout.owners(points, coverages) == index]
        kinds = coverages[index].at(layout.to_photo(index, points))
        regions = (points[:, ::-1] // REGION_PX).astype(int).clip(0, np.subtract(shape, 1))
        keys.append(np.ravel_multi_index(tuple(regions.T), shape) * len(Region) + kinds)
        areas.append(np.full(len(points), step**2))
    found, key_of = np.unique(np.concatenate(keys), return_inverse=True)
    sums = np.bincount(key_of, np.concatenate(areas)).astype(np.int32)
    kinds, pixels = np.zeros(shape, np.uint8), np.zeros(shape, np.int32)
    rising = found[np.argsort(sums, kind="stable")]  # the last that is written stays
    kinds.flat[rising // len(Region)] = rising % len(Region)
    np.add.at(pixels.reshape(-1), found // len(Region), sums)
    return Coverage(layout.size, kinds, pixels)
