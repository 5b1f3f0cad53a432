"""Sizes, cracks and scales in words, as the report, the terminal and the review page give them."""

import math
from collections import Counter
from typing import cast

from crackbench.inspection.limits import Verdict
from crackbench.inspection.records import Change, Crack, Element, Photo, Survey, Totals
from crackbench.io.files import count, name_list

SCALE_SOURCES = {
    "given": "as given",
    "points": "from two points",
    "distance": "from the distance and the lens",
    "marker": "at the coarsest, from the marker (itself left out)",
    "corners": "at the coarsest, from four corners",
    "geotiff": "from its GeoTIFF",
    "map": "from the photos of its map that have a scale",
    "previous": "at the coarsest, from the previous survey",
}


def size(value: float, unit: str, digits: int = 2) -> str:
    """Return a size with its unit, to a few significant digits but never with an exponent."""
    decimals = max(0, digits - 1 - math.floor(math.log10(value))) if value > 0 else 0
    return f"{value:,.{decimals}f} {unit}"


def length(value: float, unit: str) -> str:
    """Return a quantity: in metres to the mm, as repairs are priced, or in px."""
    return f"{value / 1000:,.3f} m" if unit == "mm" else f"{value:,.0f} px"


def width(value: float, crack: Crack, unit: str) -> str:
    """Return one of a crack's widths, with the digits that its interval supports.

    Under 1 mm it has at least two decimals, since limits differ in the second.
    """
    supported = math.ceil(-math.log10(2 * crack.margin)) if crack.margin > 0 else 0
    return f"{value:,.{max(min(supported, 3), 2 if unit == 'mm' and value < 1 else 1)}f} {unit}"


def widths(crack: Crack, unit: str) -> tuple[str, str]:
    """Return the width that the verdict rests on, and what else there is to say of it."""
    seen = "under " * crack.too_thin + width(crack.width_under or crack.judged_width, crack, unit)
    if crack.is_by_gauge:
        in_photo = "" if crack.only_gauged else f", {seen} in the photo"
        return f"{crack.reading} mm", f"by gauge{in_photo}"
    return seen, crack.reading and f"{crack.reading} mm by gauge, where read"


def interval(crack: Crack, unit: str) -> str:
    """Return the interval that the verdict follows."""
    low, high = (width(end, crack, unit) for end in crack.width_interval)
    return high if low == high else f"{low.removesuffix(unit)}to {high}"


def remarks(crack: Crack, unit: str) -> str:
    """Return the engineer's notes on a crack, and what else sets it apart."""
    partly = "partly " * any(not b.followed_by("clicks").all() for b in crack.branches)
    doubtful_part = 0 if crack.doubtful else crack.doubtful_length
    return joined(
        growth(crack, unit),
        crack.added and ("not traced" if crack.only_gauged else f"{partly}drawn in review"),
        crack.speck and "speck",
        crack.doubtful and f"doubtful (confidence {crack.confidence:.2f})",
        doubtful_part and f"{size(doubtful_part, unit)} of it is doubtful",
        crack.length_over and f"{size(crack.length_over, unit)} of it is over the limit",
        crack.too_thin and "too thin to measure",
        crack.leaves_photo and f"leaves the {'map' if crack.parts else 'photo'}",
        crack.note,
    )


def growth(crack: Crack, unit: str) -> str:
    """Return what has happened to a crack since the previous survey, if there is one."""
    if not (crack.change and (own := crack.growth)):
        return ""
    if crack.change is not Change.GROWN:
        return crack.change.value
    parts = []
    if own.wider_length and own.widening and own.widening_interval:
        low, high = (size(end, unit) for end in own.widening_interval)
        along = size(own.wider_length, unit)
        parts += [
            f"{size(own.widening, unit)} wider ({low.removesuffix(unit)}to {high}) along {along}"
        ]
    if own.new_length:
        low, high = (size(end, unit) for end in own.new_length_interval)
        parts += [f"{size(own.new_length, unit)} longer ({low.removesuffix(unit)}to {high})"]
    return ", ".join(parts)


def rate(crack: Crack, unit: str) -> str:
    """Return how fast a crack has grown, where the visits' dates are known."""
    if not (own := crack.growth):
        return ""
    rates = {"wider": own.wider_length and own.widening_per_year, "longer": own.new_length_per_year}
    parts = [f"{size(value, unit)} {way}" for way, value in rates.items() if value and value > 0]
    return f"{' and '.join(parts)} a year" if parts else ""


