"""Muon (Jordan et al., 2024) for convolutions, with the work on many tensors done at once.

It takes the steps of timm's ``Muon``, which orthogonalises one tensor at a time and so keeps a GPU
waiting for the next small operation.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

from crackbench.engine.runtime.devices import has_bfloat16

NEWTON_SCHULZ = (  # each iteration's quintic, from modded-nanogpt
    (4.0848, -6.8946, 2.9270),
    (3.9505, -6.3029, 2.6377),
    (3.7418, -5.5913, 2.3037),
    (2.8769, -3.1427, 1.2046),
    (2.8366, -3.0525, 1.2012),
)
ADAM_RMS = 0.2  # an update has Adam's usual size, so that both take one learning rate
SHORTEST_SIDE = 4
MOST_ASPECT = 128

Group = dict[str, Any]


class ConvMuon(torch.optim.Optimizer):
    """Muon for kernels and matrices. Biases, norms and depthwise kernels get AdamW.

    Args:
        momentum: Muon's.
        nesterov: Whether both look ahead.
        betas: AdamW's.
        use_fallback: Whether a group's matrices get AdamW too.
    """

    def __init__(
        self,
        params: Iterable[Tensor] | Iterable[Group],
        lr: float = 0.02,
        weight_decay: float = 0,
        momentum: float = 0.95,
        nesterov: bool = False,
        betas: tuple[float, float] = (0.9, 0.95),
        eps: float = 1e-7,
        use_fallback: bool = False,
    ) -> None:
        if min(lr, weight_decay, eps) < 0 or not all(0 <= m < 1 for m in (momentum, *betas)):
            raise ValueError("no setting may be negative, and momentum and betas must be under 1")
        shared = dict(lr=lr, weight_decay=weight_decay, nesterov=nesterov, eps=eps)
        super().__init__(
            params, dict(shared, momentum=momentum, betas=betas, use_fallback=use_fallback)
        )
        self._stacks: dict[tuple[int, ...], _Stack] = {}

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        """Update every weight that has a gradient."""
        alike: dict[object, list[tuple[Tensor, Tensor, Group]]] = defaultdict(list)
        for group in self.param_groups:
            matrices, others = list[Tensor](), defaultdict[int, list[Tensor]](list)
            if not (weights := [weight for weight in group["params"] if weight.grad is not None]):
                continue
            for weight in weights:
                if _is_matrix(weight) and not group["use_fallback"]:
                    matrices.append(weight)
                else:
                    state = self.state[weight]
                    state["step"] = int(state.get("step", 0)) + 1
                    others[state["step"]].append(weight)
            torch._foreach_mul_(weights, 1 - group["lr"] * group["weight_decay"])
            for step, same_age in others.items():
                self._adam(same_age, step, group)
            for weight, update in zip(matrices, self._momentum(matrices, group), strict=True):
                alike[stack_key(weight)].append((weight, update, group))
        for members in alike.values():
            self._orthogonal_step(*map(list, zip(*members, strict=True)))

    def _moments(self, weights: list[Tensor], name: str) -> list[Tensor]:
        for weight in weights:
            if name not in self.state[weight]:
                self.state[weight][name] = torch.zeros_like(weight)
        return [self.state[weight][name] for weight in weights]

    def _momentum(self, weights: list[Tensor], group: Group) -> Iterable[Tensor]:
        if not weights:
            return []
        gradients, means = _gradients(weights), self._moments(weights, "momentum_buffer")
        torch._foreach_lerp_(means, gradients, 1 - group["momentum"])
        if group["nesterov"]:
            return torch._foreach_lerp(gradients, means, group["momentum"])
        return means

    def _adam(self, weights: list[Tensor], step: int, group: Group) -> None:
        gradients, (first, second) = _gradients(weights), group["betas"]
        means, squares = self._moments(weights, "exp_avg"), self._moments(weights, "exp_avg_sq")
        torch._foreach_lerp_(means, gradients, 1 - first)
        torch._foreach_mul_(squares, second)
        torch._foreach_addcmul_(squares, gradients, gradients, 1 - second)
        if group["nesterov"]:
            means = list(torch._foreach_lerp(means, gradients, 1 - first))
        spreads = torch._foreach_sqrt(squares)
        torch._foreach_div_(spreads, (1 - second**step) ** 0.5)
        torch._foreach_add_(spreads, group["eps"])
        torch._foreach_addcdiv_(weights, means, spreads, -group["lr"] / (1 - first**step))

    def _orthogonal_step(
        self, weights: list[Tensor], updates: list[Tensor], groups: list[Group]
    ) -> None:
        if (key := tuple(map(id, weights))) not in self._stacks:
            self._stacks[key] = _Stack(weights)
        stack = self._stacks[key]
        torch._foreach_copy_(stack.places, updates)
        stack.matrices.copy_(_orthogonalised(stack.matrices, groups[0]["eps"]))
        for weight, update, group in zip(weights, stack.places, groups, strict=True):
            weight.add_(update, alpha=-group["lr"] * ADAM_RMS * _sides(weight)[1] ** 0.5)


class _Stack:
    """Room for matrices, each lying on its long side. Padding with zeros changes no result.

    Attributes:
        matrices: All of them.
        places: A view of each, in the shape of its weight.
    """

    def __init__(self, weights: list[Tensor]) -> None:
        rows, columns = map(max, zip(*map(_sides, weights), strict=True))
        self.matrices = weights[0].new_zeros(len(weights), rows, columns)
        self.places = []
        for room, weight in zip(self.matrices, weights, strict=True):
            short, long = _sides(weight)
            own = room[:short, :long] if len(weight) == short else room[:short, :long].mT
            self.places.append(own.unflatten(1, weight.shape[1:]))


def stack_key(weight: Tensor) -> object:
    """Return what the matrices of one stack share. A CPU would pay for any padding."""
    return _sides(weight) if weight.is_cpu else (_sides(weight)[0] - 1).bit_length()


def _orthogonalised(matrices: Tensor, eps: float) -> Tensor:
    # Emulated bfloat16 would take longer than all the rest of a step.
    x = matrices.bfloat16() if has_bfloat16(matrices.device) else matrices
    x = x / x.norm(dim=(1, 2), keepdim=True).clamp_(min=eps)
    for linear, cubic, quintic in NEWTON_SCHULZ:
        gram = torch.bmm(x, x.mT)
        x = torch.baddbmm(x, gram.baddbmm(gram, gram, beta=cubic, alpha=quintic), x, beta=linear)
    return x


def _sides(weight: Tensor) -> tuple[int, int]:
    """Return the short and the long side of a kernel, flattened to outputs × inputs."""
    outputs, inputs = len(weight), weight.numel() // len(weight)
    return min(outputs, inputs), max(outputs, inputs)


def _is_matrix(weight: Tensor) -> bool:
    if weight.ndim < 2 or 1 in weight.shape[:2]:
        return False
    short, long = _sides(weight)
    return short >= SHORTEST_SIDE and long <= MOST_ASPECT * short


def _gradients(weights: list[Tensor]) -> list[Tensor]:
    return [weight.grad for weight in weights if weight.grad is not None]
