"""LabelMe, COCO and YOLO files, read into drawings."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np

from crackbench.discovery.words import SPLITS
from crackbench.errors import CrackbenchError
from crackbench.io.drawings import Drawing, Shape
from crackbench.io.files import read_text, reading

LABELME_KINDS = ("polygon", "linestrip", "line", "rectangle", "circle", "point", "points", "mask")
POLYGONS = ("rotation", "oriented_rectangle", "quadrilateral")
YOLO_LINE = re.compile(rb"\s*\d+(\.0*)?([\s,]+[-+\d.e]+){4}")
YOLO_VAL = ("val", "valid", "validation")
MARGIN = 0.5  # how far outside the photo, in shares of it, a YOLO point may stray


def _points(numbers: Any) -> Any:
    points = np.array(numbers, np.float64)
    if points.size % 2 or points.shape[1:] not in ((), (2,)):
        raise ValueError("a shape's points are not pairs of x and y")
    points = points.reshape(-1, 2)
    if not np.isfinite(points).all() or np.abs(points).max(initial=0) > 1e6:
        raise ValueError("a point lies nowhere near the photo")
    return points


def _size(height: Any, width: Any) -> tuple[int, int] | None:
    return (int(height), int(width)) if height and width else None


def any_path(text: str) -> PureWindowsPath:
    """Return a path that another machine wrote, with either kind of slash."""
    return PureWindowsPath(text.strip())


def labelme_drawing(path: Path, document: Mapping[str, Any]) -> Drawing:
    """Return the shapes of a LabelMe file."""
    shapes = []
    with reading(path, "a LabelMe file"):
        for place, shape in enumerate(document["shapes"], 1):
            with reading(path, f"a LabelMe file, at shape {place}"):
                kind = shape.get("shape_type") or "polygon"
                if kind in POLYGONS:
                    kind = "polygon"
                if kind not in LABELME_KINDS:
                    raise ValueError(f"the type {kind} is none of {', '.join(LABELME_KINDS)}")
                if shape["points"] and shape["label"] != "__ignore__":
                    name = str(shape["label"]).strip()
                    shapes.append(Shape(name, kind, _points(shape["points"]), shape.get("mask")))
        size = _size(document.get("imageHeight"), document.get("imageWidth"))
    return Drawing(path, "LabelMe", tuple(shapes), size)


def coco_drawings(path: Path, document: Mapping[str, Any]) -> Iterator[tuple[str, Drawing]]:
    """Yield the file name and the shapes of each image in a COCO file."""
    with reading(path, "a COCO file"):
        names = {str(c["id"]): str(c["name"]).strip() for c in document.get("categories") or ()}
        shapes: defaultdict[str, list[Shape]] = defaultdict(list)
        for place, annotation in enumerate(document["annotations"], 1):
            with reading(path, f"a COCO file, at annotation {place}"):
                number = str(annotation.get("category_id", 1))
                outline = annotation.get("segmentation")
                if outline and isinstance(outline, list):
                    outline = _coco_polygons(outline)
                kind = "coco" if outline else "box"
                shape = Shape(names.get(number, number), kind, outline, number=number)
                shapes[str(annotation["image_id"])].append(shape)
        images = {str(image["id"]): image for image in document["images"]}
        if len(images) < len(document["images"]):
            raise ValueError("two images have the same id")
        if unknown := shapes.keys() - images.keys():
            raise ValueError(f"an annotation is of image {min(unknown)}, which is not listed")
        for key, image in images.items():
            size = _size(image.get("height"), image.get("width"))
            yield str(image["file_name"]), Drawing(path, "COCO", tuple(shapes[key]), size)


def _coco_polygons(outline: list[Any]) -> list[Any]:
    """Return a segmentation's polygons. Some exporters give one bare, or as pairs of x and y."""
    bare = not isinstance(outline[0], list) or all(np.shape(part) == (2,) for part in outline)
    polygons = map(_points, [outline] if bare else outline)
    # Fewer than three points enclose nothing, and pycocotools takes two for a box.
    return [polygon.ravel() for polygon in polygons if len(polygon) >= 3]


def is_yolo(path: Path) -> bool:
    """Return whether a text file starts as a YOLO label does: a class, then fractions."""
    with reading(path, "text"), path.open("rb") as file:
        start = file.read(400).removeprefix(b"\xef\xbb\xbf")
    return bool(YOLO_LINE.match(start)) and b"." in start


def yolo_drawing(path: Path, names: Mapping[str, str]) -> Drawing:
    """Return the polygons of a YOLO label file, given the name of each class number."""
    shapes = []
    for row, line in enumerate(read_text(path).splitlines(), 1):
        if not (fields := line.split()):
            continue
        try:
            number = str(int(float(fields[0])))
            # A model's own output ends with its confidence.
            points = _points(fields[1 : len(fields) - (len(fields) + 1) % 2])
            if float(fields[0]) != abs(int(number)):
                raise ValueError
            if len(points) < 2 or np.abs(points - 0.5).max() > 0.5 + MARGIN:
                raise ValueError
        except (ValueError, OverflowError):
            raise CrackbenchError(
                f"{path}, line {row}, is not a YOLO polygon: {line[:60]!r}. "
                "Write a class number, then x y pairs from 0 to 1, parted by spaces."
            ) from None
        kind = "yolo" if len(points) > 2 else "box"
        shapes.append(Shape(names.get(number, number), kind, points, number=number))
    return Drawing(path, "YOLO", tuple(shapes))


def read_yolo_settings(path: Path) -> dict[str, Any]:
    """Return the settings in a YOLO ``data.yaml``, or nothing if it is some other YAML file."""
    import yaml

    with reading(path, "YAML"):
        # This loader keeps every value as text: a class may be called no, and a folder 2024.
        try:
            settings = yaml.load(path.read_bytes(), yaml.BaseLoader)
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else "?"
            raise ValueError(f"line {line}: {error.problem}") from error
    if not isinstance(settings, dict) or not settings.keys() & {"names", "nc"}:
        return {}
    names = settings.get("names") or {}
    if not isinstance(names, dict):
        names = dict(enumerate(names if isinstance(names, list) else [names]))
    for key in ("names", "path", *SPLITS, *YOLO_VAL):
        given = list(names.values()) if key == "names" else settings.get(key, "")
        if not all(
            isinstance(text, str) for text in (given if isinstance(given, list) else [given])
        ):
            raise CrackbenchError(
                f"{path} nests further settings under {key}. Give text there, or a list of text."
            )
    return settings | {"names": {str(number): name.strip() for number, name in names.items()}}
