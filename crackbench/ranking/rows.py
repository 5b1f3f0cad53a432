"""A row of the leaderboard: the seeds of one model, scored against one set of labels."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from statistics import fmean, stdev
from typing import Any

import numpy as np
from msgspec import structs
from numpy.typing import NDArray

from crackbench.io.records import damaged
from crackbench.metrics import Metric
from crackbench.ranking.entries import stored_scores
from crackbench.ranking.seeds import with_declared_seed
from crackbench.ranking.significance import ALPHA, Estimate, Resampler
from crackbench.runs import (
    Evaluation,
    LabelStore,
    Run,
    RunInfo,
    ScoredImage,
    ThresholdSource,
)
from crackbench.scoring.set_scores import Scores
from crackbench.tabular import short_repr

SPARSE = 0.8
"""A figure that is defined on less than this share of the images is marked."""


@dataclass(frozen=True)
class Entry:
    """One run's scores against one set of labels.

    Where ``scores`` has values on its own fold alone, ``of_all_folds`` has those of the others too.
    """

    run: Run
    evaluation: Evaluation
    scores: Scores
    of_all_folds: Scores | None = None

    @cached_property
    def info(self) -> RunInfo:
        """How its run was made."""
        return with_declared_seed(self.run.info)

    @property
    def seen(self) -> bool | None:
        """Whether the model trained on this set; ``None`` if its training sets are unknown."""
        own, scored = self.info.training_sets, self.evaluation
        if scored.trained_on or not own:
            return scored.trained_on or None
        return scored.plain_data.casefold() in (each.name.casefold() for each in own)

    @property
    def labels(self) -> LabelStore:
        """Where its labels are kept."""
        return LabelStore(self.run.folder.resolve().parent)

    @cached_property
    def order(self) -> list[int]:
        """Its images' places, in an order that all runs on these labels share.

        Labels pair the images, since two runs may know one image by different names.
        """
        keys = [(image.label, image.has_width, image.name) for image in self.evaluation.images]
        return sorted(range(len(keys)), key=keys.__getitem__)

    @cached_property
    def images(self) -> list[ScoredImage]:
        """Its images in that order, each with a path to its photo that works from any folder."""
        runs = self.run.folder.resolve().parent
        return [
            structs.replace(i, photo=i.photo_path(runs))
            for i in (self.evaluation.images[place] for place in self.order)
        ]

    def column(self, metric: str) -> list[float | None]:
        """Return a metric's value on each image, in that order."""
        column = (self.of_all_folds or self.scores).column(metric)
        return [column[place] for place in self.order]


def read_entries(run: Run, split: str, metrics: Sequence[Metric]) -> list[Entry]:
    """Return a run's entries on a split."""
    labels = LabelStore(run.folder.resolve().parent)
    evaluations = run.evaluations(split)
    if not (evaluations or any(run.folder.glob("evaluations/[!.]*"))):
        raise damaged(run.folder, "it holds no scores")
    return [Entry(run, each, stored_scores(each, labels, metrics)) for each in evaluations]


def by_board(entries: Iterable[Entry]) -> list[list[Entry]]:
    """Group the entries that were scored on the same labels and photos, keeping their order.

    An entry whose photos are unknown joins its labels' board, unless that is in doubt. A condition
    raises no doubt: an entry that was scored under one says so.
    """
    by_labels: dict[tuple[str, str | None], list[Entry]] = defaultdict(list)
    for entry in entries:
        by_labels[entry.evaluation.labels, entry.evaluation.condition].append(entry)
    boards: dict[str, list[Entry]] = defaultdict(list)
    for alike in by_labels.values():
        known = [entry for entry in alike if entry.evaluation.photos]
        # A trained run of an earlier release did have photos, and only its set's name tells which.
        older = [e for e in alike if e.info.kind == "trained" and not e.evaluation.photos]
        clear = len({entry.evaluation.photos for entry in known}) == 1 and all(
            old.evaluation.data == new.evaluation.data and old.run.folder != new.run.folder
            for old in older
            for new in known
        )
        for entry in alike:
            boards[(known[0] if clear else entry).evaluation.fingerprint].append(entry)
    return list(boards.values())


class Photos:
    """The source photos behind one set of labels."""

    def __init__(self, entries: Iterable[Entry]) -> None:
        # A run whose files were renamed has lost the link between tiles: trust the fewest photos.
        self.images = min((e.images for e in entries), key=lambda own: len({i.source for i in own}))
        sources = np.array([image.source for image in self.images], dtype=object)
        names, self._photo = np.unique(sources, return_inverse=True)
        self.count = len(names)
        self.resampler = Resampler(self.count)

    def of(self, entry: Entry) -> NDArray[np.intp]:
        """Return the photo of each of an entry's images, in the order of its values."""
        photo = np.empty_like(self._photo)
        photo[entry.order] = self._photo
        return photo


