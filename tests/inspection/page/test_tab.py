"""Double clicks, keys, Undo, dialogs and refusals. Each test has a photo of its own."""

import pytest
from review_pages import Tab
from reviewed_walls import wall_survey

import crackbench
from crackbench.inspection.corrections import EditLog
from crackbench.inspection.page import Session

NAMES = [f"wall {number:02}" for number in range(20)]
STAIN, LEFT, WIDE = (480, 230), (100, 140), (200, 60)


@pytest.fixture(scope="module")
def survey(tmp_path_factory):
    return wall_survey(tmp_path_factory.mktemp("tabs"), NAMES)


@pytest.fixture(scope="module")
def url(survey):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Session, "output", lambda *_: b"")  # no test here reads the outputs
        with crackbench.open_review(survey, browser=False) as server:
            yield server.url


@pytest.fixture(scope="module")
def first(browser, url):
    tab = Tab(browser, url)
    tab.unused = iter(NAMES)
    yield tab
    tab.page.close()


@pytest.fixture
def tab(first):
    """The first tab, on a photo that has no edits."""
    first.name = next(first.unused)
    first.open(first.name)
    yield first
    assert not first.errors


def test_a_double_click_rejects_one_crack(tab):
    tab.press("x")
    tab.page.mouse.dblclick(*tab.on_screen(450, 60), delay=100)  # where two cracks cross
    tab.settle()
    tab.expect_edits("Rejected")
    box = tab.page.locator(".cracks .act").first.bounding_box()
    tab.page.mouse.click(place_x := box["x"] + 20, place_y := box["y"] + 12)
    tab.expect_edits("Rejected", "Rejected")  # the next row is now under the pointer
    tab.page.mouse.move(place_x, place_y)
    tab.page.mouse.down(click_count=2)
    tab.page.mouse.up(click_count=2)
    tab.settle()
    tab.expect(".cracks li").to_have_count(3)


def test_a_double_click_splits_once_and_undoes_once(tab):
    tab.use("x", STAIN, LEFT)
    tab.press("s")
    tab.page.mouse.dblclick(*tab.on_screen(*WIDE), delay=100)
    tab.settle()
    tab.expect_edits("Split", "Rejected", "Rejected")
    tab.page.locator(".tools").get_by_title("Undo").dblclick(delay=100)
    tab.settle()
    tab.expect_edits("Rejected", "Rejected")
    tab.page.locator(".edits .act").last.dblclick(delay=100)
    tab.settle()
    tab.expect_edits("Rejected")


def test_a_double_click_marks_one_photo_and_undo_goes_back_to_it(tab):
    tab.use("x", STAIN)
    tab.button("Mark as reviewed").dblclick(delay=200)
    tab.settle()
    tab.expect(".status").to_contain_text("1 of 20 photos reviewed")
    tab.expect(".side .title").not_to_have_text(tab.name)
    tab.press("Control+z")
    tab.expect_message(f"Undone in {tab.name}: Marked as reviewed")
    tab.expect(".side .title").to_have_text(tab.name)
    tab.expect_edits("Rejected")
    tab.press("Control+y")
    tab.expect_message(f"Redone in {tab.name}: Marked as reviewed")
    tab.button("Reviewed").click()
    tab.expect(".status").to_contain_text("0 of 20 photos reviewed")


def test_a_double_click_finishes_a_line(tab):
    tab.use("a", (40, 300))
    tab.page.mouse.dblclick(*tab.on_screen(300, 360))
    tab.expect_edits("Added")
    assert tab.view("draft.places") == []


def test_each_tab_undoes_its_own_edits(tab, browser, url):
    other = Tab(browser, url, 390, 800)
    assert other.page.evaluate("document.documentElement.scrollWidth") <= 390
    other.open(tab.name)
    other.page.evaluate("scrollTo(0, 0)")
    tab.use("x", STAIN)
    other.expect_edits("Rejected")
    other.use("s", WIDE)
    tab.expect_edits("Split", "Rejected")
    tab.press("Control+z")
    tab.expect_message(f"Undone in {tab.name}: Rejected")
    other.expect_edits("Split")
    tab.page.locator(".edits .act").click()
    other.expect_edits()
    other.press("Control+z")
    other.expect_message("undone or replaced already")
    other.press("Control+z")
    other.expect_message("nothing to be undone")
    other.page.close()


def test_enter_after_a_click_on_a_button_finishes_the_line(tab):
    tab.button("Exclude").click()
    tab.click((380, 200), (590, 200), (590, 260), (380, 260), (380, 230))
    tab.button("Outline").click()
    tab.press("Enter")
    tab.expect_edits("Excluded")
    assert not tab.view("outline")
    tab.press("o")


def test_keys_work_after_a_search(tab):
    search = tab.page.get_by_placeholder("Find a photo")
    search.fill("l 19")
    tab.press("Enter")
    tab.expect(".side .title").to_have_text("wall 19")
    search.fill(tab.name)
    tab.open(tab.name)
    tab.use("x", STAIN)
    tab.expect_edits("Rejected")
    assert search.input_value() == tab.name
    search.fill("")


