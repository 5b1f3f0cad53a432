"""A photo with its cracks outlined and labelled, and their close-ups. None carries any EXIF."""

import io
from collections.abc import Callable, Sequence

import cv2
import numpy as np
from PIL import Image, ImageDraw
from PIL.ImageColor import getrgb

from crackbench import arrays
from crackbench.inspection.calibration import Scale
from crackbench.inspection.limits import Verdict
from crackbench.inspection.outputs.colours import (
    CHANGES,
    DOUBTFUL,
    GONE,
    INK,
    UNASSESSED,
    class_colours,
)
from crackbench.inspection.outputs.labels import label_cracks, scale_bar, with_legend
from crackbench.inspection.outputs.outlines import outlined
from crackbench.inspection.records import Crack, Photo, Point
from crackbench.io.photo_files import PhotoFile
from crackbench.io.windows import Box

FIGURE_PX = 1200  # the longer side in the report. The picture's own is once to twice this
CLOSE_UP_PX = 480
MAX_PAIRS = 6
CHANGE_LEGEND = dict(reversed(CHANGES.items())) | {"gone": GONE}
GAP_PX = 12  # in a close-up, between a crack and its outline, which would hide a hairline


def pictures(
    photo: Photo, file: PhotoFile, before: Callable[[Box], arrays.Photo | None]
) -> dict[str, bytes]:
    """Return JPEG files: the ``picture``, the report's ``figure``, and close-ups by crack id.

    A photo that was compared also has ``changes`` with its figure, and pairs of close-ups.
    """
    side = int(np.clip(max(photo.size), FIGURE_PX, 2 * FIGURE_PX))
    zoom = side / max(photo.size)
    height, width = (max(1, round(each * zoom)) for each in photo.size)
    em = max(width // 65, height // 40)  # about 7 pt in the report, whatever its shape
    reduced = file.reduced((height, width) if zoom < 1 else photo.size)
    pixels = np.array(Image.fromarray(reduced).resize((width, height)))
    _hatch(pixels, photo, zoom, em)
    cracks, line_px, files = worst_first(photo), side // 600, {}
    for by_change in (False, True) if photo.earlier else (False,):
        whole, figure = ("changes", "changes figure") if by_change else ("picture", "figure")
        drawn = outlined(
            pixels, photo, cracks[::-1], zoom, (0, 0), line_px, line_px, by_change=by_change
        )
        gone = [np.rint(each.centreline * zoom).astype(np.int32) for each in photo.gone]
        cv2.polylines(drawn, gone if by_change else [], False, getrgb(GONE), line_px, cv2.LINE_AA)
        image = Image.fromarray(drawn)
        if photo.scale and not photo.scale.homography[2, :2].any():  # no bar holds in perspective
            scale_bar(image, photo.scale.mm_per_px / zoom, "mm", em)
        label_cracks(image, photo, cracks, em)
        colours = CHANGE_LEGEND if by_change else legend(photo)
        files[whole] = _jpeg(with_legend(image, colours, side // 70), 88)
        image.thumbnail((FIGURE_PX, FIGURE_PX), Image.Resampling.BOX)
        files[figure] = _jpeg(image, 80)
    for _, crack in most_grown([photo])[:MAX_PAIRS]:
        files |= before_and_after(photo, file, crack, before)
    return files | {c.id: _jpeg(_close_up(photo, file, c), 80) for c in with_close_ups(photo)}


def most_grown(photos: Sequence[Photo]) -> list[tuple[Photo, Crack]]:
    """Return the certain cracks that have grown, each with its photo, the most severe first."""
    grown = [(p, c) for p in photos for c in p.cracks if c.has_grown and c.is_certain]
    return sorted(grown, key=lambda each: each[1].severity, reverse=True)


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


def _window(photo: Photo, crack: Crack, at: Point) -> tuple[Box, float]:
    """Return the surroundings of a place on a crack, and their zoom in a close-up."""
    wanted = int(np.clip(8 * max(b.widths_px.max() for b in crack.branches), 160, 1500))
    width, height = min(wanted, photo.width_px), min(wanted * 3 // 4, photo.height_px)
    left = int(np.clip(at.x - width / 2, 0, photo.width_px - width))
    top = int(np.clip(at.y - height / 2, 0, photo.height_px - height))
    return (slice(top, top + height), slice(left, left + width)), CLOSE_UP_PX / wanted


def _enlarged(pixels: arrays.Photo, zoom: float) -> Image.Image:
    return Image.fromarray(pixels).resize([max(1, round(s * zoom)) for s in pixels.shape[1::-1]])


def _shown(file: PhotoFile, box: Box) -> arrays.Photo:
    part, valid = file.read(box)
    return np.where(valid[..., None], part, np.uint8(255))


def before_and_after(
    photo: Photo, file: PhotoFile, crack: Crack, before: Callable[[Box], arrays.Photo | None]
) -> dict[str, bytes]:
    """Return the place where a crack has changed most, at both visits and with nothing drawn."""
    box, zoom = _window(photo, crack, crack.growth.at if crack.growth else crack.judged_at)
    if (earlier := before(box)) is None:
        return {}
    views = {"before": earlier, "after": _shown(file, box)}
    return {f"{when} {crack.id}": _jpeg(_enlarged(v, zoom), 80) for when, v in views.items()}


def _close_up(photo: Photo, file: PhotoFile, crack: Crack) -> Image.Image:
    """Return the surroundings of the place that a crack's verdict rests on, which has a ring."""
    box, zoom = _window(photo, crack, at := _deciding_place(photo, crack))
    top, left, em = box[0].start, box[1].start, CLOSE_UP_PX // 18
    pixels = np.asarray(_enlarged(_shown(file, box), zoom))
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
