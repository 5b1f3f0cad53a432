"""A run's predicted masks and per-image values on one split of one set."""

import secrets
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path

from crackbench.arrays import Mask
from crackbench.metrics.metric import Metric, Value
from crackbench.runs.files import read_json, read_mask, write_json
from crackbench.runs.label_store import set_fingerprint


@dataclass(frozen=True)
class ScoredImage:
    """An image of an evaluation.

    Attributes:
        name: Its relative path, without a suffix.
        source: The photo that it was cut from.
        label: The fingerprint of its label.
        has_width: Whether the label's width is meant, as a traced line's is not.
        photo: Where its photo lay when it was scored, if it had one.
    """

    name: str
    source: str
    label: str
    has_width: bool
    photo: str | None = None


@dataclass(frozen=True)
class Evaluation:
    """A folder under a run's ``evaluations``.

    Attributes:
        folder: Where it lies.
        data: The set's name.
        split: ``val`` or ``test``.
        generated: Whether the set's photos are generated.
        images: The images, in the order of the stored values.
    """

    folder: Path
    data: str
    split: str
    generated: bool
    images: tuple[ScoredImage, ...]

    @classmethod
    def read(cls, folder: Path) -> "Evaluation":
        """Open a stored evaluation."""
        record = read_json(folder / "evaluation.json")
        images = tuple(ScoredImage(**image) for image in record["images"])
        return cls(folder, record["data"], record["split"], record["generated"], images)

    def write(self) -> None:
        """Store what the evaluation is of."""
        record = asdict(self)
        del record["folder"]
        write_json(self.folder / "evaluation.json", record)

    @cached_property
    def fingerprint(self) -> str:
        """A name for the labels. Evaluations that share it share a board."""
        return set_fingerprint(f"{image.label} {image.has_width:d}" for image in self.images)

    def read_prediction(self, image: ScoredImage) -> Mask:
        """Return an image's predicted mask."""
        return read_mask(mask_path(self.folder, image.name))

    def read_values(self, metric: Metric) -> list[Value] | None:
        """Return a metric's per-image values, if this version of it has been measured."""
        if not (path := self._values_path(metric)).exists():
            return None
        values = list(read_json(path))
        if len(values) != len(self.images):
            raise ValueError(f"{path.name} has {len(values)} values for {len(self.images)} images")
        return values

    def write_values(self, metric: Metric, values: Sequence[Value]) -> None:
        """Store a metric's per-image values."""
        write_json(self._values_path(metric), values)

    def _values_path(self, metric: Metric) -> Path:
        return self.folder / "values" / f"{metric.name}.v{metric.version}.json"


def mask_path(evaluation: Path, name: str) -> Path:
    """Return where an image's predicted mask lies."""
    if Path(name).anchor or ".." in Path(name).parts:
        raise ValueError(f"the image name {name} leads out of the run")
    return evaluation / "masks" / f"{name}.png"


@contextmanager
def drafting(run: Path) -> Iterator[Path]:
    """Yield a hidden folder in which to build an evaluation. What is left there is removed."""
    draft = run / "evaluations" / f".{secrets.token_hex(6)}.draft"
    draft.mkdir(parents=True)
    try:
        yield draft
    finally:
        shutil.rmtree(draft, ignore_errors=True)
