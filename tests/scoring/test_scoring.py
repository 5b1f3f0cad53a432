import json
import sys
import tracemalloc
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats

from crackbench.errors import CrackbenchError
from crackbench.metrics.metric import Metric
from crackbench.scoring.measuring import Figure, Scores, reduce_values, score_pairs

MEAN = Metric("mean", lambda pair: pair.value, True)
MEDIAN = Metric("median", lambda pair: pair.value, True, reduce=np.median)
RATIO = Metric("ratio", lambda pair: pair.value, True, pool=lambda c: c[..., 0] / c[..., 1])


def score(values, *metrics, sources=None):
    readers = [
        lambda i=i, value=value: SimpleNamespace(name=f"image{i}", value=value)
        for i, value in enumerate(values)
    ]
    return score_pairs(readers, metrics, sources=sources)


def test_undefined_values_are_left_out_of_the_mean_and_its_count():
    scores = score([1, None, np.float32(4)], MEAN)
    assert (scores.figures["mean"].value, scores.figures["mean"].images) == (2.5, 2)
    assert [row["mean"] for row in scores.per_image] == [1, None, 4]


def test_a_metric_undefined_everywhere_is_none_and_has_not_failed():
    scores = score([None, None], MEAN, MEDIAN, RATIO)
    assert set(scores.figures.values()) == {Figure(None, 0)}
    assert not scores.failures


def test_pooled_counts_are_added_before_the_ratio_is_taken():
    scores = score([(1, 2), (9, 10), (0, 0)], RATIO)
    assert scores.metrics["ratio"] == pytest.approx(10 / 12)
    assert scores.column("ratio") == [0.5, 0.9, None]


def test_a_metric_s_own_reduction_replaces_the_mean():
    assert reduce_values(MEDIAN, [1, 2, None, 100]) == 2


def test_stored_values_give_the_same_figures_again():
    scores = score([(1, 2), None, (9, 10), (3, 7)], RATIO)
    stored = json.loads(json.dumps(scores.values))
    assert Scores([RATIO], scores.names, stored).to_json() == scores.to_json()


@pytest.mark.parametrize(("metric", "statistic"), [(MEAN, np.mean), (MEDIAN, np.median)])
def test_intervals_agree_with_scipy(metric, statistic):
    values = np.random.default_rng(1).gamma(4, size=300)
    figure = score(values, metric).figures[metric.name]
    expected = stats.bootstrap([values], statistic, method="percentile", random_state=1)
    low, high = expected.confidence_interval
    assert (figure.low, figure.high) == pytest.approx((low, high), abs=0.1 * (high - low))


def test_pooled_intervals_agree_with_scipy():
    rng = np.random.default_rng(2)
    whole = rng.integers(10, 1000, 200)
    part = rng.binomial(whole, rng.random(200))
    figure = score(np.column_stack([part, whole]), RATIO).figures["ratio"]
    low, high = stats.bootstrap(
        [part, whole],
        lambda a, b, axis: a.sum(axis) / b.sum(axis),
        paired=True,
        method="percentile",
        random_state=1,
    ).confidence_interval
    assert (figure.low, figure.high) == pytest.approx((low, high), abs=0.1 * (high - low))


def test_copies_of_a_photo_do_not_narrow_its_interval():
    values = np.random.default_rng(3).normal(size=30)
    photos = [f"photo{i:02}" for i in range(30)]
    once = score(values, MEAN, sources=photos).figures["mean"]
    tiled = score(values.repeat(9), MEAN, sources=np.repeat(photos, 9)).figures["mean"]
    assert (tiled.low, tiled.high) == pytest.approx((once.low, once.high))


def test_one_photo_gives_no_interval():
    assert score([1, 3, None], MEAN, sources="aab").figures["mean"] == Figure(2, 2)


def test_the_bootstrap_of_a_large_set_holds_few_resamples_at_a_time():
    values = np.random.default_rng(4).normal(size=20_000).tolist()
    scores = Scores([MEAN], list(map(str, range(len(values)))), {"mean": values})
    tracemalloc.start()
    figure = scores.figures["mean"]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50e6  # all resamples at once would take 160 MB an array
    assert figure.high - figure.low == pytest.approx(2 * 1.96 / 20_000**0.5, rel=0.1)


@pytest.mark.parametrize(
    "nonsense", ["0.5", float("nan"), float("inf"), np.ones(3), [1], True, np.True_, 1j, {}]
)
def test_nonsense_fails_its_metric_alone_and_names_the_first_image(nonsense):
    sound = Metric("sound", lambda pair: 7, True)
    scores = score([1, nonsense, nonsense], MEAN, sound)
    assert scores.metrics == {"mean": None, "sound": 7}
    assert list(scores.values) == ["sound"]
    assert "mean" in scores.failures["mean"]
    assert "image1" in scores.failures["mean"]
    json.dumps(scores.to_json(), allow_nan=False)


@pytest.mark.parametrize(
    ("metric", "values", "cause"),
    [
        (Metric("bad", lambda pair: 1 / pair.value, True), [1, 0], "ZeroDivisionError"),
        (Metric("bad", lambda pair: sys.exit(3), True), [1], "SystemExit"),
        (Metric("bad", MEAN.measure, True, reduce=lambda v: v[5]), [1, 2], "IndexError"),
        (Metric("bad", MEAN.measure, True, reduce=lambda v: np.nan), [1, 2], "nan"),
        (Metric("bad", MEAN.measure, True, reduce=lambda v: v), [1, 2], "shape (2,)"),
        (Metric("bad", MEAN.measure, True, pool=lambda c: "x"), [(1, 2)], "'x'"),
        (Metric("bad", MEAN.measure, True, pool=RATIO.pool), [(1, 2), (1, 2, 3)], "length"),
        (Metric("bad", MEAN.measure, True, pool=RATIO.pool), [1.0], "vector"),
    ],
)
def test_a_failure_gives_its_cause(metric, values, cause):
    scores = score(values, metric)
    assert scores.figures["bad"] == Figure(None, 0)
    assert cause in scores.failures["bad"]


def test_a_reduction_that_sorts_in_place_leaves_the_images_in_order():
    def lowest(values):
        values.sort()
        return values[0]

    scores = score([3, 1, 2], Metric("lowest", MEAN.measure, True, reduce=lowest))
    assert scores.values["lowest"] == [3, 1, 2]


def test_memory_holds_a_few_images_however_many_there_are():
    size = Metric("size", lambda pair: pair.image.size, None)
    readers = [lambda: SimpleNamespace(name="", image=np.ones(10**6, bool))] * 200
    tracemalloc.start()
    scores = score_pairs(readers, [size])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert scores.metrics["size"] == 10**6
    assert peak < 20e6


def test_an_unreadable_image_stops_the_scoring():
    def unreadable():
        raise CrackbenchError("a.png is truncated")

    with pytest.raises(CrackbenchError, match="truncated"):
        score_pairs([unreadable] * 3, [MEAN])
