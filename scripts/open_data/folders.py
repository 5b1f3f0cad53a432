"""Sets on disk, in a layout that `crackbench run` reads."""

from collections.abc import Iterable
from pathlib import Path

from PIL import Image

from crackbench.arrays import Mask, Photo
from crackbench.io.photos import read_photo
from crackbench.io.records import read_mask
from crackbench.io.writing import new_folder

Pair = tuple[Photo, Mask]
VALIDATED = 3  # a run needs some. They choose nothing, since it keeps its last weights


def write_set(folder: Path, pairs: Iterable[Pair]) -> Path:
    """Write photos with their masks, unless the folder is there from an earlier call."""
    if not folder.exists():
        with new_folder(folder) as draft:
            for number, (photo, mask) in enumerate(pairs):
                split = draft / ("val" if number < VALIDATED else "train")
                _save(photo, split / "images" / f"{number}.jpg")
                _save(mask, split / "masks" / f"{number}.png")
    return folder


def write_negatives(folder: Path, photos: Iterable[Photo]) -> Path:
    """Write crack-free photos, unless the folder is there from an earlier call."""
    if not folder.exists():
        with new_folder(folder) as draft:
            for number, photo in enumerate(photos):
                _save(photo, draft / f"{number}.jpg")
    return folder


def photos_in(folder: Path) -> list[Path]:
    """Return the photos of a folder that was written here."""
    return sorted(folder.rglob("*.jpg"))


def read_pair(photo: Path) -> Pair:
    """Return a photo of such a set, and its mask."""
    return read_photo(photo), read_mask(photo.parents[1] / "masks" / f"{photo.stem}.png")


def _save(image: Photo | Mask, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(image).save(path, quality=97, subsampling=0)
