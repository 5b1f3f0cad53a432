"""Each metric against geometry, the paper's arithmetic or an independent library."""

import numpy as np
import pytest
from known_shapes import DEGRADED, frame, round_bar, winding_crack
from measuring import figure, pair_of
from scipy import ndimage
from scipy.spatial.distance import cdist
from skimage.morphology import disk, skeletonize

from crackbench.metrics.catalogue import paper_metrics, tolerant_f1_metric, weighted_metric
from crackbench.metrics.formulas import weigh
from crackbench.metrics.tables import error_bands, point_table, tip_table


def stripes(*rows_and_widths, columns=slice(None)):
    mask = np.zeros((120, 400), bool)
    for row, width in rows_and_widths:
        mask[row - width // 2 : row - width // 2 + width, columns] = True
    return mask


def capsule(width, length=150):
    return round_bar(*frame(0.4), length, width)


@pytest.fixture(scope="module")
def rough():
    """A prediction with a ragged outline, gaps and specks."""
    label = winding_crack(3)
    noise = np.random.default_rng(0).normal(scale=0.5, size=label.shape)
    return pair_of(ndimage.gaussian_filter(np.roll(label, 2, 0) + noise, 1) > 0.5, label)


@pytest.mark.parametrize(("predicted", "bias"), [(6, 50), (3, -25)])
def test_ecwi_is_the_width_error_and_width_bias_keeps_its_sign(predicted, bias):
    pair = pair_of(stripes((50, predicted)), stripes((50, 4)))
    assert figure("ecwi", pair) == pytest.approx(abs(bias))
    assert figure("width_bias", pair) == pytest.approx(bias)
    assert figure("predicted_width", pair) == pytest.approx(predicted)
    assert figure("true_width", pair) == pytest.approx(4)


def test_tcre_is_the_radius_error_over_paired_tips():
    pair = pair_of(capsule(18), capsule(12))
    assert figure("tcre", pair) == pytest.approx(50, abs=5)
    assert figure("predicted_tip_radius", pair) == pytest.approx(9, abs=0.3)
    assert figure("true_tip_radius", pair) == pytest.approx(6, abs=0.3)
    assert figure("paired_tips", pair, pair) == figure("label_tips", pair, pair) == 4


@pytest.mark.parametrize(
    ("width", "short", "paired"), [(3, 8, 2), (3, 12, 0), (12, 20, 2), (12, 30, 0)]
)
def test_tips_pair_within_10_px_or_four_half_widths(width, short, paired):
    pair = pair_of(capsule(width, 150 - 2 * short), capsule(width))
    assert figure("paired_tips", pair) == paired


@pytest.mark.parametrize(
    ("ecwi", "tcre", "printed"),
    [(110.03, 74.3, 88.59), (88.69, 30.3, 53.66), (40.38, 20.4, 28.39), (24.50, 17.0, 20.00)],
)
def test_the_weights_give_the_papers_table_10(ecwi, tcre, printed):
    assert round(weigh(ecwi, tcre), 2) == printed


def test_the_weights_can_be_set(rough):
    ecwi, tcre = figure("ecwi", rough), figure("tcre", rough)
    assert figure("weighted", rough) == pytest.approx(0.4 * ecwi + 0.6 * tcre)
    assert weighted_metric(0.9).measure(rough) == pytest.approx(0.9 * ecwi + 0.1 * tcre)


def test_without_tips_crack_error_rests_on_width_and_weighted_is_undefined():
    pair = pair_of(stripes((50, 5)), stripes((50, 3)))
    assert figure("crack_error", pair) == pytest.approx(100 * (1 - 3 / 5))
    assert figure("weighted", pair) is None


def test_a_missed_crack_costs_its_length_and_its_tips():
    inside = slice(20, 380)
    pair = pair_of(stripes((30, 3), columns=inside), stripes((30, 3), (90, 3), columns=inside))
    f, tip_error = 2 / 3, 2 / (4 + 2 + 2)
    assert figure("crack_error", pair) == pytest.approx(100 * (1 - f * (1 - 0.6 * tip_error)))
    assert figure("ecwi", pair) == 0
    assert figure("length_error", pair) == pytest.approx(50)
    assert (figure("tips_found", pair), figure("tips_invented", pair)) == (0.5, 0)


def test_a_small_gap_costs_a_tenth_of_a_tip_on_each_side():
    label = stripes((50, 3))
    pair = pair_of(label & (np.abs(np.arange(400) - 200) > 1), label)
    assert figure("crack_error", pair) == pytest.approx(100 * 0.6 * 0.2 / (0.2 + 2))
    assert figure("tips_invented", pair) == 1


def test_a_line_label_charges_for_place_and_not_for_width():
    line = stripes((50, 1))
    assert figure("crack_error", pair_of(stripes((50, 11)), line, label_has_width=False)) == 0
    assert figure("crack_error", pair_of(stripes((90, 11)), line, label_has_width=False)) == 100


def test_crack_error_orders_spoiled_predictions():
    labels = [winding_crack(seed) for seed in range(4)]
    errors = [
        figure("crack_error", *(pair_of(spoil(label), label) for label in labels))
        for spoil in DEGRADED.values()
    ]
    assert errors == sorted(set(errors))
    assert (errors[0], errors[-1]) == (0, 100)


def test_recall_and_width_error_are_split_by_true_width():
    label = stripes((10, 1), (30, 2), (60, 5), (95, 10))
    pair = pair_of(stripes((30, 3), (60, 5), (95, 8)), label)
    bands = ("under_2px", "2_to_5px", "5_to_10px", "over_10px")
    assert [figure(f"recall_{band}", pair) for band in bands] == [0, 1, 1, 1]
    errors = [figure(f"width_error_{band}", pair) for band in bands]
    assert errors == pytest.approx([None, 50, 0, 20])


def test_overlap_metrics_agree_with_torchmetrics(rough):
    torch = pytest.importorskip("torch")
    from torchmetrics.functional import classification

    masks = [torch.tensor(crack.mask) for crack in (rough.prediction, rough.label)]
    theirs = dict(dice="f1_score", iou="jaccard_index", pixel_accuracy="accuracy")
    for name in ("dice", "iou", "pixel_accuracy", "precision", "recall"):
        expected = getattr(classification, f"binary_{theirs.get(name, name)}")(*masks)
        assert figure(name, rough) == pytest.approx(float(expected))
    both_classes = classification.multiclass_jaccard_index(*(mask.long() for mask in masks), 2)
    assert figure("miou", rough) == pytest.approx(float(both_classes))


def test_f1_pools_pixels_where_dice_averages_images():
    pairs = pair_of(stripes((50, 9)), stripes((50, 9))), pair_of(stripes((9, 1)), stripes((50, 1)))
    assert (figure("dice", *pairs), figure("f1", *pairs)) == pytest.approx((0.5, 0.9))


def test_tolerant_f1_forgives_a_shift_up_to_its_tolerance():
    label = stripes((50, 1))
    scores = [figure("f1_2px", pair_of(stripes((row, 1)), label)) for row in (52, 53)]
    assert scores == [1, 0]
    metric = tolerant_f1_metric(3)
    assert metric.pool(np.array(metric.measure(pair_of(stripes((53, 1)), label)), float)) == 1


def test_centreline_metrics_agree_with_scikit_image(rough):
    masks = rough.prediction.mask, rough.label.mask
    predicted, true = (skeletonize(mask, method="lee") for mask in masks)
    right, found = masks[1][predicted].mean(), masks[0][true].mean()
    assert figure("cldice", rough) == pytest.approx(2 * right * found / (right + found))
    hit = true & ndimage.binary_dilation(predicted, disk(4))
    invented = predicted & ~ndimage.binary_dilation(true, disk(4))
    assert figure("cliou", rough) == pytest.approx(hit.sum() / (true.sum() + invented.sum()))


def test_ods_takes_one_threshold_for_the_set_and_ois_one_for_each_image():
    label, halo = stripes((50, 2)), stripes((50, 6))
    scores = [
        np.float32(0.2) * halo + np.float32(0.1) * label + np.float32(low) * halo
        for low in (0, 0.5)
    ]
    pairs = [pair_of(score > 0.5, label, scores=score) for score in scores]
    assert figure("ois", *pairs) == 1
    assert figure("ods", *pairs) == pytest.approx((1 + 0.5) / 2)
    assert figure("best_f1", *pairs) == pytest.approx(8 / 12)


def test_the_papers_width_reads_bars_of_3_and_4_px_alike_and_2_px_as_half():
    assert figure("paper_ecwi", pair_of(stripes((50, 3)), stripes((50, 4)))) < 1
    assert figure("paper_ecwi", pair_of(stripes((50, 2)), stripes((50, 3)))) == pytest.approx(
        50, abs=1
    )


def plain_hessian_tips(mask, window, curvature):
    skeleton = skeletonize(mask, method="lee")
    around = ndimage.convolve(skeleton * 1, np.ones((3, 3), int), mode="constant")
    ends, radii = np.argwhere(skeleton & (around == 2)), []
    for end in ends:
        low, high = np.maximum(end - window // 2, 0), end + window // 2 + 1
        patch = mask[low[0] : high[0], low[1] : high[1]]
        y, x = np.indices(patch.shape).reshape(2, -1)
        design = np.c_[x * x, x * y, y * y, x, y, np.ones_like(x)]
        a, b, c = np.linalg.lstsq(design, patch.ravel() * 1.0)[0][:3]
        values = np.linalg.eigvalsh([[2 * a, b], [b, 2 * c]])
        k = abs(values.sum()) / 2 if curvature == "mean" else np.abs(values).max()
        radii.append(1 / max(k, 1e-5))
    return ends, np.array(radii)


@pytest.mark.parametrize(("window", "curvature"), [(11, "mean"), (7, "largest"), (21, "mean")])
def test_the_papers_tcre_equals_a_plain_fit_at_each_end(rough, window, curvature):
    masks = rough.prediction.mask[:, 60:], rough.label.mask[:, 60:]  # one end is on the border
    (found, predicted), (wanted, true) = (plain_hessian_tips(m, window, curvature) for m in masks)
    expected = 100 * np.mean(np.abs(predicted[cdist(wanted, found).argmin(axis=1)] / true - 1))
    assert paper_metrics(window, curvature)[1].measure(pair_of(*masks)) == pytest.approx(expected)


def test_the_tables_rows_average_to_the_metrics(rough):
    for table, name in ((point_table(rough), "ecwi"), (tip_table(rough), "tcre")):
        assert {len(column) for column in table.values()} == {table["serial"][-1]}
        assert table["error_percent"].mean() == pytest.approx(figure(name, rough))


def test_the_point_table_gives_places_and_widths_in_px_and_mm():
    table = point_table(pair_of(stripes((50, 5)), stripes((51, 4)), mm_per_px=0.1))
    row = {name: column[100] for name, column in table.items()}
    assert np.ptp(table["x"]) > 390
    del row["x"]
    widths = dict(
        predicted_width_px=5, actual_width_px=4, predicted_width_mm=0.5, actual_width_mm=0.4
    )
    assert row == pytest.approx(dict(serial=101, y=50, error_percent=25, **widths))


def test_tables_have_no_rows_where_their_metric_is_undefined():
    crack = capsule(6)
    for pair in (pair_of(crack, crack & False), pair_of(crack, crack, label_has_width=False)):
        assert {len(c) for table in (point_table, tip_table) for c in table(pair).values()} == {0}


def test_error_bands_part_at_150_and_400_percent():
    assert list(error_bands(np.array([0, 149.9, 150, 400])).values()) == [0.5, 0.25, 0.25]
    assert set(error_bands(np.empty(0)).values()) == {None}
