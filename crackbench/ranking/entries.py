"""Scoring that is kept: the masks, labels and values behind a row of the leaderboard."""

import shutil
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from itertools import zip_longest
from pathlib import Path

from crackbench.cluster import map_anywhere
from crackbench.data.dataset import Dataset, Sample
from crackbench.geometry import CrackMask
from crackbench.inference import PostProcessing, check_run_name
from crackbench.io.records import write_json, write_mask
from crackbench.io.writing import draft_in
from crackbench.metrics import GREY_METRICS, Metric, Pair
from crackbench.parallel import map_in_order
from crackbench.plugins.registry import registry
from crackbench.progress import log
from crackbench.runs import (
    RECORD,
    SCORED_SET,
    SCORES,
    Evaluation,
    LabelStore,
    Run,
    RunInfo,
    RunStore,
    ScoredImage,
    ScoredSet,
    ThresholdSource,
    hash_photo,
    hide_paths,
    mask_path,
    now,
    photos_fingerprint,
    scores_path,
    write_scores,
)
from crackbench.scoring import (
    Case,
    Measured,
    Scores,
    Tally,
    measure_pair,
    read_pair,
    score_pairs,
    warn_of_masks,
)


def add_evaluation(
    run: Path,
    labels: LabelStore,
    cases: Sequence[Case],
    post_processing: PostProcessing,
    metrics: Sequence[Metric],
    *,
    data: str,
    split: str,
    generated: bool = False,
    samples: Sequence[Sample] = (),
    condition: str | None = None,
    trained_on: bool = False,
) -> Scores:
    """Score a split, and add it to a run's folder in one step.

    An evaluation that the run already has on these labels and photos is kept as it is, and its
    scores are returned, so that all of a run's figures come from one set of masks. ``samples``
    are the cases' photos, where those are known.
    """
    tally, images = Tally(metrics), []
    home = labels.folder.resolve().parent.parent  # where the folder of runs lies
    digests: Sequence[str | None] = [each.pixels for each in map_in_order(hash_photo, samples)]
    with draft_in(run / "evaluations") as draft:

        def read_and_keep(item: tuple[Case, str | None]) -> tuple[ScoredImage, Measured]:
            case, pixels = item
            pair = read_pair(case, post_processing)
            label, photo = labels.add(pair.label.mask), getattr(case, "photo", None)
            photo = None if condition else photo  # the file does not show what was scored
            if photo and Path(photo).is_relative_to(home):
                photo = Path(photo).relative_to(home).as_posix()
            photo = hide_paths(photo, labels.folder.parent)
            image = ScoredImage(case.name, case.source, label, case.has_width, photo, pixels)
            if pair.scores is not None:
                write_scores(scores_path(draft, image), pair.scores)
            write_mask(mask_path(draft, image), pair.prediction.mask)
            return image, measure_pair(pair, metrics)

        items = list(zip_longest(cases, digests))
        for image, measured in map_anywhere(read_and_keep, items, f"Scoring {data} {split}"):
            images.append(image)
            tally.add(measured)
        if not (draft / SCORES).exists():
            warn_of_masks(metrics)
        elif not all(scores_path(draft, image).exists() for image in images):
            shutil.rmtree(draft / SCORES)
        scores = tally.scores([case.source for case in cases])
        scored = ScoredSet(
            data=data,
            split=split,
            generated=generated,
            images=tuple(images),
            photos=photos_fingerprint(samples) if samples else None,
            condition=condition,
            trained_on=trained_on,
            created=now(),
        )
        write_json(draft / SCORED_SET, scored)
        evaluation = Evaluation.read(draft)
        _keep_values(evaluation, scores)
        folder = draft.with_name(f"{split}-{evaluation.fingerprint}")
        if folder.exists():
            kept = Evaluation.read(folder)
            same_names = [(i.name, i.label) for i in kept.images] == [
                (i.name, i.label) for i in images
            ]
            if evaluation.has_scores and same_names and not kept.has_scores:
                (draft / SCORES).rename(folder / SCORES)
            return stored_scores(kept, labels, metrics)
        draft.rename(folder)
    return scores


