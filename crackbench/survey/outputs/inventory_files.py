"""An inventory as files of text: JSON and CSV."""

import csv
import io
import json
from collections.abc import Iterable, Iterator
from typing import Any

from crackbench.io.files import spreadsheet_text
from crackbench.survey.finding import Finding
from crackbench.survey.inputs.review import HEADINGS
from crackbench.survey.inventory import Inventory, PhotoSurvey

CRACK_HEADINGS = (
    *("photo", "structure", "element", "crack", "unit", "length", "mean_width", "p95_width"),
    *("max_width", "width_under", "x", "y", "direction", "area", "branches", "tips"),
    *("least_tip_radius", "leaves_photo", "limit_mm", "margin", "gauge_mm", "verdict"),
    *("length_over", "note"),
)
TOTALS = ("cracks", "length", "area", "area_share", "density", "density_unit")


def inventory_json(inventory: Inventory) -> Iterator[bytes]:
    """Yield the JSON a photo at a time, since centrelines as Python lists are large."""
    yield json.dumps(inventory.head(), allow_nan=False)[:-1].encode() + b', "photos": ['
    for place, photo in enumerate(inventory.photos):
        text = json.dumps(photo.to_json(), allow_nan=False, separators=(",", ":"))
        yield f"{',' * bool(place)}\n{text}".encode()
    yield b"\n]}\n"


def cracks_csv(inventory: Inventory) -> bytes:
    """Return a row for each crack that stands."""
    rows = (_crack_row(photo, each) for photo in inventory.photos for each in photo.findings)
    return _csv(CRACK_HEADINGS, rows)


def photos_csv(inventory: Inventory, gps: bool) -> bytes:
    """Return a row for each photo, those that could not be measured too."""
    headings = ["photo", "verdict", "structure", "element", "captured", "unit", "mm_per_px"]
    headings += ["limit_mm", *TOTALS, "rejected", "notes", *(["latitude", "longitude"] * gps)]
    rows: list[list[Any]] = [
        [
            *(photo.name, photo.verdict.value, photo.facts.structure, photo.facts.element),
            *(photo.captured, photo.unit, photo.mm_per_px, photo.limit and photo.limit.mm),
            *(photo.totals[name] for name in TOTALS),
            *(len(photo.rejected), " ".join(photo.notes), *map(_Exact, photo.position or ())),
        ]
        for photo in inventory.photos
    ]
    for name in inventory.failures:
        facts = inventory.facts[name]
        rows.append([name, "not measured", facts.structure, facts.element])
    return _csv(headings, (row + [None] * (len(headings) - len(row)) for row in rows))


def review_csv(inventory: Inventory) -> bytes:
    """Return a row for each crack, with the engineer's columns left empty."""
    rows = (
        [photo.name, c.number, round(c.x), round(c.y), round(c.length_px), None, None, None]
        for photo in inventory.photos
        for c in photo.measured
    )
    return _csv(HEADINGS, rows)


class _Exact(float):
    """A number that keeps all its digits."""


def _crack_row(photo: PhotoSurvey, finding: Finding) -> list[Any]:
    crack = finding.crack
    widths = (crack.mean_width, crack.p95_width, crack.max_width)
    radius = min((tip.radius for tip in crack.tips), default=None)
    sure = not crack.too_thin
    return [
        *(photo.name, photo.facts.structure, photo.facts.element, crack.number, photo.unit),
        *(crack.length, *(width if sure else None for width in widths), finding.width_under),
        *(round(crack.x), round(crack.y), crack.direction, crack.area if sure else None),
        *(len(crack.branches), len(crack.tips), radius if sure else None),
        *("yes" if crack.leaves_photo else "no", photo.limit and photo.limit.mm, finding.margin),
        *(finding.gauge_mm, finding.verdict.value, finding.length_over),
        finding.review and finding.review.note,
    ]


def _csv(headings: Iterable[str], rows: Iterable[Iterable[Any]]) -> bytes:
    def cell(value: Any) -> Any:
        if isinstance(value, str):
            return spreadsheet_text(value)
        rounded = isinstance(value, float) and not isinstance(value, _Exact)
        return float(f"{value:.6g}") if rounded else value

    writer = csv.writer(stream := io.StringIO())
    writer.writerow(headings)
    writer.writerows(map(cell, row) for row in rows)
    return stream.getvalue().encode("utf-8-sig")  # without the mark, Excel garbles accents
