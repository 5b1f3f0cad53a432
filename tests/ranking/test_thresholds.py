"""How each threshold was chosen. The scores are right above 0.65, and twice too wide at 0.5."""

import pytest
from click.testing import CliRunner
from scored_files import bar, haloed, save
from stored_runs import edit, store_run

import crackbench
from crackbench.cli import main

TOPS = (20, 21, 22)
SCORES, LABELS = [haloed(top) for top in TOPS], [bar(4, top) for top in TOPS]


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    validation = dict(val_predictions=haloed(40), val_labels=bar(4, 40))
    for name, options in dict(tuned=validation, plain={}, fixed=dict(threshold=0.2)).items():
        crackbench.score(SCORES, LABELS, name=name, runs=folder, **options)
    crackbench.score([bar(6, top) for top in TOPS], LABELS, name="masks", runs=folder)
    return folder


def test_a_row_has_its_threshold_and_where_that_comes_from(runs):
    rows = crackbench.leaderboard(runs, by="iou").to_json()["boards"][0]["rows"]
    assert [(r["name"], r["threshold_from"], r["thresholds"]) for r in rows] == [
        ("tuned", "validation", [0.7]),
        ("masks", "unknown", []),
        ("plain", "default", [0.5]),
        ("fixed", "given", [0.2]),
    ]
    assert [row["metrics"]["iou"] for row in rows] == pytest.approx([1, 4 / 6, 4 / 8, 4 / 12])


@pytest.mark.parametrize("view", [[], ["--across"]])
def test_rows_of_another_protocol_are_marked(runs, view):
    text = CliRunner().invoke(main, ["leaderboard", "--runs", str(runs), *view]).stdout
    starts = [line.split()[1:3] for line in text.splitlines()[2:6]]
    assert starts[0][0] == "tuned"
    assert starts[1:] == [["§", "masks"], ["‡", "plain"], ["‡", "fixed"]]
    assert "‡ Threshold not chosen on validation images." in text


def test_one_protocol_for_all_rows_is_stated_once(runs):
    text = crackbench.leaderboard(runs, models=["plain", "fixed"]).to_markdown()
    assert "‡" not in text and "not chosen on validation images" in text


def test_a_comparison_states_both_thresholds(runs):
    text = crackbench.compare("tuned", "plain", runs=runs).to_markdown()
    assert "0.7 (validation)" in text and "0.5 (default)" in text


@pytest.mark.parametrize(("threshold", "source"), [(None, "validation"), (0.5, "given")])
def test_a_trained_runs_config_says_whether_validation_chose(tmp_path, threshold, source):
    store_run(tmp_path, "net", [4], config={"post_processing": {"threshold": threshold}})
    assert crackbench.leaderboard(tmp_path).boards[0].rows[0].threshold_from == source


def test_predictions_whose_record_does_not_say_are_unknown(tmp_path):
    crackbench.score(SCORES, LABELS, name="old", runs=tmp_path)
    (record,) = tmp_path.glob("old*/run.json")
    edit(record, lambda old: {key: old[key] for key in old if key != "threshold_from"})
    assert crackbench.leaderboard(tmp_path).boards[0].rows[0].threshold_from == "unknown"


def test_grey_scores_show_their_best_thresholds_without_being_asked(tmp_path):
    for top in TOPS:
        save(tmp_path / f"{top}_pred.png", haloed(top))
        save(tmp_path / f"{top}_gt.png", bar(4, top))
    text = CliRunner().invoke(main, ["score", str(tmp_path)]).stdout
    values = dict(line.split()[:2] for line in text.splitlines() if line)
    assert [values[name] for name in ("f1", "ods", "ois", "best_f1")] == ["0.6667", *["1.0000"] * 3]
    assert "threshold 0.5 (default)" in text and "--val-predictions" in text


def test_masks_and_named_metrics_get_none_of_those(caplog):
    assert "ods" not in crackbench.score(LABELS, LABELS).metrics and not caplog.text
    assert list(crackbench.score(SCORES, LABELS, metrics="dice").metrics) == ["dice"]
