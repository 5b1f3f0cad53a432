"""``crackbench benchmark``."""

import shutil
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from crackbench.api.candidates import open_candidates
from crackbench.api.leaderboard import shown_metrics
from crackbench.api.paths import Paths, names, paths
from crackbench.api.suite_scoring import Predictions, TestSets, score_candidate, score_predictions
from crackbench.config import Maker
from crackbench.discovery.predictions import check_kind
from crackbench.errors import CrackbenchError, did_you_mean
from crackbench.inference import Conventions, check_run_name
from crackbench.io.writing import new_folder
from crackbench.metrics import Metric
from crackbench.plugins import pick
from crackbench.plugins.registry import registry
from crackbench.progress import log
from crackbench.ranking import ranking_first
from crackbench.runs import RunStore
from crackbench.suite import (
    METRICS,
    TRACKS,
    Benchmark,
    Result,
    SuiteSet,
    check_can_write,
    check_prediction_folders,
    fetched_folder,
    rank_results,
    read_results,
    read_test_set,
    stored_results,
    suite_sets,
    track_of,
    write_results,
)


def benchmark(
    run: str | Path | Maker | None = None,
    *,
    sets: str | Sequence[str] = (),
    data: str | Path | None = None,
    url: str | None = None,
    out: str | Path | None = None,
    results: Paths = None,
    track: str | None = None,
    by: str = "crack_error",
    metrics: str | Sequence[str] = (),
    predictions: str | Path | None = None,
    val_predictions: str | Path | None = None,
    model: str | Maker | None = None,
    weights: str | Path | None = None,
    name: str | None = None,
    trained_on: str | Sequence[str] = (),
    val_data: str | Path | None = None,
    threshold: float | None = None,
    normalise: str | None = None,
    bgr: bool = False,
    output: str | int | None = None,
    predicted_class: int | None = None,
    prediction_kind: str | None = None,
    crack_value: str | int | None = None,
    runs: str | Path = "runs",
) -> Benchmark:
    """Score a model on the benchmark's suite, and rank it among the stored results.

    With no model, it ranks the stored results alone and downloads nothing.

    >>> benchmark(sets=["masonry", "uav75"]).averaged
    ['masonry', 'uav75']

    Args:
        run: A run, trained weights by name, an ONNX file or a ``torch.nn.Module``.
        sets: The only sets to score and rank on.
        data: A folder that holds the sets by name, as ``data fetch`` leaves them. By default
            they are downloaded to the user's cache.
        url: A mirror of ``https://raw.githubusercontent.com`` to download them from.
        out: A file for the result. It replaces an earlier result, and no other file.
        results: Such files, to rank beside the stored results.
        track: ``deepcrack`` or ``open``, to rank among that track's results alone.
        by: The metric that ranks.
        metrics: More metrics to measure.
        predictions: In place of a model, a folder with its predictions in a folder for each set.
        val_predictions: Its predictions of the validation images of ``val_data``.
        model: In place of ``run``, a PyTorch network: its class, or ``FILE.py:CLASS``.
        weights: Its checkpoint. Loading it never runs code.
        name: The row's name, for a model that is not a run.
        trained_on: The sets that such a model was trained on. They decide its track.
        val_data: A set on whose validation images its post-processing is chosen.
        threshold: Its threshold. By default its own, or else 0.5.
        normalise: How an imported network takes photos, as for ``evaluate``.
        bgr: Whether it takes BGR in place of RGB.
        output: Which of its outputs is the answer, by name or index.
        predicted_class: The crack's class, where it gives more than two.
        prediction_kind: ``logits`` or ``probabilities``, where its values do not show it.
        crack_value: The crack's value or class in the labels of ``val_data``.
        runs: The folder of runs.
    """
    chosen, others = suite_sets(names(sets)), _rivals(paths(results), track)
    measured = _metrics(by, names(metrics))
    is_model = run is not None or model is not None or weights is not None
    if out is not None:
        check_can_write(out := Path(out).expanduser())
    if is_model and (predictions or val_predictions):
        raise CrackbenchError("Give a model or its --predictions, and not both.")
    read_sets = partial(_test_sets, chosen, data, url)
    own: list[Result] = []
    if is_model:
        with open_candidates(
            run,
            Conventions(normalise, bgr, output, predicted_class, prediction_kind),
            RunStore(runs),
            model=model,
            weights=weights,
            name=name,
            trained_on=trained_on,
            val_data=val_data,
            threshold=threshold,
            crack_value=crack_value,
        ) as candidates:
            tests = read_sets()
            own = [score_candidate(each, tests, measured) for each in candidates]
    elif predictions is not None:
        validation = _paths_of_validation(val_predictions, val_data)
        folder = Path(predictions).expanduser()
        check_run_name(name := folder.resolve().name if name is None else name)
        check_kind(prediction_kind)
        check_prediction_folders(folder, chosen)
        meaning = Conventions(predicted_class=predicted_class, prediction_kind=prediction_kind)
        predicted = Predictions(folder, name, names(trained_on), meaning, validation, crack_value)
        own = [score_predictions(predicted, read_sets(), threshold, measured)]
    elif out is not None:
        raise CrackbenchError("--out writes a model's result. Name a model, or --predictions.")
    if out is not None:
        write_results(out, own)
        log.info(f"Wrote {out}")
    return rank_results(own, others, chosen, measured)


