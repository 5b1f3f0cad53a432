"""A set's label files, each decoded once for discovery and for the check that follows it."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from threading import Lock

from crackbench.discovery.encoding import describe_masks
from crackbench.discovery.findings import Findings
from crackbench.discovery.mask_stats import MaskStats, mask_stats
from crackbench.discovery.spec import SPEC_FILE, DatasetSpec, PairSpec
from crackbench.errors import CrackbenchError
from crackbench.io.annotations import Drawing, read_annotations, read_class_list
from crackbench.io.files import MASK_SUFFIXES, count, name_list, read_each
from crackbench.io.masks import Encoding, Label, RasterFile
from crackbench.io.rasters import read_raster


def is_raster(path: Path | None) -> bool:
    """Return whether a label or a prediction is pixels, and not shapes."""
    return path is not None and path.suffix.lower() in MASK_SUFFIXES


def check_outlines(drawings: Sequence[Drawing], *, rectangles: bool) -> list[Drawing]:
    """Return the drawings that hold a box, or refuse them if most of their shapes are boxes."""
    boxes = {
        each: sum(shape.kind == "box" for shape in each.shapes)
        + (rectangles and each.upright_boxes())
        for each in drawings
    }
    boxed = [drawing for drawing in drawings if boxes[drawing]]
    if 2 * sum(boxes.values()) > sum(not s.erases for each in drawings for s in each.shapes):
        fix = "Outline the cracks, and export them for segmentation, not for detection."
        if rectangles and any(drawing.upright_boxes() for drawing in boxed):
            fix += (
                "\nIf these upright rectangles are the cracks' outlines, write \"rectangles: "
                f"outlines\" in a file {SPEC_FILE} in the set's folder."
            )
        raise CrackbenchError(
            f"{boxed[0].path} and the files beside it hold boxes, not outlines. {fix}"
        )
    return boxed


class LabelFiles:
    """Remembers what files hold, from any thread, and their marks while ``room`` bytes last."""

    def __init__(self, room: int = 0) -> None:
        self._room, self._lock = room, Lock()
        self._stats: dict[Path, MaskStats] = {}
        self._drawings: dict[Path, tuple[Path | None, dict[str, Drawing]]] = {}
        self._names: dict[Path | None, dict[str, str]] = {}

    def stats(self, path: Path) -> MaskStats:
        """Return what a mask holds."""
        if path not in self._stats:
            stats = mask_stats(read_raster(path))
            size = stats.marks.where.nbytes + stats.marks.levels.nbytes if stats.marks else 0
            with self._lock:
                keep = size < self._room
                self._room -= size * keep
            self._stats[path] = stats if keep else replace(stats, marks=None)
        return self._stats[path]

    def all_stats(self, paths: Iterable[Path | None]) -> dict[Path, MaskStats]:
        """Return what some masks hold. A damaged one is left for its reader to name."""

        def attempt(path: Path) -> None:
            with suppress(CrackbenchError):
                self.stats(path)

        rasters = [path for path in paths if path and is_raster(path)]
        if unread := [path for path in rasters if path not in self._stats]:
            read_each(attempt, unread, "Reading masks")
        return {path: self._stats[path] for path in rasters if path in self._stats}

    def drawings(self, path: Path, classes: Path | None = None) -> dict[str, Drawing]:
        """Return an annotation file's drawings by image."""
        if classes and classes not in self._names:
            self._names[classes] = read_class_list(classes)
        if path not in self._drawings or classes not in (None, self._drawings[path][0]):
            self._drawings[path] = classes, read_annotations(path, self._names.get(classes, {}))
        return self._drawings[path][1]

    def drawing(self, pair: PairSpec) -> Drawing:
        """Return the shapes of a pair whose label is no mask, of every class."""
        if pair.label is None:
            return Drawing(pair.photo or Path(), "", photo=pair.photo)
        if not (drawing := self.drawings(pair.label, pair.classes).get(pair.image)):
            raise CrackbenchError(f"{pair.label} has no shapes for {pair.name}. Fix {SPEC_FILE}.")
        return replace(drawing, photo=pair.photo)

    def predicted(self, pair: PairSpec) -> Drawing:
        """Return the shapes of a pair whose prediction is no raster, of every class."""
        if pair.prediction is None:
            return Drawing(Path(), "")
        return self.drawings(pair.prediction)[pair.predicted_image]

    def label(self, pair: PairSpec, spec: DatasetSpec) -> Label:
        """Return a pair's label, which reads as the mask of its crack."""
        if pair.label and is_raster(pair.label):
            decode = (spec.masks or Encoding()).decode
            return RasterFile(pair.label, decode, self.stats(pair.label).marks)
        drawing, crack = self.drawing(pair), spec.crack_classes or ()
        return replace(
            drawing, shapes=tuple(s for s in drawing.shapes if s.name in crack or s.erases)
        )

    def report(self, spec: DatasetSpec, labels: Sequence[Label], findings: Findings) -> str:
        """Say and return how a set's labels are read, and warn of shapes that are no outlines."""
        masks = self.all_stats(pair.label for pair in spec.pairs)
        said = [describe_masks(spec.masks or Encoding(), masks)] if masks else []
        drawn = [label for label in labels if isinstance(label, Drawing)]
        if formats := sorted({drawing.format for drawing in drawn} - {""}):
            every = (self.drawing(pair) for pair in spec.pairs if not is_raster(pair.label))
            crack = spec.crack_classes or ()
            rest = sorted({shape.name for each in every for shape in each.shapes}.difference(crack))
            named = name_list(crack, 12) or "none"
            said.append(f"{' and '.join(formats)} shapes, of which these are crack: {named}")
            said += [f"and these background: {name_list(rest, 12)}"] if rest else []
        findings.note(f"{count(len(labels), 'pair')}; {'; '.join(said)}")

        boxed = check_outlines(drawn, rectangles=spec.rectangles == "boxes")
        what = "a crack has a box but no outline in {image}"
        fix = "Until it is outlined, a box is background, and a drawn rectangle is crack."
        findings.problem("box", what, (drawing.photo or drawing.path for drawing in boxed), fix)
        what = "line strips, which have no width, in {image}"
        fix = "No width or tip error is reported against them."
        findings.problem(
            "no_width", what, (d.photo or d.path for d in drawn if not d.has_width), fix
        )
        return "; ".join(said)
