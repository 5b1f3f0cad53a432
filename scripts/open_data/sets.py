"""Each round's training sets, and the share of its crops that each gives."""

import math
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np
from PIL import Image

from crackbench import LoadedModel
from crackbench.arrays import Photo
from crackbench.data.load import load_set
from crackbench.generator import generate_photo
from crackbench.generator.noise import Rng
from crackbench.io.photos import read_photo
from open_data.folders import Pair, photos_in, read_pair, write_negatives, write_set
from open_data.labelling import false_alarms, model_labelled
from open_data.masonry import brick_wall
from open_data.scenes import in_scene, street_view
from open_data.snapping import snapped, without_wedges
from open_data.surfaces import any_view, bare_surfaces, grown, transplanted

T = TypeVar("T")

SHARES = {
    **{"snapped": 0.11, "model-labelled": 0.19, "transplanted": 0.15, "grown": 0.13},
    **{"masonry": 0.12, "scenes": 0.08, "generated": 0.03},
    **{"surfaces": 0.06, "streets": 0.05, "mined": 0.08},
}


class Sets(NamedTuple):
    """The folders that a round trains on."""

    labelled: list[Path]
    negatives: list[Path]

    def weights(self) -> dict[str, float]:
        """Return the weights that give each set its share, since crops are drawn by area."""
        return {
            folder.name: round(SHARES[folder.name] * 1e9 / sum(map(_area, photos_in(folder))), 3)
            for folder in (*self.labelled, *self.negatives)
        }


class Sources:
    """The public sets, and the folder that takes what is made from them."""

    def __init__(self, public: Path, work: Path) -> None:
        self.public, self.work = public, work
        self.streets = sorted((public / "facades/train").glob("*.jpg"))
        # Every second bridge tile is kept for the test.
        self.unlabelled = sorted((public / "plaster-unlabelled/img").iterdir())
        self.unlabelled += sorted((public / "sdnet-cracked").glob("*.jpg"))[::2]

    def sets(self, number: int, teacher: LoadedModel | None) -> Sets:
        """Return a round's sets, making those that are missing. The teacher labels and mines."""
        folder = self.work / f"round-{number}"

        def many(make: Callable[[Rng], T], count: int) -> Iterator[T]:
            rng = np.random.default_rng([number, count])
            return (make(rng) for _ in range(count))

        surface, street = self._surface, self._street
        labelled = [
            write_set(folder / "grown", many(lambda r: grown(r, surface(r)), 1000)),
            write_set(
                folder / "masonry", many(lambda r: brick_wall(r, surface(r), surface(r)), 800)
            ),
            write_set(folder / "generated", many(_generated, 400)),
        ]
        negatives = [
            write_negatives(folder / "surfaces", many(surface, 600)),
            write_negatives(folder / "streets", many(self._street_view, 700)),
        ]
        real = [write_set(self.work / "snapped", self._snapped())]
        if teacher:
            searched = many(lambda r: (self._street_view if r.random() < 0.7 else surface)(r), 1800)
            negatives.append(write_negatives(folder / "mined", false_alarms(teacher, searched)))
            photos = map(read_photo, self.unlabelled)
            real.append(write_set(folder / "model-labelled", model_labelled(teacher, photos)))
        cracked = [path for each in real for path in photos_in(each) if read_pair(path)[1].any()]

        def crack(rng: Rng) -> Pair:
            return read_pair(rng.choice(cracked))

        moved = many(lambda r: transplanted(r, crack(r), surface(r)), 1500)
        labelled += [
            write_set(folder / "transplanted", moved),
            write_set(folder / "scenes", many(lambda r: in_scene(r, crack(r), street(r)), 900)),
        ]
        return Sets(real + labelled, negatives)

    @cached_property
    def _bare(self) -> list[Photo]:
        folder = write_negatives(self.work / "bare", bare_surfaces(self.public / "textures"))
        return [read_photo(path) for path in photos_in(folder)]

    def _surface(self, rng: Rng) -> Photo:
        return any_view(rng, self._bare[rng.integers(len(self._bare))])

    def _street(self, rng: Rng) -> Photo:
        return read_photo(rng.choice(self.streets))

    def _street_view(self, rng: Rng) -> Photo:
        return street_view(rng, self._street(rng))

    def _snapped(self) -> Iterator[Pair]:
        """Yield Crack-Seg with tight labels, and without its test photos."""
        dataset = load_set(self.public / "crack-seg")
        for sample in (*dataset.val, *dataset.train):
            photo, label = without_wedges(sample.read_photo(), sample.read_mask())
            if (mask := snapped(photo, label)) is not None:
                yield photo, mask


def _generated(rng: Rng) -> Pair:
    generated = generate_photo(rng, 320)
    return generated.photo, generated.mask


def _area(photo: Path) -> int:
    with Image.open(photo) as image:
        return math.prod(image.size)
