"""The source paper's tip radius: the curvature of a surface fitted to the mask round an end."""

from functools import cache
from typing import Literal, TypeAlias

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from crackbench.arrays import Floats, Mask
from crackbench.geometry.centreline import Indices

Curvature: TypeAlias = Literal["mean", "largest"]
"""The paper's formula 4 gives K as |λ1 + λ2| / 2, and its text as the largest |λ|."""

LEAST_CURVATURE = 1e-5  # the paper's floor, per px


def hessian_radii(mask: Mask, points: Indices, window_px: int, curvature: Curvature) -> Floats:
    """Return 1/K in px at each point, from a quadratic fitted in a window clipped to the image."""
    starts = np.maximum(points - window_px // 2, 0)
    sizes = np.minimum(points + window_px // 2 + 1, mask.shape) - starts
    a, b, c = terms = np.empty((3, len(points)))
    for height, width in set(map(tuple, sizes.tolist())):
        alike = (sizes == (height, width)).all(axis=1)
        windows = sliding_window_view(mask, (height, width))[starts[alike, 0], starts[alike, 1]]
        terms[:, alike] = np.einsum("tyx,nyx->tn", _quadratic_fit(height, width), windows)
    # The Hessian [[2a, b], [b, 2c]] has the eigenvalues a + c ± hypot(a - c, b).
    k = np.abs(a + c) + (np.hypot(a - c, b) if curvature == "largest" else 0)
    radii: Floats = 1 / np.maximum(k, LEAST_CURVATURE)
    return radii


@cache
def _quadratic_fit(height: int, width: int) -> Floats:
    """Return the weights that give a, b and c of z = ax² + bxy + cy² + dx + ey + f."""
    y, x = np.indices((height, width), dtype=float).reshape(2, -1)
    y, x = y - y.mean(), x - x.mean()
    design = np.column_stack([x * x, x * y, y * y, x, y, np.ones_like(x)])
    return np.linalg.pinv(design)[:3].reshape(3, height, width)
