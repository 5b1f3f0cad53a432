"""An inventory as files of text: JSON and CSV."""

import csv
import io
import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from crackbench.inspection.finding import Finding, short
from crackbench.inspection.inputs import HEADINGS, Facts
from crackbench.inspection.inventory import Inventory
from crackbench.inspection.photo_survey import PhotoSurvey
from crackbench.io.files import spreadsheet_text

CRACK_HEADINGS = (
    "photo", "structure", "element", "crack", "unit", "length", "mean_width", "p95_width",
    "max_width", "width_under", "x", "y", "direction", "area", "branches", "tips",
    "least_tip_radius", "leaves_photo", "limit_mm", "margin", "gauge_mm", "verdict",
    "length_over", "note", "confidence", "doubtful", "judged_width", "width_low", "width_high",
    "speck", "doubtful_length",
)  # fmt: skip
TOTALS = ("cracks", "length", "area", "area_share", "density", "density_unit")
QUANTITY_HEADINGS = ("of", "structure", "element", "photo", "unit", "from", "to", "length")
POSITION = ("latitude", "longitude")
NEED_A_WIDTH = ("mean_width", "p95_width", "max_width", "judged_width", "area", "least_tip_radius")

Row = dict[str, Any]


def inventory_json(inventory: Inventory) -> Iterator[bytes]:
    """Yield the JSON a photo at a time, since centrelines as Python lists are large."""
    yield json.dumps(inventory.head(), allow_nan=False)[:-1].encode() + b', "photos": ['
    for place, photo in enumerate(inventory.photos):
        text = json.dumps(photo.to_json(), allow_nan=False, separators=(",", ":"))
        yield f"{',' * bool(place)}\n{text}".encode()
    yield b"\n]}\n"


def cracks_csv(inventory: Inventory) -> bytes:
    """Return a row for each crack that stands."""
    return _csv(CRACK_HEADINGS, crack_records(inventory))


def crack_records(inventory: Inventory) -> Iterator[Row]:
    """Yield those rows."""
    for row in (_crack_row(photo, each) for photo in inventory.photos for each in photo.findings):
        yield {heading: row.get(heading) for heading in CRACK_HEADINGS}


def photos_csv(inventory: Inventory, gps: bool) -> bytes:
    """Return a row for each photo, those that could not be measured too."""
    headings = ["photo", "verdict", "structure", "element", "captured", "unit", "mm_per_px"]
    headings += ["limit_mm", *TOTALS, "rejected", "notes", *POSITION * gps]
    headings += ["scale_source", "unassessed_share", "reviewed"]
    rows = [_photo_row(photo) for photo in inventory.photos]
    for name, why in inventory.reasons.items():
        row = {"verdict": "not measured", "notes": f"Not measured: {why}."}
        rows.append(_place(name, inventory.facts[name]) | row)
    return _csv(headings, rows)


def quantities_csv(inventory: Inventory) -> bytes:
    """Return the length in each width class: of the survey, of each element and of each photo."""
    wholes: list[tuple[Row, Row]] = [({"of": "survey"}, inventory.totals)]
    for element in inventory.elements():
        row = dict(of="element", structure=element.structure, element=element.name)
        wholes.append((row, element.totals))
    for photo in inventory.photos:
        row = _place(photo.name, photo.facts) | {"of": "photo"}
        wholes.append((row, photo.totals | {"unit": photo.unit}))
    rows = [
        row | {"unit": totals["unit"]} | each
        for row, totals in wholes
        for each in totals["length_by_width"]
    ]
    rows += [
        _place(name, inventory.facts[name]) | {"of": "not measured"} for name in inventory.reasons
    ]
    return _csv(QUANTITY_HEADINGS, rows)


def review_csv(inventory: Inventory) -> bytes:
    """Return a row for each crack, with the engineer's columns left empty."""
    rows = (
        dict(photo=photo.name, crack=c.number, x=round(c.x), y=round(c.y))
        | dict(length_px=round(c.length_px), confidence=c.confidence)
        for photo in inventory.photos
        for c in photo.measured
        if not c.rejected
    )
    return _csv(HEADINGS, rows)


def _place(name: str, facts: Facts) -> Row:
    return dict(photo=name, structure=facts.structure, element=facts.element)


def _photo_row(photo: PhotoSurvey) -> Row:
    row = photo.totals | _place(photo.name, photo.facts)
    row |= dict(verdict=photo.verdict.value, captured=photo.captured, notes=" ".join(photo.notes))
    row |= dict(unit=photo.unit, mm_per_px=photo.mm_per_px, limit_mm=photo.limit and photo.limit.mm)
    row |= dict(zip(POSITION, photo.position or (), strict=False))
    row |= dict(scale_source=photo.scale.source, unassessed_share=photo.unassessed_share)
    row["reviewed"] = "yes" if photo.corrections.reviewed else "no"
    return row | dict(rejected=len(photo.rejected))


def _crack_row(photo: PhotoSurvey, finding: Finding) -> Row:
    crack = finding.crack
    row = vars(crack) | vars(finding) | _place(photo.name, photo.facts)
    row |= dict(crack=crack.number, unit=photo.unit, limit_mm=photo.limit and photo.limit.mm)
    row |= dict(x=round(crack.x), y=round(crack.y), branches=len(crack.branches))
    row |= dict(width_under=finding.width_under, gauge_mm=finding.review and finding.review.reading)
    row |= dict(verdict=finding.verdict.value, note=finding.note, margin=finding.margin)
    row |= dict(judged_width=finding.measured.width, speck="yes" if crack.speck else "no")
    row["width_low"], row["width_high"] = finding.interval
    row["tips"], row["leaves_photo"] = len(crack.tips), "yes" if crack.leaves_photo else "no"
    row["doubtful"] = "yes" if crack.doubtful else "no"
    row["doubtful_length"] = crack.doubtful_length
    row["least_tip_radius"] = min((tip.radius for tip in crack.tips), default=None)
    return row | dict.fromkeys(NEED_A_WIDTH if crack.too_thin else ())


def _csv(headings: Sequence[str], rows: Iterable[Row]) -> bytes:
    def cell(heading: str, value: Any) -> Any:
        if isinstance(value, str):
            return spreadsheet_text(value)
        return short(value) if isinstance(value, float) and heading not in POSITION else value

    writer = csv.writer(stream := io.StringIO())
    writer.writerow(headings)
    writer.writerows([cell(heading, row.get(heading)) for heading in headings] for row in rows)
    return stream.getvalue().encode("utf-8-sig")  # without the mark, Excel garbles accents
