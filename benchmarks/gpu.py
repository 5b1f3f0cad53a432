"""Every zoo model on a GPU: checked against the CPU, and timed beside stock mmsegmentation.

    python benchmarks/gpu.py [MODEL...] [--steps N] [--batch-size N] [--minutes M]

It needs no network: the photos are generated, and every model starts from random weights. From the
same weights and batch, the device's loss, gradients and scores in float32 must agree with the
CPU's. Each model then trains briefly on both sides of ``training.py``. The second half of the steps
is timed, when the batches made during start-up are gone. Waits are the times that a step made the
host wait for a CUDA device, as torch reports them. MP/s is the speed of prediction.

Models whose turn comes after ``--minutes`` are listed as not run. The exit status is 1 if any
model fails, differs or is not run. Stock mmsegmentation takes a GPU by itself, if there is one.
"""

import argparse
import copy
import statistics
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import torch
from training import Stopwatch, train_ours, train_stock

import crackbench
from crackbench.api.configs import find_config, read_settings
from crackbench.config import parts_of
from crackbench.data.load import load_data
from crackbench.engine.building import duplicate
from crackbench.engine.predictor import Predictor
from crackbench.engine.runtime import Hardware, check_device, quietly
from crackbench.engine.training import Job, Training
from crackbench.engine.training.dry_run import place
from crackbench.errors import describe
from crackbench.plugins.registry import registry

GOAL = 4  # times stock
PHOTO_PX = 2048 if torch.cuda.is_available() else 256
TOLERANCES = {"loss": 0.001, "gradients": 0.05, "scores": 0.002}  # the first two are relative
COLUMNS = (*TOLERANCES, "waits a step", "stock, img/s", "crackbench, img/s", "ratio", "MP/s")


def job_of(name, arguments):
    """Return a model's job, from random weights."""
    config = find_config(name)[1]
    sizes = {key: getattr(arguments, key) for key in ("batch_size", "crop_size")}
    settings = read_settings(config, {key: size for key, size in sizes.items() if size})
    for part in parts_of(settings["model"]):
        if part.get("pretrained") is True:
            part["pretrained"] = False
    return Job(name, config, settings, seed=0)


def results(model, batch, hardware):
    """Return the loss, all gradients as one vector, and the first photo's scores."""
    place(model := duplicate(model), hardware)
    with hardware.in_use():
        model.eval()  # dropout draws other numbers on another device
        scores = Predictor(model, hardware)(batch["photos"][0].numpy())
        for layer in model.modules():  # but heads give their side outputs only in training
            layer.training = "Drop" not in type(layer).__name__
        losses = model(**model.data_preprocessor(batch, True), mode="loss")
        if (loss := model.parse_losses(losses)[0]).requires_grad:
            loss.backward()
    gradients = [each.grad.flatten().cpu() for each in model.parameters() if each.grad is not None]
    return loss.item(), torch.cat([torch.ones(1) * 1e-12, *gradients]), scores


def differences(model, batch, device):
    """Return how far the device's results lie from the CPU's."""
    loss, gradients, scores = results(model, batch, Hardware(device))
    cpu_loss, cpu_gradients, cpu_scores = results(model, batch, Hardware(torch.device("cpu")))
    return {
        "loss": abs(loss / cpu_loss - 1),
        "gradients": float((gradients - cpu_gradients).norm() / cpu_gradients.norm()),
        "scores": float(np.abs(scores - cpu_scores).max()),
    }


def waits(training):
    """Return how often a step, after the first, makes the host wait for CUDA."""
    batch = {name: each.pin_memory() for name, each in training.batches[0].items()}
    training.model.train().train_step(batch, training.optimiser)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        torch.cuda.set_sync_debug_mode("warn")
        try:
            training.model.train_step(batch, training.optimiser)
        finally:
            torch.cuda.set_sync_debug_mode("default")
    return sum("synchronizing" in str(each.message) for each in caught)


def prediction_speed(training):
    """Return the megapixels that are predicted in a second, as validation's last pass does it."""
    photo = np.zeros((PHOTO_PX, PHOTO_PX, 3), np.uint8)
    network, seconds = Predictor(training.model, Hardware(training.hardware.device)), []
    for _ in range(3):
        start = time.perf_counter()
        training.validator.tiling.predict(network, photo)
        seconds.append(time.perf_counter() - start)
    return PHOTO_PX**2 / 1e6 / min(seconds)


def measure(job, data, steps, folder):
    """Return a model's row."""
    hardware = Hardware.choose(None, job.settings["precision"])
    with hardware.in_use():
        training = Training(job, data, hardware, folder / "check")
    pair = {name: each[:2] for name, each in training.batches[0].items()}  # the CPU is slow
    row = differences(training.model, pair, hardware.device)
    with hardware.in_use():
        row["MP/s"] = prediction_speed(training)
    if not training.learns:
        return row
    if hardware.is_cuda:
        with hardware.in_use():
            row["waits a step"] = waits(training)
    for column, train in (("stock, img/s", train_stock), ("crackbench, img/s", train_ours)):
        (own := folder / train.__name__).mkdir()
        train(copy.deepcopy(job), data, steps, watch := Stopwatch(steps // 2), own)
        row[column] = watch.images_per_second(job.settings["batch_size"])
    return row | {"ratio": row["crackbench, img/s"] / row["stock, img/s"]}


def main():
    """Print a Markdown table."""
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("models", nargs="*", help="by default, all")
    parser.add_argument("--steps", type=int, default=120)
    parser.add_argument("--batch-size", type=int, help="by default, each model's own")
    parser.add_argument("--crop-size", type=int, help="likewise")
    parser.add_argument("--minutes", type=float, default=9)
    arguments = parser.parse_args()
    if arguments.steps < 2:
        parser.error("--steps must be 2 or more")
    deadline, faults, ratios = time.monotonic() + 60 * arguments.minutes, [], []
    # Mobile-D's other versions have one network, and so come last.
    names = arguments.models or sorted(
        registry().models, key=lambda name: name.startswith("mobile_d") and name != "mobile_d_v5"
    )
    check_device(None)
    print(f"{Hardware.choose(None).describe()}, torch {torch.__version__}\n")
    print(f"| Model | {' | '.join(COLUMNS)} |\n|---|{'--:|' * len(COLUMNS)}")
    with tempfile.TemporaryDirectory() as scratch:
        side = (arguments.crop_size or 256) * 3 // 2
        crackbench.data_generate(Path(scratch, "set"), count=20, size=side, seed=0)
        data = load_data([Path(scratch, "set")])
        for name in names:
            if time.monotonic() > deadline:
                faults.append(f"{name} was not run: the time was up")
                continue
            try:
                with quietly():
                    job = job_of(name, arguments)
                    row = measure(job, data, arguments.steps, Path(scratch, job.config.stem))
            except Exception as error:  # the other models still count
                faults.append(f"{name} failed: {describe(error)}")
                continue
            faults += [
                f"{name} differs in its {k}" for k, v in TOLERANCES.items() if not row[k] <= v
            ]
            ratios += [row["ratio"]] if "ratio" in row else []
            cells = (f"{row[column]:.4g}" if column in row else "-" for column in COLUMNS)
            print(f"| `{name}` | {' | '.join(cells)} |", flush=True)
    if ratios:
        print(
            f"\nThe median ratio is {statistics.median(ratios):.1f}. On a GPU the goal is {GOAL}."
        )
    raise SystemExit("\n".join(faults) or 0)


if __name__ == "__main__":
    main()
