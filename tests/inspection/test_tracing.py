from itertools import product

import cv2
import numpy as np
import pytest
from known_shapes import winding_crack
from surveyed_files import stroke

from crackbench import CrackbenchError, measure
from crackbench.inspection.calibration import Scale
from crackbench.inspection.sizes import first_order, measure_cracks, measured
from crackbench.inspection.tracing import MARGIN_PX, connect_traces, group_traces, trace_window

PX = Scale.none()


def strokes(*parts, shape=(300, 400)):
    return np.any([stroke(width, start, end, shape) for width, start, end in parts], axis=0)


def ray(width, degrees, start, stop, centre=(200.2, 150.3)):
    way = np.array([np.cos(np.radians(degrees)), -np.sin(np.radians(degrees))])
    return width, centre + start * way, centre + stop * way


def photo_of(mask, seed=0):
    grey = cv2.GaussianBlur(np.where(mask, 90.0, 170.0), (0, 0), 0.8)
    grey += np.random.default_rng(seed).normal(0, 6, mask.shape)
    return np.repeat(grey.clip(0, 255).astype(np.uint8)[..., None], 3, axis=2)


def lengths(cracks):
    return sorted(crack.length for crack in cracks)


@pytest.mark.parametrize("degrees", [0, 25, 90, 140])
def test_a_crack_is_followed_across_short_gaps(degrees):
    spans = [(-140, -70), (-50, -30), (-18, 60), (85, 140)]
    (crack,) = measure_cracks(strokes(*(ray(3, degrees, *span) for span in spans)), PX)
    assert crack.length == pytest.approx(283, rel=0.015) and len(crack.tips) == 2
    assert abs((crack.direction - degrees + 90) % 180 - 90) < 1
    (line,) = crack.branches
    assert line.main and [gap.followed_by for gap in line.gaps] == ["direction"] * 3


@pytest.mark.parametrize(
    "parts",
    [
        [(3, (20, 150), (150, 150)), (3, (220, 150), (380, 150))],
        [(3, (20, 150), (380, 150)), (3, (20, 157), (380, 157))],
        [(3, (20, 150), (380, 150)), (3, (120, 157), (260, 157))],
        [(3, (20, 150), (260, 150)), (3, (120, 158), (380, 158))],
        [(3, (20, 150), (200, 150)), (3, (205, 175), (380, 175))],
    ],
    ids=["far apart", "side by side", "beside its middle", "overlapping", "staggered"],
)
def test_neighbours_are_not_joined(parts):
    assert len(measure_cracks(strokes(*parts), PX)) == 2


@pytest.mark.parametrize("zoom", [0.5, 1, 2])
def test_a_gap_between_long_pieces_is_crossed_from_any_distance(zoom):
    parts = [(3, (zoom * a, 20), (zoom * b, 20)) for a, b in ((10, 200), (270, 460))]
    (crack,) = measure_cracks(strokes(*parts, shape=(40, 950)), Scale.uniform(1 / zoom))
    assert crack.length == pytest.approx(450 + 3 / zoom, rel=0.01)


def test_twigs_of_two_networks_are_not_joined_across_a_long_gap():
    sides = [(3, (20, y), (380, y)) for y in (40, 260)]
    twigs = [(3, (200, 40), (200, 100)), (3, (200, 200), (200, 260))]
    assert len(measure_cracks(strokes(*sides, *twigs), PX)) == 2


def test_a_stone_in_a_crack_does_not_part_it_but_ground_between_two_does():
    mask = strokes((31, (-20, 150), (420, 150)))
    (stony,) = measure_cracks(mask & ~strokes((11, (198, 150), (202, 150))), PX)
    assert stony.length == pytest.approx(400, abs=2) and len(stony.branches) == 1
    assert stony.mean_width == pytest.approx(31, abs=0.5)
    (parted,) = measure_cracks(mask & ~strokes((19, (140, 150), (260, 150))), PX)
    assert parted.length > 520


