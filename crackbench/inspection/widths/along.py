"""The width at each point of some centrelines.

Blur spreads a fine crack and makes it paler, but keeps the sum of its darkness, which therefore
gives its width. A wider crack shows its two edges apart, and their gap gives its width whatever
lies on its floor. The mask says where to look, and bounds what the photo does not show.

``benchmarks/width_rules.py`` switches off each rule in turn. A pair of numbers is the range over
which a rule goes from no weight to full weight, so that a widening crack's reading never jumps.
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
TAIL_SPREADS = 0.75  # it is summed to this many of an edge's spreads beyond that edge
MIN_WIDTH_PX = 0.05  # noise can make the sum negative

# The gap between the edges. Their separation is (gap / spread - LINE_RATIO) × (contrast - grain's).
LINE_RATIO = 1.35  # of a line that is all blur
GRAIN_CONTRAST = 0.14  # stains and grain have edges too, but faint ones
SEPARATED = (0.01, 0.1)  # from 0, a JPEG's ringing would widen fine cracks
MAYBE_SEPARATED = (0.0, 0.03)  # enough for the interval's upper end

# The mask's width.
WIDE_MASK_PX = (8.0, 9.0)  # wider than a labeller's brush, so it may hold a pale part
VISIBLE_PX = (0.02, 0.05)  # summed darkness: with less, the photo shows no crack
MASK_EXCESS_PX = (20.0, 28.0)  # over the edges' gap: they are those of debris in a wide crack

# The interval. Dust makes a crack read too narrow, so there is more room above.
ERROR_SHARE, ERROR_BELOW_PX, ERROR_ABOVE_PX = 0.1, 0.4, 0.6
MASK_ERROR_PX = 1.0
THIN_MASK_PX = (2.0, 3.0)  # a thinner mask says only that the crack is no wider

# Running medians take this many points on each side.
STRETCH_POINTS = 40  # to tell a faint crack from noise
STEADY_POINTS = 10  # for what changes slowly along a crack
LOCAL_POINTS = 3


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
        low = (outline - MASK_ERROR_PX) * _ramp(outline, THIN_MASK_PX)
        return Widths(outline, low.clip(0), outline + MASK_ERROR_PX)
    points, offsets = np.ascontiguousarray(points, float), np.ascontiguousarray(offsets, np.intp)
    return _from_photo(photo, points, outline, offsets)


def _from_photo(photo: Photo, points: Floats, outline: Floats, offsets: Indices) -> Widths:
    from crackbench.inspection.widths.profiles import CONTRAST, GAP, PLACE, find_edges, sum_darkness
    from crackbench.inspection.widths.running import normals_of, running_median

    def steady(values: Floats) -> Floats:
        return running_median(values, offsets, STEADY_POINTS)

    def local(values: Floats) -> Floats:
        return running_median(values, offsets, LOCAL_POINTS)

    normals = normals_of(points, offsets, LOCAL_POINTS)
    points, outline = _fill_openings(photo, points, normals, outline, offsets)
    dark, pale = find_edges(photo, points, normals, outline, SEARCH_PX + SEARCH_SHARE * outline)
    filled = steady(pale[CONTRAST]) > (PALE_RATIO * steady(dark[CONTRAST])).clip(GRAIN_CONTRAST)
    band = np.where(filled, pale, dark)
    gap, spread, contrast = map(steady, band[GAP:])

    middles = points + normals * local(band[PLACE])[:, None]
    sides = sum_darkness(photo, middles, normals, gap / 2 + TAIL_SPREADS * spread, spread)
    darkness = sides.mean(axis=0)
    by_darkness = np.minimum(local(darkness) / OPEN_DARKNESS, gap).clip(MIN_WIDTH_PX)

    by_edges = local(band[GAP])
    separation = (gap / spread - LINE_RATIO).clip(0) * (contrast - GRAIN_CONTRAST)
    separation[filled] = np.inf  # a filling has no darkness to go by
    seen = _blend(by_darkness, by_edges, _ramp(separation, SEPARATED))
    maybe = _blend(by_darkness, by_edges, _ramp(separation, MAYBE_SEPARATED))

    mask_px = steady(outline)
    wide_mask = _ramp(mask_px, WIDE_MASK_PX)
    stretch = running_median(darkness, offsets, STRETCH_POINTS)
    invisible = wide_mask * ~filled * (1 - _ramp(stretch, VISIBLE_PX))
    width = _blend(seen, outline, np.maximum(invisible, _ramp(mask_px - gap, MASK_EXCESS_PX)))

    # A shadow or another crack nearby makes the two sides disagree.
    disagreement = np.abs(steady(sides[0] - sides[1])) / OPEN_DARKNESS
    below, above = _margins(disagreement)
    low = np.minimum(seen, outline) * (1 - ERROR_SHARE) - below
    highs = width * (1 + ERROR_SHARE) + above, maybe * (1 + ERROR_SHARE), wide_mask * outline
    return Widths(width, low.clip(0), np.maximum.reduce(highs))


def _fill_openings(
    photo: Photo, points: Floats, normals: Floats, outline: Floats, offsets: Indices
) -> tuple[Floats, Floats]:
    """Return the points and the outline, centred on and widened to a black opening round them."""
    from crackbench.inspection.widths.profiles import find_rims
    from crackbench.inspection.widths.running import running_median

    rims = find_rims(photo, points, normals, outline, FLOOR_RATIO, RIM_RATIO, MAX_OPENING_PX)
    before, after = (running_median(each, offsets, STEADY_POINTS) for each in rims)
    shift = (after - before) / 2 * (after + before > outline)
    return points + normals * shift[:, None], np.maximum(outline, after + before)


def _margins(disagreement: Floats) -> tuple[Floats, Floats]:
    """Return the px that the interval adds below and above, besides its share of the width."""
    return disagreement.clip(ERROR_BELOW_PX), disagreement.clip(ERROR_ABOVE_PX)


def _ramp(values: Floats, span: tuple[float, float]) -> Floats:
    return np.asarray(((values - span[0]) / (span[1] - span[0])).clip(0, 1))


def _blend(one: Floats, other: Floats, weight: Floats) -> Floats:
    return np.asarray(one + weight * (other - one))
