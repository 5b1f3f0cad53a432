import cv2
import numpy as np
import pytest
from scipy import ndimage
from scipy.special import ndtr

from crackbench.inspection.calibration.scale import Scale
from crackbench.inspection.sizes import measure_cracks
from crackbench.inspection.widths import Widths, judged_width, measure_widths
from crackbench.inspection.widths.running import running_median

SHAPE = (120, 200)
ALONG, ACROSS = np.array([0.28, 0.96]), np.array([0.96, -0.28])
MIDDLE = np.array([60.3, 100.0])
ROWS_COLUMNS = np.moveaxis(np.indices(SHAPE), 0, -1) - MIDDLE
X, Y = ROWS_COLUMNS @ ALONG, ROWS_COLUMNS @ ACROSS


def band(width_px, at=0, blur_px=0.7, across=Y):
    return ndtr((across - at + width_px / 2) / blur_px) - ndtr(
        (across - at - width_px / 2) / blur_px
    )


def photographed(darkness, light=150, noise=2):
    grey = light * (1 - darkness) + np.random.default_rng(0).normal(0, noise, SHAPE)
    return np.repeat(grey.round().clip(0, 255).astype(np.uint8)[..., None], 3, axis=2)


def along(photo, outline_px, off_px=0):
    points = MIDDLE + np.arange(-80, 81)[:, None] * ALONG + off_px * ACROSS
    return measure_widths(photo, points, np.full(161, outline_px), np.array([0, 161]))


def judged(*branches):
    return judged_width(branches, [np.ones(len(each.width)) for each in branches])


def exactly(widths):
    return Widths(*np.tile(np.asarray(widths, float), (3, 1)))


@pytest.mark.parametrize("blur_px", [0.7, 2])
@pytest.mark.parametrize("width_px", [0.3, 0.6, 1, 2, 3, 4.5, 8, 20])
def test_an_even_crack_has_its_width_whatever_the_blur_and_the_brush(width_px, blur_px):
    photo = photographed(0.88 * band(width_px, blur_px=blur_px))
    (crack,) = measure_cracks(np.abs(Y) < width_px / 2 + 1.5, Scale.none(), photo)
    assert crack.mean_width == pytest.approx(width_px, abs=0.08 + 0.04 * width_px)
    assert crack.p95_width == pytest.approx(width_px, abs=0.12 + 0.04 * width_px)
    assert crack.width_interval[0] < width_px < crack.width_interval[1]


def test_only_a_crack_whose_interval_reaches_zero_is_too_thin_to_measure():
    photos = photographed(0.88 * band(0.25)), photographed(0.88 * band(0.9)), None
    cracks = [measure_cracks(np.abs(Y) < 0.8, Scale.none(), photo)[0] for photo in photos]
    assert [crack.too_thin for crack in cracks] == [True, False, True]


@pytest.mark.parametrize("off_px", [0, 2])
@pytest.mark.parametrize("outline", [lambda w: 3, lambda w: 0.6 * w, lambda w: 2 * w + 2])
@pytest.mark.parametrize("width_px", [0.8, 2.5, 5, 9])
def test_a_rough_centreline_and_outline_are_enough(width_px, outline, off_px):
    got = along(photographed(0.88 * band(width_px)), outline(width_px), off_px)
    assert got.width.mean() == pytest.approx(width_px, abs=0.3)


@pytest.mark.parametrize("width_px", [1, 3, 5, 12, 40, 90])
@pytest.mark.parametrize("place", [0.25, 0.5])
def test_a_black_opening_has_its_width_however_thin_the_outline(width_px, place):
    photo = np.full((120, 200, 3), 170, np.uint8)
    photo[15 : 15 + width_px] = 0
    points = np.column_stack([np.full(200, 14.5 + place * width_px), np.arange(200)])
    got = measure_widths(photo, points, np.full(200, 2), np.array([0, 200]))
    assert got.width == pytest.approx(width_px, abs=0.3, rel=0.01)
    assert (got.high > width_px).all()


def test_a_branch_that_runs_into_an_opening_does_not_take_its_length_for_a_width():
    opening = band(30, at=70, across=X) * band(90)
    got = along(photographed(0.95 * np.maximum(opening, band(2))), 3)
    assert got.width.max() < 30


@pytest.mark.parametrize("shadow", [100, 140])
def test_a_hairline_in_a_bar_of_shadow_is_not_as_wide_as_the_shadow(shadow):
    got = judged(along(photographed(0.88 * band(0.8), light=180 - shadow * band(30)), 3))
    assert got.width == pytest.approx(0.8, abs=0.2) and got.high < 2


