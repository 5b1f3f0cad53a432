"""A photo with its cracks outlined by width and numbered. It carries none of the photo's EXIF."""

import math
from itertools import product

import cv2
import numpy as np

from crackbench.arrays import Mask, Photo
from crackbench.inspection.outputs.outlines import DOUBTFUL, Colour, class_colours, outlined
from crackbench.inspection.photo_survey import PhotoSurvey
from crackbench.io.photo_files import PhotoFile

UNASSESSED = (225, 160, 255)
HATCH_PX = 14
SIDES_PX = (1200, 2400)  # the longer one: enough for the legend, and for a printed page
FONT = cv2.FONT_HERSHEY_SIMPLEX
WHITE, BLACK = (255, 255, 255), (20, 20, 20)


def overview(file: PhotoFile, survey: PhotoSurvey) -> Photo:
    """Return all of a photo with its cracks outlined. What was not assessed is hatched."""
    zoom, unit = _zoom_and_unit(survey)
    height, width = (max(1, round(each * zoom)) for each in survey.size)
    photo = file.reduced((height, width) if zoom < 1 else survey.size)
    way = cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC
    image = np.asarray(cv2.resize(photo, (width, height), interpolation=way), np.uint8)
    _hatch(image, survey, zoom, unit)
    cracks, line_px = (finding.crack for finding in survey.findings), round(2 * unit)
    return outlined(image, cracks, survey.width_classes, zoom=zoom, line_px=line_px, gap_px=line_px)


def picture(survey: PhotoSurvey, whole: Photo) -> bytes:
    """Return a JPEG file of a photo's overview, with numbers and a legend."""
    image, (zoom, unit) = whole.copy(), _zoom_and_unit(survey)
    taken = np.zeros(image.shape[:2], bool)
    for crack in (finding.crack for finding in survey.findings):
        label = f"{crack.number}{'?' * crack.doubtful}"
        _number(image, taken, label, (int(crack.x * zoom), int(crack.y * zoom)), unit)
    entries = list(
        zip(survey.width_classes.labels, class_colours(survey.width_classes), strict=True)
    )
    entries += [("doubtful", DOUBTFUL)] * any(f.crack.doubtful_length for f in survey.findings)
    entries += [("not assessed", UNASSESSED)] * bool(
        survey.coverage.shares or survey.corrections.excluded
    )
    # Under perspective no one bar holds.
    bar = survey.mm_per_px / zoom if survey.mm_per_px and not survey.scale.has_perspective else None
    legend = _legend(entries, bar, max(image.shape[1], round(600 * unit)), unit)
    spare = legend.shape[1] - image.shape[1]
    image = np.pad(image, ((0, 0), (0, spare), (0, 0)), constant_values=255)
    return jpeg(np.vstack([image, legend]))


def jpeg(image: Photo) -> bytes:
    """Return an image's file."""
    options = [cv2.IMWRITE_JPEG_QUALITY, 88]
    return cv2.imencode(".jpg", cv2.cvtColor(image, cv2.COLOR_RGB2BGR), options)[1].tobytes()


def _number(image: Photo, taken: Mask, text: str, place: tuple[int, int], unit: float) -> None:
    """Ring the widest point and set the number beside it, if wider cracks' have left room."""
    thickness, gap, pad = max(1, round(unit)), round(14 * unit), round(3 * unit)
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
            cv2.circle(image, place, round(11 * unit), WHITE, thickness, cv2.LINE_AA)
            return


def _zoom_and_unit(survey: PhotoSurvey) -> tuple[float, float]:
    side = int(np.clip(max(survey.size), *SIDES_PX))
    return side / max(survey.size), side / SIDES_PX[0]


def _hatch(image: Photo, survey: PhotoSurvey, zoom: float, unit: float) -> None:
    boxes = [edges for _, *edges in survey.coverage.boxes()]
    polygons = [np.array([(x, y), (u, y), (u, v), (x, v)]) for x, y, u, v in boxes]
    unassessed = np.zeros(image.shape[:2], np.uint8)
    for polygon in (*polygons, *survey.corrections.excluded):
        cv2.fillPoly(unassessed, [np.rint(polygon * zoom).astype(np.int32)], (1,))
    rows, columns = np.nonzero(unassessed)
    on_line = (rows + columns) % round(HATCH_PX * unit) < 1.5 * unit
    image[rows[on_line], columns[on_line]] = UNASSESSED


def _legend(
    entries: list[tuple[str, Colour]], mm_per_px: float | None, width: int, unit: float
) -> Photo:
    """Return the colours' meanings and a scale bar, in as many lines as they need."""
    thickness, side, line = max(1, round(unit)), round(14 * unit), round(28 * unit)
    marks = [(text, colour, side, side) for text, colour in entries]
    if mm_per_px:
        most_mm = 120 * unit * mm_per_px
        decade = 10 ** math.floor(math.log10(most_mm))
        mm = decade * max(step for step in (1, 2, 5) if step == 1 or step * decade <= most_mm)
        marks.append((f"{mm:g} mm", BLACK, round(mm / mm_per_px), round(5 * unit)))
    strip = np.full((line * (len(marks) + 1), width, 3), 255, np.uint8)
    left, middle, gap = side // 2, line // 2 + thickness, round(5 * unit)
    for text, colour, length, height in marks:
        needed = length + gap + cv2.getTextSize(text, FONT, 0.45 * unit, thickness)[0][0]
        if left + needed > width:
            left, middle = side // 2, middle + line
        strip[middle - height // 2 : middle + height // 2 + 1, left : left + length] = colour
        start = left + length + gap, middle + gap
        cv2.putText(strip, text, start, FONT, 0.45 * unit, BLACK, thickness, cv2.LINE_AA)
        left += needed + side
    return strip[: middle + line // 2]
