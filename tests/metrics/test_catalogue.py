"""What holds for every built-in metric."""

import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings, strategies
from hypothesis.extra.numpy import array_shapes, arrays
from known_shapes import winding_crack
from measuring import BY_NAME, figure, pair_of
from scipy import ndimage

from crackbench.errors import CrackbenchError
from crackbench.metrics.catalogue import METRICS, paper_metrics, tolerant_f1_metric, weighted_metric

RANKING = [metric.name for metric in METRICS if metric.higher_is_better is not None]
CRACK, EMPTY = winding_crack(0), np.zeros((256, 320), bool)
TURNS = {"mirror": np.fliplr, "flip": np.flipud, "turn": np.rot90, "transpose": np.transpose}
quick = settings(max_examples=60, deadline=None, derandomize=True, database=None)


@strategies.composite
def two_masks(draw):
    shape, zoom = (
        draw(array_shapes(min_dims=2, max_dims=2, max_side=14)),
        draw(strategies.integers(1, 6)),
    )
    cells = arrays(bool, shape, fill=strategies.nothing())
    return [np.kron(draw(cells), np.ones((zoom, zoom), bool)) for _ in range(2)]


def test_names_are_unique():
    assert len(BY_NAME) == len(METRICS)


@quick
@given(two_masks())
def test_a_mask_is_perfect_against_itself(masks):
    pair = pair_of(masks[0], masks[0])
    for name in RANKING:
        assert figure(name, pair) in (None, pytest.approx(int(BY_NAME[name].higher_is_better)))


@quick
@given(two_masks(), strategies.booleans())
def test_figures_stay_in_bounds(masks, label_has_width):
    pair = pair_of(*masks, label_has_width=label_has_width)
    assert 0 <= figure("crack_error", pair) <= 100
    for metric in METRICS:
        if (value := figure(metric.name, pair)) is not None:
            assert np.isfinite(value)
            assert value >= (-100 if metric.name == "width_bias" else 0)
            assert value <= 1 or not metric.higher_is_better


@pytest.mark.parametrize("turn", TURNS.values(), ids=TURNS)
def test_turning_both_masks_changes_little(turn):
    labels = [winding_crack(seed) for seed in range(8)]
    predictions = [ndimage.gaussian_filter(np.roll(m, 1, 0) * 1.0, 1.5) > 0.3 for m in labels]
    upright = [pair_of(*masks) for masks in zip(predictions, labels, strict=True)]
    turned = [pair_of(turn(pair.prediction.mask), turn(pair.label.mask)) for pair in upright]
    for name in ("dice", "iou", "pixel_accuracy", "f1", "f1_2px", "miou", "label_tips"):
        assert figure(name, *turned) == figure(name, *upright)
    # Thinning peels the sides in a fixed order, so a skeleton can move by a pixel.
    for name, slack in dict(crack_error=1, ecwi=1, tcre=5, length_error=0.5, cldice=0.02).items():
        assert figure(name, *turned) == pytest.approx(figure(name, *upright), abs=slack), name


@pytest.mark.parametrize(
    ("name", "both_empty", "prediction_empty", "label_empty"),
    [
        ("crack_error", 0, 100, 100),
        *(
            (name, 1, 0, 0)
            for name in ["dice", "iou", "f1", "f1_2px", "cldice", "cliou", "best_f1", "ods", "ois"]
        ),
        *((name, None, None, None) for name in ["ecwi", "tcre", "weighted", "width_bias"]),
        *((name, None, None, None) for name in ["paper_ecwi", "paper_tcre", "paper_weighted"]),
        ("precision", None, None, 0),
        ("recall", None, 0, None),
        ("length_error", None, 100, None),
        ("tips_found", None, 0, None),
        ("tips_invented", None, None, 1),
        ("recall_5_to_10px", None, 0, None),
        ("width_error_5_to_10px", None, None, None),
        ("paired_tips", 0, 0, 0),
    ],
)
def test_empty_masks_have_their_documented_values(name, both_empty, prediction_empty, label_empty):
    assert figure(name, pair_of(EMPTY, EMPTY)) == both_empty
    assert figure(name, pair_of(EMPTY, CRACK)) == prediction_empty
    assert figure(name, pair_of(CRACK, EMPTY)) == label_empty


def test_a_label_without_width_gives_no_error_of_width_or_radius():
    pair = pair_of(CRACK, CRACK, label_has_width=False)
    undefined = {name for name in BY_NAME if figure(name, pair) is None}
    words = ("ecwi", "tcre", "weighted", "width_", "recall_", "true_", "tip_ratio")
    assert undefined == {name for name in BY_NAME if any(word in name for word in words)}


@pytest.mark.parametrize("metric", [m for m in METRICS if m.pool], ids=lambda m: m.name)
def test_pooling_takes_many_resamples_at_once(metric):
    label = np.zeros((100, 100), bool)
    for row, width in ((10, 1), (30, 3), (50, 7), (70, 12)):
        label[row : row + width, 10:90] = True
    predictions = (label, ndimage.binary_dilation(label) & (np.arange(100) < 60))
    counts = np.array([metric.measure(pair_of(mask, label)) for mask in predictions], float)
    np.testing.assert_allclose(metric.pool(counts), [metric.pool(row) for row in counts])


def test_masks_of_different_sizes_are_refused():
    with pytest.raises(CrackbenchError, match=r"wall.*transpose"):
        pair_of(CRACK.T, CRACK, name="wall")


@pytest.mark.parametrize(
    ("make", "mend"),
    [
        (lambda: weighted_metric(40), "from 0 to 1"),
        (lambda: tolerant_f1_metric(-1), "0 or more"),
        (lambda: paper_metrics(window_px=10), "odd"),
        (lambda: paper_metrics(curvature="larges"), "Did you mean largest"),
    ],
)
def test_a_variant_with_a_bad_setting_is_refused(make, mend):
    with pytest.raises(CrackbenchError, match=mend):
        make()


def test_overlap_metrics_load_neither_numba_nor_scipy():
    script = """
import sys, numpy
from crackbench.geometry import CrackMask
from crackbench.metrics.catalogue import METRICS
from crackbench.metrics.pair import Pair
pair = Pair(CrackMask(numpy.eye(9)), CrackMask(numpy.tri(9)))
names = "dice iou pixel_accuracy precision recall f1 f1_2px ods ois miou".split()
values = [metric.measure(pair) for metric in METRICS if metric.name in names]
print(len(values), {"numba", "scipy"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "10 set()"
