"""Labels kept as shapes, and the masks that they make."""

import math
import re
from base64 import b64decode
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from crackbench.arrays import Mask
from crackbench.discovery.classes import EVERY_CLASS, asked_for, check_rest, fold, named_crack
from crackbench.errors import CrackbenchError
from crackbench.io.files import reading, some
from crackbench.io.photos import check_size, open_image, upright_size

LINE_WIDTH_PX = 3  # wide enough to learn from, and to cover a hand's wobble
WIDTHLESS = frozenset({"line", "linestrip", "point", "points"})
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
        photo = f" for {self.photo.name}" if self.photo else ""
        with reading(self.path, f"{self.format} shapes{photo}"):
            if self.format == "LabelMe":
                canvas = Image.new("1", (width, height))
                for shape in self.shapes:
                    _draw(canvas, shape, int(fold(shape.name) not in ERASERS))
                return np.asarray(canvas.convert("L")) > 0
            mask = np.zeros((height, width), np.uint8)
            # Objects in COCO and YOLO have no order, so that background erases nothing.
            for shape in self.shapes:
                if shape.kind != "box" and fold(shape.name) not in ERASERS:
                    _fill(mask, shape)
            return mask > 0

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
    points = [(x, y) for x, y in shape.points.tolist()]
    if shape.kind == "mask":
        if not isinstance(shape.patch, str):
            raise ValueError("a shape of the type mask holds no mask")
        patch = Image.open(BytesIO(b64decode(shape.patch)), formats=["PNG"])
        corner = (round(points[0][0]), round(points[0][1]))
        canvas.paste(ink, corner, Image.fromarray(np.asarray(patch.convert("L")) > 0))
    elif shape.kind == "circle":
        if len(points) != 2:
            raise ValueError("a circle needs two points: its centre, and one on its edge")
        pen.circle(points[0], math.dist(*points), fill=ink, outline=ink)
    elif shape.kind in ("point", "points") or len(points) == 1:
        for point in points:
            pen.circle(point, LINE_WIDTH_PX // 2, fill=ink, outline=ink)
    elif shape.kind in WIDTHLESS:
        pen.line(points, fill=ink, width=LINE_WIDTH_PX, joint="curve")
    elif shape.kind == "rectangle":
        pen.rectangle([*shape.points.min(0), *shape.points.max(0)], fill=ink, outline=ink)
    else:
        pen.polygon(points, fill=ink, outline=ink)


def _fill(mask: NDArray[np.uint8], shape: Shape) -> None:
    """Fill an object as its format's own tools do. Pillow would break a hairline into dashes."""
    height, width = mask.shape
    if shape.kind == "yolo":
        import cv2

        # Rounding keeps a share written to six places from falling short of its pixel.
        cv2.fillPoly(mask, [(shape.points * (width, height)).round(2).astype(np.int32)], (1,))
    elif isinstance(shape.points, list):
        from pycocotools import mask as coco

        # pycocotools walks along every edge, so a stray point far away would exhaust memory.
        reach = 2 * max(width, height)
        polygons = [polygon.clip(-reach, reach).tolist() for polygon in shape.points]
        mask |= coco.decode(coco.merge(coco.frPyObjects(polygons, height, width)))
    else:
        size, counts = shape.points["size"], shape.points["counts"]
        if list(size) != [height, width]:
            raise ValueError(f"a run-length mask is {size}, not {[height, width]}")
        # pycocotools would leave whatever was in memory where the runs stop short.
        runs = _unpacked(counts) if isinstance(counts, str) else [int(run) for run in counts]
        if sum(runs) != mask.size or min(runs) < 0:
            raise ValueError("the run lengths of a mask do not add up to its area")
        mask |= np.repeat(np.arange(len(runs)) % 2 == 1, runs).reshape(width, height).T


def _unpacked(text: str) -> list[int]:
    """Return COCO's compressed run lengths: signed numbers in base 32, lowest digit first."""
    numbers = re.findall("[P-o]{0,6}[0-O]", text)  # digits from P on say that another follows
    if "".join(numbers) != text:
        raise ValueError("the run lengths of a mask are damaged")
    runs: list[int] = []
    for digits in numbers:
        run = sum((ord(digit) - ord("0")) % 32 * 32**place for place, digit in enumerate(digits))
        if 2 * run >= 32 ** len(digits):
            run -= 32 ** len(digits)
        # From the fourth on, each is the change from the last run of the same value.
        runs.append(run + runs[-2] if len(runs) > 2 else run)
    return runs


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
