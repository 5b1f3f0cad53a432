import subprocess
import sys

import numpy as np
import pytest
from PIL import Image, ImageEnhance
from scipy import ndimage
from skimage import color, draw

from crackbench.augment.branches import branch_synthesis
from crackbench.augment.catalogue import AUGMENTATIONS
from crackbench.augment.colour import colour_jitter
from crackbench.augment.framing import flip, zoom
from crackbench.augment.unbroken import unbroken_mask
from crackbench.augment.warps import elastic, width_scaling
from crackbench.errors import CrackbenchError
from crackbench.geometry import CrackMask

every_augmentation = pytest.mark.parametrize("record", AUGMENTATIONS, ids=lambda r: r.name)
CRACK, CONCRETE = (60, 40, 20), (180, 180, 170)


def paint(mask):
    return np.where(mask[..., None], CRACK, CONCRETE).astype(np.uint8)


def bar(width, degrees, size=128, length=np.inf):
    y, x = np.indices((size, size)) - np.array([size / 2 + 0.13, size / 2 + 0.29])[:, None, None]
    sin, cos = np.sin(np.radians(degrees)), np.cos(np.radians(degrees))
    return (np.abs(y * cos - x * sin) < width / 2) & (np.abs(x * cos + y * sin) < length / 2)


def hairline(degrees, size=128, reach=36):
    mask = np.zeros((size, size), bool)
    step = reach * np.array([np.sin(np.radians(degrees)), np.cos(np.radians(degrees))])
    mask[draw.line(*np.rint([size / 2 - step, size / 2 + step]).astype(int).ravel())] = True
    return mask


def pieces(mask):
    return ndimage.label(mask, np.ones((3, 3)))[1]


def rngs(count):
    return [np.random.default_rng(seed) for seed in range(count)]


@every_augmentation
@pytest.mark.parametrize("shape", [(64, 64), (37, 91), (1, 1), (2, 9)])
@pytest.mark.parametrize("share", [0, 0.1, 1])
def test_any_crop_keeps_its_form_and_its_inputs(record, shape, share):
    source = np.random.default_rng(0)
    photo = source.integers(0, 256, (*shape, 3), np.uint8)[::-1]
    mask = (source.random(shape) < share)[::-1]
    before = photo.copy(), mask.copy()
    for rng in rngs(4):
        new_photo, new_mask = record.apply(photo, mask, rng)
        assert (new_photo.shape, new_photo.dtype) == (photo.shape, np.uint8)
        assert (new_mask.shape, new_mask.dtype) == (mask.shape, bool)
        assert share or not new_mask.any()
    assert np.array_equal(photo, before[0]) and np.array_equal(mask, before[1])


@every_augmentation
def test_the_seed_alone_decides_the_result(record):
    mask = bar(4, 25)
    first, again = ([record.apply(paint(mask), mask, rng)[0] for rng in rngs(6)] for _ in "12")
    assert np.array_equal(first, again)
    assert len({photo.tobytes() for photo in first}) > 1


@every_augmentation
def test_the_mask_marks_the_dark_pixels_of_the_photo(record):
    mask = bar(5, 25) | bar(3, 100)
    for rng in rngs(8):
        photo, new_mask = record.apply(paint(mask), mask, rng)
        red = photo[..., 0].astype(float)
        darkness = (np.median(red) - red) / (np.median(red) - np.median(red[new_mask]))
        assert darkness[new_mask].min() > 0.15
        assert darkness[~new_mask].max() < 0.85


@pytest.mark.parametrize(
    ("augment", "parameters"),
    [
        (elastic, dict(alpha=3, sigma=3)),
        (elastic, dict(alpha=5, sigma=5)),
        (elastic, dict(alpha=10, sigma=5)),
        (width_scaling, dict()),
        (width_scaling, dict(low=0.5, high=0.5)),
        (branch_synthesis, dict(probability=1)),
    ],
)
@pytest.mark.parametrize("degrees", [0, 20, 45, 70, 90, 135])
def test_a_one_pixel_crack_stays_whole(augment, parameters, degrees):
    mask = hairline(degrees)
    for rng in rngs(8):
        new_mask = augment(paint(mask), mask, rng, **parameters)[1]
        assert pieces(new_mask) == 1
        assert new_mask.sum() > 0.85 * mask.sum()


