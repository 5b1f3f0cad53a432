"""A finished run's folder, and the records in it."""

from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Any, Literal, TypedDict, TypeVar

from msgspec import Meta, Struct, field, structs

from crackbench.errors import CrackbenchError
from crackbench.inference import (
    WITHDRAWN,
    Calibration,
    Metadata,
    PostProcessing,
    Tiling,
    with_views,
)
from crackbench.io.records import FORMAT, as_json, read_record
from crackbench.runs.evaluation import Evaluation
from crackbench.runs.local_paths import restore_paths, restore_paths_in
from crackbench.runs.seen_photos import FILE_DIGESTS, SeenPhotos
from crackbench.tabular import short_repr

T = TypeVar("T")
Finite = Annotated[float, Meta(ge=0, lt=1e30)]
ThresholdSource = Literal["validation", "model", "given", "default", "unknown"]
"""``model`` is a threshold that came with the weights. That of imported masks is ``unknown``."""

RECORD = "run.json"
CONFIG = "config.json"
WEIGHTS = "weights.safetensors"
ONNX = "model.onnx"
CURVES = "curves.json"
PROBES = "probes.json"
LOG = "train.log"

LATER_SETTINGS = {
    "start_from": None,
    "crops": {"farthest": 1, "overlay": 0},
    "ema": None,
    "custom_loss": None,
}
"""The settings that a stored config may lack, with the values that its run then had."""


def now() -> str:
    """Return the time as records hold it."""
    return datetime.now(UTC).isoformat(timespec="milliseconds")


class TrainingSet(Struct, frozen=True):
    """A set that a model was trained on, with its numbers of images.

    One that it was only validated on has no training images. It counts as seen all the same.
    """

    name: str
    generated: bool = False
    train: int = 0
    val: int = 0


class Ancestor(Struct, frozen=True, omit_defaults=True):
    """A trained model whose weights another starts from, and what that one inherits.

    Attributes:
        name: Its run's folder, or its file's stem.
        trained_on: Its training sets, those of its own ancestors included.
        terms: Of its use, where they are known.
        seen: Its photos. They are stored in the heir's ``seen.json``, and not in ``run.json``.
        post_processing: Its own, which a fine-tuned heir starts from.
        calibration: Of its confidence, if that was measured. An heir keeps it.
    """

    name: str
    trained_on: tuple[TrainingSet, ...] = ()
    terms: str = ""
    seen: SeenPhotos = SeenPhotos()
    post_processing: PostProcessing | None = None
    calibration: Calibration | None = None


class Selection(Struct, frozen=True):
    """The step that validation chose, and its figure."""

    metric: str
    value: float | None
    step: int


class RunInfo(Struct, frozen=True, kw_only=True):
    """``run.json``: see docs/reference/runs.md. What a run does not record is ``None``."""

    format: int = FORMAT
    name: str
    created: str = field(default_factory=now)
    kind: Literal["trained", "outside"]
    command: str | None = None
    parent: str | None = None
    reason: str | None = None
    ancestor: Ancestor | None = None
    job: str | None = None
    recipe: str | None = None
    length: str | None = None
    seed: int | None = None
    fold: int | None = None
    folds: int | None = None
    batch_size: int | None = None
    steps: int | None = None
    seconds: Finite | None = None
    data: tuple[TrainingSet, ...] = ()
    training_images: int | None = None
    passes: Finite | None = None
    data_fingerprint: str | None = None
    pretrained: bool | None = None
    parameters: int | None = None
    flops: int | Finite | None = None
    megapixels_per_second: Finite | None = None
    selection: Selection | None = None
    post_processing: PostProcessing
    threshold_from: ThresholdSource | None = None
    tiling: Tiling | None = None
    hardware: dict[str, str | int] | None = None
    versions: dict[str, str] = field(default_factory=lambda: {"crackbench": version("crackbench")})

    @property
    def training_sets(self) -> tuple[TrainingSet, ...]:
        """The sets that its weights have learned from, its ancestor's first."""
        inherited = self.ancestor.trained_on if self.ancestor else ()
        return tuple({each.name: each for each in (*inherited, *self.data)}.values())

    @property
    def terms(self) -> str:
        """The terms of use that it inherits."""
        return self.ancestor.terms if self.ancestor else ""

    @property
    def calibration(self) -> Calibration | None:
        """The calibration of its confidence that it inherits."""
        return self.ancestor.calibration if self.ancestor else None

    @property
    def trained_on(self) -> list[str]:
        """The names of ``training_sets``."""
        return [each.name for each in self.training_sets]

    @property
    def device(self) -> str | None:
        """What it was trained on: ``cpu``, or a GPU's name."""
        return str(self.hardware.get("device")) if self.hardware else None


