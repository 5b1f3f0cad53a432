"""Predictions that were saved as shapes, as detectors' tools save them."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from crackbench.discovery.contents import Found, look_of, look_through
from crackbench.discovery.crack_choice import Discovery, crack_classes
from crackbench.discovery.label_files import is_raster
from crackbench.discovery.spec import DatasetSpec, PairSpec
from crackbench.errors import CrackbenchError
from crackbench.io.annotations import Drawing
from crackbench.io.files import name_list

SPARSE = ("YOLO", "COCO results")
"""The formats that leave out an image in which nothing was detected."""


def find_shapes(root: Path, files: list[Path], discovery: Discovery) -> list[Found]:
    """Return the shapes among some files, unless masks or scores lie beside them."""
    rasters = list(filter(is_raster, files))
    if len(rasters) == len(files) or (rasters and look_of(rasters) != "photo"):
        return []
    texts = [file for file in files if not is_raster(file)]
    contents = look_through(root, texts, discovery.files)
    return contents.labels or contents.results


def coco_owners(
    found: Sequence[Found], pairs: Sequence[PairSpec], discovery: Discovery
) -> list[list[int]]:
    """Return the pair of each COCO result, if the labels' COCO file knows all of their ids."""
    ids = [f.drawing.image_id for f in found if f.drawing and f.drawing.format == "COCO results"]
    if not ids or not all(pair.image for pair in pairs):
        return []
    known = {discovery.files.drawing(pair).image_id: index for index, pair in enumerate(pairs)}
    fits = len(known) == len(pairs) and all(each and each in known for each in ids)
    return [[known[each]] for each in ids] if fits else []


def predicted_classes(
    spec: DatasetSpec, discovery: Discovery, asked: str | None
) -> tuple[str, ...]:
    """Return the numbers, or else the names, of the predicted classes that are crack."""
    drawn = [pair for pair in spec.pairs if pair.prediction]
    drawings = [discovery.files.predicted(pair) for pair in drawn]
    shapes = [shape for drawing in drawings for shape in drawing.shapes]
    label = next((p for p in drawn if p.label and not is_raster(p.label)), None)
    truth = discovery.files.drawing(label) if label else Drawing(Path(), "")
    # A model numbers the classes as the labels that it was trained on do.
    if truth.format and drawings[0].format.startswith(truth.format) and not drawings[0].classes:
        shapes = [replace(s, name=truth.classes.get(s.number or "", s.name)) for s in shapes]
        drawings = [replace(drawings[0], shapes=tuple(shapes), classes=truth.classes)]
    crack = spec.crack_classes or ()
    if asked is not None or not any(shape.name in crack for shape in shapes):
        try:
            crack = crack_classes(drawings, asked, strict=True)
        except CrackbenchError as error:
            message = str(error).replace("--crack-value", "--predicted-class")
            raise CrackbenchError(message) from None
    named = name_list(crack) or "none"
    discovery.findings.note(f"the predictions are shapes, of which these are crack: {named}")
    return tuple(sorted({shape.number or shape.name for shape in shapes if shape.name in crack}))
