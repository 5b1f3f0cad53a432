"""A new model's first weights. Learned ones are loaded without running code, or not at all."""

from pathlib import Path
from typing import Any

from mmengine.registry import DefaultScope
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import nn
from torch.nn.parameter import is_lazy

from crackbench.config import Settings, parts_of
from crackbench.engine.fitted_losses import is_of_loss
from crackbench.engine.networks.int8 import weights_in
from crackbench.errors import CrackbenchError, describe
from crackbench.host import environment
from crackbench.inference import SHIPPED
from crackbench.io.records import damaged
from crackbench.plugins.registry import registry
from crackbench.progress import log
from crackbench.runs import WEIGHTS

LEAST_SHARE = 0.5  # of the backbone; mmengine only logs what does not fit, and keeps it random


def initialise(segmentor: Any, model: Settings, config: Path) -> None:
    """Run mmengine's initialisation, and check that any checkpoint that it names took effect."""
    keys, loaded = _checkpoint_keys(model, "model"), set()

    def note(layer: nn.Module, offered: dict[str, Any], prefix: str, *_: Any) -> None:
        for name, weight in layer.named_parameters(recurse=False):
            if getattr(offered.get(prefix + name), "shape", None) == weight.shape:
                loaded.add(weight)

    hooks = [layer.register_load_state_dict_pre_hook(note) for layer in segmentor.modules()]
    try:
        # mmengine would fall back to unpickling whatever a checkpoint holds.
        with (
            environment(TORCH_FORCE_WEIGHTS_ONLY_LOAD="1"),
            DefaultScope.overwrite_default_scope("mmseg"),
        ):
            segmentor.init_weights()
        if keys:
            fitting = [weight in loaded for weight in segmentor.backbone.parameters()]
            share = f"{sum(fitting)} of the backbone's {len(fitting)} tensors"
            if sum(fitting) < LEAST_SHARE * len(fitting):
                raise ValueError(f"by name and shape, they fit only {share}")
            log.info(f"The starting weights fit {share}")
    except Exception as error:
        if not keys:
            raise
        raise CrackbenchError(
            f"The starting weights of {config} could not be loaded ({describe(error)}).\n"
            "Name a local file of plain tensors, or use a TimmBackbone. To start from random "
            f"weights, say so: {' '.join(f'--set {key}=None' for key in keys)}"
        ) from error
    for hook in hooks:
        hook.remove()


def take_weights(segmentor: Any, start: str, config: Path) -> None:
    """Give a model all its weights from trained weights by name, or from a run's folder."""
    try:
        file = SHIPPED[start].file if start in SHIPPED else registry().weights.get(start)
        weights = weights_in(file) if file else load_file(Path(start, WEIGHTS))
    except (OSError, SafetensorError) as error:
        raise damaged(Path(start), error) from error
    own = {name: each for name, each in segmentor.state_dict().items() if not is_of_loss(name)}
    learned = [name for name, tensor in own.items() if tensor.is_floating_point()]
    unfit = [
        name
        for name in learned
        if name not in weights or not (is_lazy(own[name]) or weights[name].shape == own[name].shape)
    ]
    if unfit:
        raise CrackbenchError(
            f"{start} is another network than that of {config}: {len(unfit)} of {len(learned)} "
            f"tensors do not fit, such as {unfit[0]}.\nGive --from alone, with no config."
        )
    segmentor.load_state_dict(weights, strict=False)


def _checkpoint_keys(node: Settings, prefix: str) -> list[str]:
    keys = []
    for key, value in node.items():
        loads = key == "init_cfg" and any(p.get("type") == "Pretrained" for p in parts_of(value))
        if loads or (key == "pretrained" and isinstance(value, str)):
            keys.append(f"{prefix}.{key}")
        elif isinstance(value, dict):
            keys += _checkpoint_keys(value, f"{prefix}.{key}")
    return keys
