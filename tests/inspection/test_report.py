"""The client's report of a reviewed survey: as a PDF, on a phone, and in its pictures."""

import io
import re
import unicodedata

import numpy as np
import pytest
from msgspec.structs import replace
from PIL import Image
from pypdf import PdfReader
from scored_files import save
from surveyed_files import concrete, stroke

import crackbench
from crackbench.inspection.outputs import draw, inventory_text, pictures, report, summary_files
from crackbench.inspection.records import Annotation
from crackbench.io.photo_files import DecodedPhoto

SHAPE = (900, 640)
LONG = "DJI_20260504103000_0042_north_elevation_bay_seven_above_the_bearing_shelf"
NOTE = "Damp all along, with rust at the bearing shelf. Inject before winter & <check> in spring."
PROJECT = '#panic("x") *Mill* <Lane> $Bridge$ ]]>'
REVIEW = f"""photo,x,y,reject,gauge_mm,note
many,200,860,,<0.4,"{NOTE}"
many,200,890,x,,a formwork joint
many,600,400,,6,behind the drain
{LONG},200,100,,,{"Unbroken" * 20}
"""
OUTSIDE = """[...document.body.querySelectorAll("*")].filter((each) => {
    const box = each.getBoundingClientRect();
    return box.width && (box.left < 0 || box.right > innerWidth + 0.5);
}).map((each) => each.outerHTML.slice(0, 80))"""


@pytest.fixture(scope="module")
def survey(tmp_path_factory):
    """One photo has 21 cracks over the limit, a fine one, a joint, a speck and a missed crack."""
    root = tmp_path_factory.mktemp("report")
    rows = {20 + 40 * place: 11 for place in range(21)} | {860: 3, 890: 9}
    many = np.any([stroke(w, (60, y), (400, y), SHAPE) for y, w in rows.items()], axis=0)
    many |= stroke(9, (520, 700), (534, 700), SHAPE)
    masks = {"many": many, LONG: stroke(3, (40, 100), (260, 100)), "dark": stroke(3)}
    for name, mask in masks.items():
        save(root / "photos" / f"{name}.png", concrete(mask) / (9 if name == "dark" else 1))
        save(root / "masks" / f"{name}.png", mask)
    (root / "photos" / "flight.mp4").touch()
    (root / "t.csv").write_text("photo,structure,element\nmany,Mill Lane,Pier 2\ndark,,Deck\n")
    (root / "r.csv").write_text(REVIEW)
    Image.new("RGB", (90, 30), "navy").save(root / "logo.png")
    options = dict(masks_from=root / "masks", table=root / "t.csv", review=root / "r.csv")
    options |= dict(project=PROJECT, inspector="Structures team", date="4 May 2026")
    options |= dict(firm="Øst & Söhne", logo=root / "logo.png")
    options |= dict(mm_per_px=0.05, limits=0.3, width_classes=np.arange(1, 13) / 10)
    return crackbench.measure(root / "photos", out=root / "survey", **options)


@pytest.fixture(scope="module")
def pages(survey):
    return [page.extract_text() for page in PdfReader(survey.folder / "report.pdf").pages]


@pytest.fixture
def page(browser, survey):
    page = browser.new_page()
    page.set_content((survey.folder / "report.html").read_text("utf-8"))  # away from its folder
    yield page
    page.close()


def photo_of(survey, name):
    return next(photo for photo in survey.photos if photo.name == name)


def drawn(survey, photo):
    path = survey.folder.parent / "photos" / f"{photo.name}.png"
    return draw(photo, DecodedPhoto(Image.open(path), path, None))


def pixels(file):
    return np.asarray(Image.open(io.BytesIO(file)), int)


def reports(survey, files):
    made = summary_files(survey, lambda _: files, None)
    made = {name: b"".join(parts) for name, parts in made}
    pdf = PdfReader(io.BytesIO(made["report.pdf"]))
    return made["report.html"].decode(), "".join(page.extract_text() for page in pdf.pages)


def squeezed(text):
    return "".join(unicodedata.normalize("NFKC", text).split())


def test_the_pdf_holds_all_that_the_page_does_and_a_users_text_as_typed(page, pages):
    printed = squeezed("".join(pages))
    cells = page.locator("td, th, p, small, h1, h2, figcaption").all_inner_texts()
    assert len(cells) > 300 and not [cell for cell in cells if squeezed(cell) not in printed]
    for text in (PROJECT, "Øst & Söhne", "Structures team", "4 May 2026", "Signature", NOTE):
        assert squeezed(text) in printed


