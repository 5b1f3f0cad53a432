"""What a photo's EXIF says of when, where and through which lens it was taken."""

import math
import tomllib
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from PIL.ExifTags import GPS, IFD, Base

from crackbench.errors import CrackbenchError
from crackbench.inspection.calibration.scale import Scale, Size
from crackbench.io.photos import open_image, upright_size

CAMERAS = tomllib.loads(Path(__file__).with_name("cameras.toml").read_text("utf-8"))
SENSORS_MM: dict[str, list[float]] = CAMERAS["longer_sides_mm"]
FULL_FRAME_MM = math.hypot(36, 24)
# Stated focal lengths are rounded and hold at infinity, and people measure to the camera's body.
UNCERTAINTY = 0.1
_FIX = "Use the camera's own file, or give two points"
_MANGLED = (KeyError, TypeError, ValueError, ArithmeticError)


@dataclass(frozen=True)
class Camera:
    """A photo's header.

    Attributes:
        size: Its height and width, upright.
        tags: EXIF's own directory.
        gps: The directory of its position.
        path: Its file, if it has one.
    """

    size: Size
    tags: dict[int, Any]
    gps: dict[int, Any]
    path: Path | None = None

    @classmethod
    def of(cls, path: Path) -> "Camera":
        """Read a photo's header. One that only GDAL can open has no EXIF."""
        with suppress(CrackbenchError), open_image(path) as image:
            exif = image.getexif()
            tags, gps = exif.get_ifd(IFD.Exif), exif.get_ifd(IFD.GPSInfo)
            return cls(upright_size(image), tags, gps, path)
        return cls((1, 1), {}, {}, path)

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
    def reduction(self) -> float:
        """How many times longer its EXIF says that it was taken, or 1 if that is about its size."""
        return ratio if (ratio := self._taken()[1] / max(self.size)) > 1.02 else 1.0

    @property
    def is_cropped(self) -> bool:
        """Whether it has another shape than its EXIF says that it was taken with."""
        (short, long), taken = sorted(self.size), self._taken()
        return bool(taken[0]) and not math.isclose(taken[1] / taken[0], long / short, rel_tol=0.01)

    def scale_at(self, distance_mm: float) -> Scale:
        """Return the scale of a surface that faces the camera at a distance from its lens.

        Raises:
            CrackbenchError: With the cause alone, as a clause.
        """
        focal_mm, focal_px = self._number(Base.FocalLength), self._focal_px()
        if distance_mm < CAMERAS["nearest_focus"] * focal_mm or not distance_mm > 0:
            raise CrackbenchError(f"it cannot have been taken from {distance_mm:g} mm")
        # A thin lens magnifies by f / (distance - f).
        return Scale.uniform((distance_mm - focal_mm) / focal_px, "distance", UNCERTAINTY)

    def _focal_px(self) -> float:
        long, taken = max(self.size), self._taken()
        if self.is_cropped:
            raise CrackbenchError("it has been cropped since it was taken")
        if self._number(Base.DigitalZoomRatio) > 1.01:
            raise CrackbenchError(
                "it was taken with digital zoom, which cameras record in two ways"
            )
        # The sensor's own pitch goes stale when an editor shrinks the photo and rewrites its size.
        if equivalent_mm := self._number(Base.FocalLengthIn35mmFilm):
            sensor_mm = 36 * self._number(Base.FocalLength) / equivalent_mm
            if sensor_mm and not SENSORS_MM["compact"][0] <= sensor_mm <= SENSORS_MM["medium"][1]:
                raise _no_such_sensor(sensor_mm)
            return equivalent_mm / FULL_FRAME_MM * self._sensor_diagonal_px(equivalent_mm)
        unit = str(self.tags.get(Base.FocalPlaneResolutionUnit, 2))
        unit_mm: float = CAMERAS["resolution_units_mm"].get(unit, math.inf)
        px_per_mm = self._number(Base.FocalPlaneXResolution) / unit_mm * long / (taken[1] or long)
        if not (focal_px := self._number(Base.FocalLength) * px_per_mm):
            raise CrackbenchError("its EXIF gives no focal length and sensor size")
        self._check_sensor(long / px_per_mm)
        return focal_px

    def _check_sensor(self, sensor_mm: float) -> None:
        """Refuse a sensor that may be a larger one's pitch times a shrunk copy's size."""
        if not any(low <= sensor_mm <= high for low, high in SENSORS_MM.values()):
            raise _no_such_sensor(sensor_mm)
        (short, long), taken_px = sorted(self.size), self._taken()[1]
        if not taken_px and sensor_mm < SENSORS_MM["full_frame"][0]:
            raise CrackbenchError(
                f"its EXIF has lost the size at which it was taken, so it may be shrunk. {_FIX}"
            )
        is_coarse = CAMERAS["compact_pitch_mm"] * taken_px <= sensor_mm <= SENSORS_MM["compact"][1]
        low, high = SENSORS_MM["four_thirds"]
        is_wide = low <= sensor_mm <= high and math.isclose(long / short, 3 / 2, rel_tol=0.02)
        if is_coarse or is_wide:
            raise _no_such_sensor(sensor_mm, f" and {taken_px:g}×{taken_px * short / long:.0f} px")

    def _sensor_diagonal_px(self, equivalent_mm: float) -> float:
        """Return the whole sensor's, of which a photo of 16:9 or 1:1 is a part."""
        short, long = sorted(self.size)
        if focal_mm := self._number(Base.FocalLength):
            crop = equivalent_mm / focal_mm
            is_wide = any(low <= crop <= high for low, high in CAMERAS["three_to_two_crops"])
        else:
            is_wide = math.isclose(long / short, 3 / 2, rel_tol=0.02)
        # Fewer cameras cut 4:3 from a wide sensor than have a crop factor that misleads.
        shape = 3 / 2 if is_wide and not math.isclose(long / short, 4 / 3, rel_tol=0.02) else 4 / 3
        return max(long, short * shape) * math.hypot(1, 1 / shape)

    def _taken(self) -> list[float]:
        return sorted(map(self._number, (Base.ExifImageHeight, Base.ExifImageWidth)))

    def _number(self, tag: int) -> float:
        """Return a tag's value, or 0 if it has no positive one."""
        with suppress(*_MANGLED):
            return value if 0 < (value := float(self.tags[tag])) < math.inf else 0
        return 0


def _no_such_sensor(sensor_mm: float, pixels: str = "") -> CrackbenchError:
    return CrackbenchError(
        f"its EXIF gives a sensor of {sensor_mm:.2f} mm{pixels}, which no camera has. {_FIX}"
    )