def test_a_crack_that_steps_aside_is_one():
    (crack,) = measure_cracks(strokes((3, (20, 150), (205, 150)), (3, (190, 157), (380, 157))), PX)
    assert crack.branches[0].length == pytest.approx(363 + 7, abs=4)


def test_a_branch_that_stops_just_short_is_a_branch():
    (crack,) = measure_cracks(strokes((5, (20, 50), (380, 50)), (3, (200, 61), (230, 200))), PX)
    assert [branch.main for branch in crack.branches] == [True, False] and crack.direction == 0


@pytest.mark.parametrize(("first", "second"), [(0, 90), (45, 135), (10, 70), (100, 130)])
@pytest.mark.parametrize("widths", [(2, 2), (6, 6), (11, 3)])
def test_two_that_cross_are_two(first, second, widths):
    mask = strokes(ray(widths[0], first, -140, 140), ray(widths[1], second, -110, 110))
    short, long = sorted(measure_cracks(mask, PX), key=lambda crack: crack.length)
    for crack, degrees, width, length in (
        (long, first, widths[0], 280),
        (short, second, widths[1], 220),
    ):
        assert crack.length == pytest.approx(length + width, rel=0.02) and len(crack.branches) == 1
        (alone,) = measure_cracks(strokes(ray(width, degrees, -length / 2, length / 2)), PX)
        assert crack.judged_width == pytest.approx(alone.judged_width, abs=0.2)
        assert abs((crack.direction - degrees + 90) % 180 - 90) < 1


def test_a_wide_crack_that_bends_where_two_hairlines_leave_it_is_one():
    arms = [ray(15, 180, 0, 140), ray(15, 300, 0, 140), ray(3, 0, 0, 140), ray(3, 120, 0, 140)]
    (crack,) = measure_cracks(strokes(*arms), PX)
    assert crack.length == pytest.approx(4 * 140, rel=0.05)


def test_a_grid_is_its_lines():
    across = [(3, (10, y), (390, y)) for y in (60, 150, 240)]
    down = [(3, (x, 10), (x, 290)) for x in (100, 200, 300)]
    found = lengths(measure_cracks(strokes(*across, *down), PX))
    assert found == pytest.approx([283] * 3 + [383] * 3, rel=0.01)


def test_a_spur_straight_ahead_does_not_end_the_main_line():
    mask = strokes((3, (20, 100), (230, 100)), (3, (190, 100), (340, 250)))
    main, _ = measure_cracks(mask, PX)[0].branches
    assert main.length == pytest.approx(173 + 150 * 2**0.5, rel=0.02)


def test_a_ragged_crack_has_one_length_at_any_scale():
    rng, found = np.random.default_rng(0), []
    edges = 40 + 5 * np.array([[-1], [1]]) + rng.uniform(-2, 2, (2, 101))
    for zoom in (0.7, 1, 3):
        y, x = np.indices((round(80 * zoom), round(400 * zoom))) / zoom
        top, bottom = (np.interp(x, np.linspace(0, 400, 101), edge) for edge in edges)
        found += measure_cracks((top < y) & (y < bottom), Scale.uniform(1 / zoom))
    assert lengths(found) == pytest.approx([400] * 3, rel=0.015)


def test_a_fragment_in_line_is_part_of_its_crack_and_one_apart_is_a_speck():
    mask = strokes((3, (20, 50), (300, 50)), (6, (320, 50), (350, 50)), (6, (100, 200), (130, 200)))
    speck, crack = sorted(measure_cracks(mask, Scale.uniform(0.1)), key=lambda each: each.length)
    assert (speck.speck, crack.speck) == (True, False) and crack.distance_to(340, 50) < 0
    assert not any(crack.speck for crack in measure_cracks(mask, Scale.uniform(1)))  # 36 mm


