"""Scores for a photo of any size, at full resolution, from blended tiles."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Annotated, TypeAlias

import numpy as np
from msgspec import Meta

from crackbench.arrays import Photo, ScoreMap
from crackbench.inference.views import fused_views

Network: TypeAlias = Callable[[Photo], ScoreMap]
"""Scores one tile whose sides are multiples of the tiling's ``multiple``."""

STRIDE = 32  # the coarsest grid of the usual backbones


@dataclass(frozen=True)
class Tiling:
    """How a photo is cut up for a network.

    Attributes:
        size: The longest side of a tile, in px.
        overlap: The least that neighbours share.
        multiple: A tile's sides are padded to a multiple of this. A network that takes one size
            only has it equal to ``size``.
        views: At how many sizes the photo is scored, each half the last.
    """

    size: int = 1024
    overlap: int = 128
    multiple: int = STRIDE
    views: Annotated[int, Meta(ge=1, le=8)] = 1

    @classmethod
    def fixed(cls, side: int) -> "Tiling":
        """Return the tiling for a network that takes squares of one size only."""
        return cls(side, max(STRIDE, side // 4 // STRIDE * STRIDE), side)

    @property
    def is_fixed(self) -> bool:
        """Whether every tile is a square of ``size``."""
        return self.multiple == self.size

    def predict(self, network: Network, photo: Photo) -> ScoreMap:
        """Return a score for each pixel of the photo."""
        return fused_views(partial(self._blend, network), photo, self.views)

    def _blend(self, network: Network, photo: Photo) -> ScoreMap:
        height, width = photo.shape[:2]
        rows, columns = self._spans(height), self._spans(width)
        if len(rows) == len(columns) == 1:
            return self._score(network, photo)
        scores = np.zeros((height, width), np.float32)
        for down, row_weights in rows:
            for across, column_weights in columns:
                weights = np.outer(row_weights, column_weights)
                scores[down, across] += weights * self._score(network, photo[down, across])
        return scores.clip(0, 1, out=scores)

    def _score(self, network: Network, tile: Photo) -> ScoreMap:
        height, width = tile.shape[:2]
        # Two cells of the coarsest grid at least: some layers cannot take a single one.
        padding = [
            (0, max(s, 2 * STRIDE) + -max(s, 2 * STRIDE) % self.multiple - s)
            for s in (height, width)
        ]
        # A mirror image would turn a dark band along the border into a line.
        return network(np.pad(tile, [*padding, (0, 0)], "edge"))[:height, :width]

    def _spans(self, side: int) -> list[tuple[slice, ScoreMap]]:
        """Return the tiles along one axis, with weights that sum to one at each pixel."""
        count = max(1, math.ceil((side - self.overlap) / (self.size - self.overlap)))
        # Tiles start on the network's grid, so that neighbours see a pixel alike.
        step = math.ceil((side - self.overlap) / count / STRIDE) * STRIDE
        step = min(step, self.size - self.overlap)
        spans = [slice(i * step, min(side, (i + 1) * step + self.overlap)) for i in range(count)]
        tapers = [_taper(span.stop - span.start, self.overlap) for span in spans]
        total = np.zeros(side, np.float32)
        for span, taper in zip(spans, tapers, strict=True):
            total[span] += taper
        return [(span, taper / total[span]) for span, taper in zip(spans, tapers, strict=True)]


def _taper(length: int, overlap: int) -> ScoreMap:
    """Return weights that fade smoothly towards a tile's edges, where it lacks context."""
    from_edge = np.minimum(np.arange(length), np.arange(length)[::-1]) + 0.5
    return np.asarray(np.sin(np.pi / 2 * np.minimum(from_edge / overlap, 1)) ** 4, np.float32)
