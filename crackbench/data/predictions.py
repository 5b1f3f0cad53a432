"""Predictions from any program, paired with their labels and ready to score."""

from dataclasses import dataclass, replace
from pathlib import Path
from threading import Lock

import numpy as np

from crackbench.arrays import Mask, ScoreMap
from crackbench.discovery.census import Census, Marks, take_census
from crackbench.discovery.classes import as_text
from crackbench.discovery.contents import look_of
from crackbench.discovery.encoding import Encoding
from crackbench.discovery.findings import Findings
from crackbench.discovery.labels import crack_drawings, crack_masks, report_shapes
from crackbench.discovery.layout import Entry
from crackbench.discovery.masks import check_same_size
from crackbench.discovery.prediction_files import find_pairs, listed_pairs
from crackbench.discovery.scores import ScoreScale, check_one_scale, prediction_encoding
from crackbench.discovery.sources import source_photos
from crackbench.discovery.words import set_name
from crackbench.errors import CrackbenchError
from crackbench.io.drawings import Drawing
from crackbench.io.files import count, read_each, some, spread
from crackbench.io.photos import distinct_names
from crackbench.io.rasters import Raster, read_raster

KEPT_BYTES = 32 * 2**20  # spares a second decoding of some hundreds of pairs
MOST_PROBED = 16


@dataclass(frozen=True, slots=True)
class Decoded:
    """A file that has been decoded once. Its marks are kept if there was room."""

    path: Path
    census: Census
    marks: Marks | None

    def raster(self) -> Raster:
        """Return its raster."""
        if self.marks is None:
            return read_raster(self.path)
        return Raster(self.marks.plane(), self.census.legend)


@dataclass(frozen=True, slots=True)
class Item:
    """A prediction and its label.

    Attributes:
        name: The image's relative stem.
        source: Shared by the tiles and variants of one photo.
    """

    name: str
    source: str
    label: Decoded | Drawing
    label_encoding: Encoding
    prediction: Decoded
    prediction_encoding: Encoding | ScoreScale

    @property
    def has_width(self) -> bool:
        """Whether the label shows the crack's width. A line strip does not."""
        return isinstance(self.label, Decoded) or self.label.has_width

    def read_label(self) -> Mask:
        """Return the label."""
        if isinstance(self.label, Drawing):
            return self.label.read()
        return self.label_encoding.decode(self.label.raster())

    def read_prediction(self) -> Mask | ScoreMap:
        """Return a mask if the set holds masks, or else scores that are high on the crack."""
        return self.prediction_encoding.decode(self.prediction.raster())


@dataclass(frozen=True)
class PredictionSet:
    """The pairs to score, with the name and the split of the labels' set."""

    name: str
    split: str
    items: tuple[Item, ...]


class _Decoder:
    """Decodes files from several threads, keeping their marks until the room is used up."""

    def __init__(self) -> None:
        self.room = KEPT_BYTES
        self.lock = Lock()

    def __call__(self, path: Path) -> Decoded:
        raster = read_raster(path)
        marks = Marks.of(raster.levels)
        size = marks.where.nbytes + marks.levels.nbytes
        with self.lock:
            keep = raster.fine is None and size <= self.room
            self.room -= size * keep
        return Decoded(path, take_census(raster, marks), marks if keep else None)


