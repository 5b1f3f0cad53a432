"""Boards whose truth is known: photos, tiles and seeds each add their own noise."""

from dataclasses import dataclass

import numpy as np

from crackbench.metrics.metric import Metric
from crackbench.ranking.significance import ALPHA, Resampler, against_leader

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
