"""From a photo's pixels to the surface. Every scale is a homography, so all are applied alike."""

import math
from dataclasses import dataclass

import numpy as np

from crackbench.arrays import Floats
from crackbench.errors import CrackbenchError

Size = tuple[int, int]
"""Height and width, in px."""

POINTING_PX = 2.0  # how far off a point that was picked by eye may be
MM_PER_PX = (1e-4, 100)  # from a microscope to a photo of the whole bridge
MOST_STRETCH = 4  # between a photo's coarsest px and those that gave its scale


@dataclass(frozen=True, eq=False)
class Scale:
    """A map from x and y in px to mm on the surface, with y still downwards.

    Attributes:
        matrix: The 3 × 3 homography.
        source: ``given``, ``points``, ``distance``, ``marker``, ``corners`` or ``geotiff``;
            ``map`` or ``previous`` for one that other photos gave; ``None`` for no scale at all.
        uncertainty: The share by which it may be off. It widens each width's interval.
        file_factor: How many times coarser the photo's own file says that it is, if it does.
    """

    matrix: Floats
    source: str | None
    uncertainty: float = 0.0
    file_factor: float = 1.0

    @classmethod
    def none(cls) -> "Scale":
        """Return the scale that leaves everything in px."""
        return cls(np.eye(3), None)

    @classmethod
    def uniform(cls, mm_per_px: float, source: str = "given", uncertainty: float = 0) -> "Scale":
        """Return the scale of a photo that was taken square-on."""
        if not MM_PER_PX[0] <= mm_per_px <= MM_PER_PX[1]:
            raise CrackbenchError(
                f"The scale comes to {mm_per_px:g} mm per px, and must be from {MM_PER_PX[0]:g} "
                f"to {MM_PER_PX[1]:g}. Check its figures and their units."
            )
        return cls(np.diag([mm_per_px, mm_per_px, 1.0]), source, uncertainty)

    @classmethod
    def of_points(cls, x1: float, y1: float, x2: float, y2: float, length_mm: float) -> "Scale":
        """Return the scale from two points in the photo and the distance between them."""
        if not (length_px := math.hypot(x2 - x1, y2 - y1)) >= 10 * POINTING_PX:
            raise CrackbenchError(
                f"The two points are {length_px:.0f} px apart. Pick two that are at least "
                f"{10 * POINTING_PX:g} px apart, and better 500."
            )
        return cls.uniform(length_mm / length_px, "points", POINTING_PX / length_px)

    @classmethod
    def of_corners(cls, corners: Floats, first_mm: float, second_mm: float) -> "Scale":
        """Return the scale from a rectangle's corners, clockwise, and its first two sides.

        Corners that go anticlockwise are first sorted clockwise from the top left.
        """
        import cv2

        sides = np.roll(corners, -1, axis=0) - corners
        turns = np.linalg.det(np.stack([sides, np.roll(sides, -1, axis=0)], axis=1))
        lengths_px = np.hypot(*sides.T)
        if not (abs(np.sign(turns).sum()) == 4 and lengths_px.min() >= 10 * POINTING_PX):
            raise CrackbenchError(
                "The four corners do not go round a rectangle whose sides have at least "
                f"{10 * POINTING_PX:g} px. Give them in their order, from the top left clockwise."
            )
        if turns[0] < 0:
            # Such a way round runs leftwards along the top, and so ends that side at the top left.
            top = int((sides[:, 0] / lengths_px).argmin())
            return cls.of_corners(corners[(top + 1 - np.arange(4)) % 4], first_mm, second_mm)
        for length_mm, length_px in zip((first_mm, second_mm), lengths_px[:2], strict=True):
            cls.uniform(length_mm / length_px)
        # Neither mirrored nor turned by a quarter, wherever the corners start.
        first = np.where(np.abs(sides[0]).argmax() == np.arange(2), np.sign(sides[0]), 0)
        second = np.array([-first[1], first[0]]) * second_mm
        true = np.array([(0, 0), first * first_mm, first * first_mm + second, second])
        matrix = cv2.getPerspectiveTransform(corners.astype(np.float32), true.astype(np.float32))
        return cls(np.asarray(matrix, float), "corners", float(POINTING_PX / lengths_px.min()))

    def is_too_flat(self, size: Size, centre: Floats) -> bool:
        """Return whether the photo shows the horizon, or is anywhere far coarser than here."""
        finest = np.linalg.svd(self.jacobians(centre)[0], compute_uv=False).min()
        behind = (self.depths(frame(size)) / self.depths(centre)).min() <= 0
        return bool(behind or self.coarsest(size) > MOST_STRETCH * finest)

    @property
    def has_perspective(self) -> bool:
        """Whether a px comes to more in one place than in another."""
        return self.source in ("marker", "corners", "map", "previous")

    @property
    def unit(self) -> str:
        """``mm``, or ``px`` for no scale."""
        return "mm" if self.source else "px"

    def apply(self, points: Floats) -> Floats:
        """Return where N × 2 points lie on the surface."""
        moved = points @ self.matrix[:, :2].T + self.matrix[:, 2]
        return np.asarray(moved[:, :2] / moved[:, 2:])

    def depths(self, points: Floats) -> Floats:
        """Return the homogeneous coordinate, which passes 0 at the surface's horizon."""
        return np.asarray(points @ self.matrix[2, :2] + self.matrix[2, 2])

    def areas(self, points: Floats) -> Floats:
        """Return the area that a pixel covers at each point."""
        return np.asarray(np.abs(np.linalg.det(self.matrix) / self.depths(points) ** 3))

    def jacobians(self, points: Floats) -> Floats:
        """Return the N × 2 × 2 linear maps that hold close to each point."""
        turned = self.matrix[:2, :2] - self.apply(points)[:, :, None] * self.matrix[2, :2]
        return np.asarray(turned / self.depths(points)[:, None, None])

    def across(self, points: Floats, tangents: Floats) -> Floats:
        """Return what one px of width comes to, on a crack that runs along these unit tangents."""
        along = np.linalg.norm((self.jacobians(points) @ tangents[:, :, None])[..., 0], axis=1)
        return np.asarray(self.areas(points) / along)

    def coarsest(self, size: Size) -> float:
        """Return the most that one px comes to, anywhere in a photo and in any direction."""
        return float(np.linalg.svd(self.jacobians(frame(size)), compute_uv=False).max())

    def surface(self, size: Size) -> float:
        """Return the area that a photo shows."""
        x, y = self.apply(frame(size)).T
        return float(abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2)


def frame(size: Size) -> Floats:
    """Return a photo's four corners, clockwise. Pixel centres are whole numbers."""
    height, width = size
    return np.subtract([(0, 0), (width, 0), (width, height), (0, height)], 0.5, dtype=float)
