"""Stand-ins for layers whose own code would fix the input's size in a traced graph."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from mmseg.models.utils import Upsample
from torch import Tensor, nn
from torch.nn.functional import adaptive_avg_pool2d, linear
from torch.overrides import TorchFunctionMode


class _Attention(nn.Module):
    """``nn.MultiheadAttention`` with no mask, on the same weights."""

    def __init__(self, attention: nn.MultiheadAttention) -> None:
        super().__init__()
        self.attention = attention

    def forward(
        self, query: Tensor, key: Tensor, value: Tensor, **options: Any
    ) -> tuple[Tensor, None]:
        own = self.attention
        if any(isinstance(option, Tensor) for option in options.values()):
            return own(query=query, key=key, value=value, **options)[0], None
        biases = [None] * 3 if own.in_proj_bias is None else own.in_proj_bias.chunk(3)
        heads = []
        for tokens, weight, bias in zip(
            (query, key, value), own.in_proj_weight.chunk(3), biases, strict=True
        ):
            projected = linear(tokens if own.batch_first else tokens.transpose(0, 1), weight, bias)
            heads.append(
                projected.reshape(
                    tokens.shape[0 if own.batch_first else 1], -1, own.num_heads, own.head_dim
                ).transpose(1, 2)
            )
        shares = (heads[0] @ heads[1].transpose(2, 3) * own.head_dim**-0.5).softmax(-1)
        mixed = own.out_proj((shares @ heads[2]).transpose(1, 2).flatten(2))
        return mixed if own.batch_first else mixed.transpose(0, 1), None


def _adaptive_average(input: Tensor, output_size: Any) -> Tensor:
    """Pool by two matrix products, since ONNX has no pool whose windows follow the input."""
    bins = (output_size,) * 2 if isinstance(output_size, int) else tuple(output_size)
    if bins == (1, 1):
        return input.mean((-2, -1), keepdim=True)

    def shares(side: int, count: int) -> Tensor:
        pixel, cell = torch.arange(side)[:, None], torch.arange(count)
        inside = (((pixel + 1) * count > cell * side) & (pixel * count < (cell + 1) * side)).float()
        return inside / inside.sum(0)

    return shares(input.shape[-2], bins[0]).T @ input @ shares(input.shape[-1], bins[1])


class _TraceablePooling(TorchFunctionMode):
    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        return (_adaptive_average if func is adaptive_avg_pool2d else func)(*args, **kwargs or {})


@contextmanager
def traceable(model: nn.Module) -> Iterator[None]:
    """Swap such layers in a copy of a model. The export is checked against the model itself."""
    for parent in list(model.modules()):
        for name, layer in parent.named_children():
            if isinstance(layer, Upsample) and not layer.size:
                stand_in = nn.Upsample(None, layer.scale_factor, layer.mode, layer.align_corners)
                setattr(parent, name, stand_in)
            # torch's own transformer layers reach into their attention's fields.
            elif type(layer) is nn.MultiheadAttention and not type(parent).__module__.startswith(
                "torch."
            ):
                setattr(parent, name, _Attention(layer))
    with _TraceablePooling():
        yield
