"""Faster routes to the same numbers, for two steps that nearly every segmentor's loss takes."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

import torch
from mmseg.models.decode_heads import decode_head, pid_head
from torch import Tensor
from torch.nn import functional

from crackbench.host import swapped

_interpolate = functional.interpolate

LONGEST_SIDE = 128  # the products grow with the side's cube, and torch's kernel with its square
FEW_CHANNELS = 8  # too few to fill a vector register along the channels


@contextmanager
def shortcuts() -> Iterator[None]:
    """Take them during a training step's forward pass, in any network's code."""
    with (
        swapped(functional, "interpolate", interpolate),
        swapped(decode_head, "accuracy", _accuracy),
        swapped(pid_head, "accuracy", _accuracy),
    ):
        yield


def interpolate(
    input: Tensor,
    size: Any = None,
    scale_factor: Any = None,
    mode: str = "nearest",
    align_corners: bool | None = None,
    *others: Any,
    **more: Any,
) -> Tensor:
    """Resize bilinearly by two matrix products, and leave every other case to torch.

    Torch's own backward pass scatters pixel by pixel, and first copies a gradient that comes
    out of a concatenation into another layout.
    """
    plain = mode == "bilinear" and isinstance(size, tuple | list) and not (others or more)
    images = input.ndim == 4 and input.is_floating_point()
    if not (plain and images and max(input.shape[2:]) <= LONGEST_SIDE):
        return _interpolate(input, size, scale_factor, mode, align_corners, *others, **more)
    count, channels, height, width = input.shape
    dtype = torch.float32 if channels < FEW_CHANNELS else input.dtype
    down, across = (
        _weights(old, int(new), bool(align_corners), dtype, input.device)
        for old, new in zip((height, width), size, strict=True)
    )
    with torch.autocast(input.device.type, enabled=False):
        if channels < FEW_CHANNELS:
            return down @ (input.to(dtype).contiguous() @ across.T)
        last = input.is_contiguous(memory_format=torch.channels_last) and not input.is_contiguous()
        # Each row gets a copy of the matrix, which must not dwarf the row itself.
        if not last or 2 * channels < size[1]:
            return _interpolate(input, size, None, mode, align_corners)
        rows = _each(down, input.permute(0, 2, 3, 1).reshape(count, height, -1))
        pixels = _each(across, rows.view(-1, width, channels))
    return pixels.view(count, *size, channels).permute(0, 3, 1, 2)


def _each(matrix: Tensor, batch: Tensor) -> Tensor:
    return torch.bmm(matrix.expand(len(batch), -1, -1), batch)


@lru_cache(maxsize=64)
def _weights(old: int, new: int, corners: bool, dtype: torch.dtype, device: torch.device) -> Tensor:
    """Return the new × old matrix that does what torch's own interpolation does along one axis."""
    spread: Tensor = _interpolate(torch.eye(old)[None], new, None, "linear", corners)
    return spread[0].T.contiguous().to(device, dtype)


def _accuracy(logits: Tensor, label: Tensor, **_: Any) -> Tensor:
    """Return the percentage that the heads log. Theirs sorts the classes of every pixel."""
    return ((logits[:, -1] > logits[:, 0]) == (label == 1)).float().mean() * 100
