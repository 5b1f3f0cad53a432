"""CVAT's XML for images, one file for many photos."""

from functools import partial
from io import BytesIO
from pathlib import Path
from xml.etree.ElementTree import Element, fromstring

import numpy as np
from PIL import Image

from crackbench.io.annotations.coco import polygon_shape
from crackbench.io.annotations.shapes import (
    Drawing,
    Shape,
    as_name,
    as_points,
    as_size,
    expand_runs,
)
from crackbench.io.files import read_text, reading
from crackbench.io.photos import check_size

ELLIPSE_CORNERS = 90


def read_cvat(path: Path) -> dict[str, Drawing]:
    """Return the shapes of each image in a CVAT file, or nothing for other XML."""
    if "<annotations" not in (text := read_text(path)):
        return {}
    with reading(path, "XML"):
        root = fromstring(text.strip())
    listed = {
        name: name for e in root.iterfind(".//label/name") if (name := (e.text or "").strip())
    }
    drawings = {}
    for image in root.iterfind("image"):
        with reading(path, f"a CVAT file, at image {image.get('name')}"):
            name, size = image.attrib["name"], as_size(image.get("height"), image.get("width"))
            shapes = tuple(_shape(each, path) for each in image if each.tag != "tag")
            # A project's export may use one name in several of its subsets.
            if (key := f"{image.get('subset', '')}/{name}".lstrip("/")) in drawings:
                raise ValueError("two images have that name")
            drawings[key] = Drawing(path, "CVAT", shapes, size, photo_name=name, classes=listed)
    return drawings


def _shape(element: Element, path: Path) -> Shape:
    given, kind = element.attrib, element.tag
    shape = partial(Shape, name := as_name(given["label"]))
    if kind in ("polygon", "polyline", "points"):
        points = as_points([point.split(",") for point in given["points"].strip("; ").split(";")])
        if kind == "polygon":  # CVAT's own mask exports fill it with pycocotools
            return polygon_shape(name, points)
        return shape("line" if kind == "polyline" else kind, points)
    if kind == "ellipse":
        x, y, across, down = (float(given[key]) for key in ("cx", "cy", "rx", "ry"))
        angles = np.linspace(0, 2 * np.pi, ELLIPSE_CORNERS, endpoint=False)
        turn = np.exp(1j * np.radians(float(given.get("rotation", 0))))
        rim = (across * np.cos(angles) + 1j * down * np.sin(angles)) * turn
        return polygon_shape(name, as_points(np.c_[x + rim.real, y + rim.imag]))
    if kind != "mask":
        return shape("box")
    height, width = int(given["height"]), int(given["width"])
    check_size(path, height, width)
    pixels = expand_runs([int(run) for run in given["rle"].split(",")], height * width)
    Image.fromarray(pixels.reshape(height, width)).save(png := BytesIO(), "PNG", compress_level=1)
    return shape("mask", as_points([given["left"], given["top"]]), patch=png.getvalue())
