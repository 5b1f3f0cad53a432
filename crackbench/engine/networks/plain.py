"""A researcher's own ``nn.Module``, loaded from its file."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from mmseg.registry import MODELS
from torch import Tensor, nn

from crackbench.engine.user_code import load_file
from crackbench.errors import CrackbenchError, describe_in, did_you_mean

_RESHAPING = (
    *("View", "UnsafeView", "Reshape", "Squeeze", "Unsqueeze", "Permute", "Transpose"),
    *("Slice", "Select", "Upsample", "ToCopy", "Clone", "Alias"),
)


class PlainNetwork(nn.Module):
    """Stands in a config as the backbone, before a ``LogitsHead``.

    Args:
        source: ``FILE.py:NAME``, where the name is a class or a function that makes the network.
        arguments: Passed to it.
    """

    def __init__(self, source: str, **arguments: Any) -> None:
        super().__init__()
        self.source = source
        file, _, name = source.rpartition(":")
        make = _load(Path(file), name)
        try:
            self.network = make(**arguments)
        except Exception as error:
            raise CrackbenchError(
                f"{source} could not be built: {describe_in(error, Path(file))}.\n"
                "Give it arguments with --set model.backbone.NAME=VALUE."
            ) from error
        if not isinstance(self.network, nn.Module):
            raise CrackbenchError(f"{source} is not a torch.nn.Module. Name one that is.")
        if any(map(nn.parameter.is_lazy, self.network.parameters())):
            with torch.no_grad():  # lazy layers take their shapes from a first input
                self.network.eval()(torch.zeros(1, 3, 256, 256))

    def forward(self, image: Tensor) -> tuple[Tensor]:
        """Return the network's logits, N × 1 or 2 × H × W."""
        logits = self.network(image)
        # torchvision and transformers return dicts; deep supervision puts its main output first.
        if isinstance(logits, Mapping):
            logits = logits.get("out", logits.get("logits"))
        elif isinstance(logits, list | tuple) and logits:
            logits = logits[0]
        if isinstance(logits, Tensor) and logits.ndim == 3:
            logits = logits[:, None]
        if not (isinstance(logits, Tensor) and logits.ndim == 4 and logits.shape[1] in (1, 2)):
            got = tuple(logits.shape) if isinstance(logits, Tensor) else type(logits).__name__
            raise CrackbenchError(
                f"{self.source} returned {got}. Make it return logits of shape N × 1 × H × W, or "
                "N × 2 × H × W with the crack second."
            )
        if _ends_in_probabilities(logits):
            raise CrackbenchError(
                f"{self.source} ends in a sigmoid or a softmax, which the loss would apply again. "
                "Remove it, so that the network returns logits."
            )
        return (logits,)


def _load(file: Path, name: str) -> Any:
    module = load_file(file)
    if not hasattr(module, name):
        own = [
            k for k, v in vars(module).items() if getattr(v, "__module__", "") == module.__name__
        ]
        raise CrackbenchError(f"{file} defines no {name}. {did_you_mean(name, own)}")
    return getattr(module, name)


def _ends_in_probabilities(output: Tensor) -> bool:
    """Follow an output back through the steps that only reshape or resize it."""
    step = output.grad_fn
    while step is not None and step.name().startswith(_RESHAPING):
        step = step.next_functions[0][0]
    return step is not None and step.name().startswith(("Sigmoid", "Softmax"))


MODELS.register_module(module=PlainNetwork)
