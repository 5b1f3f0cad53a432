"""YOLO's segmentation labels, one text file a photo, and its ``data.yaml``."""

import re
from functools import partial
from pathlib import Path

import msgspec
import numpy as np
from numpy.typing import NDArray

from crackbench.arrays import Floats
from crackbench.errors import CrackbenchError
from crackbench.io.annotations.shapes import Drawing, Shape, as_points
from crackbench.io.files import read_text, read_yaml, reading

LINE = re.compile(r"\s*\d+(\.0*)?([\s,]+[-+\d.e]+){4}")
MARGIN = 0.5  # how far outside the photo, in shares of it, a point may stray


class YoloSettings(msgspec.Struct):
    """The keys of ``data.yaml`` that name the classes and the splits."""

    names: dict[str, str] | list[str] | str = ""
    path: str = ""
    train: list[str] | str = ""
    val: list[str] | str = ""
    valid: list[str] | str = ""
    validation: list[str] | str = ""
    test: list[str] | str = ""

    @property
    def classes(self) -> dict[str, str]:
        """The name of each class number."""
        names = [self.names] if isinstance(self.names, str) else self.names
        pairs = names.items() if isinstance(names, dict) else enumerate(names)
        return {str(number): name.strip() for number, name in pairs if name.strip()}


def is_yolo(path: Path) -> bool:
    """Return whether a text file starts as a YOLO label does: a class, then fractions."""
    start = read_text(path)[:400]
    return bool(LINE.match(start)) and "." in start


def read_yolo(path: Path, names: dict[str, str]) -> Drawing:
    """Return the polygons of a YOLO label file, given the name of each class number."""
    shapes = []
    for row, line in enumerate(read_text(path).splitlines(), 1):
        if not (fields := line.split()):
            continue
        try:
            number = str(int(float(fields[0])))
            # A model's own output ends with its confidence.
            points = as_points(fields[1 : len(fields) - (len(fields) + 1) % 2])
            confidence = None if len(fields) % 2 else float(fields[-1])
            if float(fields[0]) != abs(int(number)):
                raise ValueError
            if len(points) < 2 or np.abs(points - 0.5).max() > 0.5 + MARGIN:
                raise ValueError
        except (ValueError, OverflowError):
            raise CrackbenchError(
                f"{path}, line {row}, is not a YOLO polygon: {line[:60]!r}. "
                "Write a class number, then x y pairs from 0 to 1, separated by spaces."
            ) from None
        kind, fill = ("polygon", partial(_fill, points)) if len(points) > 2 else ("box", None)
        shapes.append(
            Shape(names.get(number, number), kind, points, number, fill=fill, confidence=confidence)
        )
    return Drawing(path, "YOLO", tuple(shapes), classes=names)


def _fill(shares: Floats, mask: NDArray[np.uint8]) -> None:
    import cv2

    # Rounding keeps a share written to six places from falling short of its pixel.
    cv2.fillPoly(mask, [(shares * mask.shape[::-1]).round(2).astype(np.int32)], (1,))


def read_yolo_settings(path: Path) -> YoloSettings | None:
    """Return what ``data.yaml`` or ``classes.txt`` says, or ``None`` for another YAML file."""
    if path.suffix.lower() == ".txt":
        return YoloSettings(read_text(path).splitlines())
    settings = read_yaml(path, as_text=True)  # a class may be called no, and a folder 2024
    with reading(path, "YOLO's settings"):
        ours = isinstance(settings, dict) and settings.keys() & {"names", "nc"}
        return msgspec.convert(settings, YoloSettings) if ours else None
