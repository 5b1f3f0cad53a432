"""The records that measuring a mask gives."""

from dataclasses import dataclass, fields
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from crackbench.arrays import Floats
from crackbench.geometry.lazy import lazy, read_only

Indices: TypeAlias = NDArray[np.intp]
Flags: TypeAlias = NDArray[np.bool_]


class _ReadOnlyArrays:
    def __post_init__(self) -> None:
        for array in vars(self).values():
            read_only(array)


@dataclass(frozen=True, eq=False)
class Graph(_ReadOnlyArrays):
    """A skeleton of N points, cut into branches at its ends and junctions.

    Attributes:
        points: N × 2, row and column, in reading order.
        radii: Each point's distance to the nearest background pixel, in px.
        degrees: Each point's number of links: 1 at an end, 3 or 4 at a junction.
        paths: The branches one after another, as indices of points. A branch includes the
            junctions that bound it, and a ring repeats its first point. A lone point has none.
        offsets: Where each branch starts in ``paths``, and then where the last one stops.
    """

    points: Indices
    radii: Floats
    degrees: Indices
    paths: Indices
    offsets: Indices

    def branches(self) -> list[Indices]:
        """Return each branch as the indices of its points, in order along it."""
        return np.split(self.paths, self.offsets[1:])[:-1]


@dataclass(frozen=True, eq=False)
class Ends(_ReadOnlyArrays):
    """The free ends of a skeleton's branches, one row each.

    Attributes:
        points: The index of each end among the skeleton's points.
        apexes: Row and column where the crack itself stops, on the mask's outline.
        half_widths: The largest distance to the background over the last points, in px.
        radii: The radius of the circle that fits the outline round the apex, in px.
        leaves_photo: True where the crack runs out of the image, so that the end is no tip.
    """

    points: Indices
    apexes: Floats
    half_widths: Floats
    radii: Floats
    leaves_photo: Flags

    @lazy
    def tips(self) -> "Ends":
        """The ends that stop inside the image."""
        inside = ~self.leaves_photo
        return Ends(*(getattr(self, field.name)[inside] for field in fields(self)))


@dataclass(frozen=True, eq=False)
class Centreline:
    """A mask's pruned skeleton, and what is measured along it.

    Attributes:
        graph: The points and branches.
        widths: The crack's width at each point, in px.
        lengths: The length of centreline that each point stands for, in px.
        ends: Where the crack stops or leaves the image.
    """

    graph: Graph
    widths: Floats
    lengths: Floats
    ends: Ends
