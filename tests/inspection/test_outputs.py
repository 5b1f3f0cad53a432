"""A survey's tables, its words and the marker's sheet."""

import csv
import io
import json
import shutil
import subprocess

import numpy as np
import openpyxl
import pytest
from msgspec.structs import asdict, replace
from PIL import Image
from pypdf import PdfReader
from surveyed_files import rows_of, walls

import crackbench
from crackbench.inspection.calibration import find_markers
from crackbench.inspection.outputs import SUMMARIES, inventory_text, summary_files, words
from crackbench.inspection.outputs.gis import gis_files
from crackbench.inspection.records import Crack, Point
from crackbench.io.georeference import Georeference


class RustyCrack(Crack, kw_only=True):
    rust: float = 0.25
    leak_at: Point | None = None


@pytest.fixture(scope="module")
def survey(tmp_path_factory):
    """Cracks of 0.45 and 0.25 mm and one that is too thin to measure, each about 10 mm long."""
    root = tmp_path_factory.mktemp("outputs")
    options = dict(masks=True, mm_per_px=0.05, limits=0.3, out=root / "survey")
    return crackbench.measure(walls(root / "masks"), **options)


def with_cracks(survey, cracks):
    return replace(survey, photos=[replace(survey.photos[0], cracks=cracks)])


def files_of(survey):
    """Return the files that come before the report."""
    made = summary_files(survey, dict, None)
    return {name: b"".join(next(made)[1]) for name in SUMMARIES[:5]}


def rows_in(file):
    return list(csv.DictReader(io.StringIO(file.decode("utf-8-sig"))))


def test_a_new_field_of_a_crack_reaches_every_table(survey):
    rusty = with_cracks(
        survey, [RustyCrack(**asdict(c), leak_at=Point(3, 4)) for c in survey.photos[0].cracks]
    )
    files = files_of(rusty)
    assert json.loads(files["inventory.json"])["photos"][0]["cracks"][0]["rust"] == 0.25
    row = rows_in(files["cracks.csv"])[0]
    assert (row["rust"], row["leak_at_x"], row["leak_at_y"]) == ("0.25", "3", "4")
    headings, first, *_ = openpyxl.load_workbook(io.BytesIO(files["survey.xlsx"]))["cracks"].values
    assert first[headings.index("rust")] == 0.25
    affine = np.array([[1e-4, 0, 5e5], [0, -1e-4, 0]])
    local, on_earth = (
        gis_files(replace(rusty.photos[0], georeference=Georeference(affine, crs, 1)))
        for crs in (None, "EPSG:32632")
    )
    assert rows_in(local["csv"])[0]["rust"] == "0.25"
    assert json.loads(on_earth["geojson"])["features"][0]["properties"]["rust"] == 0.25


def test_the_cracks_table_keeps_its_first_columns_and_has_every_field(survey):
    wide, _, thin = rows_of(survey.folder / "cracks.csv")
    assert list(wide)[:6] == ["photo", "structure", "element", "crack", "unit", "length"]
    assert list(wide)[29:32] == ["speck", "doubtful_length", "id"]
    renamed = {"number", "width_interval", "judged_at", "max_width_at"}
    assert set(Crack.__struct_fields__) - set(wide) == renamed | {"change", "growth"}
    assert (wide["id"], wide["y"], wide["added"], wide["verdict"]) == ("A1", "40", "no", "over")
    assert (thin["too_thin"], thin["mean_width"]) == ("yes", "")


def test_the_workbook_has_numbers_as_numbers_and_text_as_text(survey):
    first, second, third = survey.photos[0].cracks
    cracks = [
        replace(first, note="=1+1", gauge_mm=0.5),
        replace(second, note="a\x07b\udcff", gauge_mm=0.4, gauge_bound="<"),
        replace(third, note="#N/A"),
    ]
    files = files_of(with_cracks(survey, cracks))
    book = openpyxl.load_workbook(io.BytesIO(files["survey.xlsx"]))
    assert book.sheetnames == ["cracks", "photos", "quantities"]
    for sheet in book:
        rows = rows_in(files[f"{sheet.title}.csv"])
        assert sorted(cell.value for cell in sheet[1]) == sorted(rows[0])
        assert sheet.max_row == len(rows) + 1
        assert sheet.freeze_panes == "B2" and sheet.auto_filter.ref == sheet.dimensions
    columns = {heading.value: cells for heading, *cells in book["cracks"].columns}
    notes = [(cell.value, cell.data_type) for cell in columns["note"]]
    assert notes == [("=1+1", "s"), (r"a\x07b\udcff", "s"), ("#N/A", "s")]
    assert [cell.value for cell in columns["gauge_mm"]] == [0.5, "<0.4", None]
    assert columns["judged_width"][0].value == pytest.approx(0.45, abs=0.01)
    assert [row["gauge_mm"] for row in rows_in(files["cracks.csv"])] == ["0.5", "<0.4", ""]


