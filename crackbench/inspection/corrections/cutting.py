"""What each edit does to a photo's traces. They may be another model's than the engineer saw."""

from collections.abc import Callable, Container, Sequence
from itertools import pairwise

import numpy as np
from scipy.spatial import KDTree

from crackbench.arrays import Floats, Mask
from crackbench.inspection.corrections.courses import REACH_PX
from crackbench.inspection.corrections.polylines import tangents
from crackbench.inspection.tracing import Column, End, Place, Source, Trace
from crackbench.inspection.tracing.network import Network, PointIndex, divided

ALIGNED = 0.8  # the cosine above which a trace runs along a line, and does not cross it
CRUMB_PX = 12  # besides the width: so short a rest goes with what was taken
TIE_PX, TIE_WIDTHS = 1.5, 0.25  # a trace is the nearest to a line if no farther by their sum
TOUCH_POINTS = 2  # a trace with no more on a line only touches it, as after a split
JOIN_PX = 25  # by how much two models may disagree on where a crack stops

Parted = tuple[list[Trace], list[Trace]]
"""What stays, and what is taken."""


def along(traces: Sequence[Trace], lines: Sequence[Floats]) -> Parted:
    """Take what runs along some lines. What crosses them, or runs beside that, stays."""
    if not traces:
        return [], []
    points, ways = np.vstack(lines)[:, :2], np.vstack([tangents(line) for line in lines])
    outward = np.vstack([np.r_[-1, np.zeros(len(line) - 2), 1][:, None] for line in lines]) * ways
    at_end = np.convolve(outward.any(axis=1), np.ones(5))[2:-2] > 0  # or nearly
    tree, to_nearest = KDTree(points), PointIndex(traces).tree.query(points)[0]

    def taken(trace: Trace) -> Mask:
        widths = trace.table[:, Column.OUTLINE]
        gaps, at = tree.query(trace.points, distance_upper_bound=REACH_PX + widths.max() / 2)
        at = at.clip(max=len(points) - 1)
        near = gaps <= to_nearest[at] + TIE_PX + TIE_WIDTHS * widths
        near &= ((trace.points - points[at]) * outward[at]).sum(axis=1) <= 0.5
        if near.sum() <= min(TOUCH_POINTS, len(near) / 2):
            return np.zeros(len(near), bool)
        cosines = np.abs((tangents(trace.points) * ways[at]).sum(axis=1))
        for start, stop in _runs(near):
            if cosines[start:stop].mean() < ALIGNED and 2 * (stop - start) < len(near):
                near[start:stop] = False
        for start, stop in _runs(near):  # a branch sets out along the line, and then leaves it
            short = stop - start < CRUMB_PX + widths.max() and 2 * (stop - start) < len(near)
            inner = stop - 1 if start == 0 else start if stop == len(near) else None
            if short and inner is not None and not at_end[at[inner]]:
                near[start:stop] = False
        for start, stop in _runs(near) if near.any() else ():
            near[start:stop] |= stop - start < CRUMB_PX + widths.max()
        return np.asarray(near)

    return parted(traces, taken)


def inside(traces: Sequence[Trace], polygon: Floats) -> Parted:
    """Take what lies in a polygon."""
    return parted(traces, lambda trace: lie_in(trace.points, polygon))


def lie_in(points: Floats, polygon: Floats) -> Mask:
    """Return which of N × 2 points lie in a polygon."""
    (x, y), (x1, y1), (x2, y2) = points.T[..., None], polygon.T, np.roll(polygon, 1, 0).T
    left = ((x2 - x1) * (y - y1) > (y2 - y1) * (x - x1)) == (y2 > y1)
    return np.asarray((((y1 > y) != (y2 > y)) & left).sum(axis=1) % 2 == 1)


