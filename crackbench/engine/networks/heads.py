"""Decode heads."""

from collections.abc import Sequence
from typing import Any

from mmseg.models.decode_heads import LRASPPHead
from mmseg.models.decode_heads.decode_head import BaseDecodeHead
from mmseg.registry import MODELS
from torch import Tensor, nn


class LogitsHead(BaseDecodeHead):  # type: ignore[misc]
    """The loss alone, for a backbone that already ends in one or two channels of logits."""

    def __init__(self, loss_decode: Any, num_classes: int = 2) -> None:
        super().__init__(
            1, 1, num_classes=num_classes, loss_decode=loss_decode, dropout_ratio=0, init_cfg=None
        )
        del self.conv_seg

    def forward(self, inputs: Sequence[Tensor]) -> Tensor:
        """Return the logits of background and crack."""
        logits = inputs[-1]
        if logits.shape[1] == 2:
            return logits
        # Two classes always: a softmax over one channel would make every loss zero.
        both: Tensor = nn.functional.pad(logits, (0, 0, 0, 0, 1, 0))
        return both


class GlobalLRASPPHead(LRASPPHead):  # type: ignore[misc]
    """LR-ASPP pooled over the whole input. Its own 49×49 window does not fit a 256 px crop."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self.image_pool[0] = nn.AdaptiveAvgPool2d(1)


for _head in (LogitsHead, GlobalLRASPPHead):
    MODELS.register_module(module=_head)