def test_every_page_is_a4_and_names_the_project_its_photo_and_its_number(survey, pages):
    box = PdfReader(survey.folder / "report.pdf").pages[0].mediabox
    assert (box.width / 72 * 25.4, box.height / 72 * 25.4) == pytest.approx((210, 297), abs=0.1)
    assert len(pages) <= 2 + len(survey.photos) + 2  # "many" needs three pages
    for number, text in enumerate(map(squeezed, pages), 1):
        assert f"Page{number}of{len(pages)}" in text and squeezed(PROJECT) in text
        assert number < 3 or any(f"{p.id}:{p.name}" in text[:200] for p in survey.photos)


def test_the_summary_gives_the_page_of_each_photos_sheet(survey, pages):
    dark = photo_of(survey, "dark")
    number = re.search(r"too dark\.\s+(\d+)", "".join(pages[:2]))[1]
    assert f"{dark.id}:darknotassessable" in squeezed(pages[int(number) - 1])


def test_the_page_needs_no_other_file(page):
    links = page.locator("[href], [src]").evaluate_all(
        "(all) => all.map((each) => each.getAttribute('href') ?? each.getAttribute('src'))"
    )
    assert all(link.startswith("data:") or page.locator(link).count() == 1 for link in links)
    assert page.evaluate("[...document.images].every((image) => image.naturalWidth)")
    assert page.locator("header img").evaluate("(logo) => logo.naturalWidth") == 90


def test_it_is_whole_and_legible_on_a_phone_and_fits_the_paper(page):
    page.set_viewport_size({"width": 390, "height": 800})
    assert not page.evaluate(OUTSIDE)
    sizes = page.locator("body *").evaluate_all(
        "(all) => all.map((each) => parseFloat(getComputedStyle(each).fontSize))"
    )
    assert min(sizes) >= 11
    page.emulate_media(media="print")
    page.set_viewport_size({"width": int(180 / 25.4 * 96), "height": 900})
    assert not page.evaluate(OUTSIDE)


def test_all_that_are_over_or_annotated_have_a_row_and_a_close_up_but_no_speck_has(page):
    sheet = page.locator("section", has=page.locator("h2", has_text="many"))
    ids = sheet.locator("[data-heading=Crack]").all_inner_texts()
    captions = sheet.locator(".close-ups figcaption").all_inner_texts()
    assert len(set(ids)) == 23 and [caption.split(":")[0] for caption in captions] == ids
    assert "a formwork joint" in sheet.inner_text() and "<0.4 mm" in sheet.inner_text()


def test_the_summary_counts_no_speck_as_over_and_says_what_was_reviewed(page):
    assert page.locator(".tiles b").all_inner_texts()[:2] == ["6 mm", "22"]
    text = page.inner_text("body")
    assert "none of 3 photos" in text
    assert re.search("1 crack rejected.* 2 cracks read with a gauge", text)


def test_the_report_and_the_terminal_count_the_cracks_that_the_inventory_does(survey, pages):
    printed, many = squeezed("".join(pages)), photo_of(survey, "many")
    assert many.totals["cracks"] == 24 and "24 (1 speck)" in inventory_text(survey)
    assert "24cracks(1speck)" in printed and f"{survey.totals['cracks']}cracks(1speck)" in printed


def test_no_number_is_parted_from_its_unit(pages):
    assert not re.search(r"\d *\n *mm\b", "".join(pages))


def test_a_crack_that_is_known_only_by_a_gauge_has_no_length(survey):
    many = photo_of(survey, "many")
    photo = replace(many, cracks=[crack for crack in many.cracks if crack.only_gauged])
    alone = replace(survey, photos=[photo], elements=[], not_measured_because={})
    sheet = reports(alone, drawn(survey, photo))[0].partition("<section")[2]
    assert "6 mm" in sheet and not re.search(r"\d m\b", sheet)


def test_a_photo_without_a_crack_says_so_once_and_its_element_links_to_it(command, tmp_path):
    for name in ("bare", "named"):
        save(tmp_path / f"photos/{name}.png", concrete(np.zeros((200, 300), bool)) + len(name))
    (tmp_path / "t.csv").write_text("photo,element\nnamed,Deck\n")
    command("photos --table t.csv --mm-per-px 0.05 --limits 0.3 --out out")
    html = (tmp_path / "out/report.html").read_text("utf-8")
    assert html.count("No crack was found") == 2 and "walls" not in html
    assert re.search(r'Other photos.*href="#photo-A"', html)


def test_no_column_is_empty(page):
    empty = page.locator("table").evaluate_all(
        """(all) => all.flatMap((table) => [...table.rows[0].cells].filter((_, x) =>
            [...table.tBodies[0].rows].every((row) => !row.cells[x]?.innerText.trim())))"""
    )
    assert not empty


def test_it_says_what_was_not_assessed_and_gives_no_instructions(page, survey):
    gaps = page.locator("h2:text('Not assessed') + p + table").inner_text()
    assert re.search(r"flight.mp4.*video.*dark.*too dark", gaps, re.S)
    assert photo_of(survey, "dark").advice
    text = page.inner_text("body")
    assert not re.search(r"again|command|review\.csv| --\w", text)
    assert str(survey.folder.parent) not in text


