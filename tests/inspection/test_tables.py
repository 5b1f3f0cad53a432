import openpyxl
import pytest
from surveyed_files import walls

import crackbench
from crackbench.inspection.corrections import read_cells
from crackbench.inspection.inputs.limit_table import read_limits

CLEAN = (
    "photo,mm_per_px,structure,element,limit\n"
    "a/wall,0.05,Brücke Süd,Pier 1,eurocode2-0.3\n"
    "0042,0.125,Brücke Süd,Deck,0.25\n"
)
EXPECTED = {
    "a/wall": (0.05, "Brücke Süd", "Pier 1", 0.3),
    "0042": (0.125, "Brücke Süd", "Deck", 0.25),
}
EUROPEAN = CLEAN.replace(",", ";").replace(";0.", ";0,")


@pytest.fixture(scope="module")
def masks(tmp_path_factory):
    return walls(tmp_path_factory.mktemp("masks"), ["a/wall", "b/wall", "0042"])


def read(masks, table, **options):
    photos = crackbench.measure(masks, masks=True, table=table, **options).photos
    return {
        p.name: (p.mm_per_px, p.structure, p.element, p.limit and p.limit.mm)
        for p in photos
        if p.mm_per_px
    }


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode("utf-8-sig"),
        EUROPEAN.replace("\n", "\r\n").encode("cp1252"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        f"sep=;\nPhoto log, May;;;;\n;;;;\n{EUROPEAN}\n;;;;\n".encode(),
        CLEAN.replace("photo,mm_per_px", "PHOTO, mm per px ")
        .replace("eurocode", "Eurocode")
        .encode(),
        CLEAN.replace("0.05", '"0,05"').replace("0.25", "0.25 mm").encode(),
        CLEAN.replace("0042", "0042\0").replace("Deck", "Deck\0\0").encode(),
        CLEAN.replace("a/wall", "C:\\jobs\\A\\Wall.PNG").replace("0042", "42").encode(),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(content, masks, tmp_path):
    (tmp_path / "table.csv").write_bytes(content)
    assert read(masks, tmp_path / "table.csv") == EXPECTED


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("酒傲梨巢", "utf-8"),
        ("Gérü-Buçlôvî", "utf-8"),
        ("一号桥墩", "gbk"),
        ("Przęsło", "cp1250"),
        ("ø12", "cp1252"),
        ("Viga nº1 ø16 a 45°", "cp1252"),
        ("Bjælke ø12", "cp1252"),
        ("Köprü ayağı", "cp1254"),
        ("Başlık kirişi", "cp1254"),
        ("橋脚のひび割れ", "shift_jis"),
        ("橋脚", "shift_jis"),
        ("床版", "shift_jis"),
        ("主桁", "shift_jis"),
    ],
)
def test_a_short_table_keeps_its_script(text, encoding, masks, tmp_path, caplog):
    (tmp_path / "table.csv").write_text(f"photo,mm_per_px,element\n0042,1,{text}\n", encoding)
    assert read(masks, tmp_path / "table.csv")["0042"][2] == text
    assert ("save it as UTF-8" in caplog.text) == (encoding != "utf-8")


def test_a_workbook_reads_the_same(masks, tmp_path):
    book = openpyxl.Workbook()
    sheet = book.create_sheet("Scales")
    sheet.append(["Photo", "mm/px", "Structure", "Element", "Limit"])
    sheet.append(["a/wall.png", 0.05, "Brücke Süd", "Pier 1", 0.3])
    sheet.append([42, 0.125, None, "Deck", 0.25])
    sheet.merge_cells("C2:C3")
    book.save(tmp_path / "table.xlsx")
    assert read(masks, tmp_path / "table.xlsx") == EXPECTED
    for row in (["photo", "scale"], ["b/wall", "=1/8"]):
        book.active.append(row)
    book.save(tmp_path / "table.xlsx")
    with pytest.raises(crackbench.CrackbenchError, match="=1/8"):
        read(masks, tmp_path / "table.xlsx")


def test_two_points_and_limits_of_ones_own(masks, tmp_path):
    (tmp_path / "table.csv").write_text("photo,x1,y1,x2,y2,length_mm,limit\n0042,0,0,60,80,25,Tank")
    (tmp_path / "limits.csv").write_text("Name;Limit (mm)\ntank;0,12\n")
    found = read(masks, tmp_path / "table.csv", limit_table=tmp_path / "limits.csv")
    assert found == {"0042": (0.25, "", "", 0.12)}


