"""Random training crops from photos of any size and number."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from crackbench.arrays import Floats, Mask, Photo
from crackbench.augment import log_uniform, overlaid, shrunk
from crackbench.data.dataset import Sample
from crackbench.data.sampling.tiles import TileCache
from crackbench.errors import CrackbenchError, did_you_mean

ON_CRACK_SHARE = 0.55  # of crops are placed on a crack: half, with room for bad luck
LARGE_CROPS = 4  # a photo is large if it has the area of more crops than this


class CropSource:
    """Draws square crops at the photos' own scale, every labelled pixel about equally often.

    A photo is decoded when it is first drawn and kept in ``cache_dir``, which several processes
    may share and which the caller removes.

    ``set_weights`` makes the photos of the sets that it names that many times as likely.
    ``farthest`` above 1 shrinks half the crops from windows of up to that many times their side.
    ``overlay`` is the share of crops that are multiplied by a second one, so that real cracks are
    seen on other real surfaces.

    Attributes:
        crops_per_epoch: The number of crops whose area equals the set's.
    """

    def __init__(
        self,
        samples: Sequence[Sample],
        size: int,
        cache_dir: Path,
        set_weights: Mapping[str, float] | None = None,
        farthest: float = 1,
        overlay: float = 0,
    ) -> None:
        if isinstance(size, bool) or not isinstance(size, int) or size < 1:
            raise CrackbenchError(f"The crop size is {size!r}. Set it to a whole number, as 256.")
        if not samples:
            raise CrackbenchError("There are no training photos to crop. Give some with --data.")
        self.samples, self.size = tuple(samples), size
        self._farthest, self._overlay = farthest, overlay
        sides = np.array([sample.size for sample in samples])
        crops = np.maximum(sides / size, 1).prod(axis=1)
        self.crops_per_epoch: int = math.ceil(crops.sum())
        weights, sets = set_weights or {}, {sample.set_name for sample in samples}
        if unknown := [name for name in weights if name not in sets]:
            raise CrackbenchError(
                f"set_weights names {unknown[0]}, which is not trained on. "
                + did_you_mean(unknown[0], sets)
            )
        odds = crops * [weights.get(sample.set_name, 1) for sample in samples]
        self._any_photo = np.cumsum(odds)
        self._cracked_photo = np.cumsum(odds * [sample.crack_pixels > 0 for sample in samples])
        self._crops = crops
        self._cache = TileCache(cache_dir, int(sides.prod(axis=1).sum()))

    def crop(self, rng: np.random.Generator) -> tuple[Photo, Mask]:
        """Return a crop's photo and its mask.

        A photo smaller than the crop is continued by its mirror image. So is its mask, which
        makes the padding truly labelled too.
        """
        photo, mask = self._single(rng)
        if self._overlay and rng.random() < self._overlay:
            photo, mask = overlaid((photo, mask), self._single(rng))
        return photo, mask

    def _single(self, rng: np.random.Generator) -> tuple[Photo, Mask]:
        sample, on_crack = self._pick(rng)
        sides, span = np.array(sample.size), self.size
        if self._farthest > 1 and rng.random() < 0.5 and sides.min() > span:
            span = round(log_uniform(rng, span, min(span * self._farthest, sides.min())))
        window = np.minimum(sides, span)
        with self._cache.open(sample) as tiles:
            # Windows that overhang the border are pushed back in, or the edges of a photo
            # would hardly ever be seen.
            if on_crack:
                corner = tiles.crack_pixel(rng) - rng.integers(0, window)
            else:
                corner = rng.integers(-(window // 4), sides - window + window // 4 + 1)
            top, left = np.clip(corner, 0, sides - window).tolist()
            photo, mask = tiles.read(top, left, *window.tolist())
        if span > self.size:
            return shrunk(photo, mask, self.size)
        if (window < self.size).any():
            padding = [(0, self.size - side) for side in mask.shape]
            photo = np.pad(photo, [*padding, (0, 0)], "symmetric")
            mask = np.pad(mask, padding, "symmetric")
        return photo, mask

    def _pick(self, rng: np.random.Generator) -> tuple[Sample, bool]:
        """Return a photo, and whether its crop must hold a crack."""
        index = _draw(self._any_photo, rng)
        on_crack = rng.random() < ON_CRACK_SHARE and self._cracked_photo[-1] > 0
        if on_crack and not self.samples[index].crack_pixels:
            if self._crops[index] <= LARGE_CROPS:
                return self.samples[index], False
            # A few large crack-free photos would otherwise crowd the cracks out.
            index = _draw(self._cracked_photo, rng)
        return self.samples[index], bool(on_crack)


def _draw(cumulative_weights: Floats, rng: np.random.Generator) -> int:
    return int(np.searchsorted(cumulative_weights, rng.random() * cumulative_weights[-1], "right"))