def test_the_width_that_a_verdict_rests_on_has_a_column_of_its_own(survey):
    wide, _, thin = survey.photos[0].cracks
    cracks = [
        replace(wide, gauge_mm=0.2),
        replace(wide, gauge_mm=0.9, width_interval=(0.9, 0.9)),
        replace(wide, gauge_mm=0.4, gauge_bound="<", width_interval=(0.1, 0.4)),
        thin,
    ]
    rows = rows_in(files_of(with_cracks(survey, cracks))["cracks.csv"])
    assert list(rows[0])[-2:] == ["verdict_width", "verdict_width_from"]
    assert [(float(row["verdict_width"]), row["verdict_width_from"]) for row in rows] == [
        (wide.judged_width, "photo"),
        (0.9, "gauge"),
        (0.4, "gauge (<)"),
        (thin.width_under, "photo (<)"),
    ]


def test_the_workbook_leads_with_the_verdict_and_lists_the_rejected_cracks(survey):
    first, second, _ = (photo := survey.photos[0]).cracks
    photo = replace(photo, cracks=[first], rejected=[replace(second, note="a joint")])
    file = files_of(replace(survey, photos=[photo]))["survey.xlsx"]
    book = openpyxl.load_workbook(io.BytesIO(file))
    cells = book["cracks"][2]
    assert [cell.value for cell in cells[:4]] == ["A1", photo.name, "over", first.judged_width]
    assert cells[3].number_format == "#,##0.00" and book["cracks"].max_row == 2
    assert [cell.value for cell in book["rejected"][2][:3]] == ["A2", photo.name, "a joint"]


def test_a_doubtful_speck_is_counted_once_and_a_gauged_one_as_a_crack(survey):
    crack = survey.photos[0].cracks[0]
    speck = replace(crack, doubtful=True, speck=True)
    cracks = [crack, replace(crack, doubtful=True), speck, replace(speck, gauge_mm=1)]
    assert "4 (1 doubtful, 1 speck)" in inventory_text(with_cracks(survey, cracks))


def test_positions_are_listed_only_if_they_were_asked_for(survey):
    placed = replace(survey, photos=[replace(survey.photos[0], latitude=51.1234567, longitude=0.5)])
    assert "latitude" not in rows_in(files_of(placed)["photos.csv"])[0]
    (row,) = rows_in(files_of(replace(placed, settings={"gps": True}))["photos.csv"])
    assert row["latitude"] == "51.1234567"


def test_the_review_table_has_a_row_to_fill_in_for_each_crack(survey):
    rows = rows_of(survey.folder / "review.csv")
    assert [(row["id"], row["y"]) for row in rows] == [("A1", "40"), ("A2", "100"), ("A3", "160")]
    assert list(rows[0].items())[-3:] == [("reject", ""), ("gauge_mm", ""), ("note", "")]


@pytest.mark.parametrize(
    ("width", "margin", "expected"),
    [
        (0.0586, 0.04, ("0.06 mm", "0.02 to 0.10 mm")),
        (0.341, 0.3, ("0.34 mm", "0.04 to 0.64 mm")),
        (2.66, 0.4, ("2.7 mm", "2.3 to 3.1 mm")),
        (0.0123, 0.002, ("0.012 mm", "0.010 to 0.014 mm")),
    ],
)
def test_a_width_has_the_digits_that_its_interval_supports(width, margin, expected, survey):
    interval = width - margin, width + margin
    crack = survey.photos[0].cracks[0]
    crack = replace(crack, judged_width=width, margin=margin, width_interval=interval)
    assert (words.widths(crack, "mm")[0], words.interval(crack, "mm")) == expected


def test_the_terminal_names_the_worst_crack_by_its_id(survey):
    assert "A1, 0.45 mm" in inventory_text(survey)


@pytest.mark.skipif(not shutil.which("pdftoppm"), reason="pdftoppm is not on the PATH")
def test_the_printed_marker_has_its_stated_size(tmp_path):
    sheet = crackbench.marker(tmp_path / "marker.pdf", side_mm=80)
    assert "the square 80 mm" in PdfReader(sheet).pages[0].extract_text()
    page = subprocess.check_output(["pdftoppm", "-r", "127", sheet])  # 5 px a mm
    photo = np.asarray(Image.open(io.BytesIO(page)))
    size = photo.shape[:2]
    assert size == pytest.approx((279 * 5, 210 * 5), abs=1)
    assert find_markers(photo)[0].scale(80, size).coarsest(size) == pytest.approx(0.2, rel=0.005)
