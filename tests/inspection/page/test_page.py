"""Each edit is made in Chromium, on a photo of its own. The server is then killed and restarted."""

import html
import json
import re
import signal
import time

import ezdxf
import pytest
from review_pages import VIEW, Tab, served
from reviewed_walls import MM_PER_PX, wall_survey

TAG = "<img src=x onerror=alert(1)>{{1+1}}`${2}`</script> 幅\u3000広 می\u200cشود 5\u00a0mm"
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
# What the list of edits then says.
ROWS = {
    "reject": r"Rejected [A-Z]\d8.\d mm long$",
    "part": r"Rejected [A-Z]72.\d mm long, next to [A-Z]\d and [A-Z]6",
    "add": r"Added [A-Z]613 mm drawn",
    "join": r"Joined into [A-Z]\dacross (7.[6-9]|8.[0-3]) mm",
    "split": r"Split [A-Z]\d and [A-Z]6",
    "exclude": r"Excluded a region",
    "gauge": r"Reading on [A-Z]\d0.55 mm",
    "note": r"Note on [A-Z]\d<img",
    "scale": r"Set the scale by 50 mm0.(1|099.) mm per px",
    "corners": r"Set the scale by 12.5 × 9 mm",
}
NAMES = [*EDITS, "reviewed", "{{7+7}} & more"]


@pytest.fixture(scope="module")
def survey(tmp_path_factory):
    return wall_survey(tmp_path_factory.mktemp("review"), NAMES)


@pytest.fixture(scope="module")
def killed(survey, browser):
    """Make the edits. Return each photo's length and edit, as the page showed them."""
    shown = {}
    with served(survey) as server:
        tab = Tab(browser, server.url)
        for name, (key, places, answers, _) in EDITS.items():
            tab.open(name)
            tab.use(key, *places, answers=answers, finish=key in "ae")
            tab.expect_edits(".")
            cells = ".side tbody tr:last-child td >> nth=1", ".edits .pick"
            shown[name] = [tab.page.locator(each).text_content() for each in cells]
        tab.open("reviewed")
        tab.press("r")
        tab.expect(".status").to_contain_text("1 of 12 photos reviewed")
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
    return Tab(browser, server.url)


@pytest.fixture(scope="module")
def outputs(survey, tab):
    """Return each photo's inventory and drawing, as the restart wrote them unasked."""
    for _ in range(3000):
        if (survey / "report.pdf").exists():
            break
        time.sleep(0.1)
    photos = json.loads((survey / "inventory.json").read_text("utf-8"))["photos"]
    return {p["name"]: (p, ezdxf.readfile(survey / f"drawings/{p['name']}.dxf")) for p in photos}


@pytest.fixture(scope="module")
def report(survey, outputs):
    return (survey / "report.html").read_text("utf-8")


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


@pytest.mark.parametrize("name", EDITS)
def test_an_edit_is_described_and_reaches_the_inventory_and_the_drawing(name, outputs, killed):
    (photo, drawing), (length, row) = outputs[name], killed[name]
    expected = pytest.approx([MM_PER_PX * each for each in EDITS[name][3]], abs=3 * MM_PER_PX)
    assert sorted(crack["length"] for crack in photo["cracks"]) == expected
    assert drawn_lengths(drawing) == expected
    assert length == f"{photo['totals']['length'] / 1000:.3f} m"
    assert re.match(ROWS[name], row)


def test_an_added_crack_has_its_width_and_says_that_it_was_added(outputs, report):
    (added,) = (crack for crack in outputs["add"][0]["cracks"] if crack["added"])
    assert added["mean_width"] == pytest.approx(4 * MM_PER_PX, abs=0.3 * MM_PER_PX)
    assert "drawn in review" in report


def test_an_excluded_region_is_drawn_and_is_no_surface(outputs):
    photo, drawing = outputs["exclude"]
    surface = (240_000 - 210 * 60) * MM_PER_PX**2
    assert photo["totals"]["surface"] == pytest.approx(surface, rel=0.005)
    assert len(drawing.query("LWPOLYLINE[layer=='EXCLUDED']")) == 1


def test_a_reading_decides_its_crack(outputs, report):
    photo, drawing = outputs["gauge"]
    gauged = [(c["gauge_mm"], c["verdict"]) for c in photo["cracks"] if c["gauge_mm"]]
    assert gauged == [(0.55, "over")]
    assert drawn_notes(drawing) == ["0.55 mm by gauge"] and "0.55 mm" in report


def test_a_note_stays_text_as_it_was_typed(outputs, report, tab):
    photo, drawing = outputs["note"]
    assert [crack["note"] for crack in photo["cracks"] if crack["note"]] == [TAG]
    assert " ".join(drawn_notes(drawing)) == TAG  # it is wrapped
    assert TAG not in report and TAG in html.unescape(report)
    tab.open("note")
    assert all(TAG in tab.page.locator(each).text_content() for each in (".cracks", ".edits"))
    assert not tab.page.locator(".side img").count()


