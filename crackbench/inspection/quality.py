"""Where a photo could show a fine crack: its sharpness and exposure, region by region.

Sharpness is read from each region's spectrum. Noise is as strong at every wavelength, so the
shortest tell how much of the rest is noise. Blur leaves the long wavelengths and takes the
middle ones, and shake does so in one direction. The surface's grain is read from quantiles, which
a crack hardly moves.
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
BLACK, DARK, WHITE = 25, 60, 250  # grey levels
LEAST_LIT, MOST_CLIPPED = 0.05, 0.5  # shares of a region
LEAST_DATA = 0.25  # of a region, for it to be judged
# Wavelengths in px. A blur of σ 3 px leaves a quarter of the detail's contrast.
NOISE, DETAIL, SHAPES = (2, 3.2), (6, 14), (20, 128)
COMPRESSED_NOISE = (4, 5.5)  # JPEG removes noise at the shortest wavelengths, and keeps it here
DIRECTIONS = 4
NOISE_SPREAD = 1.6, 6.0  # how far chance lifts noise among the detail, and among the fewer shapes
# Contrasts in one direction, as root mean squares in grey levels:
JPEG_NOISE = 0.45  # compression leaves as much of noise among the detail, and none below it
AMPLE_DETAIL, LEAST_SHAPES = 1.5, 0.3
BLURRED_SHARE = 0.16  # detail over shapes
# Along a shake, the detail's power is a small share of that across it, and of the shapes along it.
SHAKEN_SHARES = 0.2, 0.025
ACROSS, ALONG = 0.2, 0.7  # a frequency's sine to the way across the streaks: under, and over
STREAKED = 0.8  # the grain's curvature along its streaks, over that across them
GRAIN = 0.7  # of detail: a surface that has it does not lose it all from one region to the next
# A sharp edge stands out by some grey levels plus a multiple of the usual, for some px.
EDGE_LEVELS, EDGE_MULTIPLE, EDGE_PX = 5, 6, 16
# A cell's grain is its median steepness, in grey levels. In a region that is partly blurred, the
# usual cell has little, and a few have a multiple of that plus some levels.
CELLS, CELL_SAMPLES, GRAINY_CELLS = 4, 16, 2  # the first two along a side
CELL_GRAIN, GRAIN_MULTIPLE, GRAIN_LEVELS = 0.6, 1.75, 0.15
QUANTILES = 0.3, 0.5, 0.9  # of a cell's steepness
LINE_MULTIPLE = 12  # a cell whose last quantile is more than this times its first holds a line
MOST_UNASSESSED = 0.1  # of a photo that counts as assessed


class Region(IntEnum):
    """What a region of a photo is found to be."""

    NO_DATA = 0
    SHARP = 1
    PLAIN = 2
    BLURRED = 3
    DARK = 4
    OVEREXPOSED = 5
    GRAINY = 6
    FAINT = 7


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
        """Settle each region's sharpness by its neighbours, since focus changes slowly.

        A plain region is as sharp as the nearest that shows anything, unless that has a grain.
        Faint detail in a single region may be noise.
        """
        from scipy import ndimage

        sharp = np.isin(regions, (Region.SHARP, Region.GRAINY, Region.FAINT))
        alone = ndimage.correlate(sharp.astype(int), np.ones((3, 3)), mode="constant") == 1
        if (by_chance := alone & (regions == Region.FAINT)).any() and regions.size > 1:
            sharp, regions = (
                sharp & ~by_chance,
                np.where(by_chance, np.uint8(Region.PLAIN), regions),
            )
        blurred = regions == Region.BLURRED
        telling, settled = sharp | blurred, regions.copy()
        if telling.any():
            votes = ndimage.correlate(sharp.astype(int) - blurred, np.ones((3, 3)), mode="constant")
            voted = np.where(votes > 0, Region.SHARP, Region.BLURRED)
            nearest = tuple(ndimage.distance_transform_edt(~telling, return_indices=True)[1])
            smooth = (regions == Region.PLAIN) & (regions[nearest] != Region.GRAINY)
            settled[telling | smooth] = voted[nearest][telling | smooth]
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
        parts = [f"{max(share, 0.01):.0%} of it is {word}" for word, share in self.shares.items()]
        return " and ".join(parts)

    @property
    def flaw(self) -> str:
        """Why the photo as a whole cannot clear a surface, as a clause, or nothing."""
        if min(self.size) < LEAST_SIDE_PX:
            return f"it has a side of under {LEAST_SIDE_PX} px"
        return self.in_words if self.unassessed > MOST_UNASSESSED else ""

    def hides(self, points: Floats) -> bool:
        """Return whether any of N × 2 points, x and y, lies in a region that was not assessed."""
        if not self.shares:
            return False
        places = points[:, ::-1].astype(int).clip(0, np.subtract(self.size, 1)) // REGION_PX
        return bool(np.isin(self.regions[tuple(places.T)], list(FLAWS)).any())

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
    levels, data = greys.astype(np.float32), np.count_nonzero(valid, axis=(1, 2))
    black, lit, white = (
        np.count_nonzero(np.logical_and(each, valid), axis=(1, 2))
        for each in (levels <= BLACK, levels > DARK, levels >= WHITE)
    )
    power, noise, details, by_direction = _spectra(levels)
    detail, shapes = details.max(axis=1), by_direction.max(axis=1)
    blurred = (detail < np.minimum(AMPLE_DETAIL, BLURRED_SHARE * shapes)) & (shapes > LEAST_SHAPES)
    edged, usual, roughest = map(np.array, zip(*map(_texture, levels), strict=True))
    patchy = (usual < CELL_GRAIN) & (roughest > GRAIN_MULTIPLE * usual + GRAIN_LEVELS)
    cases = {
        Region.NO_DATA: data < LEAST_DATA * valid[0].size,
        Region.DARK: (lit < LEAST_LIT * data) | (black > MOST_CLIPPED * data),
        Region.OVEREXPOSED: white > MOST_CLIPPED * data,
        Region.BLURRED: (blurred & ~edged) | patchy | _are_shaken(levels, power, noise),
        Region.SHARP: edged & ((usual < CELL_GRAIN) | (details.min(axis=1) < GRAIN)),
        Region.GRAINY: edged | (detail > GRAIN),
        Region.FAINT: detail > 0,
    }
    return np.select(list(cases.values()), list(cases), Region.PLAIN).astype(np.uint8)


def _texture(region: NDArray[np.float32]) -> tuple[bool, float, float]:
    """Return whether a region holds a sharp edge, and the grain of its usual and roughest cells."""
    import cv2

    steep = cv2.absdiff(*(cv2.GaussianBlur(region, (9, 9), sigma) for sigma in (0.8, 1.6)))
    sample = cv2.resize(steep, (CELLS * CELL_SAMPLES,) * 2, interpolation=cv2.INTER_NEAREST)
    cells = sample.reshape(CELLS, CELL_SAMPLES, CELLS, -1).swapaxes(1, 2).reshape(CELLS**2, -1)
    lows, grains, peaks = np.sort(cells)[:, np.multiply(QUANTILES, CELL_SAMPLES**2).astype(int)].T
    roughest = np.sort(grains * (peaks < LINE_MULTIPLE * lows))[-GRAINY_CELLS]
    edge = EDGE_LEVELS + EDGE_MULTIPLE * np.median(np.asarray(steep[::4, ::4], float))
    is_edged = np.count_nonzero(steep > edge) >= EDGE_PX
    return bool(is_edged), float(np.sort(grains)[CELLS**2 // 2 - 1]), float(roughest)


def _are_shaken(levels: NDArray[np.float32], power: Floats, noise: Floats) -> Mask:
    """Return which regions have their detail drawn out into streaks."""
    frequency, angle = _frequencies(*levels.shape[1:])
    detail, shapes = (_in_band(frequency, band) for band in (DETAIL, SHAPES))
    normal = np.angle(np.sqrt(power[:, detail]) @ np.exp(2j * angle[detail])) / 2

    def means(band: Mask) -> list[Floats]:
        sines = np.abs(np.sin(angle[band] - normal[:, None], dtype=np.float32))
        each = (sines < ACROSS, sines > ALONG)
        return [(power[:, band] * bins).sum(axis=1) / bins.sum(axis=1).clip(1) for bins in each]

    (across, along), its_shapes = means(detail), means(shapes)[1]
    shaken = (along < SHAKEN_SHARES[0] * across) & (along - noise < SHAKEN_SHARES[1] * its_shapes)
    for each in np.flatnonzero(shaken):  # a line on a smooth surface has the spectrum of a shake
        shaken[each] = _is_streaked(levels[each], normal[each])
    return np.asarray(shaken)


def _is_streaked(region: NDArray[np.float32], normal: float) -> bool:
    """Return whether most of a region is smoother along its streaks than across them."""
    import cv2

    soft = cv2.GaussianBlur(region, (7, 7), 1)
    xx, yy, xy = (cv2.Sobel(soft, -1, *orders) for orders in ((2, 0), (0, 2), (1, 1)))
    turned = np.cos(2 * normal) * (xx - yy) + np.sin(2 * normal) * 2 * xy
    along, across = (np.median(np.abs(xx + yy + sign * turned)) for sign in (-1, 1))
    return bool(along < STREAKED * across)


def _spectra(levels: NDArray[np.float32]) -> tuple[Floats, Floats, Floats, Floats]:
    """Return each region's power spectrum, its noise, and the contrast of its detail and shapes.

    The contrasts are less noise, and by direction.
    """
    from scipy.fft import rfft2

    window, slopes, bands = _analysis(*levels.shape[1:])
    flat = (levels * window).reshape(len(levels), -1)
    even = (flat - flat @ slopes @ slopes.T).reshape(levels.shape)  # uneven light is no shape
    power = np.abs(rfft2(even)).reshape(len(levels), -1) ** 2
    sums = (power @ bands).reshape(len(levels), -1, DIRECTIONS)
    bins = bands.sum(axis=0).reshape(-1, DIRECTIONS)
    noise = (sums / bins.clip(1))[:, [0, -1]].min(axis=2).max(axis=1, keepdims=True)
    detail, shapes = (
        sums[:, band] - spread * noise * bins[band] for band, spread in enumerate(NOISE_SPREAD, 1)
    )
    return power, noise[:, 0], np.sqrt((detail - JPEG_NOISE**2).clip(0)), np.sqrt(shapes.clip(0))


@cache
def _frequencies(height: int, width: int) -> tuple[Floats, Floats]:
    """Return the frequency and the angle of each value in a region's spectrum."""
    down, across = np.meshgrid(np.fft.fftfreq(height), np.fft.rfftfreq(width), indexing="ij")
    return np.hypot(down, across).ravel(), np.arctan2(down, across).ravel()


def _in_band(frequency: Floats, wavelengths: tuple[float, float]) -> Mask:
    return (frequency <= 1 / wavelengths[0]) & (frequency >= 1 / wavelengths[1])


@cache
def _analysis(height: int, width: int) -> tuple[NDArray[np.float32], ...]:
    """Return the window, a basis of planes, and each frequency's band and direction."""
    window = np.outer(*(np.hanning(side + 2)[1:-1] for side in (height, width)))
    window *= np.sqrt(2 / (window.size * (window**2).sum()))  # so that powers sum to the variance
    planes = np.column_stack([np.ones(window.size), *np.indices(window.shape).reshape(2, -1)])
    frequency, angle = _frequencies(height, width)
    direction = np.rint(angle / np.pi * DIRECTIONS) % DIRECTIONS
    bands = [
        _in_band(frequency, band) & (direction == each)
        for band in (NOISE, DETAIL, SHAPES, COMPRESSED_NOISE)
        for each in range(DIRECTIONS)
    ]
    parts = window, np.linalg.qr(planes * window.reshape(-1, 1))[0], np.column_stack(bands)
    return tuple(part.astype(np.float32) for part in parts)
