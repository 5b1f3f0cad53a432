"""The second stage: traces to cracks, each a main line with its branches. It needs no photo."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from crackbench.inspection.tracing.crossings import uncrossed
from crackbench.inspection.tracing.gaps import bridged
from crackbench.inspection.tracing.network import Arm, Network, pick_pairs, welded
from crackbench.inspection.tracing.trace import Column, Source, Trace


def connect_traces(traces: Sequence[Trace]) -> list[Trace]:
    """Return the traces of all of a photo's windows, led across seams, gaps and crossings."""
    return uncrossed(bridged(_in_order(welded(traces)))) if traces else []


def group_traces(traces: Sequence[Trace]) -> list[list[Trace]]:
    """Return each crack of connected traces: its main line, then the others by falling length."""
    if not traces:
        return []
    network, cracks = Network(traces), defaultdict[int, list[Trace]](list)
    for part, line in network.chains(pair for a in network.nodes for pair in _onward(network, a)):
        cracks[network.piece_of[part]].append(line)
    return [
        sorted(lines, key=lambda line: -line.length)
        for lines in cracks.values()
        if any((line.table[:, Column.SOURCE] != Source.DIRECTION).any() for line in lines)
    ]


def _in_order(traces: Sequence[Trace]) -> list[Trace]:
    """Return the traces by place and each from its top, so that no tie depends on the windows."""

    def start(trace: Trace) -> list[list[float]]:
        return list(trace.points[:2, ::-1].tolist())

    return sorted((min(trace, trace.reversed(), key=start) for trace in traces), key=start)


def _onward(network: Network, arms: Sequence[Arm]) -> Iterator[tuple[Arm, Arm]]:
    """Yield the two arms at a node that are one line: straight, alike in width, and going far."""

    def cost(one: Arm, other: Arm) -> float:
        depth = min(network.depths[one], network.depths[other])
        thinner, wider = sorted(network.row(arm)[Column.OUTLINE] for arm in (one, other))
        straightness = np.cos(np.radians(min(network.turn(one, other), 180)) / 2) ** 2
        return -float(depth * straightness * math.sqrt(thinner / wider))

    if len(arms) == 2:
        yield arms[0], arms[1]
    else:
        yield from pick_pairs((cost(*pair), *pair) for pair in combinations(arms, 2))
