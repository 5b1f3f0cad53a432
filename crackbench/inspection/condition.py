"""The share of a surface in each of AASHTO's condition states, by the width of its cracks."""

from collections.abc import Sequence

import numpy as np

from crackbench.inspection.quality import REGION_PX
from crackbench.inspection.records import Crack, short
from crackbench.inspection.verdicts import Judge
from crackbench.inspection.width_classes import PRESETS_MM, WidthClasses

CELL_MM = 304.8  # an element's area is counted in square feet
SAMPLES = 4  # along each side of a region


def condition_states(cracks: Sequence[Crack], judge: Judge, classes: WidthClasses) -> list[float]:
    """Return the shares in states 1, 2 and 3. A square foot has the state of its widest crack.

    State 4 takes a structural review, so no width gives it. Specks do not count.
    """
    scale, coverage = judge.scale, judge.coverage
    prestressed = classes.edges == PRESETS_MM["aashto-prestressed"]
    prestressed |= bool(judge.limit and "prestressed" in judge.limit.name)
    states = WidthClasses(PRESETS_MM["aashto-prestressed" if prestressed else "aashto"])
    within = (np.argwhere(np.ones((SAMPLES, SAMPLES))) + 0.5) / SAMPLES
    regions = np.argwhere(coverage.pixels)[:, ::-1]
    sides = np.minimum(REGION_PX, np.subtract(coverage.size[::-1], regions * REGION_PX))
    points = (regions[:, None] * REGION_PX + within * sides[:, None]).reshape(-1, 2) - 0.5
    areas = scale.areas(points) * coverage.pixels[coverage.pixels > 0].repeat(SAMPLES**2)
    corner = scale.apply(points).min(axis=0) - np.sqrt(areas.min()) / SAMPLES / 2

    def cells(places: np.ndarray) -> np.ndarray:
        return np.asarray(((scale.apply(places) - corner) // CELL_MM).clip(0) @ (1, 1j))

    known, cell_of = np.unique(cells(points), return_inverse=True)
    widest = np.zeros(len(known))
    for crack in (each for each in cracks if not each.speck):
        places = cells(np.vstack([branch.centreline for branch in crack.branches]))
        widths = np.concatenate([branch.widths for branch in crack.branches])
        for cell in np.intersect1d(places, known):
            width = min(crack.judged_width, float(np.quantile(widths[places == cell], 0.95)))
            widest[known == cell] = widest[known == cell].clip(width)
    shares = np.bincount(states.index_of(widest)[cell_of], areas, len(states.ranges)) / areas.sum()
    return list(map(short, shares))
