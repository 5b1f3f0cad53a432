"""The client's report of a reviewed survey: on paper, on a phone, and in its pictures."""

import io
import re
import unicodedata

import ezdxf
import numpy as np
import pytest
from PIL import Image
from pypdf import PdfReader
from scored_files import save
from surveyed_files import concrete, rows_of, stroke

import crackbench
from crackbench.inspection.outputs import close_ups

SHAPE = (900, 640)
LONG = "DJI_20260504103000_0042_north_elevation_bay_seven_above_the_bearing_shelf"
NOTE = "Damp all along, with rust at the bearing shelf. Inject before winter & <check> in spring."
REVIEW = f"""photo,x,y,reject,gauge_mm,note
many,200,860,,<0.4,"{NOTE}"
many,200,890,x,,a formwork joint
many,600,400,,6,behind the drain
{LONG},200,100,,,{"Unbroken" * 20}
"""


@pytest.fixture(scope="module")
def inventory(tmp_path_factory):
    """One photo has 21 cracks over the limit, a fine one, a joint and one that was missed."""
    root = tmp_path_factory.mktemp("report")
    rows = {20 + 40 * place: 11 for place in range(21)} | {860: 3, 890: 9}
    many = np.any([stroke(w, (60, y), (400, y), SHAPE) for y, w in rows.items()], axis=0)
    masks = {"many": many, LONG: stroke(3, (40, 100), (260, 100)), "dark": stroke(3)}
    for name, mask in masks.items():
        save(root / "photos" / f"{name}.png", concrete(mask) / (9 if name == "dark" else 1))
        save(root / "masks" / f"{name}.png", mask)
    (root / "photos" / "flight.mp4").touch()
    (root / "t.csv").write_text("photo,structure,element\nmany,Mill Lane,Pier 2\ndark,,Deck\n")
    (root / "r.csv").write_text(REVIEW)
    options = dict(masks_from=root / "masks", table=root / "t.csv", review=root / "r.csv")
    options |= dict(project="Mill Lane <Bridge>", inspector="Structures team", date="4 May 2026")
    options |= dict(mm_per_px=0.05, limits=0.3, width_classes=np.arange(1, 13) / 10)
    crackbench.measure(root / "photos", out=root / "survey", **options)
    return crackbench.measure(root / "survey")


@pytest.fixture
def page(browser, inventory):
    page = browser.new_page()
    page.goto((inventory.folder.resolve() / "report.html").as_uri())
    yield page
    page.close()


def photo_of(inventory, name):
    return next(photo for photo in inventory.photos if photo.name == name)


def squeezed(text):
    return "".join(unicodedata.normalize("NFKC", text).split())


OUTSIDE = """[...document.body.querySelectorAll("*")].filter((each) => {
    const box = each.getBoundingClientRect();
    return box.width && (box.left < 0 || box.right > innerWidth + 0.5);
}).map((each) => each.outerHTML.slice(0, 80))"""


@pytest.mark.parametrize(("paper", "width_mm"), [("A4", 210), ("Letter", 215.9)])
def test_every_cell_is_printed(paper, width_mm, page):
    pdf = PdfReader(io.BytesIO(page.pdf(format=paper)))
    printed = squeezed("".join(each.extract_text() for each in pdf.pages))
    page.emulate_media(media="print")
    cells = page.locator("td, th, dd, li, h1, h2, figcaption").all_inner_texts()
    assert len(cells) > 300 and not [cell for cell in cells if squeezed(cell) not in printed]
    for text in ("Mill Lane <Bridge>", "Structures team", "4 May 2026", "Signature", NOTE):
        assert squeezed(text) in printed
    # Chromium shrinks a page that is too wide, where other browsers cut it off.
    page.set_viewport_size({"width": int((width_mm - 30) / 25.4 * 96), "height": 900})
    assert not page.evaluate(OUTSIDE)


def test_it_is_whole_and_legible_on_a_phone(page):
    page.set_viewport_size({"width": 390, "height": 800})
    assert not page.evaluate(OUTSIDE)
    sizes = page.locator("body *").evaluate_all(
        "(all) => all.map((each) => parseFloat(getComputedStyle(each).fontSize))"
    )
    assert min(sizes) >= 11
    assert page.evaluate("[...document.images].every((image) => image.naturalWidth)")


def test_all_that_are_over_or_annotated_have_a_row_a_label_and_a_close_up(page):
    sheet = page.locator("section", has=page.locator("h2", has_text="many"))
    numbers = sheet.locator("td.number").all_inner_texts()
    assert len(set(numbers)) == 23 and sheet.locator(".whole b").all_inner_texts() == numbers
    assert sheet.locator(".pair img").count() == 2 * 23
    assert "a formwork joint" in sheet.inner_text() and "<0.4 mm" in sheet.inner_text()


def test_a_missed_crack_with_a_reading_is_a_crack_like_any_other(page, inventory):
    assert page.locator(".tiles b").all_inner_texts()[:2] == ["6 mm", "22"]
    (row,) = [row for row in rows_of(inventory.folder / "cracks.csv") if row["gauge_mm"] == "6"]
    assert (row["verdict"], row["x"], row["y"], row["judged_width"]) == (
        "over",
        "600",
        "400",
        "6.0",
    )
    drawing = ezdxf.readfile(inventory.folder / "drawings" / "many.dxf").modelspace()
    assert "6.00 mm" in [text.dxf.text for text in drawing.query("TEXT[layer=='OVER']")]


def test_it_says_what_was_not_assessed_and_gives_no_instructions(page, inventory):
    gaps = page.locator("h2:text('Not assessed') + table").inner_text()
    assert re.search(r"flight.mp4.*video.*\s+dark.*too dark", gaps)
    assert "Take the photo again." in photo_of(inventory, "dark").notes
    assert not re.search(r"again|command|review\.csv| --\w", page.inner_text("body"))


def test_the_outline_lies_at_the_cracks_edges_and_leaves_it_in_view(inventory):
    view = close_ups(photo_of(inventory, "many"))[5]
    clean, marked = (
        np.asarray(Image.open(inventory.folder / "pictures" / "many.report" / name), int)
        for name in view.files
    )
    zoom, column = len(clean) / view.height, clean.shape[1] // 2
    assert zoom >= 1
    changed = np.flatnonzero(np.abs(marked - clean)[:, column].max(axis=1) > 60)
    from_middle = np.abs((changed + 0.5) / zoom - 0.5 + view.top - view.finding.crack.y)
    assert len(changed) >= 4 and from_middle == pytest.approx(11 / 2 + 0.5, abs=1)
