"""A segmentor from its settings: new for training, or rebuilt from a stored run."""

import copy
import os
from collections.abc import Iterable
from importlib import import_module
from pathlib import Path
from typing import Any
from unittest.mock import patch

import mmseg.models  # noqa: F401  (registers mmsegmentation's parts)
from mmengine.config import ConfigDict
from mmengine.registry import DefaultScope
from mmseg.registry import MODELS
from safetensors import SafetensorError
from safetensors.torch import load_file

from crackbench.engine.config import Settings
from crackbench.engine.config.foreign import parts_of
from crackbench.engine.networks.plain import make_importable
from crackbench.errors import CrackbenchError, describe, did_you_mean
from crackbench.plugins.registry import registry
from crackbench.runs.files import read_json
from crackbench.runs.record import CONFIG, DAMAGE, WEIGHTS, Run, damaged

Segmentor = Any
"""An mmsegmentation segmentor, which has no type information."""


def build_model(settings: Settings, config: Path, *, fresh: bool = True) -> Segmentor:
    """Build a config's model.

    Args:
        settings: The resolved config.
        config: Its file, beside which ``custom_imports`` may lie.
        fresh: Whether to give it its starting weights. A resumed run has its own.
    """
    imports = settings["custom_imports"].get("imports", [])
    if imports:
        make_importable(Path.cwd())
        make_importable(config.parent)
    _import([imports] if isinstance(imports, str) else imports, f"{config}'s custom_imports")
    model = settings["model"] if fresh else _without_pretrained(settings["model"])
    _import_plugins_for(model)
    try:
        segmentor = _build(model)
    except CrackbenchError:
        raise
    except Exception as error:
        cause = f"{describe(error)}. Mend the config or its --set."
        if isinstance(error, KeyError) and (unknown := _unregistered(model)):
            cause = f"no part is named {unknown[0]}. {did_you_mean(unknown[0], MODELS.module_dict)}"
        raise CrackbenchError(f"The model of {config} cannot be built: {cause}") from error
    if fresh:
        _initialise(segmentor, model, config)
    return segmentor


def rebuild_model(run: Run) -> Segmentor:
    """Return a stored run's trained model. Nothing in the run is executed or imported."""
    if not (run.folder / CONFIG).exists():
        raise CrackbenchError(f"{run.folder} holds predictions and no model. Name a trained run.")
    try:
        model = _without_pretrained(read_json(run.folder / CONFIG)["model"])
        _import_plugins_for(model)
        # mmengine imports and calls whatever a dotted name or a scope points at.
        unsafe = _unregistered(model) + [
            str(value)
            for part in parts_of(model)
            for key, value in part.items()
            if key in ("_scope_", "norm_layer", "checkpoint_path") or value == "PlainNetwork"
        ]
        if unsafe:
            raise CrackbenchError(
                f"{run.folder} needs {unsafe[0]}, and a stored run is rebuilt only from registered "
                "parts, never by running code that it names.\n"
                "Install the plugin that registers the part, or use the run's model.onnx."
            )
        segmentor = _build(model)
        segmentor.load_state_dict(load_file(run.folder / WEIGHTS))
    except (*DAMAGE, SafetensorError, RuntimeError) as error:
        raise damaged(run.folder, error) from error
    return segmentor.eval()


def _build(model: Settings) -> Segmentor:
    with DefaultScope.overwrite_default_scope("mmseg"):
        return MODELS.build(ConfigDict(copy.deepcopy(model)))


def _initialise(segmentor: Segmentor, model: Settings, config: Path) -> None:
    keys, taken = _pretrained_keys(model, "model"), []

    def note(layer: Segmentor, offered: dict[str, Any], prefix: str, *_: Any) -> None:
        taken.append(any(prefix + name in offered for name, _ in layer.named_parameters("", False)))

    hooks = [layer.register_load_state_dict_pre_hook(note) for layer in segmentor.modules()]
    try:
        # mmengine would fall back to unpickling whatever a checkpoint holds.
        with (
            patch.dict(os.environ, TORCH_FORCE_WEIGHTS_ONLY_LOAD="1"),
            DefaultScope.overwrite_default_scope("mmseg"),
        ):
            segmentor.init_weights()
        if keys and not any(taken):  # mmengine only logs this, and keeps the random weights
            raise ValueError("none of its tensors is named as a layer of the model is")
    except Exception as error:
        places = [f"--set {key}=None" for key in keys]
        raise CrackbenchError(
            f"The starting weights of {config} could not be loaded ({describe(error)}).\n"
            "Name a local file of plain tensors, or use a TimmBackbone. "
            f"To start from random weights, say so: {' '.join(places)}"
        ) from error
    for hook in hooks:
        hook.remove()


def _pretrained_keys(node: Settings, prefix: str) -> list[str]:
    keys = []
    for key, value in node.items():
        loads = key == "init_cfg" and any(p.get("type") == "Pretrained" for p in parts_of(value))
        if loads or (key == "pretrained" and isinstance(value, str)):
            keys.append(f"{prefix}.{key}")
        elif isinstance(value, dict):
            keys += _pretrained_keys(value, f"{prefix}.{key}")
    return keys


def _without_pretrained(model: Settings) -> Settings:
    model = copy.deepcopy(model)
    for part in parts_of(model):
        part.pop("init_cfg", None)
        if str(part.get("type")).lower() == "timmbackbone" or part.get("pretrained") is True:
            part["pretrained"] = False
            part.pop("weights", None)
        elif "pretrained" in part and part["pretrained"] is not False:
            part["pretrained"] = None
    return model


def _unregistered(model: Settings) -> list[str]:
    known = {*MODELS.module_dict, *MODELS.parent.module_dict, "OHEMPixelSampler", "Pretrained"}
    return [
        str(part["type"]) for part in parts_of(model) if str(part.get("type", "BN")) not in known
    ]


def _import_plugins_for(model: Settings) -> None:
    """Import plugins' modules until every part is known. A broken one matters only if needed."""
    failure = None
    for record in registry().models.values():
        if record.modules and _unregistered(model):
            try:
                _import(record.modules, f"the plugin {registry().origin(record)}")
            except CrackbenchError as error:
                failure = error
    if failure and _unregistered(model):
        raise failure


def _import(modules: Iterable[str], owner: str) -> None:
    for module in modules:
        try:
            import_module(module)
        except (Exception, SystemExit) as error:
            raise CrackbenchError(
                f"The module {module}, named by {owner}, cannot be imported ({describe(error)}). "
                "Install or mend it."
            ) from error
