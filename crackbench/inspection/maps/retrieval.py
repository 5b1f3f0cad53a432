"""Which photos are worth trying against each other, without trying all pairs."""

from collections.abc import Sequence

import cv2
import numpy as np
from scipy import sparse

from crackbench.inspection.maps.features import Features

CANDIDATES = 6  # for each photo
NEIGHBOURS = 8  # of a keypoint. It votes for those that are clearly nearer than the last
RATIO = 0.7
DIMENSIONS = 32  # of a descriptor's 128
MIN_VOTES = 3


def likely_pairs(
    photos: Sequence[Features], others: Sequence[Features] | None = None
) -> list[tuple[int, int]]:
    """Return the indices of photos that may overlap: among themselves, or else with others."""
    known = photos if others is None else others
    if len(known) <= CANDIDATES + 1:
        pairs = [(i, j) for i in range(len(photos)) for j in range(len(known))]
    else:
        votes = _votes(photos, known)
        pairs = []
        for i, (start, stop) in enumerate(zip(votes.indptr, votes.indptr[1:], strict=False)):
            counts, ranked = votes.data[start:stop], votes.indices[start:stop]
            order = np.argsort(-counts, kind="stable")[: CANDIDATES + (others is None)]
            pairs += [(i, int(ranked[at])) for at in order if counts[at] >= MIN_VOTES]
    if others is None:
        return sorted({(min(pair), max(pair)) for pair in pairs if pair[0] != pair[1]})
    return pairs


def _votes(photos: Sequence[Features], known: Sequence[Features]) -> sparse.csr_array:
    """Return how many of each photo's keypoints have a close likeness in each known photo."""
    owners = np.repeat(np.arange(len(known)), [len(each.points) for each in known])
    if len(owners) <= DIMENSIONS:
        return sparse.csr_array((len(photos), len(known)))
    step = 1 + len(owners) // 20_000
    sample = np.sqrt(np.vstack([each.descriptors[::step] for each in known]), dtype=np.float32)
    axes = np.linalg.eigh(np.cov(sample.T))[1][:, -DIMENSIONS:].astype(np.float32)

    def shortened(photo: Features) -> np.ndarray:
        return np.asarray(np.sqrt(photo.descriptors, dtype=np.float32) @ axes)

    cv2.setRNGSeed(0)
    index = cv2.flann.Index(np.vstack(list(map(shortened, known))), dict(algorithm=1, trees=2))
    rows = []
    for photo in photos:
        voted = np.zeros(0, int)
        if len(photo.points):
            near, squares = index.knnSearch(shortened(photo), NEIGHBOURS, params=dict(checks=32))
            voted = owners[near[squares <= RATIO**2 * squares[:, -1:]].astype(int)]
        rows.append(sparse.csr_array(np.bincount(voted, minlength=len(known))[None]))
    return sparse.csr_array(sparse.vstack(rows))
