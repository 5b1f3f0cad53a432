"""Traces as a graph, whose nodes are the places where they end."""

import heapq
import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import pairwise

import numpy as np

from crackbench.arrays import Floats
from crackbench.geometry.centreline import Indices
from crackbench.inspection.tracing.trace import Column, End, Trace, degrees_between, unit

SEAM_PX = 2.0  # besides the width: by how much two windows may disagree

Arm = int
"""One end of a trace: twice its index, plus 1 for the last end. ``arm ^ 1`` is the other end."""


class Network:
    """Which traces meet where.

    Attributes:
        nodes: The arms that meet at each node.
        node_of: Each arm's node.
    """

    def __init__(self, traces: Sequence[Trace]) -> None:
        self.traces = traces
        by_place: dict[object, list[Arm]] = defaultdict(list)
        for arm in range(2 * len(traces)):
            is_cut = self.end(arm) is End.CUT
            by_place[arm if is_cut else tuple(self.row(arm)[:2].tolist())].append(arm)
        self.nodes = list(by_place.values())
        self.node_of = {arm: node for node, arms in enumerate(self.nodes) for arm in arms}

    def row(self, arm: Arm) -> Floats:
        """Return what was measured at an arm's end."""
        return self.traces[arm // 2].row(arm % 2)

    def end(self, arm: Arm) -> End:
        """Return how an arm ends."""
        return self.traces[arm // 2].ends[arm % 2]

    def degree(self, arm: Arm) -> int:
        """Return how many arms meet where this one ends, itself included."""
        return len(self.nodes[self.node_of[arm]])

    def groups(self, links: Iterable[int]) -> Indices:
        """Return a number for each node, which is the same for those that these traces link."""
        from scipy.sparse import coo_array
        from scipy.sparse.csgraph import connected_components

        pairs = [(self.node_of[2 * link], self.node_of[2 * link + 1]) for link in links]
        ends = tuple(np.array(pairs, np.int32).reshape(-1, 2).T)
        graph = coo_array((np.ones(len(pairs)), ends), shape=(len(self.nodes),) * 2)
        return np.asarray(connected_components(graph, directed=False)[1], np.intp)

    @cached_property
    def piece_of(self) -> Indices:
        """For each trace, the number of the connected piece that it is part of."""
        indices = range(len(self.traces))
        return self.groups(indices)[[self.node_of[2 * index] for index in indices]]

    @cached_property
    def depths(self) -> list[float]:
        """For each arm, the longest way on from its node through it.

        A ring counts as open at its thinnest trace. Towards the middle of a piece it is infinite.
        """
        from scipy.cluster.hierarchy import DisjointSet

        depths, beyond = [math.inf] * len(self.node_of), [0.0] * len(self.nodes)
        left, linked = [set(arms) for arms in self.nodes], DisjointSet(range(len(self.nodes)))
        widths = [trace.table[:, Column.OUTLINE].mean() for trace in self.traces]
        for index in np.argsort(widths)[::-1].tolist():
            if not linked.merge(self.node_of[2 * index], self.node_of[2 * index + 1]):
                for arm in (2 * index, 2 * index + 1):
                    depths[arm] = self.traces[index].length
                    left[self.node_of[arm]].remove(arm)
        leaves = [(self.traces[a // 2].length, a ^ 1) for on in left if len(on) == 1 for a in on]
        heapq.heapify(leaves)
        while leaves:
            depth, arm = heapq.heappop(leaves)
            depths[arm], node = depth, self.node_of[arm]
            beyond[node] = max(beyond[node], depth)
            left[node].discard(arm)
            if len(left[node]) == 1:
                (last,) = left[node]
                heapq.heappush(leaves, (beyond[node] + self.traces[last // 2].length, last ^ 1))
        return depths

    def turn(self, one: Arm, other: Arm) -> float:
        """Return the degrees that a line turns through, in by one arm and out by another."""
        skip_px = max(self.row(arm)[Column.OUTLINE] for arm in (one, other)) / 2
        (start, way_in), (stop, way_back) = (
            self.traces[arm // 2].heading(arm % 2, skip_px) for arm in (one, other)
        )
        across = unit(stop - start)
        return degrees_between(way_in, across) + degrees_between(across, -way_back)

    def chains(self, pairs: Iterable[Sequence[Arm]]) -> list[tuple[int, Trace]]:
        """Return the traces run together through pairs of arms, each with one of its parts."""
        partner = {a: b for one, other in pairs for a, b in ((one, other), (other, one))}
        chains, used = [], set()
        # What no loose end leads to is a ring.
        for first in sorted(self.node_of, key=partner.__contains__):
            parts, arm = [], first
            while arm >= 0 and arm // 2 not in used:
                used.add(arm // 2)
                parts.append(self.traces[arm // 2].reversed() if arm % 2 else self.traces[arm // 2])
                arm = partner.get(arm ^ 1, -1)
            if parts:
                chains.append((first // 2, _run_together(parts)))
        return chains


def _run_together(parts: Sequence[Trace]) -> Trace:
    if len(parts) == 1:
        return parts[0]
    tables = [part.table for part in parts]
    for i, (before, after) in enumerate(pairwise(parts)):
        # One row stands for the shared point: the measured one, and none for a seam's.
        is_seam = before.ends[1] is after.ends[0] is End.SEAM
        keeps_later = after.table[0, Column.SOURCE] < before.table[-1, Column.SOURCE]
        tables[i] = tables[i][:-1] if is_seam or keeps_later else tables[i]
        tables[i + 1] = tables[i + 1][1:] if is_seam or not keeps_later else tables[i + 1]
    table = np.vstack(tables)
    table[1:-1, Column.TIP_RADIUS] = np.nan
    return Trace(table, (parts[0].ends[0], parts[-1].ends[1]))


def welded(traces: Sequence[Trace]) -> list[Trace]:
    """Return the traces with those run together that meet in twos, or at a seam."""
    from scipy.spatial import KDTree

    network = Network(traces)
    seams = [arm for arm in range(2 * len(traces)) if network.end(arm) is End.SEAM]
    rows = np.array([network.row(arm) for arm in seams]).reshape(-1, len(Column))
    near = KDTree(rows[:, :2]).query_ball_point(rows[:, :2], SEAM_PX + rows[:, Column.OUTLINE])
    pairs = pick_pairs(
        (math.dist(rows[i, :2], rows[j, :2]), seams[i], seams[j])
        for i, others in enumerate(near)
        for j in others
        if i != j
    )
    paired = {arm for pair in pairs for arm in pair}
    pairs += [(a[0], a[1]) for a in network.nodes if len(a) == 2 and paired.isdisjoint(a)]
    return [trace for _, trace in network.chains(pairs)]


def pick_pairs(candidates: Iterable[tuple[float, Arm, Arm]]) -> list[tuple[Arm, Arm]]:
    """Return pairs of arms, from the cheapest on, so that no arm is in two."""
    pairs, used = [], set[Arm]()
    for _, one, other in sorted(candidates):
        if used.isdisjoint((one, other)):
            pairs.append((one, other))
            used |= {one, other}
    return pairs


class PointIndex:
    """Finds the points of many traces by place."""

    def __init__(self, traces: Sequence[Trace]) -> None:
        from scipy.spatial import KDTree

        self.tree = KDTree(np.vstack([trace.points for trace in traces]), balanced_tree=False)
        self._starts = np.cumsum([0, *(len(trace.table) for trace in traces)])

    def traces_of(self, points: Indices) -> Indices:
        """Return the trace of each of the tree's points."""
        return self._starts.searchsorted(points, "right") - 1

    def locate(self, point: int) -> tuple[int, int]:
        """Return the trace of one of the tree's points, and the point's index in it."""
        trace = int(self._starts.searchsorted(point, "right")) - 1
        return trace, int(point - self._starts[trace])

    def nearest(self, place: Sequence[float]) -> tuple[int, int]:
        """Return the trace nearest to a place, and the index of its nearest point."""
        return self.locate(int(self.tree.query(place)[1]))


def divided(traces: Sequence[Trace], points: Iterable[tuple[int, int]], end: End) -> list[Trace]:
    """Return the traces divided at some points, each given as a trace and an index in it."""
    stops: dict[int, set[int]] = defaultdict(set)
    for index, point in points:
        stops[index].add(point)
    return [part for i, trace in enumerate(traces) for part in _parts(trace, i, stops, end)]


def _parts(trace: Trace, index: int, stops: Mapping[int, set[int]], end: End) -> list[Trace]:
    if index not in stops:
        return [trace]
    own, last = stops[index], len(trace.table) - 1
    ends = end if 0 in own else trace.ends[0], end if last in own else trace.ends[1]
    trace = Trace(trace.table, ends)
    return [trace.part(*span, end) for span in pairwise(sorted(own | {0, last}))]
