"""Branches grown at random from a labelled crack."""

import math
from dataclasses import dataclass

import numpy as np

from crackbench.arrays import Floats, Mask, Photo
from crackbench.augment.colour import LUMA
from crackbench.augment.fields import blur
from crackbench.augment.parameters import check_number

NEAR_PX = 16  # the crack within this distance of a root gives its direction, width and tones
LENGTHS_PX = (16, 90)
ANGLES = (math.radians(30), math.radians(80))  # between a branch and its parent
WIDEST_PX = 12
RAGGEDNESS = 0.25
REACH_PX = 3.0  # the blurred edge ends within this
SOFTNESS_PX = 0.6  # a sharp lens's blur; an edge sharper than this would give the branch away


@dataclass(frozen=True)
class _Root:
    point: Floats  # x and y
    direction: float
    width_px: float
    tones: Photo  # N × 3


def branch_synthesis(
    photo: Photo, mask: Mask, rng: np.random.Generator, *, probability: float = 0.5, most: int = 2
) -> tuple[Photo, Mask]:
    """Grow tapering branches from the crack, painted in the crack's own tones.

    Args:
        probability: The share of crops with a crack that get branches.
        most: The largest number of branches in a crop.
    """
    check_number("branch_synthesis", "probability", probability, 0, 1)
    check_number("branch_synthesis", "most", most, 1, 32)
    if rng.random() >= probability or not mask.any():
        return photo, mask
    branched_photo, branched_mask = photo.copy(), mask.copy()
    for pixel in rng.choice(np.flatnonzero(mask), rng.integers(int(most)) + 1):
        root = _root_at(photo, mask, *divmod(int(pixel), mask.shape[1]))
        _grow(branched_photo, branched_mask, root, rng)
    return branched_photo, branched_mask


def _root_at(photo: Photo, mask: Mask, row: int, column: int) -> _Root:
    top, left = max(0, row - NEAR_PX), max(0, column - NEAR_PX)
    window = np.s_[top : row + NEAR_PX + 1, left : column + NEAR_PX + 1]
    near = mask[window]
    rows, columns = np.nonzero(near)
    x, y = columns - columns.mean(), rows - rows.mean()
    direction = 0.5 * math.atan2(2 * (x @ y), x @ x - y @ y)
    # A strip's area over half its outline. A staircase is 4/π times as long as its edge.
    outline = np.count_nonzero(near[1:] != near[:-1]) + np.count_nonzero(
        near[:, 1:] != near[:, :-1]
    )
    width_px = min(WIDEST_PX, 2 * len(rows) / max(1.0, float(outline) * math.pi / 4))
    # Labels take in some of the edge. The crack itself is the half least like the concrete.
    tones = photo[window][near]
    order = np.argsort(np.abs(tones @ LUMA - photo[window].mean(axis=(0, 1)) @ LUMA))
    return _Root(
        np.array([column, row], float), direction, width_px, tones[order[len(order) // 2 :]]
    )


def _grow(photo: Photo, mask: Mask, root: _Root, rng: np.random.Generator) -> None:
    from crackbench.augment.strokes import Stroke, ragged_sides, wander

    turn = rng.choice([-1, 1]) * rng.uniform(*ANGLES) + math.pi * rng.integers(2)
    length_px = rng.uniform(*LENGTHS_PX) + root.width_px
    heading, roughness = root.direction + turn, rng.uniform(0.35, 0.7)
    path = wander(rng, root.point, heading, length_px, roughness, root.width_px / 2)
    taper = np.linspace(1, 0, len(path)) ** 0.7
    widths = 1 + max(0.0, rng.uniform(0.5, 0.9) * root.width_px - 1) * taper
    sides = ragged_sides(rng, widths, RAGGEDNESS)
    # A branch that came back into the frame would be a crack apart.
    outside = ((path < -0.5) | (path > np.subtract(mask.shape[::-1], 0.5))).any(axis=1)
    if outside.any():
        path = path[: outside.argmax() + 1]

    margin = sides.max() + REACH_PX
    left, top = np.maximum(0, path.min(axis=0) - margin).astype(int)
    right, bottom = (path.max(axis=0) + margin + 1).astype(int)
    window = np.s_[top:bottom, left:right]
    depth = np.full(mask[window].shape, -REACH_PX, np.float32)
    Stroke(path - (left, top), sides[: len(path)]).draw(depth, REACH_PX)

    # Blurring spreads a thin line; the gain gives its middle back the crack's tone.
    opacity = np.minimum(1, 1.2 * blur(np.clip(depth + 0.5, 0, 1), SOFTNESS_PX))
    painted = np.nonzero((opacity > 0.02) & ~mask[window])
    drawn = root.tones[rng.integers(len(root.tones), size=len(painted[0]))]
    tones = (drawn + root.tones.mean(axis=0)) / 2
    under = photo[window][painted]
    photo[window][painted] = np.rint(under + opacity[painted][:, None] * (tones - under))
    mask[window] |= depth >= 0