def test_a_large_survey_has_sheets_for_its_most_severe_photos(survey, monkeypatch):
    monkeypatch.setattr(report, "MAX_SHEETS", 1)
    html, text = reports(survey, drawn(survey, photo_of(survey, "many")))
    assert re.findall('<section id="photo-(.)"', html) == [photo_of(survey, "many").id]
    assert squeezed("Only the 1 most severe of the 3 photos") in squeezed(text)


def test_control_characters_and_other_scripts_do_not_stop_it(survey):
    photo = replace(photo_of(survey, "dark"), engineer_notes=[Annotation(9, 9, "a\0b\udcff 裂缝")])
    alone = replace(survey, photos=[photo], elements=[], not_measured_because={}, firm="\x1b[31m")
    for text in reports(alone, drawn(survey, photo)):
        assert r"a\x00b\udcff" in text and r"\x1b[31m" in text


def test_a_close_ups_outline_keeps_clear_of_the_crack(survey):
    photo = photo_of(survey, "many")
    crack = next(crack for crack in photo.cracks if round(crack.judged_at.y) == 420)
    view = pixels(drawn(survey, photo)[crack.id])
    zoom, middle = view.shape[1] / 160, len(view) / 2
    column = view[:, view.shape[1] // 2 + (-70 if crack.judged_at.x > 230 else 70)]
    coloured = np.flatnonzero(np.ptp(column, axis=1) > 60)
    gaps = np.abs(coloured + 0.5 - middle - zoom / 2) - zoom * 11 / 2
    assert gaps == pytest.approx(pictures.GAP_PX + 1, abs=3.5) and gaps.min() > 2 * zoom
    assert len(coloured) >= 2 and column[int(middle)].max() < 50


@pytest.mark.parametrize(("reading", "width_px"), [(0.25, 13), (0.5, 5)])
def test_a_close_up_shows_a_reading_unless_the_crack_is_over_only_elsewhere(
    reading, width_px, tmp_path
):
    shape = (200, 700)
    mask = stroke(13, (40, 100), (300, 100), shape) | stroke(5, (300, 100), (660, 100), shape)
    save(path := tmp_path / "wall.png", mask)
    (review := tmp_path / "r.csv").write_text(f"photo,x,y,gauge_mm\nwall,550,100,{reading}\n")
    (photo,) = crackbench.measure(
        path, masks=True, mm_per_px=0.05, limits=0.3, review=review
    ).photos
    view = pixels(draw(photo, DecodedPhoto(Image.open(path), path, None))["A1"])
    coloured = np.flatnonzero(np.ptp(view[:, view.shape[1] // 2], axis=1) > 60)
    between = np.ptp(coloured) - 2 * pictures.GAP_PX
    assert between * 160 / view.shape[1] == pytest.approx(width_px + 1, abs=2)


@pytest.mark.parametrize(("reading", "word"), [(0.2, "less"), (0.9, "more")])
def test_a_reading_that_the_photo_contradicts_is_noted_without_a_second_interval(
    reading, word, tmp_path
):
    save(path := tmp_path / "wall.png", stroke(9, (40, 100), (260, 100)))
    (review := tmp_path / "r.csv").write_text(f"photo,x,y,gauge_mm\nwall,150,100,{reading}\n")
    options = dict(masks=True, mm_per_px=0.05, limits=0.3, review=review)
    (photo,) = crackbench.measure(path, **options).photos
    (note,) = photo.notes
    assert f"is {word} than the photo shows" in note and note.count(" mm") == 1
    assert photo.cracks[0].width_interval[1] >= max(reading, 0.45) and photo.verdict == "over"


def test_no_label_covers_the_worst_crack_and_what_was_not_assessed_is_hatched(tmp_path, survey):
    shape = (600, 1200)
    specks = [stroke(9, (x, 322), (x + 14, 322), shape) for x in range(300, 900, 60)]
    mask = np.any([stroke(15, (40, 300), (1160, 300), shape), *specks], axis=0)
    save(tmp_path / "wall.png", mask)
    options = dict(masks=True, mm_per_px=0.05, limits=0.3, out=tmp_path / "out")
    (photo,) = crackbench.measure(tmp_path / "wall.png", **options).photos
    along = pixels((tmp_path / "out/pictures/wall.jpg").read_bytes())[300, 60:1140]
    changed = np.abs(along - np.median(along, axis=0)).max(axis=1) > 40
    assert len(photo.cracks) == 11 and changed.sum() < 40  # leaders may cross it
    dark = pixels((survey.folder / "pictures/dark.jpg").read_bytes())[400:700]
    assert 0.02 < (dark[..., 2] > 120).mean() < 0.3
