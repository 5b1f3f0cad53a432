"""What a photo's EXIF says of when, where and through which lens it was taken."""

import math
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from PIL.ExifTags import GPS, IFD, Base

from crackbench.errors import CrackbenchError
from crackbench.io.photos import open_image, upright_size
from crackbench.survey.calibration.scale import Scale, Size

FULL_FRAME_MM = math.hypot(36, 24)
RESOLUTION_UNITS_MM = {2: 25.4, 3: 10.0, 4: 1.0}
# Stated focal lengths are rounded and hold at infinity, and people measure to the camera's body.
UNCERTAINTY = 0.1
LEAST_FOCAL_LENGTHS = 4  # no lens focuses nearer
_MANGLED = (KeyError, TypeError, ValueError, ArithmeticError)


@dataclass(frozen=True)
class Camera:
    """A photo's header.

    Attributes:
        size: Its height and width, upright.
        tags: EXIF's own directory.
        gps: The directory of its position.
    """

    size: Size
    tags: dict[int, Any]
    gps: dict[int, Any]

    @classmethod
    def of(cls, path: Path) -> "Camera":
        """Read a photo's header."""
        with open_image(path) as image:
            exif = image.getexif()
            return cls(upright_size(image), exif.get_ifd(IFD.Exif), exif.get_ifd(IFD.GPSInfo))

    @property
    def captured(self) -> str | None:
        """When it was taken, by the camera's clock, in ISO 8601."""
        with suppress(*_MANGLED):
            stamp = self.tags[Base.DateTimeOriginal].strip("\0 ")
            return datetime.strptime(stamp, "%Y:%m:%d %H:%M:%S").isoformat()
        return None

    @property
    def position(self) -> tuple[float, float] | None:
        """Latitude and longitude, in degrees north and east."""

        def degrees(tag: int, side: int) -> float:
            whole = sum(float(part) / 60**place for place, part in enumerate(self.gps[tag]))
            return -whole if self.gps[side] in ("S", "W") else whole

        with suppress(*_MANGLED):
            north = degrees(GPS.GPSLatitude, GPS.GPSLatitudeRef)
            east = degrees(GPS.GPSLongitude, GPS.GPSLongitudeRef)
            return (round(north, 7), round(east, 7)) if math.isfinite(north + east) else None
        return None

    @property
    def is_reduced(self) -> bool:
        """Whether it has fewer pixels than its EXIF says that it was taken with."""
        return max(self.size) < 0.98 * self._taken()[1]

    def scale_at(self, distance_mm: float) -> Scale:
        """Return the scale of a surface that faces the camera at a distance from its lens.

        Raises:
            CrackbenchError: With the cause alone, as a clause.
        """
        focal_mm, focal_px = self._number(Base.FocalLength), self._focal_px()
        if distance_mm < LEAST_FOCAL_LENGTHS * focal_mm or not distance_mm > 0:
            raise CrackbenchError(f"it cannot have been taken from {distance_mm:g} mm")
        # A thin lens magnifies by f / (distance - f).
        return Scale.uniform((distance_mm - focal_mm) / focal_px, "distance", UNCERTAINTY)

    def _focal_px(self) -> float:
        short, long = sorted(self.size)
        taken = self._taken()
        if taken[0] and not math.isclose(taken[1] / taken[0], long / short, rel_tol=0.01):
            raise CrackbenchError("it has been cropped since it was taken")
        if self._number(Base.DigitalZoomRatio) > 1.01:
            raise CrackbenchError(
                "it was taken with digital zoom, which cameras record in two ways"
            )
        # The sensor's own pitch goes stale when an editor shrinks the photo and rewrites its size.
        if equivalent_mm := self._number(Base.FocalLengthIn35mmFilm):
            return equivalent_mm / FULL_FRAME_MM * math.hypot(short, long)
        unit_mm = RESOLUTION_UNITS_MM.get(self.tags.get(Base.FocalPlaneResolutionUnit, 2), math.inf)
        px_per_mm = self._number(Base.FocalPlaneXResolution) / unit_mm * long / (taken[1] or long)
        if not (focal_px := self._number(Base.FocalLength) * px_per_mm):
            raise CrackbenchError("its EXIF gives no focal length and sensor size")
        return focal_px

    def _taken(self) -> list[float]:
        return sorted(map(self._number, (Base.ExifImageHeight, Base.ExifImageWidth)))

    def _number(self, tag: int) -> float:
        """Return a tag's value, or 0 if it has no positive one."""
        with suppress(*_MANGLED):
            return value if 0 < (value := float(self.tags[tag])) < math.inf else 0
        return 0
