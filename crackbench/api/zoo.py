"""``crackbench zoo``."""

import json
from pathlib import Path
from typing import Any

from crackbench.inference import SHIPPED, OnnxFile, exported_model
from crackbench.io.records import read_record
from crackbench.plugins import Model
from crackbench.plugins.registry import registry
from crackbench.ranking import ModelRow
from crackbench.runs import Ancestor
from crackbench.suite import COSTS, rank_results, stored_results, suite_sets, track_of


def zoo() -> dict[str, list[dict[str, Any]]]:
    """Return the trained weights and the configs, with the benchmark's stored results for them.

    >>> [each["name"] for each in zoo()["weights"]][:2]
    ['hairline_base.open', 'hairline_tiny.open']

    Returns:
        ``weights`` and ``configs``. Each has its ``name``, ``package`` and ``description``, and
        where they are stored its ``parameters``, ``megapixels_per_second`` on one core, and
        ``benchmark``. Weights also have their ``megabytes``, ``trained_on`` and ``terms``.
    """
    known = registry()
    ranked = rank_results((), stored_results(), suite_sets(), [known.metrics["crack_error"]])
    rows = {row.first.name: row for row in ranked.rows}
    costs: dict[str, dict[str, float]] = json.loads(COSTS.read_bytes())

    def described(name: str, model: Model) -> dict[str, Any]:
        facts = {"name": name, "package": known.origin(model), "description": model.description}
        return facts | _measured(rows.get(name)) | costs.get(name, {})

    def trained(file: Path, model: Model, sets: list[str], terms: str) -> dict[str, Any]:
        facts = {"megabytes": file.stat().st_size / 1e6, "trained_on": sets, "terms": terms or None}
        return described(file.stem, model) | facts

    weights = []
    for shipped in dict.fromkeys(SHIPPED.values()):
        about = read_record(shipped.ancestry, Ancestor, shipped.ancestry, "model")
        sets = [each.name for each in about.trained_on]
        weights.append(trained(shipped.file, known.models[shipped.config], sets, about.terms))
    for model in known.models.values():
        for file in map(Path, model.weights):
            own = exported_model(OnnxFile(file))
            weights.append(
                trained(file, model, own.trained_on, f"{model.terms} {own.terms}".strip())
            )
    return {"weights": weights, "configs": [described(*each) for each in known.models.items()]}


def _measured(row: ModelRow | None) -> dict[str, Any]:
    if row is None:
        return dict.fromkeys(("parameters", "megapixels_per_second", "benchmark"))
    info = row.first.info
    scores = {"rank": row.rank, "track": track_of(info), "crack_error": row.mean("crack_error")[0]}
    return {
        "parameters": info.parameters,
        "megapixels_per_second": info.megapixels_per_second,
        "benchmark": scores | {"steps": info.steps},
    }
