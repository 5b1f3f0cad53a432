"""Placing all photos of a map at once, so that errors do not add up along a row of them.

Links say how photos lie on each other, and leave the plane's own shape and size open. Those come
from the photos' scales, each by how well it is known, and from photos being about square-on.
"""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import breadth_first_order
from scipy.sparse.linalg import spsolve

from crackbench.arrays import Floats
from crackbench.inspection.calibration import Scale, Size, frame
from crackbench.inspection.maps.links import Link
from crackbench.inspection.maps.planes import inverse, similarity

POINTS = 24  # of each link
# What each misfit is measured in:
LINK_ERROR = 0.001  # of a photo's longer side
SQUARE_ON_ERROR = 0.02  # of the shape and size of a photo that is said to have one scale
UNKNOWN_ERROR = 0.2  # of a photo with no scale
MIN_ERROR = 0.002
ROUNDS, STEP = 12, 1e-6
HELD = [2, 3, 5]  # of a homography's entries: the two of its shift, and one of its turn

Links = Mapping[tuple[int, int], Link]


def place_photos(sizes: Sequence[Size], scales: Sequence[Scale], links: Links) -> Floats:
    """Return N × 3 × 3 homographies from linked photos to their surface, in mm or in mean px."""
    centring = np.array([_centring(size) for size in sizes])
    start = _chained(sizes, scales, links) @ inverse(centring)
    pairs, alone = np.array(list(links)), np.arange(len(sizes))[:, None]
    groups = (pairs, _link_misfits(sizes, links)), (alone, _scale_misfits(sizes, scales))

    def placed(values: Floats, photos: np.ndarray) -> Floats:
        change = np.concatenate([values, np.zeros((*values.shape[:-1], 1))], axis=-1)
        return np.asarray(
            start[photos] @ (np.eye(3) + change.reshape(*photos.shape, 3, 3)) @ centring[photos]
        )

    # Gauss-Newton. SciPy's solver for sparse problems is iterative, and stalls on a long row.
    values = np.zeros((len(sizes), 8))
    # Nothing says where the map lies or how it is turned, so the first photo is held in both.
    held = sparse.coo_array((np.ones(3), (HELD, HELD)), (values.size,) * 2) / MIN_ERROR**2
    for _ in range(ROUNDS):
        residuals, blocks = [], []
        for photos, misfits in groups:
            own = values[photos]
            residuals.append((now := misfits(placed(own, photos))).ravel())
            nudges = STEP * np.eye(own[0].size).reshape(-1, *own[0].shape)
            slopes = np.stack([misfits(placed(own + n, photos)) - now for n in nudges], -1) / STEP
            columns = (8 * photos[..., None] + np.arange(8)).reshape(len(photos), 1, -1)
            rows = np.arange(now.size).reshape(*now.shape, 1)
            at = [each.ravel() for each in np.broadcast_arrays(rows, columns)]
            blocks.append(sparse.coo_array((slopes.ravel(), at), (now.size, values.size)))
        jacobian = sparse.vstack(blocks, format="csc")
        normal = jacobian.T @ jacobian + held
        step = spsolve(normal.tocsc(), jacobian.T @ np.concatenate(residuals))
        values -= step.reshape(values.shape)
        if np.abs(step).max() < 1e-5:
            break
    return placed(values, alone[:, 0])


def _centring(size: Size) -> Floats:
    """Return the homography that puts a photo round 0, with half its longer side as 1."""
    half = max(size) / 2
    return np.array(
        [(1 / half, 0, -size[1] / 2 / half), (0, 1 / half, -size[0] / 2 / half), (0, 0, 1)]
    )


def _chained(sizes: Sequence[Size], scales: Sequence[Scale], links: Links) -> Floats:
    """Return a first placing without perspective, outwards from a photo that has a scale."""
    first = max(range(len(sizes)), key=lambda index: bool(scales[index].source))
    graph = sparse.coo_array((np.ones(len(links)), np.transpose(list(links))), (len(sizes),) * 2)
    order, parents = breadth_first_order(graph, first, directed=False)
    matrices = np.empty((len(sizes), 3, 3))
    matrices[first] = similarity(corners := frame(sizes[first]), scales[first].apply(corners))
    for photo, parent in zip(order[1:].tolist(), parents[order[1:]].tolist(), strict=True):
        link = links.get((photo, parent)) or links[parent, photo].reversed()
        matrices[photo] = matrices[parent] @ similarity(link.points, link.others)
    return matrices


def _link_misfits(sizes: Sequence[Size], links: Links) -> Callable[[Floats], Floats]:
    picked = [np.linspace(0, len(each.points) - 1, POINTS).astype(int) for each in links.values()]
    points = np.array([each.points[at] for each, at in zip(links.values(), picked, strict=True)])
    others = np.array([each.others[at] for each, at in zip(links.values(), picked, strict=True)])
    # A link of few points repeats them, and must not count for more by that.
    repeats = np.sqrt([POINTS / min(POINTS, len(each.points)) for each in links.values()])
    errors = LINK_ERROR * np.array([max(sizes[second]) for _, second in links]) * repeats

    def misfits(matrices: Floats) -> Floats:
        gaps = _each_moved(inverse(matrices[:, 1]) @ matrices[:, 0], points) - others
        return np.asarray(gaps.reshape(len(gaps), -1) / errors[:, None])

    return misfits


def _scale_misfits(sizes: Sequence[Size], scales: Sequence[Scale]) -> Callable[[Floats], Floats]:
    corners = np.array(list(map(frame, sizes)))
    claimed = _each_moved(np.array([each.matrix for each in scales]), corners) @ (1, 1j)
    claimed -= claimed.mean(axis=1, keepdims=True)
    spans = (np.abs(claimed) ** 2).sum(axis=1, keepdims=True)
    shape_errors, size_errors = np.array(list(map(_errors, scales))).T[..., None]
    if any(each.source for each in scales):
        size_errors[[not each.source for each in scales]] = np.inf

    def misfits(matrices: Floats) -> Floats:
        found = _each_moved(matrices[:, 0], corners) @ (1, 1j)
        found -= found.mean(axis=1, keepdims=True)
        turn = (claimed.conj() * found).sum(axis=1, keepdims=True) / spans
        shape = (found / turn - claimed) / np.sqrt(spans / 4) / shape_errors
        return np.hstack([shape.real, shape.imag, np.log(np.abs(turn)) / size_errors])

    return misfits


def _errors(scale: Scale) -> tuple[float, float]:
    """Return the shares by which a photo's shape and its size on the surface may be off."""
    if not scale.source:
        return UNKNOWN_ERROR, UNKNOWN_ERROR
    if scale.has_perspective:
        return (max(MIN_ERROR, scale.uncertainty),) * 2
    return SQUARE_ON_ERROR, max(SQUARE_ON_ERROR, scale.uncertainty)


def _each_moved(matrices: Floats, points: Floats) -> Floats:
    """Return N × K × 2 points, each row after its own homography."""
    moved = points @ matrices[:, :, :2].swapaxes(1, 2) + matrices[:, None, :, 2]
    return np.asarray(moved[..., :2] / moved[..., 2:])
