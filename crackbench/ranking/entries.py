"""Scoring that is kept: the masks, labels and values behind a row of the leaderboard."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from crackbench.cluster import map_anywhere
from crackbench.data.dataset import Dataset, Sample
from crackbench.errors import CrackbenchError
from crackbench.inference import PostProcessing
from crackbench.io.records import write_json, write_mask
from crackbench.io.writing import draft_in
from crackbench.metrics import Metric
from crackbench.plugins.registry import registry
from crackbench.progress import log
from crackbench.runs import (
    RECORD,
    SCORED_SET,
    Evaluation,
    LabelStore,
    Run,
    RunInfo,
    RunStore,
    ScoredImage,
    ScoredSet,
    mask_path,
    now,
    photos_fingerprint,
)
from crackbench.scoring import (
    Case,
    LazyCase,
    Measured,
    Scores,
    Tally,
    measure_pair,
    read_pair,
    score_pairs,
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
    photos: str | None = None,
) -> Scores:
    """Score a split, and add it to a run's folder in one step.

    An evaluation that the run already has on these labels and photos is kept as it is, and its
    scores are returned, so that all of a run's figures come from one set of masks.
    """
    tally, images = Tally(metrics), []
    with draft_in(run / "evaluations") as draft:

        def read_and_keep(case: Case) -> tuple[ScoredImage, Measured]:
            pair = read_pair(case, post_processing)
            label, photo = labels.add(pair.label.mask), getattr(case, "photo", None)
            image = ScoredImage(case.name, case.source, label, case.has_width, photo)
            write_mask(mask_path(draft, image), pair.prediction.mask)
            return image, measure_pair(pair, metrics)

        for image, measured in map_anywhere(read_and_keep, cases, f"Scoring {data} {split}"):
            images.append(image)
            tally.add(measured)
        scores = tally.scores([case.source for case in cases])
        scored = ScoredSet(
            data=data,
            split=split,
            generated=generated,
            images=tuple(images),
            photos=photos,
            created=now(),
        )
        write_json(draft / SCORED_SET, scored)
        evaluation = Evaluation.read(draft)
        _keep_values(evaluation, scores)
        folder = draft.with_name(f"{split}-{evaluation.fingerprint}")
        if folder.exists():
            return stored_scores(Evaluation.read(folder), labels, metrics)
        draft.rename(folder)
    return scores


def add_split(
    run: Path,
    labels: LabelStore,
    cases: Sequence[Case],
    post_processing: PostProcessing,
    dataset: Dataset,
    split: str,
) -> None:
    """Add a trained model's evaluation by the default metrics, warning of any that fails."""
    metrics = registry().pick_metrics()
    scores = add_evaluation(
        run,
        labels,
        cases,
        post_processing,
        metrics,
        data=dataset.name,
        split=split,
        generated=dataset.generated,
        photos=photos_fingerprint(dataset.splits[split]),
    )
    for failure in scores.failures.values():
        log.warning(failure)


def has_scored(run: Run, samples: Sequence[Sample]) -> bool:
    """Return whether a run has been tested on exactly these photos and labels."""
    return photos_fingerprint(samples) in [each.photos for each in run.evaluations("test")]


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
) -> tuple[Run, Scores]:
    """Score predictions made elsewhere, and store them as a run.

    ``validation`` holds the images on which ``post_processing`` was chosen, if it was.
    """
    if not name.strip():
        raise CrackbenchError("The name is empty. Give one, as in --name my_model.")
    store = RunStore(runs)
    with store.working(name) as folder:
        add = partial(add_evaluation, folder, store.labels, data=data, generated=generated)
        scores = add(cases, post_processing, metrics, split=split)
        if validation:
            add(validation, post_processing, metrics, split="val")
        info = RunInfo(name=name, kind="outside", post_processing=post_processing)
        write_json(folder / RECORD, info)
        return store.publish(folder), scores


def stored_scores(evaluation: Evaluation, labels: LabelStore, metrics: Sequence[Metric]) -> Scores:
    """Return an evaluation's scores, measuring from its masks whatever it lacks.

    A metric of grey scores cannot be measured afterwards, and is then undefined.
    """
    images = evaluation.images
    values = {metric.name: evaluation.read_values(metric) for metric in metrics}
    failures: dict[str, str] = {}
    if lacking := [m for m in metrics if values[m.name] is None and not m.needs_scores]:
        cases = [
            LazyCase(
                image.name,
                image.source,
                image.has_width,
                partial(labels.read, image.label),
                partial(evaluation.read_prediction, image),
            )
            for image in images
        ]
        readers = [partial(read_pair, case, PostProcessing()) for case in cases]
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
