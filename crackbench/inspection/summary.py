"""Quantities and verdicts, summed over cracks, photos and elements."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from crackbench.arrays import Floats
from crackbench.inspection.calibration import Scale
from crackbench.inspection.limits import Verdict
from crackbench.inspection.records import ClassLength, Crack, Element, Map, Photo, Totals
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


def in_one_unit(photos: Sequence[Photo]) -> Sequence[Photo]:
    """Return those that have a scale, or all if none has."""
    return [photo for photo in photos if photo.unit == "mm"] or photos


def totals_of(photos: Sequence[Photo], classes: WidthClasses) -> Totals:
    """Return the quantities of some maps and photos, given the classes in mm."""
    summed = in_one_unit(photos)
    classes = summed[0].width_classes if summed else classes
    lengths = np.zeros(len(classes.ranges))
    for photo in summed:
        lengths += [each["length"] for each in photo.totals["length_by_width"]]
    return Totals(
        unit=classes.unit,
        photos=len(_names(summed)),
        left_out_without_scale=len(_names(photos)) - len(_names(summed)),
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
    by_name = {name: photo for photo in photos for name in _names([photo])}
    groups, elements = defaultdict(list), []
    for name, (structure, element) in places.items():
        groups[structure.casefold(), element.casefold()].append(name)
    for names in groups.values():
        measured = [name for name in names if name in by_name]
        own = list({by_name[name].id: by_name[name] for name in measured}.values())
        lost = [name for name in names if name not in by_name]
        verdicts = [photo.verdict for photo in own] + [Verdict.NOT_ASSESSABLE] * len(lost)
        worst = max(verdicts, key=lambda verdict: verdict.severity)
        elements.append(Element(*places[names[0]], worst, measured, lost, totals_of(own, classes)))
    return sorted(elements, key=lambda element: -element.verdict.severity)


def _names(photos: Sequence[Photo]) -> list[str]:
    return [
        name for each in photos for name in (each.photos if isinstance(each, Map) else [each.name])
    ]


def _by_class(lengths: Floats, classes: WidthClasses) -> list[ClassLength]:
    each = zip(classes.ranges, lengths.tolist(), strict=True)
    return [{"from": low, "to": high, "length": length} for (low, high), length in each]
