import cv2
import numpy as np
import pytest
from reviewed_walls import MISSED, wall_photo
from scipy.spatial import KDTree
from scored_files import save
from surveyed_files import stroke

from crackbench import CrackbenchError
from crackbench.generator import generate_photo
from crackbench.inspection.calibration import Scale
from crackbench.inspection.corrections import snap
from crackbench.inspection.corrections.added import added_trace
from crackbench.inspection.corrections.polylines import resampled
from crackbench.inspection.sizes import measure_cracks, measured
from crackbench.io.orthophotos import open_photo
from crackbench.io.photos import read_photo


def added(photo, clicks, tmp_path, **options):
    save(tmp_path / "photo.png", photo / 255)
    with open_photo(tmp_path / "photo.png") as file:
        trace = added_trace(file, snap(file, clicks, **options), [])
    return measured([trace], Scale.none()).crack


@pytest.mark.parametrize("width_px", [1, 2, 4, 8, 16])
def test_three_clicks_give_a_generated_cracks_length_and_width(width_px, tmp_path):
    made = generate_photo(np.random.default_rng(0), 320, width_px=width_px, pale_floor=False)
    true = made.cracks[0].branches[0]
    line = true.centreline
    crack = added(made.photo, line[[0, len(line) // 2, -1]].round(), tmp_path)
    assert crack.length == pytest.approx(np.hypot(*np.diff(line, axis=0).T).sum(), rel=0.03)
    assert crack.mean_width == pytest.approx(true.widths.mean(), abs=0.3)


def test_clicks_beside_a_straight_crack_do_not_lengthen_it(tmp_path):
    crack = added(wall_photo(), [(41, 296), (170, 334), (299, 364)], tmp_path)
    assert crack.length == pytest.approx(np.hypot(*np.subtract(*MISSED[1:])), rel=0.01)
    x, y = crack.branches[0].centreline.T
    assert np.abs(y - 300 - (x - 40) * 60 / 260).max() < 1


@pytest.mark.parametrize("clicks", [[(0, 0), (599, 0)], [(5, 5), (5, 9)], [(-3, 399), (50, 402)]])
def test_clicks_on_a_blank_surface_give_a_line_in_the_photo(clicks, tmp_path):
    points = added(np.full((400, 600, 3), 128, np.uint8), clicks, tmp_path).branches[0].centreline
    assert (points >= -0.5).all() and (points <= (599.5, 399.5)).all()


@pytest.mark.parametrize("joint_level", [50, 220], ids=["dark joints", "pale joints"])
@pytest.mark.parametrize("beside_px", [12, 20])
def test_a_hairline_on_brick_is_not_left_for_a_joint(joint_level, beside_px, tmp_path):
    y, x = np.indices((200, 300))
    joints = (abs(y % 70 - 35) < 6) | (abs((x + (y + 35) // 70 * 60) % 120 - 60) < 6)
    start, end = np.array([(10, 105 + beside_px), (290, 113 + beside_px)])
    grey = np.where(joints, joint_level, 150) * (1 - 0.6 * stroke(1, start, end, y.shape))
    grey = cv2.GaussianBlur(grey, (0, 0), 0.7) + np.random.default_rng(0).normal(0, 4, y.shape)
    clicks = np.linspace(start, end, 6) + [(0, 2), (0, -2)] * 3
    crack = added(np.dstack([grey] * 3), clicks, tmp_path)
    assert KDTree(np.linspace(start, end, 999)).query(crack.branches[0].centreline)[0].max() < 3
    assert crack.length == pytest.approx(280, rel=0.02) and crack.judged_width < 2


def test_real_hairlines_keep_their_labels_course_and_length(real_data, tmp_path):
    folder, shares, distances = real_data("uav75"), [], []
    for path in sorted((folder / "test_img").iterdir()):
        label = read_photo(folder / "test_lab" / f"{path.stem}.png")[..., 0] == 255
        longest = max(measure_cracks(label, Scale.none()), key=lambda crack: crack.length)
        line = resampled(longest.branches[0].centreline)
        crack = added(read_photo(path), line[np.linspace(0, len(line) - 1, 6, dtype=int)], tmp_path)
        shares.append(crack.length / longest.branches[0].length)
        distances.append(KDTree(line).query(crack.branches[0].centreline)[0].mean())
    assert np.median(shares) == pytest.approx(1, abs=0.04) and np.median(distances) < 1.5


def test_without_following_the_line_is_the_clicks_and_the_width_the_photos(tmp_path):
    save(tmp_path / "photo.png", wall_photo() / 255)
    with open_photo(tmp_path / "photo.png") as file:
        x, y, widths = snap(file, [(60, 62), (200, 58), (340, 62)], follow=False).T
    assert y == pytest.approx(58 + abs(x - 200) / 35, abs=0.05) and (x[0], x[-1]) == (60, 340)
    assert widths == pytest.approx(9, abs=1)


def test_clicks_too_far_apart_are_refused(tmp_path):
    with pytest.raises(CrackbenchError, match="4,500 px apart"):
        added(np.zeros((9, 4600, 3)), [(0, 4), (4500, 4)], tmp_path)


def test_clicks_in_one_place_are_refused(tmp_path):
    with pytest.raises(CrackbenchError, match="all in one place"):
        added(wall_photo(), [(50, 50), (51, 50)], tmp_path)
