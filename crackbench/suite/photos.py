"""Reading a set of the suite, and checking that it holds the published images."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageStat

from crackbench.arrays import Mask, Photo
from crackbench.data.dataset import Dataset, Sample
from crackbench.discovery import LabelFiles, PairSpec
from crackbench.errors import CrackbenchError
from crackbench.io.files import count, name_list, read_each
from crackbench.io.ledger import file_digest
from crackbench.io.photos import read_photo
from crackbench.runs import (
    MOST_DIFFERING,
    differing_bits,
    hash_photo,
    mask_fingerprint,
    photo_grain,
)
from crackbench.suite.sets import Content, SuiteImage, SuiteSet

MAX_COLOUR_SHIFT = 1  # in grey levels; saving a JPEG again moves a mean by less


def listed_image(sample: Sample, folder: Path) -> SuiteImage:
    """Return an image of the set in a folder as the suite lists it."""
    photo, label = (
        each.relative_to(folder).as_posix() for each in (sample.photo, sample.label_path)
    )
    mask = sample.read_mask()
    return SuiteImage(
        photo,
        label if sample.label else None,
        sample.source,
        _content(sample.read_photo(), mask),
        hash_photo(sample).pixels,
        mask_fingerprint(mask),
    )


def _content(photo: Photo, label: Mask) -> Content:
    """Return what an image is checked by."""
    # Copies of DeepCrack differ in which way their portrait images are turned.
    turns = [np.rot90(side, k) for side in (label, label.T) for k in range(4)]
    red, green, blue = (round(mean, 1) for mean in ImageStat.Stat(Image.fromarray(photo)).mean)
    return Content(min(map(mask_fingerprint, turns)), photo_grain(photo), (red, green, blue))


def read_test_set(suite_set: SuiteSet, folder: Path) -> Dataset:
    """Return a set's images, or refuse them if any is not the published one."""
    spec, files = suite_set.spec(folder), LabelFiles()

    def read(item: tuple[SuiteImage, PairSpec]) -> tuple[Sample, Path | None]:
        """Return a sample, and its file that differs, if one does."""
        image, pair = item
        path, label = folder / image.photo, files.label(pair, spec) if pair.label else None
        photo = read_photo(path)
        size = photo.shape[0], photo.shape[1]
        mask = label.read() if label else np.zeros(size, bool)
        facts = path, size, int(np.count_nonzero(mask)), label, file_digest(path)
        sample = Sample(suite_set.name, "test", pair.name, pair.source, *facts)
        found = _content(photo, mask)
        if mask.shape != size or not _same_photo(found, image.content):
            return sample, path
        # Processors round differently, which may move a pixel on a generated label's edge.
        differs = suite_set.public and found.label != image.content.label
        return sample, sample.label_path if differs else None

    items = list(zip(suite_set.images, spec.pairs, strict=True))
    samples, faults = zip(*read_each(read, items, f"Checking {suite_set.name}"), strict=True)
    if changed := [file for file in faults if file]:
        raise CrackbenchError(
            f"{suite_set.name} differs from the published set in {count(len(changed), 'image')}: "
            f"{name_list(changed, 3)}.\nIts scores would not compare with the stored results. "
            f"Delete {folder} and fetch it again, or leave the set out with --sets."
        )
    return Dataset(suite_set.name, folder, suite_set.public is None, (), (), samples)


def _same_photo(one: Content, other: Content) -> bool:
    shift = np.abs(np.subtract(one.colour, other.colour)).max()
    return (
        bool(shift <= MAX_COLOUR_SHIFT) and differing_bits(one.grain, other.grain) <= MOST_DIFFERING
    )
