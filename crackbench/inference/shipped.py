"""The trained weights that come with the package, named ``CONFIG.TAG`` as timm names its own."""

from dataclasses import dataclass
from pathlib import Path

from crackbench.errors import CrackbenchError

FOLDER = Path(__file__).resolve().parents[1] / "weights"
DEFAULT = "hairline"


@dataclass(frozen=True)
class Shipped:
    """Trained weights for one of the zoo's configs."""

    config: str
    tag: str

    @property
    def name(self) -> str:
        """What users call it."""
        return f"{self.config}.{self.tag}"

    @property
    def file(self) -> Path:
        """Its ONNX file."""
        return FOLDER / f"{self.name}.onnx"

    @property
    def ancestry(self) -> Path:
        """The record of the sets that it has learned from, and of its settings."""
        return FOLDER / f"{self.name}.json"

    @property
    def seen(self) -> Path:
        """The hashes of its training photos, which all weights of a tag share."""
        return FOLDER / f"{self.tag}.seen.json"


_BASE, _TINY = Shipped("hairline_base", "open"), Shipped("hairline_tiny", "open")
SHIPPED = {DEFAULT: _BASE} | {
    each.name: each for each in (_BASE, _TINY, Shipped("mobile_d_v5", "open"))
}
WITHDRAWN = {"hairline-open": DEFAULT}
"""Weights that stored runs and surveys may name, and what takes their place."""


def check_run_name(name: str) -> None:
    """Refuse a name for a run that is empty, or that means shipped weights."""
    if not name.strip():
        raise CrackbenchError("The name is empty. Give one, as in --name my_model.")
    if name in SHIPPED:
        raise CrackbenchError(
            f"A run cannot be named {name}, which always means the shipped weights. "
            "Give another name with --name."
        )
