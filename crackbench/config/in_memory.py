"""Networks and losses that are given from Python. A config names one as ``<python>:NAME``."""

import dis
import hashlib
import inspect
import sys
import sysconfig
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

from crackbench.config.foreign import parts_of
from crackbench.errors import CrackbenchError

IN_MEMORY = "<python>"  # stands where a file would

Maker = Callable[..., Any]
"""A class, or a function in its place."""

GIVEN: dict[str, Maker] = {}
"""The latest under each source."""


def source_of(maker: Maker) -> str:
    """Keep a class or a function, and return the ``source`` by which a config finds it."""
    named = maker.func if isinstance(maker, partial) else maker
    if not (inspect.isclass(named) or inspect.isroutine(named)):
        kind = type(maker).__name__
        raise CrackbenchError(
            f"An instance of {kind} was given, and each job must build its own. Give the class "
            f"{kind}, or a function that builds it."
        )
    source = f"{IN_MEMORY}:{named.__name__.strip('<>')}"
    GIVEN[source] = maker
    return source


def given_to(settings: Any) -> dict[str, Maker]:
    """Return those that some settings name, by source."""
    sources = [str(part.get("source")) for part in parts_of(settings)]
    sources = [source for source in sources if source.startswith(f"{IN_MEMORY}:")]
    if lost := [source.partition(":")[2] for source in sources if source not in GIVEN]:
        raise CrackbenchError(
            f"{lost[0]} was given from Python, and no file holds it. Give it to "
            "crackbench.run again, or save it in a file and name it as FILE.py:CLASS."
        )
    return {source: GIVEN[source] for source in sources}


def code_digest(code: object) -> bytes:
    """Return a hash that follows the user's code, wherever it stands and in any process."""
    return hashlib.sha256("\0".join(_described(code, set())).encode()).digest()


def _described(value: Any, seen: set[int]) -> Iterator[str]:
    """Yield the text of a value and of all that it uses, down to the libraries."""
    parts: list[Any] = []
    if value is None or isinstance(value, str | bytes | int | float | complex):
        yield ascii(value)
    elif isinstance(value, tuple | list):
        parts = list(value)
    elif isinstance(value, set | frozenset):
        yield from sorted(text for each in value for text in _described(each, seen))
    elif isinstance(value, Mapping):
        parts = list(value.items())
    elif isinstance(value, partial):
        parts = [value.func, value.args, value.keywords]
    elif isinstance(value, CodeType):
        parts = [value.co_code, value.co_names, value.co_consts]
    elif isinstance(value, staticmethod | classmethod | property):
        parts = [value.fget if isinstance(value, property) else value.__func__]
    elif isinstance(value, ModuleType):
        file = _users_file(value)
        parts = [file.read_bytes() if file and file.is_file() else value.__name__]
    elif isinstance(value, type | FunctionType):
        yield value.__name__
        module = sys.modules.get(value.__module__)
        theirs = value.__module__ == "__main__" or module is None or _users_file(module)
        if theirs and id(value) not in seen:
            seen.add(id(value))
            parts = _members(value)
    else:
        parts = [type(value)]
    for part in parts:
        yield from _described(part, seen)


def _members(value: type | FunctionType) -> list[Any]:
    if isinstance(value, type):
        own = [(k, v) for k, v in vars(value).items() if callable(v) or not k.startswith("__")]
        return [value.__bases__, sorted(own, key=lambda member: member[0])]
    used = [value.__globals__.get(name) for name in _names(value.__code__)]
    enclosed = [cell.cell_contents for cell in value.__closure__ or ()]
    return [value.__code__, value.__defaults__, value.__kwdefaults__, enclosed, used]


def _names(code: CodeType) -> list[str]:
    """Return the globals that some code reads."""
    own = [step.argval for step in dis.get_instructions(code) if step.opname == "LOAD_GLOBAL"]
    inner = (each for each in code.co_consts if isinstance(each, CodeType))
    return own + [name for each in inner for name in _names(each)]


def _users_file(module: ModuleType) -> Path | None:
    """Return a module's file, unless it is installed."""
    if not (name := vars(module).get("__file__")):
        return None
    installed = {"site-packages", "dist-packages"} & set((file := Path(name)).parts)
    return None if installed or file.is_relative_to(sysconfig.get_path("stdlib")) else file
