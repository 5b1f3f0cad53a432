"""``crackbench zoo``."""

from typing import Any

from crackbench.inference import SHIPPED, OnnxFile, exported_model
from crackbench.io.records import read_record
from crackbench.plugins.registry import registry
from crackbench.ranking import ModelRow
from crackbench.runs import Ancestor
from crackbench.suite import rank_results, stored_results, suite_sets, track_of


def zoo() -> dict[str, list[dict[str, Any]]]:
    """Return the trained weights and the configs, with the benchmark's stored results for them.

    >>> [each["name"] for each in zoo()["weights"]][:2]
    ['hairline_base.open', 'hairline_tiny.open']

    Returns:
        ``weights`` and ``configs``. Each has its ``name``, ``package`` and ``description``, and
        from a stored result its ``parameters``, ``megapixels_per_second`` on one core, and
        ``benchmark``. Weights also have their ``megabytes``, ``trained_on`` and ``terms``.
    """
    known = registry()
    ranked = rank_results((), stored_results(), suite_sets(), [known.metrics["crack_error"]])
    rows = {row.first.name: row for row in ranked.rows}

    def described(name: str) -> dict[str, Any]:
        model = known.models.get(name.partition(".")[0])
        package = known.origin(model) if model else None
        facts = {"name": name, "package": package, "description": model and model.description}
        return facts | _measured(rows.get(name))

    weights = []
    for shipped in dict.fromkeys(SHIPPED.values()):
        about = read_record(shipped.ancestry, Ancestor, shipped.ancestry, "model")
        weights.append((shipped.file, [each.name for each in about.trained_on], about.terms))
    for file in known.weights.values():
        model = exported_model(OnnxFile(file))
        weights.append((file, model.trained_on, model.terms))
    return {
        "weights": [
            described(file.stem)
            | {"megabytes": file.stat().st_size / 1e6, "trained_on": sets, "terms": terms or None}
            for file, sets, terms in weights
        ],
        "configs": [described(name) for name in known.models],
    }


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
