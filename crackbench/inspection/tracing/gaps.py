"""Short gaps in a crack, bridged where the ends point across them.

An end joins another that is close by, or farther off if each points at the other. An end that is
left over joins the side of another piece, if that is close and it points into it.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from crackbench.arrays import Floats
from crackbench.inspection.tracing.network import Arm, Network, PointIndex, divided, welded
from crackbench.inspection.tracing.trace import (
    CONE_DEGREES,
    Column,
    End,
    Source,
    Trace,
    degrees_between,
    unit,
)

CLOSE_PX, CLOSE_WIDTHS = 12, 3  # another end is close within their sum, and a side within the px
GAP_SHARE = 0.45  # of the shorter piece's length, which is the same from any distance
MAX_GAP_PX = 160


class _FreeEnd(NamedTuple):
    arm: Arm
    place: Floats
    heading: Floats
    close_px: float
    far_px: float

    def points_at(self, place: Floats) -> bool:
        return degrees_between(self.heading, unit(place - self.place)) <= CONE_DEGREES


class _Gap(NamedTuple):
    length_px: float
    arms: tuple[Arm, ...]  # the free ends that it uses up. It starts at the first.
    trace: int  # where it lands
    point: int


def bridged(traces: Sequence[Trace]) -> list[Trace]:
    """Return the traces run together across gaps, shortest first. No bridge closes a ring."""
    from scipy.cluster.hierarchy import DisjointSet

    network = Network(traces)
    ends, pieces = list(_free_ends(network)), DisjointSet(network.piece_of.tolist())
    used, landings, bridges = set[Arm](), [], []
    for _, arms, trace, point in sorted(_to_ends(network, ends)) + sorted(_to_sides(network, ends)):
        if used.isdisjoint(arms) and pieces.merge(*network.piece_of[[arms[0] // 2, trace]]):
            used.update(arms)
            landings.append((trace, point))
            rows = network.row(arms[0]), traces[trace].table[point]
            bridges.append(Trace.between(*rows, Source.DIRECTION))
    if not bridges:
        return list(traces)
    # Pieces that have been joined reach farther.
    return bridged(welded(divided(traces, landings, End.OPEN) + bridges))


def _free_ends(network: Network) -> Iterator[_FreeEnd]:
    for arm, *others in network.nodes:
        if others or network.end(arm) is End.CUT:
            continue
        trace, row = network.traces[arm // 2], network.row(arm)
        seen = trace.table[:, Column.SOURCE] != Source.DIRECTION
        close_px = CLOSE_PX + CLOSE_WIDTHS * float(np.median(trace.table[:, Column.OUTLINE]))
        # A speck reaches no farther than its own size, so specks do not make a crack.
        close_px = min(close_px, max(row[Column.EXTENT], trace.length * seen.mean()))
        far_px = min(MAX_GAP_PX, GAP_SHARE * trace.length * seen.mean())
        yield _FreeEnd(arm, row[:2], trace.heading(arm % 2)[1], close_px, far_px)


def _to_ends(network: Network, ends: Sequence[_FreeEnd]) -> Iterator[_Gap]:
    from scipy.spatial import KDTree

    tree = KDTree(np.reshape([end.place for end in ends], (-1, 2)))
    for one in ends:
        for other in (ends[i] for i in tree.query_ball_point(one.place, one.close_px + one.far_px)):
            gap_px, close_px = math.dist(one.place, other.place), min(one.close_px, other.close_px)
            is_close = gap_px <= close_px and one.heading @ other.heading < 0
            in_reach = gap_px <= max(close_px, min(one.far_px, other.far_px))
            if is_close or (in_reach and one.points_at(other.place) and other.points_at(one.place)):
                # Ends may overlap, so the bridge lands on the nearest point.
                offsets = network.traces[other.arm // 2].points - one.place
                point = int(np.hypot(*offsets.T).argmin())
                yield _Gap(gap_px, (one.arm, other.arm), other.arm // 2, point)


def _to_sides(network: Network, ends: Sequence[_FreeEnd]) -> Iterator[_Gap]:
    index = PointIndex(network.traces)
    for end in ends:
        near = np.array(index.tree.query_ball_point(end.place, end.close_px), np.intp)
        near = near[network.piece_of[index.traces_of(near)] != network.piece_of[end.arm // 2]]
        if not len(near):
            continue
        distances = np.hypot(*(index.tree.data[near] - end.place).T)
        gap_px, (trace, point) = distances.min(), index.locate(near[distances.argmin()])
        row = network.traces[trace].table[point]
        reach_px = min(row[Column.EXTENT], CLOSE_PX + row[Column.OUTLINE] / 2)
        # The nearest point of a parallel neighbour lies beside the end, and not ahead of it.
        if gap_px <= reach_px and end.points_at(row[:2]):
            yield _Gap(gap_px, (end.arm,), trace, point)
