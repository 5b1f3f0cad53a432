"""Supervisely's JSON, one file a photo."""

import zlib
from base64 import b64decode
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crackbench.arrays import Floats
from crackbench.io.annotations.shapes import Drawing, Shape, as_name, as_points, as_size, has_area
from crackbench.io.files import reading

KINDS = {"polygon": "polygon", "line": "line", "point": "points", "rectangle": "box"}


def read_supervisely(path: Path, document: dict[str, Any], listed: dict[str, str]) -> Drawing:
    """Return the objects of a Supervisely file, given the classes of its project."""
    shapes = []
    with reading(path, "a Supervisely file"):
        for place, figure in enumerate(document["objects"], 1):
            with reading(path, f"a Supervisely file, at object {place}"):
                shapes.append(_shape(figure))
        size = as_size(document["size"]["height"], document["size"]["width"])
    return Drawing(path, "Supervisely", tuple(shapes), size, classes=listed)


def _shape(figure: dict[str, Any]) -> Shape:
    shape = partial(Shape, as_name(figure["classTitle"]))
    if bitmap := figure.get("bitmap"):
        png = b64decode(bitmap["data"])
        png = png if png.startswith(b"\x89PNG") else zlib.decompress(png)
        return shape("mask", as_points(bitmap["origin"]), patch=png)
    if (kind := figure["geometryType"]) not in KINDS:
        raise ValueError(f"the type {kind} is none of bitmap, {', '.join(KINDS)}")
    points = as_points(figure["points"]["exterior"])
    if kind != "polygon" or not has_area(points):
        return shape("line" if kind == "polygon" else KINDS[kind], points)
    holes = [as_points(hole) for hole in figure["points"].get("interior") or ()]
    fill = partial(_fill, points, holes)
    return shape("mask", fill=fill) if holes else shape("polygon", points, fill=fill)


def _fill(outline: Floats, holes: list[Floats], mask: NDArray[np.uint8]) -> None:
    import cv2

    own = np.zeros_like(mask) if holes else mask  # a hole clears no other object
    cv2.fillPoly(own, [outline.round().astype(np.int32)], (1,))
    for hole in holes:
        cv2.fillPoly(own, [hole.round().astype(np.int32)], (0,))
    if holes:
        mask |= own
