"""Percentile bootstrap intervals that resample source photos.

Tiles of one photo are not independent, so resampling tiles would give intervals that are too
narrow. A resample is a row of weights, one a photo: a mean is then a matrix product.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray

from crackbench.arrays import Floats
from crackbench.metrics import Metric
from crackbench.scoring.values import Column, MetricError, pool, reduce_rows

RESAMPLES = 1000
SEED = 0
TAIL = 0.025
MOST_WEIGHTS = 1 << 20  # held at a time, however large the set


class Statistic:
    """One metric's values, gathered by source photo."""

    def __init__(self, metric: Metric, values: Column, photo: NDArray[np.intp]) -> None:
        self.metric = metric
        self.rows = values.rows()
        self.photo = photo[values.defined()]
        self.images = np.bincount(self.photo, minlength=photo.max() + 1).astype(np.float64)
        self.sums = np.zeros((len(self.images), *self.rows.shape[1:]))
        np.add.at(self.sums, self.photo, self.rows)

    def resample(self, weights: Floats) -> Floats:
        """Return the figure under each row of weights that leaves it any image."""
        images = weights @ self.images
        if not images.all():
            weights, images = weights[images > 0], images[images > 0]
        if self.metric.reduce is None:
            return pool(self.metric, ((weights @ self.sums).T / images).T)
        repeats = (row[self.photo].astype(np.intp) for row in weights)
        figures = [reduce_rows(self.metric, self.rows.repeat(n, axis=0)) for n in repeats]
        return np.array(figures, dtype=np.float64)


def intervals(
    metrics: Sequence[Metric], values: Mapping[str, Column], sources: Sequence[str]
) -> dict[str, tuple[float, float]]:
    """Return the 95% interval of each metric that is defined on two or more source photos."""
    names, photo = np.unique(np.array(sources, dtype=object), return_inverse=True)
    if len(names) < 2:
        return {}
    statistics = [Statistic(metric, values[metric.name], photo) for metric in metrics]
    draws: dict[Statistic, list[Floats]] = {
        statistic: [] for statistic in statistics if np.count_nonzero(statistic.images) > 1
    }
    for weights in photo_weights(len(names)):
        for statistic, figures in draws.items():
            # A reduction that works on the set can still be undefined on a resample of it.
            with suppress(MetricError):
                figures.append(statistic.resample(weights))
    found = {}
    for statistic, figures in draws.items():
        if ends := percentile_interval(np.concatenate([[], *figures])):
            found[statistic.metric.name] = ends
    return found


def percentile_interval(draws: Floats) -> tuple[float, float] | None:
    """Return the ends of the middle 95% of the resamples on which a figure is defined."""
    drawn = np.sort(draws[np.isfinite(draws)])
    cut = int(TAIL * len(drawn))
    return (float(drawn[cut]), float(drawn[-1 - cut])) if len(drawn) else None


def photo_weights(photos: int) -> Iterator[Floats]:
    """Yield blocks of resamples, each row counting how often each photo was drawn."""
    rng = np.random.default_rng(SEED)
    block = max(1, MOST_WEIGHTS // photos)
    for start in range(0, RESAMPLES, block):
        rows = min(block, RESAMPLES - start)
        drawn = rng.integers(photos, size=(rows, photos)) + photos * np.arange(rows)[:, None]
        counts = np.bincount(drawn.ravel(), minlength=rows * photos)
        yield counts.reshape(rows, photos).astype(np.float64)
