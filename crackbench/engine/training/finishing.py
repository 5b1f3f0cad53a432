"""From a finished training to the files of a run."""

import shutil
import time
from dataclasses import asdict

from crackbench.config.foreign import starts_pretrained
from crackbench.data.dataset import Data
from crackbench.engine.cost import measure_cost
from crackbench.engine.export.export import export_onnx
from crackbench.engine.predictor import Predictor
from crackbench.engine.runtime.hardware import Hardware
from crackbench.engine.training.checkpoint import snapshot, write_weights
from crackbench.engine.training.training import Training, library_versions
from crackbench.errors import CrackbenchError
from crackbench.progress import log
from crackbench.ranking.entries import add_split
from crackbench.runs.files import write_json
from crackbench.runs.label_store import LabelStore
from crackbench.runs.record import CONFIG, CURVES, ONNX, WEIGHTS, write_record
from crackbench.runs.seen_photos import note_photos
from crackbench.scoring.cases import network_cases


def finish(
    training: Training, data: Data, labels: LabelStore, identity: dict[str, str], *, test: bool
) -> None:
    """Choose the post-processing, score, export, and write the record."""
    job, folder, history, validator = (
        training.job,
        training.folder,
        training.history,
        training.validator,
    )
    # In float32, as the exported model runs.
    network = Predictor(training.model, Hardware(training.hardware.device))
    start = time.perf_counter()
    choice, validation = validator.settle(network, training.scratch / "scores")
    post_processing = choice.post_processing
    validator.probe(network, validation, data.train, post_processing, folder)
    seconds = history.seconds + time.perf_counter() - start
    step = history.best["step"] if history.best else 0
    log.info(f"Chosen on validation: step {step}, {post_processing}")

    shutil.rmtree(folder / "evaluations", ignore_errors=True)  # those of an interrupted finish
    for dataset in data.sets:
        cases, validation = validation[: len(dataset.val)], validation[len(dataset.val) :]
        add_split(folder, labels, cases, post_processing, dataset, "val")
    for dataset in (*data.sets, *data.test_sets) if test else ():
        if cases := network_cases(network, validator.tiling, dataset.test):
            add_split(folder, labels, cases, post_processing, dataset, "test")

    write_weights(folder / WEIGHTS, snapshot(training.model.state_dict()))
    note_photos(folder, data.train if training.learns else ())
    write_json(folder / CONFIG, job.settings)
    write_json(folder / CURVES, {"train": history.train, "val": history.val})
    try:
        sets = [dataset.name for dataset in data.sets]
        export_onnx(training.model, validator.tiling, post_processing, folder / ONNX, sets)
    except CrackbenchError as error:
        log.warning(f"{error} The run is stored without {ONNX}.")
    crops = history.step * job.settings["batch_size"]
    details = {
        "kind": "trained",
        **identity,
        **job.origin,
        "seed": job.seed,
        "steps": history.step,
        "seconds": round(seconds, 1),
        "data": [
            {"name": s.name, "generated": s.generated, "train": len(s.train), "val": len(s.val)}
            for s in data.sets
        ],
        "training_images": len(data.train),
        "passes": round(crops / training.batches.crops.crops_per_epoch, 2),
        "data_fingerprint": data.fingerprint,
        "pretrained": starts_pretrained(job.settings["model"]),
        **measure_cost(training.model, network, validator.tiling),
        "selection": {"metric": validator.metric.name, "value": choice.value, "step": step},
        "post_processing": asdict(post_processing),
        "tiling": asdict(validator.tiling),
        "hardware": training.hardware.describe(),
        "versions": library_versions(),
    }
    write_record(folder, job.name, details)
