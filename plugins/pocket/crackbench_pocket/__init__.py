"""A dataset that can be fetched, and a model that comes with trained weights."""

from pathlib import Path

import crackbench

HERE = Path(__file__).parent
REPOSITORY = "github.com/a-hwang/building-facade-segmentation"


@crackbench.hookimpl
def crackbench_datasets() -> list[crackbench.PublicSet]:
    """Offer a set of photos without cracks."""
    return [
        crackbench.PublicSet(
            "streets",
            f"https://{REPOSITORY}/archive/fdf532443d1c83547218bfbfce8fece3ab848c21.zip",
            credit=f"the authors of {REPOSITORY}",
            terms="CC BY 4.0, according to its Roboflow export",
            folders=(("valid", None),),
        )
    ]


@crackbench.hookimpl
def crackbench_models() -> list[crackbench.Model]:
    """Offer the model and its weights."""
    return [
        crackbench.Model(
            "pocket",
            HERE / "pocket.py",
            weights=(HERE / "pocket.generated.onnx",),
            terms="Apache-2.0",
            description="A U-Net of 4 to 16 channels",
        )
    ]
