"""Labels kept as shapes, and the masks that they make."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from crackbench.arrays import Floats, Mask
from crackbench.errors import CrackbenchError
from crackbench.io.files import reading
from crackbench.io.photos import check_size, photo_size

LINE_WIDTH_PX = 3  # wide enough to learn from, and to cover a hand's wobble


@dataclass(frozen=True, slots=True, eq=False)
class Shape:
    """One outline.

    Attributes:
        name: Its class.
        kind: ``polygon``, ``rectangle``, ``circle``, ``line``, ``points`` or ``mask``; or ``box``,
            which a detector's label gives in place of an outline.
        points: N × 2, x and y.
        number: The number of its class, where the format has one.
        patch: For a ``mask``, a PNG whose corner lies at the first point.
        fill: Sets its pixels as its format's own tools do, where Pillow would set others.
        erases: Whether it clears the shapes before it.
    """

    name: str
    kind: str
    points: Any = None
    number: str | None = None
    patch: bytes = b""
    fill: Callable[[NDArray[np.uint8]], None] | None = None
    erases: bool = False


@dataclass(frozen=True, slots=True, eq=False)
class Drawing:
    """One photo's shapes. Without a ``size`` of its own it takes that of ``photo``.

    ``photo_name`` is the photo's path as the file gives it.
    """

    path: Path
    format: str
    shapes: tuple[Shape, ...] = ()
    size: tuple[int, int] | None = None
    photo: Path | None = None
    photo_name: str = ""
    embeds_photo: bool = False

    @property
    def has_width(self) -> bool:
        """Whether the shapes outline the crack, and do not merely trace it."""
        return not any(shape.kind in ("line", "points") for shape in self.shapes)

    def read(self) -> Mask:
        """Return the mask that the shapes fill, outlines included."""
        if not (size := self.size or (self.photo and photo_size(self.photo))):
            raise CrackbenchError(
                f"{self.path} does not give the size of its photo. "
                "Give the folder that holds both the photos and the labels."
            )
        check_size(self.path, *size)
        photo = f" for {self.photo.name}" if self.photo else ""
        with reading(self.path, f"{self.format} shapes{photo}"):
            mask = np.zeros(size, np.uint8)
            if drawn := [shape for shape in self.shapes if not shape.fill and shape.kind != "box"]:
                canvas = Image.new("L", size[::-1])
                for shape in drawn:
                    _draw(canvas, shape, int(not shape.erases))
                mask = np.array(canvas)
            for fill in filter(None, (shape.fill for shape in self.shapes)):
                fill(mask)
            return mask > 0


def as_points(numbers: Any) -> Floats:
    """Return a list of x and y, flat or in pairs, as N × 2."""
    points = np.array(numbers, np.float64)
    if points.size % 2 or points.shape[1:] not in ((), (2,)):
        raise ValueError("a shape's points are not pairs of x and y")
    if not np.isfinite(points).all() or np.abs(points).max(initial=0) > 1e6:
        raise ValueError("a point lies nowhere near the photo")
    return points.reshape(-1, 2)


def as_size(height: Any, width: Any) -> tuple[int, int] | None:
    """Return the size that a file states, if it states one."""
    return (int(height), int(width)) if height and width else None


def _draw(canvas: Image.Image, shape: Shape, ink: int) -> None:
    pen = ImageDraw.Draw(canvas)
    points = [(x, y) for x, y in shape.points.tolist()]
    if shape.kind == "mask":
        patch = Image.open(BytesIO(shape.patch), formats=["PNG"])
        corner = (round(points[0][0]), round(points[0][1]))
        canvas.paste(ink, corner, Image.fromarray(np.asarray(patch.convert("L")) > 0))
    elif shape.kind == "circle":
        if len(points) != 2:
            raise ValueError("a circle needs two points: its centre, and one on its edge")
        pen.circle(points[0], math.dist(*points), fill=ink, outline=ink)
    elif shape.kind == "points" or len(points) == 1:
        for point in points:
            pen.circle(point, LINE_WIDTH_PX // 2, fill=ink, outline=ink)
    elif shape.kind == "line":
        pen.line(points, fill=ink, width=LINE_WIDTH_PX, joint="curve")
    elif shape.kind == "rectangle":
        pen.rectangle([*shape.points.min(0), *shape.points.max(0)], fill=ink, outline=ink)
    else:
        pen.polygon(points, fill=ink, outline=ink)
