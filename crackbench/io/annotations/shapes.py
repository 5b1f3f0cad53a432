"""Labels kept as shapes, and the masks that they make."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from crackbench.arrays import Floats, Mask, ScoreMap
from crackbench.errors import CrackbenchError
from crackbench.io.files import reading
from crackbench.io.photos import check_size, photo_size

LINE_WIDTH_PX = 3  # wide enough to learn from, and to cover a hand's wobble
WIDEST_BAR_PX = 8


@dataclass(frozen=True, slots=True, eq=False)
class Shape:
    """One outline.

    Attributes:
        name: Its class.
        kind: ``polygon``, ``rectangle``, ``circle``, ``line``, ``points`` or ``mask``; or ``box``,
            which a detector's label gives in place of an outline.
        points: N × 2, x and y. Those of YOLO are in shares of the photo's size.
        number: The number of its class, where the format has one.
        patch: For a ``mask``, a PNG whose corner lies at the first point.
        fill: Sets its pixels as its format's own tools do, where Pillow would set others.
        erases: Whether it clears the shapes before it.
        confidence: A model's, from 0 to 1.
    """

    name: str
    kind: str
    points: Any = None
    number: str | None = None
    patch: bytes = b""
    fill: Callable[[NDArray[np.uint8]], None] | None = None
    erases: bool = False
    confidence: float | None = None


@dataclass(frozen=True, slots=True, eq=False)
class Drawing:
    """One photo's shapes. Without a ``size`` of its own it takes that of ``photo``.

    ``photo_name`` is the photo's path as the file gives it, ``image_id`` its id in COCO, and
    ``classes`` the name of each class that the file's project lists, used or not, by its number.
    """

    path: Path
    format: str
    shapes: tuple[Shape, ...] = ()
    size: tuple[int, int] | None = None
    photo: Path | None = None
    photo_name: str = ""
    embeds_photo: bool = False
    image_id: str = ""
    classes: Mapping[str, str] = field(default_factory=dict)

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

    def read_scores(self) -> Mask | ScoreMap:
        """Return each pixel's highest confidence, or the mask if the shapes have none."""
        if not self.size or all(shape.confidence is None for shape in self.shapes):
            return self.read()
        scores = np.zeros(self.size, np.float32)
        for shape in self.shapes:
            confidence = 1 if shape.confidence is None else shape.confidence
            if not 0 <= confidence <= 1:
                raise CrackbenchError(
                    f"{self.path} has the confidence {confidence:g}. Give it from 0 to 1."
                )
            np.maximum(scores, confidence, out=scores, where=replace(self, shapes=(shape,)).read())
        return scores

    def upright_boxes(self) -> int:
        """Return how many shapes are upright rectangles, too wide to be a crack's outline."""
        sides = [np.ptp(s.points, axis=0) for s in self.shapes if _is_upright_rectangle(s)]
        if sides and self.format == "YOLO":
            sides = [each * photo_size(self.photo)[::-1] for each in sides] if self.photo else []
        return sum(bool(each.min() > WIDEST_BAR_PX + 0.01) for each in sides)


def _is_upright_rectangle(shape: Shape) -> bool:
    if shape.erases or shape.kind != "polygon" or len(shape.points) not in (4, 5):
        return shape.kind == "rectangle" and not shape.erases
    corners = set(map(tuple, shape.points.tolist()))
    return len(corners) == 4 and all(len(set(axis)) == 2 for axis in zip(*corners, strict=True))


def has_area(points: Floats) -> bool:
    """Return whether a polygon encloses anything. A line that is exported as one runs back."""
    (x, y), (next_x, next_y) = points.T, np.roll(points, -1, axis=0).T
    return bool(abs(x @ next_y - y @ next_x) > 1e-3)


def expand_runs(runs: list[int], size: int) -> Mask:
    """Return the pixels of run lengths that start with background."""
    if sum(runs) != size or min(runs) < 0:
        raise ValueError("the run lengths of a mask do not add up to its area")
    return np.repeat(np.arange(len(runs)) % 2 == 1, runs)


def as_name(name: Any) -> str:
    """Return a class's name."""
    return ("" if name is None else str(name).strip()) or "unnamed"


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