def test_thousands_may_be_parted_by_spaces(masks, tmp_path):
    text = "photo;x1;y1;x2;y2;length_mm\n0042;0;0;60;80;1\xa0250,0 mm"
    (tmp_path / "table.csv").write_text(text, "utf-8")
    assert read(masks, tmp_path / "table.csv")["0042"][0] == 12.5


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("photo,mm_per_px\nwall,0.1", "row 2, could mean any of a/wall, b/wall"),
        ("photo,mm_per_px\n0042,0,1", "row 2, has more cells"),
        ("photo,mm_per_px,structure\n0042,0,08", "Write 0.08 if so"),
        ("photo,mm_per_px,structure\n0042,1,25", "row 2, has mm_per_px 1 and then 25"),
        ("photo,mm_per_px,structure,element\nb/wall,0.1,Mill\n0042,1,25,Mill", "row 3, has mm_per"),
        ("photo,mm_per_px,remarks\n0042,1,25 mm/px", "decimal comma"),
        ("photo,mm_per_px,\n0042,1,25", "decimal comma"),
        ("photo,marker_mm,limit\n0042,99,5", "Write 99.5 if so"),
        ("photo,marker_mm,structure\n0042,99,5", "Write 99.5 if so"),
        ("photo,distance_mm,element\nb/wall,400,deck\n0042,350,5", "Write 350.5 if so"),
        pytest.param(f"photo,mm_per_px\n0042,{'1' * 100_000}x", "plain number", id="long"),
        ("photo,mm_per_px\n0042,0.1\n42,0.2", "as row 2 is"),
        ("photo,mm_per_px\n0042,about 1", "plain number"),
        ("photo,mm_per_px\n0042,0 125", "plain number"),
        ("photo,mm_per_px\n0042,-1", "-1 mm per px"),
        ("photo;distance_mm\n0042;1,250", "thousands or for decimals"),
        ("photo,mm_per_px,marker_mm\n0042,0.1,100", "more than one way"),
        ("photo,element,mm_per_pix\n0042,deck,0.1", "Is it mm_per_px?"),
        ("photo,limit\n0042,eurocode-0.3", "Did you mean eurocode2-0.3?"),
        ("photo,x1,y1\n0042,1,2", "five numbers"),
        ("photo,mm_per_px\nroof,0.1", "names none of the photos"),
        ("photo,mm_per_px\n0042,#N/A", "plain number"),
        ("photo,element,GSD (mm/px)\n0042,deck,0.1", "Is it mm_per_px?"),
        ("photo,mm_per_px,allowable (mm)\n0042,0.1,0.3", "Is it limit?"),
        ("photo,mm_per_px,limit,allowable\n0042,0.1,,8", "has 8 under allowable"),
        ("photo,mm_per_px,Grenzwert\n0042,0.1,0.3", "may be a limit."),
        ("photo,mm_per_px,Grenzwert (mm)\n0042,0.1,1", "may be a limit."),
        ("photo,element,Wert\n0042,deck,0.3", "may be a scale or a limit."),
        ('photo,element\n0042,"deck\na/wall,pier', "quotation mark"),
        ("0042,0.1", "no row of headings"),
    ],
)
def test_a_doubtful_table_is_refused_with_its_row(content, message, masks, tmp_path):
    (tmp_path / "table.csv").write_text(content)
    with pytest.raises(crackbench.CrackbenchError, match=r"table\.csv") as error:
        read(masks, tmp_path / "table.csv", out=tmp_path / "survey")
    assert message in str(error.value) and not (tmp_path / "survey").exists()


@pytest.mark.parametrize(
    "content",
    [
        "photo,mm_per_px,structure\n0042,1.0,25",
        "photo,mm_per_px,structure\n0042,1, 25",
        'photo,mm_per_px,structure\n0042,1,"25"',
        "photo;mm_per_px;structure;element\n0042;1;25;km 1,25",
        "photo,mm_per_px,structure,limit\n0042,1,25,0.3",
        "photo,mm_per_px,structure\n0042,1,25\nb/wall,0.5,26",
        "photo,x1,y1,x2,y2,length_mm,structure\n0042,0,0,60,80,100,25",
    ],
)
def test_whole_numbers_side_by_side_are_read_where_they_plainly_are_two(content, masks, tmp_path):
    (tmp_path / "table.csv").write_text(content)
    assert read(masks, tmp_path / "table.csv")["0042"][:2] == (1, "25")


def test_a_bare_decimal_comma_is_refused_in_a_review_and_in_limits(tmp_path):
    path = tmp_path / "table.csv"
    path.write_text("photo,crack,x,y,gauge_mm,note\nwall,1,40,60,2,3 branches")
    assert read_cells([path])[1].value == (2, "")
    path.write_text("photo,crack,x,y,gauge_mm,note\nwall,1,40,60,1,5")
    with pytest.raises(crackbench.CrackbenchError, match="row 2, has gauge_mm 1 and then 5"):
        read_cells([path])
    path.write_text("name,limit_mm,source\njoint,1,5")
    with pytest.raises(crackbench.CrackbenchError, match="row 2, has limit_mm 1 and then 5"):
        read_limits(path)