def attached(traces: Sequence[Trace], added: Trace) -> list[Trace]:
    """Return the traces and a new one, linked wherever an end of either touches the other."""
    if not traces:
        return [added]
    network, own, index = Network(traces), KDTree(added.points), PointIndex(traces)
    reach = REACH_PX + float(np.median(added.table[:, Column.OUTLINE]))
    touches = [(arm // 2, -(arm % 2) % len(traces[arm // 2].table)) for arm, *_ in network.nodes]
    touches += [index.nearest(added.points[end].tolist()) for end in (0, -1)]
    rows = np.array([traces[trace].table[at] for trace, at in touches])
    gaps, places = own.query(rows[:, :2])
    links: dict[int, list[int]] = {}  # by piece
    for touch in np.argsort(gaps, kind="stable").tolist():
        trace, at = touches[touch]
        is_parted = (
            at in (0, len(traces[trace].table) - 1) and traces[trace].ends[at > 0] is End.CUT
        )
        others = links.setdefault(int(network.piece_of[trace]), [])
        is_new = all(abs(places[touch] - places[other]) > 4 * reach for other in others)
        if gaps[touch] <= reach + rows[touch, Column.OUTLINE] / 2 and is_new and not is_parted:
            others.append(touch)
    pairs = [(touches[i], (len(traces), int(places[i]))) for own in links.values() for i in own]
    return linked([*traces, added], pairs)


def joined(traces: Sequence[Trace], one: Place, other: Place) -> list[Trace] | None:
    """Return the traces with those at two places linked, or nothing if either place has none."""
    if not traces:
        return None
    index, piece_of = PointIndex(traces), (network := Network(traces)).piece_of
    (first_gap, gap), (first, _) = index.tree.query([one, other])
    if max(first_gap, gap) > JOIN_PX:
        return None
    start = index.locate(first)
    # Where a crack was split, two ends lie in one place.
    stops = map(index.locate, index.tree.query_ball_point(other, gap + TIE_PX))
    apart = [stop for stop in stops if piece_of[stop[0]] != piece_of[start[0]]]
    if not apart:
        return list(traces)
    stop = min(apart, key=lambda at: float(np.hypot(*(traces[at[0]].points[at[1]] - other))))
    return linked(traces, [(_or_end(network, *start, (1,)), _or_end(network, *stop, (1,)))])


def split(traces: Sequence[Trace], place: Place) -> list[Trace] | None:
    """Return the traces parted at a place, or nothing if it has none."""
    if not traces:
        return None
    index, at = PointIndex(traces).nearest(place)
    row = traces[index].table[at]
    if np.hypot(*(row[:2] - place)) > REACH_PX + row[Column.OUTLINE]:
        return None
    point = _or_end(Network(traces), index, at, range(3, 2 * len(traces)))
    return divided(traces, [point], End.CUT)


def _or_end(network: Network, index: int, at: int, degrees: Container[int]) -> tuple[int, int]:
    """Return a point, or its trace's end if that is close and so many meet there: no stub stays."""
    table = network.traces[index].table
    side = int(2 * at >= len(table))
    end = side * (len(table) - 1)
    is_close = abs(end - at) < CRUMB_PX + table[at, Column.OUTLINE]
    return index, end if is_close and network.degree(2 * index + side) in degrees else at


def _runs(flags: Mask) -> list[list[int]]:
    """Return where each run of equal flags starts and stops."""
    changes = np.flatnonzero(np.diff(flags)) + 1
    return [list(run) for run in pairwise([0, *changes.tolist(), len(flags)])]


def parted(traces: Sequence[Trace], taken: Callable[[Trace], Mask], end: End = End.OPEN) -> Parted:
    """Take the points that a function picks. The new ends are of the kind given."""
    parts: Parted = [], []
    for trace in traces:
        flags = taken(trace)
        if not flags.any():
            parts[0].append(trace)
            continue
        for start, stop in _runs(flags):
            # What is taken reaches to the next point that stays, so that no length is lost.
            more = int(flags[start])
            first, last = max(0, start - more), min(len(flags) - 1, stop - 1 + more)
            if last > first:
                parts[more].append(trace.part(first, last, end))
    return parts


def linked(
    traces: Sequence[Trace],
    pairs: Sequence[tuple[tuple[int, int], tuple[int, int]]],
    source: Source = Source.DIRECTION,
) -> list[Trace]:
    """Return the traces with straight ones between pairs of points, each a trace and an index."""
    rows = [(traces[i].table[at], traces[j].table[to]) for (i, at), (j, to) in pairs]
    bridges = [Trace.between(start, stop, source) for start, stop in rows]
    parts = divided(traces, [point for pair in pairs for point in pair], End.OPEN)
    return parts + [bridge for bridge in bridges if bridge.length]


def without_loose_gaps(traces: Sequence[Trace]) -> list[Trace]:
    """Return the traces less the gaps that no longer lead to anything."""
    network, kept = Network(traces), []
    for index, trace in enumerate(traces):
        seen = np.flatnonzero(trace.table[:, Column.SOURCE] != Source.DIRECTION)
        loose = [network.degree(2 * index + side) == 1 for side in (0, 1)]
        if not any(loose):
            kept.append(trace)
        elif len(seen):
            first, last = seen[0] if loose[0] else 0, seen[-1] if loose[1] else len(trace.table) - 1
            if last > first:
                kept.append(trace.part(int(first), int(last), End.OPEN))
    return kept
