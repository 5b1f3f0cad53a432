"""A run's predicted masks and per-image values on one split of one set."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta, Struct, structs

from crackbench.arrays import Mask, ScoreMap
from crackbench.data.dataset import Sample
from crackbench.io.records import damaged, read_mask, read_record, write_json
from crackbench.metrics import Metric, Value
from crackbench.parallel import map_in_order
from crackbench.runs.grey_scores import read_scores
from crackbench.runs.label_store import mask_fingerprint, set_fingerprint
from crackbench.runs.local_paths import restore_paths
from crackbench.runs.seen_photos import hash_photo

SCORED_SET = "evaluation.json"
SCORES = "scores"


class ScoredImage(Struct, frozen=True):
    """An image of an evaluation.

    Attributes:
        name: Its relative path, without a suffix.
        source: The photo that it was cut from.
        label: The fingerprint of its label.
        has_width: Whether the label's width is meant, as a traced line's is not.
        photo: Where its photo lay when it was scored, if it had one.
        pixels: The digest of that photo, where it is known.
    """

    name: str
    source: str
    label: str
    has_width: bool
    photo: str | None = None
    pixels: str | None = None

    def __post_init__(self) -> None:
        if Path(self.name).anchor or ".." in Path(self.name).parts:
            raise ValueError(f"the image name {self.name} leads out of the run")

    def photo_path(self, runs: Path) -> str | None:
        """Return a path to its photo that works from any folder, given the resolved ``runs``."""
        return self.photo and str(runs.parent / restore_paths(self.photo, runs))


class ScoredSet(Struct, frozen=True, kw_only=True):
    """``evaluation.json``.

    Attributes:
        data: The set's name.
        split: ``val`` or ``test``.
        generated: Whether the set's photos are generated.
        images: The images, in the order of the stored values.
        photos: The fingerprint of their photos, each with its label, where the photos are known.
        created: When it was scored, where that is known.
        condition: What was done to the photos. ``data`` then ends in ``+`` and this.
        trained_on: Whether the model is known to have trained on this set, under any name.
    """

    data: str
    split: str
    generated: bool
    images: Annotated[tuple[ScoredImage, ...], Meta(min_length=1)]
    photos: str | None = None
    created: str | None = None
    condition: str | None = None
    trained_on: bool = False

    @property
    def plain_data(self) -> str:
        """The set's name without its condition."""
        return self.data.removesuffix(f"+{self.condition}") if self.condition else self.data

    @property
    def labels(self) -> str:
        """The fingerprint of its labels."""
        return set_fingerprint(f"{image.label} {image.has_width:d}" for image in self.images)

    @property
    def fingerprint(self) -> str:
        """A name for its labels and photos. Evaluations that share it share a board."""
        return self.photos or self.labels


class Evaluation(ScoredSet, frozen=True):
    """A folder under a run's ``evaluations``.

    Attributes:
        folder: Where it is.
        places: Where its images stand among the stored ones, if it is a part of those.
        has_masks: Whether its masks are kept. A benchmark's result holds values alone.
        crack_free: Whether its set is there for false alarms, and so is left out of means.
    """

    folder: Path
    places: tuple[int, ...] = ()
    has_masks: bool = True
    crack_free: bool = False

    @classmethod
    def read(cls, folder: Path) -> "Evaluation":
        """Open a stored evaluation."""
        scored = read_record(folder / SCORED_SET, ScoredSet, folder.parents[1])
        return cls(folder, **structs.asdict(scored))

    def part(self, places: Sequence[int], photos: str | None) -> "Evaluation":
        """Return the evaluation of some of its images, whose photos have this fingerprint."""
        images = tuple(self.images[place] for place in places)
        return structs.replace(self, images=images, photos=photos, places=tuple(places))

    @property
    def has_scores(self) -> bool:
        """Whether the grey scores behind its masks are kept."""
        return self.has_masks and (self.folder / SCORES).is_dir()

    def read_scores(self, image: ScoredImage) -> ScoreMap:
        """Return an image's grey scores."""
        return read_scores(scores_path(self.folder, image))

    def read_prediction(self, image: ScoredImage) -> Mask:
        """Return an image's predicted mask."""
        return read_mask(mask_path(self.folder, image))

    def read_values(self, metric: Metric) -> list[Value] | None:
        """Return a metric's per-image values, if this version of it has been measured."""
        if not (path := self._values_path(metric)).exists():
            return None
        kind: Any = list[list[float] | None] if metric.pool else list[float | None]
        values: list[Value] = read_record(path, kind, run := self.folder.parents[1])
        if self.places and len(values) > max(self.places):
            return [values[place] for place in self.places]
        if len(values) != len(self.images):
            raise damaged(run, f"{path.name} has {len(values)} of {len(self.images)} values")
        return values

    def write_values(self, metric: Metric, values: Sequence[Value]) -> None:
        """Store a metric's per-image values, unless they are those of a part."""
        if not self.places:
            write_json(self._values_path(metric), values)

    def _values_path(self, metric: Metric) -> Path:
        return self.folder / "values" / f"{metric.name}.v{metric.version}.json"


def photos_fingerprint(samples: Sequence[Sample]) -> str:
    """Return a name for the pixels of some photos and of their labels."""

    def pair(sample: Sample) -> str:
        label = mask_fingerprint(sample.read_mask())
        return pair_fingerprint(hash_photo(sample).pixels, label, has_width=sample.has_width)

    return set_fingerprint(map_in_order(pair, samples))


def pair_fingerprint(pixels: str, label: str, *, has_width: bool = True) -> str:
    """Return what one photo and its label add to :func:`photos_fingerprint`."""
    return f"{pixels} {label} {has_width:d}"


def mask_path(evaluation: Path, image: ScoredImage) -> Path:
    """Return where an image's predicted mask lies."""
    return evaluation / "masks" / f"{image.name}.png"


def scores_path(evaluation: Path, image: ScoredImage) -> Path:
    """Return where an image's grey scores lie."""
    return evaluation / SCORES / f"{image.name}.png"