def test_widening_any_stretch_in_the_photo_lowers_neither_the_width_nor_its_interval():
    rng = np.random.default_rng(0)
    for _ in range(150):
        width_px, more_px = np.exp(rng.uniform(np.log([0.3, 0.2]), np.log([14, 25])))
        darkness, blur_px, brush_px = rng.uniform([0.2, 0.6, 0.5], [0.95, 2, 3])
        start, length_px = rng.uniform([-90, 4], [60, 120])
        got = []
        for added_px in (0, more_px):
            drawn, outline = (
                width_px * (1 + 0.2 * np.sin(x / 20))
                + added_px * band(length_px, start + length_px / 2, 2, across=x)
                for x in (X, np.arange(-80, 81))
            )
            photo = photographed(darkness * band(drawn, blur_px=blur_px))
            got.append(judged(along(photo, outline + brush_px)))
        assert np.subtract(got[1], got[0]).min() > -0.05  # what the photo's noise can do


@pytest.mark.parametrize("darkness", [0.35, 0.6, 0.88])
def test_widening_in_the_photo_raises_the_width_and_its_interval_without_a_jump(darkness):
    widths = np.arange(0.4, 9, 0.2)
    got = np.array([judged(along(photographed(darkness * band(w)), w + 1.5)) for w in widths])
    steps = np.diff(got, axis=0)
    assert steps.min() > -0.05 and steps[:, 0].max() < (0.35 if darkness > 0.8 else 1)
    covered = (widths > 3) | (darkness > 0.5)  # a finer, paler line is also a narrower dark one
    assert (got[:, 2] > widths)[covered].all() and (got[:, 1] < widths).all()


@pytest.mark.parametrize("width_px", [8, 16, 40])
@pytest.mark.parametrize(
    ("inside", "measurable"),
    [
        (lambda w: 0.2 * band(w), True),  # a pale floor
        (lambda w: 0.6 * (band(w) - band(w - 3)), True),  # debris between two shaded rims
        (lambda w: -0.5 * band(w), True),  # lime
        (lambda w: 0.07 * band(w), False),
        (lambda w: 0.7 * band(1, at=w / 2 - 0.5), False),  # one rim in shade
        (lambda w: 0.2 * band(w) + 0.6 * band(w / 4), False),  # a dark core between pale walls
        (lambda w: 0 * Y, True),  # a filling that cannot be told from the surface
    ],
)
def test_a_pale_floor_or_a_filling_is_never_cleared(width_px, inside, measurable):
    got = judged(along(photographed(inside(width_px)), width_px + 1))
    assert got.low < width_px < got.high
    assert not measurable or got.width == pytest.approx(width_px, abs=1)


@pytest.mark.parametrize("width_px", [16, 100, 200])
@pytest.mark.parametrize(
    ("darkness", "outline"),
    [(1, lambda w: 2), (0.88, lambda w: w + 6), (0.3, lambda w: w + 6), (-0.5, lambda w: w + 6)],
)
def test_the_edges_of_a_gap_or_of_lime_give_its_width_and_not_the_mask(width_px, darkness, outline):
    grey = 150 * (1 - darkness * band(width_px, at=200, across=np.indices((400, 50))[0]))
    photo = np.repeat(grey.round().astype(np.uint8)[..., None], 3, axis=2)
    points = np.column_stack([np.full(50, 202), np.arange(50)])
    got = measure_widths(photo, points, np.full(50, outline(width_px)), np.array([0, 50]))
    assert got.width == pytest.approx(width_px, abs=0.3, rel=0.01)


@pytest.mark.parametrize("width_px", [2, 4, 6])
def test_a_fine_line_of_lime_is_not_read_too_narrow(width_px):
    got = judged(along(photographed(-0.3 * band(width_px)), width_px + 2))
    assert width_px - 0.1 < got.width < width_px + 0.7


def test_real_profiles_are_measured_as_well_as_by_the_published_method(real_data):
    """Benz and Rodehorst's rectangle transform errs by 0.36 px over all their profiles."""
    errors = []
    for path in real_data("width-profiles").glob("*/*.csv"):
        names, values, _, levels = (line.split(",") for line in path.read_text().splitlines())
        true_px = float(values[[name.strip() for name in names].index("width_px")])
        grey = np.array(levels, float).round().astype(np.uint8)
        photo, middle = np.tile(grey[:, None, None], (1, 2, 3)), (len(grey) - 1) / 2
        points = np.array([(middle, 0), (middle, 1)])
        got = measure_widths(photo, points, np.full(2, true_px + 4), np.array([0, 2]))
        errors.append(got.width[0] - true_px)
    assert np.abs(errors).mean() < 0.36 and abs(np.mean(errors)) < 0.1


