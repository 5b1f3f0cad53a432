"""Each edit is made in Chromium, on a photo of its own. The server is then killed and restarted."""

import html
import json
import re
import signal

import ezdxf
import pytest
from playwright.sync_api import expect
from review_pages import VIEW, Tab, served
from reviewed_walls import MM_PER_PX, wall_survey

TAG = "<img src=x onerror=alert(1)>{{1+1}}`${2}`</script>"
LENGTHS = [95, 163, 165, 203, 529]
CORNERS = (50, 20), (550, 20), (550, 380), (50, 380)
# The tool's key, its clicks, its answers, and the cracks' lengths in px afterwards.
EDITS = {
    "reject": ("x", [(480, 232)], (), [95, 163, 203, 529]),
    "part": ("p", [(100, 141), (150, 139)], (), [51, 61, 95, 165, 203, 529]),
    "add": ("a", [(40, 302), (170, 327), (300, 358)], (), [95, 163, 165, 203, 267, 529]),
    "join": ("j", [(100, 140), (500, 140)], (), [95, 165, 523, 529]),
    "split": ("s", [(200, 62)], (), [95, 163, 164, 165, 203, 365]),
    "exclude": ("e", [(380, 200), (590, 200), (590, 260), (380, 260)], (), [95, 163, 203, 529]),
    "gauge": ("g", [(100, 141)], ["0,55"], LENGTHS),
    "note": ("t", [(100, 141)], [TAG], LENGTHS),
    "scale": ("c", [(50, 390), (550, 390)], ["50"], [2 * each for each in LENGTHS]),
    "corners": ("k", CORNERS, ["12.5", "9 mm"], [each / 2 for each in LENGTHS]),
}
NAMES = [*EDITS, "undo", "tabs", "reviewed", "{{7+7}} & more"]


@pytest.fixture(scope="module")
def survey(tmp_path_factory):
    return wall_survey(tmp_path_factory.mktemp("review"), NAMES)


@pytest.fixture(scope="module")
def killed(survey, browser):
    """Make the edits. Return the lengths that the page showed for each photo."""
    shown = {}
    with served(survey) as server:
        tab = Tab(browser, server.url)
        for name, (key, places, answers, _) in EDITS.items():
            tab.open(name)
            tab.use(key, *places, answers=answers, finish=key in "ae")
            tab.expect_edits(1)
            shown[name] = tab.page.locator(".side tbody tr:last-child td").nth(1).inner_text()
        tab.open("undo")
        tab.use("x", (480, 230), (450, 30), (100, 140))
        tab.expect_edits(3)
        for keys, left in (("Control+z", 2), ("Control+z", 1), ("Control+y", 2)):
            tab.page.keyboard.press(keys)
            tab.expect_edits(left)
        tab.page.locator(".edits li").last.get_by_text("Undo").click()
        tab.expect_edits(1)
        tab.open("reviewed")
        tab.page.keyboard.press("r")
        expect(tab.page.locator(".status")).to_contain_text("1 of 14 photos reviewed")
        tab.page.get_by_role("button", name="Project").click()
        tab.answer("Mill Lane <bridge>", "Asset team")
        expect(tab.page.locator(".question")).to_have_count(0)
        assert not tab.errors
        tab.page.close()
    assert not (survey / "report.html").exists() and not (survey / "drawings/add.dxf").exists()
    return shown


@pytest.fixture(scope="module")
def server(survey, killed):
    with served(survey) as server:
        yield server


@pytest.fixture(scope="module")
def tab(browser, server):
    tab = Tab(browser, server.url)
    expect(tab.page.locator(".status")).to_contain_text("The report is up to date")
    return tab


@pytest.fixture(scope="module")
def outputs(survey, tab):
    """Return each photo's inventory, drawing and part of the report, as the restart wrote them."""
    photos = json.loads((survey / "inventory.json").read_text("utf-8"))["photos"]
    parts = re.split(r'<section[^>]* id="photo\d+"', (survey / "report.html").read_text("utf-8"))
    return {
        photo["name"]: (photo, ezdxf.readfile(survey / f"drawings/{photo['name']}.dxf"), part)
        for photo, part in zip(photos, parts[1:], strict=True)
    }


def drawn_lengths(drawing):
    lengths = {}
    for line in drawing.query("LWPOLYLINE[layer ? 'WIDTH.*']"):
        points = list(line.vertices_in_wcs())
        number = line.get_xdata("CRACKBENCH")[0].value
        lengths[number] = lengths.get(number, 0) + sum(
            map(type(points[0]).distance, points, points[1:])
        )
    return sorted(lengths.values())


def drawn_notes(drawing):
    return [text.plain_text() for text in drawing.query("TEXT[layer=='NOTES']")]


@pytest.mark.parametrize("name", [*EDITS, "undo"])
def test_an_edit_reaches_the_inventory_the_drawing_and_the_report(name, outputs, killed):
    photo, drawing, report = outputs[name]
    lengths_px = EDITS[name][3] if name in EDITS else LENGTHS[1:]
    expected = pytest.approx([MM_PER_PX * each for each in lengths_px], abs=3 * MM_PER_PX)
    assert sorted(crack["length"] for crack in photo["cracks"]) == expected
    assert drawn_lengths(drawing) == expected
    assert sorted(map(float, re.findall(r'"Length"[^>]*>([\d.]+) mm', report))) == expected
    assert name == "undo" or killed[name] == f"{photo['totals']['length'] / 1000:.3f} m"


def test_an_added_crack_has_its_width_and_says_that_it_was_added(outputs):
    photo, _, report = outputs["add"]
    (added,) = (crack for crack in photo["cracks"] if crack["added"])
    assert added["mean_width"] == pytest.approx(4 * MM_PER_PX, abs=0.3 * MM_PER_PX)
    assert "drawn in review" in report and "partly" not in report


