"""A model's grey scores as a picture of 8 bits, the form in which the field exchanges them."""

from pathlib import Path

import numpy as np
from PIL import Image

from crackbench.arrays import ScoreMap
from crackbench.io.photos import check_size, without_pillows_limit
from crackbench.io.records import damaged
from crackbench.io.writing import replacing


def write_scores(path: Path, scores: ScoreMap) -> None:
    """Write scores from 0 to 1 as a PNG from 0 to 255."""
    levels = np.rint(255 * np.nan_to_num(scores).clip(0, 1)).astype(np.uint8)
    with replacing(path, durable=False) as draft:
        Image.fromarray(levels).save(draft, "PNG", compress_level=3)


def read_scores(path: Path) -> ScoreMap:
    """Read what :func:`write_scores` wrote."""
    try:
        with without_pillows_limit(), Image.open(path, formats=["PNG"]) as image:
            check_size(path, *image.size)
            return np.asarray(image.convert("L"), np.float32) / np.float32(255)
    except (OSError, ValueError, SyntaxError) as error:
        raise damaged(path, error, "picture of scores") from error
