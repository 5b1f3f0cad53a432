"""Ids that last. A photo has letters, and a crack keeps its number by where it lies."""

from collections.abc import Sequence
from string import ascii_uppercase

import numpy as np
from msgspec import structs
from scipy import sparse
from scipy.spatial import KDTree

from crackbench.arrays import Floats
from crackbench.inspection.corrections import REACH_PX, Course, resampled
from crackbench.inspection.records import Crack
from crackbench.inspection.sizes import Measured, first_order

LETTERS = ascii_uppercase.replace("I", "").replace("O", "")  # those two look like digits
MIN_OVERLAP = 0.1  # cracks that only cross have less


def letters(index: int) -> str:
    """Return the id of a survey's photo, counted from 0.

    >>> letters(0), letters(23), letters(24)
    ('A', 'Z', 'AA')
    """
    before, last = divmod(index, len(LETTERS))
    return (letters(before - 1) if before else "") + LETTERS[last]


def numbers(known: list[Course], *groups: Sequence[Crack]) -> list[int]:
    """Return the cracks' numbers, and add the new cracks to the known ones.

    Args:
        known: Each crack that the photo ever had, as it was first seen. The first has number 1.
        groups: The cracks. An earlier group has the first choice.
    """
    found: list[int] = []
    for cracks in groups:
        courses = [Course.of(crack) for crack in cracks]
        own = _matched(courses, known, found)
        for new in sorted({*range(len(cracks))} - own.keys(), key=lambda i: first_order(cracks[i])):
            known.append(courses[new])
            own[new] = len(known)
        found += [own[index] for index in range(len(cracks))]
    return found


def numbered(
    known: list[Course], letters: str, after: int, *groups: Sequence[Measured]
) -> list[list[Measured]]:
    """Return each group of a photo's cracks with their ids, in order. Numbers start ``after``."""
    found = iter(numbers(known, *([each.crack for each in own] for own in groups)))
    return [
        [
            own._replace(
                crack=structs.replace(own.crack, id=f"{letters}{after + n}", number=after + n)
            )
            for own, n in sorted(zip(cracks, found, strict=False), key=lambda pair: pair[1])
        ]
        for cracks in groups
    ]


def _matched(courses: list[Course], known: list[Course], taken: list[int]) -> dict[int, int]:
    """Return the known number of each course that has one, so that all overlap the most."""
    from scipy.sparse.csgraph import min_weight_full_bipartite_matching

    if not (courses and known):
        return {}
    overlaps = _overlaps(courses, known)
    free = (overlaps.data >= MIN_OVERLAP) & ~np.isin(overlaps.col + 1, taken)
    places = overlaps.row[free], overlaps.col[free]
    costs = sparse.coo_array((2 - overlaps.data[free], places), overlaps.shape)
    unmatched = 2 * sparse.eye_array(len(courses))
    pairs = min_weight_full_bipartite_matching(sparse.hstack([costs, unmatched], format="csr"))
    return {row: column + 1 for row, column in np.transpose(pairs).tolist() if column < len(known)}


def _overlaps(new: list[Course], old: list[Course]) -> sparse.coo_array:
    """Return the length that each pair shares over that of both, and less if they lie apart."""
    (points, owners), (others, old_owners) = _samples(new), _samples(old)
    near = KDTree(points).sparse_distance_matrix(KDTree(others), REACH_PX, output_type="ndarray")
    near = near[near["v"].argsort()]
    near = near[np.unique(near["i"] * len(old) + old_owners[near["j"]], return_index=True)[1]]
    places = owners[near["i"]], old_owners[near["j"]]
    shared = sparse.coo_array((1 - near["v"] / (2 * REACH_PX), places), (len(new), len(old)))
    shared.sum_duplicates()
    sizes = np.bincount(owners)[shared.row], np.bincount(old_owners)[shared.col]
    common = np.minimum(shared.data, sizes[1])
    shared.data = common / (sizes[0] + sizes[1] - common)
    return shared


def _samples(courses: list[Course]) -> tuple[Floats, np.ndarray]:
    """Return a point for each px of length, and the index of each point's course."""
    lines = [
        (i, resampled(np.array(line))) for i, each in enumerate(courses) for line in each.lines
    ]
    owners = np.repeat([index for index, _ in lines], [len(line) for _, line in lines])
    return np.vstack([line for _, line in lines]), owners
