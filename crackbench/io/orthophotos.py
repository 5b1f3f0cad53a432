"""TIFF and JPEG 2000 files through GDAL, which reads them by window and knows their place."""

import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crackbench.arrays import Mask, Photo
from crackbench.errors import CrackbenchError
from crackbench.io.files import absolute, reading
from crackbench.io.georeference import Georeference
from crackbench.io.no_data import CLIPPED_LEVELS, MARGIN_PX, find_gaps
from crackbench.io.photo_files import MOST_DECODED_PIXELS, OPAQUE, DecodedPhoto, PhotoFile, Pixels
from crackbench.io.photos import check_size, open_image, orientation, to_eight_bits, white_of
from crackbench.io.windows import (
    GDAL_CACHE_BYTES,
    Box,
    Size,
    is_large,
    shrink_by_window,
    window_round,
)

# Naming the driver keeps a disguised file from making GDAL open others.
DRIVERS = {".tif": "GTiff", ".tiff": "GTiff", ".jp2": "JP2OpenJPEG"}
LOSSY_COMPRESSIONS = ("JPEG", "WEBP", "JXL")
MOST_PIXELS = 10**10
SAMPLE_PX = 1024  # the side of the sample that tells how many bits are in use
_OPENING = Lock()  # the filter of warnings is the whole process's


