"""Where a photo could show a fine crack: its sharpness and exposure, region by region.

Sharpness is a ratio in the region's spectrum, in its worst direction. Blur takes the fine detail
and leaves the larger shapes, and shake does so in one direction. Noise is about as strong at every
wavelength, so the shortest tell how much of the rest is noise.
"""

from collections import Counter
from dataclasses import dataclass
from enum import IntEnum
from functools import cache, cached_property

import numpy as np
from numpy.typing import NDArray

from crackbench.arrays import Floats, Mask, Photo
from crackbench.inspection.calibration import Scale, Size
from crackbench.parallel import map_in_order

REGION_PX = 128
LEAST_SIDE_PX = 48  # a crack is known by its length
LEAST_DATA = 0.25  # of a region, which must hold data, and which must be lighter than DARK
MOST_UNASSESSED = 0.1  # of a photo that counts as assessed
DARK, WHITE = 60, 250  # grey levels
# Wavelengths in px between which lie noise, detail and shapes. JPEG removes the shorter ones.
BANDS_PX = (4, 5.8, 11.6, 43)
DIRECTIONS = 12
# Powers, in which noise of σ 1 grey level has 1:
MIN_NOISE = 3  # JPEG leaves about as much among the detail, and none below it
ABOVE_NOISE = 3  # a smaller multiple of the noise may be chance
BLURRED_SHARE = 0.03  # of the shapes, which the detail has at most in a blurred direction
AMPLE_DETAIL = 30  # this much is sharp beside shapes of any contrast


class Region(IntEnum):
    """What a region of a photo is found to be."""

    NO_DATA = 0
    SHARP = 1
    PLAIN = 2
    BLURRED = 3
    DARK = 4
    OVEREXPOSED = 5
    GRAINY = 6  # sharp, with detail in every direction


FLAWS = {
    Region.PLAIN: "without detail",
    Region.BLURRED: "blurred",
    Region.DARK: "too dark",
    Region.OVEREXPOSED: "overexposed",
}


@dataclass(frozen=True, eq=False)
class Coverage:
    """A photo's regions, which are squares of ``REGION_PX`` from its top left corner.

    Attributes:
        regions: A :class:`Region` for each.
        pixels: How many of each one's pixels hold data.
    """

    size: Size
    regions: NDArray[np.uint8]
    pixels: NDArray[np.int32]

    @classmethod
    def of(cls, size: Size, regions: NDArray[np.uint8], pixels: NDArray[np.int32]) -> "Coverage":
        """Take a plain region as sharp if its neighbours show sharp lines on a smooth surface.

        A surface with a grain does not lose it from one region to the next, unless by blur.
        """
        from scipy import ndimage

        against = np.isin(regions, (Region.BLURRED, Region.GRAINY))
        opinions = (regions == Region.SHARP).astype(int) - against
        votes = ndimage.correlate(opinions, np.ones((3, 3)), mode="constant")
        is_sharp = (regions == Region.GRAINY) | ((regions == Region.PLAIN) & (votes > 0))
        settled = np.where(is_sharp, np.uint8(Region.SHARP), regions)
        return cls(size, settled, pixels)

    @cached_property
    def shares(self) -> dict[str, float]:
        """The share of the photo's data that has each flaw, the largest first."""
        total = max(1, int(self.pixels.sum()))
        found = {word: int(self.pixels[self.regions == kind].sum()) for kind, word in FLAWS.items()}
        return {word: pixels / total for word, pixels in Counter(found).most_common() if pixels}

    @property
    def unassessed(self) -> float:
        """The share that could not show a fine crack."""
        return 1.0 if min(self.size) < LEAST_SIDE_PX else min(1.0, sum(self.shares.values()))

    @property
    def in_words(self) -> str:
        """The flaws, as a clause."""
        parts = ", ".join(f"{max(share, 0.01):.0%} {word}" for word, share in self.shares.items())
        return " and ".join(parts.replace("%", "% of the photo is", 1).rsplit(", ", 1))

    @property
    def flaw(self) -> str:
        """Why the photo as a whole cannot clear a surface, as a clause, or nothing."""
        if min(self.size) < LEAST_SIDE_PX:
            return f"it has a side of under {LEAST_SIDE_PX} px"
        return self.in_words if self.unassessed > MOST_UNASSESSED else ""

    def at(self, points: Floats) -> NDArray[np.uint8]:
        """Return the region of each of N × 2 points, x and y."""
        places = points[:, ::-1].clip(0, np.subtract(self.size, 1)).astype(int) // REGION_PX
        return np.asarray(self.regions[tuple(places.T)])

    def flawed(self, points: Floats) -> Mask:
        """Return which points lie in a region that was not assessed."""
        return np.isin(self.at(points), list(FLAWS))

    def is_empty(self, points: Floats) -> Mask:
        """Return which points lie in a region that has no data, or was excluded."""
        return np.asarray(self.at(points) == Region.NO_DATA)

    def hides(self, points: Floats) -> bool:
        """Return whether any point lies in a region that was not assessed."""
        return bool(self.shares and self.flawed(points).any())

    def boxes(self) -> list[tuple[str, int, int, int, int]]:
        """Return each run of flawed regions in a row: its flaw, left, top, right and bottom."""
        boxes = []
        for row, kinds in enumerate(self.regions):
            starts = [0, *(np.flatnonzero(np.diff(kinds)) + 1).tolist()]
            for start, stop in zip(starts, [*starts[1:], len(kinds)], strict=True):
                if kinds[start] in FLAWS:
                    right = min(stop * REGION_PX, self.size[1])
                    bottom = min((row + 1) * REGION_PX, self.size[0])
                    boxes.append(
                        (FLAWS[kinds[start]], start * REGION_PX, row * REGION_PX, right, bottom)
                    )
        return boxes

    def surface(self, scale: Scale) -> float:
        """Return the area that the photo's data shows, in the scale's unit."""
        if self.pixels.sum() == self.size[0] * self.size[1]:
            return scale.surface(self.size)
        centres = (np.argwhere(self.pixels)[:, ::-1] + 0.5) * REGION_PX
        areas = scale.areas(np.minimum(centres, self.size[::-1]))
        return float(areas @ self.pixels[self.pixels > 0])


