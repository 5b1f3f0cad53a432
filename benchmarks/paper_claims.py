"""The paper's claims, put to DeepCrack's test images. Prints the tables of docs/results/paper.md.

python benchmarks/paper_claims.py DEEPCRACK OTHER_SET [--runs paper-runs] [--steps 600] [--seeds 3]

What has finished is kept, so the same command goes on after a stop.
"""

import argparse
import logging
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

import crackbench
from crackbench.api.models import open_model
from crackbench.cli.allocator import keep_freed_memory
from crackbench.data.dataset import Dataset
from crackbench.data.load import load_data
from crackbench.inference.postprocessing import PostProcessing
from crackbench.metrics.metric import Metric
from crackbench.plugins.registry import registry
from crackbench.ranking.comparison import Contest, compare_runs
from crackbench.ranking.entries import add_split, enter_predictions
from crackbench.ranking.significance import ALPHA, Difference
from crackbench.runs.record import Run
from crackbench.runs.store import RunStore
from crackbench.scoring.cases import network_cases


class Claim(NamedTuple):
    """That one arm is better than another or, with ``match``, no worse."""

    text: str
    arm: str
    against: str
    metrics: tuple[str, ...]
    match: bool = False


V5 = "mobile_d_v5"
OVERALL = ("weighted", "paper_weighted", "crack_error", "dice")
WIDTHS = ("ecwi", "paper_ecwi")
CLAIMS = (
    Claim("V5 beats V1", V5, "mobile_d_v1", (*OVERALL, *WIDTHS)),
    Claim("TCRE grows steadier", V5, "mobile_d_v1", ("tcre_spread", "paper_tcre_spread")),
    Claim("The block skip helps", V5, "mobile_d_v5o", OVERALL),
    Claim("Width scaling cuts ECWI", "mobile_d_v4", "mobile_d_v3", WIDTHS),
    Claim("Dynamic weights match fixed ones", V5, "mobile_d_v5_fixed_10", ("dice", *WIDTHS), True),
)
CARRY_OVER = Claim("The model carries over", V5, "ridge_filter", ("crack_error", "dice", *WIDTHS))
MATCH_MARGIN = 0.05  # a match is a loss that is surely under this share of the other arm's figure
READINGS = ("chosen", "argmax")


def metric_named(name: str) -> Metric:
    """Return a registered metric, or for ``NAME_spread`` its standard deviation over images."""
    metric = registry().metrics[name.removesuffix("_spread")]
    if metric.name == name:
        return metric
    return replace(metric, name=name, reduce=lambda values: float(np.std(values, ddof=1)))


def score_both_ways(run: Run, dataset: Dataset, plain: RunStore) -> dict[str, Run]:
    """Score a run at its chosen post-processing and at the argmax, predicting only once."""
    name = f"{run.folder.name} on {dataset.name}"
    if entered := [each for each in plain.read_all()[0] if each.name == name]:
        return {"chosen": run, "argmax": entered[0]}
    model = open_model(run)
    cases = [
        replace(case, read_prediction=cache(case.read_prediction))
        for case in network_cases(model.network, model.tiling, dataset.test)
    ]
    labels = RunStore(run.folder.parent).labels
    add_split(run.folder, labels, cases, model.post_processing, dataset, "test")
    metrics = [metric_named(name) for name in (*OVERALL, *WIDTHS)]
    argmax, _ = enter_predictions(
        plain.root, name, cases, PostProcessing(0.5), metrics, data=dataset.name
    )
    return {"chosen": run, "argmax": argmax}


def verdict(claim: Claim, metric: Metric, test: Difference | None, other: float | None) -> str:
    """Return ``holds``, ``fails``, or ``open`` where the interval allows both."""
    if test is None or other is None:
        return "open"
    sign = 1 if metric.higher_is_better else -1
    least_gain, most_gain = sorted([sign * test.low, sign * test.high])
    if claim.match and least_gain > -MATCH_MARGIN * abs(other):
        return "holds"
    if test.p >= ALPHA:
        return "open"
    return "fails" if most_gain < 0 else "holds"


def cells(claim: Claim, metric: Metric, contest: Contest) -> list[str]:
    """Return both arms' figures, their difference with its interval, and the verdict."""
    ours, theirs = (row.metrics[metric.name] for row in contest.board.rows)
    test = contest.differences[metric.name]
    digits = 3 if not metric.unit else 1 if max(ours or 0, theirs or 0) < 1000 else 0

    def text(value: float | None, sign: str = "") -> str:
        return "-" if value is None else f"{value:{sign},.{digits}f}".replace("-", "−")

    gap = f"{text(test.value, '+')} ({text(test.low)} to {text(test.high)})" if test else "-"
    return [f"{text(ours)} / {text(theirs)}", gap, verdict(claim, metric, test, theirs)]


def print_claim(claim: Claim, dataset: Dataset, arms: dict[str, list[Run]], runs: Path) -> None:
    """Print one claim's table."""
    plain, metrics = RunStore(runs / "_argmax"), [metric_named(name) for name in claim.metrics]
    sides = [
        [score_both_ways(run, dataset, plain) for run in arms[name]]
        for name in (claim.arm, claim.against)
    ]
    contests = []
    for reading in READINGS:
        ours, theirs = ([seed[reading] for seed in side] for side in sides)
        found = compare_runs(ours, theirs, "test", metrics[0], metrics).contests
        contests.append(next(each for each in found if each.board.data == dataset.name))
    print(f"\n### {claim.text}\n\n`{claim.arm}` / `{claim.against}` on {dataset.name}.\n")
    print("| Metric | Chosen on validation | Difference | | Argmax | Difference | |")
    print("|---|--:|--:|---|--:|--:|---|")
    for metric in metrics:
        row = [cell for contest in contests for cell in cells(claim, metric, contest)]
        print(f"| `{metric.name}` | {' | '.join(row)} |", flush=True)


def main() -> None:
    """Train every arm, then judge every claim."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("other", type=Path)
    parser.add_argument("--runs", type=Path, default=Path("paper-runs"))
    parser.add_argument("--steps", type=int, default=600)
    parser.add_argument("--seeds", type=int, default=3)
    given = parser.parse_args()
    logging.basicConfig(level=logging.WARNING, format="%(message)s")
    logging.getLogger("crackbench").setLevel(logging.INFO)
    home, other = load_data((), test_data=[given.data, given.other]).test_sets
    names = list(dict.fromkeys(name for c in CLAIMS for name in (c.arm, c.against)))
    shared = dict(data=given.data, steps=given.steps, runs=given.runs, resume=True, test=False)
    trained = crackbench.run(names, seeds=given.seeds, **shared)
    if trained.failures:
        raise SystemExit("\n".join(trained.failures))
    arms = {name: [run for run in trained.runs if run.name == name] for name in names}
    arms[CARRY_OVER.against] = crackbench.run(CARRY_OVER.against, **shared).runs
    for claim in CLAIMS:
        print_claim(claim, home, arms, given.runs)
    print_claim(CARRY_OVER, other, arms, given.runs)


if __name__ == "__main__":
    keep_freed_memory()
    main()
