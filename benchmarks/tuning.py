"""tune from Mobile-D V1 against Optuna alone with twice the trials, and against V5.

python benchmarks/tuning.py DEEPCRACK [--steps 200] [--trials 8] [--runs tuning-runs] [--only ARM]

What has finished is kept, so the same command goes on after a stop, and arms can run side by side.
"""

import argparse
import logging
from pathlib import Path

import crackbench
from crackbench.cli.allocator import keep_freed_memory
from crackbench.ranking.leaderboard import Leaderboard
from crackbench.report.board.search_path import search_text

ARMS = ("guided", "alone", "v5")


def tested(boards: Leaderboard) -> str:
    """Return the one row's figures on the test images."""
    (row,) = boards.boards[0].rows
    return ", ".join(f"{name} {row.metrics[name]:.3f}" for name in ("crack_error", "ecwi", "f1"))


def main() -> None:
    """Run each arm in a folder of its own, so that none learns from another's runs."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--steps", type=int, default=200)
    parser.add_argument("--trials", type=int, default=8)
    parser.add_argument("--runs", type=Path, default=Path("tuning-runs"))
    parser.add_argument("--only", choices=ARMS, action="append")
    given = parser.parse_args()
    logging.basicConfig(level=logging.WARNING, format="%(message)s")
    logging.getLogger("crackbench").setLevel(logging.INFO)
    for arm in given.only or ARMS:
        shared = dict(data=given.data, steps=given.steps, runs=given.runs / arm)
        if arm == "v5":
            boards = crackbench.run("mobile_d_v5", seeds=2, resume=True, **shared).leaderboard
        else:
            trials, guided = given.trials * (1 if arm == "guided" else 2), arm == "guided"
            tuning = crackbench.tune(
                "mobile_d_v1", time="90m", trials=trials, suggestions=guided, **shared
            )
            print(search_text(tuning.search))
            boards = tuning.leaderboard
        print(f"{arm}, on the test images: {tested(boards)}\n", flush=True)


if __name__ == "__main__":
    keep_freed_memory()
    main()
