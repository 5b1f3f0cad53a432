"""COCO's JSON for labels and for a model's results, one file for many photos."""

import re
from collections import defaultdict
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crackbench.arrays import Floats
from crackbench.io.annotations.shapes import (
    Drawing,
    Shape,
    as_name,
    as_points,
    as_size,
    expand_runs,
    has_area,
)
from crackbench.io.files import reading


def read_coco(path: Path, document: dict[str, Any]) -> dict[str, Drawing]:
    """Return the shapes of each image in a COCO file, by the image's file name."""
    with reading(path, "a COCO file"):
        names = {str(c["id"]): as_name(c["name"]) for c in document.get("categories") or ()}
        shapes: defaultdict[str, list[Shape]] = defaultdict(list)
        for place, annotation in enumerate(document["annotations"], 1):
            with reading(path, f"a COCO file, at annotation {place}"):
                shapes[str(annotation["image_id"])] += _shapes(annotation, names)
        images = {str(image["id"]): image for image in document["images"]}
        if unknown := shapes.keys() - images.keys():
            raise ValueError(f"an annotation is of image {min(unknown)}, which is not listed")
        drawings = {}
        for key, image in images.items():
            name, size = str(image["file_name"]), as_size(image.get("height"), image.get("width"))
            drawings[name] = Drawing(
                path, "COCO", tuple(shapes[key]), size, photo_name=name, image_id=key, classes=names
            )
        if len(drawings) < len(document["images"]):
            raise ValueError("two images have the same id or the same file name")
        return drawings


def read_coco_results(path: Path, results: list[Any]) -> dict[str, Drawing]:
    """Return a model's detections by each image's file name, or else by its id."""
    shapes: defaultdict[tuple[str, str], list[Shape]] = defaultdict(list)
    for place, result in enumerate(results, 1):
        with reading(path, f"COCO results, at result {place}"):
            name = str(result.get("file_name") or "")
            image = (name, "") if name else (f"{result['image_id']}.jpg", str(result["image_id"]))
            shapes[image] += _shapes(result, {})
    return {
        name: Drawing(path, "COCO results", tuple(own), image_id=image_id)
        for (name, image_id), own in shapes.items()
    }


def _shapes(annotation: dict[str, Any], names: dict[str, str]) -> list[Shape]:
    number, score = str(annotation.get("category_id", 1)), annotation.get("score")
    name, outline = names.get(number, number), annotation.get("segmentation") or [[]]
    if isinstance(outline, list):
        # Some exporters give one polygon bare, or as pairs of x and y.
        bare = not isinstance(outline[0], list) or all(np.shape(part) == (2,) for part in outline)
        polygons = map(as_points, [outline] if bare else outline)
        # pycocotools takes two points for a box.
        shapes = [polygon_shape(name, points) for points in polygons if len(points) >= 3]
    else:
        shapes = [Shape(name, "mask", fill=partial(_fill_runs, outline))]
    confidence = None if score is None else float(score)
    return [
        replace(s, number=number, confidence=confidence) for s in shapes or [Shape(name, "box")]
    ]


def polygon_shape(name: str, points: Floats) -> Shape:
    """Return a polygon that pycocotools fills, or a line if it has no area."""
    if not has_area(points):
        return Shape(name, "line", points)
    return Shape(name, "polygon", points, fill=partial(_fill_polygon, points))


def _fill_polygon(points: Floats, mask: NDArray[np.uint8]) -> None:
    from pycocotools import mask as coco

    # pycocotools walks along every edge, so a stray point far away would exhaust memory.
    reach = 2 * max(mask.shape)
    polygon = points.clip(-reach, reach).ravel().tolist()
    mask |= coco.decode(coco.frPyObjects([polygon], *mask.shape)[0])


def _fill_runs(encoded: dict[str, Any], mask: NDArray[np.uint8]) -> None:
    size, counts = encoded["size"], encoded["counts"]
    if tuple(size) != mask.shape:
        raise ValueError(f"a run-length mask is {size}, not {list(mask.shape)}")
    # pycocotools would leave whatever was in memory where the runs stop short.
    runs = _unpacked(counts) if isinstance(counts, str) else [int(run) for run in counts]
    mask |= expand_runs(runs, mask.size).reshape(mask.shape, order="F")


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