@pytest.mark.parametrize("factor", [0.25, 0.5, 0.8, 1.3, 2])
@pytest.mark.parametrize("turn", [0, 1])
def test_zoom_keeps_a_one_pixel_crack_whole(factor, turn):
    mask = np.zeros((128, 128), bool)
    mask[draw.line(60, 0, 70, 127)] = True
    mask = np.rot90(mask, turn)
    for rng in rngs(6):
        new_mask = np.rot90(zoom(paint(mask), mask, rng, low=factor, high=factor)[1], -turn)
        labels = ndimage.label(new_mask, np.ones((3, 3)))[0]
        whole = set(labels[:, :3].flat) & set(labels[:, -3:].flat) - {0}
        assert whole or new_mask[[0, -1]].any()


@pytest.mark.parametrize("factor", [0.5, 2])
def test_zoom_scales_width_by_its_factor(factor):
    mask = bar(8, 10)
    zoomed = [zoom(paint(mask), mask, rng, low=factor, high=factor)[1] for rng in rngs(16)]
    widths = [np.median(CrackMask(new_mask).widths) for new_mask in zoomed]
    assert np.mean(widths) == pytest.approx(8 * factor, rel=0.05)


@pytest.mark.parametrize("factor", [0.8, 1.2, 2])
@pytest.mark.parametrize("width", [2, 3, 6, 14])
@pytest.mark.parametrize("degrees", [0, 27, 45])
def test_width_scaling_multiplies_the_measured_width(factor, width, degrees):
    mask = bar(width, degrees)
    scaled = [width_scaling(paint(mask), mask, rng, low=factor, high=factor) for rng in rngs(80)]
    assert np.mean([new.sum() for _, new in scaled]) / mask.sum() == pytest.approx(factor, rel=0.05)
    after = np.mean([CrackMask(new_mask).widths.mean() for _, new_mask in scaled])
    assert after / CrackMask(mask).widths.mean() == pytest.approx(factor, rel=0.08)


def test_width_scaling_widens_a_hairline_beside_a_wide_crack_in_photo_and_mask():
    mask = np.zeros((128, 128), bool)
    mask[30], mask[80:96] = True, True
    scaled = [width_scaling(paint(mask), mask, rng, low=1.3, high=1.3) for rng in rngs(60)]
    masks = np.mean([new_mask for _, new_mask in scaled], axis=(0, 2))
    reds = np.mean([photo[..., 0] for photo, _ in scaled], axis=(0, 2))
    for profile in (masks, (CONCRETE[0] - reds) / (CONCRETE[0] - CRACK[0])):
        assert profile[:60].sum() == pytest.approx(1.3, abs=0.12)
        assert profile[60:].sum() == pytest.approx(1.3 * 16, abs=0.4)


def test_width_scaling_leaves_length_alone():
    mask = bar(4, 0, length=80)
    widened = width_scaling(paint(mask), mask, np.random.default_rng(0), low=1.5, high=1.5)[1]
    assert widened.any(axis=0).sum() == pytest.approx(80, abs=4)


@pytest.mark.parametrize(("alpha", "sigma"), [(3, 3), (10, 5)])
def test_alpha_is_the_largest_displacement(alpha, sigma):
    y, x = np.indices((60, 60))
    ramp = (4 * np.dstack([x, y, x])).astype(np.uint8)
    largest = []
    for rng in rngs(12):
        warped = elastic(ramp, np.zeros((60, 60), bool), rng, alpha=alpha, sigma=sigma)[0]
        largest.append(np.hypot(warped[..., 0] / 4 - x, warped[..., 1] / 4 - y).max())
    assert max(largest) == pytest.approx(alpha, abs=0.3)


def test_elastic_keeps_the_mean_width():
    mask = bar(3, 30)
    areas = [elastic(paint(mask), mask, rng)[1].sum() for rng in rngs(20)]
    assert np.mean(areas) == pytest.approx(mask.sum(), rel=0.03)


