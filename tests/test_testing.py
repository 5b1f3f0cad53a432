from itertools import count

import numpy as np
import pytest

from crackbench import Metric
from crackbench.metrics.catalogue import METRICS
from crackbench.testing import check_metric


def area_error(pair):
    return abs(pair.prediction.area - pair.label.area) / pair.label.area


def safe_area_error(pair):
    return area_error(pair) if pair.label.area else None


def top_row(pair):
    return pair.prediction.points[0, 0] if pair.prediction.area else None


@pytest.mark.parametrize("metric", METRICS, ids=lambda metric: metric.name)
def test_the_built_in_metrics_pass(metric):
    # The literal tip radius jumps to its cap when thinning moves an end by one pixel.
    unsteady = metric.name in ("paper_tcre", "paper_weighted")
    check_metric(metric, turn_tolerance=None if unsteady else 0.05)


@pytest.mark.parametrize(
    ("metric", "fault"),
    [
        (Metric("m", area_error, False), "an empty label: it raised ZeroDivisionError"),
        (Metric("m", lambda pair: safe_area_error(pair) or np.nan, False), "returned nan"),
        (Metric("m", safe_area_error, True), "higher_is_better=True"),
        (Metric("m", lambda pair: pair.prediction.area and safe_area_error(pair), True), "flawed"),
        (Metric("m", top_row, None), "turned by"),
        (Metric("m", lambda pair, calls=count(): next(calls), None), "each time"),  # noqa: B008
        (Metric("m", lambda pair: None, None), "undefined on all"),
        (Metric("m", safe_area_error, False, reduce=lambda v: v.item()), "reducing the set"),
        (Metric("m", lambda pair: pair.label.mask.fill(0), None), "read-only"),
    ],
)
def test_a_fault_is_named(metric, fault):
    with pytest.raises(AssertionError, match=fault):
        check_metric(metric)


def test_a_metric_of_place_may_skip_the_turns():
    check_metric(Metric("top_row", top_row, None), turn_tolerance=None)
