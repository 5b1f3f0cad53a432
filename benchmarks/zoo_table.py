"""Every zoo model at equal training time, on the sets that it saw and on six that it never saw.

    python benchmarks/zoo_table.py PUBLIC_SETS [--runs zoo-runs] [--minutes 3] [--only MODEL]...

PUBLIC_SETS holds the folders that docs/results/zoo.md names. Training is set in steps, so that
load does not decide. Runs that are in the folder already are kept, so it goes on after a stop.
"""

import argparse
import logging
import math
from pathlib import Path

import crackbench
from crackbench.cli.allocator import keep_freed_memory
from crackbench.generator import default_data
from crackbench.report.board import set_tables_text
from crackbench.runs import RunStore

STEPS_A_MINUTE = {
    "hairline_tiny": 240,
    "mobile_d_v5": 80,
    "hairline_base": 120,
    "mobile_d_v1": 80,
    "lraspp_mobilenetv3": 127,
    "deeplabv3plus_r18": 78,
    "pidnet_s": 136,
    "bisenetv2": 70,
    "segformer_b0": 106,
    "unet": 28,
    "unet_r18": 73,
    "segformer_swin_t": 122,
    "upernet_convnext": 138,
    "deepcrack_liu": 91,
    "ridge_filter": 1,
}
"""As timed on one core."""
SEEN = ("deepcrack", "uavcrack")
UNSEEN = ("crack-seg", "crack500", "shadowcrack", "gaps384", "uav75")
SAME_FOR_ALL = {"close_ups": False, "validations": 1}  # one scale, and the last step's weights


def train(name: str, sets: Path, minutes: float, runs: Path) -> None:
    """Train a model and score it on every set, unless that is done."""
    steps = round(STEPS_A_MINUTE[name] * minutes)
    done = {(run.name, run.record["length"]) for run in RunStore(runs).read_all()[0]}
    if (name, f"--steps {steps}") not in done:
        crackbench.run(
            name,
            data=[sets / each for each in SEEN],
            test_data=[*(sets / each for each in UNSEEN), default_data()],
            crack_value=255,
            steps=steps,
            overrides=SAME_FOR_ALL,
            runs=runs,
            resume=True,
        )


def print_table(runs: Path) -> None:
    """Print the table, and how many pairs of models it tells apart beside DeepCrack alone."""
    table = crackbench.across_sets(crackbench.leaderboard(runs, metrics=["cliou"]))
    alone = crackbench.across_sets(crackbench.leaderboard(runs, sets=["deepcrack"]))
    print(set_tables_text(table, ["cliou"], "markdown", matrix=False))
    print(
        f"Of {math.comb(len(table.rows), 2)} pairs, {len(table.separated_pairs())} differ "
        f"significantly across the sets, and {len(alone.separated_pairs())} on DeepCrack alone."
    )


def main() -> None:
    """Train what is missing, and print the table."""
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("sets", type=Path)
    parser.add_argument("--runs", type=Path, default=Path("zoo-runs"))
    parser.add_argument("--minutes", type=float, default=3)
    parser.add_argument("--only", choices=STEPS_A_MINUTE, action="append")
    given = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(asctime)s %(message)s")
    for name in given.only or STEPS_A_MINUTE:
        train(name, given.sets, given.minutes, given.runs)
    print_table(given.runs)


if __name__ == "__main__":
    keep_freed_memory()
    main()
