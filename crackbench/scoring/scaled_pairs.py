"""Pairs that know their photo's scale."""

import math
from dataclasses import replace

from crackbench.errors import CrackbenchError
from crackbench.inference import PostProcessing
from crackbench.metrics import Pair
from crackbench.scoring.cases import Case, read_pair


def check_scale(mm_per_px: float | None) -> None:
    """Refuse a scale that is no length."""
    if mm_per_px is not None and not 0 < mm_per_px < math.inf:
        raise CrackbenchError(
            f"The scale is {mm_per_px} mm per px. Give the size of a pixel, such as 0.08."
        )


def read_scaled_pair(case: Case, post_processing: PostProcessing, mm_per_px: float | None) -> Pair:
    """Read a case and return its pair, with the scale if there is one."""
    pair = read_pair(case, post_processing)
    return pair if mm_per_px is None else replace(pair, mm_per_px=mm_per_px)
