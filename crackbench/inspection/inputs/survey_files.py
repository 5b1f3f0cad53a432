"""The files of a survey: photos, their masks, and what lies among them and cannot be measured."""

import io
from collections.abc import Iterable, Sequence
from pathlib import Path

from crackbench.io.files import MASK_SUFFIXES, reading, walk
from crackbench.io.photos import distinct_names, open_image, upright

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
