"""The ways to a photo's scale, and what its own file says against them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from crackbench.errors import CrackbenchError
from crackbench.inspection.calibration.exif import Camera
from crackbench.inspection.calibration.geotiff import geotiff_scale
from crackbench.inspection.calibration.scale import Scale, Size, frame
from crackbench.inspection.calibration.unused import unused_scales
from crackbench.io.photo_files import PhotoFile
from crackbench.io.windows import MOST_WHOLE_PIXELS

if TYPE_CHECKING:
    from crackbench.inspection.calibration.marker import Marker

MARKER_MM = (5, 2000)
SAME_SCALE = 1.02

Points = tuple[tuple[float, float], ...]


class Calibration(NamedTuple):
    """A photo's scale, notes on it, and the markers that hide some of its surface."""

    scale: Scale
    notes: Sequence[str] = ()
    markers: Sequence["Marker"] = ()


@dataclass(frozen=True)
class ScaleSource:
    """One way to a photo's scale, or none. ``points`` are those that were picked in the photo."""

    scale: Scale | None = None
    distance_mm: float | None = None
    marker_mm: float | None = None
    points: Points = ()

    @classmethod
    def of(
        cls,
        mm_per_px: float | None = None,
        points: Sequence[float] | None = None,
        distance_m: float | None = None,
        marker_mm: float | None = None,
        corners: Sequence[float] | None = None,
    ) -> "ScaleSource":
        """Check what was given."""
        ways = mm_per_px, points, distance_m, marker_mm, corners
        if sum(each is not None for each in ways) > 1:
            raise CrackbenchError("The scale is given in more than one way. Keep one.")
        if points is not None and len(points) != 5:
            raise CrackbenchError("Two points need five numbers: x1, y1, x2, y2 and length_mm.")
        if corners is not None and (len(corners) != 10 or not np.isfinite(corners).all()):
            raise CrackbenchError(
                "Four corners need ten numbers: x1, y1 up to x4, y4, then width_mm and height_mm."
            )
        if distance_m is not None and not 0 < distance_m <= 200:
            raise CrackbenchError(f"The distance is {distance_m:g} m. Give one up to 200, in m.")
        if marker_mm is not None and not MARKER_MM[0] <= marker_mm <= MARKER_MM[1]:
            raise CrackbenchError(f"The marker is {marker_mm:g} mm. Give its black square's side.")
        if mm_per_px is not None:
            return cls(Scale.uniform(mm_per_px))
        if points is not None:
            return cls(Scale.of_points(*points), points=_pairs(points[:4]))
        if corners is not None:
            picked = _pairs(corners[:8])
            return cls(Scale.of_corners(np.array(picked), *corners[8:]), points=picked)
        return cls(None, distance_m and 1000 * distance_m, marker_mm)

    def fits(self, size: Size) -> bool:
        """Return whether its points lie in a photo of this height and width."""
        return all(-1 <= x <= size[1] and -1 <= y <= size[0] for x, y in self.points)

    def calibrate(self, file: PhotoFile, camera: Camera) -> Calibration:
        """Return a photo's scale. Where this way fails it has none, and a note says why."""
        markers: Sequence[Marker] = ()
        try:
            if self.distance_mm:
                doubt = "It is smaller than it was taken. Its scale is wrong if it was cropped."
                notes = [doubt] * (camera.reduction > 1)
                return Calibration(camera.scale_at(self.distance_mm), notes)
            if self.marker_mm:
                from crackbench.inspection.calibration.marker import marker_scale

                markers = _markers(file)
                return Calibration(marker_scale(markers, self.marker_mm, file.size), (), markers)
            if self.scale and self.points:
                height, width = file.size
                if not self.fits(file.size):
                    raise CrackbenchError(f"the points do not lie in its {width}×{height} px")
                return Calibration(_extended(self.scale, self.points, file.size))
            if self.scale:
                return _given(self.scale, file, camera)
            if file.georeference:
                return Calibration(*geotiff_scale(file.georeference, file.size))
        except CrackbenchError as error:
            return Calibration(Scale.none(), [f"It has no scale: {error}."], markers)
        return Calibration(Scale.none(), unused_scales(camera.path) if camera.path else ())


def picked_scale(points: Points, lengths_mm: Sequence[float], size: Size) -> Scale:
    """Return the scale from two points or four corners. They may lie outside the photo."""
    numbers = [*np.ravel(points).tolist(), *lengths_mm]
    source = ScaleSource.of(corners=numbers) if points[2:] else ScaleSource.of(points=numbers)
    try:
        return _extended(source.scale or Scale.none(), points, size)
    except CrackbenchError as error:
        raise CrackbenchError(f"The photo gets no scale: {error}.") from error


def _extended(scale: Scale, points: Points, size: Size) -> Scale:
    """Return a scale for all of a photo. An error in corners grows with the distance from them."""
    if not scale.has_perspective:
        return scale
    centre = np.mean(points, axis=0, keepdims=True)
    if scale.is_too_flat(size, centre):
        raise CrackbenchError(
            "its corners are seen at too flat an angle, or their width and height are swapped"
        )
    reach, own = (np.hypot(*(each - centre).T).max() for each in (frame(size), points))
    return replace(scale, uncertainty=scale.uncertainty * max(1, float(reach / own)))


def _pairs(numbers: Sequence[float]) -> Points:
    return tuple(zip(map(float, numbers[::2]), map(float, numbers[1::2]), strict=True))


def _markers(file: PhotoFile) -> list["Marker"]:
    from crackbench.inspection.calibration.marker import find_markers

    height, width = file.size
    zoom = min(1, (MOST_WHOLE_PIXELS / height / width) ** 0.5)
    small = round(height * zoom), round(width * zoom)
    found = find_markers(file.reduced(small))
    return [marker.enlarged(width / small[1], height / small[0]) for marker in found]


def _given(scale: Scale, file: PhotoFile, camera: Camera) -> Calibration:
    """Return a scale that was typed. Where the file contradicts it, the intervals cover both."""
    given, fix = scale.coarsest(file.size), "Its widths' intervals cover both."
    if file.georeference:
        try:
            own = geotiff_scale(file.georeference, file.size)[0].coarsest(file.size)
        except CrackbenchError:
            own = given
        if max(own / given, given / own) > SAME_SCALE:
            note = f"Its GeoTIFF gives {own:.4g} mm per px, and not {given:g}."
            notes = [f"{note} {fix}" if own > given else note]
            return Calibration(replace(scale, file_factor=max(1, own / given)), notes)
    elif camera.reduction > 1:
        note = f"It is smaller than it was taken: {1 / camera.reduction:.0%} of its length."
        if camera.is_cropped:
            return Calibration(scale, [f"{note} Its scale holds if it was cropped, not shrunk."])
        note += (
            f" If the scale is the original's, this copy's is {given * camera.reduction:.3g} mm "
            f"per px. {fix}"
        )
        return Calibration(replace(scale, file_factor=camera.reduction), [note])
    return Calibration(scale)