def test_a_double_click_writes_one_training_set_of_the_reviewed_photos(outputs, tab, survey):
    assert [name for name, (photo, _) in outputs.items() if photo["reviewed"]] == ["reviewed"]
    tab.button("Training set").dblclick()
    tab.expect(".question").to_contain_text("crackbench run --from")
    tab.button("Close").click()
    tab.expect(".question").to_have_count(0)
    tab.settle()
    written = sorted(path.parts[-3:] for path in survey.glob("training/*/*/*"))
    assert written == [("set-1", kind, "reviewed.png") for kind in ("images", "masks")]


@pytest.mark.parametrize(("name", "x", "y"), [("split", 200, 60), ("scale", 550, 390)])
def test_a_split_and_a_scales_point_are_drawn(name, x, y, tab):
    tab.open(name)
    tab.page.wait_for_function(
        f"""() => {{
            const {{ canvas, layer }} = {VIEW}, view = layer.getBounds();
            const zoom = canvas.width / (view.getEast() - view.getWest());
            const at = [({x} - view.getWest()) * zoom + 4.5, ({y} - view.getSouth()) * zoom];
            return canvas.getContext("2d").getImageData(...at, 1, 1).data.every((v) => v > 200);
        }}"""
    )
    assert len(tab.view("about.edits[0].places")) == len(EDITS[name][1])


def test_a_click_on_an_edit_shows_its_place(tab):
    tab.open("gauge")
    tab.page.locator(".edits .pick").click()
    assert tab.view("map.getCenter()") == pytest.approx(dict(lng=100, lat=140), abs=2)


def test_the_pointer_tells_the_local_width_beside_a_true_scale_bar(tab):
    tab.open("reviewed")
    for place, width in (((100, 60), "0.4[456]"), ((100, 141), "0.1[456]")):
        tab.page.mouse.move(*tab.on_screen(*place))
        tab.expect(".local").to_have_text(re.compile(rf"[A-Z]\d is {width} mm here"))
    tab.page.mouse.move(*tab.on_screen(300, 250))
    tab.expect(".local").to_have_count(0)
    tab.expect(".scale-bar").to_have_text("5 mm")
    five_mm = tab.on_screen(5 / MM_PER_PX, 0)[0] - tab.on_screen(0, 0)[0]
    bar = tab.page.locator(".scale-bar i").bounding_box()
    assert bar["width"] == pytest.approx(five_mm, abs=1.5)


def test_a_cracks_mark_is_where_its_judged_width_is(outputs, tab):
    tab.open("reviewed")
    marks = {crack["key"]: crack["at"] for crack in tab.view("about.cracks")}
    assert marks == {c["id"]: [*c["judged_at"].values()] for c in outputs["reviewed"][0]["cracks"]}


def test_the_photo_zooms_to_its_pixels_and_its_outline_comes_off(tab):
    tab.open("reviewed")
    inked = f"{VIEW}.canvas.getContext('2d').getImageData(0, 0, 2000, 2000).data.some(Boolean)"
    tab.page.wait_for_function(inked)
    tab.press("o")
    tab.page.wait_for_function(f"!{inked}")
    tab.press("o")
    tab.page.mouse.move(*tab.on_screen(100, 140))
    fitted = tab.view("map.getZoom()")
    while (zoom := tab.view("map.getZoom()")) < 5:
        tab.page.mouse.wheel(0, -1000)
        tab.page.wait_for_function(f"{VIEW}.map.getZoom() > {zoom} && !{VIEW}.isZooming")
    tab.expect(".readout").to_contain_text("3200%")
    tab.expect(".leaflet-tile-loaded >> nth=0").to_have_css("image-rendering", "pixelated")
    tab.page.evaluate(f"{VIEW}.map.once('zoomanim', () => setTimeout({VIEW}.fit)).zoomOut() && 0")
    tab.page.wait_for_function(f"{VIEW}.map.getZoom() === {fitted} && !{VIEW}.isZooming")


def test_the_page_asks_nothing_of_any_other_server(tab, server):
    assert not [url for url in tab.requests if not url.startswith((server.url, "data:"))]
    assert any("/tiles/" in url for url in tab.requests) and not tab.errors


def test_ctrl_c_writes_the_outputs(outputs, tab, server, survey):
    tab.open(NAMES[-1])
    tab.use("x", (480, 230))
    tab.expect_edits("Rejected")
    server.send_signal(signal.SIGINT)
    assert server.wait(timeout=120) == 0
    assert len(drawn_lengths(ezdxf.readfile(survey / f"drawings/{NAMES[-1]}.dxf"))) == 4
