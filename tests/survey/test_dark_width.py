import numpy as np
import pytest
from scipy import ndimage
from surveyed_files import on_stroke

from crackbench.survey.calibration.scale import Scale
from crackbench.survey.cracks import measure_cracks
from crackbench.survey.finding import hold_against
from crackbench.survey.inputs.limits import Limit

ENDS = (20, 30), (180, 91)


def line(width_px, fine=1):
    places = (np.moveaxis(np.indices((120 * fine, 200 * fine))[::-1], 0, -1) + 0.5) / fine - 0.5
    return on_stroke(places, width_px, *ENDS)


def photographed(width_px, blur_px=0.5, darkness=0.7):
    covered = line(width_px, 6).reshape(120, 6, 200, 6).mean(axis=(1, 3))
    light = np.linspace(120, 200, 120)[:, None]
    grey = light * (1 - darkness * ndimage.gaussian_filter(covered, blur_px))
    grey += np.random.default_rng(0).normal(0, 3, grey.shape)
    return np.repeat(grey.astype(np.uint8)[..., None], 3, axis=2)


def measured(mask, photo=None):
    (crack,) = measure_cracks(mask, Scale.none(), photo)
    return crack


@pytest.mark.parametrize("width_px", [2, 3, 4.5, 6])
def test_a_generous_mask_is_cut_down_to_the_dark_line(width_px):
    crack = measured(line(width_px + 3), photographed(width_px))
    assert crack.mean_width == pytest.approx(width_px, abs=0.3)
    assert crack.area == pytest.approx(width_px * 171, rel=0.2)


@pytest.mark.parametrize(
    ("mask_px", "photo"),
    [
        (3, dict(width_px=3, blur_px=2)),  # blur widens the line, and the mask stands
        (6, dict(width_px=2, darkness=0.05)),  # too faint to go by
        (16, dict(width_px=5)),  # a wide crack with a pale floor
    ],
)
def test_the_mask_stands_where_the_photo_cannot_better_it(mask_px, photo):
    mask = line(mask_px)
    assert measured(mask, photographed(**photo)).mean_width == measured(mask).mean_width


def test_a_dark_core_does_not_clear_a_wide_stretch_in_a_network_of_hairlines():
    mask = np.zeros((400, 1200), bool)
    mask[20::40, 20:1180] = mask[20:381, 20] = True
    dark = mask.copy()
    dark[19:22, 500:700] = mask[17:24, 500:700] = True
    photo = np.repeat(np.where(dark, 40, 180).astype(np.uint8)[..., None], 3, axis=2)
    (crack,) = measure_cracks(mask, Scale.uniform(0.05), photo)
    assert crack.mask_p95_width < 0.1
    finding = hold_against(Limit("own", 0.25), crack, 0.05, None, assessable=True)
    assert finding.verdict == "too close to call"
    assert finding.length_over == pytest.approx(200 * 0.05, rel=0.05)
