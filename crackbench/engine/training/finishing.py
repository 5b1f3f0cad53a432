"""From a finished training to the files of a run."""

import shutil
import time

from msgspec import structs

from crackbench.config import starts_pretrained
from crackbench.data.dataset import Data
from crackbench.engine.cost import measure_cost
from crackbench.engine.export import export_onnx
from crackbench.engine.predictor import Predictor
from crackbench.engine.runtime import Hardware
from crackbench.engine.training.checkpoint import History, snapshot, write_weights
from crackbench.engine.training.training import Training, library_versions
from crackbench.errors import CrackbenchError
from crackbench.io.files import count
from crackbench.io.records import write_json
from crackbench.progress import log
from crackbench.ranking import add_split
from crackbench.runs import (
    CONFIG,
    CURVES,
    ONNX,
    RECORD,
    SEEN,
    WEIGHTS,
    Curves,
    LabelStore,
    Plan,
    Run,
    RunInfo,
    SeenPhotos,
    Selection,
    TrainingSet,
    hide_paths,
    holds_crops,
    mask_secrets,
)
from crackbench.scoring import network_cases


def finish(training: Training, data: Data, labels: LabelStore, plan: Plan, *, test: bool) -> None:
    """Choose the post-processing, score, export, and write the record."""
    job, folder = training.job, training.folder
    history, validator = training.history, training.validator
    # In float32, as the exported model runs.
    network = Predictor(training.model, Hardware(training.hardware.device))
    start = time.perf_counter()
    choice, validation = validator.settle(network, training.scratch / "scores")
    post_processing = choice.post_processing
    validator.probe(network, validation, data.train, post_processing, folder)
    seconds = history.seconds + time.perf_counter() - start
    step = history.best["step"] if history.best else 0
    figure = "undefined" if choice.value is None else f"{choice.value:.4g}"
    log.info(
        f"Chosen on validation: step {step}, {post_processing}. "
        f"With these, {validator.metric.name} is {figure}"
    )
    if job.settings["start_from"] and history.val:
        _report_gain(job.settings["start_from"], history, len(validator.few))

    shutil.rmtree(folder / "evaluations", ignore_errors=True)  # those of an interrupted finish
    for dataset in data.validated:
        cases, validation = validation[: len(dataset.val)], validation[len(dataset.val) :]
        add_split(folder, labels, cases, post_processing, dataset, "val")
    shown = [*(data.train if training.learns else ()), *validator.samples]
    tested = [sample for each in data.tested for sample in each.test]
    seen = (plan.ancestor.seen if plan.ancestor else SeenPhotos()).after(shown, tested)
    for dataset in data.tested if test else ():
        if cases := network_cases(network, validator.tiling, dataset.test):
            cut = dataset in data.test_sets and holds_crops(job.name, seen, dataset)
            add_split(folder, labels, cases, post_processing, dataset, "test", trained_on=cut)

    write_weights(folder / WEIGHTS, snapshot(training.model.state_dict()))
    write_json(folder / SEEN, seen)
    settings = job.settings | {"vis_backends": mask_secrets(job.settings["vis_backends"])}
    write_json(folder / CONFIG, hide_paths(settings, labels.folder.parent))
    write_json(folder / CURVES, Curves(history.train, history.val))
    crops = history.step * job.settings["batch_size"]
    if plan.ancestor:  # its photos are in seen.json now
        plan = structs.replace(plan, ancestor=structs.replace(plan.ancestor, seen=SeenPhotos()))
    info = RunInfo(
        **structs.asdict(plan),
        kind="trained",
        parent=job.parent,
        reason=job.reason,
        seconds=round(seconds, 1),
        data=tuple(
            TrainingSet(s.name, s.generated, len(s.train), len(s.val)) for s in data.validated
        ),
        training_images=len(data.train),
        passes=round(crops / training.batches.crops.crops_per_epoch, 2),
        data_fingerprint=data.fingerprint,
        pretrained=bool(job.settings["start_from"]) or starts_pretrained(job.settings["model"]),
        **measure_cost(training.model, network, validator.tiling),
        selection=Selection(validator.metric.name, choice.value, step),
        post_processing=post_processing,
        tiling=validator.tiling,
        hardware=training.hardware.describe(),
        versions=library_versions(),
    )
    write_json(folder / RECORD, info)
    try:
        # As it is stored, so that `export` makes the same file again.
        run = Run.read(folder)
        export_onnx(training.model, run.metadata(), folder / ONNX, run.origin())
    except CrackbenchError as error:
        log.warning(f"{error} The run is stored without {ONNX}.")


def _report_gain(start: str, history: History, photos: int) -> None:
    """Say how a fine-tuned model compares with the one that it started from."""
    first, kept = history.val[0], history.best or history.val[-1]
    before, after = (
        "undefined" if each["value"] is None else f"{each['value']:.3g}"
        for each in (first, kept if kept["step"] else history.val[-1])
    )
    compared = (
        f"On {count(photos, 'validation photo')}, {kept['metric']} is {before} for {start} and "
        f"{after} after fine-tuning"
    )
    if kept["step"]:
        log.info(compared)
    else:
        log.warning(f"{compared}, so the run keeps its first weights. Give it more time or photos.")
