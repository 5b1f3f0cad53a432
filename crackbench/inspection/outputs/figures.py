"""A photo's figures in the report. They hold no text, which the page sets at a size to be read."""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from crackbench.arrays import Photo
from crackbench.inspection.finding import Finding
from crackbench.inspection.inputs import Verdict
from crackbench.inspection.outputs.outlines import outlined
from crackbench.inspection.outputs.pictures import jpeg
from crackbench.inspection.photo_survey import PhotoSurvey
from crackbench.io.photo_files import PhotoFile

WHOLE = "whole.jpg"
WHOLE_PX = 1600  # the longer side, at most
CLOSE_UP_PX = 600  # the width of its file, at least
LEAST_VIEW_PX, MOST_VIEW_PX, VIEW_WIDTHS = 150, 1500, 10  # how much of the photo one shows


class CloseUp(NamedTuple):
    """A crack where it was read with a gauge, or else is widest. The view is in the photo's px."""

    finding: Finding
    left: int
    top: int
    width: int
    height: int

    @property
    def files(self) -> tuple[str, str]:
        """The names of the clean one and of the outlined one."""
        return f"{self.finding.crack.number}.jpg", f"{self.finding.crack.number}-outlined.jpg"


def close_ups(photo: PhotoSurvey) -> list[CloseUp]:
    """Return those of a photo's worst crack and of all that are over or annotated, worst first."""
    worst = photo.worst()
    return [
        _close_up(each, photo)
        for each in sorted(photo.findings, key=photo.standing, reverse=True)
        if each is worst or each.reviews or each.verdict is Verdict.OVER
    ]


def figure_names(photo: PhotoSurvey) -> list[str]:
    """Return the names of a photo's figures."""
    return [WHOLE, *(name for view in close_ups(photo) for name in view.files)]


def figure_files(file: PhotoFile, photo: PhotoSurvey, whole: Photo) -> Iterator[tuple[str, bytes]]:
    """Yield each figure's name and JPEG file, given the photo's overview."""
    shrink = min(1, WHOLE_PX / max(whole.shape))
    size = [max(1, round(side * shrink)) for side in whole.shape[1::-1]]
    yield WHOLE, jpeg(np.asarray(cv2.resize(whole, size, interpolation=cv2.INTER_AREA)))
    for view in close_ups(photo):
        box = slice(view.top, view.top + view.height), slice(view.left, view.left + view.width)
        part, valid = file.read(box)
        zoom = max(1, CLOSE_UP_PX / max(view.width, view.height))
        part = np.where(valid[..., None], part, np.uint8(255))
        enlarged = cv2.resize(part, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC)
        clean = np.asarray(enlarged, np.uint8)
        marked = outlined(
            clean,
            [view.finding.crack],
            photo.width_classes,
            zoom=zoom,
            origin=(view.left, view.top),
            line_px=round(3 * max(clean.shape) / CLOSE_UP_PX),
        )
        yield from zip(view.files, map(jpeg, (clean, marked)), strict=True)


def _close_up(finding: Finding, photo: PhotoSurvey) -> CloseUp:
    crack = finding.crack
    x, y = (finding.review and finding.review.place) or (crack.x, crack.y)
    if finding.verdict is Verdict.OVER and photo.limit and finding.review:
        is_over_there = photo.limit.is_passed_by(finding.review.gauge_interval[0])
        x, y = (x, y) if is_over_there or not finding.gauge_mm else (crack.x, crack.y)
    wanted = np.clip(VIEW_WIDTHS * crack.max_width / crack.pixel, LEAST_VIEW_PX, MOST_VIEW_PX)
    width, height = min(round(wanted), photo.size[1]), min(round(wanted * 2 / 3), photo.size[0])
    left = int(np.clip(x - width / 2, 0, photo.size[1] - width))
    top = int(np.clip(y - height / 2, 0, photo.size[0] - height))
    return CloseUp(finding, left, top, width, height)
