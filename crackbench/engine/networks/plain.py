"""A researcher's own network and loss, loaded from their files."""

from collections.abc import Iterator, Mapping
from functools import partial
from inspect import isclass
from pathlib import Path
from typing import Any

import torch
from mmseg.registry import MODELS
from torch import Tensor, nn

from crackbench.config import GIVEN
from crackbench.engine.networks.losses import IGNORE, crack_logit
from crackbench.engine.user_code import load_file
from crackbench.errors import CrackbenchError, describe_in, did_you_mean
from crackbench.inference.foreign import INSTANCES_FIX, is_map

SURE = 20.0  # log-odds
ANSWERS = ("out", "logits", "fused")  # as torchvision, transformers and HED name it
_RESHAPING = (
    *("View", "UnsafeView", "Reshape", "Squeeze", "Unsqueeze", "Permute", "Transpose"),
    *("Slice", "Select", "Upsample", "ToCopy", "Clone", "Alias"),
)


class PlainNetwork(nn.Module):
    """Stands in a config as the backbone, before a ``LogitsHead``.

    Args:
        source: ``FILE.py:NAME``, where the name is a class or a function that makes the network.
        answer: Which of several outputs is the prediction: a key, or a place from 0.
        arguments: Passed to the class.
    """

    def __init__(self, source: str, answer: str | int | None = None, **arguments: Any) -> None:
        super().__init__()
        self.source, self.answer = source, answer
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

    def forward(self, image: Tensor) -> tuple[Tensor, ...]:
        """Return the side outputs and then the answer, each logits of N × 1 or 2 × H × W."""
        returned = self.network(image)
        outputs = dict(named_tensors(returned))
        maps = {name: _with_channels(each, image) for name, each in outputs.items()}
        maps = {name: each for name, each in maps.items() if each.ndim == 4 and each.shape[1] <= 2}
        # One score for the whole photo, as from a classifying head, is no map.
        maps = {name: each for name, each in maps.items() if each.shape[-1] > 1}
        if not maps:
            got = ", ".join(str(tuple(each.shape)) for each in outputs.values())
            raise CrackbenchError(
                f"{self.source} returned {got or type(returned).__name__}. Make it return logits "
                "of shape N × 1 × H × W, or N × 2 × H × W with the crack second."
                + f"\n{INSTANCES_FIX}"
                * (len(outputs) > 1)
            )
        if any(map(_ends_in_probabilities, maps.values())):
            raise CrackbenchError(
                f"{self.source} ends in a sigmoid or a softmax, which the loss would apply again. "
                "Remove it, so that the network returns logits."
            )
        answer = maps.pop(self._answer_among(list(maps), outputs))
        return (*maps.values(), answer)

    def _answer_among(self, maps: list[str], outputs: dict[str, Tensor]) -> str:
        # Many networks return their side outputs only while they train.
        if len(outputs) == 1:
            return maps[0]
        if self.answer is None:
            named = [name for name in ANSWERS if name in maps]
            if len(named) == 1 or len(maps) == 1 or self.training:
                return (named or maps)[0]
        else:
            asked, names = str(self.answer), list(outputs)
            places = {str(n): names[n] for n in range(-len(names), len(names))}
            if (name := asked if asked in outputs else places.get(asked, "")) in maps:
                return name
        found = ", ".join(f"{name} {tuple(each.shape)}" for name, each in outputs.items())
        raise CrackbenchError(
            f"{self.source} has the outputs {found}. Name the logits that are its answer with "
            f"--output {maps[-1]}, or another key or index from 0. That sets model.backbone.answer."
            "\nThe others are trained as side outputs."
        )


class FileLoss(nn.Module):
    """Calls a loss as ``loss(logits, target)``, in whichever of the two usual forms it takes.

    Those are logits and a float target, both N × 1 × H × W; and logits of N × 2 × H × W with an
    integer target of N × H × W.

    Args:
        source: ``FILE.py:NAME``: a class, or a function of the logits and the target.
        loss_weight: The factor on it.
        arguments: Passed to the class, or to each call of the function.
    """

    loss_name = "loss_custom"

    def __init__(self, source: str, loss_weight: float = 1.0, **arguments: Any) -> None:
        super().__init__()
        self.source, self.loss_weight = source, loss_weight
        file, _, name = source.rpartition(":")
        found = _load(Path(file), name)
        try:
            make: Any = found if isclass(getattr(found, "func", found)) else partial(partial, found)
            self.loss = make(**arguments)
        except Exception as error:
            raise CrackbenchError(
                f"{source} could not be built: {describe_in(error, Path(file))}.\n"
                "Give it arguments with --set custom_loss.NAME=VALUE."
            ) from error
        faults = []
        for self.classes in (1, 2):
            try:
                self._try()
                return
            except Exception as error:
                faults.append(describe_in(error, Path(file)))
        raise CrackbenchError(
            f"The loss {source} does not work as loss(logits, target). With both N × 1 × H × W: "
            f"{faults[0]}. With N × 2 × H × W and integers of N × H × W: {faults[1]}.\n"
            "Make it take one of these, and return one number."
        )

    def _try(self) -> None:
        """Check that a right answer costs less than a wrong one. A wrong form can give 0 always."""
        label = torch.zeros(2, 64, 64, dtype=torch.long)
        label[:, 28:34] = 1
        right = (4.0 * label[:, None] - 2).requires_grad_()
        with torch.enable_grad():
            good, bad = self(right, label), self(-right, label)
        if not (good.requires_grad and good < bad):
            raise ValueError("it is not lower for a right answer, or has no gradient")

    def forward(
        self, logits: Tensor, label: Tensor, ignore_index: int = IGNORE, **_: Any
    ) -> Tensor:
        """Return the loss. Pixels that do not count are shown to it as sure background."""
        logit, crack = crack_logit(logits).masked_fill(label == ignore_index, -SURE), label == 1
        with torch.autocast(logit.device.type, enabled=False):  # under it, BCELoss is refused
            if self.classes == 1:
                value = self.loss(logit[:, None], crack[:, None].float())
            else:
                value = self.loss(torch.stack([-logit / 2, logit / 2], 1), crack.long())
        loss: Tensor = self.loss_weight * value.mean()
        return loss


def named_tensors(outputs: Any, name: str = "") -> Iterator[tuple[str, Tensor]]:
    """Yield the tensors in what a network returned, each with its keys or places, dotted."""
    if isinstance(outputs, Tensor):
        yield name or "0", outputs
    elif isinstance(outputs, Mapping | list | tuple):
        keys = getattr(outputs, "_fields", range(len(outputs)))
        parts = outputs.items() if isinstance(outputs, Mapping) else zip(keys, outputs, strict=True)
        for key, part in parts:
            yield from named_tensors(part, f"{name}.{key}" if name else str(key))


def _with_channels(output: Tensor, image: Tensor) -> Tensor:
    """Give N × H × W its axis of channels. Embeddings have three axes too, of other sizes."""
    if output.ndim != 3:
        return output
    size, photo = ([int(side) for side in each.shape[-2:]] for each in (output, image))
    return output[:, None] if is_map(size, photo) else output


def _load(file: Path, name: str) -> Any:
    if given := GIVEN.get(f"{file}:{name}"):
        return given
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


for _part in (PlainNetwork, FileLoss):
    MODELS.register_module(module=_part)
