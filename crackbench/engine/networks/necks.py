"""Mobile-D's decoder, as necks that a config chains or leaves out.

Each takes ``(image, early features, features)`` and returns the same with new last features.
"""

from collections.abc import Sequence
from typing import Any, TypeAlias

import torch
from mmseg.registry import MODELS
from torch import Tensor, nn

Features: TypeAlias = tuple[Tensor, Tensor, Tensor]


def _pointwise(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, 1, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )


def _separable(inputs: int, outputs: int, rate: int = 1) -> nn.Module:
    # As in MATLAB's DeepLabv3+, nothing stands between the two halves.
    depthwise = nn.Conv2d(inputs, inputs, 3, padding=rate, dilation=rate, groups=inputs, bias=False)
    return nn.Sequential(depthwise, _pointwise(inputs, outputs))


def _resize(features: Tensor, like: Tensor) -> Tensor:
    resized: Tensor = nn.functional.interpolate(features, size=like.shape[2:], mode="bilinear")
    return resized


class NeckChain(nn.Sequential):
    """Necks in the config's order, each told its input width. ``None`` leaves one out."""

    def __init__(self, in_channels: int, **necks: dict[str, Any] | None) -> None:
        super().__init__()
        for name, settings in necks.items():
            if settings is not None:
                neck = MODELS.build({**settings, "in_channels": in_channels})
                self.add_module(name, neck)
                in_channels = neck.out_channels


class SeparableASPP(nn.Module):
    """Separable branches at several rates, merged and brought to the early features' size."""

    def __init__(self, in_channels: int, channels: int, rates: Sequence[int]) -> None:
        super().__init__()
        self.out_channels = channels
        self.branches = nn.ModuleList(_separable(in_channels, channels, rate) for rate in rates)
        self.merge = _pointwise(channels * len(rates), channels)

    def forward(self, inputs: Features) -> Features:
        """Gather context at each rate."""
        image, early, features = inputs
        merged = self.merge(torch.cat([branch(features) for branch in self.branches], dim=1))
        return image, early, _resize(merged, early)


class BlockSkip(nn.Module):
    """The paper's first skip: an early block's expansion, narrowed, joins the features."""

    def __init__(self, in_channels: int, skip_channels: int, channels: int) -> None:
        super().__init__()
        self.out_channels = in_channels + channels
        self.narrow = _pointwise(skip_channels, channels)

    def forward(self, inputs: Features) -> Features:
        """Append the early features."""
        image, early, features = inputs
        return image, early, torch.cat([features, self.narrow(early)], dim=1)


class SeparableDecoder(nn.Module):
    """Two separable 3×3 convolutions."""

    def __init__(self, in_channels: int, channels: int) -> None:
        super().__init__()
        self.out_channels = channels
        self.convs = nn.Sequential(
            _separable(in_channels, channels), _separable(channels, channels)
        )

    def forward(self, inputs: Features) -> Features:
        """Refine the features."""
        image, early, features = inputs
        return image, early, self.convs(features)


class InputSkip(nn.Module):
    """The paper's second skip: the photo's colours are fused with the features at full size.

    A convolution over the two, concatenated, is the sum of one over each. The features' share
    commutes with up-sampling, so it is taken first, on a sixteenth of the pixels.
    """

    def __init__(self, in_channels: int, channels: int) -> None:
        super().__init__()
        self.out_channels = channels
        self.features = nn.Conv2d(in_channels, channels, 1, bias=False)
        self.colours = nn.Conv2d(3, channels, 3, padding=1, bias=False)
        self.activate = nn.Sequential(nn.BatchNorm2d(channels), nn.ReLU(inplace=True))

    def forward(self, inputs: Features) -> Features:
        """Fuse at the photo's size."""
        image, early, features = inputs
        fused = _resize(self.features(features), image) + self.colours(image)
        return image, early, self.activate(fused)


for _neck in (NeckChain, SeparableASPP, BlockSkip, SeparableDecoder, InputSkip):
    MODELS.register_module(module=_neck)
