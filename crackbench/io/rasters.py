"""Mask files and arrays of any depth and colour, as one plane of 8-bit levels."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from threading import Lock
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageSequence

from crackbench.arrays import ScoreMap
from crackbench.errors import CrackbenchError
from crackbench.io.files import reading
from crackbench.io.orthophotos import read_tiff_numbers
from crackbench.io.photos import check_size, deep_colours, open_image, upright

Levels: TypeAlias = NDArray[np.uint8]
Value: TypeAlias = int | tuple[int, ...]
"""What a pixel holds: a number, or a colour that is not grey."""

MOST_CLASSES = 64
INK_SPREAD = 16  # a soft brush on a clear layer shifts its colour by rounding
OVERSHOOT = 0.35  # how far bicubic or Lanczos resizing carries a score past either end
LARGEST = float(np.finfo(np.float32).max)  # beyond it, a score becomes infinite
LOSSY_FORMATS = ("JPEG", "MPO", "HEIF", "AVIF")
_PARSING = Lock()


@dataclass(frozen=True)
class Raster:
    """A decoded mask whose meaning is not yet decided.

    Attributes:
        levels: The brightness of each pixel, or its rank where two classes are equally bright.
        legend: The value behind each level that does not stand for itself.
        aliases: Other names of the values, such as a palette's indices.
        fine: The numbers themselves, where 8 bits do not hold them.
        lossy: Whether compression has moved the values.
        coloured: Whether it held colours other than greys.
        many_hues: Whether it shades into several colours, which brightness cannot tell apart.
        probabilities: Whether its numbers came from two classes, and so need no scale.
    """

    levels: Levels
    legend: Mapping[int, Value] = field(default_factory=dict)
    aliases: Mapping[str, Value] = field(default_factory=dict)
    fine: NDArray[Any] | None = None
    lossy: bool = False
    coloured: bool = False
    many_hues: bool = False
    probabilities: bool = False


@dataclass(frozen=True, slots=True)
class Marks:
    """The pixels of a raster that differ from its commonest level: a few in a hundred."""

    shape: tuple[int, ...]
    ground: int
    where: NDArray[np.int32]
    levels: Levels
    legend: Mapping[int, Value]

    @classmethod
    def of(cls, raster: Raster) -> "Marks":
        """Find the marks on a raster."""
        flat = raster.levels.ravel()
        # A prime stride does not keep to one column.
        ground = int(np.bincount(flat[:: 1 if flat.size < 4096 else 101]).argmax())
        where = (flat != ground).nonzero()[0]
        return cls(raster.levels.shape, ground, where.astype(np.int32), flat[where], raster.legend)

    def raster(self) -> Raster:
        """Return the raster that they came from."""
        plane = np.full(self.shape, self.ground, np.uint8)
        plane.ravel()[self.where] = self.levels
        return Raster(plane, self.legend)


def map_array(path: Path) -> NDArray[Any]:
    """Open a NumPy file without reading its numbers, from any thread."""
    # NumPy parses the header with ``ast``, which in Python 3.11 can fail on two threads at once.
    with _PARSING:
        mapped: NDArray[Any] = np.load(path, mmap_mode="r", allow_pickle=False)
    return mapped


def read_raster(path: Path) -> Raster:
    """Decode an image, a NumPy file or a MATLAB file."""
    suffix = path.suffix.lower()
    if suffix == ".mat":
        return _read_matlab(path)
    if suffix == ".npy":
        with reading(path, "a NumPy array"):
            mapped = map_array(path)
            check_size(path, mapped.size, 1)
            return raster_from_array(np.array(mapped), str(path))
    if suffix in (".tif", ".tiff") and not _pillow_opens(path):  # napari's labels have 64 bits
        numbers = read_tiff_numbers(path)
        if numbers is not None:
            return raster_from_array(numbers, str(path))
    with open_image(path) as image:
        lossy = image.format in LOSSY_FORMATS
        deep = deep_colours(image, path)
        if not lossy and getattr(image, "is_animated", False):
            _check_one_page(image, path)
        if deep is not None and 0 < deep.max() < 256:
            shown = Image.fromarray(deep.astype(np.uint8))
        else:
            shown = upright(image)
        raster = _from_image(shown, str(path), lossy)
        return replace(raster, lossy=True) if lossy else raster


def _pillow_opens(path: Path) -> bool:
    with suppress(CrackbenchError), open_image(path):
        return True
    return False


def _check_one_page(image: Image.Image, path: Path) -> None:
    """Refuse a stack of masks. Smaller pages are previews, and equal ones say nothing new."""
    size, first = image.size, image.tobytes()
    if any(page.size == size and page.tobytes() != first for page in ImageSequence.Iterator(image)):
        raise CrackbenchError(
            f"{path} has several pages that differ, and any could be the mask. "
            "Save each mask as a file of one page."
        )
    image.seek(0)


def _read_matlab(path: Path) -> Raster:
    from scipy.io import loadmat
    from scipy.sparse import issparse

    with reading(path, "a MATLAB file of version 7 or older"):
        arrays = loadmat(path, simplify_cells=True)
        records = [each for each in arrays.values() if isinstance(each, dict)]
        regions = [record["Segmentation"] for record in records if "Segmentation" in record]
        planes = regions or [each for each in arrays.values() if getattr(each, "ndim", 0) >= 2]
        if len(planes) != 1:
            raise CrackbenchError(
                f"{path} holds {len(planes)} images. "
                "Save the mask alone in it, or as the field Segmentation of a struct."
            )
        if issparse(plane := planes[0]):
            check_size(path, *plane.shape)
            plane = plane.toarray()
        raster = raster_from_array(np.asarray(plane), str(path))
    # CrackForest numbers regions: 1 the road, 2 the crack, 3 what it encloses, 4 a faint crack.
    return replace(raster, aliases={"crack": 2, "faint crack": 4}) if regions else raster


def _from_image(image: Image.Image, name: str, lossy: bool = False) -> Raster:
    if image.mode in ("1", "L"):
        return Raster(np.asarray(image.convert("L") if image.mode == "1" else image))
    if image.mode[0] in "IF":
        return raster_from_array(np.asarray(image), name)
    if image.mode == "P":
        return _from_palette(image, name)
    if image.has_transparency_data:
        image = image if image.mode == "RGBA" else image.convert("RGBA")
        alpha = np.asarray(image.getchannel("A"))
        if not alpha.any() and image.getcolors(1):
            return Raster(alpha)  # a clear layer with nothing drawn, whatever colour it hides
        if alpha.min() < alpha.max():
            ink = np.asarray(image)[alpha > alpha.max() // 2][:, :3]
            if np.ptp(ink, axis=0).max() <= INK_SPREAD:
                return Raster(alpha)
            image = Image.alpha_composite(Image.new("RGBA", image.size, "black"), image)
    return _from_colours(image if image.mode in ("RGB", "RGBA") else image.convert("RGB"), lossy)


def _value(colour: Any) -> Value:
    red, green, blue = (int(channel) for channel in colour[:3])
    return red if red == green == blue else (red, green, blue)


def _from_colours(image: Image.Image, lossy: bool) -> Raster:
    brightness = np.asarray(image.convert("L"))
    found: Any = None if lossy else image.getcolors(MOST_CLASSES)
    if found is None:
        sample = np.asarray(image.reduce(4))[..., :3].reshape(-1, 3).astype(np.int16)
        tinted = bool(np.abs(sample[:, 1:] - sample[:, :1]).max() > INK_SPREAD)
        return Raster(brightness, coloured=tinted, many_hues=tinted and _several_hues(sample))
    colours = np.array([[colour[:3] for _, colour in found]], np.uint8)
    values = [_value(colour) for colour in colours[0]]
    if not any(isinstance(value, tuple) for value in values):
        return Raster(brightness)
    levels = np.asarray(Image.fromarray(colours).convert("L"))[0].tolist()
    if len(set(levels)) == len(levels):
        return Raster(brightness, dict(zip(levels, values, strict=True)), coloured=True)
    pixels, ranks = np.asarray(image)[..., :3], np.zeros_like(brightness)
    for rank, colour in enumerate(colours[0]):
        ranks[(pixels == colour).all(axis=2)] = rank
    return Raster(ranks, dict(enumerate(values)), coloured=True)


def _several_hues(colours: NDArray[np.int16]) -> bool:
    """Return whether colours stray from the background in more than one direction."""
    away = colours - np.median(colours, axis=0)
    length = np.linalg.norm(away, axis=1)
    strong = length > length.max() / 2
    cosines = away[strong] @ away[length.argmax()] / (length[strong] * length.max())
    return bool(strong.any() and np.mean(cosines < 0.9) > 0.05)


def _from_palette(image: Image.Image, name: str) -> Raster:
    """Read colours, not indices: a program that shrinks PNGs numbers each file afresh."""
    used = [index for index, pixels in enumerate(image.histogram()) if pixels]
    swatch = image.crop((0, 0, len(used), 1))
    swatch.putdata(used)
    shown = _from_image(swatch.convert("RGBA"), name)
    levels = shown.levels[0].tolist()
    indices = np.asarray(image)
    if len(used) > 1 and len(set(levels)) == 1:
        return Raster(indices)  # a palette that was never filled in
    table = np.zeros(256, np.uint8)
    table[used] = levels
    aliases = {str(index): shown.legend.get(table[index], int(table[index])) for index in used}
    plane = np.asarray(Image.fromarray(indices).point(table.tolist()))
    return replace(shown, levels=plane, aliases=aliases)


def raster_from_array(array: NDArray[Any], name: str) -> Raster:
    """Return the raster of an array: one plane, an RGB image, or two planes of class scores."""
    plane = one_image(array, name)
    if plane.shape[2:] == (2,):
        return replace(raster_from_array(crack_probability(plane), name), probabilities=True)
    if plane.ndim == 3:
        return _from_image(Image.fromarray(plane.astype(np.uint8)), name)
    if plane.dtype == np.uint8:
        return Raster(plane)
    if plane.dtype == np.bool_:
        return Raster(plane.astype(np.uint8) * np.uint8(255))
    low, high = float(plane.min()), float(plane.max())
    if not -LARGEST <= low <= high <= LARGEST:
        raise CrackbenchError(f"{name} holds NaN or infinite values. Give finite scores.")
    whole = plane.dtype.kind != "f" or bool((plane == np.rint(plane)).all())
    if whole and low >= 0 and high <= 255:
        return Raster(plane.astype(np.uint8))
    shares = sigmoid(plane) if low < 0 else (plane.astype(np.float32) / full_scale(high)).clip(0, 1)
    levels = np.rint(shares * 255).astype(np.uint8)
    if not whole or len(values := np.unique(plane)) > MOST_CLASSES:
        return Raster(levels, fine=plane)
    if len(np.unique(levels)) < len(values):
        levels = np.searchsorted(values, plane).astype(np.uint8)
    legend = dict(zip(np.unique(levels).tolist(), map(int, values), strict=True))
    return Raster(levels, legend, fine=plane)


def one_image(array: NDArray[Any], name: str) -> NDArray[Any]:
    """Return an array as height × width, or with a last axis of two classes or of colours."""
    if array.dtype.kind not in "biuf" or not array.size:
        raise CrackbenchError(
            f"{name} holds no numbers ({array.dtype}, shape {array.shape}). "
            "Give an array of real numbers, height × width."
        )
    shape = array.shape
    while array.ndim > 2 and 1 in (array.shape[0], array.shape[-1]):
        array = array[0] if array.shape[0] == 1 else array[..., 0]
    if array.ndim == 3 and array.shape[-1] > 4:
        array = np.moveaxis(array, 0, -1)
    channels = array.shape[-1] if array.ndim == 3 else 0
    grey = channels in (3, 4) and (array[..., :3] == array[..., :1]).all()
    if grey and (array[..., 3:] == array[0, 0, 3:]).all():
        return array[..., 0]
    if array.ndim == 2 or channels == 2 or (channels in (3, 4) and array.dtype == np.uint8):
        return array
    raise CrackbenchError(
        f"{name} has the shape {shape}, which is not one image. "
        "Give height × width, or 2 × height × width for background and crack."
    )


def crack_probability(classes: NDArray[Any]) -> NDArray[Any]:
    """Return the second of two classes' probability. They sum to 1, or else they are logits."""
    background, crack = np.moveaxis(classes.astype(np.float32), -1, 0)
    with np.errstate(over="ignore", invalid="ignore"):  # NaN is refused later, by name
        shares = crack.min() >= 0 and crack.max() <= 1 and np.allclose(background + crack, 1, 0.02)
        return crack if shares else sigmoid(crack - background)


def full_scale(highest: float) -> float:
    """Return the number that means certainty, among scores that reach so high."""
    if highest <= 1 + OVERSHOOT:
        return 1
    return next((top for top in (255, 65535) if highest <= top * 1.001), highest)


def sigmoid(logits: NDArray[Any]) -> ScoreMap:
    """Return the probabilities behind logits, without overflow."""
    scores: ScoreMap = (np.tanh(logits.astype(np.float32) / 2) + 1) / 2
    return scores