def test_a_wide_crack_that_shows_only_one_shaded_rim_has_the_masks_width():
    got = judged(along(photographed(0.7 * band(1, at=19.5)), 40))
    assert got.width == pytest.approx(40, abs=1)


def jpeg(photo):
    return cv2.imdecode(cv2.imencode(".jpg", photo, [cv2.IMWRITE_JPEG_QUALITY, 30])[1], 1)


@pytest.mark.parametrize("width_px", [1, 5])
@pytest.mark.parametrize(
    "spoil",
    [
        lambda dark: photographed(dark, light=45),
        lambda dark: photographed(dark, noise=8),
        lambda dark: jpeg(photographed(dark)),
        lambda dark: photographed(dark, light=90 + 90 * ndtr(X / 1.5)),  # a shadow across it
        lambda dark: photographed(dark, light=90 + 90 * ndtr(Y / 1.5)),  # and along it
        lambda dark: photographed(np.maximum(dark, 0.88 * band(1.5, at=8))),  # a neighbour
        lambda dark: photographed(np.maximum(dark, 0.88 * band(4, across=X))),  # a crossing
    ],
)
def test_light_noise_and_other_cracks_leave_the_width(width_px, spoil):
    got = along(spoil(0.88 * band(width_px)), width_px + 2)
    assert got.width.mean() == pytest.approx(width_px, abs=0.25)
    assert judged(got).low < width_px < judged(got).high < width_px + 3


@pytest.mark.parametrize("at_px", [-6, -3, 2, 4, 8])
def test_a_shadows_edge_beside_a_crack_leaves_its_width_in_the_interval(at_px):
    got = judged(along(photographed(0.88 * band(1.5), 90 + 90 * ndtr((Y - at_px) / 1.5)), 3))
    assert got.low < 1.5 < got.high


def test_a_crack_along_the_border_is_measured_from_its_inner_side():
    photo = photographed(0.88 * band(1.2, at=2, across=np.indices(SHAPE)[0]))
    points = np.column_stack([np.full(200, 2), np.arange(200)])
    got = measure_widths(photo, points, np.full(200, 3), np.array([0, 200]))
    assert got.width == pytest.approx(1.2, abs=0.2)


@pytest.mark.parametrize("level", [0, 128, 255])
@pytest.mark.parametrize("offsets", [[0], [0, 1], [0, 2, 2, 5]])
def test_blank_photos_and_lines_of_no_length_give_ordered_numbers(level, offsets):
    count = offsets[-1]
    photo = np.full((1, 3, 3), level, np.uint8)
    got = measure_widths(photo, np.zeros((count, 2)), np.ones(count), np.array(offsets))
    assert len(got.width) == count and ((got.low <= got.width) & (got.width < got.high)).all()


def test_a_mask_alone_is_good_to_a_pixel_and_a_thin_one_only_a_bound():
    got = measure_widths(None, np.zeros((3, 2)), np.array([1, 1.9, 6]), np.array([0, 3]))
    assert got.low.tolist() == [0, 0, 5] and got.high.tolist() == [2, 2.9, 7]


def test_the_running_median_is_that_of_scipy_within_each_line():
    values = np.random.default_rng(0).integers(20, size=100).astype(float)
    got = running_median(values, np.array([0, 3, 100]), 4)
    expected = ndimage.median_filter(values[3:], 9)[4:-4]
    assert got[3:].tolist() == np.pad(expected, 4, "edge").tolist()
    assert got[:3].tolist() == [np.median(values[:3])] * 3


def test_widening_any_part_never_lowers_the_judged_width():
    rng = np.random.default_rng(0)
    for _ in range(200):
        sizes = [rng.uniform(1, 4, (3, n)) for n in rng.integers(2, 400, rng.integers(1, 4))]
        lengths = [rng.uniform(0.5, 1.5, each.shape[1]) for each in sizes]
        before = judged_width([Widths(*each) for each in sizes], lengths)
        start = rng.integers(sizes[0].shape[1])
        sizes[0][:, start : start + rng.integers(1, 150)] += rng.uniform(0, 30)
        assert np.greater_equal(judged_width([Widths(*s) for s in sizes], lengths), before).all()


@pytest.mark.parametrize("wide_px", [21, 31])
def test_a_sustained_stretch_decides_in_a_network_and_spalls_and_crossings_do_not(wide_px):
    hairlines, widths = [exactly(np.full(2000, 3))] * 10, np.full(3000, 3)
    widths[500:540] = widths[::150] = wide_px
    assert judged(exactly(widths), *hairlines) == (3, 3, 3)
    widths[1000:1140] = wide_px
    assert judged(exactly(widths), *hairlines) == (wide_px,) * 3
    assert judged(exactly([3] * 100 + [wide_px] * 15)).width == 3
