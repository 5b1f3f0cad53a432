"""Which photos a model has learned from or was chosen on, so that it is never tested on them."""

import hashlib
from collections.abc import Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Annotated, NamedTuple

import numpy as np
from msgspec import Meta, Struct
from numpy.typing import NDArray
from PIL import Image

from crackbench.data.dataset import Sample
from crackbench.io.ledger import file_digest
from crackbench.io.records import read_record
from crackbench.parallel import map_in_order

SEEN = "seen.json"
FILE_DIGESTS = "photos.json"  # what runs have that lack seen.json

GRID = 16
# Of the 256 bits. On DeepCrack, Crack500 and GAPs384, a photo halved and saved as JPEG differs
# from its original in up to 28, and from the nearest other photo of its set in 95 or more.
MOST_DIFFERING = 48
LEAST_SET = 96  # half of the bits are set, unless the photo is so flat that most cells tie

Grain = Annotated[str, Meta(pattern="^[0-9a-f]{64}$")]


class PhotoHash(NamedTuple):
    """A digest of a photo's exact pixels, and a perceptual hash of its grain."""

    pixels: str
    grain: str


@lru_cache(maxsize=2**16)  # each job of a command asks again
def hash_photo(sample: Sample) -> PhotoHash:
    """Return what a photo is known by, whatever its file's name, format and metadata."""
    photo = np.ascontiguousarray(sample.read_photo())
    digest = hashlib.sha256(repr(photo.shape).encode())
    digest.update(photo.data)
    small = Image.fromarray(photo).convert("L").convert("F")
    grey = np.asarray(small.resize((GRID + 2, GRID + 2), Image.Resampling.BILINEAR))
    # Lighting is alike in many photos. The Laplacian leaves what is this photo's own.
    sides = grey[2:, 1:-1] + grey[:-2, 1:-1] + grey[1:-1, 2:] + grey[1:-1, :-2]
    grain = (4 * grey[1:-1, 1:-1] - sides).round(2)
    return PhotoHash(digest.hexdigest()[:16], np.packbits(grain > np.median(grain)).tobytes().hex())


class SeenPhotos(Struct, frozen=True, dict=True, omit_defaults=True):
    """``seen.json``: the training and validation photos of a model and of its ancestors.

    Attributes:
        pixels: Their exact digests.
        grains: Their perceptual hashes, which a copy keeps when it is compressed or scaled.
        files: Digests of their files, from runs that stored nothing else.
        tested: The exact digests of its own sets' test photos. A near copy among them was
            reported when the set was checked, and is not refused later.
    """

    pixels: tuple[str, ...] = ()
    grains: tuple[Grain, ...] = ()
    files: tuple[str, ...] = ()
    tested: tuple[str, ...] = ()

    @classmethod
    def read(cls, run: Path) -> "SeenPhotos":
        """Return a trained run's."""
        if (run / FILE_DIGESTS).exists():
            return cls(files=read_record(run / FILE_DIGESTS, tuple[str, ...], run))
        return read_record(run / SEEN, cls, run)

    def after(self, seen: Sequence[Sample], tested: Sequence[Sample]) -> "SeenPhotos":
        """Return those of a model that goes on from this one with more photos."""
        hashes, leaked = list(map_in_order(hash_photo, seen)), set(self.among(tested))
        own = SeenPhotos(tuple(h.pixels for h in hashes), tuple(h.grain for h in hashes))
        clean = map_in_order(hash_photo, [sample for sample in tested if sample not in leaked])
        return joined([self, own], [each.pixels for each in clean])

    def among(self, samples: Sequence[Sample]) -> list[Sample]:
        """Return the samples whose photos are these, or copies of these."""
        if not (self.pixels or self.files):
            return []
        pixels, files, tested = set(self.pixels), set(self.files), set(self.tested)

        def is_seen(sample: Sample) -> bool:
            if (own := hash_photo(sample)).pixels in tested:
                return False
            same_file = bool(files) and file_digest(sample.photo)[:16] in files
            return same_file or own.pixels in pixels or self._has_grain(own.grain)

        return [s for s, seen in zip(samples, map_in_order(is_seen, samples), strict=True) if seen]

    @cached_property
    def _words(self) -> NDArray[np.uint64]:
        return np.frombuffer(bytes.fromhex("".join(self.grains)), np.uint64).reshape(-1, 1, 4)

    def _has_grain(self, grain: str) -> bool:
        bits = np.unpackbits(np.frombuffer(bytes.fromhex(grain), np.uint8)).reshape(GRID, GRID)
        turns = [np.rot90(side, k) for side in (bits, bits.T) for k in range(4)]
        words = np.packbits(turns).view(np.uint64).reshape(8, 4)
        differing = np.bitwise_count(self._words ^ words).sum(axis=2)
        return bool(bits.sum() >= LEAST_SET and (differing <= MOST_DIFFERING).any())


def joined(several: Sequence[SeenPhotos], tested: Sequence[str] = ()) -> SeenPhotos:
    """Return all that some models have seen. One's test photos may be another's training photos."""
    pixels, grains, files = (
        tuple(sorted({item for seen in several for item in getattr(seen, part)}))
        for part in ("pixels", "grains", "files")
    )
    return SeenPhotos(pixels, grains, files, tuple(sorted(set(tested))))
