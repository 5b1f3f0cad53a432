"""The record that describes a model."""

from dataclasses import KW_ONLY, dataclass
from pathlib import Path


@dataclass(frozen=True)
class Model:
    """A named config that ``crackbench run`` can train.

    >>> tiny = Model("tiny", Path("my_plugin/tiny.py"), modules=("my_plugin.network",))

    Attributes:
        name: What ``run`` takes in place of a path.
        config: The config file.
        modules: Modules that register the config's parts with mmsegmentation. They are named as
            strings, so that listing and scoring never import torch.
        weights: Trained weights, as files ``NAME.TAG.onnx`` that ``crackbench export`` wrote.
            Commands take them as ``NAME.TAG``.
        terms: The licence of those weights.
        description: One line for ``crackbench plugins``.
    """

    name: str
    config: Path
    _: KW_ONLY
    modules: tuple[str, ...] = ()
    weights: tuple[Path, ...] = ()
    terms: str = ""
    description: str = ""
