import io

import numpy as np
import pytest
from PIL import Image, ImageColor
from scipy import ndimage
from scored_files import save
from stored_runs import add_set, store_run

import crackbench
from crackbench.report.overlays import FOUND, INVENTED, MISSED

SHAPE, MIDDLE = (600, 1600), 300
NAME = "</script><img src=x onerror=alert(1)>"
PAGES = ("board.html", "report/index.html")


def line(top, width):
    mask = np.zeros(SHAPE, bool)
    mask[top : top + width, 100:-100] = True
    return mask


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Photos with stripes of one pixel. On its worst, each model is too low and too wide."""
    root = tmp_path_factory.mktemp("pages")
    for place, name in enumerate(("north", "south")):
        label, wrong = line(MIDDLE, 3 + place), line(MIDDLE + 1, 4 + place)
        photo = np.where(label, 0.1, 0.5 + 0.1 * place + 0.3 * (np.arange(SHAPE[1]) % 2))
        save(root / "walls" / "test_img" / f"{name}.png", photo)
        save(root / "walls" / "test_lab" / f"{name}.png", label)
        for model in (0, 1):
            save(root / f"m{model}" / f"{name}.png", wrong if model == place else label)
    for model, name in enumerate((NAME, "better")):
        outputs = dict(name=name, runs=root / "runs", report=root / "report")
        crackbench.score(root / f"m{model}", root / "walls", **outputs)
    crackbench.leaderboard(root / "runs", by="dice", html=root / "board.html")
    return root


@pytest.fixture(scope="module")
def two_sets(tmp_path_factory):
    """Four models, whose order on the decks is the reverse of that on the walls."""
    root = tmp_path_factory.mktemp("sets")
    for name, walls, decks in (("a", 4, 30), ("b", 6, 12), ("c", 8, 8), ("d", 10, 6)):
        run = store_run(root / "runs", name, [walls] * 2, pretrained=True)
        add_set(run, [decks] * 2, "decks", top=40)
    crackbench.leaderboard(root / "runs", by="ecwi", html=root / "board.html")
    return root / "board.html"


@pytest.fixture
def visit(browser, folder):
    page, errors = browser.new_page(), []
    page.on("pageerror", errors.append)
    page.on("dialog", errors.append)

    def go(name, width=1400):
        page.set_viewport_size({"width": width, "height": 800})
        page.goto((folder / name).as_uri())
        return page

    yield go
    page.close()
    assert not errors


def pane(page, place=0):
    page.evaluate("Promise.all([...document.images].map((image) => image.decode()))")
    shot = page.locator(".pane").nth(place).screenshot()
    return np.asarray(Image.open(io.BytesIO(shot)).convert("RGB"), int)


def heights(pixels):
    """Return the height of the missed, found and invented crack in a pane's middle column."""
    column = pixels[:, pixels.shape[1] // 2]
    return [(column == ImageColor.getrgb(c)).all(axis=1).sum() for c in (MISSED, FOUND, INVENTED)]


@pytest.mark.parametrize("name", PAGES)
@pytest.mark.parametrize("width", [1600, 390])
def test_a_page_loads_all_its_pictures_and_fits_the_screen(visit, name, width):
    page = visit(name, width)
    assert page.locator(".frame").count() == 2
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    page.locator(".frame").first.click()
    assert pane(page).shape[0] > 200
    assert page.get_by_role("button", name="Close").bounding_box()["x"] < width - 40


@pytest.mark.parametrize("name", PAGES)
def test_the_viewer_zooms_to_single_pixels_of_the_overlay_and_the_photo(visit, name):
    page = visit(name)
    page.locator(".frame").first.click()
    page.get_by_role("button", name="Full size").click()
    for _ in range(3):
        page.keyboard.press("+")
    assert heights(pane(page)) == pytest.approx([8, 24, 16], abs=1)
    photo = pane(page, 1)[20, 9:-9, 0]
    assert np.abs(photo[8:] - photo[:-8]).min() > 40  # the stripes, which any shrinking would blur
    page.get_by_label("Overlay").fill("0")
    assert heights(pane(page)) == [0, 0, 0]
    page.keyboard.press("Escape")
    assert not page.locator("#viewer").is_visible()


def test_the_wheel_zooms_about_the_pointer_and_a_drag_moves_every_pane(visit):
    page = visit("board.html")
    page.locator(".frame").first.click()
    sheets = page.locator(".sheet")
    before = sheets.first.bounding_box()
    x, y = round(before["x"] + 200), round(before["y"] + 100)
    page.mouse.move(x, y)
    page.mouse.wheel(0, -300)
    page.wait_for_function("() => view.zoom > 0.6")
    zoomed = [sheet.bounding_box() for sheet in sheets.all()]
    assert x - zoomed[0]["x"] == pytest.approx(2 * (x - before["x"]), abs=1)
    page.mouse.down()
    page.mouse.move(x - 50, y + 20)
    for sheet, was in zip(sheets.all(), zoomed, strict=True):
        now = sheet.bounding_box()
        assert (now["x"] - was["x"], now["y"] - was["y"]) == pytest.approx((-50, 20), abs=1)


def test_any_model_s_worst_is_shown_with_the_others_beside_it(visit):
    page = visit("board.html")
    first = page.locator(".tiles figcaption").first
    assert first.inner_text().split() == ["1.", "south", "0.6667"]
    page.get_by_label("Model").select_option(index=1)
    assert first.inner_text().split() == ["1.", "north", "0.5714"]
    page.locator(".frame").first.click()
    page.get_by_role("checkbox", name="better").check()
    page.keyboard.press("ArrowRight")
    captions = page.locator(".panes figcaption").all_text_contents()
    assert captions == [f"{NAME}1.0000", "photo", "better0.6667"]


def test_a_heading_sorts_the_table_best_first_and_then_the_other_way(visit):
    page = visit("board.html")
    for order in (["better", NAME], [NAME, "better"]):
        page.get_by_role("button", name="dice").click()
        assert page.locator("td.name").all_text_contents() == order


def column(table, place):
    return table.locator(f"td:nth-child({place})").all_text_contents()


def test_the_table_across_sets_sorts_by_number(visit, two_sets):
    table = visit(two_sets).locator("#view1 table")
    for heading, order in (("walls", "abcd"), ("decks", "dcba"), ("decks", "abcd")):
        table.get_by_role("button", name=heading).click()
        assert column(table, 2) == list(order)


def test_the_score_report_has_a_table_by_image_that_sorts(visit):
    table = visit("report/index.html").locator(".sortable")
    assert column(table, 1) == ["south", "north"] and column(table, 6) == ["0.6667", "1.0000"]
    table.get_by_role("button", name="crack_error").click()
    assert column(table, 1) == ["north", "south"]


def test_a_model_keeps_its_tick_and_its_colour_on_the_next_set(visit, two_sets):
    page, colours = visit(two_sets), []
    for board in ("#board1", "#board2"):
        page.locator(f"{board} .frame").first.click()
        if not colours:
            page.get_by_role("checkbox", name="b", exact=True).check()
        assert page.locator(".panes figcaption span").all_text_contents()[1:] == ["b"]
        page.keyboard.press("Escape")
        rows = page.locator(f"{board} .ranking tbody tr").all()
        colours.append(
            {
                r.locator(".name").inner_text(): r.locator(".badge").get_attribute("style")
                for r in rows
            }
        )
    assert colours[0] == colours[1] and len(set(colours[0].values())) == 4


@pytest.mark.parametrize("width", [1400, 390])
def test_five_panes_each_show_the_whole_image(visit, two_sets, width):
    page = visit(two_sets, width)
    page.locator(".frame").first.click()
    for box in page.get_by_role("checkbox").all():
        box.check()
    assert page.locator(".pane").count() == 5
    for each in page.locator(".pane").all():
        room, sheet = each.bounding_box(), each.locator(".sheet").bounding_box()
        filled = max(sheet[side] / room[side] for side in ("width", "height"))
        assert filled == pytest.approx(1, abs=0.02) and sheet["width"] > 150


def test_adding_a_pane_keeps_a_zoom_that_was_chosen(visit):
    page = visit("board.html")
    page.locator(".frame").first.click()
    page.get_by_role("button", name="Full size").click()
    page.get_by_role("checkbox", name="label").check()
    assert page.locator("output").inner_text() == "100%"


@pytest.mark.parametrize("side", [600, 2000])
def test_a_shrunk_hairline_is_unbroken(visit, tmp_path, side):
    label, x = np.zeros((side, side), bool), np.arange(side)
    label[side // 3 + x // 7, x] = True
    crackbench.score(np.zeros_like(label), label, report=tmp_path / "report")
    page = visit(tmp_path / "report" / "index.html", 260)
    page.locator(".frame").first.click()
    missed = (pane(page) == ImageColor.getrgb(MISSED)).all(axis=2)
    assert ndimage.label(missed, np.ones((3, 3)))[1] == 1 and missed.any(axis=0).mean() > 0.95


@pytest.mark.parametrize("name", PAGES)
def test_back_closes_the_viewer_and_closing_it_leaves_no_step_to_go_back(visit, name):
    page = visit(name)
    address = page.url
    page.locator(".frame").first.click()
    page.keyboard.press("ArrowRight")
    page.go_back()
    page.locator("#viewer").wait_for(state="hidden")
    assert page.url == address
    page.locator(".frame").first.click()
    page.keyboard.press("Escape")
    page.wait_for_function("() => !history.state")
    page.go_back()
    assert page.url == "about:blank"
