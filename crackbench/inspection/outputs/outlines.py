"""Cracks outlined on a photo in the colours of their width classes, so that they stay in view."""

from collections.abc import Iterable
from itertools import pairwise

import cv2
import numpy as np

from crackbench.arrays import Photo
from crackbench.inspection.cracks import Crack
from crackbench.inspection.quantities import WidthClasses

Colour = tuple[int, int, int]

# Cool to hot, and all bright enough to show on concrete.
RAMP = ((40, 110, 255), (0, 205, 220), (60, 210, 60), (255, 225, 0), (255, 130, 0), (240, 20, 40))
DOUBTFUL = (150, 150, 165)
SUBPIXEL_BITS = 4


def class_colours(classes: WidthClasses) -> list[Colour]:
    """Return each class's colour."""
    places = np.linspace(0, len(RAMP) - 1, len(classes.ranges))
    red, green, blue = (np.interp(places, range(len(RAMP)), each) for each in np.transpose(RAMP))
    return [(int(r), int(g), int(b)) for r, g, b in zip(red, green, blue, strict=True)]


def outlined(
    image: Photo,
    cracks: Iterable[Crack],
    classes: WidthClasses,
    *,
    zoom: float,
    origin: tuple[int, int] = (0, 0),
    line_px: int,
    gap_px: int = 0,
) -> Photo:
    """Return a copy of an image with a line round each crack, grey where it is doubtful.

    Args:
        image: A part of the photo, at any size.
        cracks: They may reach beyond it.
        classes: In the cracks' unit.
        zoom: The image's px for one of the photo's.
        origin: The photo's x and y at the image's top left corner.
        line_px: The line's thickness in the image.
        gap_px: Between the line and the crack's measured edge.
    """
    drawn, inside = image.copy(), np.zeros(image.shape[:2], np.uint8)
    colours = [*class_colours(classes), DOUBTFUL]
    for crack, branch in [(each, line) for each in cracks for line in each.branches]:
        points, bands = (branch.points - origin + 0.5) * zoom - 0.5, classes.index_of(branch.widths)
        bands = np.where(branch.doubtful, len(colours) - 1, bands)
        widths_px = branch.widths / crack.pixel if crack.only_gauged else branch.widths_px
        widths = np.rint(widths_px * zoom).astype(int).clip(1, max(image.shape)) + 2 * gap_px
        reach = widths.max() + line_px + 2 * zoom
        shown = ((points > -reach) & (points < np.add(image.shape[1::-1], reach))).all(axis=1)
        changes = np.flatnonzero(np.diff([bands, widths, shown]).any(axis=0)) + 1
        fixed = np.rint(points * 2**SUBPIXEL_BITS).astype(np.int32)
        for start, stop in pairwise([0, *changes, len(points)]):
            if shown[start]:
                run, width = [fixed[start : stop + 1]], int(widths[start])
                style = cv2.LINE_AA, SUBPIXEL_BITS
                cv2.polylines(drawn, run, False, colours[bands[start]], width + 2 * line_px, *style)
                cv2.polylines(inside, run, False, (255,), width, *style)
    at = np.nonzero(inside)
    share = inside[at][:, None] / 255
    drawn[at] = np.rint(share * image[at] + (1 - share) * drawn[at])
    return drawn
