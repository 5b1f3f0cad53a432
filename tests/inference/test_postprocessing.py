import numpy as np
import pytest
from scipy import ndimage

from crackbench import CrackbenchError
from crackbench.inference.postprocessing import PostProcessing


def test_the_steps_equal_scipys_in_the_papers_order():
    scores = ndimage.gaussian_filter(np.random.default_rng(0).random((90, 120), np.float32), 1.5)
    scores = np.pad(scores, 6)
    square = np.ones((3, 3))
    mask = ndimage.binary_closing(ndimage.binary_opening(scores > 0.52, square), np.ones((5, 5)))
    regions = ndimage.label(mask, square)[0]
    expected = mask & (np.bincount(regions.ravel())[regions] >= 40)
    assert 0 < expected.sum() < mask.sum()
    assert np.array_equal(PostProcessing(0.52, 3, 5, 40).apply(scores), expected)


def test_a_score_at_the_threshold_is_not_crack():
    assert PostProcessing(0.5).apply(np.float32([[0.5, 0.51]])).tolist() == [[False, True]]


def test_a_slanting_hairline_is_one_region():
    assert PostProcessing(min_area=20).apply(np.eye(20, dtype=bool)).sum() == 20


@pytest.mark.parametrize("settings", [{"threshold": 128}, {"closing": 4}, {"min_area": -1}])
def test_impossible_settings_are_refused(settings):
    with pytest.raises(CrackbenchError):
        PostProcessing(**settings)


def test_a_doubtful_stretch_stays_only_if_it_joins_a_sure_crack():
    scores = np.zeros((9, 40), np.float32)
    scores[[1, 4, 7]] = 0.6
    scores[1, :10], scores[4, :9] = 0.95, 0.95
    assert PostProcessing(min_area=10, sure=0.9).apply(scores).nonzero()[0].tolist() == [1] * 40
    assert PostProcessing(sure=0.9).apply(scores).sum() == 80
