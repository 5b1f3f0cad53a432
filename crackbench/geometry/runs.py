"""Distances read from a mask's runs, so that the work follows the crack and not the image."""

import math

import numpy as np

from crackbench.arrays import Floats, Mask
from crackbench.geometry.centreline import Indices
from crackbench.geometry.compiled import compiled, subroutine


class Runs:
    """The unbroken stretches of crack in each row of a mask."""

    def __init__(self, mask: Mask) -> None:
        pixels = np.flatnonzero(mask)
        self._shape = mask.shape
        self._first_of_row = np.empty(mask.shape[0] + 1, np.intp)
        spans = np.empty((len(pixels), 2), np.intp)
        _find_runs(pixels, mask.shape[1], self._first_of_row, spans)
        self._spans = spans[: self._first_of_row[-1]].copy()

    def distances_to_background(self, points: Indices) -> Floats:
        """Return the exact Euclidean distance transform at these crack pixels alone."""
        distances = np.empty(len(points))
        _find_distances(self._first_of_row, self._spans, points, distances)
        return distances

    def dilated(self, distance_px: float) -> Mask:
        """Return the pixels that lie within this distance of the crack."""
        near = np.zeros(self._shape, np.bool_)
        _paint_discs(self._first_of_row, self._spans, float(distance_px), near)
        return near


@compiled
def _find_runs(pixels: Indices, width: int, first_of_row: Indices, spans: Indices) -> None:
    """Fill in each run's first column and the column after its last."""
    count = i = 0
    for row in range(len(first_of_row)):
        first_of_row[row] = count
        row_stop = (row + 1) * width
        while i < len(pixels) and pixels[i] < row_stop:
            start = stop = pixels[i]
            while i < len(pixels) and pixels[i] == stop and stop < row_stop:
                i += 1
                stop += 1
            spans[count, 0] = start - row * width
            spans[count, 1] = stop - row * width
            count += 1


@subroutine
def _gap_in_row(first_of_row: Indices, spans: Indices, row: int, column: int) -> int:
    """Return how far along the row the nearest background pixel is."""
    if row < 0 or row >= len(first_of_row) - 1:
        return 0
    low, high = first_of_row[row], first_of_row[row + 1]
    while low < high:
        middle = (low + high) >> 1
        if column < spans[middle, 0]:
            high = middle
        elif column >= spans[middle, 1]:
            low = middle + 1
        else:
            return int(min(column - spans[middle, 0] + 1, spans[middle, 1] - column))
    return 0


@compiled
def _find_distances(first_of_row: Indices, spans: Indices, points: Indices, out: Floats) -> None:
    for i in range(len(points)):
        row, column = points[i, 0], points[i, 1]
        squared = _gap_in_row(first_of_row, spans, row, column) ** 2
        rise = 1
        while rise * rise < squared:
            above = _gap_in_row(first_of_row, spans, row - rise, column)
            below = _gap_in_row(first_of_row, spans, row + rise, column)
            squared = min(squared, rise * rise + min(above, below) ** 2)
            rise += 1
        out[i] = math.sqrt(squared)


@compiled
def _paint_discs(first_of_row: Indices, spans: Indices, radius: float, near: Mask) -> None:
    height, width = near.shape
    for rise in range(-int(radius), int(radius) + 1):
        spread = int(math.sqrt(radius * radius - rise * rise))
        for row in range(max(0, -rise), min(height, height - rise)):
            for run in range(first_of_row[row], first_of_row[row + 1]):
                start, stop = max(spans[run, 0] - spread, 0), min(spans[run, 1] + spread, width)
                for column in range(start, stop):
                    near[row + rise, np.uintp(column)] = True  # unsigned, so it becomes a memset
