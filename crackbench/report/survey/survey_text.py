"""An inventory in words, for a terminal and for the report."""

import math

from crackbench.io.files import count, printable
from crackbench.report.text import columns, terms_lines
from crackbench.survey import Finding, Inventory, PhotoSurvey


def size(value: float, unit: str, digits: int = 3) -> str:
    """Return a size with its unit, to a few significant digits but never with an exponent."""
    decimals = max(0, digits - 1 - math.floor(math.log10(value))) if value > 0 else 0
    return f"{value:,.{decimals}f} {unit}"


def judged_width(finding: Finding, unit: str) -> str:
    """Return the width that the verdict rests on, or what is known of a crack too thin."""
    if finding.gauge_mm:
        return f"{finding.gauge_mm:g} mm by gauge"
    if finding.width_under is not None:
        return f"under {size(finding.width_under, unit, 2)}"
    return size(finding.crack.p95_width, unit)


def worst_width(finding: Finding, unit: str) -> str:
    """Return the width of a photo's worst crack, and say so if that may be no crack at all."""
    return judged_width(finding, unit) + " (doubtful)" * finding.crack.doubtful


def scale_text(photo: PhotoSurvey) -> str:
    """Return the scale and where it came from."""
    if photo.mm_per_px is None:
        return "no scale"
    ways = {"points": "from two points", "distance": "from the distance", "given": "as given"}
    way = ways.get(str(photo.scale.source), "at the coarsest, from the marker (itself left out)")
    doubt = f", ± {photo.scale.uncertainty:.1%}" if photo.scale.uncertainty else ""
    return f"{size(photo.mm_per_px, 'mm')} per px {way}{doubt}"


def inventory_text(inventory: Inventory) -> str:
    """Return a line for each photo, and the notes on them."""
    table = [["photo", "cracks", "length", "worst crack (p95)", "limit", "verdict"]]
    notes: dict[str, list[str]] = {}
    for photo in inventory.photos:
        worst, doubtful = photo.worst(), sum(each.crack.doubtful for each in photo.findings)
        table.append(
            [
                photo.name,
                f"{len(photo.findings)}" + f" ({doubtful} doubtful)" * bool(doubtful),
                size(photo.totals["length"], photo.unit),
                f"no. {worst.crack.number}, {worst_width(worst, photo.unit)}" if worst else "-",
                f"{photo.limit.mm:g} mm" if photo.limit else "-",
                photo.verdict.value,
            ]
        )
        for note in photo.notes:
            notes.setdefault(note, []).append(photo.name)
    table += [[name, "-", "-", "-", "-", "not measured"] for name in inventory.failures]
    whose = {note: n[0] if len(n) == 1 else count(len(n), "photo") for note, n in notes.items()}
    lines = [printable(f"{subject}: {note}") for note, subject in whose.items()]
    lines += terms_lines(inventory.about["model"] or {})
    return "\n".join([*columns(table, "<>>>><"), *([""] if lines else []), *lines])
