"""The pass that decodes every photo of a set, keeping about a kilobyte of each."""

from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

import numpy as np
from PIL import Image

from crackbench.data.checks.copies import THUMBNAIL, Likeness
from crackbench.data.checks.fit import darkness
from crackbench.discovery import LabelFiles
from crackbench.discovery.mask_stats import mask_stats
from crackbench.io.annotations import Drawing
from crackbench.io.files import reading
from crackbench.io.masks import Label, check_same_size
from crackbench.io.photos import QUARTER_TURNS, eight_bit, open_image, orientation, upright_size
from crackbench.io.rasters import Raster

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
    digest: str
    crack_pixels: int = 0
    darkness: float | None = None
    darkness_as_stored: float | None = None


def scan_photo(photo: Path, white: int | None = None) -> Scan:
    """Decode a photo that has no label."""
    return _glimpse(photo, white)[0]


def scan_pair(photo: Path, label: Label, files: LabelFiles, white: int | None) -> Scan:
    """Decode a photo and its mask or its shapes, and check that they are of one size."""
    seen, grey, turn = _glimpse(photo, white)
    fix = "Make the mask at the photo's size; scaling it would change the crack's width."
    if isinstance(label, Drawing):
        check_same_size(label.path, label.size or seen.size, photo, seen.size, fix)
        stats = mask_stats(Raster(label.read().view(np.uint8)))
        area = stats.values().get(1, 0)
    else:
        stats = files.stats(label.path)
        check_same_size(label.path, stats.shape, photo, seen.size, fix)
        area = int(stats.counts[label.decode(stats.palette)].sum())
    digest = sha256(seen.likeness.digest + stats.digest + str(area).encode()).hexdigest()[:32]
    # On a photo that is not square, an ignored quarter turn shows in the mask's size.
    hidden = turn in UNDO and (turn not in QUARTER_TURNS or seen.size[0] == seen.size[1])
    stored = darkness(np.asarray(grey.transpose(UNDO[turn])), stats) if hidden else None
    return Scan(seen.size, seen.likeness, digest, area, darkness(np.asarray(grey), stats), stored)


def _glimpse(photo: Path, white: int | None) -> tuple[Scan, Image.Image, int]:
    with reading(photo, "an image"):
        content = photo.read_bytes()
    digest = sha256(content).digest()[:16]
    with open_image(photo, content) as image:
        size, turn = upright_size(image), orientation(image)
        image.draft("L", GLIMPSE)
        grey = eight_bit(image, photo, "L", white)
        thumbnail = grey.resize((THUMBNAIL, THUMBNAIL), Image.Resampling.BILINEAR, reducing_gap=2)
        likeness = Likeness(photo, size, digest, thumbnail.tobytes())
        return Scan(size, likeness, digest.hex()), grey, turn
