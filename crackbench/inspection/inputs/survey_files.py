"""The files of a survey: photos, their masks, and what lies among them and cannot be measured."""

import io
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from crackbench.discovery.places import Place, match
from crackbench.errors import CrackbenchError
from crackbench.io.files import MASK_SUFFIXES, name_list, reading, walk
from crackbench.io.photos import distinct_names, find_photos, open_image, upright
from crackbench.progress import log

_UNREADABLE = {
    "it is a video, and only photos are read": (
        ".3gp .avi .insv .m2ts .m4v .mkv .mov .mp4 .mpeg .mpg .mts .webm .wmv"
    ),
    "it is a camera's raw file, and not a TIFF or JPEG": (
        ".3fr .arw .cr2 .cr3 .crw .dng .gpr .iiq .nef .nrw .orf .pef .raf .raw .rw2 .srw .x3f"
    ),
    "its format is not one that is read, as TIFF and JPEG are": (
        ".ecw .exr .hdr .insp .jpx .jxl .jxr .psb .psd .sid .tga .vrt .xcf"
    ),
}
LOGO_PX = 800
UNREADABLE = {suffix: why for why, suffixes in _UNREADABLE.items() for suffix in suffixes.split()}


def unreadable_files(given: Sequence[Path], photos: Iterable[Path]) -> dict[str, Path]:
    """Return the videos and the like in some folders, unless beside a photo of their name."""
    stems = [str(path.with_suffix("")).casefold() for path in photos]
    twins = {stem + ending for stem in stems for ending in ("", "_hevc")}  # iCloud's Live Photos
    names = {
        path: path.relative_to(folder).as_posix()
        for folder in given
        if folder.is_dir()
        for path in walk(folder)
        if path.suffix.lower() in UNREADABLE and str(path.with_suffix("")).casefold() not in twins
    }
    return {name: path for path, name in distinct_names(names).items()}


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


def mask_pieces(mask: Path) -> list[Path]:
    """Return the files that together are a mask: itself, or those in it if it is a folder."""
    if not mask.is_dir():
        return [mask]
    return [path for path in walk(mask) if path.suffix.lower() in MASK_SUFFIXES]


def read_logo(path: str | None) -> bytes | None:
    """Return a firm's logo as a small PNG, without its metadata."""
    if not path:
        return None
    with open_image(Path(path)) as image, reading(Path(path), "an image"):
        (logo := upright(image).convert("RGBA")).thumbnail((LOGO_PX, LOGO_PX))
    logo.save(file := io.BytesIO(), "PNG")
    return file.getvalue()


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