class Row:
    """The runs of one model that differ in their seed and their fold alone.

    >>> from crackbench import leaderboard
    >>> best = leaderboard(by="dice").boards[0].rows[0]
    >>> best.rank, 0 <= best.metrics["dice"] <= 1
    (1, True)

    Attributes:
        entries: By seed, and then by fold. Here a fold counts as one more seed.
        run: The first seed's run.
        info: How that run was made.
        name: The model's name.
        label: The name, or more where another row of the board has the same.
        metrics: Each metric's mean over the seeds; ``None`` if it is undefined for any.
        deviations: Their sample standard deviations; ``None`` with one seed.
        rank: From 1. Equal scores share a rank. 0 where no row of the board has a score.
        p: The corrected p-value against the best row; ``None`` for that row or without a test.
    """

    def __init__(self, entries: Sequence[Entry], photos: Photos) -> None:
        self.entries, self._photos = list(entries), photos
        self.run, self.info = entries[0].run, entries[0].info
        self.name = self.label = self.info.name
        self.records = entries[0].scores.records
        self.metrics = {name: mean_of(self._figures(name)) for name in self.records}
        self.deviations = {
            name: stdev(self._figures(name)) if value is not None and entries[1:] else None
            for name, value in self.metrics.items()
        }
        self.rank = 0
        self.p: float | None = None
        self._estimates: dict[str, Estimate] = {}

    def _figures(self, metric: str) -> list[Any]:
        return [entry.scores.metrics[metric] for entry in self.entries]

    @property
    def tied_with_leader(self) -> bool | None:
        """Whether it is not significantly different from the best; ``None`` without a test."""
        return None if self.p is None else self.p >= ALPHA

    @cached_property
    def threshold_from(self) -> ThresholdSource:
        """How its threshold was chosen. It is ``validation`` only if that holds for every seed."""
        sources = [entry.run.threshold_from for entry in self.entries]
        return min(sources, key=lambda source: source == "validation")

    @property
    def has_masks(self) -> bool:
        """Whether its predictions can be drawn. Those of a benchmark's result cannot."""
        return self.entries[0].evaluation.has_masks

    @property
    def thresholds(self) -> list[float]:
        """Each seed's threshold, or none if they are unknown."""
        known = self.threshold_from != "unknown"
        return [entry.info.post_processing.threshold for entry in self.entries if known]

    @property
    def steps(self) -> int | None:
        """The training steps, as a mean where a length in minutes made them differ."""
        steps = mean_of([entry.info.steps for entry in self.entries])
        return None if steps is None else round(steps)

    @property
    def megapixels_per_second(self) -> float | None:
        """The mean prediction speed of the seeds that ran on the first one's device."""
        alike = (e.info for e in self.entries if e.info.device == self.info.device)
        return mean_of([m.megapixels_per_second for m in alike if m.megapixels_per_second])

    @cached_property
    def by_seed(self) -> list[list[Entry]]:
        """Each seed's entries: one, or one for each fold."""
        return [list(own) for _, own in groupby(self.entries, lambda entry: entry.info.seed)]

    @cached_property
    def counts(self) -> dict[str, int]:
        """On how many images each metric is defined, for the seed with the fewest."""

        def count(folds: Sequence[Entry], name: str) -> int:
            columns = (entry.scores.values.get(name, ()) for entry in folds)
            return len({at for own in columns for at, value in enumerate(own) if value is not None})

        return {name: min(count(folds, name) for folds in self.by_seed) for name in self.records}

    def is_sparse(self, metric: str) -> bool:
        """Return whether a metric is undefined on many of the images."""
        return self.counts[metric] < SPARSE * len(self._photos.images)

    def has_failed(self, metric: str) -> bool:
        """Return whether a metric's own code failed on any seed."""
        return any(metric in entry.scores.failures for entry in self.entries)

    def column(self, metric: str) -> list[float | None]:
        """Return each image's mean over the seeds that define it, in the board's order."""
        columns = zip(*(entry.column(metric) for entry in self.entries), strict=True)
        return [mean_of([value for value in seeds if value is not None]) for seeds in columns]

    def estimate(self, metric: str) -> Estimate | None:
        """Return a metric's value with its bootstrap resamples, if it is defined."""
        if self.metrics[metric] is not None and metric not in self._estimates:
            self._estimates[metric] = self._photos.resampler.estimate(
                self.records[metric],
                self._figures(metric),
                [entry.scores.values[metric] for entry in self.entries],
                [self._photos.of(entry) for entry in self.entries],
            )
        return self._estimates.get(metric)

    def interval(self, metric: str) -> tuple[float, float] | None:
        """Return the 95% interval of a metric that can rank."""
        if self.records[metric].higher_is_better is None:
            return None
        estimate = self.estimate(metric)
        return self.records[metric].bounded(estimate.interval() if estimate else None)

    def to_json(self) -> dict[str, Any]:
        """Return the row as ``leaderboard --json`` prints it."""
        info = self.info
        return {
            "rank": self.rank or None,
            "name": self.name,
            "label": self.label,
            "run": self.run.folder.name,
            "runs": [entry.run.folder.name for entry in self.entries],
            "seed": info.seed,
            "seeds": [folds[0].info.seed for folds in self.by_seed],
            "folds": info.folds,
            "trained_on": info.trained_on,
            "trained_on_generated": any(each.generated for each in info.training_sets),
            "pretrained": info.pretrained,
            "threshold_from": self.threshold_from,
            "thresholds": self.thresholds,
            "steps": self.steps,
            "parameters": info.parameters,
            "flops": info.flops,
            "megapixels_per_second": self.megapixels_per_second,
            "device": info.device,
            "p": self.p,
            "tied_with_leader": self.tied_with_leader,
            "metrics": self.metrics,
            "deviations": self.deviations,
            "per_seed": {name: self._figures(name) for name in self.records},
            "counts": self.counts,
            "sparse": [name for name in self.records if self.is_sparse(name)],
            "intervals": {name: list(self.interval(name) or ()) or None for name in self.records},
        }

    def __repr__(self) -> str:
        return short_repr(self, label=self.label, rank=self.rank, runs=len(self.entries))


def mean_of(values: Sequence[float | None]) -> float | None:
    """Return the mean, or ``None`` if any value is: a seed that found nothing must not drop out."""
    known = [value for value in values if value is not None]
    return fmean(known) if known and len(known) == len(values) else None
