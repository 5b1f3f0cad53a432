"""Which files a survey has, and what makes each. Callers that need only the names load little."""

from collections.abc import Callable, Iterable, Iterator, Mapping

from crackbench import arrays
from crackbench.inspection.records import Photo, Survey, inventory_json
from crackbench.io.photo_files import PhotoFile
from crackbench.io.windows import Box

PARTS = {"picture": "pictures/{}.jpg", "changes": "pictures/{}.changes.jpg"}
PARTS |= {kind: f"drawings/{{}}.{kind}" for kind in ("svg", "dxf", "geojson", "csv")}
SUMMARIES: tuple[str, ...] = ("inventory.json", "cracks.csv", "photos.csv", "quantities.csv")
SUMMARIES += ("survey.xlsx", "report.html", "report.pdf")


def draw(
    photo: Photo, file: PhotoFile, before: Callable[[Box], arrays.Photo | None] = lambda _: None
) -> dict[str, bytes]:
    """Return a photo's files by their kind in ``PARTS``, and its figures for the report.

    ``before`` returns a window of it as the previous survey saw that.
    """
    from crackbench.inspection.outputs import drawings, gis, pictures

    files = pictures.pictures(photo, file, before) | gis.gis_files(photo)
    return files | {"svg": drawings.svg(photo), "dxf": drawings.dxf(photo)}


def summary_files(
    survey: Survey, drawn: Callable[[Photo], Mapping[str, bytes]], logo: bytes | None
) -> Iterator[tuple[str, Iterable[bytes]]]:
    """Yield each of ``SUMMARIES`` with its contents. ``drawn`` returns what `draw` did."""
    from crackbench.inspection.outputs import report, tables

    yield "inventory.json", inventory_json(survey)
    sheets = tables.survey_tables(survey)
    for name, table in sheets.items():
        yield f"{name}.csv", [tables.csv_file(table)]
    yield "survey.xlsx", [tables.workbook(survey, sheets)]
    yield from report.report_files(survey, drawn, logo)
