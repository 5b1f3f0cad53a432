import numpy as np
import pytest
from scipy import stats
from simulated_boards import ERROR, World

from crackbench.ranking.significance import Resampler, against_leader, difference


def estimate(seeds, photo=None):
    """Return the estimate of a mean, from each seed's per-image values."""
    photo = np.arange(len(seeds[0])) if photo is None else photo
    figures = [np.mean([value for value in own if value is not None]) for own in seeds]
    return Resampler(photo.max() + 1).estimate(ERROR, figures, seeds, [photo] * len(seeds))


@pytest.mark.parametrize(("models", "seeds", "seed_sd"), [(3, 3, 0.5), (3, 3, 2), (5, 2, 3)])
def test_equal_models_are_seldom_set_apart(models, seeds, seed_sd):
    assert World(models, seeds, seed_sd=seed_sd, tiles=2).false_alarms(250) <= 0.065


def test_a_lead_of_three_points_is_usually_found():
    assert World().power(60) > 0.7


def test_one_seed_gives_scipys_paired_t_test():
    rng = np.random.default_rng(0)
    a = rng.normal(30, 10, 40)
    b = a + rng.normal(1, 3, 40)
    ours, theirs = difference(estimate([a]), estimate([b])), stats.ttest_rel(a, b)
    assert ours.p == pytest.approx(theirs.pvalue, rel=0.3)
    assert (ours.low, ours.high) == pytest.approx(tuple(theirs.confidence_interval()), abs=0.06)


def test_photos_without_noise_give_scipys_welch_test():
    a, b = [30, 31, 33], [34, 38, 39, 36]
    ours = difference(*(estimate([[float(seed)] * 8 for seed in own]) for own in (a, b)))
    assert ours.p == pytest.approx(stats.ttest_ind(a, b, equal_var=False).pvalue)


def test_tiles_of_a_photo_add_no_evidence():
    a, b = np.random.default_rng(1).normal(30, 5, (2, 12))
    photo = np.repeat(np.arange(12), 10)
    tiled = difference(estimate([a[photo]], photo), estimate([b[photo]], photo))
    assert tiled.p == pytest.approx(difference(estimate([a]), estimate([b])).p)


def test_the_correction_counts_every_pair():
    rng = np.random.default_rng(2)
    estimates = [estimate([rng.normal(mean, 2, 30)]) for mean in (30, 32, 33, 34, 35)]
    plain = difference(estimates[1], estimates[0]).p
    assert against_leader(estimates)[:2] == [None, pytest.approx(10 * plain)]


def test_equal_predictions_tie_and_one_photo_allows_no_test():
    same = estimate([[1.0, 5.0, None, 2.0]])
    assert difference(same, same).p == 1
    assert difference(same, estimate([[None, 9.0, None, None]])) is None


def test_seeds_that_disagree_widen_the_interval():
    images = np.random.default_rng(3).normal(30, 5, 50)
    low, high = estimate([images] * 3).interval()
    wider = estimate([images - 2, images, images + 2]).interval()
    assert wider[0] < 30 - 4 < low < high < 30 + 4 < wider[1]
