import numpy as np
import pytest
from reviewed_walls import MISSED, wall_photo
from scored_files import save

from crackbench import CrackbenchError
from crackbench.generator import generate_photo
from crackbench.inspection.calibration import Scale
from crackbench.inspection.corrections import snap
from crackbench.inspection.corrections.added import added_trace
from crackbench.inspection.cracks import ranked_crack
from crackbench.io.orthophotos import open_photo


def added(photo, clicks, tmp_path):
    save(tmp_path / "photo.png", photo / 255)
    with open_photo(tmp_path / "photo.png") as file:
        return ranked_crack([added_trace(file, snap(file, clicks), [])], Scale.none())[1]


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
    x, y = crack.branches[0].points.T
    assert np.abs(y - 300 - (x - 40) * 60 / 260).max() < 1


@pytest.mark.parametrize("clicks", [[(0, 0), (599, 0)], [(5, 5), (5, 9)], [(-3, 399), (50, 402)]])
def test_clicks_on_a_blank_surface_give_a_line_in_the_photo(clicks, tmp_path):
    points = added(np.full((400, 600, 3), 128, np.uint8), clicks, tmp_path).branches[0].points
    assert (points >= -0.5).all() and (points <= (599.5, 399.5)).all()


def test_clicks_in_one_place_are_refused(tmp_path):
    with pytest.raises(CrackbenchError, match="all in one place"):
        added(wall_photo(), [(50, 50), (51, 50)], tmp_path)
