import known_shapes as shapes
import numpy as np
import pytest

from crackbench.geometry import CrackMask


@pytest.mark.parametrize(
    "shape", [shapes.bar, shapes.square_ended_bar, shapes.arc, shapes.taper, shapes.border_exit]
)
def test_width_is_within_0_15_px_at_any_angle(shape):
    assert shapes.width_error_px(shape, 60) <= 0.15


@pytest.mark.parametrize("width", [1, 2, 3, 4, 5, 20])
def test_an_upright_bar_reads_exactly_its_width(width):
    mask = np.zeros((60, 120), bool)
    mask[20 : 20 + width, 10:110] = True
    assert CrackMask(mask).widths == pytest.approx(width)
    assert CrackMask(mask.T).widths == pytest.approx(width)


def test_a_crossing_is_not_read_as_a_wide_crack():
    assert shapes.crossing_overshoot_px(60) <= 0.75


def test_a_hairline_keeps_its_own_width_up_to_a_wide_crack():
    mask = np.zeros((100, 100), bool)
    mask[10:21, :] = mask[21:90, 50] = True
    crack = CrackMask(mask)
    assert crack.widths[crack.points[:, 0] > 20] == pytest.approx(1)


@pytest.mark.parametrize(
    ("shape", "percent"),
    [(shapes.bar_length, 1), (shapes.square_ended_bar_length, 1), (shapes.ring_length, 2.5)],
)
def test_length_is_within_tolerance_at_any_angle(shape, percent):
    assert shapes.length_error_percent(shape, 100) <= percent


@pytest.mark.parametrize(("radii", "percent"), [((4, 4), 10), ((4, 12), 10), ((2, 3), 25)])
def test_round_tips_read_their_radius(radii, percent):
    assert shapes.tip_error_percent(radii, 60) <= percent


@pytest.mark.parametrize("apex_radius", [2, 3, 4])
def test_parabolic_tips_read_a_steady_multiple_of_their_apex_radius(apex_radius):
    assert 1.5 <= shapes.parabolic_tip_ratio(apex_radius, 20) <= 1.9


@pytest.mark.parametrize("degrees", range(0, 180, 17))
@pytest.mark.parametrize("draw", [shapes.round_bar, shapes.square_bar])
def test_tips_lie_at_the_apexes_as_x_and_y(degrees, draw):
    angle = np.radians(degrees)
    tips = CrackMask(draw(*shapes.frame(angle, (90, 110)), 120, 8)).tips
    assert len(tips) == 2
    for side in (-60, 60):
        x, y = 110 + side * np.cos(angle), 90 + side * np.sin(angle)
        assert min(np.hypot(tip.x - x, tip.y - y) for tip in tips) <= 2


def test_a_crack_that_leaves_the_photo_has_no_tip_there():
    rng = np.random.default_rng(0)
    for _ in range(60):
        crack = CrackMask(shapes.border_exit(rng)[0])
        assert crack.tips == ()
        assert crack.centreline.ends.leaves_photo.any()


def test_a_neighbouring_crack_does_not_change_a_tip():
    alone = shapes.round_bar(*shapes.frame(), 100, 10)
    crowded = alone.copy()
    crowded[:, 152:155] = True
    assert CrackMask(crowded).tips == CrackMask(alone).tips
