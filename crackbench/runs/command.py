"""The command that is making runs: a command line, or a call from Python."""

import shlex
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial, wraps
from os import PathLike, fspath
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

from crackbench.runs.redaction import redact

P = ParamSpec("P")
R = TypeVar("R")


@dataclass(frozen=True)
class Command:
    """The words of a command line, or else a Python call as one word."""

    words: tuple[str, ...]
    python: bool = False

    def redacted(self, runs: Path) -> str:
        """Return it as a run keeps it, without secrets and local paths."""
        words = [redact(word, runs, python=self.python) for word in self.words]
        return words[0] if self.python else shlex.join(words)


_current: ContextVar[Command | None] = ContextVar("command", default=None)


def current_command() -> Command | None:
    """Return the command that is running, if it is known."""
    return _current.get()


@contextmanager
def running(command: Command) -> Iterator[None]:
    """Make a command the current one, unless it is a part of another."""
    token = _current.set(_current.get() or command)
    try:
        yield
    finally:
        _current.reset(token)


def keeps_command(function: Callable[P, R]) -> Callable[P, R]:
    """Make each call of a public function the current command."""

    @wraps(function)
    def kept(*arguments: P.args, **keywords: P.kwargs) -> R:
        call = _call_text(f"crackbench.{function.__name__}", arguments, keywords)
        with running(Command((call,), python=True)):
            return function(*arguments, **keywords)

    return kept


def _call_text(name: str, arguments: Sequence[object], keywords: Mapping[str, object]) -> str:
    named = (f"{key}={_value_text(value)}" for key, value in keywords.items())
    return f"{name}({', '.join([*map(_value_text, arguments), *named])})"


def _value_text(value: Any) -> str:
    """Return a value as Python. A class is its name; any other object could show anything."""
    if isinstance(value, str | PathLike):
        return repr(str(fspath(value)))
    if value is None or isinstance(value, int | float):
        return str(value)
    if isinstance(value, Mapping):
        items = (f"{_value_text(key)}: {_value_text(each)}" for key, each in value.items())
        return f"{{{', '.join(items)}}}"
    if isinstance(value, list | tuple):
        inner = ", ".join(map(_value_text, value))
        return f"[{inner}]" if isinstance(value, list) else f"({inner}{',' * (len(value) == 1)})"
    if isinstance(value, partial):
        return _call_text("partial", (value.func, *value.args), value.keywords)
    return str(getattr(value, "__name__", f"<{type(value).__name__}>"))
