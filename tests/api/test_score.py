import json

import numpy as np
import pytest
from scored_files import bar, haloed, save, two_folders

import crackbench
from crackbench import CrackbenchError, Metric, score
from crackbench.ranking.entries import stored_scores
from crackbench.runs.store import RunStore

DICES = [1, 2 * 4 / (4 + 6), 2 * 4 / (4 + 8)]


def test_two_folders_give_each_image_s_score_and_their_mean(tmp_path):
    result = json.loads(json.dumps(score(*two_folders(tmp_path)).to_json(), allow_nan=False))
    assert result["images"] == result["counts"]["dice"] == 3
    assert [row["name"] for row in result["per_image"]] == ["wall0", "wall1", "wall2"]
    assert [row["dice"] for row in result["per_image"]] == pytest.approx(DICES)
    assert result["metrics"]["ecwi"] == pytest.approx(50, abs=2)
    low, high = result["intervals"]["dice"]
    assert min(DICES) <= low < result["metrics"]["dice"] < high <= 1


def test_two_files_and_a_folder_of_pairs_score_as_their_arrays_do(tmp_path):
    files = save(tmp_path / "a_pred.png", bar(6)), save(tmp_path / "a_gt.png", bar(4))
    expected = score(bar(6), bar(4)).metrics
    assert score(*map(str, files)).metrics == score(tmp_path).metrics == expected


def test_tiles_of_one_photo_are_one_source(tmp_path):
    for index, name in enumerate(["1101-1", "1101-2", "1102-1", "1102-2"]):
        save(tmp_path / f"{name}_pred.png", bar(4 + 2 * index))
        save(tmp_path / f"{name}_gt.png", bar(4))
    assert score(tmp_path, metrics="dice").to_json()["sources"] == 2


@pytest.mark.parametrize(("threshold", "width"), [(None, 8), (0.7, 4), (0.2, 12)])
def test_grey_scores_are_cut_at_the_threshold(threshold, width):
    scores = score(haloed(20), bar(4), metrics=["iou"], threshold=threshold)
    assert scores.metrics == {"iou": pytest.approx(4 / width)}


def test_a_scale_turns_px_into_mm_and_leaves_errors_alone(tmp_path):
    folders = two_folders(tmp_path)
    px, mm = score(*folders), score(*folders, mm_per_px=0.1)
    assert mm.metrics["true_width"] == pytest.approx(0.4, abs=0.01)
    assert (mm.units["true_width"], mm.units["ecwi"]) == ("mm", "%")
    assert mm.per_image[2]["predicted_width"] == pytest.approx(0.8, abs=0.02)
    assert mm.figures["predicted_width"].high == px.figures["predicted_width"].high * 0.1
    assert mm.figures["ecwi"] == px.figures["ecwi"]


def test_a_named_score_is_stored_in_px_and_a_plugin_still_sees_the_scale(tmp_path):
    scale = Metric("scale", lambda pair: pair.mm_per_px, None)
    folders, store = two_folders(tmp_path), RunStore(tmp_path / "runs")
    scores = score(
        *folders, metrics=["true_width", scale], name="mine", runs=store.root, mm_per_px=0.5
    )
    assert scores.metrics == pytest.approx({"true_width": 2, "scale": 0.5}, abs=0.05)
    (evaluation,) = store.find("mine").evaluations("test")
    stored = stored_scores(evaluation, store.labels, [scores.records["true_width"]])
    assert stored.metrics["true_width"] == pytest.approx(4, abs=0.1)


def test_other_weights_stand_beside_the_paper_s_under_their_own_names():
    figures = score(bar(6), bar(4), width_weight=0.25).metrics
    assert figures["weighted"] == pytest.approx(0.4 * figures["ecwi"] + 0.6 * figures["tcre"])
    assert figures["weighted_w25"] == pytest.approx(0.25 * figures["ecwi"] + 0.75 * figures["tcre"])
    assert figures["crack_error_w25"] != figures["crack_error"]


def test_other_tolerances_and_windows_add_metrics():
    shifted = bar(2, 24)
    scores = score(shifted, bar(2), metrics="f1_2px", tolerance_px=4, paper_window_px=7)
    assert (scores.metrics["f1_2px"], scores.metrics["f1_4px"]) == (0, 1)
    assert "paper_mean_7px_tcre" in scores.metrics
    assert list(score(shifted, bar(2), metrics="f1_2px", tolerance_px=2).metrics) == ["f1_2px"]


def test_a_changed_definition_is_not_stored_under_an_installed_name(tmp_path):
    with pytest.raises(CrackbenchError, match="another name"):
        score(bar(4), bar(4), metrics=Metric("dice", lambda p: 1, True), name="a", runs=tmp_path)
    assert not list(tmp_path.iterdir())


def test_a_failed_metric_is_a_warning_and_the_run_is_still_stored(tmp_path, caplog):
    broken = Metric("broken", lambda pair: 1 / 0, True)
    scores = score(bar(4), bar(4), metrics=[broken, "dice"], name="mine", runs=tmp_path)
    assert scores.metrics == {"broken": None, "dice": 1}
    assert "broken" in caplog.text
    assert RunStore(tmp_path).find("mine")


