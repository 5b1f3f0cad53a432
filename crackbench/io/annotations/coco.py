"""COCO's JSON, one file for many photos."""

import re
from collections import defaultdict
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crackbench.arrays import Floats
from crackbench.io.annotations.shapes import Drawing, Shape, as_points, as_size
from crackbench.io.files import reading


def read_coco(path: Path, document: dict[str, Any]) -> dict[str, Drawing]:
    """Return the shapes of each image in a COCO file, by the image's file name."""
    with reading(path, "a COCO file"):
        names = {str(c["id"]): str(c["name"]).strip() for c in document.get("categories") or ()}
        shapes: defaultdict[str, list[Shape]] = defaultdict(list)
        for place, annotation in enumerate(document["annotations"], 1):
            with reading(path, f"a COCO file, at annotation {place}"):
                shapes[str(annotation["image_id"])].append(_shape(annotation, names))
        images = {str(image["id"]): image for image in document["images"]}
        if unknown := shapes.keys() - images.keys():
            raise ValueError(f"an annotation is of image {min(unknown)}, which is not listed")
        drawings = {}
        for key, image in images.items():
            name, size = str(image["file_name"]), as_size(image.get("height"), image.get("width"))
            drawings[name] = Drawing(path, "COCO", tuple(shapes[key]), size, photo_name=name)
        if len(drawings) < len(document["images"]):
            raise ValueError("two images have the same id or the same file name")
        return drawings


def _shape(annotation: dict[str, Any], names: dict[str, str]) -> Shape:
    number = str(annotation.get("category_id", 1))
    shape = partial(Shape, names.get(number, number), number=number)
    outline = annotation.get("segmentation") or [[]]
    if not isinstance(outline, list):
        return shape("mask", fill=partial(_fill_runs, outline))
    # Some exporters give one polygon bare, or as pairs of x and y.
    bare = not isinstance(outline[0], list) or all(np.shape(part) == (2,) for part in outline)
    # Fewer than three points enclose nothing, and pycocotools takes two for a box.
    polygons = [each for each in map(as_points, [outline] if bare else outline) if len(each) >= 3]
    return shape("polygon", fill=partial(_fill_polygons, polygons)) if polygons else shape("box")


def _fill_polygons(polygons: list[Floats], mask: NDArray[np.uint8]) -> None:
    from pycocotools import mask as coco

    # pycocotools walks along every edge, so a stray point far away would exhaust memory.
    reach = 2 * max(mask.shape)
    clipped = [polygon.clip(-reach, reach).ravel().tolist() for polygon in polygons]
    mask |= coco.decode(coco.merge(coco.frPyObjects(clipped, *mask.shape)))


def _fill_runs(encoded: dict[str, Any], mask: NDArray[np.uint8]) -> None:
    size, counts = encoded["size"], encoded["counts"]
    if tuple(size) != mask.shape:
        raise ValueError(f"a run-length mask is {size}, not {list(mask.shape)}")
    # pycocotools would leave whatever was in memory where the runs stop short.
    runs = _unpacked(counts) if isinstance(counts, str) else [int(run) for run in counts]
    if sum(runs) != mask.size or min(runs) < 0:
        raise ValueError("the run lengths of a mask do not add up to its area")
    mask |= np.repeat(np.arange(len(runs)) % 2 == 1, runs).reshape(mask.shape, order="F")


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
