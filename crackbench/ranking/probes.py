"""Scores that show why a model errs. They need its grey scores, so they are taken as a run ends."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from msgspec import Struct

from crackbench.inference import PostProcessing
from crackbench.io.records import as_json, write_json
from crackbench.metrics import WIDTH_BANDS, Metric
from crackbench.plugins.registry import registry
from crackbench.runs import PROBES, Run
from crackbench.scoring import Case, Scores, choose, read_pair, score_pairs

SYMPTOMS = (
    "crack_error", "length_found", "length_invented", "width_ratio", "tip_ratio", "breaks",
    "paired_tips", *(f"recall_{band.name}" for band in WIDTH_BANDS),
)  # fmt: skip


@dataclass(frozen=True)
class Probe:
    """Some images' scores under one post-processing."""

    post_processing: PostProcessing
    scores: Scores


class _StoredProbe(Struct):
    post_processing: PostProcessing
    names: list[str]
    values: dict[str, list[float | list[float] | None]]

    def __post_init__(self) -> None:
        if any(len(values) != len(self.names) for values in self.values.values()):
            raise ValueError("it lacks some images' values")


def symptom_metrics() -> list[Metric]:
    """Return the metrics that diagnoses rest on."""
    return registry().pick_metrics(SYMPTOMS)


def take_probes(
    run: Path,
    validation: Sequence[Case],
    training: Sequence[Case],
    chosen: PostProcessing,
    fixed: Mapping[str, Any],
) -> None:
    """Score training images, and validation images at the argmax and with nothing fixed."""
    wanted = {"training": (training, chosen), "argmax": (validation, PostProcessing())}
    if any(value is not None for value in fixed.values()):
        free = choose(validation, registry().metrics["crack_error"]).post_processing
        wanted["free"] = (validation, free)
    probes = {}
    for name, (cases, post_processing) in wanted.items():
        readers = [partial(read_pair, case, post_processing) for case in cases]
        scores = score_pairs(readers, symptom_metrics())
        probes[name] = _StoredProbe(post_processing, scores.names, as_json(scores.values))
    write_json(run / PROBES, probes)


def read_probes(run: Run) -> dict[str, Probe]:
    """Return a run's probes by name. Predictions from outside have none."""
    if not (run.folder / PROBES).exists():
        return {}
    probes = {}
    for name, probe in run.read_file(PROBES, dict[str, _StoredProbe]).items():
        metrics = [metric for metric in symptom_metrics() if metric.name in probe.values]
        probes[name] = Probe(probe.post_processing, Scores(metrics, probe.names, probe.values))
    return probes
