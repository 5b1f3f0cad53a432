"""A set's labels, masks and shapes alike, with one decision on what is crack."""

from collections.abc import Collection, Mapping, Sequence
from typing import TypeAlias

from crackbench.discovery.census import Census, take_census
from crackbench.discovery.contents import Found
from crackbench.discovery.encoding import label_encoding
from crackbench.discovery.findings import Findings
from crackbench.discovery.masks import MaskFile
from crackbench.io.drawings import Drawing, keep_cracks
from crackbench.io.rasters import Value, read_raster

Label: TypeAlias = MaskFile | Drawing


def crack_drawings(
    labels: Sequence[Found], crack_value: str | None, *, strict: bool
) -> tuple[dict[Found, Drawing], list[str]]:
    """Return the crack's shapes for the labels that are drawn, and the decision if any are."""
    drawn = {label: label.drawing for label in labels if label.drawing}
    if not drawn:
        return {}, []
    strict = strict and len(drawn) == len(labels)
    kept, decision = keep_cracks(list(drawn.values()), crack_value, strict=strict)
    return dict(zip(drawn, kept, strict=True)), [decision]


def crack_masks(
    censuses: Mapping[Found, Census],
    crack_value: str | None,
    *,
    strict: bool,
    class_names: Mapping[str, Value] | None = None,
) -> tuple[dict[Found, MaskFile], list[str]]:
    """Return the labels that are masks with their encoding, and the decision if any are."""
    if not censuses:
        return {}, []
    named = {str(label.path): census for label, census in censuses.items()}
    encoding = label_encoding(named, crack_value, class_names=class_names, strict=strict)
    masks = {label: MaskFile(label.path, encoding.for_mask(c)) for label, c in censuses.items()}
    return masks, [f"masks in which {encoding.description}"]


def report_shapes(drawings: Collection[Drawing], findings: Findings) -> None:
    """Say which labels only trace a crack, or only box it in."""
    findings.problem(
        "no_width",
        "line strips, which have no width, in {label}",
        (drawing.path for drawing in drawings if not drawing.has_width),
        "No width or tip error is reported against them.",
    )
    boxed = (d for d in drawings if any(shape.kind == "box" for shape in d.shapes))
    findings.problem(
        "box",
        "a crack has a box but no outline in {image}",
        (drawing.photo or drawing.path for drawing in boxed),
        "It counts as background until it is outlined.",
    )


def read_labels(labels: Sequence[Found], crack_value: str | None, *, strict: bool) -> list[Label]:
    """Decide the encoding of a few labels on their own."""
    drawings, _ = crack_drawings(labels, crack_value, strict=strict)
    censuses = {one: take_census(read_raster(one.path)) for one in labels if not one.drawing}
    masks, _ = crack_masks(censuses, crack_value, strict=strict)
    return [drawings.get(label) or masks[label] for label in labels]
