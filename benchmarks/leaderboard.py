"""The leaderboard's test by simulation, its time against the number of runs, and its page's size.

python benchmarks/leaderboard.py [--boards 1000] [--only test|time|page]
"""

import argparse
import shutil
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import crackbench
from crackbench.report.board.board_table import leaderboard_text

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests" / "support"))
from simulated_boards import World, false_alarms_across
from stored_runs import edit, set_values, store_run

WORLDS = (
    *(World(models=models) for models in (2, 5, 10)),
    World(models=5, seeds=2),
    World(models=5, seeds=5),
    World(models=5, photos=10),
    *(World(models=2, seed_sd=sd) for sd in (1, 3)),
    *(World(models=5, seed_sd=1, seeds=seeds) for seeds in (3, 5)),
    *(World(models=5, seed_sd=3, seeds=seeds) for seeds in (2, 3)),
    World(models=10, seed_sd=2),
    World(models=5, seeds=1, seed_sd=0),
    World(models=5, seeds=1),
)
WORLDS_ACROSS = (
    dict(models=2, seeds=1, seed_sd=0, conditions=1),
    dict(models=4, seeds=1, seed_sd=0, conditions=1),
    dict(models=4, seeds=1, seed_sd=0, conditions=3),
    dict(models=4, seeds=3, seed_sd=1, conditions=1),
    dict(models=12, seeds=1, seed_sd=0, conditions=1),
)


def simulate(boards: int) -> None:
    """Print how often equal models are set apart, and how often a lead of 3 points is found."""
    print("| Models | Seeds | Photos | Seed SD | False alarms | 3 points found |")
    for w in WORLDS:
        rates = f"{w.false_alarms(boards):.1%} | {w.power(boards // 4):.0%}"
        print(f"| {w.models} | {w.seeds} | {w.photos} | {w.seed_sd} | {rates} |", flush=True)
    print("| Models | Seeds | Seed SD | Columns a set | False alarms |")
    for world in WORLDS_ACROSS:
        rate = false_alarms_across(boards, **world)
        print(f"| {' | '.join(map(str, world.values()))} | {rate:.1%} |", flush=True)


def time_boards(runs: Path) -> None:
    """Print the CPU time of ranking and printing ever more runs of 24 images."""
    rng, first = np.random.default_rng(0), store_run(runs, "model", [6] * 24, seed=0)
    leaderboard_text(crackbench.leaderboard(runs))  # the imports are not to be timed
    made = 1
    for size in (125, 250, 500, 1000):
        for index in range(made, size):
            ignore = shutil.ignore_patterns("masks")
            copy = shutil.copytree(first, runs / f"copy{index}", ignore=ignore)
            edit(copy / "run.json", lambda old, i=index: old | dict(name=f"m{i}", recipe=f"m{i}"))
            set_values(copy, "crack_error", rng.normal(30, 5, 24))
        made, start = size, time.process_time()
        leaderboard_text(crackbench.leaderboard(runs))
        seconds = time.process_time() - start
        print(f"{size} runs: {seconds:.2f} s, {1000 * seconds / size:.2f} ms a run")


def size_page(runs: Path) -> None:
    """Print the page's size for 50 runs of masks so speckled that they hardly compress."""
    rng = np.random.default_rng(0)
    labels = np.zeros((5, 12, 384, 544), bool)
    for board, image in np.ndindex(labels.shape[:2]):
        labels[board, image, 20 + 25 * image :][: 3 + board, 30:500] = True
    for index in range(50):
        own = labels[index % len(labels)]
        speckled = own ^ (rng.random(own.shape) < 0.2)
        metrics = ["dice"]  # the board measures the rest, and keeps it
        crackbench.score(list(speckled), list(own), name=f"m{index}", runs=runs, metrics=metrics)
    crackbench.leaderboard(runs, html=runs / "board.html")
    print(f"50 runs on 5 boards: {(runs / 'board.html').stat().st_size / 1e6:.1f} MB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--boards", type=int, default=1000)
    parser.add_argument("--only", choices=["test", "time", "page"])
    arguments = parser.parse_args()
    if arguments.only in (None, "test"):
        simulate(arguments.boards)
    for part, measure in (("time", time_boards), ("page", size_page)):
        if arguments.only in (None, part):
            with tempfile.TemporaryDirectory() as folder:
                measure(Path(folder))
