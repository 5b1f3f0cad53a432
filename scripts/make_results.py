"""Trains and scores the models of the benchmark's stored results.

    python scripts/make_results.py DEEPCRACK [--data DIR] [--only MODEL]... [--out DIR]

DEEPCRACK is the folder that `crackbench data fetch deepcrack` leaves. It can be stopped at any
time: the same command keeps the results and runs that are whole, and resumes the training. Give
--out a new folder to repeat a stored result. With a GPU, every model trains to convergence.
"""

import argparse
import logging
import time
from pathlib import Path

import numpy as np
from msgspec import structs

import crackbench
from crackbench.api.configs import find_config, read_settings
from crackbench.cli.allocator import keep_freed_memory
from crackbench.engine.runtime import quietly
from crackbench.generator import generate_photo
from crackbench.inference import SHIPPED
from crackbench.parallel import within_cores
from crackbench.runs import Run, RunStore
from crackbench.suite import STORED, read_results, write_results

STEPS = {
    "mobile_d_v5": 1200,
    "mobile_d_v1": 1200,
    "hairline_tiny": 3600,
    "hairline_base": 1800,
    "upernet_convnext": 2070,
    "lraspp_mobilenetv3": 1905,
    "unet_r18": 1095,
    "deeplabv3plus_r18": 1170,
    "segformer_swin_t": 1830,
    "deepcrack_liu": 1365,
    "ridge_filter": 1,
}
"""What takes each model 15 minutes on one core of an AMD EPYC with bfloat16."""
GPU_STEPS = 20_000  # about 600 passes over the 270 photos; validation chooses the checkpoint
TRAINED = list(dict.fromkeys(each.name for each in SHIPPED.values()))


def trained(name: str, deepcrack: Path, steps: int, runs: Path) -> Run:
    """Return the run that lies in the folder, or train it."""
    for run in RunStore(runs).read_all()[0]:
        if run.name == name and run.info.steps in (steps, 0):  # a filter takes no steps
            return run
    (run,) = crackbench.run(
        name, data=deepcrack, steps=steps, runs=runs, resume=True, test=False
    ).runs
    return run


def speed(model: str | Path) -> float:
    """Return the megapixels that a model predicts in a second of one core."""
    photo = generate_photo(np.random.default_rng(0), 1024).photo
    with within_cores(1):
        loaded, seconds = crackbench.load_model(model), []
        for _ in range(3):
            start = time.process_time()
            loaded.predict(photo)
            seconds.append(time.process_time() - start)
    return round(photo[..., 0].size / 1e6 / min(seconds), 3)


def parameters(name: str) -> int:
    """Return the size of the network that some shipped weights belong to."""
    with quietly():
        from crackbench.engine.building import build_model

        config = find_config(SHIPPED[name].config)[1]
        network = build_model(read_settings(config), config, fresh=False)
    return sum(each.numel() for each in network.parameters())


def make(name: str, given: argparse.Namespace, on_gpu: bool) -> None:
    """Write a model's result, unless it is there."""
    file = given.out / f"{name}.json"
    steps = None if name in TRAINED else GPU_STEPS if on_gpu else STEPS[name]
    if file.exists() and read_results(file)[0].model.steps in (steps, 0):
        return
    if steps is None:
        model, facts = name, {"parameters": parameters(name)}
    else:
        model = trained(name, given.deepcrack, steps, given.runs).folder
        facts = {"command": f"crackbench run {name} --data deepcrack --steps {steps}"}
    crackbench.benchmark(model, data=given.data, out=(draft := given.runs / file.name))
    (result,) = read_results(draft)
    info = structs.replace(result.model, megapixels_per_second=speed(model), **facts)
    write_results(file, [structs.replace(result, model=info)])


def main() -> None:
    """Make the results that are missing."""
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("deepcrack", type=Path)
    parser.add_argument("--data", type=Path, help="as for `crackbench benchmark`")
    parser.add_argument("--only", choices=[*TRAINED, *STEPS], action="append")
    parser.add_argument("--runs", type=Path, default=Path("benchmark-runs"))
    parser.add_argument("--out", type=Path, default=STORED)
    given = parser.parse_args()
    logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(message)s")
    logging.getLogger("crackbench").setLevel(logging.INFO)
    with quietly():
        from crackbench.engine.runtime import Hardware

        on_gpu = Hardware.choose(None, "float32").is_gpu
    for name in given.only or (*TRAINED, *STEPS):
        make(name, given, on_gpu)


if __name__ == "__main__":
    keep_freed_memory()
    main()