def benchmark_photos(
    out: str | Path,
    *,
    sets: str | Sequence[str] = (),
    data: str | Path | None = None,
    url: str | None = None,
) -> Path:
    """Copy the suite's test photos to a new folder, for another framework to predict.

    >>> [each.name for each in benchmark_photos("suite", sets="generated").iterdir()]
    ['generated']

    Args:
        out: A new or empty folder. It gets a folder for each set.
        sets: The only sets to copy.
        data: As for ``benchmark``.
        url: As for ``benchmark``.
    """
    chosen = suite_sets(names(sets))
    with new_folder(out := Path(out).expanduser()) as draft:
        for _, dataset in _test_sets(chosen, data, url):
            (draft / dataset.name).mkdir()
            for sample in dataset.test:
                shutil.copyfile(sample.photo, draft / dataset.name / sample.photo.name)
    return out


def _paths_of_validation(
    predictions: str | Path | None, data: str | Path | None
) -> tuple[Path, Path] | None:
    if (predictions is None) != (data is None):
        raise CrackbenchError(
            "To choose a threshold for predictions, give both --val-predictions and the set "
            "whose validation images they are, as --val-data."
        )
    return (Path(predictions), Path(data)) if predictions and data else None


def _rivals(files: Sequence[Path], track: str | None) -> list[Result]:
    if track not in (None, *TRACKS):
        raise CrackbenchError(f"There is no track {track}. {did_you_mean(str(track), TRACKS)}")
    found = [*stored_results(), *(each for file in files for each in read_results(file))]
    return [each for each in found if track in (None, track_of(each.model))]


def _metrics(by: str, more: Sequence[str]) -> list[Metric]:
    """Return the metrics to measure, the one that ranks first."""
    ranking, every = pick(registry().metrics, by, "metric"), shown_metrics([*METRICS, *more])
    for metric in (each for each in (ranking, *registry().pick_metrics(more)) if each.needs_scores):
        raise CrackbenchError(
            f"{metric.name} needs grey scores, which the benchmark's results do not keep. "
            "Measure it with `crackbench evaluate` or `crackbench score`."
        )
    return ranking_first(ranking, [each for each in every if not each.needs_scores])


def _test_sets(sets: Sequence[SuiteSet], data: str | Path | None, url: str | None) -> TestSets:
    folders = [fetched_folder(each, next(iter(paths(data)), None), url) for each in sets]
    return [(each, read_test_set(each, at)) for each, at in zip(sets, folders, strict=True)]
