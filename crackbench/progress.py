"""What a command says while it works. All of it goes to standard error."""

from __future__ import annotations

import logging
import sys
from collections.abc import Iterable
from typing import TypeVar

T = TypeVar("T")

log = logging.getLogger("crackbench")
"""Decisions at INFO, things to look into at WARNING. The command prints both."""


def track(items: Iterable[T], total: int, description: str | None) -> Iterable[T]:
    """Yield the items under a progress bar, if there is a description and a terminal."""
    if description is None or total < 2 or not sys.stderr.isatty():
        return items
    from rich import progress
    from rich.console import Console
    from rich.markup import escape

    console = Console(stderr=True)
    return progress.track(items, escape(description), total, console=console, transient=True)
