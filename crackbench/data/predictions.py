"""Predictions from any program, paired with their labels and ready to score."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from crackbench.arrays import Mask, ScoreMap
from crackbench.data.sets import check_set
from crackbench.discovery.crack_choice import Discovery
from crackbench.discovery.findings import Findings
from crackbench.discovery.label_files import LabelFiles
from crackbench.discovery.prediction_files import pair_folders, pair_lists
from crackbench.discovery.score_scales import with_scale
from crackbench.discovery.spec import DatasetSpec, PairSpec
from crackbench.discovery.words import SPLITS, folder_split, set_name
from crackbench.errors import CrackbenchError
from crackbench.io.annotations import Drawing
from crackbench.io.files import read_each, some
from crackbench.io.masks import Encoding, Label, RasterFile, check_same_size
from crackbench.io.photos import distinct_names

KEPT_BYTES = 32 * 2**20  # spares a second decoding of some hundreds of pairs


@dataclass(frozen=True, slots=True)
class Item:
    """A prediction and its label, as a case to score. ``path`` is the prediction's file."""

    name: str
    source: str
    has_width: bool
    read_label: Callable[[], Mask]
    read_prediction: Callable[[], Mask | ScoreMap]
    path: Path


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
    kind: str | None = None,
    default_threshold: bool = False,
) -> PredictionSet:
    """Discover how predictions pair with labels and what each side's values mean, and check them.

    The arguments are those of ``score``. ``default_threshold`` says that nobody chose one.
    """
    if split not in SPLITS:
        raise CrackbenchError(f"There is no split called {split}. Choose from {some(SPLITS)}.")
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
    spec = with_scale(
        discovery.with_crack(spec), discovery, kind, default_threshold=default_threshold
    )
    return PredictionSet(findings.name, split, _items(spec, findings, files))


def _items(spec: DatasetSpec, findings: Findings, files: LabelFiles) -> tuple[Item, ...]:
    names = {pair.prediction: pair.name for pair in spec.pairs if pair.prediction}
    if len({name.casefold() for name in names.values()}) < len(names):
        names = distinct_names(names)

    def check(pair: PairSpec) -> tuple[Label, Item]:
        assert pair.prediction
        label, stats = files.label(pair, spec), files.stats(path := pair.prediction)
        size = label.read().shape if isinstance(label, Drawing) else files.stats(label.path).shape
        fix = "Predict at the photo's full size; scaling a mask would change the crack's width."
        check_same_size(label.path, size, path, stats.shape, fix)
        read: Any = RasterFile(path, (spec.predictions or Encoding()).decode, stats.marks).read
        source = pair.source or pair.name
        return label, Item(names[path], source, label.has_width, label.read, read, path)

    labels, items = zip(*read_each(check, spec.pairs, None), strict=True)
    files.report(spec, labels, findings)
    return items