def test_keys_work_on_a_cyrillic_and_on_a_german_layout(tab):
    def press(key, code, **more):
        event = dict(key=key, code=code, bubbles=True, **more)
        tab.page.evaluate(
            "e => document.body.dispatchEvent(new KeyboardEvent('keydown', e))", event
        )

    for undo in (("я", "KeyZ"), ("z", "KeyY")):
        press("ч", "KeyX")
        tab.click(STAIN)
        tab.expect_edits("Rejected")
        press(*undo, ctrlKey=True)
        tab.expect_edits()


def test_clicks_outside_the_photo_are_kept_for_a_region_and_a_scale(tab, survey):
    corners = (300, -60), (590, -60), (590, 40)
    tab.use("e", *corners, finish=True)
    tab.use("c", (100, -50), (100, 450), answers=["50"])
    tab.expect_edits("Set the scale", "Excluded")
    tab.expect(".facts").to_contain_text("from two points")
    region, scale = (entry.edit for entry in EditLog(survey).entries[-2:])
    assert sum(region.corners, ()) == pytest.approx(sum(corners, ()), abs=1)
    assert sum(scale.points, ()) == pytest.approx((100, -50, 100, 450), abs=1)
    for key in "gt":
        tab.use(key, (100, -50))
        tab.settle()
        tab.expect_message("outside the photo")
        tab.expect(".question").to_have_count(0)


def test_a_second_reading_at_one_spot_replaces_the_first(tab):
    tab.use("g", LEFT, answers=["0.55"])
    tab.expect_edits("Reading")
    tab.use("g", (103, 142))
    tab.expect(".question input").to_have_value("0.55")
    tab.answer("<0.1")
    tab.expect(".edits small").to_have_text(["<0.1 mm"])
    tab.expect_edits("Reading")
    tab.press("Control+z")
    tab.expect(".edits small").to_have_text(["0.55 mm"])


def test_a_note_is_edited_at_its_pin_and_outlasts_a_click_beside_the_dialog(tab):
    tab.use("t", (300, 250), answers=["Damp"])
    tab.expect_edits("Note on the photo")
    tab.use("t", (304, 252))
    tab.expect(".question input").to_have_value("Damp")
    tab.page.locator(".question input").fill("Damp patch")
    tab.page.mouse.click(20, 800)
    tab.button("Save").click()
    tab.expect(".edits small").to_have_text(["Damp patch"])
    tab.expect_edits("Note")


def test_warnings_stay_in_sight_above_eight_notes(tab):
    tab.use("c", (50, 390), (550, 390), answers=["500"])  # too coarse for the limit
    tab.expect_edits("Set the scale")
    for number in range(8):
        tab.use("t", (40 + 60 * number, 190), answers=[f"Remark {number}"])
        tab.expect_edits(*["Note"] * (number + 1), "Set the scale")
    tab.expect(".remark >> nth=0").to_contain_text("Not assessed")
    tab.expect(".remark >> nth=0").to_be_in_viewport()
    assert tab.page.locator(".remark", has_text="Remark").count() == 8


def test_a_wrong_answer_or_click_is_refused_and_saves_nothing(tab):
    tab.use("x", (300, 250))
    tab.expect_message("There is no crack there")
    tab.use("c", (50, 390), (550, 390), answers=["1,250"])
    tab.expect(".fault").to_contain_text("may be read in two ways")
    tab.answer("9999999")
    tab.expect(".fault").to_contain_text("The scale comes to")
    tab.button("Cancel").click()
    tab.expect_edits()


def test_a_wrong_reading_can_be_typed_again_at_once(tab):
    tab.use("g", (100, 141), answers=["wide"])
    tab.expect(".fault").to_contain_text("such as 0.25 or <0.1")
    tab.expect(".question input").to_be_focused()
    tab.button("Cancel").click()


def test_an_edit_that_would_do_nothing_is_refused(tab):
    tab.use("e", (100, -30), (300, -30), (200, -60), finish=True)
    tab.expect_message("would change nothing")
    tab.use("s", (37, 140))  # at a tip
    tab.settle()
    tab.expect_edits()


def test_an_edit_that_no_longer_does_anything_says_so(tab):
    tab.use("a", (40, 300), (300, 360), finish=True)
    tab.use("s", (170, 330))
    tab.expect_edits("Split", "Added")
    tab.page.locator(".edits .act").last.click()
    tab.expect_edits("Split")
    tab.expect(".edits small").to_contain_text("has no effect now")


def test_a_split_of_a_ring_is_saved_and_says_that_it_parts_nothing(tab):
    tab.press("a", "m")
    tab.use("a", (60, 140), (60, 60), finish=True)
    tab.use("a", (180, 140), (180, 60), finish=True)
    tab.press("m")
    tab.use("s", (120, 60))
    tab.expect_message("It is still one crack")
    tab.expect_edits("Split", "Added", "Added")


def test_w_selects_the_worst_crack_and_delete_rejects_it(tab):
    worst = tab.view("about.cracks[0].key")
    tab.press("w")
    tab.expect(".cracks .selected").to_contain_text(worst)
    tab.press("Delete")
    tab.expect_edits(f"Rejected {worst}")
