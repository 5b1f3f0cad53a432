"""Scoring predictions from any framework."""

from collections.abc import Callable, Sequence
from dataclasses import asdict
from functools import partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from crackbench.cluster import may_use_cluster
from crackbench.data.prediction_sets import pair_predictions
from crackbench.discovery.predictions import ArrayReader, check_kind
from crackbench.errors import CrackbenchError
from crackbench.geometry.hessian import Curvature
from crackbench.inference import PostProcessing
from crackbench.io.files import GENERATED_MARKER
from crackbench.metrics import GREY_METRICS
from crackbench.progress import log
from crackbench.scoring.array_cases import array_cases
from crackbench.scoring.cases import Case
from crackbench.scoring.measuring import Scores, score_pairs
from crackbench.scoring.metric_choice import Wanted, check_can_store, wanted_metrics, with_variants
from crackbench.scoring.scaled_pairs import check_scale, read_scaled_pair

if TYPE_CHECKING:
    from crackbench.runs import ThresholdSource


@may_use_cluster
def score(
    prediction: Any,
    label: Any = None,
    *,
    metrics: Wanted = None,
    threshold: float | None = None,
    name: str | None = None,
    runs: str | Path = "runs",
    report: str | Path | None = None,
    val_predictions: Any = None,
    val_labels: Any = None,
    mm_per_px: float | None = None,
    crack_value: str | int | None = None,
    prediction_kind: str | None = None,
    predicted_class: str | int | None = None,
    ignore_index: int | None = None,
    split: str = "test",
    opening: int | None = None,
    closing: int | None = None,
    min_area: int | None = None,
    choose_by: str = "crack_error",
    width_weight: float | None = None,
    tolerance_px: float | None = None,
    paper_window_px: int | None = None,
    paper_curvature: Curvature | None = None,
    pictures: int = 10,
    cluster: str | None = None,
) -> Scores:
    """Score predictions against labels.

    >>> import numpy as np
    >>> label, prediction = np.zeros((2, 40, 100), bool)
    >>> label[18:22], prediction[17:23] = True, True
    >>> round(score(prediction, label).metrics["ecwi"])
    50

    Args:
        prediction: A file, a folder or a list of files; or an array or tensor, a batch, or a list
            of them. Masks, probabilities and logits are all read.
        label: The same for the labels, or a whole dataset's folder. Leave it out if
            ``prediction`` is a folder of pairs.
        metrics: Names or ``Metric`` objects; ``"default"`` and ``"all"`` stand for several.
            Without it, grey scores also get ``ods``, ``ois`` and ``best_f1``.
        threshold: A pixel whose score is above it is crack. 0.5 unless given or chosen.
        name: Enters the result in the leaderboard under this name.
        runs: The folder of stored runs.
        report: A folder for the tables, the pictures and their page.
        val_predictions: The same model's predictions of validation images, on which the
            threshold and the post-processing are chosen, except those given here.
        val_labels: Their labels, unless they are beside them or in the dataset ``label``.
        mm_per_px: The size of a pixel in mm. Widths and radii are then in mm.
        crack_value: The crack's value or class, where labels hold several.
        prediction_kind: ``probabilities``, ``logits`` or ``black-on-white``, where the values of
            the predictions do not show it.
        predicted_class: The crack's class in the predictions, where they hold several.
        ignore_index: In arrays, the label of pixels that do not count.
        split: Which images of a whole dataset to score.
        opening: The side of an opening's square, in px.
        closing: The side of a closing's square, in px.
        min_area: Predicted regions of fewer pixels are dropped.
        choose_by: The metric that chooses the settings on the validation images.
        width_weight: Adds the weighted scores with this weight on width in place of 0.4.
        tolerance_px: Adds F1 with this tolerance.
        paper_window_px: Adds the paper's literal tip error with this window in place of 11.
        paper_curvature: Adds it with the ``"mean"`` or the ``"largest"`` curvature.
        pictures: How many of the worst images the report draws.
        cluster: The address of a Dask scheduler, whose workers share the images.
    """
    check_scale(mm_per_px)
    check_kind(prediction_kind)
    wanted = with_variants(
        wanted_metrics(metrics), width_weight, tolerance_px, paper_window_px, paper_curvature
    )
    if name is not None:
        check_can_store(wanted)
    given = dict(threshold=threshold, opening=opening, closing=closing, min_area=min_area)
    fixed: dict[str, Any] = {key: value for key, value in given.items() if value is not None}
    post_processing = PostProcessing(**fixed)
    if val_predictions is None and val_labels is not None:
        raise CrackbenchError(
            "--val-labels has no predictions to go with it. Give --val-predictions."
        )
    if report is not None:
        from crackbench.report.score.report_folder import check_report_folder

        sides = map(_paths, (prediction, label, val_predictions, val_labels))
        inputs = [path for side in sides for path in (side if isinstance(side, list) else [side])]
        check_report_folder(Path(report), [path for path in inputs if path])

    unchosen = threshold is None and val_predictions is None
    find = partial(
        _find_cases,
        crack_value=crack_value,
        predicted_class=predicted_class,
        kind=prediction_kind,
        default_threshold=unchosen,
        ignore_index=ignore_index,
    )
    data, split, cases = find(prediction, label, split)
    source = threshold_source(cases[:1], given=threshold is not None, validated=not unchosen)
    details: dict[str, Any] = {"data": data, "split": split, "threshold_from": source}
    if source != "unknown" and not metrics:
        wanted = wanted_metrics([*wanted, *GREY_METRICS])
    validation: Sequence[Case] = ()
    if val_predictions is not None:
        from crackbench.scoring.selection import choose

        judge, *others = wanted_metrics(choose_by)
        if others:
            raise CrackbenchError(f"--choose-by {choose_by} names several metrics. Name one.")
        validation = _validation(val_predictions, val_labels, label, cases, find)
        choice = choose(validation, judge, fixed)
        post_processing = choice.post_processing
        details["validation"] = dict(images=len(validation), metric=judge.name, value=choice.value)
        log.info(f"Chose by {judge.name} on {len(validation)} validation images: {post_processing}")
    details["post_processing"] = asdict(post_processing)

    readers = [partial(read_scaled_pair, case, post_processing, mm_per_px) for case in cases]
    if name is not None:
        from crackbench.ranking.entries import enter_predictions

        run, scores = enter_predictions(
            runs,
            name,
            cases,
            post_processing,
            wanted,
            data=data,
            split=split,
            generated=_is_generated(_path(label)),
            validation=validation,
            threshold_from=details["threshold_from"],
        )
        details |= {"name": name, "run": str(run.folder)}
    # A run is stored without a scale, which a plugin's metric may read.
    if name is None or mm_per_px is not None:
        scores = score_pairs(readers, wanted, "Scoring", sources=[case.source for case in cases])
    scores.details = details
    if mm_per_px is not None:
        scores = scores.in_mm(mm_per_px)
    for message in scores.failures.values():
        log.warning(message)
    if report is not None:
        from crackbench.report.score.score_report import write_report

        photos = [getattr(case, "photo", None) for case in cases]
        page = write_report(Path(report), readers, photos, scores, pictures)
        scores.details["report"] = str(page)
    return scores


