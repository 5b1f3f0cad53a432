"""The user's own modules that some files import, found by reading them."""

import ast
import os
import site
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from crackbench.plugins import BUNDLED

_NOT_THEIRS: tuple[str | Path, ...] = (
    *(sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()),
    *(Path(__file__).parents[1], BUNDLED / "configs", BUNDLED / "zoo"),
)


def is_users(file: Path) -> bool:
    """Return whether a resolved path is neither installed nor a part of crackbench."""
    installed = {"site-packages", "dist-packages"} & set(file.parts)
    return not (installed or any(file.is_relative_to(Path(f).resolve()) for f in _NOT_THEIRS))


def with_local_imports(files: Iterable[Path]) -> dict[Path, bytes]:
    """Return the text of the user's files among these, and of those that they import.

    ``sys.modules`` would not show an import inside a function, nor whose an earlier import was.
    """
    texts: dict[Path, bytes] = {}
    queue = list(files)
    for file in map(Path.resolve, queue):  # the queue grows meanwhile
        if file not in texts and file.suffix == ".py" and is_users(file):
            with suppress(OSError, SyntaxError, ValueError):  # a module that is never imported
                texts[file] = file.read_bytes()
                queue += _imported(file, ast.parse(texts[file]))
    return texts


def _imported(file: Path, tree: ast.Module) -> Iterator[Path]:
    path = [Path(each) for each in sys.path]
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            for alias in node.names:
                yield from _files_of(alias.name.split("."), path)
        elif isinstance(node, ast.ImportFrom):
            module = node.module.split(".") if node.module else []
            roots = list(file.parents[node.level - 1 : node.level]) if node.level else path
            if node.level:
                yield from (root / "__init__.py" for root in roots)
            for alias in node.names:  # each may be a module itself
                yield from _files_of([*module, alias.name], roots)


def _files_of(name: list[str], roots: list[Path]) -> list[Path]:
    """Return the files of a dotted name and its packages, from the first root that has any."""
    for root in roots:
        places = [root.joinpath(*name[: end + 1]) for end in range(len(name))]
        files = [f for place in places for f in (place / "__init__.py", Path(f"{place}.py"))]
        if found := [file for file in files if os.path.isfile(file)]:  # noqa: PTH113  (may be unreadable)
            return found
    return []
