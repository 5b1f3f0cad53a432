"""The pass that decodes every photo of a set, keeping about a kilobyte of each."""

from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

import numpy as np
from PIL import Image

from crackbench.data.checks.copies import THUMBNAIL, Likeness
from crackbench.data.dataset import Sample
from crackbench.discovery import LabelFiles, PairSpec
from crackbench.discovery.mask_stats import MaskStats, around, mask_stats
from crackbench.io.annotations import Drawing
from crackbench.io.files import reading
from crackbench.io.masks import Label, check_same_size
from crackbench.io.photos import QUARTER_TURNS, eight_bit, open_image, orientation, upright_size
from crackbench.io.rasters import Levels, Raster

GLIMPSE = (64, 64)  # a JPEG is decoded at the smallest scale that leaves this many pixels
LEAST_MARKS = 30
REACH = 0.04  # of the photo's side: beyond most cracks' edges, within one patch of light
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
    """A sample, with what is needed to recognise its photo.

    ``darkness`` is that under its label, on the upright photo and with the EXIF turn ignored.
    """

    sample: Sample
    likeness: Likeness
    darkness: tuple[float, float] | None = None


def scan_pair(
    set_name: str, pair: PairSpec, label: Label | None, files: LabelFiles, white: int | None
) -> Scan:
    """Decode a photo and any label that it has, and check that they are of one size."""
    assert pair.photo
    likeness, grey, turn = _glimpse(pair.photo, white)
    size, digest, area, dark = likeness.size, likeness.digest.hex(), 0, None
    if label is not None:
        stats, area = _label_stats(label, likeness, files)
        digest = sha256(likeness.digest + stats.digest + str(area).encode()).hexdigest()[:32]
        # On a photo that is not square, an ignored quarter turn shows in the mask's size.
        hidden = turn in UNDO and (turn not in QUARTER_TURNS or size[0] == size[1])
        if len(stats.probes) >= LEAST_MARKS:
            stored = _darkness(np.asarray(grey.transpose(UNDO[turn])), stats) if hidden else 0
            dark = _darkness(np.asarray(grey), stats), stored
    sample = Sample(
        set_name=set_name,
        split=pair.split or "train",
        name=pair.name,
        source=pair.source or pair.name,
        photo=pair.photo,
        size=size,
        crack_pixels=area,
        label=label,
        digest=digest,
        white=white,
    )
    return Scan(sample, likeness, dark)


def _label_stats(label: Label, photo: Likeness, files: LabelFiles) -> tuple[MaskStats, int]:
    """Return what a label holds, and its crack's area."""
    fix = "Make the mask at the photo's size; scaling it would change the crack's width."
    if isinstance(label, Drawing):
        check_same_size(label.path, label.size or photo.size, photo.path, photo.size, fix)
        stats = mask_stats(Raster(label.read().view(np.uint8)))
        return stats, stats.values().get(1, 0)
    stats = files.stats(label.path)
    check_same_size(label.path, stats.shape, photo.path, photo.size, fix)
    return stats, int(stats.counts[label.decode(stats.palette)].sum())


def _glimpse(photo: Path, white: int | None) -> tuple[Likeness, Image.Image, int]:
    with reading(photo, "an image"):
        content = photo.read_bytes()
    with open_image(photo, content) as image:
        size, turn = upright_size(image), orientation(image)
        image.draft("L", GLIMPSE)
        grey = eight_bit(image, photo, "L", white)
        thumbnail = grey.resize((THUMBNAIL, THUMBNAIL), Image.Resampling.BILINEAR, reducing_gap=2)
        return Likeness(photo, size, sha256(content).digest()[:16], thumbnail.tobytes()), grey, turn


def _darkness(grey: Levels, mask: MaskStats) -> float:
    """Return by how many grey levels a photo, at any scale, is darker under a mask than nearby."""
    rows, columns = np.divmod(mask.probes.astype(np.int64), mask.shape[1])
    rows = (2 * rows + 1) * grey.shape[0] // (2 * mask.shape[0])
    columns = (2 * columns + 1) * grey.shape[1] // (2 * mask.shape[1])
    nearby = around(grey, rows, columns, max(2, round(REACH * max(grey.shape))))
    return (int(nearby.sum()) / 8 - int(grey[rows, columns].sum())) / len(rows)
