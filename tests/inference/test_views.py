import numpy as np
import pytest
from scipy import ndimage

from crackbench.inference import Tiling, along_centreline, with_views

VIEWS = Tiling(2048, views=3)


def knows_up_to_60_px(tile):
    dark = tile[..., 0] < 128
    return np.float32(dark & ~ndimage.grey_opening(dark, (61, 1), mode="nearest"))


def banded(width_px, top=440):
    photo = np.full((1104, 1001, 3), 200, np.uint8)
    photo[top : top + width_px] = 40
    return photo


@pytest.mark.parametrize(("width_px", "score"), [(1, 4 / 7), (2, 6 / 7), (20, 1)])
def test_each_view_counts_by_its_resolution(width_px, score):
    def knows(tile):  # a view in which the band fills no whole row misses it
        return np.float32(ndimage.maximum_filter1d(tile[..., 0] < 50, 3, axis=0))

    scores = VIEWS.predict(knows, banded(width_px))
    assert scores[440 + width_px // 2] == pytest.approx(score)
    assert not scores[:430].any() and not scores[450 + width_px :].any()


@pytest.mark.parametrize("width_px", [96, 200])
def test_a_gap_that_only_the_small_views_show_is_found_if_two_of_them_agree(width_px):
    def only_a_quarter(tile):
        return knows_up_to_60_px(tile) * (tile.shape[1] == 256)

    photo, middle = banded(width_px), 440 + width_px // 2
    scores = VIEWS.predict(knows_up_to_60_px, photo)[:, 500]
    assert scores[middle] == pytest.approx(1) and (scores > 0.5).sum() == pytest.approx(
        width_px, abs=4
    )
    assert VIEWS.predict(only_a_quarter, photo)[middle] == pytest.approx(1 / 7)


@pytest.mark.parametrize("size", [(1, 1), (37, 101), (225, 417), (1100, 1300)])
def test_small_and_large_photos_get_the_same_views(size):
    def score(tile):
        return np.full(tile.shape[:2], 0.25, np.float32)

    assert VIEWS.predict(score, np.zeros((*size, 3), np.uint8)) == pytest.approx(
        np.full(size, 0.25)
    )


def test_padding_makes_no_line_of_a_dark_band_along_the_border():
    assert not Tiling().predict(knows_up_to_60_px, banded(8, 1096)[1070:]).any()


def test_a_threshold_that_was_chosen_for_close_ups_still_passes_what_the_full_size_finds():
    stored = {"tiling": {"close_ups": True}, "post_processing": {"threshold": 0.7, "closing": 3}}
    record = with_views(stored)
    assert record["tiling"]["views"] == 3
    assert record["post_processing"] == {"threshold": 0.4, "closing": 3}
    stored["tiling"]["close_ups"] = False
    assert with_views(stored) == stored


def test_a_confidence_follows_a_stretch_and_not_a_single_point_or_another_line():
    scores = np.zeros((20, 200))
    scores[5, :100], scores[5, 100:], scores[5, 40:44], scores[15] = 0.9, 0.4, 0.1, 0.6
    lines = np.array([(row, column) for row in (6, 15) for column in range(200)])
    along = along_centreline(scores, lines, np.array([0, 200, 200, 400]))
    assert along.tolist() == [0.9] * 101 + [0.4] * 99 + [0.6] * 200
