"""An image to be scored, read only when its turn comes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Protocol

import numpy as np

from crackbench.arrays import Mask, ScoreMap
from crackbench.geometry import CrackMask
from crackbench.inference import PostProcessing
from crackbench.metrics import Pair

if TYPE_CHECKING:
    from crackbench.data.dataset import Sample
    from crackbench.inference import Network, Tiling


class Case(Protocol):
    """A prediction and its label, from files or from a network."""

    @property
    def name(self) -> str:
        """The image's relative path, without a suffix."""

    @property
    def source(self) -> str:
        """The photo that it was cut from."""

    @property
    def has_width(self) -> bool:
        """Whether the label's width is meant."""

    def read_label(self) -> Mask:
        """Return the label."""

    def read_prediction(self) -> Mask | ScoreMap:
        """Return the prediction, before any threshold."""


@dataclass(frozen=True)
class LazyCase:
    """A case made of two functions."""

    name: str
    source: str
    has_width: bool
    read_label: Callable[[], Mask]
    read_prediction: Callable[[], Mask | ScoreMap]
    photo: str | None = None


def make_pair(
    case: Case, prediction: Mask | ScoreMap, label: CrackMask, post_processing: PostProcessing
) -> Pair:
    """Return the pair that metrics see."""
    return Pair(
        CrackMask(post_processing.apply(prediction)),
        label,
        name=case.name,
        scores=None if prediction.dtype == np.bool_ else np.asarray(prediction, np.float32),
        label_has_width=case.has_width,
    )


def read_pair(case: Case, post_processing: PostProcessing) -> Pair:
    """Read a case and return its pair."""
    return make_pair(case, case.read_prediction(), CrackMask(case.read_label()), post_processing)


def network_cases(network: Network, tiling: Tiling, samples: Sequence[Sample]) -> list[LazyCase]:
    """Return cases whose predictions a network makes when they are read."""

    def predict(sample: Sample) -> ScoreMap:
        return tiling.predict(network, sample.read_photo())

    return [
        LazyCase(
            each.name,
            each.source,
            each.has_width,
            each.read_mask,
            partial(predict, each),
            str(each.photo.resolve()),
        )
        for each in samples
    ]
