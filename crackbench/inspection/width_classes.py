"""The classes of width by which repairs are priced."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from crackbench.arrays import Floats
from crackbench.errors import CrackbenchError, did_you_mean
from crackbench.geometry.centreline import Indices
from crackbench.inspection.limits import MAX_LIMIT_MM, STANDARDS

PRESETS_MM = {name: tuple(edges) for name, edges in STANDARDS["classes"].items()}
AASHTO_EDGES = [edges for name, edges in PRESETS_MM.items() if name.startswith("aashto")]
MAX_EDGES = 12


@dataclass(frozen=True)
class WidthClasses:
    """Ranges of width that cover all widths. As with a limit, a width on an edge is below it.

    AASHTO's classes differ: their middle one, condition state 2, includes both its edges.

    Attributes:
        edges: Where one class ends and the next begins, rising.
        unit: ``mm`` or ``px``.

    >>> WidthClasses((0.2, 1.0)).labels
    ['up to 0.2 mm', '0.2 to 1 mm', 'over 1 mm']
    """

    edges: tuple[float, ...]
    unit: str = "mm"

    @property
    def ranges(self) -> list[tuple[float, float | None]]:
        """Each class's lower and upper edge. The last has no upper one."""
        return list(zip((0.0, *self.edges), (*self.edges, None), strict=True))

    @property
    def labels(self) -> list[str]:
        """Each class in words."""
        middle = [f"{low:g} to {high:g}" for low, high in pairwise(self.edges)]
        first = "under" if self.edges in AASHTO_EDGES else "up to"
        words = [f"{first} {self.edges[0]:g}", *middle, f"over {self.edges[-1]:g}"]
        return [f"{each} {self.unit}" for each in words]

    def in_unit(self, unit: str) -> "WidthClasses":
        """Return the classes for a photo: these, or those in px if it has no scale."""
        return self if unit == self.unit else PX_CLASSES

    def index_of(self, widths: Floats) -> Indices:
        """Return each width's class, from 0."""
        widths = np.round(widths, 9)
        raised = (widths == self.edges[0]) & (self.edges in AASHTO_EDGES)
        return np.asarray(np.searchsorted(self.edges, widths) + raised)


PX_CLASSES = WidthClasses((1.0, 2.0, 5.0, 10.0, 20.0), "px")


def parse_width_classes(given: str | float | Sequence[float] | None) -> WidthClasses:
    """Return the classes from a preset's name, or from their edges in mm.

    >>> parse_width_classes("0.2, 0.5").edges, parse_width_classes("AASHTO").edges
    ((0.2, 0.5), (0.3048, 1.27))
    """
    words = np.ravel("default" if given is None else given).tolist()
    text = ",".join(map(str, words)).strip().casefold()
    if text in PRESETS_MM:
        return WidthClasses(PRESETS_MM[text])
    fix = "Give rising widths in mm with decimal points, such as 0.2,0.3,1."
    try:
        edges = [float(each) for each in re.split(r"[,;\s]+", text.removesuffix("mm").strip())]
    except ValueError:
        known = did_you_mean(text, list(PRESETS_MM))
        raise CrackbenchError(f"There are no width classes named {text!r}. {known} {fix}") from None
    # A leading 0 is refused too, since "0,3" is 0.3 to many.
    if not all(low < high for low, high in pairwise([0, *edges, math.nextafter(MAX_LIMIT_MM, 99)])):
        raise CrackbenchError(
            f"The width classes {text} do not rise from above 0 to at most {MAX_LIMIT_MM} mm. {fix}"
        )
    if len(edges) > MAX_EDGES:
        raise CrackbenchError(
            f"The width classes have {len(edges)} edges. Give at most {MAX_EDGES}."
        )
    return WidthClasses(tuple(edges))
