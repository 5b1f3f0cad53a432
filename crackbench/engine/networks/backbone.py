"""Any timm network as a backbone, tapped at named layers."""

from collections.abc import Sequence
from typing import Any

import timm
from mmseg.registry import MODELS
from timm.models import create_feature_extractor
from torch import Tensor, nn

from crackbench.errors import CrackbenchError, describe


def timm_model(name: str, pretrained: bool, weights: str | None, key: str, **options: Any) -> Any:
    """Return one of timm's networks, for the part of a config at a dotted key."""
    if not timm.is_model(name):
        raise ValueError(f"timm has no model named {name}")
    if weights is not None:
        if not weights.endswith(".safetensors"):
            raise ValueError(f"{weights} is not a safetensors file")
        options["pretrained_cfg_overlay"] = {"file": weights}
    try:
        return timm.create_model(name, pretrained=pretrained, **options)
    except TypeError:
        raise
    except Exception as error:
        if not pretrained:
            raise
        raise CrackbenchError(
            f"The pretrained weights of {name} could not be loaded from "
            f"{weights or 'huggingface.co'} ({describe(error)}).\n"
            f"Check the connection, or copy model.safetensors from huggingface.co/timm/"
            f"{name} and name it with --set {key}.weights=FILE.\n"
            f"To start from random weights, say so: --set {key}.pretrained=False."
        ) from error


class TimmBackbone(nn.Module):
    """Hands on the outputs of the layers named in ``taps``; later layers are dropped.

    Args:
        model_name: A timm name, such as ``mobilenetv2_100.ra_in1k``.
        taps: Layers, by their names in timm.
        with_image: Whether the input comes first among the outputs, for a neck that needs it.
        pretrained: Whether to start from timm's ImageNet weights.
        weights: A local safetensors file of those weights, for a machine with no network.
        options: Passed to ``timm.create_model``, such as ``output_stride``.
    """

    def __init__(
        self,
        model_name: str,
        taps: Sequence[str],
        with_image: bool = False,
        pretrained: bool = True,
        weights: str | None = None,
        **options: Any,
    ) -> None:
        super().__init__()
        network = timm_model(model_name, pretrained, weights, "model.backbone", **options)
        self.with_image = with_image
        self.taps = list(taps)
        try:
            self.layers = create_feature_extractor(network, self.taps)
        except ValueError as error:
            stages = ", ".join(
                "{module} (stride {reduction}, {num_chs} channels)".format(**stage)
                for stage in getattr(network, "feature_info", ())
            )
            raise CrackbenchError(
                f"{model_name} lacks one of the layers {', '.join(self.taps)}. "
                f"Set model.backbone.taps. Its stages end at: {stages or 'none that timm lists'}."
            ) from error

    def forward(self, image: Tensor) -> tuple[Tensor, ...]:
        """Return the tapped features, in the order of ``taps``."""
        tapped = self.layers(image)
        features = tuple(tapped[name] for name in self.taps)
        return (image, *features) if self.with_image else features


MODELS.register_module(module=TimmBackbone)
