"""The hooks that a plugin may implement, in a module named under the entry point ``crackbench``.

>>> import crackbench
>>> @crackbench.hookimpl
... def crackbench_metrics():
...     return [crackbench.Metric("area", lambda pair: pair.prediction.area, None)]
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import pluggy

if TYPE_CHECKING:
    from crackbench.augment.augmentation import Augmentation
    from crackbench.data.public_sets import PublicSet
    from crackbench.metrics import Metric
    from crackbench.plugins.model import Model
    from crackbench.plugins.rule import Rule

hookspec = pluggy.HookspecMarker("crackbench")
hookimpl = pluggy.HookimplMarker("crackbench")


@hookspec
def crackbench_metrics() -> list[Metric]:  # type: ignore[empty-body]
    """Return metrics."""


@hookspec
def crackbench_augmentations() -> list[Augmentation]:  # type: ignore[empty-body]
    """Return augmentations."""


@hookspec
def crackbench_models() -> list[Model]:  # type: ignore[empty-body]
    """Return models."""


@hookspec
def crackbench_datasets() -> list[PublicSet]:  # type: ignore[empty-body]
    """Return datasets that can be downloaded."""


@hookspec
def crackbench_rules() -> list[Rule]:  # type: ignore[empty-body]
    """Return feedback rules."""
