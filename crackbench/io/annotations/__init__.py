"""Labels and predictions kept as shapes: one module for each format."""

from pathlib import Path

from crackbench.io.annotations.coco import read_coco, read_coco_results
from crackbench.io.annotations.cvat import read_cvat
from crackbench.io.annotations.labelme import read_labelme
from crackbench.io.annotations.other_tools import name_export
from crackbench.io.annotations.shapes import Drawing
from crackbench.io.annotations.supervisely import read_supervisely
from crackbench.io.annotations.yolo import YoloSettings, is_yolo, read_yolo, read_yolo_settings
from crackbench.io.files import read_json, reading

__all__ = [
    "Drawing", "YoloSettings", "is_yolo", "name_export", "read_annotations", "read_class_list",
    "read_yolo_settings",
]  # fmt: skip


def read_annotations(path: Path, classes: dict[str, str]) -> dict[str, Drawing]:
    """Return a file's drawings by image. A file of one image gives it under the empty name."""
    if path.suffix.lower() == ".xml":
        return read_cvat(path)
    if path.suffix.lower() != ".json":
        return {"": read_yolo(path, classes)}
    match document := read_json(path):
        case {"shapes": _}:
            return {"": read_labelme(path, document)}
        case {"size": _, "objects": _}:
            return {"": read_supervisely(path, document, classes)}
        case {"images": _, "annotations": _}:
            return read_coco(path, document)
        case [{"image_id": _}, *_]:
            return read_coco_results(path, document)
    return {}


def read_class_list(path: Path) -> dict[str, str]:
    """Return the classes in YOLO's ``data.yaml`` or ``classes.txt``, or Supervisely's meta.json."""
    if path.suffix.lower() != ".json":
        return (read_yolo_settings(path) or YoloSettings()).classes
    with reading(path, "a list of classes"):
        return {each["title"]: each["title"].strip() for each in read_json(path)["classes"]}
