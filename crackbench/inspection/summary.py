"""Quantities and verdicts, summed over cracks, photos and elements."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from crackbench.arrays import Floats
from crackbench.inspection.calibration import Scale
from crackbench.inspection.limits import Verdict
from crackbench.inspection.records import ClassLength, Crack, Element, Photo, Totals
from crackbench.inspection.tracing import shares
from crackbench.inspection.width_classes import WidthClasses


def length_by_width(
    cracks: Sequence[Crack], scale: Scale, classes: WidthClasses
) -> list[ClassLength]:
    """Return the length in each class, by the width at each point. They add up to the total."""
    classes = classes.in_unit(scale.unit)
    lengths = np.zeros(len(classes.ranges))
    for branch in (branch for crack in cracks for branch in crack.branches):
        own = shares(scale.apply(branch.centreline))
        lengths += np.bincount(classes.index_of(branch.widths), own, len(lengths))
    return _by_class(lengths, classes)


def totals_of(photos: Sequence[Photo], classes: WidthClasses) -> Totals:
    """Return the quantities of some photos, given the classes in mm."""
    summed = [photo for photo in photos if photo.unit == "mm"] or photos
    classes = summed[0].width_classes if summed else classes
    lengths = np.zeros(len(classes.ranges))
    for photo in summed:
        lengths += [each["length"] for each in photo.totals["length_by_width"]]
    return Totals(
        unit=classes.unit,
        photos=len(summed),
        left_out_without_scale=len(photos) - len(summed),
        cracks=sum(len(photo.cracks) for photo in summed),
        length=float(lengths.sum()),
        length_by_width=_by_class(lengths, classes),
    )


def elements_of(
    photos: Sequence[Photo], places: Mapping[str, tuple[str, str]], classes: WidthClasses
) -> list[Element]:
    """Return the elements, the most severe first. A photo that was not measured clears none.

    ``places`` has the structure and the element of each photo by its name, measured or not.
    """
    by_name, groups, elements = {photo.name: photo for photo in photos}, defaultdict(list), []
    for name, (structure, element) in places.items():
        groups[structure.casefold(), element.casefold()].append(name)
    for names in groups.values():
        own = [by_name[name] for name in names if name in by_name]
        lost = [name for name in names if name not in by_name]
        verdicts = [photo.verdict for photo in own] + [Verdict.NOT_ASSESSABLE] * len(lost)
        worst = max(verdicts, key=lambda verdict: verdict.severity)
        measured = [photo.name for photo in own]
        elements.append(Element(*places[names[0]], worst, measured, lost, totals_of(own, classes)))
    return sorted(elements, key=lambda element: -element.verdict.severity)


def _by_class(lengths: Floats, classes: WidthClasses) -> list[ClassLength]:
    each = zip(classes.ranges, lengths.tolist(), strict=True)
    return [{"from": low, "to": high, "length": length} for (low, high), length in each]
