"""Labels kept as shapes, and the masks that they make."""

import math
from base64 import b64decode
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from crackbench.arrays import Mask
from crackbench.data.classes import EVERY_CLASS, asked_for, check_rest, fold, named_crack
from crackbench.data.files import reading, some
from crackbench.data.photos import check_size, open_image, upright_size
from crackbench.errors import CrackbenchError

LINE_WIDTH_PX = 3  # wide enough to learn from, and to cover a hand's wobble
WIDTHLESS = frozenset({"line", "linestrip", "point"})
ERASERS = frozenset({"_background_", "background"})


@dataclass(frozen=True, slots=True, eq=False)
class Shape:
    """One outline.

    Attributes:
        name: Its class.
        kind: A LabelMe shape type; ``coco``; ``yolo``, a polygon in shares of the photo's size;
            or ``box``, which a detector's label gives in place of an outline.
        points: N × 2, x and y; for ``coco``, its segmentation.
        patch: For a LabelMe ``mask``, the PNG in base64.
        number: The number of its class, where the format has one.
    """

    name: str
    kind: str
    points: Any
    patch: str | None = None
    number: str | None = None


@dataclass(frozen=True, slots=True, eq=False)
class Drawing:
    """One photo's shapes. Without a ``size`` of its own it takes that of ``photo``."""

    path: Path
    format: str
    shapes: tuple[Shape, ...]
    size: tuple[int, int] | None = None
    photo: Path | None = None

    @property
    def has_width(self) -> bool:
        """Whether the shapes outline the crack, and do not merely trace it."""
        return not any(shape.kind in WIDTHLESS for shape in self.shapes)

    def read(self) -> Mask:
        """Return the mask that the shapes fill, outlines included."""
        height, width = self.size or self._photo_size()
        check_size(self.path, height, width)
        with reading(self.path, f"{self.format} shapes"):
            canvas = Image.new("1", (width, height))
            for shape in self.shapes:
                if shape.kind != "box":
                    _draw(canvas, shape, int(fold(shape.name) not in ERASERS))
            return np.asarray(canvas.convert("L")) > 0

    def _photo_size(self) -> tuple[int, int]:
        if self.photo is None:
            raise CrackbenchError(
                f"{self.path} does not give the size of its photo. "
                "Give the folder that holds both the photos and the labels."
            )
        with open_image(self.photo) as image:
            return upright_size(image)


def _draw(canvas: Image.Image, shape: Shape, ink: int) -> None:
    pen = ImageDraw.Draw(canvas)
    if shape.kind == "coco":
        canvas.paste(ink, mask=Image.fromarray(_coco_mask(shape.points, *canvas.size)))
        return
    # Rounding keeps a share written to six places from falling short of its pixel.
    scaled = (shape.points * canvas.size).round(2) if shape.kind == "yolo" else shape.points
    points = [(x, y) for x, y in scaled.tolist()]
    if shape.kind == "mask":
        patch = Image.open(BytesIO(b64decode(shape.patch or "")), formats=["PNG"])
        corner = (int(points[0][0]), int(points[0][1]))
        canvas.paste(ink, corner, Image.fromarray(np.asarray(patch.convert("L")) > 0))
    elif shape.kind in ("circle", "point") or len(points) == 1:
        radius = math.dist(*points) if shape.kind == "circle" else LINE_WIDTH_PX // 2
        pen.circle(points[0], radius, fill=ink, outline=ink)
    elif shape.kind in WIDTHLESS:
        pen.line(points, fill=ink, width=LINE_WIDTH_PX, joint="curve")
    elif shape.kind == "rectangle":
        pen.rectangle([*scaled.min(axis=0), *scaled.max(axis=0)], fill=ink, outline=ink)
    else:
        pen.polygon(points, fill=ink, outline=ink)


def _coco_mask(segmentation: Any, width: int, height: int) -> Mask:
    from pycocotools import mask as coco

    if not isinstance(segmentation, dict):
        # pycocotools walks along every edge, so a stray point far away would exhaust memory.
        reach = 2 * max(width, height)
        polygons = [polygon.clip(-reach, reach).tolist() for polygon in segmentation]
        runs = coco.merge(coco.frPyObjects(polygons, height, width))
    elif list(segmentation["size"]) != [height, width]:
        raise ValueError(f"a run-length mask is {segmentation['size']}, not {[height, width]}")
    elif isinstance(segmentation["counts"], list):
        if sum(segmentation["counts"]) != height * width:
            raise ValueError("the run lengths of a mask do not add up to its area")
        runs = coco.frPyObjects(segmentation, height, width)
    else:
        runs = segmentation
    return np.asarray(coco.decode(runs)) > 0


def keep_cracks(
    drawings: Sequence[Drawing], crack_value: str | None, *, strict: bool = True
) -> tuple[list[Drawing], str]:
    """Return a set's drawings with only the crack's shapes, and the decision in words."""
    shapes = [shape for drawing in drawings for shape in drawing.shapes]
    uses = Counter(shape.name for shape in shapes if fold(shape.name) not in ERASERS)
    names = {shape.number: shape.name for shape in shapes if shape.number} | {n: n for n in uses}
    listed = some((f"{name} ({times})" for name, times in uses.most_common()), 12)
    crack: set[str] = set()
    if crack_value is not None:
        crack = {names[name] for name in asked_for(crack_value, names)}
        if not crack and fold(crack_value) == EVERY_CLASS:
            crack = set(uses)
        if uses and not crack and strict:
            raise CrackbenchError(
                f"No shape has the --crack-value {crack_value}: {drawings[0].path} and the rest "
                f"hold {listed}. Name one of those."
            )
    if not crack and (crack := named_crack(uses)):
        rest = uses.keys() - crack
        users = (d.path for d in drawings if any(shape.name in rest for shape in d.shapes))
        check_rest(next(users, None), crack, rest)
    crack = crack or set(uses)
    if len({fold(name) for name in crack}) > 1 and crack_value is None and not named_crack(crack):
        raise CrackbenchError(
            f"{drawings[0].path} and the labels beside it hold several classes, {listed}, and none "
            f'is called a crack.\nName it, as in --crack-value "{uses.most_common(1)[0][0]}". '
            f"Join several with +, or give {EVERY_CLASS}."
        )
    others = sorted(set(uses) - crack)
    kept = [
        replace(drawing, shapes=tuple(s for s in drawing.shapes if s.name not in others))
        for drawing in drawings
    ]
    if {shape.kind for drawing in kept for shape in drawing.shapes} == {"box"}:
        raise CrackbenchError(
            f"{next(drawing.path for drawing in kept if drawing.shapes)} and the labels beside it "
            "hold boxes, not outlines. Export the set for segmentation, not for detection."
        )
    formats = " and ".join(sorted({drawing.format for drawing in drawings}))
    decision = f"{formats} shapes, of which these are crack: {some(sorted(crack), 12) or 'none'}"
    return kept, decision + (f"; and these background: {some(others, 12)}" if others else "")