def threshold_source(cases: Sequence[Case], *, given: bool, validated: bool) -> "ThresholdSource":
    """Return where the threshold of some predictions comes from. That of masks is unknown."""
    if all(case.read_prediction().dtype == bool for case in cases):
        return "unknown"
    return "given" if given else "validation" if validated else "default"


def _path(given: Any) -> Path | None:
    return Path(given).expanduser() if isinstance(given, str | PathLike) else None


def _paths(given: Any) -> Path | list[Path] | None:
    if isinstance(given, list | tuple) and all(map(_path, given)):
        return [Path(each).expanduser() for each in given]
    return _path(given)


def _find_cases(
    prediction: Any, label: Any, split: str, *, ignore_index: int | None, **meaning: Any
) -> tuple[str, str, Sequence[Case]]:
    """Return the name of the labels' set, its split, and the images."""
    if (path := _paths(prediction)) and (label is None or _paths(label)):
        if ignore_index is not None:
            raise CrackbenchError("ignore_index is for arrays. In files, give crack_value.")
        found = pair_predictions(path, _paths(label), split=split, **meaning)
        return found.name, found.split, found.items
    if label is None:
        raise CrackbenchError("The prediction has no label. Call score(prediction, label).")
    reader = ArrayReader(**meaning)
    if not (cases := array_cases(prediction, label, reader, ignore_index=ignore_index)):
        raise CrackbenchError("There are no images to score. Give a prediction and its label.")
    if doubt := reader.doubt():
        raise CrackbenchError(doubt)
    return "arrays", split, cases


def _validation(
    predictions: Any,
    labels: Any,
    scored_labels: Any,
    scored: Sequence[Case],
    find: Callable[..., tuple[str, str, Sequence[Case]]],
) -> Sequence[Case]:
    from crackbench.ranking.outside_validation import find_validation, held_apart, split_to_ask

    if labels is not None:
        cases = find(predictions, labels, split_to_ask(_path(labels)))[2]
    elif path := _path(predictions):
        cases = find_validation(path, _path(scored_labels), lambda *sides: find(*sides, "val")[2])
    else:
        raise CrackbenchError("The validation predictions have no labels. Give val_labels.")
    return held_apart(cases, scored)


def _is_generated(labels: Path | None) -> bool:
    """Whether the labels are a generated set, or a folder or file of one."""
    folders = [] if labels is None else [labels, *labels.resolve().parents[:2]]
    return any((folder / GENERATED_MARKER).is_file() for folder in folders)
