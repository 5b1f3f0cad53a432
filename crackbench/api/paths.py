"""Paths and names as callers give them."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TypeAlias

Paths: TypeAlias = str | Path | Sequence[str | Path] | None


def paths(given: Paths) -> list[Path]:
    """Return none, one or several paths as a list."""
    several = [given] if isinstance(given, str | os.PathLike) else given or []
    return [Path(path).expanduser() for path in several]


def names(given: str | Sequence[str]) -> list[str]:
    """Return one or several names as a list."""
    return [given] if isinstance(given, str) else list(given)