class Orthophoto(PhotoFile):
    """A photo that GDAL has open. ``mask`` is its ``.msk`` file, if it has one, open too."""

    def __init__(self, dataset: Any, path: Path, mask: Any = None) -> None:
        self._dataset, self._path, self._mask, self.size = dataset, path, mask, dataset.shape
        if self.size[0] * self.size[1] > MOST_PIXELS:
            raise CrackbenchError(
                f"{path} has over {MOST_PIXELS // 10**6:,} megapixels. Cut it into smaller images."
            )
        self.pages, self.georeference = max(1, len(dataset.subdatasets)), _georeference(dataset)
        kinds = dict(zip(dataset.indexes, (kind.name for kind in dataset.colorinterp), strict=True))
        by_kind = {kind: band for band, kind in reversed(kinds.items())}
        self._alpha, self._indexed = by_kind.get("alpha"), "palette" in by_kind
        shown = [band for band, kind in kinds.items() if kind != "alpha"] or [1]
        if {"red", "green", "blue"} <= by_kind.keys():
            self._bands = [by_kind["red"], by_kind["green"], by_kind["blue"]]
        else:
            self._bands = shown[:3] if shown[2:] else shown[:1]
            if len(shown) > len(self._bands):
                read = ", ".join(map(str, self._bands))
                self.notes = (f"Its {len(kinds)} bands name no colours. These were read: {read}.",)
        compression = dataset.tags(ns="IMAGE_STRUCTURE").get("COMPRESSION", "")
        self._lossy = dataset.driver != "GTiff" or compression.endswith(LOSSY_COMPRESSIONS)
        self._flags = {flag.name for flag in dataset.mask_flag_enums[0]}
        # Whether its no-data value is one that a black crack, or glare, can have too.
        self._ambiguous = (
            "nodata" in self._flags and dataset.nodata in CLIPPED_LEVELS and not self._indexed
        )

    @property
    def has_no_data(self) -> bool:
        """Whether it has a no-data value, an alpha band or a mask."""
        return bool(self._alpha or self._mask) or "all_valid" not in self._flags

    def read(self, box: Box) -> Pixels:
        """Return a window."""
        with reading(self._path, "an image"):
            return Pixels.of(*self._unfilled(box))

    def reduced(self, size: Size) -> Photo:
        """Return all of it at no more than its own size, and white where it has no data."""
        from rasterio.enums import Resampling

        def on_white(box: Box) -> Photo:
            photo, valid = self._unfilled(box)
            return photo if valid is None else np.where(valid[..., None], photo, np.uint8(255))

        way = Resampling.nearest if self._indexed else Resampling.average
        with reading(self._path, "an image"):
            if self._ambiguous:  # GDAL would leave the black cracks out of its averages
                return shrink_by_window(on_white, self.size, size)
            small = self._colours(self._dataset.read(self._bands, out_shape=size, resampling=way))
            if self.has_no_data:
                small[~self._valid(out_shape=size)] = 255
        return small

    def _unfilled(self, box: Box) -> tuple[Photo, Mask | None]:
        """Return a window's colours, and where it has data unless all of the file has."""
        if self._ambiguous:
            window = window_round(box, MARGIN_PX, self.size)
            bands = self._dataset.read(self._bands, window=_ranges(window.box))
            found = ~find_gaps(bands, self._dataset.nodata, lossy=self._lossy)[window.inner]
            return self._colours(bands[:, *window.inner]), found & self._valid(window=_ranges(box))
        valid = self._valid(window=_ranges(box)) if self.has_no_data else None
        if valid is not None and not valid.any():
            return np.zeros((*valid.shape, 3), np.uint8), valid
        return self._colours(self._dataset.read(self._bands, window=_ranges(box))), valid

    def _valid(self, **part: Any) -> Mask:
        """Return where it has data, by all but an ambiguous no-data value."""
        valid: Any = True
        if not self._ambiguous:
            valid = self._dataset.read_masks(self._bands, **part).any(axis=0)
        if self._alpha:  # GDAL takes it for the mask only beside one or three bands
            valid &= self._dataset.read(self._alpha, **part) >= (OPAQUE if self._lossy else 1)
        if self._mask:
            valid &= self._mask.read(1, **part) > 0
        return np.asarray(valid)

    @cached_property
    def _white(self) -> int:
        shape = tuple(min(side, SAMPLE_PX) for side in self.size)
        levels = self._dataset.read(self._bands, out_shape=shape, masked=True).compressed()
        return white_of(levels) if levels.size else 255

    def _colours(self, bands: NDArray[Any]) -> Photo:
        if self._indexed:
            table = np.array(list(self._dataset.colormap(1).values()), np.uint8)[:, :3]
            return np.asarray(table[bands[0]])
        planes = [b if b.dtype == np.uint8 else to_eight_bits(b, self._white) for b in bands]
        return np.dstack(planes * (3 // len(planes)))


def _ranges(box: Box) -> tuple[tuple[int, int], ...]:
    return tuple((part.start, part.stop) for part in box)


def _georeference(dataset: Any) -> Georeference | None:
    if dataset.transform.is_identity or dataset.transform.is_degenerate:
        return None
    affine = np.reshape(dataset.transform[:6], (2, 3))
    affine[:, 2] += affine[:, :2].sum(axis=1) / 2  # GDAL counts from the first pixel's corner
    crs, unit_m = dataset.crs, None
    if crs and not crs.is_geographic:
        with suppress(ValueError):
            name, factor = crs.units_factor
            # GeoTIFF keeps the length of a unit such as mm, and may lose its name.
            unit_m = None if (name, factor) == ("unknown", 1) else factor
    on_earth = crs and (crs.is_geographic or crs.is_projected)
    return Georeference(affine, crs.to_wkt() if on_earth else None, unit_m)


@contextmanager
def open_photo(path: Path, white: int | None = None) -> Iterator[PhotoFile]:
    """Open a photo of any format and size, having read only its header.

    ``white`` is the level that is white in its set, if it has over 8 bits.
    """
    # An error in the caller's block must not reach the readers, which would blame the file.
    stack = ExitStack()
    try:
        yield _opened(path, white, stack)
    finally:
        stack.close()


def is_decoded_whole(path: Path) -> bool:
    """Return, from its header, whether a photo is neither read by window nor refused."""
    with suppress(CrackbenchError):
        if path.suffix.lower() in DRIVERS:
            with open_photo(path) as file:
                return isinstance(file, DecodedPhoto)
        with open_image(path) as image:
            return image.height * image.width <= MOST_DECODED_PIXELS
    return False


def georeference_of(path: Path) -> Georeference | None:
    """Return the georeference of a file of any kind, if it has one."""
    with suppress(CrackbenchError):
        if path.suffix.lower() in DRIVERS:
            with open_photo(path) as file:
                return file.georeference
    return None


def read_tiff_numbers(path: Path) -> NDArray[Any] | None:
    """Return a TIFF's height × width × bands numbers, of any type, if GDAL can open it."""
    with ExitStack() as stack, reading(path, "an image"):
        if not (dataset := _dataset(path, "GTiff", stack)):
            return None
        check_size(path, dataset.height * dataset.count, dataset.width)
        if dataset.subdatasets:
            raise CrackbenchError(
                f"{path} has several pages, and any could be the mask. "
                "Save each mask as a file of one page."
            )
        return np.asarray(dataset.read()).transpose(1, 2, 0)


def mask_file(path: Path) -> Path | None:
    """Return the file beside a photo in which GDAL marks where it has no data, if there is one."""
    beside = (path.with_name(path.name + suffix) for suffix in (".msk", ".MSK"))
    return next(filter(Path.is_file, beside), None) if path.suffix.lower() in DRIVERS else None


def _opened(path: Path, white: int | None, stack: ExitStack) -> PhotoFile:
    by_gdal = _by_gdal(path, stack) if path.suffix.lower() in DRIVERS else None
    try:
        image = stack.enter_context(open_image(path))
    except CrackbenchError:
        if by_gdal:
            return by_gdal
        raise
    with reading(path, "an image"):
        # Only Pillow turns a photo upright, and knows other colours than RGB.
        plain = by_gdal and orientation(image) == 1 and image.mode not in ("CMYK", "LAB")
        if by_gdal and plain and (by_gdal.georeference or by_gdal.has_no_data):
            return by_gdal
        if by_gdal and plain and is_large(by_gdal.size):
            return by_gdal
        decoded = DecodedPhoto(image, path, white)
    decoded.pages = by_gdal.pages if by_gdal else decoded.pages
    return decoded


def _by_gdal(path: Path, stack: ExitStack) -> Orthophoto | None:
    if not (dataset := _dataset(path, DRIVERS[path.suffix.lower()], stack)):
        return None  # Pillow says what is wrong with it, or knows it under another format
    mask = None
    if beside := mask_file(path):
        mask = _dataset(beside, "GTiff", stack)
        if not mask or mask.shape != dataset.shape:
            raise CrackbenchError(
                f"{beside} should mark where {path.name} has no data, but is not a TIFF of its "
                "size. Export both again, or remove it."
            )
    with _OPENING, warnings.catch_warnings(action="ignore"), reading(path, "an image"):
        return Orthophoto(dataset, path, mask)


def _dataset(path: Path, driver: str, stack: ExitStack) -> Any:
    """Return a file that GDAL has open until the stack closes, or ``None`` if it cannot be."""
    import rasterio

    # GDAL would open the files beside it with any driver.
    alone = dict(GDAL_DISABLE_READDIR_ON_OPEN="EMPTY_DIR", GDAL_PAM_ENABLED="NO")
    stack.enter_context(rasterio.Env(GDAL_CACHEMAX=GDAL_CACHE_BYTES, **alone))
    with _OPENING, warnings.catch_warnings(action="ignore"):
        try:
            return stack.enter_context(rasterio.open(absolute(path), driver=driver))
        except (rasterio.errors.RasterioError, ValueError):
            return None
