"""The zoo's trained weights and configs, as tables."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from crackbench.report.board.cells import cost
from crackbench.report.board.printed import tables_text
from crackbench.report.metric_names import listed
from crackbench.report.score import number
from crackbench.report.table import Table

Listed = Sequence[Mapping[str, Any]]


def zoo_text(zoo: Mapping[str, Listed]) -> str:
    """Return what ``crackbench zoo`` prints."""
    weights = _table(
        "Trained weights, for measure, predict, evaluate and benchmark", zoo["weights"]
    )
    weights.add("MB", [cost(each["megabytes"]) for each in zoo["weights"]])
    terms: dict[str, list[str]] = defaultdict(list)
    for each in zoo["weights"]:
        terms[each["terms"] or "No terms are stated."].append(each["name"])
    weights.notes = [f"{listed(names)}: {text}" for text, names in terms.items()]
    configs = _table("Configs, for run and tune", zoo["configs"])
    configs.notes = [
        "crack_error is the mean in `crackbench benchmark` (lower is better), for a config after "
        "15 minutes of training on one core. MP/s is the speed on one core.",
        "A dash means that none is stored. `crackbench plugins` describes each config.",
    ]
    return tables_text([weights, configs], "table")


def _table(caption: str, models: Listed) -> Table:
    table = Table(caption, ["name"], [[each["name"]] for each in models], "l", [], 1)
    if any(each["package"] != "crackbench" for each in models):
        table.add("from", [each["package"] for each in models], side="l")
    sizes = [each["parameters"] and each["parameters"] / 1e6 for each in models]
    table.add("M params", list(map(cost, sizes)))
    table.add("MP/s", [cost(each["megapixels_per_second"]) for each in models])
    errors = [each["benchmark"] and each["benchmark"]["crack_error"] for each in models]
    table.add("crack_error", [number(each, "%") for each in errors])
    return table
