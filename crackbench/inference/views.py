"""A photo's scores from several distances, since a network sees only a small window at a time."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from crackbench.arrays import Photo, ScoreMap

VIEWS = 3  # of a model with the setting close_ups: at full size, a half and a quarter


def fused_views(score: Callable[[Photo], ScoreMap], photo: Photo, views: int) -> ScoreMap:
    """Return the mean of a photo's scores over its views, each weighted by its resolution.

    Each view is half the size of the last. The full size shows hairlines and outlines, and the
    smaller views show wide gaps whole, and what a dark line is part of.
    """
    return _weighted_sum(score, photo, _weights(views)) if views > 1 else score(photo)


def with_views(record: Any) -> Any:
    """Return a stored run's or exported file's record, with ``views`` in place of ``close_ups``.

    Such a model's thresholds were chosen for a rule that gave the full size all the weight. They
    are scaled by its weight in the mean, so that the model still finds what it found.
    """
    match record:
        case {"tiling": {"close_ups": True} as tiling, "post_processing": dict() as chosen}:
            levels = {key: chosen[key] for key in ("threshold", "sure") if key in chosen}
            scaled = {key: round(level * _weights(VIEWS)[0], 4) for key, level in levels.items()}
            return record | {
                "tiling": tiling | {"views": VIEWS},
                "post_processing": chosen | scaled,
            }
    return record


def _weights(views: int) -> list[float]:
    resolutions = [0.5**view for view in range(views)]
    return [each / sum(resolutions) for each in resolutions]


def _weighted_sum(
    score: Callable[[Photo], ScoreMap], photo: Photo, weights: list[float]
) -> ScoreMap:
    import cv2

    if len(weights) == 1:
        return score(photo) * np.float32(weights[0])
    height, width = photo.shape[:2]
    half = math.ceil(width / 2), math.ceil(height / 2)
    smaller = np.asarray(cv2.resize(photo, half, interpolation=cv2.INTER_AREA), np.uint8)
    total = cv2.resize(_weighted_sum(score, smaller, weights[1:]), (width, height))
    return np.asarray(cv2.scaleAdd(score(photo), weights[0], total, total), np.float32)