def pair_predictions(
    predictions: Path | list[Path],
    labels: Path | list[Path] | None,
    *,
    split: str = "test",
    crack_value: str | int | None = None,
    default_threshold: bool = False,
) -> PredictionSet:
    """Pair predictions with labels, check them, and decide how each side marks the crack.

    Args:
        predictions: A file or a folder. Without ``labels``, a folder that holds both.
        labels: A file, a folder of labels, or a whole set. Both may be lists of files.
        split: Which images of a whole set to score.
        crack_value: The crack's value or class, where labels hold several.
        default_threshold: Whether nobody chose the threshold, so that the scale must be plain.
    """
    crack_value = as_text(crack_value)
    if isinstance(predictions, list) or isinstance(labels, list):
        pairing = listed_pairs(_as_list(predictions), _as_list(labels), split)
        findings = Findings(set_name(pairing.pairs[0][0].label.path.parent))
    else:
        predictions, labels = Path(predictions), labels and Path(labels)
        folder = labels or predictions
        findings = Findings(set_name(folder if folder.is_dir() else folder.parent))
        pairing = find_pairs(predictions, labels, split, crack_value, findings)
    entries = [entry for entry, _ in pairing.pairs]
    drawings, drawn = crack_drawings([entry.label for entry in entries], crack_value, strict=True)
    decode = _Decoder()

    def read(pair: tuple[Entry, Path]) -> tuple[Decoded | Drawing, Decoded]:
        found, prediction = pair[0].label, decode(pair[1])
        label = drawings.get(found) or decode(found.path)
        size = label.census.shape if isinstance(label, Decoded) else label.read().shape
        mend = "Predict at the photo's full size; scaling a mask would change the crack's width."
        check_same_size(found.path, (size[0], size[1]), pair[1], prediction.census.shape, mend)
        return label, prediction

    decoded = read_each(read, pairing.pairs, "Reading")
    censuses = {
        entry.label: label.census
        for entry, (label, _) in zip(entries, decoded, strict=True)
        if isinstance(label, Decoded)
    }
    masks, painted = crack_masks(
        censuses, crack_value, strict=not drawings, class_names=pairing.class_names
    )
    findings.note(f"{count(len(entries), 'label')}; {'; '.join(painted + drawn)}")

    plain = Encoding("")
    names = [entry.name for entry in entries]
    if len({name.casefold() for name in names}) < len(names):
        files = {file: entry.name for entry, file in pairing.pairs}
        names = list(distinct_names(files).values())
    items = [
        Item(name, source, label, mask.encoding if mask else plain, prediction, plain)
        for name, source, (label, prediction), mask in zip(
            names, source_photos(names), decoded, (masks.get(e.label) for e in entries), strict=True
        )
    ]
    encoding = prediction_encoding(
        {str(item.prediction.path): item.prediction.census for item in items},
        items[0].label_encoding,
        crack_value,
        lambda: _dark_on_labels(items),
    )
    if default_threshold and isinstance(encoding, ScoreScale):
        spans = np.array([item.prediction.census.span for item in items])
        check_one_scale(some((file for _, file in pairing.pairs), 3), spans.min(), spans.max())
    kind = "masks in which " if isinstance(encoding, Encoding) else ""
    findings.note(f"the predictions are {kind}{encoding.description}")
    _doubt([item.prediction for item in items], encoding, findings)
    report_shapes(drawings.values(), findings)
    ready = (
        replace(item, prediction_encoding=encoding.for_mask(item.prediction.census))
        if isinstance(encoding, Encoding)
        else replace(item, prediction_encoding=encoding)
        for item in items
    )
    return PredictionSet(findings.name, pairing.split, tuple(ready))


def _as_list(given: Path | list[Path] | None) -> list[Path]:
    return given if isinstance(given, list) else [given] if given else []


def _doubt(files: list[Decoded], encoding: Encoding | ScoreScale, findings: Findings) -> None:
    """Speak up where shaded predictions give figures that say nothing of the model."""
    paths = [file.path for file in files]
    if isinstance(encoding, Encoding) and not encoding.band:
        return
    if look_of(paths) == "photo":
        if any(file.census.coloured for file in files):
            raise CrackbenchError(
                f"{some(paths, 3)} are photos or overlays. Give the model's masks or grey scores."
            )
        findings.problem("photos", "no plain background in {prediction}", paths, "Are they photos?")
    if isinstance(encoding, ScoreScale):
        ends = np.array([file.census.span for file in files])
        highest = encoding.decode(Raster(ends.astype(bool).view(np.uint8), fine=ends)).max()
        if highest <= 0.5:
            what = f"the highest score is only {highest:.2g} in {{prediction}}"
            mend = f"If they are not {encoding.description}, save them as probabilities."
            findings.problem("faint", what, paths, mend)


def _dark_on_labels(items: list[Item]) -> bool:
    contrast = 0.0
    for item in spread(items, MOST_PROBED):
        label, levels = item.read_label(), item.prediction.raster().levels
        if label.any():
            contrast += float(np.mean(levels[label]) - np.mean(levels))
    return contrast < 0
