"""One picture of a set: its labels on their photos, or what augmentations do to them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from crackbench.arrays import Mask, Photo
from crackbench.data.dataset import Dataset, Sample
from crackbench.io.files import spread
from crackbench.io.writing import replacing
from crackbench.parallel import map_in_order

Augment: TypeAlias = Callable[[Photo, Mask, np.random.Generator], tuple[Photo, Mask]]

SIDE_PX = 256
GAP_PX = 10
CAPTION_PX = 22
COLUMNS = 3
ROWS = 6
MOST_SUSPECTS = 6
SUSPECT_KINDS = ("mismatch", "mostly_crack")
INK = (255, 0, 150)  # a colour that no wall or road has
TEXT, ALERT = "#222222", "#c00000"


@dataclass(frozen=True)
class _Cell:
    plain: Image.Image
    marked: Image.Image
    caption: str
    colour: str


def draw_set(dataset: Dataset, path: Path) -> None:
    """Show an even sample of each split, after the labels that the check doubts."""
    doubted = {f for p in dataset.problems if p.kind in SUSPECT_KINDS for f in p.files}
    suspects = [s for s in dataset.samples if {str(s.photo), str(s.label_path)} & doubted]
    shown = dict.fromkeys(suspects[:MOST_SUSPECTS], True)
    splits = [own for own in dataset.splits.values() if own]
    for left, samples in zip(range(len(splits), 0, -1), reversed(splits), strict=True):
        rest = [sample for sample in samples if sample not in shown]
        shown |= dict.fromkeys(spread(rest, (ROWS * COLUMNS - len(shown)) // left), False)

    def cell(sample: Sample) -> _Cell:
        caption = f"{'check this: ' if shown[sample] else ''}{sample.split} / {sample.name}"
        return _cell(sample.read_photo(), sample.read_mask(), caption, shown[sample])

    order = list(dataset.splits)
    chosen = sorted(shown, key=lambda sample: (not shown[sample], order.index(sample.split)))
    _save(list(map_in_order(cell, chosen)), path)


def draw_augmentations(dataset: Dataset, augment: Augment, path: Path) -> None:
    """Show in each row a training crop as it is, and then augmented in several ways."""
    samples = dataset.train or dataset.samples
    cells = []
    rng = np.random.default_rng(0)
    for sample in spread([s for s in samples if s.crack_pixels] or samples, ROWS):
        photo, mask = _crop_at_crack(sample.read_photo(), sample.read_mask())
        cells.append(_cell(photo, mask, sample.name))
        for _ in range(1, COLUMNS):
            cells.append(_cell(*augment(photo, mask, rng), "augmented"))
    _save(cells, path)


def _crop_at_crack(photo: Photo, mask: Mask) -> tuple[Photo, Mask]:
    points = np.argwhere(mask)
    middle = points[len(points) // 2] if len(points) else np.array(mask.shape) // 2
    top, left = np.minimum(middle - SIDE_PX // 2, np.array(mask.shape) - SIDE_PX).clip(0)
    window = np.s_[top : top + SIDE_PX, left : left + SIDE_PX]
    return photo[window].copy(), mask[window].copy()


def _cell(photo: Photo, mask: Mask, caption: str, suspect: bool = False) -> _Cell:
    scale = SIDE_PX / max(mask.shape)
    size = (max(1, round(mask.shape[1] * scale)), max(1, round(mask.shape[0] * scale)))
    plain = Image.fromarray(photo).resize(size, Image.Resampling.BILINEAR, reducing_gap=2)
    # Any crack within a pixel marks it, so that a hairline on a large photo still shows.
    cover = Image.fromarray(mask * np.uint8(255)).resize(size, Image.Resampling.BOX)
    marked = plain.copy()
    marked.paste(INK, mask=cover.point(lambda level: 170 if level else 0))
    return _Cell(plain, marked, caption, ALERT if suspect else TEXT)


def _font() -> ImageFont.FreeTypeFont:
    # Pillow's own font has no accents. Finding the file spares importing matplotlib.
    from importlib.metadata import distribution

    file = distribution("matplotlib").locate_file("matplotlib/mpl-data/fonts/ttf/DejaVuSans.ttf")
    return ImageFont.truetype(str(file), 13)


def _save(cells: Sequence[_Cell], path: Path) -> None:
    rows = [cells[start : start + COLUMNS] for start in range(0, len(cells), COLUMNS)]
    heights = [max(cell.plain.height for cell in row) + CAPTION_PX + GAP_PX for row in rows]
    pitch = 2 * SIDE_PX + 2 + GAP_PX
    sheet = Image.new("RGB", (COLUMNS * pitch + GAP_PX, sum(heights) + GAP_PX), "white")
    font = _font()
    for number, row in enumerate(rows):
        for column, cell in enumerate(row):
            x, y = GAP_PX + column * pitch, GAP_PX // 2 + sum(heights[:number])
            strip = Image.new("RGB", (pitch - GAP_PX, CAPTION_PX), "white")
            ImageDraw.Draw(strip).text((0, 4), cell.caption, cell.colour, font)
            sheet.paste(strip, (x, y))
            sheet.paste(cell.plain, (x, y + CAPTION_PX))
            sheet.paste(cell.marked, (x + cell.plain.width + 2, y + CAPTION_PX))
    with replacing(path, durable=False) as draft:
        sheet.save(draft, "PNG", compress_level=1)