@pytest.mark.parametrize("length_mm", [3, 4, 5])
@pytest.mark.parametrize("start", [(1640, 50), (600, 200)], ids=["in line", "apart"])
def test_a_short_wide_fragment_does_not_decide_a_photo(tmp_path, length_mm, start):
    fragment = 9, start, (start[0] + length_mm / 0.05 - 9, start[1])
    mask = strokes((3, (20, 50), (1610, 50)), fragment, shape=(300, 1800))
    cv2.imwrite(file := str(tmp_path / "wall.png"), mask * np.uint8(255))
    (photo,) = measure(file, masks=True, mm_per_px=0.05, limits=0.3, out=None).photos
    assert photo.worst().length > 79


@pytest.mark.parametrize("width", [1, 9, 25, 45, 58])
def test_widening_makes_no_speck_though_the_skeleton_shrinks(width):
    y, x = np.indices((100, 100)) - 50
    (crack,) = measure_cracks(np.hypot(x / 31, y / (width / 2)) <= 1, PX)
    assert not crack.speck


def test_a_crack_that_ends_at_no_data_leaves_the_photo():
    valid = np.broadcast_to(np.arange(400) < 300, (300, 400))
    (crack,) = measure_cracks(strokes((5, (50, 150), (380, 150))), PX, valid=valid)
    assert crack.leaves_photo and len(crack.tips) == 1
    assert crack.length == pytest.approx(252, abs=1)


def by_window(mask, photo, side, margin):
    for top, left in product(range(0, mask.shape[0], side), range(0, mask.shape[1], side)):
        row, column = max(0, top - margin), max(0, left - margin)
        window = np.s_[row : top + side + margin, column : left + side + margin]
        core = np.s_[top - row : top - row + side, left - column : left - column + side]
        own = None if photo is None else photo[window]
        yield from trace_window(mask[window], own, origin=(row, column), core=core)


@pytest.mark.parametrize(
    ("seed", "side", "margin"), [(0, 37, 64), (1, 101, 64), (2, 330, MARGIN_PX)]
)
def test_window_by_window_gives_the_cracks_of_the_whole(seed, side, margin):
    tiles = [winding_crack(9 * seed + i) | winding_crack(50 + i)[::-1] for i in range(6)]
    mask = np.block([tiles[:3], tiles[3:]]) if margin == MARGIN_PX else tiles[0]
    photo = photo_of(mask) if margin == MARGIN_PX else None
    mask[:, np.arange(mask.shape[1]) % 110 < (8 if photo is None else 45)] = False
    whole = measure_cracks(mask, PX, photo)
    traces = connect_traces(list(by_window(mask, photo, side, margin)))
    parts = sorted((measured(each, PX).crack for each in group_traces(traces)), key=first_order)
    for name in ("length", "mean_width", "max_width", "direction", "leaves_photo", "speck"):
        expected = [getattr(crack, name) for crack in whole]
        assert [getattr(crack, name) for crack in parts] == pytest.approx(expected, rel=5e-3), name
    assert [len(crack.tips) for crack in parts] == [len(crack.tips) for crack in whole]
    assert [crack.area for crack in parts] == pytest.approx([c.area for c in whole], rel=0.03)


def test_noise_is_refused_by_its_density():
    with pytest.raises(CrackbenchError, match="which is noise"):
        trace_window(np.random.default_rng(0).random((600, 600)) > 0.97)
    sparse = np.zeros((3300, 3300), bool)
    sparse[::23, ::23] = True
    assert len(trace_window(sparse)) == 144**2


def test_a_real_crack_in_pieces_is_one(real_data):
    (photo,) = measure(real_data("large-photos") / "7408.JPG", out=None).photos
    crack = max(photo.cracks, key=lambda each: each.length)  # a model may find marks as well
    left, right = sorted(crack.branches[0].centreline[[0, -1], 0])
    # The crack runs between chalk marks at x = 990 and 2990, and fades in the last tenth to each.
    assert 960 < left < 1190 and 2790 < right < 3020 and crack.direction == pytest.approx(8, abs=2)