@pytest.fixture
def dataset(tmp_path):
    """A set with three splits that share their names, and predictions of two of them."""
    rng = np.random.default_rng(0)
    for split, top in (("train", 10), ("val", 20), ("test", 40)):
        for index in range(3):
            name = f"wall{index}.png"
            save(tmp_path / "set" / f"{split}_img" / name, rng.random((64, 120, 3)))
            save(tmp_path / "set" / f"{split}_lab" / name, bar(4, top + index))
            save(tmp_path / f"model-{split[0]}" / name, haloed(top + index))
    return tmp_path / "model-t", tmp_path / "model-v", tmp_path / "set"


def test_validation_predictions_choose_the_threshold_and_are_stored_too(dataset, tmp_path):
    test, val, labels = dataset
    assert score(test, labels).metrics["iou"] == 0.5
    scores = score(test, labels, val_predictions=val, name="mine", runs=tmp_path / "runs")
    assert scores.metrics["iou"] == 1
    assert scores.to_json()["post_processing"]["threshold"] == 0.7
    run = RunStore(tmp_path / "runs").find("mine")
    assert [each.data for split in ("val", "test") for each in run.evaluations(split)] == [
        "set"
    ] * 2


def test_validation_labels_may_be_named_or_lie_beside_their_predictions(dataset, tmp_path):
    test, val, labels = dataset
    named = score(test, labels / "test_lab", val_predictions=val, val_labels=labels / "val_lab")
    save(tmp_path / "pairs" / "a_pred.png", haloed(25))
    save(tmp_path / "pairs" / "a_gt.png", bar(4, 25))
    beside = score(test, labels / "test_lab", val_predictions=tmp_path / "pairs")
    assert named.metrics["iou"] == beside.metrics["iou"] == 1


def test_the_scored_labels_play_no_part_in_the_choice():
    scores = score(haloed(40), bar(4, 40), val_predictions=haloed(20), val_labels=bar(12, 20))
    assert scores.metrics["iou"] == pytest.approx(4 / 12)


def test_a_given_threshold_is_not_searched(dataset):
    test, val, labels = dataset
    scores = score(test, labels, val_predictions=val, threshold=0.2)
    assert scores.details["post_processing"]["threshold"] == 0.2


def test_the_scored_images_are_refused_as_validation(dataset):
    test, val, labels = dataset
    with pytest.raises(CrackbenchError, match="among the images to be scored"):
        score(test, labels, val_predictions=val, val_labels=labels / "test_lab")
    # The names agree, so these predictions would pair with the validation labels.
    with pytest.raises(CrackbenchError, match="among the images to be scored"):
        score(test, labels, val_predictions=test)


def test_validation_predictions_without_labels_ask_for_them(tmp_path):
    val = save(tmp_path / "val" / "other.png", haloed(30)).parent
    with pytest.raises(CrackbenchError, match="--val-labels"):
        score(*two_folders(tmp_path), val_predictions=val)


def test_a_stray_copy_of_a_scored_image_is_left_out_of_validation(caplog):
    tops = [20, 22, 40]
    scores = score(
        haloed(40),
        bar(4, 40),
        val_predictions=[haloed(top) for top in tops],
        val_labels=[bar(4, top) for top in tops],
    )
    assert scores.details["validation"]["images"] == 2
    assert "Left out 1 validation image" in caplog.text


@pytest.mark.parametrize(
    ("arguments", "mend"),
    [
        (dict(threshold=128), "from 0 to 1"),
        (dict(mm_per_px=0), "0.08"),
        (dict(mm_per_px=float("nan")), "0.08"),
        (dict(width_weight=40), "from 0 to 1"),
        (dict(metrics=["dicee"]), "Did you mean dice"),
        (dict(metrics=[len]), "crackbench.Metric"),
        (dict(label=None), "no label"),
        (dict(label="labels/"), "one file or folder for each side"),
        (dict(label=bar(4).T), "transpose"),
        (dict(prediction=[], label=[]), "no images"),
        (dict(val_labels=bar(4)), "--val-predictions"),
        (dict(val_predictions=bar(4)), "val_labels"),
        (dict(val_predictions=bar(4), val_labels=bar(0)), "with cracks"),
    ],
)
def test_a_wrong_call_says_how_to_mend_it(arguments, mend):
    with pytest.raises(CrackbenchError, match=mend):
        score(**dict(prediction=bar(6), label=bar(4)) | arguments)


def test_published_predictions_give_their_published_figures(real_data):
    names = ["best_f1", "f1", "ods", "ois", "miou"]
    figures = crackbench.score(real_data("tut-predictions"), metrics=names).metrics
    assert [round(figures[name], 4) for name in names] == [0.839, 0.6031, 0.8204, 0.8255, 0.8479]


def test_published_predictions_show_their_published_f1_by_default(real_data):
    figures = crackbench.score(real_data("tut-predictions")).metrics
    assert [round(figures[name], 4) for name in ("best_f1", "ods", "ois")] == [
        0.839,
        0.8204,
        0.8255,
    ]


def test_settings_are_chosen_by_one_metric(tmp_path):
    predictions, labels = two_folders(tmp_path)
    with pytest.raises(CrackbenchError, match="names several metrics"):
        score(predictions, labels, val_predictions=predictions, choose_by="all")
