"""A photo with its cracks outlined and labelled, and their close-ups. None carries any EXIF."""

import io

import cv2
import numpy as np
from PIL import Image, ImageDraw
from PIL.ImageColor import getrgb

from crackbench import arrays
from crackbench.inspection.calibration import Scale
from crackbench.inspection.limits import Verdict
from crackbench.inspection.outputs.colours import DOUBTFUL, INK, UNASSESSED, class_colours
from crackbench.inspection.outputs.labels import label_cracks, scale_bar, with_legend
from crackbench.inspection.outputs.outlines import outlined
from crackbench.inspection.records import Crack, Photo, Point
from crackbench.io.photo_files import PhotoFile

FIGURE_PX = 1200  # the longer side in the report. The picture's own is once to twice this
CLOSE_UP_PX = 480
GAP_PX = 12  # in a close-up, between a crack and its outline, which would hide a hairline


def pictures(photo: Photo, file: PhotoFile) -> dict[str, bytes]:
    """Return JPEG files: the ``picture``, the report's ``figure``, and close-ups by crack id."""
    side = int(np.clip(max(photo.size), FIGURE_PX, 2 * FIGURE_PX))
    zoom = side / max(photo.size)
    height, width = (max(1, round(each * zoom)) for each in photo.size)
    em = max(width // 65, height // 40)  # about 7 pt in the report, whatever its shape
    reduced = file.reduced((height, width) if zoom < 1 else photo.size)
    pixels = np.array(Image.fromarray(reduced).resize((width, height)))
    _hatch(pixels, photo, zoom, em)
    cracks, line_px = worst_first(photo), side // 600
    pixels = outlined(pixels, photo, cracks[::-1], zoom, line_px=line_px, gap_px=line_px)
    image = Image.fromarray(pixels)
    if photo.scale and not photo.scale.homography[2, :2].any():  # under perspective no bar holds
        scale_bar(image, photo.scale.mm_per_px / zoom, "mm", em)
    label_cracks(image, photo, cracks, em)
    files = {"picture": _jpeg(with_legend(image, legend(photo), side // 70), 88)}
    image.thumbnail((FIGURE_PX, FIGURE_PX), Image.Resampling.BOX)
    files["figure"] = _jpeg(image, 80)
    return files | {c.id: _jpeg(_close_up(photo, file, c), 80) for c in with_close_ups(photo)}


def worst_first(photo: Photo) -> list[Crack]:
    """Return a photo's cracks from the most severe to the least. Specks come last."""
    return sorted(photo.cracks, key=lambda c: (c.is_certain, not c.speck, c.severity), reverse=True)


def with_close_ups(photo: Photo) -> list[Crack]:
    """Return the worst crack, those that are annotated, and those that are over and no specks."""
    worst = photo.worst()
    return [
        c
        for c in worst_first(photo)
        if c is worst or c.gauge_mm or c.note or (c.verdict is Verdict.OVER and not c.speck)
    ]


def legend(photo: Photo) -> dict[str, str]:
    """Return the colours of a photo's picture, by their meaning."""
    colours = dict(zip(photo.width_classes.labels, class_colours(photo.width_classes), strict=True))
    if any(crack.doubtful or crack.doubtful_length for crack in photo.cracks):
        colours["doubtful"] = DOUBTFUL
    if photo.unassessed or photo.excluded:
        colours["hatched: not assessed"] = UNASSESSED
    return colours


def _close_up(photo: Photo, file: PhotoFile, crack: Crack) -> Image.Image:
    """Return the surroundings of the place that a crack's verdict rests on, which has a ring."""
    at, width_px = _deciding_place(photo, crack), max(b.widths_px.max() for b in crack.branches)
    wanted = int(np.clip(8 * width_px, 160, 1500))
    width, height = min(wanted, photo.width_px), min(wanted * 3 // 4, photo.height_px)
    left = int(np.clip(at.x - width / 2, 0, photo.width_px - width))
    top = int(np.clip(at.y - height / 2, 0, photo.height_px - height))
    part, valid = file.read((slice(top, top + height), slice(left, left + width)))
    zoom, em = CLOSE_UP_PX / wanted, CLOSE_UP_PX // 18
    image = Image.fromarray(np.where(valid[..., None], part, np.uint8(255)))
    pixels = np.asarray(image.resize((max(1, round(width * zoom)), max(1, round(height * zoom)))))
    image = Image.fromarray(outlined(pixels, photo, [crack], zoom, (left, top), gap_px=GAP_PX))
    pen, middle = ImageDraw.Draw(image), ((at.x - left + 0.5) * zoom, (at.y - top + 0.5) * zoom)
    pen.circle(middle, 1.6 * em + 1, outline=INK, width=5)
    pen.circle(middle, 1.6 * em, outline="white", width=3)
    scale = Scale(photo.scale.homography, photo.scale.source) if photo.scale else Scale.none()
    per_px = np.sqrt(scale.areas(np.array([[at.x, at.y]]))[0])
    scale_bar(image, per_px / zoom, photo.unit, em, top=middle[1] > 0.6 * image.height)
    return image


def _deciding_place(photo: Photo, crack: Crack) -> Point:
    """Return where a crack was read with a gauge, unless it is over the limit only elsewhere."""
    read_over = photo.limit and photo.limit.is_exceeded_by(crack.gauge_mm or 0)
    over_elsewhere = crack.verdict is Verdict.OVER and (crack.gauge_bound == "<" or not read_over)
    if over_elsewhere or not crack.reading:
        return crack.judged_at
    readings = [each for each in photo.annotations if each.text.startswith(f"{crack.reading} mm")]
    return min(readings, key=lambda at: crack.distance_to(at.x, at.y), default=crack.judged_at)


def _hatch(pixels: arrays.Photo, photo: Photo, zoom: float, em: int) -> None:
    boxes = [(each.left, each.top, each.right, each.bottom) for each in photo.unassessed]
    polygons = [[(x, y), (u, y), (u, v), (x, v)] for x, y, u, v in boxes] + photo.excluded
    inside, lines = np.zeros((2, *pixels.shape[:2]), np.uint8)
    for polygon in polygons:
        cv2.fillPoly(inside, [np.rint(np.multiply(polygon, zoom)).astype(np.int32)], (1,))
    for start in range(0, sum(lines.shape), 2 * em // 3) if polygons else ():
        cv2.line(lines, (start, 0), (0, start), (1,), em // 14)
    pixels[(inside & lines).view(bool)] = getrgb(UNASSESSED)


def _jpeg(image: Image.Image, quality: int) -> bytes:
    image.save(stream := io.BytesIO(), "JPEG", quality=quality)
    return stream.getvalue()
