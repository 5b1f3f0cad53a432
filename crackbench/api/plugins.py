"""``crackbench plugins``."""

from collections.abc import Iterable
from typing import Any

from crackbench.augment.augmentation import Augmentation
from crackbench.data.public_sets import PublicSet
from crackbench.metrics import Metric
from crackbench.plugins import Model, Rule
from crackbench.plugins.registry import registry


def list_plugins() -> dict[str, Any]:
    """Return the models, datasets, augmentations, metrics and rules, each with its package.

    >>> "ecwi" in [metric["name"] for metric in list_plugins()["metrics"]]
    True
    """
    known = registry()

    def listed(records: Iterable[Model | PublicSet | Augmentation | Metric | Rule]) -> list[Any]:
        return [
            {"name": each.name, "package": known.origin(each), "description": each.description}
            for each in records
        ]

    return {
        "models": listed(known.models.values()),
        "datasets": listed(known.datasets.values()),
        "augmentations": listed(known.augmentations.values()),
        "metrics": listed(known.metrics.values()),
        "rules": listed(known.rules.values()),
        "problems": known.problems,
    }
