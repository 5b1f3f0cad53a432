"""The page on a later visit in two photos that overlap."""

import numpy as np
import pytest
from review_pages import Tab
from revisits import bare_wall, photographed, surveyed, winding

import crackbench

BOXES = [(0, 0, 420, 360), (260, 0, 420, 360)]


@pytest.fixture(scope="module")
def lines():
    rng = np.random.default_rng(2)
    return [winding(rng, (60, y), (620, y), 4) for y in (100, 250)]


@pytest.fixture(scope="module")
def tab(browser, lines, tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("mapped"), np.random.default_rng(1)
    wall = bare_wall(rng, (360, 680))
    for name, own in {"earlier": lines[:1], "later": lines}.items():
        photographed(folder / name, rng, wall, own, BOXES, tilt=0)
    surveyed(folder / "earlier", mm_per_px=0.1, limits=1, out=folder / "first")
    surveyed(folder / "later", previous=folder / "first", out=folder / "second")
    with crackbench.open_review(folder / "second", browser=False) as server:
        tab = Tab(browser, server.url)
        yield tab
        assert not tab.errors
        tab.page.close()


def test_it_opens_on_the_map_and_leads_with_what_changed(tab):
    tab.expect(".side .title").to_have_text("Map A")
    tab.expect(".side .verdict").to_have_text("within, but growing")
    tab.expect(".cracks li >> nth=0").to_contain_text("new")
    tab.expect(".pair img").to_have_count(2)


def test_a_crack_rejected_on_the_map_goes_from_its_photos_and_one_undo_restores_it(tab, lines):
    tab.use("x", lines[1].points[300].tolist())
    tab.expect(".cracks li").to_have_count(1)
    tab.open("p1")
    tab.expect(".cracks li").to_have_count(1)
    tab.press("Control+z")
    tab.expect(".side .title").to_have_text("Map A")
    tab.expect(".cracks li").to_have_count(2)


def test_a_photo_is_taken_off_its_map_and_joined_again_by_clicks(tab):
    tab.use("d", (600, 180))
    tab.expect(".photos li").to_have_count(2)
    tab.open("p0")
    tab.use("l", (300, 40), (400, 320), finish=True)
    tab.open("p1")
    tab.click((40, 40), (140, 320))
    tab.press("Enter")
    tab.open("Map A")
    tab.expect(".cracks li").to_have_count(2)