class TrainingPoint(TypedDict):
    """Means over the last few steps. ``moved`` is the weights' relative change in one step."""

    step: int
    lr: float
    loss: float
    clipped_share: float
    moved: float


class ValidationPoint(TypedDict):
    """One validation: the judging metric's value, and the figures that guard it."""

    step: int
    metric: str
    value: float | None
    threshold: float
    figures: dict[str, float | None]


class Curves(Struct):
    """``curves.json``."""

    train: list[TrainingPoint]
    val: list[ValidationPoint]


@dataclass(frozen=True)
class Run:
    """A stored run: a trained model, or imported predictions.

    A file of it that is missing or damaged raises ``CrackbenchError`` when it is read.

    >>> from crackbench import leaderboard
    >>> run = leaderboard(models="mobile_d_v5").boards[0].rows[0].run
    >>> run.name, run.info.trained_on
    ('mobile_d_v5', ['deepcrack'])

    Attributes:
        folder: Where it is. The folder's name is the run's identity.
        info: How it was made.
    """

    folder: Path
    info: RunInfo

    @classmethod
    def read(cls, folder: Path) -> "Run":
        """Open a run."""
        return cls(folder, read_record(folder / RECORD, RunInfo, folder, migrate=with_views))

    @property
    def name(self) -> str:
        """The config's stem, or the name given to imported predictions."""
        return self.info.name

    @property
    def command(self) -> str | None:
        """The command line or the Python call that made it, with this machine's paths."""
        stored = self.info.command
        return stored and restore_paths_in(stored, self.folder.resolve().parent)

    @cached_property
    def record(self) -> dict[str, Any]:
        """``info`` as JSON holds it."""
        return dict(as_json(self.info))

    @cached_property
    def threshold_from(self) -> ThresholdSource:
        """How its threshold was chosen. For a trained run, its config says."""
        if self.info.threshold_from:
            return self.info.threshold_from
        with suppress(CrackbenchError):
            if self.info.kind == "trained":
                fixed = self.read_file(CONFIG, dict[str, Any]).get("post_processing")
                given = isinstance(fixed, dict) and fixed.get("threshold") is not None
                return "given" if given else "validation"
        return "unknown"

    def read_file(self, name: str, kind: type[T]) -> T:
        """Decode one of its JSON files."""
        return read_record(self.folder / name, kind, self.folder)

    def read_settings(self) -> dict[str, Any]:
        """Return its config. Imported predictions have none."""
        if self.info.kind != "trained":
            return {}
        stored = restore_paths(self.read_file(CONFIG, dict[str, Any]), self.folder.resolve().parent)
        stored.pop("select_from", None)  # no longer a setting
        if (start := str(stored.get("start_from"))) in WITHDRAWN:
            stored["start_from"] = WITHDRAWN[start]
        return {**deepcopy(LATER_SETTINGS), **stored}

    def read_curves(self) -> Curves:
        """Return the curves of its training. Imported predictions have empty ones."""
        return self.read_file(CURVES, Curves) if self.info.kind == "trained" else Curves([], [])

    def as_ancestor(self) -> Ancestor:
        """Return what a run that starts from its weights inherits."""
        info, seen = self.info, SeenPhotos.read(self.folder)
        if (self.folder / FILE_DIGESTS).exists():  # that file omits the validation photos
            own = [each for each in self.evaluations("test") if each.data in info.trained_on]
            labels = {image.label for each in self.evaluations("val") for image in each.images}
            labels -= {image.label for each in own for image in each.images}
            seen = structs.replace(seen, labels=tuple(sorted(labels)))
        return Ancestor(
            self.folder.name,
            info.training_sets,
            info.terms,
            seen,
            info.post_processing,
            info.calibration,
        )

    def metadata(self) -> Metadata:
        """Return how its model is applied and where it comes from, as its ONNX file says it."""
        info = self.info
        if info.tiling is None:
            raise CrackbenchError(
                f"{self.folder} holds predictions and no model. Name a trained run."
            )
        return Metadata(
            info.tiling, info.post_processing, info.trained_on, info.terms, info.calibration
        )

    def origin(self) -> Ancestor:
        """Return the sets and photos that it has seen, as its ONNX file holds them."""
        return Ancestor(
            self.name, self.info.training_sets, self.info.terms, self.as_ancestor().seen
        )

    def evaluations(self, split: str) -> list[Evaluation]:
        """Return its evaluations on a split, one for each set."""
        folders = sorted((self.folder / "evaluations").glob(f"{split}-*"))
        return [Evaluation.read(folder) for folder in folders]

    def __repr__(self) -> str:
        return short_repr(self, name=self.name, folder=self.folder.name)
