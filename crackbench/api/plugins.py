"""``crackbench plugins``."""

from collections.abc import Iterable
from typing import Any

from crackbench.augment.augmentation import Augmentation
from crackbench.metrics.metric import Metric
from crackbench.plugins.model import Model
from crackbench.plugins.registry import registry


def list_plugins() -> dict[str, Any]:
    """Return the models, augmentations and metrics, each with the package that it comes from."""
    known = registry()

    def listed(records: Iterable[Model | Augmentation | Metric]) -> list[dict[str, str]]:
        return [
            {"name": each.name, "package": known.origin(each), "description": each.description}
            for each in records
        ]

    return {
        "models": listed(known.models.values()),
        "augmentations": listed(known.augmentations.values()),
        "metrics": listed(known.metrics.values()),
        "problems": known.problems,
    }
