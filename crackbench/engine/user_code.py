"""The user's own Python files that a config names, loaded afresh for each job."""

import hashlib
import inspect
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from importlib import import_module, invalidate_caches
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

import mmengine.registry
import mmseg.registry

from crackbench.config import Settings, code_digest, given_to, parts_of
from crackbench.errors import CrackbenchError, describe, describe_in

FROM_FILES = ("PlainNetwork", "FileLoss")
"""The parts that run the file which their ``source`` names."""
_PREFIX = "crackbench_network_"


class UserCode(NamedTuple):
    """A hash of the user's code, and the files of the modules that hold it."""

    digest: str
    files: list[Path]


@contextmanager
def user_code(settings: Settings, config: Path) -> Iterator[UserCode]:
    """Import a config's ``custom_imports``, networks and losses.

    They may import their neighbours, and what lies in the working folder. All of that is forgotten
    afterwards, or the next job would get this one's ``blocks.py`` in place of its own.
    """
    imports = settings["custom_imports"].get("imports", [])
    imports = [imports] if isinstance(imports, str) else imports
    parts = parts_of([settings["model"], settings.get("custom_loss")])
    plain = [part for part in parts if part.get("type") in FROM_FILES]
    given, sources = given_to(plain), [str(part.get("source")) for part in plain]
    files = [Path(each.rpartition(":")[0]).resolve() for each in sources if each not in given]
    homes = [folder for file in files for folder in (file.parent, _package_of(file)[0])]
    folders = [*homes, config.resolve().parent, Path.cwd()] if imports or files else []
    known, path = set(sys.modules), list(sys.path)
    sys.path[:0] = map(str, folders)
    invalidate_caches()
    try:
        import_all(imports, f"{config}'s custom_imports")
        for file in files:
            load_file(file)
        loaded = {getattr(module, "__file__", None) for module in _theirs(known, folders).values()}
        texts = sorted(Path(file).read_bytes() for file in loaded if file)
        texts += map(code_digest, given.values())
        makers = [each.func if isinstance(each, partial) else each for each in given.values()]
        modules = [*map(sys.modules.get, imports), *map(inspect.getmodule, makers)]
        named = [getattr(module, "__file__", None) for module in modules]
        files += [Path(file) for file in (*named, *sorted(filter(None, loaded))) if file]
        yield UserCode(hashlib.sha256(b"\0".join(texts)).hexdigest(), files)
    finally:
        _forget(_theirs(known, folders))
        sys.path[:] = path


def import_all(modules: Iterable[str], owner: str) -> None:
    """Import modules, or say whose they are."""
    for module in modules:
        try:
            import_module(module)
        except (Exception, SystemExit) as error:
            raise CrackbenchError(
                f"The module {module}, named by {owner}, cannot be imported ({describe(error)}). "
                "Install or fix it."
            ) from error


def load_file(file: Path) -> ModuleType:
    """Return a file as a module, under a name that hides no other."""
    file = file.resolve()
    package = _package_of(file)[1]
    name = ".".join([*package, _PREFIX + hashlib.sha256(bytes(file)).hexdigest()[:8]])
    if name in sys.modules:
        return sys.modules[name]
    spec = spec_from_file_location(name, file)
    if spec is None or not file.is_file():
        raise CrackbenchError(f"{file} is not a Python file. Give one, as in --model mynet.py:Net.")
    module = sys.modules[name] = module_from_spec(spec)
    try:
        # From the text: cached bytecode misses an edit made within the same second.
        exec(compile(file.read_bytes(), file, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        del sys.modules[name]
        raise CrackbenchError(
            f"{file} could not be imported: {describe_in(error, file)}. Fix the file."
        ) from error
    return module


def _package_of(file: Path) -> tuple[Path, list[str]]:
    """Return the folder above a file's outermost package, and the packages' names."""
    folder, names = file.parent, list[str]()
    while (folder / "__init__.py").is_file():
        folder, names = folder.parent, [folder.name, *names]
    return folder, names


def _theirs(known: set[str], folders: list[Path]) -> dict[str, ModuleType]:
    """Return the new modules that came from the user's folders, and not from a library."""
    theirs = {}
    for name in sys.modules.keys() - known:
        top, place = name.partition(".")[0], vars(sys.modules[name]).get("__file__")
        homes = [home for folder in folders for home in (folder / top, folder / f"{top}.py")]
        own = any(Path(place).is_relative_to(home) if place else home.is_dir() for home in homes)
        if _PREFIX in name or (own and top != "crackbench"):
            theirs[name] = sys.modules[name]
    return theirs


def _forget(modules: dict[str, ModuleType]) -> None:
    for name in modules:
        del sys.modules[name]
    for registry in (*vars(mmengine.registry).values(), *vars(mmseg.registry).values()):
        if isinstance(registry, mmengine.registry.Registry):
            parts = registry.module_dict
            for key in [key for key in parts if getattr(parts[key], "__module__", "") in modules]:
                del parts[key]
