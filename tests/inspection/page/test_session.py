"""The page follows the survey's files, and its links always give current outputs."""

import csv
import io

import pytest
from onnx_graphs import write_onnx
from PIL import Image
from review_pages import Tab
from reviewed_walls import wall_survey

import crackbench
from crackbench.inspection import SurveyFolder, Surveying, read_state
from crackbench.inspection.corrections import Note


@pytest.fixture(scope="module")
def survey(tmp_path_factory):
    folder = tmp_path_factory.mktemp("followed")
    (folder / "photos.csv").write_text("photo,element\nwall,pier\n")
    # The shipped model would take the wall's ruled lines for joints.
    model = dict(masks_from=None, model=write_onnx(folder / "dark.onnx"), normalise="none")
    return wall_survey(folder, **model, table=folder / "photos.csv", inspector="A. Mason")


@pytest.fixture(scope="module")
def server(survey):
    with crackbench.open_review(survey, browser=False) as server:
        yield server


@pytest.fixture(scope="module")
def tab(browser, server):
    tab = Tab(browser, server.url)
    yield tab
    tab.page.close()


def save_reading(survey, reading):
    rows = list(csv.DictReader(io.StringIO((survey / "review.csv").read_text("utf-8-sig"))))
    rows[0]["gauge_mm"] = reading
    writer = csv.DictWriter(text := io.StringIO(), rows[0])
    writer.writeheader()
    writer.writerows(rows)
    (survey / "review.csv").write_text(text.getvalue(), "utf-8")


def test_a_reading_that_is_saved_in_the_table_shows(tab, survey):
    save_reading(survey, "wide")
    tab.expect(".failure").to_contain_text("review.csv")
    assert tab.page.request.get(f"{tab.url}survey/report.html").status == 409
    save_reading(survey, "0.77")
    tab.expect(".edits small").to_have_text("0.77 mm · from the table")
    tab.expect(".failure").to_have_count(0)


def test_the_report_has_a_reading_that_was_saved_just_before(tab, survey):
    save_reading(survey, "0.88")
    assert b"0.88 mm" in tab.fetch("report.html")


def test_a_changed_table_shows_once_another_command_lets_go_of_the_folder(tab, survey):
    tab.settle()
    with SurveyFolder(survey).locked():
        (survey.parent / "photos.csv").write_text("photo,element\nwall,deck\n")
        tab.expect(".failure").to_contain_text("Another command")
    tab.expect(".facts").to_contain_text("deck")
    tab.expect(".failure").to_have_count(0)


def test_a_painted_mask_shows_and_can_be_undone(tab, survey):
    cracks = tab.page.locator(".cracks li").count()
    mask = Image.open(path := survey / "masks" / "wall.png").convert("L")
    mask.paste(255, (500, 270, 504, 390))  # far from every line, so that no gap is bridged
    mask.save(path)
    tab.expect(".edits b >> nth=0").to_have_text("Painted the mask")
    tab.expect(".cracks li").to_have_count(cracks + 1)
    tab.page.locator(".edits .act").first.click()
    tab.expect(".cracks li").to_have_count(cracks)


def test_an_edit_while_the_report_is_written_is_in_it(tab, server, monkeypatch):
    session, write, notes = server._session, Surveying.write, [Note((300, 250), "Just in time")]

    def write_and_edit(*given, **more):
        write(*given, **more)
        while notes:
            session.edit(next(iter(session.photos)), notes.pop())

    monkeypatch.setattr(Surveying, "write", write_and_edit)
    assert b"Just in time" in tab.fetch("report.html")


def test_a_report_that_was_edited_by_hand_is_kept_and_a_new_one_opens(tab, survey):
    (survey / "report.html").write_text("My own words")
    with tab.page.expect_popup() as opened:
        tab.page.get_by_role("link", name="Report").click()
    assert opened.value.wait_for_function("document.images[0]?.naturalWidth").json_value()
    opened.value.close()
    assert [path.read_text() for path in survey.glob("replaced/*")] == ["My own words"]


@pytest.mark.parametrize(("label", "start"), [("PDF", b"%PDF"), ("Workbook", b"PK")])
def test_the_other_forms_of_the_report_have_links(tab, label, start):
    address = tab.page.get_by_role("link", name=label).get_attribute("href")
    assert tab.fetch(address.removeprefix("survey/")).startswith(start)


def test_two_tabs_save_only_what_each_changed_of_the_project(tab, browser, survey, tmp_path):
    Image.new("RGB", (40, 20), "red").save(logo := tmp_path / "logo.jpg")
    (no_image := tmp_path / "logo.png").write_text("no image")
    other = Tab(browser, tab.url)
    for each in (tab, other):
        each.button("Project").click()
        each.expect(".question input >> nth=2").to_have_value("A. Mason")
    tab.page.locator(".question input[type=file]").set_input_files(no_image)
    tab.answer("Mill Lane <bridge>", "Stone & Co")
    tab.expect(".fault").to_contain_text("no image")
    tab.page.locator(".question input[type=file]").set_input_files(logo)
    tab.button("Save").click()
    tab.expect(".question").to_have_count(0)
    other.page.get_by_label("Inspector").fill("")
    other.press("Enter")
    other.expect(".question").to_have_count(0)
    other.page.close()
    options = read_state(SurveyFolder(survey)).options
    assert (options.project, options.firm) == ("Mill Lane <bridge>", "Stone & Co")
    assert not options.inspector and not (survey / "report.html").exists()
    assert Image.open(options.logo).size == (40, 20)
    assert b"Mill Lane &lt;bridge&gt;" in (report := tab.fetch("report.html"))
    assert b"data:image/png" in report and b"Mason" not in report
    tab.button("Project").click()
    tab.page.get_by_role("checkbox").click()
    tab.button("Save").click()
    tab.expect(".question").to_have_count(0)
    assert not read_state(SurveyFolder(survey)).options.logo
