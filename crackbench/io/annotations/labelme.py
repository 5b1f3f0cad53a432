"""LabelMe's JSON, one file a photo."""

from base64 import b64decode
from pathlib import Path
from typing import Any

from crackbench.io.annotations.shapes import Drawing, Shape, as_name, as_points, as_size
from crackbench.io.files import reading

KINDS = {kind: kind for kind in ("polygon", "line", "rectangle", "circle", "points", "mask")}
KINDS |= dict.fromkeys(("rotation", "oriented_rectangle", "quadrilateral"), "polygon")
KINDS |= {"linestrip": "line", "point": "points"}
BACKGROUND = ("_background_", "background")


def read_labelme(path: Path, document: dict[str, Any]) -> Drawing:
    """Return the shapes of a LabelMe file."""
    shapes = []
    with reading(path, "a LabelMe file"):
        for place, shape in enumerate(document["shapes"], 1):
            with reading(path, f"a LabelMe file, at shape {place}"):
                kind, name = shape.get("shape_type") or "polygon", as_name(shape["label"])
                if kind not in KINDS:
                    raise ValueError(f"the type {kind} is none of {', '.join(KINDS)}")
                if shape["points"] and name != "__ignore__":
                    points, erases = as_points(shape["points"]), name.lower() in BACKGROUND
                    patch = b64decode(shape["mask"]) if kind == "mask" else b""
                    shapes.append(Shape(name, KINDS[kind], points, patch=patch, erases=erases))
        size = as_size(document.get("imageHeight"), document.get("imageWidth"))
    photo, embeds = str(document.get("imagePath") or ""), bool(document.get("imageData"))
    return Drawing(path, "LabelMe", tuple(shapes), size, photo_name=photo, embeds_photo=embeds)
