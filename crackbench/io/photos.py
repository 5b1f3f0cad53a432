"""Reading photos: any common format, upright, as 8-bit RGB."""

import re
from base64 import b64decode
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from io import BytesIO
from pathlib import Path
from threading import Lock
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from crackbench.arrays import Photo
from crackbench.errors import CrackbenchError
from crackbench.io.files import (
    IMAGE_SUFFIXES,
    absolute,
    name_list,
    read_json,
    reading,
    shared_start,
    walk,
)

MOST_PIXELS = 500_000_000
# Naming the formats keeps Pillow from handing a disguised file to an outside program.
FORMATS = ("JPEG", "PNG", "BMP", "GIF", "PPM", "TIFF", "WEBP", "AVIF", "JPEG2000")
QUARTER_TURNS = (5, 6, 7, 8)  # the EXIF orientations that swap width and height
WHITE_IS_ZERO = 0  # a TIFF's photometric interpretation
_LIMIT_LOCK = Lock()
_held_limits: list[int | None] = []


def check_size(path: Path, height: int, width: int) -> None:
    """Refuse an image that is too large to decode."""
    if height * width > MOST_PIXELS:
        raise CrackbenchError(
            f"{path} has over {MOST_PIXELS // 10**6} megapixels. Cut it into smaller images."
        )


@contextmanager
def without_pillows_limit() -> Iterator[None]:
    """Lift Pillow's limit, which is below a stitched photo's size, until the last thread leaves."""
    with _LIMIT_LOCK:
        _held_limits.append(Image.MAX_IMAGE_PIXELS)
        Image.MAX_IMAGE_PIXELS = None
    try:
        yield
    finally:
        with _LIMIT_LOCK:
            Image.MAX_IMAGE_PIXELS = _held_limits.pop()


@contextmanager
def open_image(path: Path, content: bytes | None = None) -> Iterator[Image.Image]:
    """Open an image, or the one inside a LabelMe file, having read only its header.

    ``content`` is the file's bytes, where they have been read already.
    """
    with reading(path, "an image"), without_pillows_limit():
        if path.suffix.lower() == ".json":
            content = b64decode(read_json(path)["imageData"])
        # Given a path, Pillow maps the file, and so scrambles an uncompressed TIFF that is turned.
        source = BytesIO(content) if content else path.open("rb")
        with source, _identify(source, path) as image:
            check_size(path, image.height, image.width)
            yield image


def _identify(source: BinaryIO, path: Path) -> Image.Image:
    with suppress(UnidentifiedImageError):
        return Image.open(source, formats=FORMATS)
    source.seek(0)
    if source.read(8)[4:] != b"ftyp":
        raise ValueError("it is of no known image format")
    if not find_spec("pillow_heif"):
        raise CrackbenchError(
            f"{path} is a HEIC photo, which needs the extra `heic`. In crackbench's folder, run:\n"
            '    python -m pip install ".[heic]"'
        )
    import pillow_heif  # registering it with Pillow would change what the caller's program opens

    source.seek(0)
    image: Image.Image = pillow_heif.HeifImageFile(source)  # type: ignore[no-untyped-call]
    return image


def orientation(image: Image.Image) -> int:
    """Return the EXIF orientation of an open image: 1 if it is stored upright."""
    turn: int = image.getexif().get(ExifTags.Base.Orientation, 1)
    return turn


def upright_size(image: Image.Image) -> tuple[int, int]:
    """Return the height and width of an open image once it is upright."""
    # Pillow reports a TIFF's size as it is once upright.
    turned = image.format != "TIFF" and orientation(image) in QUARTER_TURNS
    return image.size if turned else (image.height, image.width)


def photo_size(path: Path) -> tuple[int, int]:
    """Return a photo's height and width, from its header."""
    with open_image(path) as image:
        return upright_size(image)


def upright(image: Image.Image) -> Image.Image:
    """Decode an open image and turn it as its EXIF says."""
    image.load()
    if image.info or image.format != "PNG":  # most masks have no metadata to search
        # Pillow keeps the tags once read. It would write the block anew, and fail on an odd one.
        image.getexif()
        image.info.pop("exif", None)
        ImageOps.exif_transpose(image, in_place=True)
    return image


def eight_bit(image: Image.Image, path: Path, mode: str, white: int | None = None) -> Image.Image:
    """Decode an open image upright, as ``L`` or ``RGB``. Pillow alone would clip deep ones."""
    deep = deep_colours(image, path)
    image = upright(image) if deep is None else shallow(deep, white)
    if image.mode[0] in "IF":
        tags = getattr(image, "tag_v2", {})
        image = shallow(np.asarray(image), white)
        if tags.get(ExifTags.Base.PhotometricInterpretation) == WHITE_IS_ZERO:
            image = ImageOps.invert(image)  # Pillow does so only up to 8 bits
    elif image.mode in ("P", "LAB"):  # Lab has no direct way to grey
        image = image.convert("RGBA")
    return image if image.mode == mode else image.convert(mode)


