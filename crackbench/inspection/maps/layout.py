"""Where each photo lies on its map, and which photo shows each place best."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from crackbench.arrays import Floats
from crackbench.geometry.centreline import Indices
from crackbench.inspection.calibration import Scale, Size, frame
from crackbench.inspection.maps.adjustment import MIN_ERROR, place_photos
from crackbench.inspection.maps.links import Link
from crackbench.inspection.maps.planes import inverse, margins, moved, shifting, zoom_at
from crackbench.inspection.quality import Coverage

CLEARLY_BETTER = 1.25  # a photo takes a place from a better-ranked one only by this factor
BORDER = 0.03  # of its shorter side: so near its edge, a photo counts as twice as coarse
FLAWED = 8  # times as coarse, where a photo is blurred or badly exposed
MIN_SLACK_PX = 3


class Member(NamedTuple):
    """A photo to be placed. ``blur`` is only comparable between photos of one surface."""

    size: Size
    scale: Scale
    blur: float


@dataclass(frozen=True, eq=False)
class Layout:
    """A map's photos. The map has px of its own, which are as large as a typical photo's.

    Attributes:
        matrices: From each photo's px to the map's.
        scale: From the map's px to mm, if any photo has a scale.
        disagreement: The largest share by which a photo's own scale differs from that.
    """

    members: Sequence[Member]
    links: Mapping[tuple[int, int], Link]
    matrices: Floats
    size: Size
    scale: Scale
    disagreement: float

    @classmethod
    def of(cls, members: Sequence[Member], links: Mapping[tuple[int, int], Link]) -> "Layout":
        """Place photos that links connect. The first stays upright."""
        sizes, scales = [each.size for each in members], [each.scale for each in members]
        matrices = place_photos(sizes, scales, links)
        middles = [frame(size).mean(axis=0, keepdims=True) for size in sizes]
        pixels = np.concatenate(list(map(zoom_at, matrices, middles)))
        pixel = float(np.sort(pixels)[(len(pixels) - 1) // 2])
        (a, b), (c, d) = Scale(matrices[0], None).jacobians(middles[0])[0]
        turn = np.exp(-1j * np.arctan2(c - b, a + d)) / pixel
        matrices = [(turn.real, -turn.imag, 0), (turn.imag, turn.real, 0), (0, 0, 1)] @ matrices
        corners = np.vstack(list(map(moved, matrices, map(frame, sizes))))
        matrices = shifting(*-0.5 - corners.min(axis=0)) @ matrices
        width, height = np.ceil(np.ptp(corners, axis=0).round(1)).astype(int).tolist()
        scale, gaps = Scale.none(), [0.0]
        if scaled := [index for index, each in enumerate(scales) if each.source]:
            gaps = [zoom_at(scales[i].matrix, middles[i])[0] / pixels[i] - 1 for i in scaled]
            # Away from the photos that give it, a scale is only as good as the links.
            doubt = min(scales[i].uncertainty for i in scaled) + float(np.std(gaps))
            doubt += MIN_ERROR * np.sqrt(len(members) / len(scaled) - 1)
            factor = max(scales[i].file_factor for i in scaled)
            scale = Scale(np.diag([pixel, pixel, 1]), "map", float(doubt), factor)
        return cls(members, links, matrices, (height, width), scale, float(np.abs(gaps).max()))

    def scale_of(self, photo: int) -> Scale:
        """Return the scale that the map gives one of its photos."""
        if not self.scale.source:
            return self.scale
        return replace(self.scale, matrix=self.scale.matrix @ self.matrices[photo])

    def to_photo(self, photo: int, points: Floats) -> Floats:
        """Return where points of the map lie in a photo."""
        return moved(self._inverses[photo], points)

    def carry(self, source: int, target: int, points: Floats) -> Floats:
        """Return where points of one photo lie in another."""
        if link := self.links.get((source, target)):
            return link.carry(points)
        if link := self.links.get((target, source)):
            return link.reversed().carry(points)
        return self.to_photo(target, moved(self.matrices[source], points))

    def near(self, points: Floats) -> list[int]:
        """Return the photos that may show any of some points of the map, the best first."""
        low, high = self._boxes[self.order].transpose(1, 0, 2)
        meet = (low <= points.max(axis=0)) & (high >= points.min(axis=0))
        return list(self.order[meet.all(axis=1)].tolist())

    def owners(self, points: Floats, coverages: Sequence[Coverage] = ()) -> Indices:
        """Return the photo that shows each point of the map best, or -1 where none shows it.

        A photo keeps a place unless another is clearly better, so that there are few seams.
        """
        if not (photos := self.near(points) if len(points) else []):
            return np.full(len(points), -1)
        costs = np.empty((len(photos), len(points)))
        for row, index in enumerate(photos):
            own, member = self.to_photo(index, points), self.members[index]
            costs[row] = member.blur * view_cost(self.matrices[index], own, member.size)
            if coverages:
                costs[row, coverages[index].flawed(own)] *= FLAWED
                costs[row, coverages[index].is_empty(own)] = np.inf
        best = costs.min(axis=0)
        chosen = np.take(photos, (costs <= CLEARLY_BETTER * best).argmax(axis=0))
        return np.where(np.isfinite(best), chosen, -1)

    @cached_property
    def outlines(self) -> Floats:
        """Each photo's four corners on the map."""
        return np.array(
            list(map(moved, self.matrices, (frame(each.size) for each in self.members)))
        )

    @cached_property
    def order(self) -> Indices:
        """The photos from the finest and sharpest to the coarsest."""
        sides = np.linalg.norm(np.diff(self.outlines[:, :3], axis=1), axis=2).sum(axis=1)
        costs = sides * [each.blur / sum(each.size) for each in self.members]
        return np.argsort(costs, kind="stable")

    @cached_property
    def slacks(self) -> Floats:
        """For each photo, by how many px of the map another may place the same crack apart."""
        slacks = np.zeros(len(self.members))
        for (one, other), link in self.links.items():
            gaps = moved(self.matrices[one], link.points) - moved(self.matrices[other], link.others)
            pair = [one, other]
            slacks[pair] = np.maximum(slacks[pair], np.hypot(*gaps.T).max())
        return slacks + MIN_SLACK_PX

    @cached_property
    def _inverses(self) -> Floats:
        return inverse(self.matrices)

    @cached_property
    def _boxes(self) -> Floats:
        return np.stack([self.outlines.min(axis=1), self.outlines.max(axis=1)], axis=1)


def view_cost(matrix: Floats, points: Floats, size: Size) -> Floats:
    """Return how large a photo's px are after a homography, and more near its edge or beyond."""
    inside = margins(points, size)
    border = (BORDER * min(size) / inside.clip(1e-3)) ** 2
    return np.where(inside > 0, zoom_at(matrix, points) * (1 + border), np.inf)
