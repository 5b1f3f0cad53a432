"""Gradients of depthwise convolutions, by the fastest route that a CPU has.

oneDNN's forward pass is fast for all of them. For those that are dilated, strided or wider than
3 px, its backward pass falls back to reference code, which is slowest of all in bfloat16.
"""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import conv2d


class _Depthwise(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, inputs: Tensor, weight: Tensor, layer: nn.Conv2d) -> Tensor:
        context.save_for_backward(inputs, weight)
        context.layer = layer
        return _convolve(inputs, weight, layer)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, Tensor, None]:
        (inputs, weight), (gradient,), layer = context.saved_tensors, gradients, context.layer
        strided = layer.stride != (1, 1)
        to_inputs, to_weight, _ = torch.ops.aten.convolution_backward(
            grad_output=gradient.float(),
            input=inputs.float(),
            weight=weight.float(),
            bias_sizes=None,
            stride=layer.stride,
            padding=layer.padding,
            dilation=layer.dilation,
            transposed=False,
            output_padding=(0, 0),
            groups=layer.groups,
            output_mask=(strided, True, False),
        )
        if not strided:  # the same convolution, with its kernel turned round
            to_inputs = _convolve(gradient, weight.flip(2, 3), layer)
        return to_inputs.to(inputs.dtype), to_weight.to(weight.dtype), None


def _convolve(inputs: Tensor, weight: Tensor, layer: nn.Conv2d) -> Tensor:
    return conv2d(inputs, weight, None, layer.stride, layer.padding, layer.dilation, layer.groups)


class DepthwiseConv2d(nn.Conv2d):
    """The same layer, with the same weights, and another backward pass."""

    def forward(self, input: Tensor) -> Tensor:
        """Convolve."""
        if not (self.training and torch.is_grad_enabled()):
            return super().forward(input)
        dtype = torch.get_autocast_dtype("cpu") if torch.is_autocast_enabled("cpu") else input.dtype
        output: Tensor = _Depthwise.apply(input.to(dtype), self.weight.to(dtype), self)
        return output if self.bias is None else output + self.bias.to(dtype)[:, None, None]


def speed_up_depthwise(model: nn.Module) -> None:
    """Give a model's slow depthwise layers the faster backward pass, in place."""
    for layer in model.modules():
        if type(layer) is nn.Conv2d and 1 < layer.groups == layer.in_channels == layer.out_channels:
            spans = [(k - 1) * d for k, d in zip(layer.kernel_size, layer.dilation, strict=True)]
            centred = layer.padding_mode == "zeros" and [2 * p for p in layer.padding] == spans
            if centred and (max(spans) > 2 or layer.stride != (1, 1)):
                layer.__class__ = DepthwiseConv2d
