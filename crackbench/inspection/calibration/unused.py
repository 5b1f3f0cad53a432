"""Scales that come with a photo, and that only the user can confirm."""

import math
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from crackbench.errors import CrackbenchError
from crackbench.io.files import read_text
from crackbench.io.photos import open_image

# XMP may hold a property as an attribute or as an element.
_LASER = re.compile(rb"drone-dji:LRF(Status|TargetDistance)(?:=[\"']|>)([^\"'<]+)")


def unused_scales(photo: Path) -> list[str]:
    """Return a note on each scale that is there to be given, for a photo that has none."""
    return [*_world_file(photo), *_laser_range(photo)]


def _world_file(photo: Path) -> Iterator[str]:
    """Yield a note on a world file. It never names its unit."""
    own = photo.suffix.lower()
    suffixes = f"{own[:2]}{own[-1:]}w", f"{own}w", ".wld"
    beside = (photo.with_name(photo.stem + s) for each in suffixes for s in (each, each.upper()))
    if file := next(filter(Path.is_file, beside), None):
        with suppress(CrackbenchError, ValueError):
            east, north = map(float, read_text(file).replace(",", ".").split()[:2])
            step = math.hypot(east, north)
            yield (
                f"It has no scale. {file.name} gives {step:g} per px, and no unit. If that is in "
                f"metres, give --mm-per-px {1000 * step:g}."
            )


def _laser_range(photo: Path) -> Iterator[str]:
    """Yield a note on a DJI drone's range. Its laser may have met something else."""
    with suppress(CrackbenchError), open_image(photo) as image:
        laser = dict(_LASER.findall(image.info.get("xmp", b"")))
        metres = float(laser.get(b"TargetDistance", 0))
        if metres > 0 and laser.get(b"Status", b"Normal") == b"Normal":
            yield (
                f"It has no scale. The drone's laser measured {metres:g} m. If that is to this "
                f"surface, seen square-on, give --distance-m {metres:g}."
            )
