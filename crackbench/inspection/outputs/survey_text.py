"""An inventory in words, for a terminal and for the report."""

import math
from collections import Counter
from typing import Any

from crackbench.inspection import Finding, Inventory, PhotoSurvey
from crackbench.inspection.inputs import Limit, Verdict
from crackbench.inspection.tracing import Source
from crackbench.io.files import count, name_list, printable
from crackbench.report.text import columns, terms_lines

SCALE_SOURCES = {
    "given": "as given",
    "points": "from two points",
    "distance": "from the distance and the lens",
    "marker": "at the coarsest, from the marker (itself left out)",
    "corners": "at the coarsest, from four corners",
    "geotiff": "from its GeoTIFF",
}


def size(value: float, unit: str, digits: int = 3) -> str:
    """Return a size with its unit, to a few significant digits but never with an exponent."""
    decimals = max(0, digits - 1 - math.floor(math.log10(value))) if value > 0 else 0
    return f"{value:,.{decimals}f} {unit}"


def widths(finding: Finding, unit: str) -> tuple[str, str]:
    """Return the width that the verdict rests on, and what else there is to say of it."""
    under, width = finding.width_under, finding.measured.width
    measured = size(width, unit) if under is None else f"under {size(under, unit, 2)}"
    readings = " and ".join(review.reading for review in finding.reviews if review.reading)
    if finding.crack.only_gauged:
        return f"{readings} mm", "by gauge"
    low, high = finding.interval
    if readings and unit == "mm" and not low <= width <= high:
        return f"{readings} mm", f"by gauge, {measured} in the photo"
    return measured, readings and f"{readings} mm by gauge, where read"


def remarks(finding: Finding, unit: str) -> str:
    """Return the engineer's notes on a crack, and what else sets it apart."""
    crack, over = finding.crack, finding.length_over
    is_found = any((branch.sources == Source.MASK).any() for branch in crack.branches)
    each = (
        finding.note,
        crack.added
        and ("not traced" if crack.only_gauged else "partly " * is_found + "drawn in review"),
        crack.speck and "speck",
        crack.doubtful and f"doubtful (confidence {crack.confidence:.2f})",
        not crack.doubtful
        and crack.doubtful_length
        and f"{size(crack.doubtful_length, unit)} of it is doubtful",
        over and f"{size(over, unit)} of it is over the limit",
        crack.too_thin and "too thin to measure",
        crack.leaves_photo and "leaves the photo",
    )
    return " · ".join(str(remark) for remark in each if remark)


def limit(limit: Limit) -> str:
    """Return a limit's width, and its name if it has one."""
    width = f"{limit.mm:g} mm"
    return width if limit.name == width else f"{width} ({limit.name})"


def interval(finding: Finding, unit: str) -> str:
    """Return the interval that the verdict follows."""
    low, high = finding.interval
    return " to ".join(dict.fromkeys((f"{low:,.2f}", f"{high:,.2f}"))) + f" {unit}"


def length(value: float, unit: str) -> str:
    """Return a quantity: in metres to the mm, as repairs are priced, or in px."""
    return f"{value / 1000:,.3f} m" if unit == "mm" else f"{value:,.0f} px"


def quantities(inventory: Inventory) -> list[list[str]]:
    """Return the table of lengths by width class: its headings, each element, and the whole."""
    unit, elements = inventory.totals["unit"], inventory.elements()

    def row(name: str, totals: dict[str, Any]) -> list[str]:
        lengths = [*(each["length"] for each in totals["length_by_width"]), totals["length"]]
        counted = totals["photos"] and totals["unit"] == unit
        return [name, *(length(each, unit) if counted else "-" for each in lengths)]

    rows = [row(element.label or "Other photos", element.totals) for element in elements]
    headings = ["Length by width", *inventory.width_classes.in_unit(unit).labels, "all"]
    return [headings, *rows * (len(rows) > 1), row("Whole survey", inventory.totals)]


def verdict_counts(inventory: Inventory) -> list[tuple[Verdict, int]]:
    """Return how many photos have each verdict, the gravest first."""
    counts = Counter(photo.verdict for photo in inventory.photos)
    return [(verdict, counts[verdict]) for verdict in Verdict if counts[verdict]]


def worst_width(finding: Finding, unit: str) -> str:
    """Return the width of a photo's worst crack, and say so if that may be no crack at all."""
    first, rest = widths(finding, unit)
    return first + f" ({rest})" * bool(rest)


def scale_text(photo: PhotoSurvey) -> str:
    """Return the scale and where it came from."""
    if photo.mm_per_px is None:
        return "no scale"
    row = photo.facts.scale_row
    way = SCALE_SOURCES[str(photo.scale.source)]
    if photo.corrections.has_scale:
        way += ", set in review"
    elif photo.scale.source != "geotiff":
        way += f", by row {row} of the table" if row else " for the whole survey"
    doubt = f", ± {photo.scale.uncertainty:.1%}" if photo.scale.uncertainty else ""
    return f"{size(photo.mm_per_px, 'mm')} per px {way}{doubt}"


def photo_table(inventory: Inventory) -> tuple[list[list[str]], list[str]]:
    """Return the headings with a row for each photo, and the notes."""
    table = [["photo", "cracks", "length", "worst crack", "interval", "limit", "verdict"]]
    notes: dict[str, list[str]] = {}
    for photo in inventory.photos:
        worst, doubtful = photo.worst(), sum(each.crack.doubtful for each in photo.findings)
        table.append(
            [
                photo.name,
                f"{len(photo.findings)}" + f" ({doubtful} doubtful)" * bool(doubtful),
                size(photo.totals["length"], photo.unit),
                f"no. {worst.crack.number}, {worst_width(worst, photo.unit)}" if worst else "-",
                interval(worst, photo.unit) if worst else "-",
                f"{photo.limit.mm:g} mm" if photo.limit else "-",
                photo.verdict.value,
            ]
        )
        for note in photo.notes:
            notes.setdefault(note, []).append(photo.name)
    for name, why in inventory.reasons.items():
        table.append([name, "-", "-", "-", "-", "-", "not measured"])
        notes.setdefault(f"Not measured: {why}.", []).append(name)
    lines = [printable(f"{name_list(names)}: {note}") for note, names in notes.items()]
    if left_out := inventory.totals["left_out_without_scale"]:
        lines.append(f"The lengths by width leave out {count(left_out, 'photo')} with no scale.")
    return table, lines + terms_lines(inventory.about["model"] or {})


def inventory_text(inventory: Inventory) -> str:
    """Return a line for each photo, the quantities, and the notes."""
    table, lines = photo_table(inventory)
    counts = [f"{photos} {verdict.value}" for verdict, photos in verdict_counts(inventory)]
    counts += [f"{len(inventory.reasons)} not measured"] * bool(inventory.reasons)
    lengths = quantities(inventory)
    blocks = [columns(table, "<>>>>><"), columns(lengths, "<" + ">" * (len(lengths[0]) - 1))]
    blocks += [lines, [f"Photos: {', '.join(counts)}."]]
    return "\n\n".join("\n".join(block) for block in blocks if block)
