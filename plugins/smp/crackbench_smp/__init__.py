"""Models from segmentation_models.pytorch. Every command imports this, so it imports no torch."""

from pathlib import Path

import crackbench

CONFIGS = Path(__file__).parent / "configs"
DECODERS = {"smp_fpn_r18": "FPN", "smp_unet_r18": "U-Net", "smp_unetplusplus_r18": "U-Net++"}


@crackbench.hookimpl
def crackbench_models() -> list[crackbench.Model]:
    """Offer the configs to crackbench, with the module that registers their network."""
    return [
        crackbench.Model(
            name,
            CONFIGS / f"{name}.py",
            modules=("crackbench_smp.network",),
            description=f"{decoder} on an ImageNet ResNet-18",
        )
        for name, decoder in DECODERS.items()
    ]
