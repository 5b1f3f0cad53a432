"""Which photos a model has learned from or was chosen on, so that it is never tested on them."""

import hashlib
from collections.abc import Sequence
from functools import cached_property, lru_cache, partial
from itertools import chain, compress
from pathlib import Path
from typing import NamedTuple

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from crackbench.data.dataset import Sample
from crackbench.io.files import spread
from crackbench.io.ledger import file_digest
from crackbench.io.records import read_record
from crackbench.parallel import map_in_order
from crackbench.runs.grain import Grain, any_among, as_bytes, is_striped, patch_grains, photo_grain
from crackbench.runs.label_store import mask_fingerprint

SEEN = "seen.json"
FILE_DIGESTS = "photos.json"  # what runs have that lack seen.json

# Of the 256 bits. On DeepCrack, Crack500 and GAPs384, a photo halved and saved as JPEG differs
# from its original in up to 28, and from the nearest other photo of its set in 95 or more.
MOST_DIFFERING = 48
# A patch saved as JPEG mostly differs in under 24, and one of another public set in 64 or more.
MOST_DIFFERING_IN_PATCH = 32
PATCHES_KEPT = 4  # of a photo: a quarter of it then holds one about half of the time
PHOTOS_TRIED, PATCHES_TRIED = 100, 128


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
    return PhotoHash(digest.hexdigest()[:16], photo_grain(photo))


class SeenPhotos(Struct, frozen=True, dict=True, omit_defaults=True):
    """``seen.json``: the training and validation photos of a model and of its ancestors.

    Attributes:
        pixels: Their exact digests.
        grains: Their perceptual hashes, which a copy keeps when it is compressed or scaled.
        files: Digests of their files, from runs that stored nothing else.
        tested: The exact digests of its own sets' test photos. A near copy among them was
            reported when the set was checked, and is not refused later.
        patches: Perceptual hashes of a few patches of each, which a crop may keep.
        labels: Fingerprints of the validation labels of the runs that stored only ``files``.
    """

    pixels: tuple[str, ...] = ()
    grains: tuple[Grain, ...] = ()
    files: tuple[str, ...] = ()
    tested: tuple[str, ...] = ()
    patches: tuple[Grain, ...] = ()
    labels: tuple[str, ...] = ()

    @classmethod
    def read(cls, run: Path) -> "SeenPhotos":
        """Return a trained run's."""
        if (run / FILE_DIGESTS).exists():
            return cls(files=read_record(run / FILE_DIGESTS, tuple[str, ...], run))
        return read_record(run / SEEN, cls, run)

    def after(self, seen: Sequence[Sample], tested: Sequence[Sample]) -> "SeenPhotos":
        """Return those of a model that goes on from this one with more photos."""
        hashes, leaked = list(map_in_order(hash_photo, seen)), set(self.among(tested))
        patches = map_in_order(partial(patch_grains, most=PATCHES_KEPT), seen)
        own = SeenPhotos(
            pixels=tuple(each.pixels for each in hashes),
            grains=tuple(each.grain for each in hashes),
            patches=tuple(chain.from_iterable(patches)),
        )
        clean = map_in_order(hash_photo, [sample for sample in tested if sample not in leaked])
        return joined([self, own], [each.pixels for each in clean])

    def among(self, samples: Sequence[Sample]) -> list[Sample]:
        """Return the samples whose photos are these, or copies of these."""
        pixels, files, labels = set(self.pixels), set(self.files), set(self.labels)
        if not (pixels or files or labels):
            return []
        tested = set(self.tested)

        def is_seen(sample: Sample) -> bool:
            if (own := hash_photo(sample)).pixels in tested:
                return False
            if files and file_digest(sample.photo)[:16] in files:
                return True
            if labels and sample.crack_pixels and mask_fingerprint(sample.read_mask()) in labels:
                return True
            if own.pixels in pixels:
                return True
            return not is_striped(own.grain) and any_among(
                [own.grain], self._grains, MOST_DIFFERING
            )

        return [s for s, seen in zip(samples, map_in_order(is_seen, samples), strict=True) if seen]

    def cropped_among(self, samples: Sequence[Sample]) -> list[Sample]:
        """Return samples that overlap these photos at the same scale. Not every crop is found."""
        known, tried = as_bytes(self.patches), spread(samples, PHOTOS_TRIED) if self.patches else []

        def overlaps(sample: Sample) -> bool:
            return any_among(patch_grains(sample, PATCHES_TRIED), known, MOST_DIFFERING_IN_PATCH)

        return list(compress(tried, map_in_order(overlaps, tried)))

    @cached_property
    def _grains(self) -> NDArray[np.uint8]:
        return as_bytes(self.grains)


def joined(several: Sequence[SeenPhotos], tested: Sequence[str] = ()) -> SeenPhotos:
    """Return all that some models have seen. One's test photos may be another's training photos."""
    parts = {
        part: tuple(sorted({item for seen in several for item in getattr(seen, part)}))
        for part in SeenPhotos.__struct_fields__
    }
    return SeenPhotos(**parts | {"tested": tuple(sorted(set(tested)))})
