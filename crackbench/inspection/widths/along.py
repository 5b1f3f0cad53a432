"""The width at each point of some centrelines.

Blur spreads a fine crack and makes it paler, but keeps the sum of its darkness, which therefore
gives its width. A wider crack shows its two edges apart, and their gap gives its width whatever
lies on its floor. The mask says where to look, and bounds what the photo does not show.

``benchmarks/rules.py`` switches off each rule in turn. A rule takes over gradually, so that a
widening crack's reading never jumps.
"""

from typing import NamedTuple

import numpy as np

from crackbench.arrays import Floats, Photo
from crackbench.geometry.centreline import Indices

# Finding the edges.
SEARCH_PX, SEARCH_SHARE = 3.0, 0.1  # how far outside the mask: px, plus a share of its width
PALE_RATIO = 2.0  # a pale band with this many times a dark one's contrast is a filling
FLOOR_RATIO, RIM_RATIO = 1.5, 3.0  # a black opening's floor and rims, over the level under the mask
MAX_OPENING_PX = 256

# Summed darkness.
OPEN_DARKNESS = 0.88  # of an open crack against its surround, in the real profiles
MIN_WIDTH_PX = 0.05  # with less darkness, the photo shows no crack

# The gap between the edges. Their separation is (gap / spread - LINE_RATIO) × (contrast - grain's).
LINE_RATIO = 1.36  # of a line that is all blur
GRAIN_CONTRAST = 0.14  # stains and grain have edges too, but faint ones
SEPARATED = 0.12  # from here on, the gap alone is the width
MAYBE_SEPARATED = 0.03  # enough for the interval's upper end

# The mask's width.
MASK_ERROR_PX = 1.0
BRUSH_PX = 8  # a mask that is wider than a labeller's brush may hold a pale part
MASK_EXCESS_PX = 12  # over the edges' gap: they may be those of debris in a wide crack

# The interval. Dust makes a crack read too narrow, so there is more room above.
ERROR_SHARE, ERROR_BELOW_PX, ERROR_ABOVE_PX = 0.1, 0.4, 0.6

MEDIAN_POINTS = 5  # on each side, along the crack


class Widths(NamedTuple):
    """At each point: the width, and the interval that holds the true one."""

    width: Floats
    low: Floats
    high: Floats


def measure_widths(
    photo: Photo | None, points: Floats, outline: Floats, offsets: Indices
) -> Widths:
    """Return the widths in px.

    Args:
        photo: The photo of the cracks, or ``None`` if there is only a mask.
        points: N × 2, row and column: the centrelines, one after another, about a px apart.
        outline: The mask's width at each point, or a rough guess at the crack's.
        offsets: Where each centreline starts among the points, and N.
    """
    outline = np.ascontiguousarray(outline, float)
    if photo is None:
        # A mask of up to twice its own error says only that the crack is no wider.
        low = (outline - MASK_ERROR_PX) * _ramp(outline - MASK_ERROR_PX, MASK_ERROR_PX)
        return Widths(outline, low.clip(0), outline + MASK_ERROR_PX)
    points, offsets = np.ascontiguousarray(points, float), np.ascontiguousarray(offsets, np.intp)
    return _from_photo(photo, points, outline, offsets)


def _from_photo(photo: Photo, points: Floats, outline: Floats, offsets: Indices) -> Widths:
    from crackbench.inspection.widths.profiles import CONTRAST, GAP, PLACE, find_edges, sum_darkness
    from crackbench.inspection.widths.running import normals_of, running_median

    def steady(values: Floats) -> Floats:
        return running_median(values, offsets, MEDIAN_POINTS)

    normals = normals_of(points, offsets, MEDIAN_POINTS)
    points, outline = _fill_openings(photo, points, normals, outline, offsets)
    dark, pale = find_edges(photo, points, normals, outline, SEARCH_PX + SEARCH_SHARE * outline)
    filled = steady(pale[CONTRAST]) > (PALE_RATIO * steady(dark[CONTRAST])).clip(GRAIN_CONTRAST)
    band = np.where(filled, pale, dark)
    gap, spread, contrast = map(steady, band[GAP:])

    middles = points + normals * steady(band[PLACE])[:, None]
    sides = sum_darkness(photo, middles, normals, gap / 2 + spread, spread)
    darkness = steady(sides.mean(axis=0))
    by_darkness = np.minimum(darkness / OPEN_DARKNESS, gap).clip(MIN_WIDTH_PX)
    separation = (gap / spread - LINE_RATIO).clip(0) * (contrast - GRAIN_CONTRAST)
    separation[filled] = np.inf  # a filling has no darkness to go by
    seen = _blend(by_darkness, gap, (separation / SEPARATED).clip(0, 1))
    maybe = _blend(by_darkness, gap, (separation / MAYBE_SEPARATED).clip(0, 1))

    mask_px = steady(outline)
    wide_mask = ((mask_px - BRUSH_PX) / MASK_ERROR_PX).clip(0, 1)
    invisible = wide_mask * ~filled * (1 - _ramp(darkness, MIN_WIDTH_PX))
    width = _blend(seen, outline, np.maximum(invisible, _ramp(mask_px - gap, MASK_EXCESS_PX)))

    below, above = _margins(steady(sides[0] - sides[1]))
    low = np.minimum(seen, outline) * (1 - ERROR_SHARE) - below
    highs = width * (1 + ERROR_SHARE) + above, maybe * (1 + ERROR_SHARE), wide_mask * outline
    return Widths(width, low.clip(0), np.maximum.reduce(highs))


def _fill_openings(
    photo: Photo, points: Floats, normals: Floats, outline: Floats, offsets: Indices
) -> tuple[Floats, Floats]:
    """Return the points and the outline, centred on and widened to a black opening round them."""
    from crackbench.inspection.widths.profiles import find_rims
    from crackbench.inspection.widths.running import running_median

    rule = FLOOR_RATIO, RIM_RATIO, SEARCH_PX, MAX_OPENING_PX
    rims = find_rims(photo, points, normals, outline, *rule)
    before, after = (running_median(each, offsets, MEDIAN_POINTS) for each in rims)
    shift = (after - before) / 2 * (after + before > outline)
    return points + normals * shift[:, None], np.maximum(outline, after + before)


def _margins(difference: Floats) -> tuple[Floats, Floats]:
    """Return the px that the interval adds below and above, besides its share of the width.

    A shadow or another crack nearby makes the sums of the two sides differ.
    """
    disagreement = np.abs(difference) / OPEN_DARKNESS
    return disagreement.clip(ERROR_BELOW_PX), disagreement.clip(ERROR_ABOVE_PX)


def _ramp(values: Floats, start: float) -> Floats:
    """Return a rule's weight: none up to a value, and full from twice that value."""
    return np.asarray((values / start - 1).clip(0, 1))


def _blend(one: Floats, other: Floats, weight: Floats) -> Floats:
    return np.asarray(one + weight * (other - one))
