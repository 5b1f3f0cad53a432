"""The test and validation sets of the benchmark's suite, image by image."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import msgspec
from msgspec import Struct

from crackbench.data.public_sets import PUBLIC_SETS, PublicSet
from crackbench.discovery import DatasetSpec, PairSpec
from crackbench.errors import CrackbenchError, did_you_mean
from crackbench.io.masks import Encoding
from crackbench.runs import ScoredImage, ScoredSet, pair_fingerprint, set_fingerprint

VERSION = 1
LISTING = Path(__file__).with_name(f"suite-{VERSION}.json")
VALIDATION_LISTING = LISTING.with_name(f"validation-{VERSION}.json")


class Content(Struct, frozen=True, array_like=True):
    """What an image is checked by. A copy that was turned and saved again has the same.

    Attributes:
        label: The label's fingerprint, whichever way it is turned.
        grain: The photo's perceptual hash.
        colour: The photo's mean red, green and blue.
    """

    label: str
    grain: str
    colour: tuple[float, float, float]


class SuiteImage(Struct, frozen=True, array_like=True):
    """An image of the suite.

    Attributes:
        photo: Its photo, from the set's folder.
        label: Its label, or ``None`` in a set without cracks.
        source: The photo that it was cut from.
        content: What a user's copy is checked by.
        pixels: The digest of the photo on which the stored results were scored.
        mask: The fingerprint of that photo's label.
    """

    photo: str
    label: str | None
    source: str
    content: Content
    pixels: str
    mask: str

    @property
    def name(self) -> str:
        """What its prediction is named after."""
        return Path(self.photo).stem


class SuiteSet(Struct, frozen=True, omit_defaults=True):
    """A set of the suite.

    Attributes:
        name: That of its public set, or ``generated``.
        surface: What its photos show.
        images: In the order of every result's values.
        masks: Which values are crack, where the labels are masks.
        crack_classes: Which classes are crack, where they are shapes.
        related: Other sets of the same surfaces. A model that learned from one has seen this set.
    """

    name: str
    surface: str
    images: tuple[SuiteImage, ...]
    masks: Encoding | None = None
    crack_classes: tuple[str, ...] | None = None
    related: tuple[str, ...] = ()

    @property
    def public(self) -> PublicSet | None:
        """Where it is published, unless it is generated."""
        return PUBLIC_SETS.get(self.name)

    @property
    def has_cracks(self) -> bool:
        """Whether it has cracks, and so counts in the mean."""
        return self.images[0].label is not None

    @property
    def files(self) -> list[str]:
        """Its photos and labels, from the set's folder."""
        return [file for image in self.images for file in (image.photo, image.label) if file]

    def spec(self, folder: Path) -> DatasetSpec:
        """Return how to read it from a folder. Nothing is left to be guessed."""
        pairs = tuple(
            PairSpec(
                image.name,
                folder / image.photo,
                folder / image.label if image.label else None,
                split="test",
                source=image.source,
            )
            for image in self.images
        )
        return DatasetSpec(masks=self.masks, crack_classes=self.crack_classes, pairs=pairs)

    def scored(self, *, trained_on: bool) -> ScoredSet:
        """Return it as a run records it, so that runs on the same photos share its board."""
        return ScoredSet(
            data=self.name,
            split="test",
            generated=self.public is None,
            images=tuple(
                ScoredImage(each.name, each.source, each.mask, True, pixels=each.pixels)
                for each in self.images
            ),
            photos=set_fingerprint(
                pair_fingerprint(each.pixels, each.mask) for each in self.images
            ),
            trained_on=trained_on,
        )


@cache
def _listed() -> dict[str, SuiteSet]:
    sets = msgspec.json.decode(LISTING.read_bytes(), type=list[SuiteSet])
    return {each.name: each for each in sets}


def validation_sets() -> list[SuiteSet]:
    """Return the sets on which settings may be chosen. They share no photo with the test sets."""
    return msgspec.json.decode(VALIDATION_LISTING.read_bytes(), type=list[SuiteSet])


def suite_sets(names: Sequence[str] = ()) -> list[SuiteSet]:
    """Return the named sets, or else all, in the suite's order."""
    sets = _listed()
    for name in (name for name in names if name not in sets):
        raise CrackbenchError(f"The suite has no set named {name}. {did_you_mean(name, sets)}")
    return [each for each in sets.values() if each.name in names or not names]
