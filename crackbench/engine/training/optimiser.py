"""The optimiser's wrapper: mixed precision on any device, and MATLAB's clipping."""

import copy
import inspect
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

import torch
from mmengine.optim import OptimWrapper, build_optim_wrapper
from mmengine.registry import OPTIM_WRAPPERS, OPTIMIZERS
from torch import Tensor, nn

from crackbench.config import Settings
from crackbench.engine.runtime import Hardware
from crackbench.engine.runtime.shortcuts import shortcuts
from crackbench.engine.training.muon import ConvMuon
from crackbench.errors import CrackbenchError, describe


class MixedPrecisionWrapper(OptimWrapper):  # type: ignore[misc]
    """mmengine's own wrapper for mixed precision refuses a CPU.

    Args:
        gradient_threshold: The most that any one tensor's gradient norm may be. mmengine's
            ``clip_grad`` bounds the norm of all of them together, and can be given instead.
        settings: Those of ``OptimWrapper``.

    Attributes:
        clipped_share: Of the last step's gradients. It stays on the device, as reading it would
            make the host wait.
        gradient_norm: Theirs together before ``clip_grad``, if that bounds it. Likewise.
    """

    def __init__(self, gradient_threshold: float | None = None, **settings: Any) -> None:
        super().__init__(**settings)
        if gradient_threshold is not None and gradient_threshold <= 0:
            raise ValueError("gradient_threshold must be above 0, or None")
        self.gradient_threshold = gradient_threshold
        self.clipped_share = torch.zeros(())
        self.gradient_norm: Tensor | None = None
        _merge_equal_groups(self.optimizer)
        self.rates = [group["lr"] for group in self.optimizer.param_groups]
        self.use(Hardware(torch.device("cpu")))

    def use(self, hardware: Hardware) -> None:
        """Take the precision of the hardware. Only float16 needs its loss scaled."""
        self.hardware = hardware
        self.clipped_share = torch.zeros((), device=hardware.device)
        self.scaler = torch.GradScaler(
            hardware.device.type, enabled=hardware.dtype == torch.float16
        )

    def scale_rates(self, factor: float) -> None:
        """Set every group's rate to a multiple of its first."""
        for group, rate in zip(self.optimizer.param_groups, self.rates, strict=True):
            group["lr"] = rate * factor

    @contextmanager
    def optim_context(self, model: nn.Module) -> Iterator[None]:
        """Run the forward pass in mixed precision."""
        with super().optim_context(model), self.hardware.autocast(), shortcuts():
            yield

    def backward(self, loss: Tensor, **options: Any) -> None:
        """Take the gradients."""
        super().backward(self.scaler.scale(loss), **options)

    def step(self, **options: Any) -> None:
        """Clip the gradients and update the weights."""
        self.scaler.unscale_(self.optimizer)
        groups = self.optimizer.param_groups
        weights = [p for group in groups for p in group["params"] if p.grad is not None]
        if self.gradient_threshold is not None:
            gradients = [weight.grad for weight in weights]
            norms = torch.stack(torch._foreach_norm(gradients))
            factors = (self.gradient_threshold / norms).clamp(max=1)
            each = spread_over(gradients, factors) if self.hardware.is_gpu else factors.unbind()
            torch._foreach_mul_(gradients, each)
            self.clipped_share = (factors < 1).float().mean()
        if self.clip_grad_kwargs:
            self.gradient_norm = norm = self.clip_func(weights, **self.clip_grad_kwargs)
            if (bound := self.clip_grad_kwargs.get("max_norm")) and not self.gradient_threshold:
                self.clipped_share = (norm > bound).float()
        self.scaler.step(self.optimizer, **options)
        self.scaler.update()


OPTIM_WRAPPERS.register_module(module=MixedPrecisionWrapper)
OPTIMIZERS.register_module(module=ConvMuon)  # torch's own Muon takes matrices only


def build_optimiser(
    model: nn.Module, settings: Settings, hardware: Hardware
) -> MixedPrecisionWrapper:
    """Build a config's ``optim_wrapper``, with a fused optimiser where torch has one."""
    settings = copy.deepcopy(settings) | {"type": MixedPrecisionWrapper}
    try:
        kind = OPTIMIZERS.get(settings["optimizer"]["type"])
        real = not any(parameter.is_complex() for parameter in model.parameters())
        if kind and real and "fused" in inspect.signature(kind).parameters:
            settings["optimizer"].setdefault("fused", True)
        wrapper: MixedPrecisionWrapper = build_optim_wrapper(model, settings)
    except Exception as error:
        raise CrackbenchError(
            f"The config's optim_wrapper cannot be built: {describe(error)}. Fix it, or its --set."
        ) from error
    wrapper.use(hardware)
    return wrapper


def spread_over(tensors: Sequence[Tensor], factors: Tensor) -> tuple[Tensor, ...]:
    """Return each factor in its tensor's shape and layout. Only then is one kernel used for all."""
    sizes = tuple(each.numel() for each in tensors)
    flat = factors.repeat_interleave(_on_device(sizes, factors.device), output_size=sum(sizes))
    parts = zip(flat.split(sizes), tensors, strict=True)
    return tuple(part.as_strided(each.shape, each.stride()) for part, each in parts)


@lru_cache(4)
def _on_device(sizes: tuple[int, ...], device: torch.device) -> Tensor:
    return torch.tensor(sizes, device=device)


def _merge_equal_groups(optimizer: torch.optim.Optimizer) -> None:
    """mmengine gives each tensor a group of its own, which would undo a fused step."""
    merged: dict[str, dict[str, Any]] = {}
    for group in optimizer.param_groups:
        key = repr([group[name] for name in optimizer.defaults])
        merged.setdefault(key, {**group, "params": []})["params"] += group["params"]
    optimizer.param_groups = list(merged.values())
