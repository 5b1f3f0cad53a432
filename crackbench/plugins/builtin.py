"""The built-in models, datasets, augmentations and metrics, registered as any plugin's are."""

from __future__ import annotations

import ast
from pathlib import Path
from typing import TYPE_CHECKING

from crackbench.data.public_sets import PUBLIC_SETS, PublicSet
from crackbench.plugins.hooks import hookimpl
from crackbench.plugins.model import Model

if TYPE_CHECKING:
    from crackbench.augment.augmentation import Augmentation
    from crackbench.metrics import Metric

_PACKAGE = Path(__file__).resolve().parents[1]
BUNDLED = _PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parent
"""The folder of ``zoo/`` and ``configs/``: inside a wheel's package, beside a checkout's."""
PLAIN_NETWORK = BUNDLED / "configs" / "models" / "plain.py"


@hookimpl
def crackbench_metrics() -> list[Metric]:
    """Return the built-in metrics."""
    from crackbench.metrics import METRICS

    return list(METRICS)


@hookimpl
def crackbench_augmentations() -> list[Augmentation]:
    """Return the built-in augmentations."""
    from crackbench.augment import catalogue, conditions
    from crackbench.generator import painted

    return [*catalogue.AUGMENTATIONS, *conditions.CONDITIONS, *painted.AUGMENTATIONS]


@hookimpl
def crackbench_models() -> list[Model]:
    """Return the zoo, each config described by the first line of its docstring."""
    return [
        Model(
            config.stem,
            config,
            description=summary(ast.get_docstring(ast.parse(config.read_bytes()))),
        )
        for config in sorted((BUNDLED / "zoo").glob("*.py"))
    ]


@hookimpl
def crackbench_datasets() -> list[PublicSet]:
    """Return the public datasets."""
    return list(PUBLIC_SETS.values())


def summary(docstring: str | None) -> str:
    """Return a docstring's first line, as a record's description."""
    return (docstring or "").partition("\n")[0].removesuffix(".")
