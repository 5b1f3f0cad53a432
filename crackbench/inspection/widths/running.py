"""Values along centrelines that lie one after another, with ``offsets`` where each starts."""

import math

import numpy as np

from crackbench.arrays import Floats
from crackbench.geometry.centreline import Indices
from crackbench.geometry.compiled import compiled


@compiled
def running_median(values: Floats, offsets: Indices, reach: int) -> Floats:
    """Return the median of the points within ``reach``. Near an end the window stays whole."""
    result, window = np.empty(len(values)), np.empty(2 * reach + 1)
    for line in range(len(offsets) - 1):
        start, stop = offsets[line], offsets[line + 1]
        size = min(len(window), stop - start)
        for index in range(start, stop):
            value = values[index]
            if index - start < size:
                at, last = index - start, index - start
            else:
                at, last = 0, size - 1
                while at < last and window[at] != values[index - size]:
                    at += 1
            # The window stays sorted: the free place moves to where the new value belongs.
            while at > 0 and window[at - 1] > value:
                window[at], at = window[at - 1], at - 1
            while at < last and window[at + 1] < value:
                window[at], at = window[at + 1], at + 1
            window[at] = value
            if last == size - 1:
                first = start if index - start < size else index - reach
                for point in range(first, stop if index == stop - 1 else index - reach + 1):
                    result[point] = window[size // 2]
    return result


@compiled
def normals_of(points: Floats, offsets: Indices, reach: int) -> Floats:
    """Return unit vectors across the chords between the points ``reach`` before and after."""
    normals = np.empty((len(points), 2))
    for line in range(len(offsets) - 1):
        start, stop = offsets[line], offsets[line + 1]
        for index in range(start, stop):
            first, last = max(start, index - reach), min(stop - 1, index + reach)
            dy, dx = points[last, 0] - points[first, 0], points[last, 1] - points[first, 1]
            length = math.sqrt(dy * dy + dx * dx)
            normals[index, 0] = dx / length if length else 1.0
            normals[index, 1] = -dy / length if length else 0.0
    return normals
