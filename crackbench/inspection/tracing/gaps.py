"""Short gaps in a crack, bridged where the ends point across them."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from crackbench.arrays import Floats
from crackbench.inspection.tracing.network import (
    Arm,
    Network,
    PointIndex,
    divided,
    pick_pairs,
    welded,
)
from crackbench.inspection.tracing.trace import Column, End, Source, Trace, degrees_between, unit

GAP_PX, GAP_WIDTHS = 24, 4  # their sum is the longest gap between short pieces
# Between long pieces it is this share of the shorter one, which is the same from any distance.
LONG_GAP_SHARE, LONG_STEP_SHARE, LONG_PIECE_PX = 0.45, 0.1, 360
GAP_SHARE = 0.6  # of the length of the longer piece: specks do not make a crack of themselves
FRAGMENT_LENGTHS = 3  # of the shorter piece: a speck farther off is in line by chance
SIDE_SHARE = 0.4  # of the longest gap, for a branch that stops short of its crack's side
CONE_DEGREES = 35  # to each side of an end's direction
SLACK_PX = 2.0  # besides half the width: by how much an end may be beside its line
MOST_TURN_DEGREES = 75
# A crack often stops and goes on just beside, within the sum of these, and at a sharper turn.
STEP_PX, STEP_WIDTHS, MOST_STEP_DEGREES = 12, 1.5, 110
LEAST_SIDE_DEGREES = 35  # at less, a crack runs beside its neighbour and not into it
DIRECTED_PX, DIRECTED_WIDTHS = 8, 2  # a piece shorter than their sum has no direction
ROUNDS = 3  # pieces that have been joined reach farther

Point = tuple[int, int]  # a trace, and an index in it
Link = tuple[Arm, Point]


class _FreeEnd(NamedTuple):
    arm: Arm
    place: Floats
    heading: Floats | None
    width: float
    piece: int
    length: float  # of its piece, without the gaps
    line: float  # the same, but a twig of a network has little more than its own
    reach: float  # to a piece of any length

    def sees(self, offsets: Floats) -> np.ndarray:
        """Return whether places at these offsets from it lie ahead."""
        if self.heading is None:
            return np.ones(offsets.shape[:-1], bool)
        ahead, aside = offsets @ self.heading, offsets @ (self.heading[::-1] * (1, -1))
        slack = SLACK_PX + self.width / 2
        cone = slack + math.tan(math.radians(CONE_DEGREES)) * ahead.clip(0)
        return np.asarray((ahead > -slack) & (np.abs(aside) <= cone))


def bridged(traces: Sequence[Trace]) -> list[Trace]:
    """Return the traces run together across gaps: from end to end, or from an end to a side."""
    for _ in range(ROUNDS):
        count, traces = len(traces), _with_bridges(traces)
        if len(traces) == count:
            break
        traces = welded(traces)
    return list(traces)


def _with_bridges(traces: Sequence[Trace]) -> list[Trace]:
    network = Network(traces)
    ends = _free_ends(network)
    by_arm = {end.arm: end for end in ends}
    pairs = _facing(ends)
    links = [(one, _landing(network, by_arm[one], by_arm[other])) for one, other in pairs]
    paired = {arm for pair in pairs for arm in pair}
    links += _sides(network, [end for end in ends if end.arm not in paired], links)
    bridges = [
        Trace.between(network.row(arm), traces[index].table[at], Source.DIRECTION)
        for arm, (index, at) in links
    ]
    return divided(traces, [point for _, point in links], End.OPEN) + bridges


def _free_ends(network: Network) -> list[_FreeEnd]:
    seen = [
        t.length * np.mean(t.table[:, Column.SOURCE] != Source.DIRECTION) for t in network.traces
    ]
    lengths = np.bincount(network.piece_of, seen)
    ends = []
    for arm in (arms[0] for arms in network.nodes if len(arms) == 1):
        trace, row = network.traces[arm // 2], network.row(arm)
        if network.end(arm) is End.CUT:
            continue
        # A mask tapers to its end, so the crack's width is that a little way in.
        inner = trace.table[trace.inside(arm % 2, GAP_PX), Column.OUTLINE]
        width, piece = max(row[Column.OUTLINE], inner), int(network.piece_of[arm // 2])
        length = max(lengths[piece], row[Column.EXTENT])
        is_directed = length >= DIRECTED_PX + DIRECTED_WIDTHS * width
        heading = trace.heading(arm % 2)[1] if is_directed else None
        reach = min(GAP_PX + GAP_WIDTHS * width, GAP_SHARE * length)
        reach += 0 if is_directed else width  # a blob's skeleton ends far inside it
        line = min(length, 2 * seen[arm // 2], LONG_PIECE_PX)
        ends.append(_FreeEnd(arm, row[:2], heading, width, piece, length, line, reach))
    return ends


def _facing(ends: Sequence[_FreeEnd]) -> list[tuple[Arm, Arm]]:
    """Return the pairs of ends that point at each other."""
    from scipy.spatial import KDTree

    places = np.array([end.place for end in ends]).reshape(-1, 2)
    reaches = [max(end.reach, LONG_GAP_SHARE * end.line) for end in ends]
    near = KDTree(places).query_ball_point(places, np.array(reaches))
    return pick_pairs(
        (cost, one.arm, ends[index].arm)
        for one, others in zip(ends, near, strict=True)
        for index in others
        if (cost := _cost(one, ends[index])) is not None
    )


def _cost(one: _FreeEnd, other: _FreeEnd) -> float | None:
    """Return a gap's length, more for a turn, or nothing if the ends are not of one crack."""
    gap = other.place - one.place
    distance, shorter = math.hypot(*gap), min(one.length, other.length)
    # Two ends of one piece would close a ring, which takes more than a general direction.
    long = 0 if one.piece == other.piece else min(one.line, other.line)
    reach = min(max(one.reach, LONG_GAP_SHARE * long), SLACK_PX + FRAGMENT_LENGTHS * shorter)
    if one.arm // 2 == other.arm // 2 or distance > reach:
        return None
    way_in = unit(gap) if one.heading is None else one.heading
    way_out = way_in if other.heading is None else -other.heading
    turn = degrees_between(way_in, way_out)
    step = max(STEP_PX + STEP_WIDTHS * max(one.width, other.width), LONG_STEP_SHARE * long)
    ahead = float(gap @ way_in)
    is_in_line = one.sees(gap) and other.sees(-gap) and turn <= MOST_TURN_DEGREES
    is_step = distance <= step and turn <= MOST_STEP_DEGREES
    overlaps = -shorter / 2 < ahead < 0 and distance**2 - ahead**2 <= step**2
    if is_in_line or is_step or (overlaps and turn <= CONE_DEGREES):
        return distance * (1 + (turn + degrees_between(way_in, unit(gap))) / 90)
    return None


