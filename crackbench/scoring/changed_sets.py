"""A test set under a condition: any augmentation, applied alike for every model."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import lru_cache
from typing import Any

import numpy as np

from crackbench.arrays import Mask, Photo
from crackbench.augment.conditions import CONDITIONS
from crackbench.data.dataset import Dataset, Sample
from crackbench.errors import CrackbenchError
from crackbench.plugins import Pipeline


def check_conditions(asked: Sequence[str]) -> list[str]:
    """Return the conditions, each once and with ``all`` spelt out, or refuse one."""
    built_in = [each.name for each in CONDITIONS]
    conditions = [one for each in asked for one in (built_in if each == "all" else [each])]
    for condition in conditions:  # a value is checked only when it is used
        photo, mask = np.full((64, 64, 3), 128, np.uint8), np.eye(64, dtype=bool)
        _pipeline(condition)(photo, mask, np.random.default_rng(0))
    return list(dict.fromkeys(conditions))


def _pipeline(condition: str) -> Pipeline:
    name, *settings = condition.split(":")
    parameters: dict[str, Any] = {}
    for key, _, value in (setting.partition("=") for setting in settings):
        try:
            parameters[key] = int(value) if value.isdigit() else float(value)
        except ValueError:
            raise CrackbenchError(
                f"The condition {condition} gives no number for {key}. Write it as blur:sigma=3."
            ) from None
    return Pipeline({name: parameters})


@dataclass(frozen=True, slots=True)
class _ChangedSample(Sample):
    condition: str = ""

    def read_photo(self) -> Photo:
        return _changed(self)[0].copy()

    def read_mask(self) -> Mask:
        return _changed(self)[1].copy()


@lru_cache(maxsize=2)  # the label is asked for right after the photo
def _changed(sample: _ChangedSample) -> tuple[Photo, Mask]:
    photo = np.ascontiguousarray(Sample.read_photo(sample))
    # Seeded by the pixels, so that neither a file's name nor the set's order moves the result.
    rng = np.random.default_rng(zlib.crc32(photo.data))
    return _pipeline(sample.condition)(photo, Sample.read_mask(sample), rng)


def under_condition(dataset: Dataset, condition: str) -> Dataset:
    """Return a set's test images under a condition, as a set of its own."""
    test = tuple(
        _ChangedSample(**{f.name: getattr(each, f.name) for f in fields(each)}, condition=condition)
        for each in dataset.test
    )
    pairs = zip(dataset.test, test, strict=True)
    if all(np.array_equal(plain.read_photo(), own.read_photo()) for plain, own in pairs):
        raise CrackbenchError(
            f"The condition {condition} changes no test photo of {dataset.root}. Give it a "
            "stronger setting, as in blur:sigma=3 or camera:probability=1."
        )
    return replace(dataset, name=f"{dataset.name}+{condition}", train=(), val=(), test=test)