def history(crack: Crack) -> str:
    """Return a crack's width and length at each visit."""
    visits = crack.growth.history if crack.growth else []
    each = (
        f"{visit.date or f'visit {n}'}: {size(visit.width, visit.unit)} wide, "
        f"{size(visit.length, visit.unit)} long"
        for n, visit in enumerate(visits, 1)
    )
    return "; ".join(each) if visits[1:] else ""


def change_summary(survey: Survey) -> list[str]:
    """Return sentences on what has changed since the previous survey, and what was not compared."""
    if not (survey.changes and survey.previous):
        return []
    lengths = {k: length(cast(float, v), survey.totals["unit"]) for k, v in survey.changes.items()}
    kinds = Counter(c.change for each in survey.surfaces for c in each.cracks if c.is_certain)
    lines = [
        "Since the previous survey: {new} of crack is new, {wider} is wider and {gone} has gone. "
        "{compared} was compared, and {not_compared} could not be.".format(**lengths)
    ]
    if counts := [f"{kinds[each]} {each.value}" for each in Change if kinds[each]]:
        lines.append(f"Cracks: {', '.join(counts)}.")
    if unseen := [each.name for each in survey.surfaces if not each.earlier]:
        lines.append(f"No earlier photo shows the surface of {name_list(unseen)}.")
    if lost := survey.previous.not_found:
        lines.append(f"No photo now shows the surface of the earlier {name_list(lost)}.")
    return lines


def maps_and_photos(survey: Survey) -> str:
    """Return how many maps a survey has, and how many photos that are on none."""
    others = len(survey.surfaces) - len(survey.maps) + len(survey.not_measured)
    if not survey.maps:
        return count(others, "photo")
    return count(len(survey.maps), "map") + f" and {count(others, 'other photo')}" * bool(others)


def joining(survey: Survey) -> list[str]:
    """Return sentences on which photos were joined, and which stay apart."""
    lines = [f"{each.name} joins {name_list(each.photos)}." for each in survey.maps]
    if (apart := survey.surfaces[len(survey.maps) :]) and survey.maps:
        lines.append(f"No overlap was found for {name_list([each.name for each in apart])}.")
    return lines


def condition(photo: Photo) -> str:
    """Return the shares of a surface in AASHTO's condition states."""
    each = (f"{share:.0%} in state {n}" for n, share in enumerate(photo.condition_states or (), 1))
    return (photo.condition_states and f"AASHTO condition by area: {', '.join(each)}.") or ""


def uncertain(cracks: list[Crack]) -> str:
    """Return what follows a count of cracks: how many of them are doubtful, and how many specks."""
    kinds = Counter("speck" if c.speck else "doubtful" for c in cracks if not c.is_certain)
    parts = (count(n, k) if k == "speck" else f"{n} {k}" for k, n in sorted(kinds.items()))
    return f" ({', '.join(parts)})" if kinds else ""


def scale_text(photo: Photo) -> str:
    """Return the scale and where it came from."""
    if not (scale := photo.scale):
        return "no scale"
    way = SCALE_SOURCES[scale.source]
    if scale.set_in_review:
        way += ", set in review"
    elif scale.source not in ("geotiff", "map", "previous"):
        way += " for this photo" if scale.table_row else " for the whole survey"
    doubt = f", ± {scale.uncertainty:.1%}" if scale.uncertainty else ""
    return f"{scale.mm_per_px:.3g} mm per px {way}{doubt}"


def joined(*parts: object) -> str:
    """Return the parts that are not empty, with dots between them."""
    return " · ".join(str(part) for part in parts if part)


def place(of: Photo | Element) -> str:
    """Return the structure and the element, as far as they were given."""
    return ", ".join(filter(None, (of.structure, of.element)))


def verdict_counts(survey: Survey) -> str:
    """Return how many maps and photos have each verdict, the most severe first."""
    counts = Counter(photo.verdict for photo in survey.surfaces)
    each = [(counts[verdict], verdict.value) for verdict in Verdict]
    each.append((len(survey.not_measured), "not measured"))
    return ", ".join(f"{photos} {verdict}" for photos, verdict in each if photos)


def quantities(survey: Survey) -> list[list[str]]:
    """Return the table of lengths by width class: its headings, each element, and the whole."""
    unit, headings = survey.totals["unit"], ["Length by width", *survey.width_classes.labels, "all"]

    def row(name: str, totals: Totals) -> list[str]:
        if not totals["photos"] or totals["unit"] != unit:
            return [name, *"-" * (len(headings) - 1)]
        lengths = [*(each["length"] for each in totals["length_by_width"]), totals["length"]]
        return [name, *(length(each, unit) for each in lengths)]

    rows = [row(place(element) or "Other photos", element.totals) for element in survey.elements]
    return [headings, *rows * (len(rows) > 1), row("Whole survey", survey.totals)]
