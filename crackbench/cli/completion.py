"""What a shell is offered. Each imports its names only when asked."""

from collections.abc import Iterable
from typing import Any

import click
from click.shell_completion import CompletionItem


def configs(_context: click.Context, _parameter: click.Parameter, begun: str) -> list[Any]:
    """Offer the registered models, or else files."""
    from crackbench.plugins.registry import registry

    return _starting(registry().models, begun) or [CompletionItem(begun, type="file")]


def metrics(_context: click.Context, _parameter: click.Parameter, begun: str) -> list[Any]:
    """Offer the registered metrics."""
    from crackbench.plugins.registry import registry

    return _starting(registry().metrics, begun)


def models(context: click.Context, _parameter: click.Parameter, begun: str) -> list[Any]:
    """Offer the shipped models and the stored runs, or else files."""
    from crackbench.inference import SHIPPED
    from crackbench.runs import RunStore

    runs = RunStore(context.params.get("runs") or "runs").read_all()[0]
    names = [*SHIPPED, *(run.name for run in runs)]
    return _starting(names, begun) or [CompletionItem(begun, type="file")]


def limits(_context: click.Context, _parameter: click.Parameter, begun: str) -> list[Any]:
    """Offer the preset limits."""
    from crackbench.inspection.limits import PRESETS_MM

    return _starting(PRESETS_MM, begun)


def _starting(names: Iterable[str], begun: str) -> list[str]:
    return [name for name in dict.fromkeys(names) if name.startswith(begun)]
