"""Overlapping views of a drawn wall, whose cracks' lengths and widths are known."""

import csv
import shutil

import ezdxf
import numpy as np
import pytest
from PIL import Image
from revisits import Line, bare_wall, grid_of, photographed, save, seen_at, surveyed, winding

import crackbench
from crackbench.inspection.calibration import Scale, frame
from crackbench.inspection.maps import Layout, Link, Member
from crackbench.inspection.maps.planes import moved, shifting

SIZE = 640, 900
MM_PER_PX = 0.1


@pytest.fixture(scope="module")
def wall():
    rng = np.random.default_rng(5)
    long, short = winding(rng, (90, 120), (810, 300), 5), winding(rng, (120, 520), (600, 430), 3)
    return bare_wall(rng, SIZE), [long, short]


@pytest.fixture(scope="module")
def views(wall, tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("views"), np.random.default_rng(6)
    return folder, photographed(folder, rng, *wall, grid_of(SIZE, 2, 3))


@pytest.fixture(scope="module")
def survey(views):
    return surveyed(views[0], mm_per_px=MM_PER_PX, limits=0.4, out=views[0] / "survey")


def rows_of(path):
    return list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))


def test_each_crack_counts_once_with_its_true_length_and_width(wall, survey):
    (whole,) = survey.maps
    assert len(whole.photos) == 6 and survey.totals["cracks"] == 2
    cracks = sorted(whole.cracks, key=lambda crack: -crack.length)
    for crack, line in zip(cracks, wall[1], strict=True):
        assert crack.length == pytest.approx(line.length * MM_PER_PX, rel=0.03)
        assert crack.mean_width == pytest.approx(line.width * MM_PER_PX, abs=0.05)
        assert not crack.leaves_photo
    assert [crack.verdict for crack in cracks] == ["over", "within"]
    assert survey.totals["length"] == survey.elements[0].totals["length"] == whole.totals["length"]
    assert sum(photo.totals["length"] for photo in survey.photos) > 1.3 * survey.totals["length"]


def test_a_map_has_its_drawing_and_its_rows(survey):
    (whole,) = survey.maps
    space = ezdxf.readfile(survey.folder / "maps/map-A.dxf").modelspace()
    lines = [np.array(e.get_points("xy")) for e in space if e.dxf.layer.startswith("WIDTH")]
    drawn = sum(np.hypot(*np.diff(line, axis=0).T).sum() for line in lines)
    assert drawn == pytest.approx(whole.totals["length"], rel=1e-3)
    assert [row["id"] for row in rows_of(survey.folder / "cracks.csv")] == [
        c.id for c in whole.cracks
    ]
    assert "Map A joins p0" in (survey.folder / "report.html").read_text("utf-8")
    assert crackbench.read_survey(survey.folder).maps == survey.maps


def test_separate_photos_count_by_themselves(views, survey):
    apart = surveyed(views[0], mm_per_px=MM_PER_PX, separate=True)
    assert not apart.maps
    assert [each.totals["length"] for each in apart.photos] == [
        each.totals["length"] for each in survey.photos
    ]


def test_one_photos_scale_serves_all_and_elements_stay_apart(wall, tmp_path):
    boxes = [(20, 20, 420, 400), (250, 20, 420, 400), (460, 20, 420, 400)]
    photographed(tmp_path, np.random.default_rng(7), wall[0], wall[1][:1], boxes, tilt=0)
    (table := tmp_path / "table.csv").write_text("photo,mm_per_px\np2,0.2\np0,\np1,\n")
    survey = surveyed(tmp_path, table=table)
    assert [each.mm_per_px for each in survey.photos] == pytest.approx([0.2] * 3, rel=0.01)
    assert survey.totals["length"] == pytest.approx(0.2 * wall[1][0].length, rel=0.02)
    table.write_text("photo,element\np0,pier\np1,pier\np2,deck\n")
    assert [each.photos for each in surveyed(tmp_path, table=table).maps] == [["p0", "p1"]]


