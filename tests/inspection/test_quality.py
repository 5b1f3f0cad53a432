"""Sharpness in tiles of four regions, where no region can be outvoted by many others."""

import cv2
import numpy as np
import pytest
from surveyed_files import concrete, stroke

from crackbench.inspection.quality import Coverage, Region, count_pixels, judge_regions

SHAPE = (256, 256)


def flaw(photo):
    noisy = 255 * photo + np.random.default_rng(1).normal(0, 2, SHAPE)
    rgb, valid = np.dstack([noisy.clip(0, 255).astype(np.uint8)] * 3), np.ones(SHAPE, bool)
    return Coverage.of(SHAPE, judge_regions(rgb, valid), count_pixels(valid)).flaw


def line(width, degrees):
    way = 200 * np.array([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])
    return stroke(width, 120 - way, 120 + way, SHAPE)


@pytest.mark.parametrize("degrees", [0, 22, 45, 100])
def test_a_crack_that_stays_sharp_along_a_shake_does_not_clear_the_tile(degrees):
    stains = cv2.GaussianBlur(np.random.default_rng(0).normal(0, 0.5, SHAPE), (0, 0), 5)
    photo = concrete(line(3, degrees) | np.roll(line(3, degrees), 20, (0, 1))) + stains
    path = np.float32(line(1.5, degrees)[108:133, 108:133])
    assert not flaw(photo)
    assert "blurred" in flaw(cv2.filter2D(photo, -1, path / path.sum()))


@pytest.mark.parametrize("start", [0, 40, 190])
def test_a_sharp_strip_does_not_clear_the_tile(start):
    sharp = concrete(line(3, 50) | line(3, 130))
    photo = cv2.GaussianBlur(sharp, (0, 0), 20)
    photo[:, start : start + 50] = sharp[:, start : start + 50]
    assert flaw(photo)


@pytest.mark.parametrize("degrees", [0, 30])
@pytest.mark.parametrize("width", [2, 6, 12, 30])
def test_a_sharp_crack_in_a_smooth_surface_is_neither_shake_nor_a_strip(width, degrees):
    assert not flaw(cv2.GaussianBlur(np.where(line(width, degrees), 0.15, 0.7), (0, 0), 0.7))


def test_several_flaws_are_listed_in_one_clause():
    regions = np.array([[Region.BLURRED, Region.DARK, Region.PLAIN, Region.SHARP]], np.uint8)
    coverage = Coverage((128, 512), regions, np.array([[30, 20, 10, 40]], np.int32))
    assert coverage.flaw == "30% of the photo is blurred, 20% too dark and 10% without detail"
