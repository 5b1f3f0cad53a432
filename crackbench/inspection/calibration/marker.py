"""The scale and the perspective, from a printed ArUco marker that lies on the surface."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import cv2
import numpy as np

from crackbench.arrays import Floats, Mask, Photo
from crackbench.errors import CrackbenchError
from crackbench.inspection.calibration.scale import Scale, frame

# The first is that of the printed sheet. Each of 1,000 markers holds the smaller ones of its grid.
DICTIONARIES = (
    "4X4_50",
    "5X5_1000",
    "6X6_1000",
    "7X7_1000",
    "APRILTAG_36h11",
    "ARUCO_ORIGINAL",
    "4X4_1000",
)
CELLS = 6  # along a side of the sheet's, the black border included
PAPER_CELLS = 1.0  # of the white round it that is blanked with it
FITTED_CELLS = 0.5  # of that white that the fit sees
SEARCH_PX = 1600  # large photos are searched at this size first
LEAST_SIDE_PX = 48
ONTO_PATTERN = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
LEAST_MATCH = 0.9
CORNER_ERROR_PX = (
    0.05  # of the fit. It matters far from the marker, where perspective multiplies it
)
PRINT_ERROR = 0.01


@dataclass(frozen=True, eq=False)
class Marker:
    """A marker in a photo.

    Attributes:
        to_photo: The homography from its unit square to the photo's px.
    """

    to_photo: Floats

    def outline(self, margin_cells: float = 0) -> Floats:
        """Return the corners in the photo of its square, widened by some cells."""
        low, high = -margin_cells / CELLS, 1 + margin_cells / CELLS
        corners = np.array([(low, low), (high, low), (high, high), (low, high)])
        return Scale(self.to_photo, None).apply(corners)

    def blanked(self, mask: Mask, origin: tuple[int, int] = (0, 0)) -> Mask:
        """Return a mask, which starts at a row and a column, without the marker and its paper."""
        outline = np.rint(self.outline(PAPER_CELLS) - origin[::-1]).astype(np.int32)
        return np.asarray(cv2.fillConvexPoly(mask.astype(np.uint8, "C"), outline, 0), bool)

    def enlarged(self, across: float, down: float) -> "Marker":
        """Return the marker in a larger copy of its photo."""
        zoom = np.array([[across, 0, (across - 1) / 2], [0, down, (down - 1) / 2], [0, 0, 1]])
        return Marker(zoom @ self.to_photo)

    def scale(self, side_mm: float, size: tuple[int, int]) -> Scale:
        """Return the scale, turned so that at the marker the surface lies as in the photo."""
        outline = self.outline()
        centre = outline.mean(axis=0, keepdims=True)
        raw = Scale(np.diag([side_mm, side_mm, 1]) @ np.linalg.inv(self.to_photo), "marker")
        left, _, right = np.linalg.svd(raw.jacobians(centre)[0])
        if raw.is_too_flat(size, centre):
            raise CrackbenchError("its marker is seen at too flat an angle")
        turn = np.eye(3)
        turn[:2, :2] = (left @ right).T
        side_px = np.linalg.norm(outline - np.roll(outline, 1, axis=0), axis=1).mean()
        sides_away = np.linalg.norm(frame(size) - centre, axis=1).max() / side_px
        uncertainty = PRINT_ERROR + 4 * sides_away * CORNER_ERROR_PX / side_px
        return Scale(turn @ raw.matrix, "marker", float(uncertainty))


def marker_cells(number: int, name: str = DICTIONARIES[0]) -> Mask:
    """Return which of a marker's cells are white."""
    dictionary = _dictionary(name)
    cells = cv2.aruco.generateImageMarker(dictionary, number, dictionary.markerSize + 2)
    return np.asarray(cells) > 0


def _dictionary(name: str) -> cv2.aruco.Dictionary:
    return cv2.aruco.getPredefinedDictionary(getattr(cv2.aruco, f"DICT_{name}"))


