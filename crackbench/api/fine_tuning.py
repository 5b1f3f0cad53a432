"""``crackbench run --from``: what a job takes from the model that it starts from."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from crackbench.api.configs import find_config, read_settings
from crackbench.api.models import locate_model
from crackbench.config import Settings
from crackbench.errors import CrackbenchError
from crackbench.inference import DEFAULT, SHIPPED, Shipped
from crackbench.io.files import name_list
from crackbench.plugins import BUNDLED
from crackbench.plugins.registry import registry
from crackbench.runs import Ancestor, Run, exported_ancestor, shipped_ancestor

FINE_TUNING = BUNDLED / "configs" / "fine_tuning.py"
INHERITED = ("model", "crop_size", "close_ups")


def find_start(model: str | Path, runs: str | Path) -> str:
    """Return a model as the setting ``start_from`` names it: a name, or a run's folder."""
    source = locate_model(model, runs)
    if isinstance(source, Shipped):
        return source.name
    if isinstance(source, Path):
        if source == registry().weights.get(str(model)):
            return str(model)
        raise CrackbenchError(
            f"{model} is a file, and training cannot continue from an exported model. "
            "Give --from a run's folder or name, or one of "
            f"{name_list([*SHIPPED, *registry().weights])}."
        )
    source.metadata()  # refuses a run that has no model
    folder = source.folder.resolve()
    near = folder.is_relative_to(here := Path.cwd().resolve()) and folder.parent != here
    return (folder.relative_to(here) if near else folder).as_posix()


def fine_tuning_recipe(start: str, overrides: Mapping[str, Any]) -> tuple[str, Path, Settings]:
    """Return the name, config and settings of a job that names no model but its start."""
    if shipped := SHIPPED.get(start):
        name = DEFAULT if shipped == SHIPPED[DEFAULT] else shipped.config
        parent = read_settings(find_config(shipped.config)[1])
    elif start in registry().weights:
        name, config = find_config(start.rpartition(".")[0])
        parent = read_settings(config)
    else:
        from crackbench.engine import check_can_rebuild

        run = Run.read(Path(start))
        name, parent = run.name.removesuffix("-tuned"), run.read_settings()
        check_can_rebuild(run)
    inherited = {key: parent[key] for key in INHERITED if key in parent}
    return f"{name}-tuned", FINE_TUNING, read_settings(FINE_TUNING, overrides, inherited)


def ancestor_at(start: str) -> Ancestor:
    """Return what a job inherits from the model that its ``start_from`` names."""
    if shipped := SHIPPED.get(start):
        return shipped_ancestor(shipped)
    if file := registry().weights.get(start):
        return exported_ancestor(file) or Ancestor(start)
    return Run.read(Path(start)).as_ancestor()
