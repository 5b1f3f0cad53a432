"""A drawn wall at three visits, each under another view and light."""

import csv
import json
import shutil

import cv2
import ezdxf
import numpy as np
import pytest
from PIL import Image
from revisits import bare_wall, cracked, grid_of, photographed, save, seen_at, surveyed, winding

import crackbench
from crackbench import CrackbenchError

SIZE, BOX, MM_PER_PX = (640, 560), (30, 30, 500, 580), 0.1
ROWS = dict(same=100, wider=200, longer=300, new=400, gone=480, joint=560)


@pytest.fixture(scope="module")
def wall():
    rng = np.random.default_rng(3)
    return bare_wall(rng, SIZE), {
        name: winding(rng, (80, y), (480, y), 2.4) for name, y in ROWS.items()
    }


def visit(folder, wall, seed, boxes=(BOX,), without=(), **changed):
    lines = [line for name, line in (wall[1] | changed).items() if name not in without]
    return photographed(folder, np.random.default_rng(seed), wall[0], lines, boxes, tilt=0.015)[0]


def crack_at(photo, matrix, line):
    place = seen_at(matrix, line.points[100])
    return min(photo.cracks, key=lambda crack: crack.distance_to(*place))


@pytest.fixture(scope="module")
def first(wall, tmp_path_factory):
    folder, lines = tmp_path_factory.mktemp("first"), wall[1]
    half = lines["longer"]._replace(points=lines["longer"].points[:200])
    matrix = visit(folder, wall, 1, without=["new"], longer=half)
    x, y = seen_at(matrix, lines["joint"].points[100])
    (folder / "mine.csv").write_text(f"photo,x,y,reject\np0,{x},{y},x\n")
    (folder / "table.csv").write_text(f"photo,element,mm_per_px,limit\np0,Pier 2,{MM_PER_PX},0.5\n")
    options = dict(review=folder / "mine.csv", table=folder / "table.csv", date="2024-03-01")
    return surveyed(folder, out=folder / "survey", **options), matrix


@pytest.fixture(scope="module")
def second(wall, first, tmp_path_factory):
    folder = tmp_path_factory.mktemp("second")
    matrix = visit(folder, wall, 2, without=["gone"], wider=wall[1]["wider"]._replace(width=2.9))
    survey = surveyed(folder, previous=first[0].folder, out=folder / "survey", date="2026-03-01")
    return survey, {
        name: crack_at(survey.photos[0], matrix, line) for name, line in wall[1].items()
    }


def test_each_change_is_found_and_its_interval_holds_the_truth(wall, second):
    survey, cracks = second
    changes = [cracks[name].change for name in ("same", "wider", "longer", "new")]
    assert changes == ["unchanged", "grown", "grown", "new"]
    for name, widening in {"same": 0, "wider": 0.05, "longer": 0}.items():
        low, high = cracks[name].growth.widening_interval
        assert low < widening < high < low + 0.08
    added = wall[1]["longer"]._replace(points=wall[1]["longer"].points[200:]).length * MM_PER_PX
    low, high = cracks["longer"].growth.new_length_interval
    assert low < added < high < low + 6
    lengths = {name: line.length * MM_PER_PX for name, line in wall[1].items()}
    expected = dict(new=lengths["new"] + added, wider=lengths["wider"], gone=lengths["gone"])
    assert {name: survey.changes[name] for name in expected} == pytest.approx(expected, rel=0.08)


def test_ids_scale_element_limit_and_rejections_carry_over(wall, first, second):
    (photo,), (before,) = second[0].photos, first[0].photos
    for name in ("same", "wider", "longer"):
        assert second[1][name].id == crack_at(before, first[1], wall[1][name]).id
    assert second[1]["new"].id not in [crack.id for crack in (*before.cracks, *before.rejected)]
    assert {each.id for each in photo.gone} == {crack_at(before, first[1], wall[1]["gone"]).id}
    assert (photo.element, photo.limit.mm, photo.scale.source) == ("Pier 2", 0.5, "previous")
    assert len(photo.rejected) == 1 and len(photo.cracks) == 4


def test_a_crack_that_grew_is_not_merely_within_and_the_report_leads_with_it(second):
    survey, cracks = second
    assert [cracks[name].verdict for name in ("same", "wider")] == ["within", "within, but growing"]
    assert survey.elements[0].verdict == "within, but growing"
    report = (survey.folder / "report.html").read_text("utf-8")
    assert report.index("What has changed since 2024-03-01") < report.index("Worst crack")
    assert f"{cracks['wider'].id} before" in report
    layers = {e.dxf.layer for e in ezdxf.readfile(survey.folder / "drawings/p0.dxf").modelspace()}
    assert {"NEW", "WIDER", "GONE"} <= layers
    rows = csv.DictReader((survey.folder / "cracks.csv").read_text("utf-8-sig").splitlines())
    (row,) = (each for each in rows if each["id"] == cracks["wider"].id)
    assert row["change"] == "grown" and float(row["widening_low"]) < 0.05 < float(
        row["widening_high"]
    )
    stored = json.loads((survey.folder / "inventory.json").read_text("utf-8"))
    assert stored["changes"].keys() >= {"compared", "new", "wider", "gone"}