def test_a_workbook_is_read_only_as_far_as_it_is_filled(tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "limits.xlsx"
    for row in (["name", "limit_mm"], ["tank", 0.1]):
        book.active.append(row)
    book.active.merge_cells("D1:D2")
    book.active["XFD1048576"].number_format = "0.00"
    book.save(path)
    assert read_limits(path) == {"tank": 0.1}
    book.active["XFD1048576"] = "stray"
    book.save(path)
    with pytest.raises(crackbench.CrackbenchError, match="as far as row 1048576"):
        read_limits(path)


def test_a_row_of_totals_is_no_limit_and_no_photo(masks, tmp_path):
    limits, table = tmp_path / "limits.csv", tmp_path / "table.csv"
    limits.write_text("name,limit_mm\ntank,0.1\ndeck,0.3\nTotal:,0.4\n")
    table.write_text("photo,limit\n0042,tank\nGrand total,0.1\n")
    assert read_limits(limits) == {"tank": 0.1, "deck": 0.3}
    assert not crackbench.measure(masks, masks=True, table=table, limit_table=limits).failures
    named = walls(tmp_path / "named", ["grand total", "0042"])
    photos = crackbench.measure(named, masks=True, table=table, limit_table=limits).photos
    assert [photo.limit.mm for photo in photos] == [0.1, 0.1]


def reviewed(folder, text):
    (folder / "review.csv").write_text(text, "utf-8")
    return [cell for cell in read_cells([folder / "review.csv"]) if cell.value]


@pytest.mark.parametrize(
    ("heading", "cell"),
    [("width_mm", "0.5"), ("Crack width", "8"), ("Breite", "<0.4"), ("Breite", "2 mm")],
)
def test_a_reading_under_another_heading_stops_the_survey(heading, cell, tmp_path):
    rows = f"\nwall,1,,hairline\nwall,2,,{cell}"
    with pytest.raises(crackbench.CrackbenchError, match=f"row 3, has {cell} under .* gauge_mm"):
        reviewed(tmp_path, f"photo,crack,gauge_mm,{heading}{rows}")
    assert not reviewed(tmp_path, f"photo,crack,gauge_mm,#{heading}{rows}")


def test_columns_that_are_no_sizes_are_only_named(masks, tmp_path, caplog):
    assert not reviewed(tmp_path, "photo,crack,gauge_mm,priority\nwall,1,,2")
    (tmp_path / "table.csv").write_text("photo,mm_per_px,altitude,span\n0042,0.1,12.5,2")
    assert read(masks, tmp_path / "table.csv")["0042"][0] == 0.1
    assert "not read: priority" in caplog.text and "not read: altitude, span" in caplog.text


@pytest.mark.parametrize(
    "total", ["Total,2,410,1,0.5", ",Total,410,1,0.5", "wall,Subtotal,410,,0.5"]
)
def test_a_row_of_totals_is_no_review(total, tmp_path):
    found = reviewed(tmp_path, f"photo,crack,length_px,reject,gauge_mm\nwall,1,205,,0.5\n{total}")
    assert [(cell.number, cell.value) for cell in found] == [(1, (0.5, ""))]


def test_summed_places_are_no_review_unless_a_photo_has_that_name(tmp_path):
    assert not reviewed(tmp_path, "photo,crack,x,y,gauge_mm\nTotal,3,728,270,1.7")
    cells = read_cells([tmp_path / "review.csv"], {"total": tmp_path / "total.jpg"})
    assert [cell.value for cell in cells if cell.value] == [(1.7, "")]


@pytest.mark.parametrize("state", ["hidden", "veryHidden"])
def test_a_hidden_sheet_is_skipped(state, masks, tmp_path):
    book = openpyxl.Workbook()
    (old := book.create_sheet("old")).sheet_state = state
    for sheet, scale in ((book.active, 0.1), (old, 0.05)):
        sheet.append(["photo", "mm_per_px"])
        sheet.append(["0042", scale])
    book.save(tmp_path / "table.xlsx")
    assert read(masks, tmp_path / "table.xlsx")["0042"][0] == 0.1


@pytest.mark.parametrize("cell", ["橋\u3000A", r"橋\u3000A", "橋 A"])
def test_a_name_with_a_wide_space_is_found_also_as_earlier_releases_spelt_it(cell, tmp_path):
    (path := tmp_path / "review.csv").write_text(f"photo,crack,reject\n{cell},1,x", "utf-8")
    masks = walls(tmp_path / "masks", ["橋\u3000A"])
    assert crackbench.measure(masks, masks=True, review=path).photos[0].rejected
