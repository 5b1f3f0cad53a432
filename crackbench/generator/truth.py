"""What is known exactly about a generated crack. Pixel centres lie at whole x and y."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from crackbench.arrays import Floats


@dataclass(frozen=True)
class TrueTip:
    """The apex of a free end, and the radius of the half circle that closes it, in px."""

    x: float
    y: float
    radius: float


@dataclass(frozen=True)
class TrueBranch:
    """One run of a crack.

    Attributes:
        centreline: N × 2, x and y, midway between the edges and about a pixel apart.
        widths: The distance between the edges at each of those points, in px.
    """

    centreline: Floats
    widths: Floats


@dataclass(frozen=True)
class TrueCrack:
    """One connected piece of the mask: its trunk, then the branches that leave it."""

    branches: tuple[TrueBranch, ...]
    tips: tuple[TrueTip, ...]

    def to_json(self) -> dict[str, Any]:
        """Return the crack as lists and numbers, to a hundredth of a pixel."""
        return {
            "branches": [
                {key: np.round(values, 2).tolist() for key, values in asdict(branch).items()}
                for branch in self.branches
            ],
            "tips": [
                {key: round(value, 2) for key, value in asdict(tip).items()} for tip in self.tips
            ],
        }
