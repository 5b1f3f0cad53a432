"""A small network that looks everywhere, and a large one that it calls on where it must."""

import math
from collections.abc import Sequence
from typing import Any

import torch
from mmseg.models.segmentors import EncoderDecoder
from mmseg.registry import MODELS
from torch import Tensor, nn
from torch.nn import functional

from crackbench.engine.networks.decoder import UDecoder
from crackbench.engine.networks.transformer import PATCH_PX

SCOUT_CHANNELS = 32
NO_CRACK = -20.0  # log-odds


class ScoutedSegmentor(EncoderDecoder):  # type: ignore[misc]
    """Joins a transformer's features to the backbone's last two, at strides 8 and 16.

    A scout on those two learns where a crack could be. In prediction the transformer skips the
    windows that the scout clears, and they score 0.

    Args:
        transformer: The config of a ``WindowedTransformer``.
        scout_channels: Of the backbone's last two features.
        scout_threshold: The scout's score from which a window is looked at. With 0, all are.
        parts: Those of ``EncoderDecoder``.
    """

    def __init__(
        self,
        transformer: dict[str, Any],
        scout_channels: Sequence[int],
        scout_threshold: float,
        **parts: Any,
    ) -> None:
        super().__init__(**parts)
        if not 0 <= scout_threshold < 1:
            raise ValueError("scout_threshold must be at least 0, and under 1")
        self.scout_threshold = scout_threshold
        self.transformer = MODELS.build(transformer)
        self.scout = UDecoder(scout_channels, [SCOUT_CHANNELS] * 2, [1, 1])
        self.scout_head = nn.Conv2d(SCOUT_CHANNELS, 1, 3, padding=1)

    def loss(self, inputs: Tensor, data_samples: Any) -> dict[str, Tensor]:
        """Return the head's losses and the scout's."""
        features = self.backbone(inputs)
        decoded, _ = self._decode(inputs, features, None)
        crack = torch.stack([sample.gt_sem_seg.data for sample in data_samples]) == 1
        truth = functional.max_pool2d(crack.float(), PATCH_PX)
        missed = functional.binary_cross_entropy_with_logits(self._scout(features), truth)
        return {**self._decode_head_forward_train(decoded, data_samples), "loss_scout": missed}

    def extract_feat(self, inputs: Tensor) -> Sequence[Tensor]:
        """Return the decoded features, with every window looked at."""
        return self._decode(inputs, self.backbone(inputs), None)[0]

    def encode_decode(self, inputs: Tensor, batch_img_metas: list[dict[str, Any]]) -> Tensor:
        """Return the log-odds of crack."""
        features, wanted = self.backbone(inputs), None
        if self.scout_threshold:
            # With the cells beside each, so that a crack along a window's edge is seen whole.
            wanted = functional.max_pool2d(self._scout(features), 3, 1, 1)
            wanted = wanted - math.log(self.scout_threshold / (1 - self.scout_threshold))
        decoded, looked = self._decode(inputs, features, wanted)
        logits = self.decode_head.predict(decoded, batch_img_metas, self.test_cfg)
        looked = functional.interpolate(looked.float(), scale_factor=float(PATCH_PX))
        return torch.where(looked > 0, logits, NO_CRACK)

    def _scout(self, features: Sequence[Tensor]) -> Tensor:
        """Return the log-odds that each cell of 16 px holds some crack."""
        return functional.max_pool2d(self.scout_head(self.scout(features[-2:])[0]).float(), 2)

    def _decode(
        self, inputs: Tensor, features: Sequence[Tensor], wanted: Tensor | None
    ) -> tuple[Sequence[Tensor], Tensor]:
        *context, looked = self.transformer(inputs, wanted)
        joined = [torch.cat(pair, 1) for pair in zip(features[-2:], context, strict=True)]
        return self.neck([*features[:-2], *joined]), looked


MODELS.register_module(module=ScoutedSegmentor)
