import numpy as np
import pytest

from crackbench.inference.postprocessing import PostProcessing
from crackbench.plugins.registry import registry
from crackbench.scoring.cases import LazyCase
from crackbench.scoring.selection import choose, pick_best


def chosen(scores, label, metric="crack_error", **fixed):
    case = LazyCase("wall", "wall", True, lambda: label, lambda: np.float32(scores))
    return choose([case], registry().metrics[metric], fixed)


def bar(width):
    mask = np.zeros((60, 120), bool)
    mask[30 - width // 2 :][:width, 10:110] = True
    return mask


def test_the_threshold_cuts_off_a_confident_halo():
    choice = chosen(np.maximum(0.96 * bar(9), 0.975 * bar(5)), bar(5))
    assert (choice.post_processing, choice.value) == (PostProcessing(0.97), 0)


def test_an_extreme_threshold_needs_a_gain_on_more_than_one_photo():
    def case(scores):
        return LazyCase("wall", "wall", True, lambda: bar(5), lambda: np.float32(scores))

    faint, thinner = case(0.08 * bar(5)), case(np.maximum(0.08 * bar(7), 0.9 * bar(5)))
    by = registry().metrics["crack_error"]
    assert choose([faint, thinner, thinner], by).post_processing == PostProcessing(0.5)
    assert choose([faint] * 3 + [thinner], by).post_processing == PostProcessing(0.05)


def test_a_hairline_keeps_the_opening_away_while_specks_are_dropped():
    scores = bar(1)
    scores[5:8, 5:8] = scores[50:54, 70:74] = True
    choice = chosen(scores, bar(1))
    assert (choice.post_processing, choice.value) == (PostProcessing(min_area=25), 0)


def test_a_closing_mends_a_broken_crack():
    scores = bar(5)
    scores[:, 40:42] = scores[:, 70:72] = False
    assert chosen(scores, bar(5), "dice").post_processing == PostProcessing(closing=3)


def test_a_fixed_setting_stays_however_badly_it_does():
    choice = chosen(bar(1), bar(1), opening=3)
    assert (choice.post_processing.opening, choice.value) == (3, 100)


def test_a_width_metric_is_not_won_by_missing_the_crack():
    scores = 0.6 * bar(7)
    scores[28:33, 10:30] = 0.99  # a fifth of the crack, at exactly its width
    assert chosen(scores, bar(5), "ecwi").post_processing.threshold < 0.6


@pytest.mark.parametrize(
    ("error", "found", "wins"), [(45, 0.86, True), (45, 0.84, False), (51, 0.9, False)]
)
def test_another_metric_wins_only_while_about_as_much_crack_is_found(error, found, wins):
    best = dict(ecwi=30, crack_error=40, length_found=0.9)
    rival = dict(ecwi=5, crack_error=error, length_found=found)
    assert pick_best(registry().metrics["ecwi"], [best, rival]) == wins
