"""Scoring a model or its predictions on the benchmark's sets."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import msgspec
from msgspec import structs

from crackbench.api.candidates import Candidate, declared_origin, outside_record
from crackbench.api.score import threshold_source
from crackbench.data.dataset import Dataset
from crackbench.data.load import load_set
from crackbench.data.prediction_sets import pair_predictions
from crackbench.errors import CrackbenchError
from crackbench.inference import Conventions, PostProcessing
from crackbench.io.files import name_list
from crackbench.metrics import Metric
from crackbench.plugins.registry import registry
from crackbench.progress import log
from crackbench.ranking import held_apart
from crackbench.runs import Ancestor, holds_crops
from crackbench.scoring import Case, network_cases, read_pair, score_pairs
from crackbench.suite import Result, SetValues, SuiteSet, predicted_cases

STRAY_COPIES = 0.02  # of a set: public sets have a few near copies across their own splits

TestSets = Sequence[tuple[SuiteSet, Dataset]]


def score_candidate(candidate: Candidate, tests: TestSets, metrics: Sequence[Metric]) -> Result:
    """Return a model's result, unless it has learned from the test photos."""
    model, origin, info = candidate.model, candidate.origin, candidate.info
    has_seen = [_has_seen(origin, *each) for each in tests]
    sets = {}
    for (_, dataset), seen in zip(tests, has_seen, strict=True):
        cases = network_cases(model.network, model.tiling, dataset.test)
        sets[dataset.name] = _values(dataset, cases, info.post_processing, metrics, seen=seen)
    threshold_from = candidate.run.threshold_from if candidate.run else info.threshold_from
    return Result(structs.replace(info, threshold_from=threshold_from), sets)


@dataclass(frozen=True)
class Predictions:
    """Another framework's predictions of the suite, as ``benchmark`` is told of them.

    ``validation`` is a folder of more predictions, and the set whose validation images they are.
    """

    folder: Path
    name: str
    trained_on: list[str]
    meaning: Conventions
    validation: tuple[Path, Path] | None
    crack_value: str | int | None


def score_predictions(
    given: Predictions, tests: TestSets, threshold: float | None, metrics: Sequence[Metric]
) -> Result:
    """Return the result of predictions, with their post-processing chosen on any validation set."""
    meaning: dict[str, Any] = {"kind": given.meaning.prediction_kind}
    meaning["predicted_class"] = given.meaning.predicted_class
    unchosen = threshold is None and not given.validation
    cases = predicted_cases(given.folder, tests, **meaning, default_threshold=unchosen)
    fixed: dict[str, Any] = {} if threshold is None else {"threshold": threshold}
    chosen, val_set = PostProcessing(**fixed), None
    if given.validation:
        from crackbench.scoring.selection import choose

        folder, val_set = given.validation[0], load_set(given.validation[1], given.crack_value)
        paired = pair_predictions(
            folder, val_set.root, split="val", crack_value=given.crack_value, **meaning
        )
        validation = held_apart(paired.items, [case for own in cases for case in own])
        chosen = choose(validation, registry().metrics["crack_error"], fixed).post_processing
        log.info(f"Chosen on {len(validation)} validation images: {chosen}")
    origin = declared_origin(Ancestor(given.name), given.name, given.trained_on, val_set)
    firsts = [own[0] for own in cases]
    source = threshold_source(firsts, given=bool(fixed), validated=bool(val_set))
    sets = {
        dataset.name: _values(dataset, own, chosen, metrics, seen=_is_named(suite_set, origin))
        for (suite_set, dataset), own in zip(tests, cases, strict=True)
    }
    key = hashlib.sha256(msgspec.json.encode(sets)).hexdigest()
    return Result(outside_record(key, origin, chosen, source), sets)


def _has_seen(origin: Ancestor, suite_set: SuiteSet, dataset: Dataset) -> bool:
    """Return whether a model knows a set's surfaces, and refuse it if it knows the photos."""
    copies = [sample.photo for sample in origin.seen.among(dataset.test)]
    if len(copies) > STRAY_COPIES * len(dataset.test):
        raise CrackbenchError(
            f"{origin.name} was trained on, or validated on, {len(copies)} of the "
            f"{len(dataset.test)} test photos of {dataset.name}, or copies of them: "
            f"{name_list(copies, 3)}.\nTrain it without them, or leave the set out with --sets."
        )
    if copies:
        log.info(f"{origin.name} has learned from a photo like {name_list(copies)}")
    known = bool(copies) or _is_named(suite_set, origin)
    return known or holds_crops(origin.name, origin.seen, dataset)


def _is_named(suite_set: SuiteSet, origin: Ancestor) -> bool:
    learned = {each.name.casefold() for each in origin.trained_on}
    return not learned.isdisjoint((suite_set.name, *suite_set.related))


def _values(
    dataset: Dataset,
    cases: Sequence[Case],
    post_processing: PostProcessing,
    metrics: Sequence[Metric],
    *,
    seen: bool,
) -> SetValues:
    readers = [partial(read_pair, case, post_processing) for case in cases]
    scores = score_pairs(readers, metrics, f"Scoring {dataset.name}")
    for failure in scores.failures.values():
        log.warning(failure)
    return SetValues.of(scores, seen=seen)