def test_a_narrow_fork_is_not_bridged():
    coverage = np.full((7, 20), 0.2, np.float32)
    coverage[[2, 4]] = 1
    coverage[3, :2] = 1
    coverage[3, 8] = 0.1
    assert np.array_equal(unbroken_mask(coverage), coverage == 1)


def test_a_branch_is_attached_thinner_than_its_parent_and_in_its_tones():
    mask = bar(8, 0, size=256)
    for rng in rngs(10):
        photo, new_mask = branch_synthesis(paint(mask), mask, rng, probability=1, most=1)
        branch = new_mask & ~mask
        assert pieces(new_mask) == 1 and new_mask[mask].all() and branch.any()
        assert ndimage.distance_transform_edt(branch).max() <= 5
        assert np.abs(photo[branch].min(axis=0).astype(int) - CRACK).max() < 30
        far = ndimage.distance_transform_edt(~new_mask) > 3
        assert np.array_equal(photo[far], paint(mask)[far])


def test_branches_taper():
    mask = bar(10, 0, size=256)
    grown = [branch_synthesis(paint(mask), mask, rng, probability=1, most=1)[1] for rng in rngs(10)]
    radii = [tip.radius for new_mask in grown for tip in CrackMask(new_mask).tips]
    assert len(radii) >= 6 and np.median(radii) < 1.5


def test_probability_is_the_share_of_crops_that_branch():
    mask = bar(3, 0)
    grown = [branch_synthesis(paint(mask), mask, rng, probability=0.3)[1] for rng in rngs(200)]
    assert np.mean([(new != mask).any() for new in grown]) == pytest.approx(0.3, abs=0.08)


def test_colour_jitter_agrees_with_pillow_and_keeps_the_hue():
    photo = np.random.default_rng(0).integers(0, 256, (32, 32, 3), np.uint8)
    mask = np.zeros((32, 32), bool)
    ours = colour_jitter(photo, mask, np.random.default_rng(0), low=0.8, high=0.8)[0]
    theirs = Image.fromarray(photo)
    for enhancer in (ImageEnhance.Brightness, ImageEnhance.Contrast, ImageEnhance.Color):
        theirs = enhancer(theirs).enhance(0.8)
    assert np.abs(ours - np.asarray(theirs, float)).max() <= 3
    turn = color.rgb2hsv(ours)[..., 0] - color.rgb2hsv(photo)[..., 0]
    assert np.percentile(np.abs(turn), 90) < 0.01


def test_flip_gives_all_eight_symmetries_of_the_square():
    mask = np.random.default_rng(0).random((5, 5)) < 0.5
    expected = {np.rot90(image, k).tobytes() for image in (mask, mask.T) for k in range(4)}
    assert {flip(paint(mask), mask, rng)[1].tobytes() for rng in rngs(60)} == expected


@pytest.mark.parametrize(
    ("augment", "parameters", "message"),
    [
        (branch_synthesis, dict(probability=1.5), "probability to a number from 0 to 1"),
        (branch_synthesis, dict(probability="high"), "probability='high'"),
        (width_scaling, dict(low=1.2, high=0.8), "low=1.2 above high=0.8"),
        (width_scaling, dict(low=0), "low=0"),
        (elastic, dict(alpha=-1), "alpha=-1"),
        (elastic, dict(sigma=float("nan")), "sigma=nan"),
        (colour_jitter, dict(high=None), "high=None"),
        (zoom, dict(high=True), "high=True"),
    ],
)
def test_a_bad_value_is_named_even_on_a_crop_without_a_crack(augment, parameters, message):
    mask = np.zeros((8, 8), bool)
    with pytest.raises(CrackbenchError, match=f"{augment.__name__} .*{message}"):
        augment(paint(mask), mask, np.random.default_rng(0), **parameters)


def test_the_catalogue_loads_nothing_heavy():
    code = (
        "import sys, crackbench.augment.catalogue, crackbench.generator.painted; "
        "print([name for name in ('cv2', 'numba', 'scipy') if name in sys.modules])"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
