import csv
import io
import json
from statistics import stdev

import numpy as np
import pytest
from click.testing import CliRunner
from scipy import stats
from simulated_boards import estimate, false_alarms_across
from stored_runs import add_set, store_run

import crackbench
from crackbench.cli import main
from crackbench.ranking.significance import ALPHA, SETS_MARGIN, Resampler, difference, mean_over


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """Labels are 4 px wide, so a prediction of w px has an IoU of 4 / w."""
    folder = tmp_path_factory.mktemp("across")
    for seed, width in enumerate((8, 16)):
        add_set(store_run(folder, "net", [4] * 3, seed=seed), [width] * 3, "decks", top=40)
    swapped = store_run(folder, "net", [8] * 3, top=40, data="decks", recipe="other")
    add_set(swapped, [16] * 3, "walls", top=20)
    store_run(folder, "rival", [8] * 3)
    store_run(folder, "rival", [8] * 3, top=40, data="decks")
    store_run(folder, "lone", [4] * 3)
    return folder


def printed(runs, *options):
    result = CliRunner().invoke(main, ["leaderboard", "--runs", str(runs), "--by", "iou", *options])
    assert result.exit_code == 0, result.output
    return result.stdout


def test_each_set_counts_once_and_seen_sets_are_averaged_apart(runs):
    table = json.loads(printed(runs, "--across", "--json"))
    assert table["sets"] == ["decks", "walls"]
    keys = ("metrics", "seen", "unseen")
    assert [(r["rank"], r["label"], *(r[key]["iou"] for key in keys)) for r in table["rows"]] == [
        (1, "net (walls)", 11 / 16, 1, 3 / 8),
        (2, "rival", 1 / 2, None, None),
        (3, "net (decks)", 3 / 8, 1 / 2, 1 / 4),
        (None, "lone", None, None, None),
    ]
    best = table["rows"][0]
    assert best["by_set"]["decks"]["iou"] == 3 / 8 and best["seen_sets"] == ["walls"]
    assert best["deviations"]["iou"] == pytest.approx(stdev([3 / 4, 5 / 8]))


def test_the_matrix_has_a_line_for_each_training_set(runs):
    models = {
        m["name"]: m["rows"] for m in json.loads(printed(runs, "--matrix", "--json"))["models"]
    }
    cells = {r["trained_on"][0]: [s["iou"] for s in r["by_set"].values()] for r in models["net"]}
    assert cells == {"decks": [1 / 2, 1 / 4], "walls": [3 / 8, 1]}


@pytest.mark.parametrize("view", ["--across", "--matrix"])
def test_both_views_come_in_every_format(runs, view):
    assert "†0.5000" in printed(runs, view)
    assert "| 0.6875 ± 0.0884 |" in printed(runs, view, "--format", "markdown")
    assert r"\textbf{0.6875 $\pm$ 0.0884}" in printed(runs, view, "--format", "latex")
    lines = csv.DictReader(io.StringIO(printed(runs, view, "--format", "csv")))
    unseen = {line["trained_on"]: line["iou"] for line in lines if line["kind"] == "unseen"}
    assert unseen == {"walls": "0.375", "decks": "0.25", "": ""}


def test_the_page_has_both_views(runs, tmp_path, monkeypatch):
    monkeypatch.setattr("crackbench.report.board.page._paper_figures", lambda entry: ("", {}))
    crackbench.leaderboard(runs, by="iou", models="net", html=tmp_path / "board.html")
    page = (tmp_path / "board.html").read_text("utf-8")
    assert "Across the sets" in page and "net, by training set and test set" in page
    assert page.count('<td class="best">0.6875 ± 0.0884</td>') == 2


def test_models_and_sets_can_be_chosen(runs):
    table = json.loads(
        printed(runs, "--across", "--sets", "walls", "--models", "lone,rival", "--json")
    )
    assert [(r["name"], r["metrics"]["iou"]) for r in table["rows"]] == [
        ("lone", 1),
        ("rival", 0.5),
    ]
    with pytest.raises(crackbench.CrackbenchError, match="Did you mean rival"):
        crackbench.leaderboard(runs, models="rivel")


def test_a_seed_that_lacks_a_set_is_left_out_of_every_cell(tmp_path):
    add_set(store_run(tmp_path, "net", [4] * 3, seed=0), [8] * 3, "decks", top=40)
    store_run(tmp_path, "net", [16] * 3, seed=1)
    (row,) = crackbench.across_sets(crackbench.leaderboard(tmp_path)).to_json()["rows"]
    assert (row["by_set"]["walls"]["iou"], row["metrics"]["iou"]) == (1, 3 / 4)


def test_an_ablations_rows_are_labelled_by_the_setting_that_differs(tmp_path):
    for number, (rate, flip) in enumerate(((0.1, {}), (0.1, None), (0.5, {}))):
        config = {"optimizer": {"lr": rate, "eps": 1}, "augmentations": {"flip": flip}}
        store_run(tmp_path / "a", "net", [4], recipe=str(number), config=config)
    for name in ("one", "two"):
        store_run(tmp_path / "b", "net", [4], recipe=name, config={"start": f"{tmp_path}/{name}"})
    store_run(tmp_path / "b", "net", [4], config={"seed": None})
    labels = [{r.label for r in crackbench.leaderboard(tmp_path / x).boards[0].rows} for x in "ab"]
    assert labels == [
        {"net (lr=0.1, flip=on)", "net (lr=0.1, flip=off)", "net (lr=0.5, flip=on)"},
        {"net (start=one)", "net (start=two)", "net (start=default)"},
    ]


def test_the_test_on_two_sets_is_welchs_on_their_paired_differences():
    rng, sizes = np.random.default_rng(0), (12, 40)
    one, other = ([rng.normal(30, 60 / n, (1, n)) for n in sizes] for _ in "ab")
    one = [values + 2 for values in one]
    means = (mean_over([[estimate(Resampler(v.size), v)] for v in own]) for own in (one, other))
    # The sum of the two sets' differences is the first less the second's negative.
    welch = stats.ttest_ind((one[0] - other[0])[0], (other[1] - one[1])[0], equal_var=False)
    test = difference(*means)
    low, high = welch.confidence_interval()
    assert 2 * test.value == pytest.approx((low + high) / 2)
    assert 2 * (test.high - test.low) == pytest.approx(SETS_MARGIN**0.5 * (high - low), rel=0.05)


@pytest.mark.parametrize("world", [{}, dict(seeds=3, seed_sd=1), dict(conditions=3)])
def test_equal_models_are_set_apart_on_at_most_one_table_in_twenty(world):
    assert false_alarms_across(1000, **world) <= ALPHA
