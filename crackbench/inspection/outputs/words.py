"""Sizes, cracks and scales in words, as the report, the terminal and the review page give them."""

import math
from collections import Counter

from crackbench.inspection.limits import Verdict
from crackbench.inspection.records import Crack, Element, Photo, Survey, Totals
from crackbench.io.files import count

SCALE_SOURCES = {
    "given": "as given",
    "points": "from two points",
    "distance": "from the distance and the lens",
    "marker": "at the coarsest, from the marker (itself left out)",
    "corners": "at the coarsest, from four corners",
    "geotiff": "from its GeoTIFF",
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
        crack.added and ("not traced" if crack.only_gauged else f"{partly}drawn in review"),
        crack.speck and "speck",
        crack.doubtful and f"doubtful (confidence {crack.confidence:.2f})",
        doubtful_part and f"{size(doubtful_part, unit)} of it is doubtful",
        crack.length_over and f"{size(crack.length_over, unit)} of it is over the limit",
        crack.too_thin and "too thin to measure",
        crack.leaves_photo and "leaves the photo",
        crack.note,
    )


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
    elif scale.source != "geotiff":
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
    """Return how many photos have each verdict, the most severe first."""
    counts = Counter(photo.verdict for photo in survey.photos)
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
