import numpy as np
import pytest
from known_shapes import winding_crack
from PIL import Image
from PIL.ExifTags import IFD, Base
from surveyed_files import marker_photo, oblique, on_stroke, stroke

import crackbench
from crackbench.inspection.calibration.exif import Camera
from crackbench.inspection.calibration.marker import find_markers, marker_scale
from crackbench.inspection.calibration.scale import Scale
from crackbench.inspection.sizes import measure_cracks
from crackbench.inspection.tracing.islands import without_islands


@pytest.mark.parametrize("degrees", [0, 30, 90, 135])
def test_a_straight_crack_has_its_size_direction_and_tips_in_mm(degrees):
    half = 70 * np.array([np.cos(np.radians(degrees)), -np.sin(np.radians(degrees))])
    centre = np.array([150.2, 100.3])
    mask = stroke(12, centre - half, centre + half)
    (crack,) = measure_cracks(mask, Scale.uniform(0.1))
    assert crack.length == pytest.approx(15.2, rel=0.015)
    assert (crack.mean_width, crack.p95_width) == pytest.approx((1.2, 1.2), abs=0.025)
    assert crack.area == pytest.approx(14 * 1.2 + np.pi * 0.6**2, rel=0.02)
    assert abs((crack.direction - degrees + 90) % 180 - 90) < 1
    assert [tip.radius for tip in crack.tips] == pytest.approx([0.6, 0.6], rel=0.1)
    assert not (crack.leaves_photo or crack.too_thin)


@pytest.mark.parametrize("seed", range(4))
def test_the_cracks_add_up_to_what_the_metrics_measure(seed):
    mask = winding_crack(seed) | (np.random.default_rng(seed).random((256, 320)) > 0.999)
    mask |= stroke(41, (60, 60), (61, 60), mask.shape) & ~stroke(30, (60, 60), (61, 60), mask.shape)
    cracks, whole = measure_cracks(mask, Scale.none()), crackbench.CrackMask(without_islands(mask))
    # The metrics follow a skeleton's every wiggle, and cross no gap.
    assert sum(crack.length for crack in cracks) == pytest.approx(whole.length, rel=0.015)
    assert sum(crack.area for crack in cracks) == pytest.approx(whole.area, rel=1e-3)
    assert max(crack.max_width for crack in cracks) == pytest.approx(whole.widths.max(), rel=1e-5)
    tips = sorted((tip.x, tip.y, tip.radius) for crack in cracks for tip in crack.tips)
    assert np.array(tips) == pytest.approx(np.array(sorted(whole.tips)), abs=0.006)


def test_a_short_spall_sets_the_largest_width_but_not_the_95th_percentile():
    mask = stroke(5, (-9, 60), (980, 60), (120, 1000)) | stroke(
        15, (700, 60), (712, 60), (120, 1000)
    )
    (crack,) = measure_cracks(mask, Scale.none())
    assert crack.p95_width == pytest.approx(5, abs=0.3) and crack.max_width > 13
    assert (crack.max_width_at.x, crack.max_width_at.y) == pytest.approx((706, 60), abs=5)
    assert abs(crack.judged_at.x - 706) > 20
    assert crack.leaves_photo and len(crack.tips) == 1


def test_a_fork_is_one_crack_with_a_main_line_and_a_branch():
    mask = stroke(5, (40, 60), (240, 60)) | stroke(5, (140, 60), (140, 190))
    (crack,) = measure_cracks(mask, Scale.none())
    assert [branch.main for branch in crack.branches] == [True, False] and len(crack.tips) == 3
    lengths = [branch.length for branch in crack.branches]
    assert lengths == pytest.approx([205, 132.5], rel=0.01)
    assert crack.length == pytest.approx(337.5, rel=0.01) and crack.direction == 0


@pytest.mark.parametrize(("tilt", "roll"), [(0, 0), (30, 0), (30, 90), (30, 215)])
def test_a_marker_seen_at_an_angle_gives_sizes_within_two_percent(tilt, roll):
    wall = oblique(tilt, roll)
    (marker,) = find_markers(marker_photo(wall, 60, (-130, -90)))
    start, end = np.array([-20, 110]), np.array([140, -60])
    mask = on_stroke(wall, 6, start, end) | on_stroke(wall, 2, (-125, -70), (-75, -70))
    (crack,) = measure_cracks(marker.blanked(mask), marker.scale(60, mask.shape))
    assert crack.length == pytest.approx(np.hypot(*(end - start)) + 6, rel=0.02)
    assert (crack.mean_width, crack.p95_width) == pytest.approx((6, 6), rel=0.02)
    assert crack.area == pytest.approx(6 * np.hypot(*(end - start)) + np.pi * 9, rel=0.02)


def test_markers_of_two_sizes_give_no_scale():
    wall = oblique(10, 0)
    left, right = marker_photo(wall, 40, (-150, -90)), marker_photo(wall, 80, (40, -90))
    markers = find_markers(np.hstack([left[:, :500], right[:, 500:]]))
    with pytest.raises(crackbench.CrackbenchError, match="differ in size"):
        marker_scale(markers, 40, wall.shape[:2])


def camera(tmp_path, size, **tags):
    exif = Image.Exif()
    exif.get_ifd(IFD.Exif).update({Base[name]: value for name, value in tags.items()})
    Image.new("RGB", size).save(tmp_path / "photo.jpg", exif=exif)
    return Camera.of(tmp_path / "photo.jpg")


@pytest.mark.parametrize(
    "tags",
    [
        dict(FocalLengthIn35mmFilm=50),
        dict(FocalPlaneXResolution=6000 / 3.6, FocalPlaneResolutionUnit=3, ExifImageWidth=6000),
    ],
)
def test_a_50_mm_lens_at_1050_mm_sees_720_mm_across_a_full_frame(tags, tmp_path):
    scale = camera(tmp_path, (600, 400), FocalLength=50.0, **tags).scale_at(1050)
    assert 600 * scale.coarsest((400, 600)) == pytest.approx(720, rel=1e-3)


@pytest.mark.parametrize(
    ("tags", "cause"),
    [
        (dict(FocalLength=50.0), "no focal length and sensor size"),
        (dict(FocalLengthIn35mmFilm=50, ExifImageWidth=600, ExifImageHeight=600), "cropped"),
        (dict(FocalLengthIn35mmFilm=50, DigitalZoomRatio=2.0), "digital zoom"),
    ],
)
def test_exif_that_cannot_be_trusted_gives_no_scale(tags, cause, tmp_path):
    with pytest.raises(crackbench.CrackbenchError, match=cause):
        camera(tmp_path, (600, 400), **tags).scale_at(1000)