def test_an_overview_carries_close_ups_that_do_not_touch(wall, tmp_path):
    rng, boxes = np.random.default_rng(8), [(60, 20, 340, 300), (500, 120, 340, 300)]
    photographed(tmp_path, rng, wall[0], wall[1][:1], [(0, 0, *SIZE[::-1]), *boxes], tilt=0)
    for path in tmp_path.glob("*/p0.png"):
        (small := Image.open(path).reduce(2)).point(
            lambda v: 255 * (v > 0) if small.mode == "L" else v
        ).save(path)
    (table := tmp_path / "table.csv").write_text("photo,mm_per_px\np0,0.2\np1,\np2,\n")
    (whole,) = surveyed(tmp_path, table=table).maps
    assert whole.photos == ["p0", "p1", "p2"] and len(whole.cracks) == 1
    assert whole.totals["length"] == pytest.approx(wall[1][0].length * MM_PER_PX, rel=0.03)


def test_a_rejection_in_one_photo_holds_in_the_others(wall, views, tmp_path):
    shutil.copytree(views[0], tmp_path, dirs_exist_ok=True, ignore=lambda *_: ["survey"])
    x, y = seen_at(views[1][3], wall[1][1].points[100])
    (review := tmp_path / "mine.csv").write_text(f"photo,x,y,reject\np3,{x},{y},x\n")
    before, after = (surveyed(tmp_path, **more) for more in ({}, {"review": review}))
    (rejected,) = after.photos[3].rejected
    assert after.photos[4].rejected and len(after.maps[0].rejected) == 1
    assert before.totals["length"] - after.totals["length"] == pytest.approx(
        rejected.length, rel=0.1
    )


def test_other_walls_with_the_same_card_on_them_are_not_joined(tmp_path):
    rng = np.random.default_rng(9)
    card = rng.integers(0, 2, (16, 16, 1), np.uint8).repeat(10, 0).repeat(10, 1) * 255
    for number, corner in enumerate((40, 150, 150)):
        photo = bare_wall(rng, 480)
        photo[corner : corner + 160, corner : corner + 160] = card
        save(tmp_path / "photos", str(number), photo)
        save(tmp_path / "masks", str(number), np.zeros((480, 480), np.uint8))
    assert surveyed(tmp_path).maps == []


def test_a_long_row_keeps_its_length_although_each_link_is_a_little_off():
    rng, size, count = np.random.default_rng(10), (600, 800), 200
    points = rng.uniform((500, 0), (800, 600), (30, 2))
    links = {
        (index, index + 1): Link.of_clicks(points, points - (500, 0) + rng.normal(0, 0.5, (30, 2)))
        for index in range(count - 1)
    }
    layout = Layout.of([Member(size, Scale.uniform(0.1), 1)] * count, links)
    ends = [layout.scale_of(index).apply(frame(size))[0] for index in (0, count - 1)]
    assert np.linalg.norm(np.subtract(*ends)) == pytest.approx(50 * (count - 1), rel=0.01)


def test_a_link_follows_a_surface_that_bends():
    points = np.argwhere(np.ones((20, 20))) * 30.0
    bend = np.column_stack([(points[:, 1] / 200) ** 2, np.zeros(len(points))])
    link = Link(shifting(100, 0), points, moved(shifting(100, 0), points) + bend)
    assert link.carry(np.array([(300.0, 510)]))[0] == pytest.approx((406.5, 510), abs=0.5)


def test_the_square_feet_that_a_crack_crosses_have_its_condition_state(tmp_path):
    # Four feet by two, of which the cracks cross three squares.
    rng, foot = np.random.default_rng(11), 160
    wide, fine = (Line(np.linspace((20, y), (x, y), 400), 4) for x, y in ((300, 80), (140, 240)))
    boxes = [(0, 0, 4 * foot, 2 * foot)]
    photographed(tmp_path, rng, bare_wall(rng, (2 * foot, 4 * foot)), [wide, fine], boxes, tilt=0)
    (photo,) = surveyed(tmp_path, mm_per_px=304.8 / foot).photos
    assert photo.condition_states == pytest.approx([5 / 8, 0, 3 / 8], abs=0.04)
