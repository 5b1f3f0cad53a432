"""Stored runs of bars 4 px wide, whose ECWI follows from the predicted width."""

import json

import numpy as np
from scored_files import bar

from crackbench.api.leaderboard import SHOWN
from crackbench.inference.postprocessing import PostProcessing
from crackbench.io.records import write_json
from crackbench.plugins.registry import registry
from crackbench.ranking.entries import add_evaluation, enter_predictions
from crackbench.runs import LabelStore
from crackbench.scoring.cases import LazyCase


def bars(widths, top, names=None, sources=None):
    names = names or [f"wall{index}" for index in range(len(widths))]
    return [
        LazyCase(
            names[index],
            (sources or names)[index],
            True,
            lambda index=index: bar(4, top + index),
            lambda index=index, width=width: bar(width, top + index),
        )
        for index, width in enumerate(widths)
    ]


def add_set(run, widths, data, top):
    """Score a run on one more set."""
    cases, metrics = bars(widths, top), registry().pick_metrics(SHOWN)
    labels = LabelStore(run.parent)
    add_evaluation(run, labels, cases, PostProcessing(), metrics, data=data, split="test")


def store_run(runs, name, widths, *, names=None, sources=None, top=20, data="walls", **record):
    """Store one image for each width (0 is an empty mask). Any record makes it a trained run."""
    cases = bars(widths, top, names, sources)
    metrics = registry().pick_metrics(SHOWN)
    generated = data == "generated"
    run, _ = enter_predictions(
        runs, name, cases, PostProcessing(), metrics, data=data, generated=generated
    )
    if record:
        write_json(run.folder / "config.json", record.pop("config", {}))
        usual = dict(kind="trained", recipe=name, seed=0, steps=600, length="--steps 600")
        usual["threshold_from"] = None
        trained_on = [{"name": data, "generated": generated}]
        edit(run.folder / "run.json", lambda old: old | usual | {"data": trained_on} | record)
    return run.folder


def edit(path, change):
    """Rewrite a JSON file."""
    write_json(path, change(json.loads(path.read_bytes())))


def set_values(run, metric, values):
    """Replace a run's per-image values of a metric."""
    write_json(next(run.glob(f"evaluations/*/values/{metric}.v*.json")), np.array(values).tolist())
