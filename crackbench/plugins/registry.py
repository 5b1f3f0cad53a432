"""Everything that the installed plugins offer, by name."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from contextlib import redirect_stdout
from functools import cache, cached_property
from importlib import import_module
from importlib.metadata import entry_points
from inspect import isroutine
from pathlib import Path

import pluggy

from crackbench.augment.augmentation import Augmentation
from crackbench.data.public_sets import PublicSet
from crackbench.errors import CrackbenchError, describe, did_you_mean
from crackbench.metrics import Metric
from crackbench.plugins import hooks
from crackbench.plugins.hook_checks import NAME as NAME
from crackbench.plugins.hook_checks import Record, check_records
from crackbench.plugins.model import Model
from crackbench.plugins.rule import Rule
from crackbench.progress import log

# By name, as any plugin is found, since the rules come from a package above this one.
BUILT_IN = ("crackbench.plugins.builtin", "crackbench.feedback.builtin_rules")
HOOKS = [name for name in vars(hooks) if name.startswith("crackbench_")]


class Registry:
    """The records of all plugins.

    A plugin that cannot be imported, or whose hook raises or returns nonsense, is named in a
    warning and left out. A duplicate name or a misspelt hook is an error, because going on could
    give a result other than the one that its author meant.

    Attributes:
        problems: The warnings given so far.
    """

    def __init__(self) -> None:
        self.problems: list[str] = []
        self._origins: dict[tuple[type, str], str] = {}
        self._packages: dict[str, str] = {}
        self._manager = pluggy.PluginManager("crackbench")
        self._manager.add_hookspecs(hooks)
        for module in BUILT_IN:
            self.register(import_module(module), "crackbench")
        for entry in sorted(entry_points(group="crackbench"), key=lambda entry: entry.value):
            package = entry.dist.name if entry.dist else entry.name
            try:
                with redirect_stdout(sys.stderr):  # a stray print would spoil --json
                    plugin = entry.load()
            except (Exception, SystemExit) as error:
                self._leave_out(package, f"importing {entry.value} raised {describe(error)}")
            else:
                self.register(plugin, package)

    def register(self, plugin: object, package: str) -> None:
        """Add a module of hooks, before any record has been asked for."""
        if not [name for name in dir(plugin) if self._is_hook(plugin, name, package)]:
            self._leave_out(package, "its entry point must name a module with a hook in it")
            return
        if self._manager.is_registered(plugin):
            return
        key = f"{package}:{len(self._packages)}"
        self._packages[key] = package
        try:
            self._manager.register(plugin, key)
        except pluggy.PluginValidationError as error:
            raise CrackbenchError(
                f"A hook of the plugin {package} takes arguments. Remove them: hooks have none."
            ) from error

    @cached_property
    def metrics(self) -> dict[str, Metric]:
        """The metrics."""
        return self._collect("crackbench_metrics", Metric)

    @cached_property
    def augmentations(self) -> dict[str, Augmentation]:
        """The augmentations."""
        return self._collect("crackbench_augmentations", Augmentation)

    @cached_property
    def models(self) -> dict[str, Model]:
        """The models."""
        return self._collect("crackbench_models", Model)

    @cached_property
    def weights(self) -> dict[str, Path]:
        """The ONNX files of the trained weights that plugins bring, by ``MODEL.TAG``."""
        files = (Path(file) for model in self.models.values() for file in model.weights)
        return {file.stem: file for file in files}

    @cached_property
    def datasets(self) -> dict[str, PublicSet]:
        """The datasets that can be downloaded."""
        return self._collect("crackbench_datasets", PublicSet)

    @cached_property
    def rules(self) -> dict[str, Rule]:
        """The feedback rules."""
        return self._collect("crackbench_rules", Rule)

    def origin(self, record: Metric | Augmentation | Model | PublicSet | Rule) -> str:
        """Return the package that a record came from."""
        return self._origins.get((type(record), record.name), "your code")

    def pick_metrics(self, names: Iterable[str] | None = None) -> list[Metric]:
        """Return the named metrics, or else those that are measured by default."""
        if names is None:
            return [metric for metric in self.metrics.values() if metric.default]
        return [pick(self.metrics, name, "metric") for name in dict.fromkeys(names)]

    def _is_hook(self, plugin: object, name: str, package: str) -> bool:
        """Return whether an attribute is a hook, and refuse one that only looks like it."""
        options = self._manager.parse_hookimpl_opts(plugin, name)
        if options is None and not (
            name.startswith("crackbench_") and isroutine(getattr(plugin, name))
        ):
            return False
        hook = (options and options.get("specname")) or name
        if hook not in HOOKS:
            raise CrackbenchError(
                f"The plugin {package} implements {hook}, which is not a hook. "
                + did_you_mean(hook, HOOKS)
            )
        if options is None:
            raise CrackbenchError(
                f"The plugin {package} defines {name}, but it would never be called. "
                "Decorate it with @crackbench.hookimpl."
            )
        return True

    def _collect(self, hook: str, kind: type[Record]) -> dict[str, Record]:
        records: dict[str, Record] = {}
        origins: dict[str, str] = {}
        # One at a time, so that a fault is laid at the right plugin's door.
        for implementation in getattr(self._manager.hook, hook).get_hookimpls():
            package = self._packages[implementation.plugin_name]
            try:
                with redirect_stdout(sys.stderr):
                    offered = check_records(implementation.function(), kind)
            except (Exception, SystemExit) as error:
                self._leave_out(package, f"its {hook} failed with {describe(error)}")
                continue
            for record in offered:
                if (folded := record.name.lower()) in origins:
                    raise CrackbenchError(
                        f"The {kind.__name__.lower()} {record.name} is registered by both "
                        f"{origins[folded]} and {package}. Rename one, or: pip uninstall {package}"
                    )
                records[record.name] = record
                origins[folded] = self._origins[type(record), record.name] = package
        return records

    def _leave_out(self, package: str, cause: str) -> None:
        cause = cause.removesuffix(".")
        problem = f"The plugin {package} is left out: {cause}. Fix it, or: pip uninstall {package}"
        self.problems.append(problem)
        log.warning(problem)


def pick(records: dict[str, Record], name: str, kind: str) -> Record:
    """Return the record of a name, or say which names there are."""
    if name not in records:
        raise CrackbenchError(f"No {kind} is named {name}. {did_you_mean(name, records)}")
    return records[name]


@cache
def registry() -> Registry:
    """Return this process's registry. Each worker process builds its own."""
    return Registry()
