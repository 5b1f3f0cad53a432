"""Any segmentation_models.pytorch network with a timm encoder, as a part of a config."""

import re
from typing import Any

import segmentation_models_pytorch as smp
import timm
from huggingface_hub import hf_hub_download
from mmseg.registry import MODELS
from safetensors import safe_open
from torch import Tensor, nn

import crackbench


class SmpNetwork(nn.Module):
    """Stands in a config as the backbone, before a ``LogitsHead``.

    Args:
        architecture: A name that ``smp.create_model`` takes, such as ``Unet``.
        encoder: ``tu-`` and a timm name, such as ``tu-resnet18.a1_in1k``.
        pretrained: Whether the encoder starts from ImageNet weights. It has no default, because
            crackbench reads it from the config and switches it off to rebuild a stored run.
        weights: A local safetensors file of those weights, for a machine with no network.
        options: Passed to ``smp.create_model``, such as ``decoder_attention_type``.
    """

    def __init__(
        self,
        architecture: str,
        encoder: str,
        pretrained: bool,
        weights: str | None = None,
        **options: Any,
    ) -> None:
        super().__init__()
        name = encoder.removeprefix("tu-")
        if name == encoder or not timm.is_model(name):
            raise crackbench.CrackbenchError(
                f"{encoder} is not a timm encoder. Write tu- and a name from timm.list_models(), "
                "as in --set model.backbone.encoder=tu-resnet50.a1_in1k."
            )
        if pretrained:
            options["pretrained_cfg_overlay"] = {"file": _safetensors_file(name, weights)}
        # smp loads weights for any value but None, False included.
        self.network = smp.create_model(architecture, encoder, pretrained or None, **options)

    def forward(self, image: Tensor) -> tuple[Tensor]:
        """Return the crack's logits, N × 1 × H × W."""
        return (self.network(image),)


def _safetensors_file(name: str, local: str | None) -> str:
    """Return the encoder's weights. Left to itself, timm would fall back to a pickle."""
    source = getattr(timm.get_pretrained_cfg(name), "hf_hub_id", None)
    random_start = "To start from random weights, say so: --set model.backbone.pretrained=False."
    if not (local or source):
        raise crackbench.CrackbenchError(f"timm has no weights for {name}. {random_start}")
    try:
        file = local or hf_hub_download(str(source), "model.safetensors")
        if not file.endswith(".safetensors"):  # timm picks its reader by the suffix
            raise ValueError("it is not a .safetensors file")
        with safe_open(file, "pt"):
            return file
    except Exception as error:
        cause = re.split(r"\.\s|\n", str(error).strip())[0] or type(error).__name__
        raise crackbench.CrackbenchError(
            f"The ImageNet weights of {name} could not be loaded from "
            f"{local or 'huggingface.co'} ({cause}).\n"
            f"Check the connection, or copy model.safetensors from huggingface.co/{source} "
            f"and name it with --set model.backbone.weights=FILE.\n{random_start}"
        ) from error


MODELS.register_module(module=SmpNetwork)
