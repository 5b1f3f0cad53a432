"""A mask's skeleton, widths and tips."""

from crackbench.geometry.centreline import Centreline, Ends
from crackbench.geometry.crack_mask import CrackMask, Tip

__all__ = ["Centreline", "CrackMask", "Ends", "Tip"]