def count_pixels(valid: Mask) -> NDArray[np.int32]:
    """Return how many pixels of each region are true."""
    rows, columns = (np.arange(0, side, REGION_PX) for side in valid.shape)
    bands = [valid[top : top + REGION_PX].sum(axis=0, dtype=np.int32) for top in rows]
    return np.asarray(np.add.reduceat(bands, columns, axis=1), np.int32)


def judge_regions(photo: Photo, valid: Mask) -> NDArray[np.uint8]:
    """Return a :class:`Region` for each region. The last of a row or column reaches back."""
    import cv2

    grey = cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY)
    height, width = (min(REGION_PX, side) for side in grey.shape)
    tops = np.arange(0, grey.shape[0], REGION_PX).clip(max=grey.shape[0] - height)
    lefts = np.arange(0, grey.shape[1], REGION_PX).clip(max=grey.shape[1] - width)

    def row_of(image: NDArray[np.generic], top: int) -> NDArray[np.generic]:
        return np.stack([image[top : top + height, left : left + width] for left in lefts])

    rows = map_in_order(lambda top: _judge(row_of(grey, top), row_of(valid, top)), tops.tolist())
    return np.stack(list(rows))


def _judge(greys: NDArray[np.generic], valid: NDArray[np.generic]) -> NDArray[np.uint8]:
    """Return a :class:`Region` for each of a stack of regions."""
    from scipy.fft import rfft2

    levels, (window, bands) = greys.astype(np.float32), _analysis(*greys.shape[1:])
    data, lit, white = (
        np.array([np.count_nonzero(region) for region in np.logical_and(valid, each)])
        for each in (valid, levels > DARK, levels >= WHITE)
    )
    spectra = rfft2((levels - np.tensordot(levels, window / window.sum())[:, None, None]) * window)
    powers = np.abs(spectra).reshape(len(levels), -1) ** 2 @ bands
    finest, detail, shapes = np.split(powers, 3, axis=1)
    noise = finest.min(axis=1, keepdims=True).clip(MIN_NOISE)
    has_detail, has_shapes = detail > ABOVE_NOISE * noise, shapes > ABOVE_NOISE * noise
    is_lost = detail - noise < np.minimum(AMPLE_DETAIL, BLURRED_SHARE * (shapes - noise))
    # A line's shapes spread into the directions beside its own, so those are left out.
    turn = (np.arange(DIRECTIONS) - detail.argmax(axis=1, keepdims=True)) % DIRECTIONS
    is_lost &= (turn == 0) | (np.minimum(turn, DIRECTIONS - turn) > DIRECTIONS / 4)
    cases = {
        Region.NO_DATA: data < LEAST_DATA * valid[0].size,
        Region.DARK: lit < LEAST_DATA * data,
        Region.OVEREXPOSED: white > data / 2,
        Region.BLURRED: (has_shapes & is_lost).any(axis=1),
        Region.GRAINY: has_detail.all(axis=1),
        Region.SHARP: has_detail.any(axis=1),
    }
    return np.select(list(cases.values()), list(cases), Region.PLAIN).astype(np.uint8)


@cache
def _analysis(height: int, width: int) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Return a region's window, and the weights that average its spectrum by band and direction."""
    window = np.outer(*(np.hanning(side + 2)[1:-1] for side in (height, width)))
    down, across = np.meshgrid(np.fft.fftfreq(height), np.fft.rfftfreq(width), indexing="ij")
    band = np.digitize(np.hypot(down, across), np.divide(1, BANDS_PX)) - 1
    direction = np.rint(np.arctan2(down, across) / np.pi * DIRECTIONS) % DIRECTIONS
    bins = (band * DIRECTIONS + direction).reshape(-1, 1) == np.arange(3 * DIRECTIONS)
    weights = bins / bins.sum(axis=0).clip(1) / (window**2).sum()
    return window.astype(np.float32), weights.astype(np.float32)