def find_markers(photo: Photo) -> list[Marker]:
    """Return the markers in a photo, the largest first.

    Raises:
        CrackbenchError: With the cause alone, as a clause.
    """
    grey = np.asarray(cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY), np.uint8)
    for name, zoom in product(DICTIONARIES, sorted({min(1, SEARCH_PX / max(grey.shape)), 1})):
        detector = cv2.aruco.ArucoDetector(_dictionary(name))
        small = cv2.resize(grey, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
        outlines, numbers, _ = detector.detectMarkers(small)
        found = [
            ((np.reshape(outline, (4, 2)) + 0.5) / zoom - 0.5, marker_cells(int(number), name))
            for outline, number in zip(outlines, np.ravel(numbers) if outlines else (), strict=True)
        ]
        found.sort(key=lambda each: -_side(each[0]))
        fits = (_fit(grey, *each) for each in found if _side(each[0]) >= LEAST_SIDE_PX)
        if markers := [marker for marker in fits if marker]:
            return markers
    raise CrackbenchError(
        f"no whole, sharp marker of {LEAST_SIDE_PX} px or more was found clear of its edges "
        "(ArUco 4×4 to 7×7, or AprilTag 36h11)"
    )


def marker_scale(markers: Sequence[Marker], side_mm: float, size: tuple[int, int]) -> Scale:
    """Return the first marker's scale, if the others are of the same size by it."""
    scale = markers[0].scale(side_mm, size)
    for other in markers[1:]:
        if abs(_side(scale.apply(other.outline())) / side_mm - 1) > 3 * scale.uncertainty:
            raise CrackbenchError("its markers differ in size, or do not lie on one surface")
    return scale


def _side(outline: Floats) -> float:
    return float(np.sqrt(cv2.contourArea(outline.astype(np.float32))))


def _fit(grey: Photo, outline: Floats, white: Mask) -> Marker | None:
    """Lay the whole pattern on the photo. Corners alone are pulled inwards by blur and glare."""
    cell = 2 * int(np.clip(round(_side(outline) / len(white) / 2), 4, 40))
    margin = round(FITTED_CELLS * cell)
    cells = np.asarray(np.kron(white, np.ones((cell, cell))), np.float32)
    pattern = cv2.GaussianBlur(np.pad(cells, margin, constant_values=1), (0, 0), 1)
    side, start = len(white) * cell, margin - 0.5
    to_pattern = np.array([[side, 0, start], [0, side, start], [0, 0, 1]])
    square = np.array([(0, 0), (1, 0), (1, 1), (0, 1)], np.float32) * side + start
    left, top = np.maximum(outline.min(axis=0) - _side(outline) / 2, 0).astype(int)
    right, bottom = (outline.max(axis=0) + _side(outline) / 2).astype(int)
    window = grey[top:bottom, left:right].astype(np.float32)
    warp = cv2.getPerspectiveTransform(square, (outline - (left, top)).astype(np.float32))
    criteria = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 30, 1e-7)
    warp = warp.astype(np.float32)
    try:
        for _ in range(2):  # the light is told better once the pattern is in place
            seen = cv2.warpPerspective(window, warp, pattern.shape, flags=ONTO_PATTERN)
            lit = _lit(np.asarray(pattern, float), np.asarray(seen, float)).astype(np.float32)
            match, warp = cv2.findTransformECC(lit, window, warp, cv2.MOTION_HOMOGRAPHY, criteria)
    except cv2.error:
        return None
    shift = np.array([[1, 0, left], [0, 1, top], [0, 0, 1]])
    return Marker(shift @ np.asarray(warp, float) @ to_pattern) if match >= LEAST_MATCH else None


def _lit(pattern: Floats, seen: Floats) -> Floats:
    """Return the pattern under the photo's uneven light, which would else pass for perspective."""
    y, x = np.indices(pattern.shape) / len(pattern) - 0.5
    slopes = [np.ones_like(x), x, y]
    terms = np.column_stack([(slope * part).ravel() for slope in slopes for part in (1, pattern)])
    return np.reshape(terms @ np.linalg.lstsq(terms, seen.ravel())[0], pattern.shape)
