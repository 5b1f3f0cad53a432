"""A researcher's own ``nn.Module``, loaded from its file."""

import sys
from collections.abc import Mapping
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from typing import Any

from mmseg.registry import MODELS
from torch import Tensor, nn

from crackbench.errors import CrackbenchError, describe_in, did_you_mean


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
        if type(logits.grad_fn).__name__.startswith(("Sigmoid", "Softmax")):
            raise CrackbenchError(
                f"{self.source} ends in a sigmoid or a softmax, which the loss would apply again. "
                "Remove it, so that the network returns logits."
            )
        return (logits,)


def _load(file: Path, name: str) -> Any:
    spec = spec_from_file_location(f"crackbench_network_{file.stem}", file)
    if spec is None or spec.loader is None or not file.is_file():
        raise CrackbenchError(f"{file} is not a Python file. Give one, as in --model mynet.py:Net.")
    module = sys.modules[spec.name] = module_from_spec(spec)
    make_importable(file.parent)
    try:
        spec.loader.exec_module(module)
    except (Exception, SystemExit) as error:
        raise CrackbenchError(
            f"{file} could not be imported: {describe_in(error, file)}. Mend the file."
        ) from error
    if not hasattr(module, name):
        own = [k for k, v in vars(module).items() if getattr(v, "__module__", "") == spec.name]
        raise CrackbenchError(f"{file} defines no {name}. {did_you_mean(name, own)}")
    return getattr(module, name)


def make_importable(folder: Path) -> None:
    """Let a user's file import its neighbours, as it could if it were run as a script."""
    if (entry := str(folder.resolve())) not in sys.path:
        sys.path.insert(0, entry)


MODELS.register_module(module=PlainNetwork)
