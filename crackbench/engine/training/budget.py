"""Turning a time budget into a number of steps, by timing a copy of the model."""

import statistics
import time

from crackbench.config import Settings
from crackbench.data.dataset import pixels
from crackbench.engine.building import Segmentor, duplicate
from crackbench.engine.predictor import Predictor
from crackbench.engine.runtime import Hardware
from crackbench.engine.training.batches import Batches
from crackbench.engine.training.optimiser import build_optimiser
from crackbench.engine.training.schedule import validation_steps
from crackbench.engine.training.validation import Validator

WARM_UP_STEPS = 2  # kernels are chosen and memory is first touched
TIMING_SHARE = 0.015  # of the budget goes on timing steps
FINAL_VALIDATIONS = 2.5  # the last choice, in float32 and over all candidates, in quick ones


def steps_within(
    seconds: float,
    segmentor: Segmentor,
    settings: Settings,
    batches: Batches,
    validator: Validator,
    hardware: Hardware,
) -> int:
    """Return the steps that fit in a time, with their validations and this timing itself."""
    start = time.perf_counter()
    model = duplicate(segmentor).train()
    optimiser = build_optimiser(model, settings["optim_wrapper"], hardware)
    workers = hardware.workers(settings["workers"], batches.bytes_each)
    timings: list[float] = []
    until = start + min(seconds * TIMING_SHARE, 20)
    while len(timings) < WARM_UP_STEPS + 3 or time.perf_counter() < until:
        begun = time.perf_counter()
        batch = batches[len(timings)]
        loaded = time.perf_counter()
        float(model.train_step(batch, optimiser)["loss"].detach())  # waits for a GPU
        loading, learning = loaded - begun, time.perf_counter() - loaded
        timings.append(max(loading / workers, learning) if workers else loading + learning)
    step = statistics.median(timings[WARM_UP_STEPS:])

    predictor, trial = Predictor(model, hardware), validator.few[:4]
    validator.judge(predictor, trial[:1])  # loads the compiled geometry
    begun = time.perf_counter()
    validator.judge(predictor, trial)
    per_pixel = (time.perf_counter() - begun) / pixels(trial)

    left = seconds - (time.perf_counter() - start)
    left -= FINAL_VALIDATIONS * per_pixel * pixels(validator.samples)
    validations = len(validation_steps(int(left / step), settings["validations"]))
    validations += 1  # training images are scored once, for `suggest`
    validations += bool(settings["start_from"])  # and the starting weights are a candidate
    return max(1, int((left - validations * per_pixel * pixels(validator.few)) / step))
