"""How fast a network's weights change, whatever its optimiser, rate and clipping."""

import torch
from torch import nn


class Movement:
    """Follows the kernels and matrices that learn. Biases start at 0, and so have no scale."""

    def __init__(self, model: nn.Module) -> None:
        self._weights = [w.detach() for w in model.parameters() if w.requires_grad and w.ndim > 1]
        self._before = [weight.clone() for weight in self._weights]

    def take(self) -> float:
        """Return the median tensor's change since the last call, as a share of its size."""
        shares = []
        for weight, before in zip(self._weights, self._before, strict=True):
            shares.append(torch.dist(weight, before) / before.norm().clamp(min=1e-12))
            before.copy_(weight)
        return float(torch.stack(shares).nan_to_num().median()) if shares else 0.0
