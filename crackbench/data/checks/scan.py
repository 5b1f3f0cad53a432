"""The one pass that decodes every file of a set, keeping about a kilobyte of each."""

from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

import numpy as np
from PIL import Image

from crackbench.data.checks.copies import THUMBNAIL, Likeness
from crackbench.data.checks.fit import darkness
from crackbench.discovery.census import Census, Marks, take_census
from crackbench.discovery.contents import Found
from crackbench.discovery.masks import check_same_size
from crackbench.io.drawings import Drawing
from crackbench.io.files import reading
from crackbench.io.photos import (
    QUARTER_TURNS,
    eight_bit,
    open_image,
    orientation,
    upright_size,
)
from crackbench.io.rasters import Raster, read_raster

GLIMPSE = (64, 64)  # a JPEG is decoded at the smallest scale that leaves this many pixels
UNDO = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_90,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_270,
}
"""What takes an upright photo back to how it is stored, for each EXIF orientation."""


@dataclass(frozen=True, slots=True)
class Scan:
    """What is remembered of a photo and its label."""

    size: tuple[int, int]
    likeness: Likeness
    census: Census | None = None
    label_digest: bytes = b""
    darkness: float | None = None
    darkness_as_stored: float | None = None


def scan_photo(photo: Path) -> Scan:
    """Decode a photo that has no label."""
    return _glimpse(photo)[0]


def scan_pair(photo: Path, label: Found, drawing: Drawing | None) -> Scan:
    """Decode a photo and its mask or its shapes, and check that they are of one size."""
    seen, grey, turn = _glimpse(photo)
    mend = "Make the mask at the photo's size; scaling it would change the crack's width."
    if drawing and drawing.size:  # before a canvas of that size is made
        check_same_size(label.path, drawing.size, photo, seen.size, mend)
    raster = Raster(drawing.read().view(np.uint8)) if drawing else read_raster(label.path)
    marks = Marks.of(raster.levels)
    check_same_size(label.path, marks.shape, photo, seen.size, mend)
    meanings = repr((marks.ground, sorted(raster.legend.items()))).encode()
    digest = _digest([meanings, marks.where.data, marks.levels.data])
    shade = darkness(np.asarray(grey), marks)
    # On a photo that is not square, an ignored quarter turn shows in the mask's size.
    hidden = turn in UNDO and (turn not in QUARTER_TURNS or seen.size[0] == seen.size[1])
    stored = darkness(np.asarray(grey.transpose(UNDO[turn])), marks) if hidden else None
    return Scan(seen.size, seen.likeness, take_census(raster, marks), digest, shade, stored)


def _glimpse(photo: Path) -> tuple[Scan, Image.Image, int]:
    with reading(photo, "an image"):
        content = photo.read_bytes()
    digest = _digest([content])
    with open_image(photo, content) as image:
        size, turn = upright_size(image), orientation(image)
        image.draft("L", GLIMPSE)
        grey = eight_bit(image, photo, "L")
        thumbnail = grey.resize((THUMBNAIL, THUMBNAIL), Image.Resampling.BILINEAR, reducing_gap=2)
        return Scan(size, Likeness(photo, size, digest, thumbnail.tobytes())), grey, turn


def _digest(parts: Sequence[bytes | memoryview]) -> bytes:
    digest = sha256()
    for part in parts:
        digest.update(part)
    return digest.digest()[:16]