def has_deep_colours(image: Image.Image) -> bool:
    """Return whether an image that is not decoded yet has RGB of 16 bits."""
    tile = str(getattr(image, "tile", 0))
    return image.mode.startswith("RGB") and bool(re.search(";16[BLN]", tile))


def deep_colours(image: Image.Image, path: Path) -> NDArray[Any] | None:
    """Return an open image's RGB, upright, if it has 16 bits. Pillow keeps only the high bytes."""
    if not has_deep_colours(image):
        return None
    import cv2

    colours = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH)
    return None if colours is None else colours[..., ::-1]


def own_white(path: Path) -> int:
    """Return the level that is white in a photo of over 8 bits, judged by it alone; or else 0."""
    with open_image(path) as image:
        deep = np.asarray(image) if image.mode[0] in "IF" else deep_colours(image, path)
        return 0 if deep is None else white_of(deep)


def white_of(deep: NDArray[Any]) -> int:
    """Return the level that is white among some levels of over 8 bits."""
    # Cameras keep 12 bits in 16-bit files, and floats run from 0 to 1. A hot pixel says nothing.
    bright = np.percentile(np.nan_to_num(deep.ravel()[:: deep.size // 10**6 + 1]), 99.9)
    return next((top for top in (1, 255, 4095) if bright <= 1.1 * top), 65535)


def to_eight_bits(deep: NDArray[Any], white: int) -> NDArray[np.uint8]:
    """Return levels from 0 to ``white`` as from 0 to 255."""
    levels = np.nan_to_num(deep.astype(np.float32), copy=False)
    levels.clip(0, white, out=levels)
    levels *= 255 / white
    return np.asarray(np.rint(levels, out=levels), np.uint8)


def shallow(deep: NDArray[Any], white: int | None) -> Image.Image:
    """Return levels of over 8 bits as an 8-bit image. Without ``white``, they show their own."""
    if not white or (deep.dtype.kind == "f" and white_of(deep) == 1):
        white = white_of(deep)
    return Image.fromarray(to_eight_bits(deep, white))


def read_photo(path: Path, white: int | None = None) -> Photo:
    """Return a photo as the labelling tool showed it: upright, in 8-bit RGB.

    ``white`` is the level that is white in its set, if it has over 8 bits.
    """
    with open_image(Path(path)) as image:
        return np.array(eight_bit(image, Path(path), "RGB", white))


def find_photos(
    paths: Iterable[Path], suffixes: Collection[str] = IMAGE_SUFFIXES
) -> dict[str, Path]:
    """Return the photos in some files and folders, each under a name of its own.

    A name is the path below the folder that was given, without its suffix. Where two photos
    would share a name, even in another letter case, it gains the folder or the suffix.
    """
    names: dict[Path, str] = {}
    for given in map(Path, paths):
        files = walk(given)
        photos = [file for file in files if file.suffix.lower() in suffixes or file == given]
        if not photos:
            found = name_list(file.name for file in files) or "nothing"
            raise CrackbenchError(
                f"{given} holds no photos: found {found}. "
                f"Give a folder of {', '.join(sorted(IMAGE_SUFFIXES))} files."
            )
        base = given if given.is_dir() else given.parent
        for photo in photos:
            names.setdefault(photo, photo.relative_to(base).with_suffix("").as_posix())
    return {name: photo for photo, name in distinct_names(names).items()}


def distinct_names(names: dict[Path, str]) -> dict[Path, str]:
    """Lengthen the names that several files share, until each file has its own."""
    whole = {path: absolute(path) for path in names}
    names = {path: names[path] for path in {full: path for path, full in whole.items()}.values()}
    base = shared_start(whole[path].parent.parts for path in names)
    stems = Counter(str(whole[path].with_suffix("")).casefold() for path in names)
    # One folder at a time, so that a name shows no more of the local path than it must.
    for _ in range(max((len(path.parts) - base for path in whole.values()), default=0)):
        uses = Counter(name.casefold() for name in names.values())
        for path in [path for path, name in names.items() if uses[name.casefold()] > 1]:
            stem = whole[path].with_suffix("")
            parts = (whole[path] if stems[str(stem).casefold()] > 1 else stem).parts
            names[path] = "/".join(parts[base or 1 :][-names[path].count("/") - 2 :])
    return names