def test_a_third_visit_in_two_photos_has_the_history_and_a_joint_that_opened(
    wall, second, tmp_path
):
    wider, joint = (wall[1][name]._replace(width=3.9) for name in ("wider", "joint"))
    visit(tmp_path, wall, 3, grid_of(SIZE, 2, 1), ["gone"], wider=wider, joint=joint)
    (whole,) = surveyed(tmp_path, previous=second[0].folder, date="2027-03-01").maps
    (crack,) = [each for each in whole.cracks if each.id == second[1]["wider"].id]
    assert [each.date[:4] for each in crack.growth.history] == ["2024", "2026", "2027"]
    assert crack.growth.widening_per_year == pytest.approx(0.15 / 3, rel=0.25)
    assert not whole.rejected and [c.change for c in whole.cracks].count("grown") == 2


def test_a_crack_is_not_new_where_the_earlier_photo_could_not_show_it(wall, tmp_path):
    line = wall[1]["same"]
    for name, seed in {"earlier": 4, "later": 5}.items():
        photographed(tmp_path / name, np.random.default_rng(seed), wall[0], [line], [BOX], tilt=0)
    hidden = np.array(Image.open(path := tmp_path / "earlier/photos/p0.png"))
    hidden[:170] = bare_wall(np.random.default_rng(6), (170, 500))  # a board stood before it
    Image.fromarray(hidden).save(path)
    save(tmp_path / "earlier/masks", "p0", np.zeros(hidden.shape[:2], np.uint8))
    surveyed(tmp_path / "earlier", out=tmp_path / "survey")
    survey = surveyed(tmp_path / "later", previous=tmp_path / "survey")
    assert [crack.change for crack in survey.photos[0].cracks] == ["not compared"]
    assert survey.changes["new"] == 0


def test_a_crack_that_opens_is_as_much_wider_as_its_sides_have_parted(wall, tmp_path):
    before = cracked(wall[0], [line := wall[1]["longer"]])
    below = np.zeros(SIZE, np.uint8)
    outline = [
        *line.points,
        (SIZE[1], line.points[-1, 1]),
        SIZE[::-1],
        (0, SIZE[0]),
        (0, line.points[0, 1]),
    ]
    cv2.fillPoly(below, [np.rint(outline).astype(np.int32)], 1)
    moved = np.roll(below, 6, axis=0) > 0
    after = np.where(moved[..., None], np.roll(before, 6, axis=0), before)
    after[gap := (below > 0) & ~moved] = 30
    for name, photo, mask in (
        ("earlier", before, (below > 0) & ~np.roll(below > 0, 2, 0)),
        ("later", after, gap),
    ):
        save(tmp_path / name / "photos", "p0", photo[20:-20, 90:470])
        save(tmp_path / name / "masks", "p0", mask[20:-20, 90:470])
    surveyed(tmp_path / "earlier", out=tmp_path / "survey")
    (crack,) = surveyed(tmp_path / "later", previous=tmp_path / "survey").photos[0].cracks
    assert crack.change == "grown" and crack.growth.widening == pytest.approx(6, rel=0.1)


def test_another_wall_is_not_compared_and_that_is_said(first, tmp_path):
    rng = np.random.default_rng(7)
    photographed(tmp_path, rng, bare_wall(rng, SIZE), [winding(rng, (80, 99), (480, 99), 3)], [BOX])
    survey = surveyed(tmp_path, previous=first[0].folder)
    assert survey.previous.not_found == ["p0"] and survey.changes["compared"] == 0
    assert "not compared" in survey.photos[0].notes[0] and survey.photos[0].unit == "px"


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda old: shutil.rmtree(old / "photos"), "p0, a photo of .* is no longer where it was"),
        (lambda old: save(old / "photos", "p0", np.zeros((9, 9), np.uint8)), "has changed since"),
        (lambda old: (old / "survey/inventory.json").unlink(), "Run: crackbench measure"),
    ],
)
def test_an_earlier_survey_that_lacks_something_is_refused(first, second, tmp_path, spoil, message):
    shutil.copytree(first[0].folder.parent, tmp_path, dirs_exist_ok=True)
    spoil(tmp_path)
    with pytest.raises(CrackbenchError, match=message):
        surveyed(second[0].folder.parent, previous=tmp_path / "survey")


def test_a_survey_is_not_compared_with_itself(first):
    with pytest.raises(CrackbenchError, match="its own folder"):
        crackbench.measure(first[0].folder, previous=first[0].folder)