def _landing(network: Network, one: _FreeEnd, other: _FreeEnd) -> Point:
    """Return where a gap meets the other end's trace: at that end, unless the two overlap."""
    trace, side = network.traces[other.arm // 2], other.arm % 2
    at = side * (len(trace.table) - 1)
    if other.heading is not None and (behind := (other.place - one.place) @ other.heading) > 0:
        at = trace.inside(side, float(behind))
    return other.arm // 2, at


def _sides(network: Network, ends: Sequence[_FreeEnd], links: Sequence[Link]) -> list[Link]:
    """Return the ends that point at the side of a piece which no link leads them to as yet."""
    from scipy.cluster.hierarchy import DisjointSet

    index, candidates = PointIndex(network.traces), []
    for end in ends:
        near = np.array(index.tree.query_ball_point(end.place, SIDE_SHARE * end.reach), np.intp)
        near = near[network.piece_of[index.traces_of(near)] != end.piece]
        near = near[end.sees(index.tree.data[near] - end.place)]
        if not len(near) or end.heading is None:
            continue
        distances = np.hypot(*(index.tree.data[near] - end.place).T)
        trace, at = index.locate(near[distances.argmin()])
        around = network.traces[trace].points[max(0, at - GAP_PX // 2) : at + GAP_PX // 2 + 1]
        angle = degrees_between(end.heading, unit(around[-1] - around[0]))
        if len(around) > GAP_PX // 2 and LEAST_SIDE_DEGREES <= angle <= 180 - LEAST_SIDE_DEGREES:
            candidates.append((distances.min(), end.arm, (trace, at)))
    pieces = DisjointSet(network.piece_of.tolist())

    def merges(arm: Arm, point: Point) -> bool:
        return bool(pieces.merge(network.piece_of[arm // 2], network.piece_of[point[0]]))

    for link in links:
        merges(*link)
    return [(arm, point) for _, arm, point in sorted(candidates) if merges(arm, point)]
