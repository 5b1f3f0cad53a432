"""Cracks outlined on a photo in the colours of their width classes, so that they stay in view."""

from collections.abc import Iterable
from itertools import pairwise

import cv2
import numpy as np
from msgspec import UNSET
from PIL.ImageColor import getrgb

from crackbench import arrays
from crackbench.inspection.outputs.colours import CHANGES, DOUBTFUL, GONE, class_colours
from crackbench.inspection.records import Crack, Photo


def outlined(
    image: arrays.Photo,
    photo: Photo,
    cracks: Iterable[Crack],
    zoom: float,
    origin: tuple[int, int] = (0, 0),
    line_px: int = 2,
    gap_px: int = 0,
    *,
    by_change: bool = False,
) -> arrays.Photo:
    """Return a copy of an image with a line round each crack, grey where it is doubtful.

    The image shows the photo from ``origin`` on, with ``zoom`` px for each of the photo's. The
    line lies ``gap_px`` outside the crack's measured edge. Its colour tells the width, or
    else the change.
    """
    drawn, inside, classes = image.copy(), np.zeros(image.shape[:2], np.uint8), photo.width_classes
    colours = [
        getrgb(each)
        for each in (CHANGES.values() if by_change else (*class_colours(classes), DOUBTFUL))
    ]
    for branch in (branch for crack in cracks for branch in crack.branches):
        points = (branch.centreline - origin + 0.5) * zoom - 0.5
        bands = np.where(branch.doubtful, -1, classes.index_of(branch.widths))
        if by_change and branch.changes is not UNSET:
            bands = branch.changes.astype(int)
        widths = np.rint(branch.widths_px * zoom).astype(int).clip(1, max(image.shape)) + 2 * gap_px
        reach = widths.max() + line_px + 2 * zoom
        shown = ((points > -reach) & (points < np.add(image.shape[1::-1], reach))).all(axis=1)
        changes = np.flatnonzero(np.diff([bands, widths, shown]).any(axis=0)) + 1
        fixed, style = np.rint(points * 16).astype(np.int32), (cv2.LINE_AA, 4)  # in 1/16 px
        for start, stop in pairwise([0, *changes, len(points)]):
            if shown[start]:
                run, width = [fixed[start : stop + 1]], int(widths[start])
                cv2.polylines(drawn, run, False, colours[bands[start]], width + 2 * line_px, *style)
                cv2.polylines(inside, run, False, (255,), width, *style)
    at = np.unravel_index(np.flatnonzero(inside > 0), inside.shape)
    share = inside[at][:, None] / 255
    drawn[at] = np.rint(share * image[at] + (1 - share) * drawn[at])
    return drawn


def growth_lines(photo: Photo) -> dict[str, tuple[str, list[arrays.Floats]]]:
    """Return the colour and the lines of what is NEW, WIDER or GONE, if a photo was compared."""
    lines: dict[str, list[arrays.Floats]] = {name: [] for name in CHANGES}
    for branch in (branch for crack in photo.cracks for branch in crack.branches):
        if branch.changes is not UNSET:
            edges = np.flatnonzero(np.diff(branch.changes, prepend=-1, append=-1)).tolist()
            for start, stop in pairwise(edges):
                name = list(CHANGES)[int(branch.changes[start])]
                lines[name].append(branch.centreline[start : stop + 1])
    found = {name.upper(): (CHANGES[name], lines[name]) for name in ("new", "wider")}
    found["GONE"] = GONE, [each.centreline for each in photo.gone]
    return found if photo.earlier else {}
