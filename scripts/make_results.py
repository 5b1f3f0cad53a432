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
from typing import Any

import numpy as np
from msgspec import structs

import crackbench
from crackbench.api.configs import find_config, read_settings
from crackbench.cli.allocator import keep_freed_memory
from crackbench.engine.runtime import quietly
from crackbench.generator import generate_photo
from crackbench.inference import SHIPPED, Metadata, PostProcessing, Tiling
from crackbench.io.records import write_json
from crackbench.parallel import within_cores
from crackbench.plugins.registry import registry
from crackbench.runs import Run, RunStore
from crackbench.suite import COSTS, STORED, read_results, write_results

STEPS = {
    "mobile_d_v5": 492,
    "mobile_d_v1": 478,
    "mobile_d_tuned": 439,
    "hairline_tiny": 1075,
    "hairline_base": 293,
    "upernet_convnext": 617,
    "lraspp_mobilenetv3": 827,
    "unet_r18": 214,
    "deeplabv3plus_r18": 400,
    "segformer_swin_t": 600,
    "deepcrack_liu": 400,
    "ridge_filter": 1,
}
"""What takes each model about 15 minutes on one core of an AMD EPYC with AVX2, in float32."""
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


def untrained(config: str) -> Any:
    """Return a config's network with random weights."""
    with quietly():
        from crackbench.engine.building import build_model

        file = find_config(config)[1]
        return build_model(read_settings(file), file, fresh=False).eval()


def parameters(config: str) -> int:
    """Return the size of a config's network."""
    return sum(each.numel() for each in untrained(config).parameters())


def cost(config: str, runs: Path) -> dict[str, float]:
    """Return the size and speed of a config's network, which need no training."""
    with quietly():
        from crackbench.engine.export import export_onnx

        about = Metadata(Tiling(), PostProcessing())
        export_onnx(untrained(config), about, file := runs / "untrained.onnx")
    return {"parameters": parameters(config), "megapixels_per_second": speed(file)}


def make(name: str, given: argparse.Namespace, on_gpu: bool) -> None:
    """Write a model's result, unless it is there."""
    file = given.out / f"{name}.json"
    steps = None if name in TRAINED else GPU_STEPS if on_gpu else STEPS[name]
    if file.exists() and read_results(file)[0].model.steps in (steps, 0):
        return
    if steps is None:
        model, facts = name, {"parameters": parameters(SHIPPED[name].config)}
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
    if not (given.only or COSTS.exists()):
        others = [name for name in registry().models if name not in STEPS]
        write_json(COSTS, {name: cost(name, given.runs) for name in others})


if __name__ == "__main__":
    keep_freed_memory()
    main()
