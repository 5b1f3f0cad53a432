"""Hairline against Mobile-D, what each of its parts is worth, and hairline_base on DeepCrack.

    python benchmarks/zoo.py DEEPCRACK UAVCRACK [--runs zoo-runs] [--only PART]...

It prints those tables of docs/results/zoo.md. Training is set in steps, so that load does not
decide: those in STEPS took equal times on one core. Runs that are in the folder already are kept.
"""

import argparse
import logging
import time
from pathlib import Path

import numpy as np

import crackbench
from crackbench.api.models import open_model
from crackbench.cli.allocator import keep_freed_memory
from crackbench.generator import generate_photo
from crackbench.plugins.registry import registry
from crackbench.ranking.comparison import compare_runs
from crackbench.ranking.rows import read_entries
from crackbench.runs.record import Run
from crackbench.runs.store import RunStore

V5 = "mobile_d_v5"
STEPS = {"hairline_tiny": 2400, V5: 800}
LOSS = "model.decode_head.loss_decode"
PAINTED = ("generated_cracks", "debris", "fade", "clutter")
WITHOUT = {
    "nothing": {},
    "presence": {"model.decode_head.presence": False},
    "centreline": {f"{LOSS}.centreline_weight": 0},
    "muon": {"optim_wrapper.optimizer": dict(type="AdamW", lr=2e-3, weight_decay=1e-2)},
    "painting": {f"augmentations.{name}": None for name in PAINTED},
}
ABLATION_STEPS = 400
OTHER_SURFACES = (
    "formwork",
    "masonry",
    "aggregate",
    "straight_cracks",
    "clean_cracks",
    "fine_cracks",
)
LONG = {
    **{f"augmentations.{name}": None for name in OTHER_SURFACES},
    "augmentations.zoom": dict(low=0.7, high=2.2),
    "augmentations.debris.probability": 0.5,
    "augmentations.exposure.probability": 0.3,
    "crops": dict(farthest=1.5, overlay=0.05),
    "model.transformer.frozen": 10,
    "model.scout_threshold": 0.05,
    "model.decode_head.hairline_weight": 0,
    f"{LOSS}.centreline_weight": 0.3,
    "select_by": "f1",
    "validations": 1,
}
LONG_STEPS = 1900
COMPARED = ("crack_error", "ecwi", "recall_under_2px", "f1")


def trained(name: str, data: Path, steps: int, runs: Path, seed: int = 0, **options) -> Run:
    """Return the run that lies in the folder, or train it."""
    for run in RunStore(runs).read_all()[0]:
        made = run.name, run.record["length"], run.record["seed"], run.record["data"][0]["name"]
        if made == (name, f"--steps {steps}", seed, data.name):
            return run
    options.setdefault("overrides", {"close_ups": False})  # every model sees one scale
    options |= dict(data=data, steps=steps, seed=seed, runs=runs, resume=True)
    return crackbench.run(name, **options).runs[0]


def speeds(runs: list[Run]) -> list[float]:
    """Return each model's megapixels a second on ONNX Runtime, the best of 3 turns."""
    photo = generate_photo(np.random.default_rng(0), 1024).photo
    models, seconds = [open_model(run) for run in runs], np.empty((3, len(runs)))
    for turn, place in np.ndindex(seconds.shape):
        start = time.perf_counter()
        models[place].tiling.predict(models[place].network, photo)
        seconds[turn, place] = time.perf_counter() - start
    return list(photo[..., 0].size / 1e6 / seconds.min(axis=0))


def figure(value: float | None, name: str, sign: str = "") -> str:
    """Return a percentage to one decimal, and a share to three."""
    return "-" if value is None else f"{value:{sign}.{1 if registry().metrics[name].unit else 3}f}"


def with_interval(run: Run, name: str) -> str:
    """Return a run's test figure, and its 95% interval over source photos."""
    metric = registry().metrics[name]
    (entry,) = read_entries(run, "test", [metric])
    own = entry.scores.figures[name]
    return f"{figure(own.value, name)} ({figure(own.low, name)} to {figure(own.high, name)})"


def against_v5(given: argparse.Namespace) -> None:
    """Print both models' means over seeds, with their ratio and their difference."""
    metrics = registry().pick_metrics(COMPARED)
    print("| Test set | Metric | Hairline | V5 | Ratio | Difference |\n|---|---|--:|--:|--:|--:|")
    for data, seeds in ((given.deepcrack, 3), (given.uavcrack, 3)):
        sides = [
            [trained(name, data, STEPS[name], given.runs, seed) for seed in range(seeds)]
            for name in ("hairline_tiny", V5)
        ]
        (contest,) = compare_runs(*sides, "test", metrics[0], metrics).contests
        for name in COMPARED:
            ours, theirs = (row.metrics[name] for row in contest.board.rows)
            gap = contest.differences[name]
            ends = f"{figure(gap.low, name, '+')} to {figure(gap.high, name, '+')}"
            cells = figure(ours, name), figure(theirs, name), f"{ours / theirs:.2f}", ends
            print(f"| {data.name} | `{name}` | {' | '.join(cells)} |")
    ours, theirs = speeds([side[0] for side in sides])
    print(f"\n{ours:.1f} against {theirs:.1f} MP/s: {ours / theirs:.1f} times as fast")


def long(given: argparse.Namespace) -> None:
    """Print the figures of the general model when it learns this set alone, for its F1."""
    run = trained(
        "hairline_base", given.deepcrack, LONG_STEPS, given.runs / "_long", overrides=LONG
    )
    print(f"{run.record['parameters'] / 1e6:.2f} M parameters, {run.record['seconds']:.0f} s")
    for name in (*COMPARED, "precision", "recall"):
        print(f"{name}: {with_interval(run, name)}")


def parts(given: argparse.Namespace) -> None:
    """Print Hairline's validation figures with each part left out, trained on both sets."""
    print("| Without | Set | " + " | ".join(f"`{name}`" for name in COMPARED) + " |")
    print("|---|---|" + "--:|" * len(COMPARED))
    for part, overrides in WITHOUT.items():
        (run,) = crackbench.run(
            "hairline_tiny",
            data=[given.deepcrack, given.uavcrack],
            steps=ABLATION_STEPS,
            overrides=overrides | {"validations": 1, "close_ups": False},
            runs=given.runs / "_parts",
            resume=True,
            test=False,
        ).runs
        for entry in read_entries(run, "val", registry().pick_metrics(COMPARED)):
            cells = " | ".join(figure(entry.scores.metrics[name], name) for name in COMPARED)
            print(f"| {part} | {entry.evaluation.data} | {cells} |", flush=True)


def main() -> None:
    """Train what is missing, and print the tables."""
    tables = {table.__name__: table for table in (against_v5, long, parts)}
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("deepcrack", type=Path)
    parser.add_argument("uavcrack", type=Path)
    parser.add_argument("--runs", type=Path, default=Path("zoo-runs"))
    parser.add_argument("--only", choices=tables, action="append")
    given = parser.parse_args()
    logging.basicConfig(level=logging.WARNING, format="%(message)s")
    for name in given.only or tables:
        tables[name](given)
        print(flush=True)


if __name__ == "__main__":
    keep_freed_memory()
    main()
