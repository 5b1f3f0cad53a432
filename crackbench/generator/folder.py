"""A generated dataset on disk."""

import json
from dataclasses import asdict, dataclass
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock
from PIL import Image

from crackbench.errors import CrackbenchError, describe
from crackbench.generator.noise import Shape
from crackbench.generator.scene import generate_photo, photo_shape
from crackbench.io.files import GENERATED_MARKER, cache_folder
from crackbench.io.writing import new_folder
from crackbench.parallel import map_in_order
from crackbench.progress import log
from crackbench.tabular import short_repr

VERSION = 2  # raise it when a seed gives other photos than before
TRUTH = "truth.jsonl"  # not .json, which the dataset reader would search for annotations
DEFAULT_COUNT = 240
VAL_SHARE, TEST_SHARE = 2 / 15, 1 / 5


@dataclass(frozen=True)
class GeneratedSet:
    """A dataset that ``data_generate`` has made.

    >>> from crackbench import data_generate
    >>> data_generate("painted", count=10, size=64)
    GeneratedSet(folder='painted', train=7, val=1, test=2)

    Attributes:
        folder: Where it is.
        seed: The seed that it was made from.
        size: The photos' height and width in px.
        splits: The number of photos in each of train, val and test.
        version: The generator's version.
    """

    folder: Path
    seed: int
    size: Shape
    splits: dict[str, int]
    version: int = VERSION

    def to_json(self) -> dict[str, Any]:
        """Return the same as plain values, with the number of pairs."""
        return asdict(self) | {"folder": str(self.folder), "pairs": sum(self.splits.values())}

    def __repr__(self) -> str:
        return short_repr(self, folder=self.folder.name, **self.splits)


def generate(
    folder: Path, count: int = DEFAULT_COUNT, size: int | Shape = 256, seed: int = 0
) -> GeneratedSet:
    """Write photos, labels and their true geometry into a new or empty folder."""
    for name, value, least in (("count", count, 1), ("seed", seed, 0)):
        if not isinstance(value, Integral) or value < least:
            raise CrackbenchError(f"The {name} is {value!r}. Give a whole number from {least} up.")
    made = GeneratedSet(Path(folder), int(seed), photo_shape(size), _split(int(count)))
    jobs = [(split, index) for split, photos in made.splits.items() for index in range(photos)]
    with new_folder(made.folder) as draft:

        def write(number: int) -> str:
            split, index = jobs[number]
            # Keyed by split, so that a larger set never trains on a smaller one's test photos.
            rng = np.random.default_rng([made.seed, list(made.splits).index(split), index])
            return _write_photo(draft, split, f"{number:05d}", rng, made.size)

        with (draft / TRUTH).open("w", encoding="utf-8", newline="\n") as truth:
            truth.writelines(map_in_order(write, range(count), "Generating"))
        marker = {key: value for key, value in made.to_json().items() if key != "folder"}
        (draft / GENERATED_MARKER).write_text(json.dumps(marker, indent=2) + "\n", "utf-8")
    return made


def default_data() -> Path:
    """Return the folder of the set that ``run`` uses without ``--data``, made on first use."""
    folder = cache_folder() / f"generator-{VERSION}" / "generated"
    try:
        if not (folder / GENERATED_MARKER).exists():
            folder.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(folder.with_suffix(".lock")):
                if not (folder / GENERATED_MARKER).exists():
                    log.info(f"Generating the default data, once, in {folder}.")
                    generate(folder)
    except (OSError, CrackbenchError) as error:
        raise CrackbenchError(
            f"The default data cannot be made in {folder} ({describe(error)}). Remove that "
            "folder, or set CRACKBENCH_CACHE to one that you can write to."
        ) from error
    return folder


def _split(count: int) -> dict[str, int]:
    val, test = (max(int(count >= 3), round(count * share)) for share in (VAL_SHARE, TEST_SHARE))
    return {"train": count - val - test, "val": val, "test": test}


def _write_photo(root: Path, split: str, name: str, rng: np.random.Generator, size: Shape) -> str:
    """Write a photo and its label, and return their line of the truth."""
    made = generate_photo(rng, size)
    for kind, pixels in (("img", made.photo), ("lab", made.mask * np.uint8(255))):
        folder = root / f"{split}_{kind}"
        folder.mkdir(exist_ok=True)
        Image.fromarray(pixels).save(folder / f"{name}.png", compress_level=1)
    line = {"split": split, "name": name, "cracks": [crack.to_json() for crack in made.cracks]}
    return json.dumps(line, separators=(",", ":")) + "\n"
