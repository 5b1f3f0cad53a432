"""A photo's scores from several distances, since a network sees only a small window at a time."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from crackbench.arrays import Photo, ScoreMap

VIEWS = 3  # of a model with the setting close_ups: at full size, a half and a quarter
WIDE_PX = 11  # in the smallest of them: the least width of a wide gap


def fused_views(score: Callable[[Photo], ScoreMap], photo: Photo, views: int) -> ScoreMap:
    """Return the mean of a photo's scores over its views, each weighted by its resolution.

    Each view is half the size of the last. The full size shows hairlines and outlines, and the
    smaller views show what a dark line is part of. In a wide gap the larger views see only
    darkness, so there the geometric mean of the smallest and of one of half its size decides.
    """
    import cv2

    if views == 1:
        return score(photo)
    photos = [photo]
    for _ in range(views):
        half = [math.ceil(side / 2) for side in photos[-1].shape[1::-1]]
        photos.append(
            np.asarray(cv2.resize(photos[-1], half, interpolation=cv2.INTER_AREA), np.uint8)
        )
    *larger, smallest, check = map(score, photos)
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (WIDE_PX, WIDE_PX))
    agreed = np.sqrt(smallest * cv2.resize(check, smallest.shape[::-1]))
    gaps = cv2.morphologyEx(agreed, cv2.MORPH_OPEN, disc, borderValue=0)
    *weights, last = _weights(views)
    mean: Any = smallest * np.float32(last)
    for scores, weight in zip(larger[::-1], weights[::-1], strict=True):
        mean = cv2.scaleAdd(scores, weight, cv2.resize(mean, scores.shape[::-1]))
    return np.asarray(cv2.max(mean, cv2.resize(gaps, photo.shape[1::-1]), mean), np.float32)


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
