"""Labels kept as shapes: one module for each format."""

from pathlib import Path

from crackbench.io.annotations.coco import read_coco
from crackbench.io.annotations.labelme import read_labelme
from crackbench.io.annotations.shapes import Drawing
from crackbench.io.annotations.yolo import YoloSettings, is_yolo, read_yolo, read_yolo_settings
from crackbench.io.files import read_json

__all__ = ["Drawing", "YoloSettings", "is_yolo", "read_annotations", "read_yolo_settings"]


def read_annotations(path: Path, yolo_names: dict[str, str]) -> dict[str, Drawing]:
    """Return a file's drawings by image. A file of one image gives it under the empty name."""
    if path.suffix.lower() != ".json":
        return {"": read_yolo(path, yolo_names)}
    document = read_json(path)
    keys = set(document) if isinstance(document, dict) else set()
    if "shapes" in keys:
        return {"": read_labelme(path, document)}
    return read_coco(path, document) if {"images", "annotations"} <= keys else {}
