"""A survey's tables, as CSV files and as a workbook. Every field of `Crack` has a column."""

import csv
import io
from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

from msgspec import UNSET, structs

from crackbench.inspection.records import Crack, Photo, Point, Survey, short, to_builtins
from crackbench.io.files import printable, spreadsheet_text

# These come first, in an order that users' spreadsheets rely on. Other fields follow.
CRACK_HEADINGS = (
    "photo", "structure", "element", "crack", "unit", "length", "mean_width", "p95_width",
    "max_width", "width_under", "x", "y", "direction", "area", "branches", "tips",
    "least_tip_radius", "leaves_photo", "limit_mm", "margin", "gauge_mm", "verdict",
    "length_over", "note", "confidence", "doubtful", "judged_width", "width_low", "width_high",
    "speck", "doubtful_length",
)  # fmt: skip
NEED_A_WIDTH = ("mean_width", "p95_width", "max_width", "judged_width", "area", "least_tip_radius")
GROWTH_ENDS = ("new_length_low", "new_length_high", "widening_low", "widening_high")
GROWTH: tuple[str, ...] = (
    "change",
    "compared_length",
    "new_length",
    "wider_length",
    "widening",
    *GROWTH_ENDS,
)
GROWTH += ("widening_per_year", "new_length_per_year")
STATES = ("condition_state_1", "condition_state_2", "condition_state_3")
POSITION = ("latitude", "longitude")
WORKBOOK_FIRST = ["id", "photo", "verdict", "verdict_width", "verdict_width_from", "unit"]
WORKBOOK_FIRST += ["limit_mm", "width_low", "width_high", "gauge_mm", "judged_width", "note"]
NUMBER_FORMATS = dict.fromkeys(("mm_per_px", "limit_mm", "from", "to", *POSITION), "General")
NUMBER_FORMATS |= dict(length="#,##0.0", area_share="0.00%", unassessed_share="0%")
NUMBER_FORMATS |= dict.fromkeys(STATES, "0%")

Row = dict[str, Any]


class Table(NamedTuple):
    """Rows by heading. A row may lack a heading, and may hold others."""

    headings: Sequence[str]
    rows: list[Row]

    def cells(self) -> list[list[Any]]:
        """Return the rows in the headings' order, with six digits and with yes or no."""
        return [[_cell(name, row.get(name)) for name in self.headings] for row in self.rows]


def survey_tables(survey: Survey) -> dict[str, Table]:
    """Return the tables of cracks, photos and quantities, by name."""
    places = {name: each for each in survey.elements for name in each.not_measured}
    failed = [
        dict(photo=name, structure=places[name].structure, element=places[name].element)
        | dict(of="not measured", verdict="not measured", notes=f"Not measured: {why}.")
        for name, why in survey.not_measured_because.items()
    ]
    headings = ["photo", "verdict", "structure", "element", "captured", "unit", "mm_per_px"]
    headings += ["limit_mm", "cracks", "length", "area", "area_share", "density", "density_unit"]
    headings += ["rejected", "notes", *POSITION * bool(survey.settings.get("gps"))]
    headings += ["scale_source", "unassessed_share", "reviewed", *STATES, "map"]
    on_map = {name: each.name for each in survey.maps for name in each.photos}
    photos = [_photo_row(photo) | {"map": on_map.get(photo.name)} for photo in survey.photos]
    maps = [_photo_row(each) | {"map": each.name} for each in survey.maps]
    wholes: list[Row] = [{"of": "survey", **survey.totals}]
    wholes += [{"of": "element", **structs.asdict(e), **e.totals} for e in survey.elements]
    wholes += [row | {"of": "map"} for row in maps]
    wholes += [row | {"of": "photo"} for row in photos]
    lengths = [whole | each for whole in wholes for each in whole["length_by_width"]]
    length_headings = "of", "structure", "element", "photo", "unit", "from", "to", "length"
    return {
        "cracks": crack_table(survey),
        "photos": Table(headings, maps + photos + failed),
        "quantities": Table(length_headings, lengths + failed),
    }


def crack_table(survey: Survey) -> Table:
    """Return a row for each crack that stands. One that several photos show has its map's."""
    kind = next((type(crack) for photo in survey.photos for crack in photo.cracks), Crack)
    others = [name for name in _columns(kind) if name not in (*CRACK_HEADINGS, "number")]
    rows = [_crack_row(photo, crack) for photo in survey.surfaces for crack in photo.cracks]
    others += ["verdict_width", "verdict_width_from", *(GROWTH if survey.previous else ())]
    return Table([*CRACK_HEADINGS, *others], rows)


def crack_fields(photo: Photo, crack: Crack) -> Row:
    """Return a crack's fields and where it lies, as plain values. A list gives its length."""
    row: Row = dict(
        photo=photo.name, structure=photo.structure, element=photo.element, unit=photo.unit
    )
    for column, (field, axis) in _columns(type(crack)).items():
        value = getattr(crack, field)
        value = getattr(value, axis) if axis and value else value
        row[column] = to_builtins(len(value) if isinstance(value, list) else value)
    if growth := crack.growth:
        ends = *growth.new_length_interval, *(growth.widening_interval or (None, None))
        row |= structs.asdict(growth) | dict(
            zip(GROWTH_ENDS, ends, strict=True), change=crack.change
        )
        row = {name: value for name, value in row.items() if name not in ("at", "history")}
    return row | dict(zip(("width_low", "width_high"), crack.width_interval, strict=True))


