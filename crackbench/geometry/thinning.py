"""Lee thinning, in time that grows with the crack's area alone.

T.-C. Lee, R. L. Kashyap and C.-N. Chu, "Building skeleton models via 3-D medial surface/axis
thinning algorithms", CVGIP 56(6), 1994. The result is that of scikit-image's
``skeletonize(method="lee")``, which scans the whole image for each layer that it peels. Here only
the pixels beside the last removals are looked at again.
"""

import numpy as np
from numpy.typing import NDArray

from crackbench.geometry.centreline import Flags, Indices
from crackbench.geometry.compiled import compiled, subroutine

# A cell of the grid holds a bit for each neighbour that is crack, clockwise from the north, and:
CRACK = 1 << 8
QUEUED = 1 << 9
NEIGHBOURS = CRACK - 1
SIDES = (1 << 0, 1 << 4, 1 << 2, 1 << 6)  # peeled in turn: north, south, east, west

Grid = NDArray[np.uint16]


def _pieces(neighbours: int) -> int:
    """Count the pieces that touch a pixel (Yokoi's number), or 0 if it is enclosed or alone."""
    empty = [not neighbours >> (bit % 8) & 1 for bit in range(9)]
    return sum(empty[side] and not (empty[side + 1] and empty[side + 2]) for side in (0, 2, 4, 6))


# A pixel may go if that neither parts the crack nor opens a hole, and it is not an end.
REMOVABLE = np.array([_pieces(code) == 1 and code.bit_count() > 1 for code in range(256)])
HOLDS_TOGETHER = np.array([_pieces(code) > 1 for code in range(256)])


def survives_thinning(pixels: Indices, shape: tuple[int, ...]) -> Flags:
    """Return which of a mask's pixels, given as ascending flat indices, are its skeleton."""
    height, width = shape
    stride = width + 2  # a margin of background saves every test for the border
    cells = pixels + 2 * (pixels // width) + (stride + 1)
    grid = np.zeros((height + 2) * stride, np.uint16)
    survives = np.empty(len(cells), np.bool_)
    queue, spare, peeled, woken = (np.empty_like(cells) for _ in range(4))
    _thin(grid, stride, cells, queue, spare, peeled, woken, survives)
    return survives


@compiled
def _thin(
    grid: Grid,
    stride: int,
    cells: Indices,
    queue: Indices,
    spare: Indices,
    peeled: Indices,
    woken: Indices,
    survives: Flags,
) -> None:
    """Peel the sides in turn. The queue holds every removable cell, in reading order."""
    for cell in cells:
        _toggle(grid, stride, cell)
    queued = 0
    for cell in cells:
        queued = _enqueue(grid, cell, queue, queued)
    turn = 0
    while queued:
        queued, removed = _peel(grid, stride, SIDES[turn % 4], queue, queued, peeled)
        turn += 1
        # Row by row, the neighbours of an ordered list are in order too, so nothing is sorted.
        for rise in range(-1, 2):
            count = 0
            for i in range(removed):
                for step in range(-1, 2):
                    count = _enqueue(grid, peeled[i] + rise * stride + step, woken, count)
            if count:
                _merge(queue, queued, woken, count, spare)
                queue, spare, queued = spare, queue, queued + count
    for i in range(len(cells)):
        survives[i] = grid[cells[i]] & CRACK != 0


@subroutine
def _toggle(grid: Grid, stride: int, cell: int) -> None:
    """Add or remove a crack pixel, and tell its neighbours."""
    grid[cell] ^= CRACK
    grid[cell + stride] ^= 1 << 0
    grid[cell + stride - 1] ^= 1 << 1
    grid[cell - 1] ^= 1 << 2
    grid[cell - stride - 1] ^= 1 << 3
    grid[cell - stride] ^= 1 << 4
    grid[cell - stride + 1] ^= 1 << 5
    grid[cell + 1] ^= 1 << 6
    grid[cell + stride + 1] ^= 1 << 7


@subroutine
def _enqueue(grid: Grid, cell: int, queue: Indices, count: int) -> int:
    state = grid[cell]
    if state & (CRACK | QUEUED) == CRACK and REMOVABLE[state & NEIGHBOURS]:
        grid[cell] |= QUEUED
        queue[count] = cell
        return count + 1
    return count


@subroutine
def _peel(
    grid: Grid, stride: int, side: int, queue: Indices, queued: int, peeled: Indices
) -> tuple[int, int]:
    """Remove the removable cells that lie open to one side. Return how many wait and went."""
    waiting = chosen = removed = 0
    for i in range(queued):
        cell = queue[i]
        removable = REMOVABLE[grid[cell] & NEIGHBOURS]
        if removable and grid[cell] & side:
            queue[waiting] = cell
            waiting += 1
            continue
        grid[cell] ^= QUEUED
        if removable:
            peeled[chosen] = cell
            chosen += 1
    for i in range(chosen):
        cell = peeled[i]
        # Two cells may each be removable, but not both.
        if not HOLDS_TOGETHER[grid[cell] & NEIGHBOURS]:
            _toggle(grid, stride, cell)
            peeled[removed] = cell
            removed += 1
    return waiting, removed


@subroutine
def _merge(left: Indices, lefts: int, right: Indices, rights: int, merged: Indices) -> None:
    i = 0
    for j in range(rights):
        while i < lefts and left[i] < right[j]:
            merged[i + j] = left[i]
            i += 1
        merged[i + j] = right[j]
    for rest in range(i, lefts):
        merged[rest + rights] = left[rest]
