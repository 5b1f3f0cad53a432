"""The labels that runs were scored against, each kept once under its fingerprint."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from crackbench.arrays import Mask
from crackbench.io.records import read_mask, write_mask


def mask_fingerprint(mask: Mask) -> str:
    """Return a name for a mask's pixels, however its file encoded them."""
    height, width = mask.shape
    return hashlib.sha256(f"{height}x{width}:".encode() + np.packbits(mask).tobytes()).hexdigest()[
        :32
    ]


def set_fingerprint(parts: Iterable[str]) -> str:
    """Return a name for a set of fingerprints, in whatever order they come."""
    return hashlib.sha256("\n".join(sorted(parts)).encode()).hexdigest()[:16]


class LabelStore:
    """The folder ``_labels`` beside the runs."""

    def __init__(self, runs: Path) -> None:
        self.folder = runs / "_labels"

    def add(self, mask: Mask) -> str:
        """Keep a label, and return its fingerprint."""
        fingerprint = mask_fingerprint(mask)
        if not (path := self.folder / f"{fingerprint}.png").exists():
            write_mask(path, mask)
        return fingerprint

    def read(self, fingerprint: str) -> Mask:
        """Return a label."""
        return read_mask(self.folder / f"{fingerprint}.png")