def review_csv(survey: Survey) -> bytes:
    """Return a row for each crack, with the engineer's columns left empty."""
    rows = [
        dict(photo=photo.name, crack=c.number, id=c.id, photo_id=photo.id, confidence=c.confidence)
        | dict(x=round(c.judged_at.x), y=round(c.judged_at.y), length_px=round(c.length_px))
        for photo in survey.photos
        for c in photo.cracks
    ]
    headings: tuple[str, ...] = "photo", "crack", "id", "x", "y", "length_px", "confidence"
    headings += ("photo_id",) * bool(survey.previous)
    return csv_file(Table((*headings, "reject", "gauge_mm", "note"), rows))


def csv_file(table: Table) -> bytes:
    """Return a table's file, with the mark without which Excel garbles accents."""
    writer = csv.writer(stream := io.StringIO())
    for row in (table.headings, *table.cells()):
        writer.writerow(spreadsheet_text(cell) if isinstance(cell, str) else cell for cell in row)
    return stream.getvalue().encode("utf-8-sig")


def workbook(survey: Survey, tables: dict[str, Table]) -> bytes:
    """Return an XLSX file of the tables and the rejected cracks. Text is never a formula."""
    from openpyxl import Workbook
    from openpyxl.styles import Font

    headings, rows = tables["cracks"]
    tables = tables | {"cracks": Table([*dict.fromkeys([*WORKBOOK_FIRST, *headings])], rows)}
    if rows := [_crack_row(photo, crack) for photo in survey.surfaces for crack in photo.rejected]:
        tables["rejected"] = Table(("id", "photo", "note", "length", "unit", "x", "y"), rows)
    book = Workbook()
    book.remove(book.active)
    for name, table in tables.items():
        sheet = book.create_sheet(name)
        for row in (table.headings, *table.cells()):
            sheet.append([printable(cell) if isinstance(cell, str) else cell for cell in row])
        for heading, *cells in sheet.columns:
            heading.font = Font(bold=True)
            longest = max(len(str(cell.value)) for cell in (heading, *cells))
            sheet.column_dimensions[heading.column_letter].width = min(longest + 4, 50)
            for cell in cells:
                if isinstance(cell.value, float):
                    cell.number_format = NUMBER_FORMATS.get(heading.value, "#,##0.00")
                elif isinstance(cell.value, str):
                    cell.data_type = "s"
                    if heading.value == "gauge_mm" and cell.value[0].isdigit():  # not a bound
                        cell.value = float(cell.value)
        sheet.freeze_panes, sheet.auto_filter.ref = "B2", sheet.dimensions
    book.save(stream := io.BytesIO())
    return stream.getvalue()


@cache
def _columns(kind: type[Crack]) -> dict[str, tuple[str, str]]:
    """Return each column's field, and ``x`` or ``y`` if that field is a point."""
    return {
        f"{field.name}_{axis}" if axis else field.name: (field.name, axis)
        for field in structs.fields(kind)
        for axis in ("xy" if field.type in (Point, Point | None) else [""])
        if field.name not in ("width_interval", "change", "growth")
    }


def _crack_row(photo: Photo, crack: Crack) -> Row:
    row = crack_fields(photo, crack) | dict(crack=crack.number, gauge_mm=crack.reading or None)
    row |= dict(x=round(crack.max_width_at.x), y=round(crack.max_width_at.y))
    row["least_tip_radius"] = min((tip.radius for tip in crack.tips), default=None)
    row["limit_mm"] = photo.limit and photo.limit.mm
    width, source = crack.width_under or crack.judged_width, "photo" + " (<)" * crack.too_thin
    if crack.gauge_mm and crack.is_by_gauge:
        width, source = crack.gauge_mm, f"gauge ({crack.gauge_bound or ''})".removesuffix(" ()")
    row |= dict(verdict_width=width, verdict_width_from=source)
    return row | dict.fromkeys(NEED_A_WIDTH if crack.too_thin else ())


def _photo_row(photo: Photo) -> Row:
    row = {**structs.asdict(photo), **photo.totals, "photo": photo.name}
    row |= dict(verdict=photo.verdict.value, notes=" ".join(photo.notes), mm_per_px=photo.mm_per_px)
    row |= dict(limit_mm=photo.limit and photo.limit.mm, rejected=len(photo.rejected))
    row |= dict(zip(STATES, photo.condition_states or (), strict=False))
    row["scale_source"] = photo.scale and photo.scale.source
    return {name: value for name, value in row.items() if value is not UNSET}


def _cell(heading: str, value: Any) -> Any:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return value if heading in POSITION else short(value)
    return value if value is None or isinstance(value, int) else str(value)
