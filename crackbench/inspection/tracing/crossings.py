"""Two cracks that cross, parted so that each runs straight through."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from crackbench.inspection.tracing.network import Arm, Network, welded
from crackbench.inspection.tracing.trace import Column, End, Source, Trace

# A skeleton draws a crossing as junctions with short links, the longer the flatter it is. Short
# ones come first, or a branch nearby would hide a plain crossing.
LINK_WIDTHS, LINK_PX = (1.5, 6), 3
MOST_TURN_DEGREES = 50
MOST_WIDTH_RATIO = 2.5  # a wide crack that bends where two hairlines leave it is no crossing
ARM_PX, ARM_WIDTHS = 20, 2  # a crack goes on beyond the other for at least their sum


def uncrossed(traces: Sequence[Trace]) -> list[Trace]:
    """Return the traces with no point shared between cracks that only cross."""
    for link_widths in LINK_WIDTHS:
        traces = welded(_parted(Network(traces), link_widths))
    return list(traces)


def _parted(network: Network, link_widths: float) -> list[Trace]:
    traces = network.traces
    links = {
        index
        for index, trace in enumerate(traces)
        if min(network.degree(2 * index), network.degree(2 * index + 1)) > 2
        and trace.length <= LINK_PX + link_widths * trace.table[:, Column.OUTLINE].max()
    }
    knot_of, knots = network.groups(links).tolist(), defaultdict[int, list[Arm]](list)
    for arm, node in network.node_of.items():
        knots[knot_of[node]].append(arm)
    dropped, stops, throughs = set[int](), dict[Arm, int](), []
    for arms in knots.values():
        outer = [arm for arm in arms if arm // 2 not in links]
        if len(outer) != 4 or not (pairs := _crossing(network, outer)):
            continue
        dropped |= {arm // 2 for arm in arms} & links
        for pair, other in (pairs, pairs[::-1]):
            # Within the other crack, neither its own course nor its width can be seen.
            hidden_px = max(network.row(arm)[Column.OUTLINE] for arm in other) / 2 + LINK_PX
            for arm in pair:
                trace = traces[arm // 2]
                stops[arm] = trace.inside(arm % 2, min(hidden_px, trace.length / 3))
            start, stop = (traces[arm // 2].table[stops[arm]] for arm in pair)
            throughs.append(Trace.between(start, stop, Source.MASK))
    return throughs + [
        trace.part(stops.get(2 * i, 0), stops.get(2 * i + 1, len(trace.table) - 1), End.OPEN)
        if 2 * i in stops or 2 * i + 1 in stops
        else trace
        for i, trace in enumerate(traces)
        if i not in dropped
    ]


def _crossing(network: Network, arms: Sequence[Arm]) -> list[tuple[Arm, Arm]]:
    """Return four arms as the two cracks that they are, or nothing if they are a fork."""
    width = max(network.row(arm)[Column.OUTLINE] for arm in arms)
    if min(network.depths[arm] for arm in arms) < ARM_PX + ARM_WIDTHS * width:
        return []
    if min(len(network.traces[arm // 2].table) for arm in arms) < 2 * LINK_PX:
        return []
    a, b, c, d = arms
    ways = [[(a, b), (c, d)], [(a, c), (b, d)], [(a, d), (b, c)]]
    turns = [max(network.turn(*pair) for pair in way) for way in ways]
    way = ways[np.argmin(turns)]
    widths = np.array([[_width(network, arm, width) for arm in pair] for pair in way])
    is_alike = (widths.max(axis=1) <= MOST_WIDTH_RATIO * widths.min(axis=1)).all()
    return way if is_alike and min(turns) <= MOST_TURN_DEGREES else []


def _width(network: Network, arm: Arm, knot_px: float) -> float:
    """Return an arm's width over the stretch that leads out of a knot of this size."""
    trace = network.traces[arm // 2]
    far = trace.inside(arm % 2, 2 * (ARM_PX + knot_px))
    return float(
        np.median((trace.table[far:] if arm % 2 else trace.table[: far + 1])[:, Column.OUTLINE])
    )
