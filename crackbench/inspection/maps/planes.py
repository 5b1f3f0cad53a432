"""Homographies, which take the points of one plane to another."""

import numpy as np

from crackbench.arrays import Floats
from crackbench.inspection.calibration import Scale, Size


def moved(matrix: Floats, points: Floats) -> Floats:
    """Return N × 2 points after a homography."""
    return Scale(matrix, None).apply(points)


def inverse(matrix: Floats) -> Floats:
    """Return the homography that undoes one, or each of several."""
    return np.asarray(np.linalg.inv(matrix), float)


def zoom_at(matrix: Floats, points: Floats) -> Floats:
    """Return by how much a homography enlarges lengths at each point."""
    return np.sqrt(Scale(matrix, None).areas(points))


def resizing(size: Size, new_size: Size) -> Floats:
    """Return the homography from a photo's px to those of a copy of another size."""
    down, across = np.divide(new_size, size)
    return np.array([(across, 0, (across - 1) / 2), (0, down, (down - 1) / 2), (0, 0, 1)])


def shifting(x: float, y: float) -> Floats:
    """Return the homography that adds this to each point."""
    return np.array([(1, 0, x), (0, 1, y), (0, 0, 1)], float)


def margins(points: Floats, size: Size) -> Floats:
    """Return how far each point lies inside a photo, in px. Outside it is negative."""
    return np.asarray(np.minimum(points + 0.5, np.subtract(size[::-1], 0.5) - points).min(axis=1))


def similarity(points: Floats, others: Floats) -> Floats:
    """Return the turn, zoom and shift that take some points closest to others."""
    ours, theirs = points @ (1, 1j), others @ (1, 1j)
    centred = ours - ours.mean()
    turn = np.vdot(centred, theirs) / np.vdot(centred, centred)
    shift = theirs.mean() - turn * ours.mean()
    return np.array(
        [(turn.real, -turn.imag, shift.real), (turn.imag, turn.real, shift.imag), (0, 0, 1)]
    )
