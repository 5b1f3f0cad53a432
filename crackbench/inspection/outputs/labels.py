"""Text on a picture: the cracks' ids, a scale bar and a legend."""

import math
from collections.abc import Sequence
from functools import cache
from itertools import product

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from crackbench.arrays import Floats
from crackbench.inspection.outputs.colours import COLOURS, INK, SPECK
from crackbench.inspection.outputs.rendering import FONTS
from crackbench.inspection.records import Crack, Photo


def label_cracks(image: Image.Image, photo: Photo, cracks: Sequence[Crack], em: int) -> None:
    """Label notes and cracks, which come the most severe first, with text ``em`` px high.

    Each label takes the nearest free place, and has a leader to where its crack is judged. It may
    cover a lesser crack for lack of room, but never another label or one of the three worst.
    """
    zoom, pen, font = image.width / photo.width_px, ImageDraw.Draw(image), _font(em)
    taken = np.zeros(image.size[::-1], np.uint8)  # 1 is better left in view, and 2 must be
    for rank, crack in reversed(list(enumerate(cracks))):
        for branch in crack.branches:
            line = np.rint(branch.centreline * zoom).astype(np.int32)
            width = round(min(branch.widths_px.max() * zoom, 2 * em) + em / 2)
            cv2.polylines(taken, [line], False, (1 + (rank < 3),), width)
    taken[-2 * em :, : 12 * em] |= 1  # the scale bar
    colours = [SPECK if c.speck and not c.is_certain else COLOURS[c.verdict] for c in cracks]
    labels = [(c.id + "?" * c.doubtful, colours[n], c.judged_at) for n, c in enumerate(cracks)]
    labels[3:3] = [(f"Note {n}", INK, note) for n, note in enumerate(photo.engineer_notes, 1)]
    placed = []
    for text, colour, point in labels[:100]:  # more would hide the photo
        at, sides = np.array([point.x, point.y]) * zoom, (font.getlength(text) + em / 2, 1.3 * em)
        if box := _free_box(taken, at, np.divide(sides, 2), em):
            middle = (box[0] + box[2]) // 2, (box[1] + box[3]) // 2
            for thickness in (cv2.FILLED, em // 2):  # the label, and some room round it
                cv2.rectangle(taken, box[:2], box[2:], (2,), thickness)
            cv2.line(taken, middle, at.astype(int).tolist(), (2,), em // 4)
            for ink, width in ((INK, em // 5), ("white", em // 10)):
                pen.line([middle, tuple(at)], ink, width)
            pen.circle(tuple(at), em / 6, "white", INK)
            placed.append((box, middle, text, colour))
    for box, middle, text, colour in reversed(placed):
        pen.rounded_rectangle(box, em / 5, colour, "white", em // 16)
        pen.text(middle, text, "white", font, "mm")


def scale_bar(image: Image.Image, per_px: float, unit: str, em: int, top: bool = False) -> None:
    """Draw a bar of a round length in the bottom left corner, or in the top left one."""
    decade = 10 ** math.floor(math.log10(most := 6 * em * per_px))
    length = decade * max(step for step in (1, 2, 5) if step == 1 or step * decade <= most)
    pen, text = ImageDraw.Draw(image), f"{length:g} {unit}"
    end, y = em / 2 + length / per_px, 0.7 * em if top else image.height - 0.7 * em
    pen.rectangle((0, y - 0.7 * em, end + _font(em).getlength(text) + em, y + 0.7 * em), "white")
    pen.rectangle((em / 2, y - em / 8, end - 1, y + em / 8), INK)
    pen.text((end + em / 2, y), text, INK, _font(em), "lm")


def with_legend(image: Image.Image, colours: dict[str, str], em: int) -> Image.Image:
    """Return a picture with the colours' meanings below it, in as many lines as they need."""
    whole = Image.new("RGB", (max(image.width, 20 * em), image.height + 30 * em), "white")
    whole.paste(image)
    pen, x, y = ImageDraw.Draw(whole), 0.0, image.height + em
    for text, colour in colours.items():
        if x + (needed := _font(em).getlength(text) + 2.5 * em) > whole.width:
            x, y = 0, y + 2 * em
        pen.rectangle((x + em / 2, y - em / 2, x + 1.5 * em, y + em / 2), colour)
        pen.text((x + 2 * em, y), text, INK, _font(em), "lm")
        x += needed
    return whole.crop((0, 0, whole.width, y + em))


def _free_box(taken: NDArray[np.uint8], at: Floats, half: Floats, em: int) -> list[int] | None:
    """Return the left, top, right and bottom of the best place for a label, if there is one."""
    for allowed, distance, turn in product((0, 1), (1, 2, 3.5, 5.5, 8), range(12)):
        way = np.array([math.cos(turn * math.pi / 6), -math.sin(turn * math.pi / 6)])
        middle = at + way * (half + distance * em)
        left, top, right, bottom = box = [int(edge) for edge in (*middle - half, *middle + half)]
        inside = min(box) >= 0 and right < taken.shape[1] and bottom < taken.shape[0]
        if inside and taken[top:bottom, left:right].max() <= allowed:
            return box
    return None


@cache
def _font(em: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(FONTS / "DejaVuSans-Bold.ttf", em)
