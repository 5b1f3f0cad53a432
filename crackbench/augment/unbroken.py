"""From a resampled mask back to a binary one, without breaking hairlines.

A cut at one half is right for wide cracks, but leaves a 1 px crack as a row of dashes. So the
partly covered pixels are taken away one by one, faintest first, unless that would part the crack.
"""

import numpy as np
from numpy.typing import NDArray

from crackbench.arrays import Mask
from crackbench.augment.fields import Field
from crackbench.geometry.compiled import compiled, subroutine

ROUNDING = 1e-4  # less coverage than this is none
TRACE = 0.12  # a 1 px crack at a quarter of its size, split between two pixels, covers more
FAINT, PART, CRACK = 1, 2, 3  # a pixel's states, by rising coverage; 0 is concrete

# The eight neighbours, clockwise from the one above.
ROWS = np.array([-1, -1, 0, 1, 1, 1, 0, -1])
COLUMNS = np.array([0, 1, 1, 1, 0, -1, -1, -1])


def unbroken_mask(coverage: Field) -> Mask:
    """Return the pixels that are mostly crack, and the fewest others that keep it in one piece."""
    some = coverage > ROUNDING
    # A pinhole in the faint rim would be kept as a loop, and the rim round it too.
    some[1:-1, 1:-1] |= some[:-2, 1:-1] & some[2:, 1:-1] & some[1:-1, :-2] & some[1:-1, 2:]
    touched = np.flatnonzero(some)
    values = coverage.ravel()[touched]
    rows, columns = np.divmod(touched, coverage.shape[1])
    state = np.zeros(np.add(coverage.shape, 2), np.uint8)
    doubtful = values < 0.5
    state[rows + 1, columns + 1] = np.where(doubtful, np.where(values < TRACE, FAINT, PART), CRACK)
    rows, columns = rows[doubtful], columns[doubtful]
    # Equal pixels go in a chequered order: row by row, a 2 px line would be eaten from its end.
    order = np.argsort(values[doubtful] + 1e-5 * (2 * (rows % 2) + columns % 2))
    _wear_away(state, rows[order] + 1, columns[order] + 1)
    return state[1:-1, 1:-1] > 0


@compiled
def _wear_away(state: NDArray[np.uint8], rows: NDArray[np.intp], columns: NDArray[np.intp]) -> None:
    """Clear the listed pixels where they are spare."""
    # Gaps are opened from their mouths first, or a narrow fork would keep bridges across it.
    for open_holes in (False, True):
        changed = True
        while changed:
            changed = False
            for index in range(len(rows)):
                row, column = rows[index], columns[index]
                if state[row, column] and _is_spare(state, row, column, open_holes):
                    state[row, column] = 0
                    changed = True


@subroutine
def _is_spare(state: NDArray[np.uint8], row: int, column: int, open_holes: bool) -> bool:
    neighbours = strongest = 0
    pieces = 0  # Yokoi's count of the 8-connected runs round the pixel
    for side in range(0, 8, 2):
        edge = state[row + ROWS[side], column + COLUMNS[side]]
        corner = state[row + ROWS[side + 1], column + COLUMNS[side + 1]]
        following = state[row + ROWS[(side + 2) % 8], column + COLUMNS[(side + 2) % 8]]
        neighbours += int(edge > 0) + int(corner > 0)
        strongest = max(strongest, int(edge), int(corner))
        pieces += edge == 0 and corner + following > 0
    if neighbours <= 1:  # a speck or an end, which stays if it is all that shows of a thin line
        return bool(state[row, column] == FAINT) or strongest == CRACK
    return pieces == 1 or (pieces == 0 and open_holes)
