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
from crackbench.io.files import some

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
    ids = [
        file.drawing.image_id if file.drawing and file.drawing.format in SPARSE else ""
        for file in found
    ]
    if not all(ids) or not all(pair.image for pair in pairs):
        return []
    known = [discovery.files.drawing(pair).image_id for pair in pairs]
    places = {image_id: index for index, image_id in enumerate(known)}
    return (
        [[places[each]] for each in ids]
        if len(places) == len(known) and places.keys() >= set(ids)
        else []
    )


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
    if truth.format and drawings[0].format.startswith(truth.format):
        names = {} if drawings[0].classes else truth.classes
        shapes = [
            replace(shape, name=names.get(shape.number or "", shape.name)) for shape in shapes
        ]
        drawings = [
            replace(drawings[0], shapes=tuple(shapes), classes=names or drawings[0].classes)
        ]
    used = {shape.name for shape in shapes}
    if asked is None and used & set(spec.crack_classes or ()):
        crack = spec.crack_classes or ()
    else:
        try:
            crack = crack_classes(drawings, asked, strict=True)
        except CrackbenchError as error:
            raise CrackbenchError(
                str(error).replace("--crack-value", "--predicted-class")
            ) from None
    chosen = {shape.number or shape.name for shape in shapes if shape.name in crack}
    discovery.findings.note(
        f"the predictions are shapes, of which these are crack: {some(crack) or 'none'}"
    )
    return tuple(sorted(chosen))