def test_an_excluded_region_is_drawn_and_is_no_surface(outputs):
    photo, drawing, report = outputs["exclude"]
    assert photo["totals"]["surface"] == pytest.approx(
        (240_000 - 210 * 60) * MM_PER_PX**2, rel=0.005
    )
    assert len(drawing.query("LWPOLYLINE[layer=='EXCLUDED']")) == 1
    assert "Excluded in review" in report


def test_a_reading_decides_its_crack(outputs):
    photo, drawing, report = outputs["gauge"]
    assert [(c["gauge_mm"], c["verdict"]) for c in photo["cracks"] if c["gauge_mm"]] == [
        (0.55, "over")
    ]
    assert drawn_notes(drawing) == ["0.55 mm by gauge"] and "0.55 mm" in report


def test_a_note_stays_text(outputs, tab):
    photo, drawing, report = outputs["note"]
    assert [crack["note"] for crack in photo["cracks"] if crack["note"]] == [TAG]
    assert drawn_notes(drawing) == [TAG]
    assert TAG not in report and TAG in html.unescape(report)
    tab.open("note")
    expect(tab.page.locator(".cracks")).to_contain_text(TAG)
    tab.open(NAMES[-1])
    assert not tab.page.locator(".side img").count()


def test_a_reviewed_photo_says_so_and_becomes_a_training_set(outputs, tab, survey):
    assert [name for name, (photo, *_) in outputs.items() if photo["reviewed"]] == ["reviewed"]
    _, drawing, report = outputs["reviewed"]
    assert drawn_notes(drawing) == ["Reviewed"] and "· reviewed" in report
    tab.page.get_by_role("button", name="Training set").click()
    expect(tab.page.locator(".question")).to_contain_text("crackbench run --from")
    tab.page.get_by_role("button", name="Close").click()
    written = sorted(path.parts[-2:] for path in survey.glob("training/set-1/*/*"))
    assert written == [("images", "reviewed.png"), ("masks", "reviewed.png")]


def test_the_report_opens_with_its_project_and_inspector(tab):
    with tab.page.expect_popup() as opened:
        tab.page.get_by_role("link", name="Report").click()
    expect(opened.value.locator("h1")).to_contain_text("Mill Lane <bridge>")
    expect(opened.value.locator("body")).to_contain_text("Asset team")
    opened.value.wait_for_function("document.images[0].naturalWidth")
    opened.value.close()


def test_a_wrong_answer_or_click_is_refused_and_saves_nothing(outputs, tab):
    tab.open(NAMES[-1])
    tab.use("x", (300, 250))
    expect(tab.page.get_by_text("There is no crack there")).to_be_visible()
    tab.use("c", (50, 390), (550, 390), answers=["1,250"])
    expect(tab.page.locator(".fault")).to_contain_text("may be read in two ways")
    tab.answer("9999999")
    expect(tab.page.locator(".fault")).to_contain_text("Check its figures")
    tab.page.get_by_role("button", name="Cancel").click()
    tab.expect_edits(0)


def test_a_split_that_parts_nothing_says_so(outputs, tab):
    tab.open("reviewed")
    tab.use("a", (60, 140), (60, 60), finish=True)
    tab.use("a", (180, 140), (180, 60), finish=True)
    tab.use("s", (120, 60))
    expect(tab.page.get_by_text("It is still one crack")).to_be_visible()


def test_the_photo_zooms_to_its_pixels_and_its_outline_comes_off(tab):
    tab.open("tabs")
    pen = f"{VIEW}.canvas.getContext('2d')"
    inked = f"{pen}.getImageData(0, 0, 2000, 2000).data.some(Boolean)"
    tab.page.wait_for_function(inked)
    tab.page.keyboard.press("o")
    tab.page.wait_for_function(f"!{inked}")
    tab.page.keyboard.press("o")
    tab.page.mouse.move(*tab.on_screen(100, 140))
    while not tab.page.locator(".photo-view output").inner_text().startswith("3200%"):
        tab.page.mouse.wheel(0, -1000)
    expect(tab.page.locator(".leaflet-tile-loaded").first).to_have_css(
        "image-rendering", "pixelated"
    )
    tab.page.keyboard.press("f")


def test_a_click_on_an_edit_shows_its_place(tab):
    tab.open("gauge")
    tab.page.locator(".edits .pick").click()
    tab.page.wait_for_function(f"{VIEW}.map.distance({VIEW}.map.getCenter(), [140, 100]) < 2")


def test_a_second_narrow_tab_shares_the_edits(outputs, tab, browser, server):
    other = Tab(browser, server.url, 390, 800)
    assert other.page.evaluate("document.documentElement.scrollWidth") <= 390
    for each, place in ((other, (480, 230)), (tab, (100, 140))):
        each.open("tabs")
        each.page.evaluate("scrollTo(0, 0)")
        each.use("x", place)
    other.expect_edits(2)
    tab.expect_edits(2)
    other.page.close()


def test_the_page_asks_nothing_of_any_other_server(tab, server):
    assert not [url for url in tab.requests if not url.startswith((server.url, "data:"))]
    assert any("/tiles/" in url for url in tab.requests) and not tab.errors


def test_ctrl_c_writes_the_outputs(outputs, tab, server, survey):
    tab.open(NAMES[-1])
    tab.use("x", (480, 230))
    tab.expect_edits(1)
    server.send_signal(signal.SIGINT)
    assert server.wait(timeout=120) == 0
    assert len(drawn_lengths(ezdxf.readfile(survey / f"drawings/{NAMES[-1]}.dxf"))) == 4
