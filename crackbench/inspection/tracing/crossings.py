"""Two cracks that cross, parted so that each runs straight through."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from crackbench.inspection.tracing.network import Arm, Network, welded
from crackbench.inspection.tracing.trace import CONE_DEGREES, HEADING_PX, Column, End, Source, Trace

# A skeleton draws a crossing as junctions with short links, the longer the flatter it is.
LINK_PX, LINK_WIDTHS = 3, 4
MAX_WIDTH_RATIO = 2.5  # a wide crack that bends where two hairlines leave it is no crossing


def uncrossed(traces: Sequence[Trace]) -> list[Trace]:
    """Return the traces with no point shared between cracks that only cross."""
    network = Network(traces)
    links = {
        index
        for index, trace in enumerate(traces)
        if min(network.degree(2 * index), network.degree(2 * index + 1)) > 2
        and trace.length <= LINK_PX + LINK_WIDTHS * trace.table[:, Column.OUTLINE].max()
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
    parts = (
        trace.part(stops.get(2 * i, 0), stops.get(2 * i + 1, len(trace.table) - 1), End.OPEN)
        for i, trace in enumerate(traces)
        if i not in dropped
    )
    return welded([*throughs, *parts])


def _crossing(network: Network, arms: Sequence[Arm]) -> list[tuple[Arm, Arm]]:
    """Return four arms as the two cracks that they are, or nothing if they are a fork."""
    if min(network.depths[arm] for arm in arms) < HEADING_PX:  # a spur has no direction
        return []
    a, b, c, d = arms
    ways = [[(a, b), (c, d)], [(a, c), (b, d)], [(a, d), (b, c)]]
    turns = [max(network.turn(*pair) for pair in way) for way in ways]
    way = ways[np.argmin(turns)]
    outlines = [[network.traces[arm // 2].table[:, Column.OUTLINE] for arm in pair] for pair in way]
    widths = [sorted(map(np.median, pair)) for pair in outlines]
    is_alike = all(wider <= MAX_WIDTH_RATIO * thinner for thinner, wider in widths)
    return way if is_alike and min(turns) <= CONE_DEGREES else []
