"""A user's own masks for ``measure``, which are paired and read as a dataset's labels are."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from crackbench.discovery import LabelFiles
from crackbench.discovery.contents import look_of
from crackbench.discovery.encoding import describe_masks, label_encoding
from crackbench.discovery.places import Place, match
from crackbench.errors import CrackbenchError
from crackbench.inspection.inputs import SparseMask, mask_pieces, sparse_mask
from crackbench.io.files import MASK_SUFFIXES, name_list
from crackbench.io.masks import Encoding, check_same_size
from crackbench.io.photos import find_photos
from crackbench.io.rasters import read_raster
from crackbench.progress import log


class GivenMasks:
    """Reads masks, having decided from all of them which value is the crack."""

    def __init__(self, files: Iterable[Path], crack_value: str | int | None, fix: str) -> None:
        self._encoding = Encoding()
        if masks := LabelFiles().all_stats(piece for file in files for piece in mask_pieces(file)):
            if look_of(list(masks)) == "photo":
                raise CrackbenchError(f"{name_list(masks, 3)} look like photos. {fix}")
            asked = None if crack_value is None else str(crack_value)
            self._encoding = label_encoding(masks, asked, {})
            log.info(f"Reading {describe_masks(self._encoding, masks)}")

    @property
    def key(self) -> str:
        """Text that changes whenever the way that masks are read does."""
        return repr(self._encoding)

    def find(self, path: Path) -> SparseMask:
        """Return the mask in a file, or the union of those in a folder."""
        first, *others = mask_pieces(path)
        mask = self._encoding.decode(read_raster(first))
        for other in others:
            piece = self._encoding.decode(read_raster(other))
            check_same_size(other, piece.shape, first, mask.shape, "Give both at the photo's size.")
            mask |= piece
        return sparse_mask(mask)


def pair_masks(photos: Mapping[str, Path], folder: Path) -> dict[str, Path]:
    """Return the mask in a folder of each photo that has one, matched as a dataset's are.

    A mask may be a folder of pieces, which :func:`mask_pieces` lists.
    """

    def place(name: str, path: Path) -> Place:
        return Place(tuple(name.split("/")[:-1]), path.name if path.is_dir() else path.stem)

    masks, names = _gathered(find_photos([folder], MASK_SUFFIXES), photos), list(photos)
    owners = match(
        [place(*each) for each in masks.items()], [place(*each) for each in photos.items()]
    )
    paired: dict[str, Path] = {}
    for path, fitting in zip(masks.values(), owners, strict=True):
        if fitting[1:]:
            several = name_list(names[index] for index in fitting)
            raise CrackbenchError(f"{path} could be the mask of {several}. Mirror their folders.")
        if fitting and (other := paired.setdefault(names[fitting[0]], path)) != path:
            raise CrackbenchError(f"{other} and {path} are masks of one photo. Keep one of them.")
    if not paired:
        raise CrackbenchError(
            f"No mask in {folder} is named like a photo: they are {name_list(masks)}, and the "
            f"photos are {name_list(photos)}. Give each mask its photo's name."
        )
    if strays := [path for path in masks.values() if path not in set(paired.values())]:
        log.warning(f"These masks have no photo, and are not measured: {name_list(strays)}.")
    return paired


def _gathered(masks: Mapping[str, Path], photos: Mapping[str, Path]) -> dict[str, Path]:
    """Put a folder in place of its masks if it has a photo's name and they are numbered.

    Segment Anything writes them so. A folder that mirrors one of the photos' is left as it is.
    """
    stems = {path.stem for path in photos.values()} - {path.parent.name for path in photos.values()}
    folders = {path.parent for name, path in masks.items() if "/" in name}
    whole = {
        folder
        for folder in folders
        if folder.name in stems and all(piece.stem.isdecimal() for piece in mask_pieces(folder))
    }
    return dict(
        (name.rpartition("/")[0], path.parent) if path.parent in whole else (name, path)
        for name, path in masks.items()
    )
