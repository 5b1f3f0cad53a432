"""Boards whose truth is known: photos, tiles and seeds each add their own noise."""

from dataclasses import dataclass

import numpy as np

from crackbench.metrics.metric import Metric
from crackbench.ranking.significance import ALPHA, Resampler, against_leader, mean_over

ERROR = Metric("error", lambda pair: None, higher_is_better=False)


@dataclass(frozen=True)
class World:
    """The standard deviations are in points of an error of about 30%."""

    models: int = 3
    seeds: int = 3
    photos: int = 60
    tiles: int = 4
    photo_sd: float = 10  # a photo is hard for all models
    taste_sd: float = 3  # a photo suits one model, whatever its seed
    seed_sd: float = 0.5
    tile_sd: float = 5

    def boards(self, count, lead=0.0, seed=0):
        """Yield each board's best model, and the corrected p of the others against it."""
        rng = np.random.default_rng(seed)
        resampler, photo = Resampler(self.photos), np.repeat(np.arange(self.photos), self.tiles)
        shape = (self.models, self.seeds, len(photo))
        for _ in range(count):
            values = 30 + rng.normal(0, self.tile_sd, shape)
            values += rng.normal(0, self.photo_sd, self.photos)[photo]
            values += rng.normal(0, self.taste_sd, (self.models, 1, self.photos))[..., photo]
            values += rng.normal(0, self.seed_sd, (*shape[:2], 1))
            values[0] -= lead
            order = np.argsort(values.mean(axis=(1, 2)))
            estimates = [
                resampler.estimate(ERROR, own.mean(axis=1), own.tolist(), [photo] * self.seeds)
                for own in values[order]
            ]
            yield order[0], against_leader(estimates)[1:]

    def false_alarms(self, count):
        """Return the share of boards of equal models on which any row is set apart."""
        return np.mean([min(ps) < ALPHA for _, ps in self.boards(count)])

    def power(self, count, lead=3.0):
        """Return the share of rows that are set apart from a model truly this far ahead."""
        boards = self.boards(count, lead)
        return np.mean([best == 0 and p < ALPHA for best, ps in boards for p in ps])


def estimate(resampler, values):
    """Return the estimate of values by seed and photo."""
    photo = np.arange(values.shape[1])
    return resampler.estimate(ERROR, values.mean(axis=1), values.tolist(), [photo] * len(values))


def false_alarms_across(count, models=4, seeds=1, seed_sd=0, conditions=1, sizes=(8, 20, 40)):
    """Return the share of tables of equal models on which any row is set apart.

    A seed's luck holds on every set, and a set's conditions show the same photos.
    """
    rng, resamplers, alarms = np.random.default_rng(0), list(map(Resampler, sizes)), 0
    for _ in range(count):
        luck, sets = rng.normal(0, seed_sd, (models, seeds, 1)), []
        for photos, resampler in zip(sizes, resamplers, strict=True):
            values = 30 + rng.normal(0, 10, photos) + rng.normal(0, 3, (models, 1, photos)) + luck
            noise = rng.normal(0, 2, (models, conditions, seeds, photos))
            both = zip(values, noise, strict=True)
            sets.append([[estimate(resampler, own + n) for n in more] for own, more in both])
        means = sorted(map(mean_over, zip(*sets, strict=True)), key=lambda each: each.value)
        alarms += min(against_leader(means)[1:]) < ALPHA
    return alarms / count
