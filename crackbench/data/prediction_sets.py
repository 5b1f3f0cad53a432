"""Predictions from any program, paired with their labels and ready to score."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from crackbench.arrays import Mask, ScoreMap
from crackbench.data.sets import check_set
from crackbench.discovery import DatasetSpec, Discovery, Findings, PairSpec
from crackbench.discovery.label_files import LabelFiles, check_outlines, is_raster
from crackbench.discovery.predictions import pair_folders, pair_known, pair_lists, with_scale
from crackbench.discovery.words import SPLITS, folder_split, set_name
from crackbench.errors import CrackbenchError
from crackbench.io.annotations import Drawing
from crackbench.io.files import name_list, read_each
from crackbench.io.masks import Encoding, Label, RasterFile, check_same_size
from crackbench.io.photos import distinct_names

KEPT_BYTES = 32 * 2**20  # spares a second decoding of some hundreds of pairs


@dataclass(frozen=True, slots=True)
class Item:
    """A prediction and its label, as a case to score. ``path`` is its own file, if any."""

    name: str
    source: str
    has_width: bool
    read_label: Callable[[], Mask]
    read_prediction: Callable[[], Mask | ScoreMap]
    path: Path | None
    photo: str | None = None


@dataclass(frozen=True)
class PredictionSet:
    """The pairs to score, with the name and the split of the labels' set."""

    name: str
    split: str
    items: tuple[Item, ...]


def pair_predictions(
    predictions: Path | list[Path],
    labels: Path | list[Path] | None,
    *,
    split: str = "test",
    crack_value: str | int | None = None,
    predicted_class: str | int | None = None,
    kind: str | None = None,
    default_threshold: bool = False,
) -> PredictionSet:
    """Discover how predictions pair with labels and what each side's values mean, and check them.

    The arguments are those of ``score``. ``default_threshold`` says that nobody chose one.
    """
    if split not in SPLITS:
        raise CrackbenchError(f"There is no split called {split}. Choose from {name_list(SPLITS)}.")
    sides = [s if isinstance(s, list) else [Path(s)] if s else [] for s in (predictions, labels)]
    folder = (sides[1] or sides[0])[0]
    findings = Findings(set_name(folder if folder.is_dir() else folder.parent))
    files = LabelFiles(KEPT_BYTES)
    discovery = Discovery(findings, crack_value, files=files)

    def make_splits(spec: DatasetSpec) -> DatasetSpec:
        return check_set(folder, spec, findings, files, split=True).final_spec()

    if isinstance(predictions, list) or isinstance(labels, list):
        spec, split = (
            pair_lists(sides[0], sides[1], discovery),
            folder_split(folder.parent) or split,
        )
    else:
        spec, split = pair_folders(sides[0][0], labels and folder, split, discovery, make_splits)
    asked = None if predicted_class is None else str(predicted_class)
    spec = with_scale(
        discovery.with_crack(spec), discovery, kind, asked, default_threshold=default_threshold
    )
    labels_read, items = _items(spec, findings, files)
    files.report(spec, labels_read, findings)
    return PredictionSet(findings.name, split, items)


def pair_with_spec(
    predictions: Path,
    spec: DatasetSpec,
    root: Path,
    *,
    predicted_class: str | int | None,
    kind: str | None,
    default_threshold: bool,
) -> tuple[DatasetSpec, tuple[Item, ...]]:
    """Do the same for a set in ``root`` whose spec is known, and return that spec completed."""
    findings, files = Findings(predictions.name), LabelFiles(KEPT_BYTES)
    discovery = Discovery(findings, None, files=files)
    spec = pair_known(predictions, spec, root, discovery)
    asked = None if predicted_class is None else str(predicted_class)
    spec = with_scale(spec, discovery, kind, asked, default_threshold=default_threshold)
    return spec, _items(spec, findings, files)[1]


def _items(
    spec: DatasetSpec, findings: Findings, files: LabelFiles
) -> tuple[tuple[Label, ...], tuple[Item, ...]]:
    names = [pair.name for pair in spec.pairs]
    if len({name.casefold() for name in names}) < len(names):
        paths = [p.photo or (p.label or Path()) / p.image for p in spec.pairs]
        names = list(distinct_names(dict(zip(paths, names, strict=True))).values())
    drawn = {p: files.predicted(p) for p in spec.pairs if not is_raster(p.prediction)}
    check_outlines(list(drawn.values()), rectangles=False)
    if any(shape.confidence is not None for each in drawn.values() for shape in each.shapes):
        findings.note("a shape counts if its confidence is above the threshold")

    def check(named: tuple[str, PairSpec]) -> tuple[Label, Item]:
        name, pair = named
        label, path = files.label(pair, spec), pair.prediction or Path()
        size = label.read().shape if isinstance(label, Drawing) else files.stats(label.path).shape
        fix = "Predict at the photo's full size; scaling a mask would change the crack's width."
        if drawing := drawn.get(pair):
            check_same_size(label.path, size, path, drawing.size or size, fix)
            crack = spec.predicted_classes or ()
            shapes = tuple(s for s in drawing.shapes if (s.number or s.name) in crack or s.erases)
            read: Any = replace(drawing, shapes=shapes, size=(size[0], size[1])).read_scores
        else:
            stats = files.stats(path)
            check_same_size(label.path, size, path, stats.shape, fix)
            read = RasterFile(path, (spec.predictions or Encoding()).decode, stats.marks).read
        own = None if pair.predicted_image else pair.prediction
        photo = str(pair.photo.absolute()) if pair.photo else None
        source = pair.source or name
        return label, Item(name, source, label.has_width, label.read, read, own, photo)

    labels, items = zip(
        *read_each(check, list(zip(names, spec.pairs, strict=True)), None), strict=True
    )
    return labels, items
