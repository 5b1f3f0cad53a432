"""Whether the other photo shows a stretch of crack, and how much narrower.

Whatever is measured on the crack is also measured on the surface beside it, where nothing has
changed. That tells how much of it the other photo can show, and how far the two differ by chance.
"""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from scipy.ndimage import uniform_filter1d

from crackbench.arrays import Floats, Mask
from crackbench.inspection.changes.strips import STEPS, Strips
from crackbench.inspection.maps.features import Texture
from crackbench.inspection.widths.profiles import BLACK

LINE_POINTS, POOLED_POINTS = 21, 121  # over which a line is looked for, and then a faint one
BLUR_PX, FLANK_PX = 3.5, 3  # a crack darkens so far beyond its edge, and the surface follows
ABSENT_SHARE = 0.35  # of the line that the other photo should show, which it has at most
CLEAR = 3  # standard errors
MAX_GAMMA = 1.6


class Reading(NamedTuple):
    """A stretch in two photos.

    Attributes:
        line: At each point, how dark a line the other photo would show if the crack were there.
        other_line: How dark a line it does show.
        chance: By how much that differs by chance, as a mean over ``LINE_POINTS``.
        darkness: The crack's summed darkness in px: in its own photo, and in the other.
        noise: The standard error of their difference.
        likeness: The correlation of the surface beside it.
    """

    line: Floats
    other_line: Floats
    chance: float
    darkness: tuple[float, float]
    noise: float
    likeness: float

    @property
    def lines(self) -> Floats:
        """Its first three fields, as :func:`shown_and_absent` takes them."""
        return np.vstack(np.broadcast_arrays(self.line, self.other_line, self.chance))


def tone_ratio(stretches: Sequence[Strips]) -> float:
    """Return the power that gives the other photo's surface the contrast that it has here."""
    ratios = []
    for strips in stretches:
        for way, there in strips.sides.items():
            own = _beside(strips, way, strips.width_px / 2 + BLUR_PX * strips.pixel)
            stains = [
                cv2.blur(np.log(each[:, own] + BLACK), (8 * STEPS, 8)).std()
                for each in (strips.here, there)
            ]
            ratios.append(stains[0] / max(stains[1], 1e-6))
    return float(np.clip(np.median(ratios or 1), 1 / MAX_GAMMA, MAX_GAMMA))


def read_strips(strips: Strips, power: float) -> Reading:
    """Return what two strips show, with the other photo's levels raised to a power."""
    middle, half = strips.here.shape[1] // 2, strips.width_px / 2
    here, there = strips.here + BLACK, (strips.there + BLACK) ** power
    sides = {way: (each + BLACK) ** power for way, each in strips.sides.items()}

    def compared(reach: float, points: int) -> tuple[Floats, ...]:
        """Return the darkness within a reach: on the crack in both photos, and beside it."""
        flank = FLANK_PX * strips.pixel
        ours, theirs = (_darkness(each, reach, flank, points) for each in (here, there))
        clear = half + reach + flank + strips.pixel
        columns = {way: _beside(strips, way, clear) for way in sides}
        beside = [_darkness(sides[way], reach, flank, points)[:, columns[way]] for way in sides]
        mine = [ours[:, own] for own in columns.values()]
        return ours, theirs, *(np.concatenate([[], *map(np.ravel, e)]) for e in (mine, beside))

    ours, theirs, our_surface, their_surface = compared(max(half, strips.pixel), LINE_POINTS)
    gain, chance = 1.0, np.inf
    if len(our_surface):
        # Noise makes the slope too low, and the ratio of the spreads too high.
        slope = our_surface @ their_surface / (our_surface @ our_surface + 1e-9)
        ratio = _spread(their_surface) / (_spread(our_surface) + 1e-9)
        gain = float(np.sqrt(np.clip(slope * ratio, 0, 1)))
        chance = _spread(their_surface - slope * our_surface)
    rows = (
        np.arange(len(ours)),
        middle - STEPS + ours[:, middle - STEPS : middle + STEPS + 1].argmax(axis=1),
    )
    line, other_line = gain * ours[rows], theirs[rows]

    reach = half + BLUR_PX * strips.pixel
    ours, theirs, our_surface, their_surface = compared(reach, 1)
    gaps = ours[:, middle] - theirs[:, middle]
    blocks = [each.mean() for each in np.array_split(gaps, min(4, len(gaps)))]
    noise, likeness = float(np.std(blocks) / np.sqrt(max(1, len(blocks) - 1))), 0.0
    if len(our_surface):
        likeness = float(np.nan_to_num(np.corrcoef(our_surface, their_surface)[0, 1]))
    darkness = float(ours[:, middle].mean()), float(theirs[:, middle].mean())
    return Reading(line, other_line, chance, darkness, noise, likeness)


def shown_and_absent(lines: Floats) -> tuple[Mask, Mask]:
    """Return where the other photo clearly shows a line, and where it could and clearly does not.

    ``lines`` has a column for each point: a reading's ``line``, ``other_line`` and ``chance``.
    A faint crack is only clear over a longer stretch.
    """
    shown, absent = np.zeros((2, lines.shape[1]), bool)
    known = np.isfinite(lines[2])
    for points in (1, POOLED_POINTS):
        count = uniform_filter1d(known.astype(float), points, mode="constant").clip(1e-9)
        pooled = uniform_filter1d(np.where(known, lines, 0), points, mode="constant") / count
        line, other, chance = pooled
        chance /= np.sqrt(1 + points * count / LINE_POINTS)
        is_open = known & ~(shown | absent)
        is_faint = other < ABSENT_SHARE * line
        absent |= is_open & is_faint & (line - other > CLEAR * chance)
        shown |= is_open & ~is_faint & (other > CLEAR * chance)
    # With no surface to judge chance by, only a line that is nearly as dark counts.
    return shown | (~known & (lines[1] > (1 - ABSENT_SHARE) * lines[0])), absent


def _darkness(levels: Texture, reach_px: float, flank_px: float, points: int) -> Floats:
    """Return the sum of 1 - level / surround within a reach of each place, in px."""
    inner, outer = (2 * round(each * STEPS) + 1 for each in (reach_px, reach_px + flank_px))
    inside, whole = (uniform_filter1d(levels, size, axis=1) for size in (inner, outer))
    surround = (outer * whole - inner * inside) / (outer - inner)
    return np.asarray(uniform_filter1d((1 - inside / surround) * inner / STEPS, points, axis=0))


def _beside(strips: Strips, way: int, clear_px: float) -> Mask:
    """Return the columns on one side that are at least so far from the centreline."""
    across = (np.arange(columns := strips.here.shape[1]) - columns // 2) / STEPS
    return np.asarray(way * across >= min(clear_px, across[-1] - 4))


def _spread(values: Floats) -> float:
    """Return a standard deviation that another crack nearby does not raise."""
    return 1.48 * float(np.median(np.abs(values)))