def split_metrics() -> list[Metric]:
    """Return the metrics that a model's evaluation is stored with."""
    return [*registry().pick_metrics(), *registry().pick_metrics(GREY_METRICS)]


def add_split(
    run: Path,
    labels: LabelStore,
    cases: Sequence[Case],
    post_processing: PostProcessing,
    dataset: Dataset,
    split: str,
    *,
    condition: str | None = None,
    trained_on: bool = False,
) -> None:
    """Add a model's evaluation by the default metrics, warning of any that fails."""
    scores = add_evaluation(
        run,
        labels,
        cases,
        post_processing,
        split_metrics(),
        data=dataset.name,
        split=split,
        generated=dataset.generated,
        samples=dataset.splits[split],
        condition=condition,
        trained_on=trained_on,
    )
    for failure in scores.failures.values():
        log.warning(failure)


def has_scored(run: Run, samples: Sequence[Sample], *, grey: bool = False) -> bool:
    """Return whether a run has been tested on exactly these photos and labels.

    With ``grey``, it must also have kept its grey scores on them.
    """
    tested = (each.photos for each in run.evaluations("test") if each.has_scores or not grey)
    return photos_fingerprint(samples) in tested


def enter_predictions(
    runs: Path | str,
    name: str,
    cases: Sequence[Case],
    post_processing: PostProcessing,
    metrics: Sequence[Metric],
    *,
    data: str,
    split: str = "test",
    generated: bool = False,
    validation: Sequence[Case] = (),
    threshold_from: ThresholdSource = "unknown",
) -> tuple[Run, Scores]:
    """Score predictions made elsewhere, and store them as a run.

    ``validation`` holds the images on which ``post_processing`` was chosen, if it was.
    """
    check_run_name(name)
    store = RunStore(runs)
    with store.working(name) as folder:
        add = partial(add_evaluation, folder, store.labels, data=data, generated=generated)
        scores = add(cases, post_processing, metrics, split=split)
        if validation:
            add(validation, post_processing, metrics, split="val")
        info = RunInfo(
            name=name,
            kind="outside",
            post_processing=post_processing,
            threshold_from=threshold_from,
        )
        write_json(folder / RECORD, info)
        return store.publish(folder), scores


def stored_scores(evaluation: Evaluation, labels: LabelStore, metrics: Sequence[Metric]) -> Scores:
    """Return an evaluation's scores, measuring from its masks whatever it lacks.

    A metric of grey scores is undefined where none were kept.
    """
    images = evaluation.images
    values = {metric.name: evaluation.read_values(metric) for metric in metrics}
    failures: dict[str, str] = {}
    measurable = [m for m in metrics if evaluation.has_scores or not m.needs_scores]
    if lacking := [metric for metric in measurable if values[metric.name] is None]:
        grey = any(metric.needs_scores for metric in lacking)

        def read(image: ScoredImage) -> Pair:
            return Pair(
                CrackMask(evaluation.read_prediction(image)),
                CrackMask(labels.read(image.label)),
                name=image.name,
                scores=evaluation.read_scores(image) if grey else None,
                label_has_width=image.has_width,
            )

        readers = [partial(read, image) for image in images]
        fresh = score_pairs(readers, lacking, "Measuring stored masks")
        with suppress(OSError):  # runs that may not be written to can still be ranked
            _keep_values(evaluation, fresh)
        values.update(fresh.values)
        failures = fresh.failures
    return Scores(
        metrics,
        [image.name for image in images],
        {name: column or [None] * len(images) for name, column in values.items()},
        [image.source for image in images],
        failures,
    )


def _keep_values(evaluation: Evaluation, scores: Scores) -> None:
    for name, values in scores.values.items():
        evaluation.write_values(scores.records[name], values)
