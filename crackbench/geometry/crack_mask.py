"""A mask with its geometry, measured once and shared by every metric."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from crackbench.arrays import Floats, Mask
from crackbench.errors import CrackbenchError
from crackbench.geometry.bitmap import Bitmap
from crackbench.geometry.centreline import Centreline, Graph, Indices
from crackbench.geometry.lazy import lazy, read_only

# The modules that measure are imported on first use: they load numba, which counting pixels
# does not need.
if TYPE_CHECKING:
    from crackbench.geometry.nearest import PointTree


class Tip(NamedTuple):
    """The apex of a crack and its radius, in px. Pixel centres have whole coordinates.

    >>> y, x = np.indices((60, 120))
    >>> (tip,) = CrackMask(np.hypot(np.maximum(x - 70, 0), y - 30) <= 8).tips
    >>> round(tip.y), round(tip.radius)
    (30, 8)
    """

    x: float
    y: float
    radius: float


class CrackMask:
    """A binary mask whose skeleton, widths and tips are measured on first use.

    Every array is read-only, and the mask is a copy. Outside the image is background.

    >>> mask = np.zeros((30, 100), bool)
    >>> mask[10:15, 20:80] = True
    >>> crack = CrackMask(mask)
    >>> float(np.median(crack.widths)), round(crack.length), len(crack.tips)
    (5.0, 60, 2)
    """

    def __init__(self, mask: ArrayLike) -> None:
        array = np.asarray(mask)
        if array.ndim != 2 or not array.size:
            raise CrackbenchError(
                f"A mask has a height and a width, but this array has the shape {array.shape}. "
                "Give one channel of one image."
            )
        # Pillow's 1-bit images give booleans whose bytes are 255, which compiled code misreads.
        values = array.view(np.uint8) if array.dtype == np.bool_ else array
        self._mask: Mask = read_only(np.not_equal(values, 0, order="C"))
        self._dilations: dict[float, Bitmap] = {}

    @property
    def mask(self) -> Mask:
        """Height × width, true on the crack."""
        return self._mask

    @lazy
    def area(self) -> int:
        """The number of crack pixels."""
        return int(np.count_nonzero(self.mask))

    @lazy
    def bitmap(self) -> Bitmap:
        """The mask, packed."""
        return Bitmap.of_mask(self.mask)

    @lazy
    def thinned(self) -> Bitmap:
        """The Lee skeleton with its spurs, packed."""
        from crackbench.geometry.thinning import thin

        return thin(self.bitmap)

    @lazy
    def unpruned(self) -> Graph:
        """That skeleton's graph, as the paper's recipes use it."""
        from crackbench.geometry.graph import trace

        return trace(self.thinned, self.bitmap)

    @lazy
    def centreline(self) -> Centreline:
        """The pruned skeleton's branches and ends, with all that is measured along them."""
        from crackbench.geometry.ends import find_ends
        from crackbench.geometry.graph import prune
        from crackbench.geometry.widths import measure_lengths, measure_widths

        graph = prune(self.unpruned, self.thinned)
        widths, lengths = measure_widths(self.mask, graph), measure_lengths(graph)
        return Centreline(graph, read_only(widths), read_only(lengths), find_ends(self.mask, graph))

    @property
    def points(self) -> Indices:
        """The skeleton's pixels: N × 2, row and column, in reading order."""
        return self.centreline.graph.points

    @property
    def widths(self) -> Floats:
        """The crack's width at each of the points, in px."""
        return self.centreline.widths

    @lazy
    def skeleton(self) -> Mask:
        """The points as an image."""
        image = np.zeros(self.mask.shape, np.bool_)
        image[self.points[:, 0], self.points[:, 1]] = True
        return read_only(image)

    @lazy
    def length(self) -> float:
        """The length of all cracks in px, each run on from its skeleton's ends to its apexes."""
        ends = self.centreline.ends
        beyond = np.hypot(*(ends.apexes - self.points[ends.points]).T)
        # An end point's own length already holds the first half px.
        return float(self.centreline.lengths.sum() + (beyond - 0.5).sum())

    @lazy
    def tips(self) -> tuple[Tip, ...]:
        """The places where a crack stops inside the image."""
        tips = self.centreline.ends.tips
        y, x = tips.apexes.T.tolist()
        return tuple(map(Tip, x, y, tips.radii.tolist()))

    def within(self, distance_px: float) -> Bitmap:
        """Return the pixels that lie within this distance of the crack, the crack's included."""
        if distance_px not in self._dilations:
            self._dilations[distance_px] = self.bitmap.dilated(distance_px)
        return self._dilations[distance_px]

    def nearest_points(self, other: CrackMask) -> Indices:
        """Return the index of the point here that is nearest to each of another mask's points.

        Of equally near points it is the first in reading order. This mask must hold a crack.
        """
        return self._tree.nearest(other.points)

    @lazy
    def _tree(self) -> PointTree:
        from crackbench.geometry.nearest import PointTree

        return PointTree(self.points)
