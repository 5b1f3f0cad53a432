"""A photo with its cracks coloured by width and numbered. It carries none of the photo's EXIF."""

import math
from itertools import pairwise, product

import cv2
import numpy as np

from crackbench.arrays import Mask, Photo
from crackbench.survey.cracks import RESOLVED_PX
from crackbench.survey.inventory import PhotoSurvey

Colour = tuple[int, int, int]

BANDS = {"mm": (0.1, 0.2, 0.3, 0.5, 1), "px": (4, 8, 16, 32, 64)}
# Cool to hot, and all bright enough to show on concrete.
COLOURS: tuple[Colour, ...] = (
    (40, 110, 255),
    (0, 205, 220),
    (60, 210, 60),
    (255, 225, 0),
    (255, 130, 0),
    (240, 20, 40),
    (225, 160, 255),  # too thin to measure
)
SIDES_PX = (1200, 2400)  # the longer one: enough for the legend, and for a printed page
FONT = cv2.FONT_HERSHEY_SIMPLEX
WHITE, BLACK = (255, 255, 255), (20, 20, 20)
SUBPIXEL_BITS = 4


def picture(photo: Photo, survey: PhotoSurvey) -> bytes:
    """Return a JPEG file, with a legend under the photo."""
    side = int(np.clip(max(survey.size), *SIDES_PX))
    zoom, unit = side / max(survey.size), side / 1200
    size = [max(1, round(each * zoom)) for each in survey.size[::-1]]
    image = np.asarray(cv2.resize(photo, size, interpolation=cv2.INTER_AREA), np.uint8)
    for branch in (branch for finding in survey.findings for branch in finding.crack.branches):
        bands = np.searchsorted(BANDS[survey.unit], branch.widths.round(6), side="right")
        bands[branch.widths_px.round(6) < RESOLVED_PX] = len(COLOURS) - 1
        points = np.rint(((branch.points + 0.5) * zoom - 0.5) * 2**SUBPIXEL_BITS).astype(np.int32)
        for start, stop in pairwise([0, *(np.flatnonzero(np.diff(bands)) + 1), len(bands)]):
            run, colour = [points[start : stop + 1]], COLOURS[bands[start]]
            cv2.polylines(image, run, False, colour, round(2 * unit), cv2.LINE_AA, SUBPIXEL_BITS)
    taken = np.zeros(image.shape[:2], bool)
    for crack in (finding.crack for finding in survey.findings):
        label = f"{crack.number}{'?' * crack.doubtful}"
        _number(image, taken, label, (int(crack.x * zoom), int(crack.y * zoom)), unit)
    legend = _legend(survey.unit, max(image.shape[1], round(900 * unit)), unit)
    if survey.mm_per_px and survey.scale.source != "marker":  # under perspective no one bar holds
        _scale_bar(legend, survey.mm_per_px / zoom, unit)
    spare = legend.shape[1] - image.shape[1]
    whole = np.vstack([np.pad(image, ((0, 0), (0, spare), (0, 0)), constant_values=255), legend])
    options = [cv2.IMWRITE_JPEG_QUALITY, 88]
    return cv2.imencode(".jpg", cv2.cvtColor(whole, cv2.COLOR_RGB2BGR), options)[1].tobytes()


def _number(image: Photo, taken: Mask, text: str, place: tuple[int, int], unit: float) -> None:
    """Ring the widest point and set the number beside it, if wider cracks' have left room."""
    thickness, gap, pad = max(1, round(unit)), round(8 * unit), round(3 * unit)
    width, height = (
        side + 2 * pad for side in cv2.getTextSize(text, FONT, 0.55 * unit, thickness)[0]
    )
    for right, down in product((gap, -gap - width), (-height // 2, gap, -gap - height)):
        left, top = place[0] + right, place[1] + down
        box = np.s_[max(top, 0) : max(top + height, 0), max(left, 0) : max(left + width, 0)]
        if taken[box].shape == (height, width) and not taken[box].any():
            taken[box], image[box] = True, BLACK
            start = (left + pad, top + height - pad)
            cv2.putText(image, text, start, FONT, 0.55 * unit, WHITE, thickness, cv2.LINE_AA)
            cv2.circle(image, place, round(6 * unit), WHITE, thickness, cv2.LINE_AA)
            return


def _legend(name: str, width: int, unit: float) -> Photo:
    edges = BANDS[name]
    texts = [f"< {edges[0]:g}", *(f"{a:g}-{b:g}" for a, b in pairwise(edges))]
    texts += [f"{edges[-1]:g}+ {name}", f"< {RESOLVED_PX:g} px"]
    strip = np.full((round(32 * unit), width, 3), 255, np.uint8)
    for place, (text, colour) in enumerate(zip(texts, COLOURS, strict=True)):
        left, top, side = (round(unit * each) for each in (8 + 98 * place, 9, 14))
        cv2.rectangle(strip, (left, top), (left + side, top + side), colour, -1)
        start, thickness = (left + round(19 * unit), top + side - 1), max(1, round(unit))
        cv2.putText(strip, text, start, FONT, 0.45 * unit, BLACK, thickness, cv2.LINE_AA)
    return strip


def _scale_bar(strip: Photo, mm_per_px: float, unit: float) -> None:
    most_mm = 120 * unit * mm_per_px
    decade = 10 ** math.floor(math.log10(most_mm))
    mm = decade * max(step for step in (1, 2, 5) if step == 1 or step * decade <= most_mm)
    left, length, base = round(700 * unit), round(mm / mm_per_px), round(22 * unit)
    strip[round(14 * unit) : round(19 * unit), left : left + length] = BLACK
    start, thickness = (left + length + round(5 * unit), base), max(1, round(unit))
    cv2.putText(strip, f"{mm:g} mm", start, FONT, 0.45 * unit, BLACK, thickness, cv2.LINE_AA)
