"""Tips paired one to one, by the Hungarian method over the few pairs that are near enough.

A table of all distances, as SciPy's solver takes, would grow with the square of the tips.
"""

import heapq
import math
from collections import defaultdict

import numpy as np

from crackbench.arrays import Floats
from crackbench.geometry.centreline import Indices

CELL_PX = 20
# In reaches. Two pairs at full reach then cost no more than one exact pair and a tip left over.
UNPAIRED_COST = 2.0

Costs = dict[int, float]


def pair_points(points: Floats, reaches: Floats, partners: Floats) -> tuple[Indices, Indices]:
    """Pair points with partners within their reach, for the least total distance.

    Returns:
        The indices of the paired points, ascending, and those of their partners.
    """
    choices = _choices(points, reaches, partners)
    holders: dict[int, int] = {}
    held: dict[int, int] = {}
    prices: Costs = defaultdict(float)
    for point, costs in enumerate(choices):
        if len(costs) > 1:
            _place(point, choices, holders, held, prices)
    pairs = sorted(pair for pair in held.items() if pair[1] >= 0)
    paired, partner = np.array(pairs, np.intp).reshape(-1, 2).T
    return paired, partner


def _choices(points: Floats, reaches: Floats, partners: Floats) -> list[Costs]:
    """Return each point's cost for each partner. Going without is a partner of negative index."""
    cells = defaultdict(list)
    for index, (y, x) in enumerate(partners.tolist()):
        cells[int(y // CELL_PX), int(x // CELL_PX)].append((index, y, x))
    choices = []
    for point, ((y, x), reach) in enumerate(zip(points.tolist(), reaches.tolist(), strict=True)):
        costs = {~point: UNPAIRED_COST * reach}
        for row in _cells_between(y - reach, y + reach):
            for column in _cells_between(x - reach, x + reach):
                for index, partner_y, partner_x in cells.get((row, column), ()):
                    if (distance := math.hypot(partner_y - y, partner_x - x)) <= reach:
                        costs[index] = distance
        choices.append(costs)
    return choices


def _cells_between(low: float, high: float) -> range:
    return range(int(low // CELL_PX), int(high // CELL_PX) + 1)


def _place(
    point: int, choices: list[Costs], holders: dict[int, int], held: dict[int, int], prices: Costs
) -> None:
    """Give a point a partner by the cheapest chain of swaps, found with Dijkstra's search."""
    frontier: list[tuple[float, bool, int, int]] = []
    reached: dict[int, tuple[float, int]] = {}
    seeker, spent = point, 0.0
    while True:
        for partner, cost in choices[seeker].items():
            if partner not in reached:
                # Of equal chains, one that ends at a free partner comes first and stops the search.
                step = (spent + cost + prices[partner], partner in holders, partner, seeker)
                heapq.heappush(frontier, step)
        while frontier[0][2] in reached:
            heapq.heappop(frontier)
        total, taken, partner, seeker = heapq.heappop(frontier)
        reached[partner] = total, seeker
        if not taken:
            break
        seeker = holders[partner]
        spent = total - choices[seeker][partner] - prices[partner]
    for other, (cost, _) in reached.items():
        prices[other] += total - cost
    while True:
        seeker = holders[partner] = reached[partner][1]
        partner, held[seeker] = held.get(seeker, partner), partner
        if seeker == point:
            return
