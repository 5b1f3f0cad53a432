import json
import shutil
from statistics import stdev

import numpy as np
import pytest
from click.testing import CliRunner
from scored_files import two_folders
from stored_runs import edit, set_values, store_run

import crackbench
from crackbench.cli import main
from crackbench.ranking import significance
from crackbench.ranking.leaderboard import rank_entries, read_stores
from crackbench.report.board.board_table import leaderboard_text
from crackbench.runs.record import Run
from crackbench.runs.store import RunStore


def rows_of(runs, **settings):
    (board,) = crackbench.leaderboard(runs, **settings).to_json()["boards"]
    return board["rows"]


def test_each_set_of_labels_has_a_board_and_equal_figures_share_a_rank(tmp_path):
    for name, width in (("wide", 8), ("exact", 4), ("twin", 4)):
        store_run(tmp_path, name, [width] * 3)
    other = store_run(tmp_path, "elsewhere", [4] * 3, top=40, data="decks")
    result = crackbench.leaderboard(tmp_path)
    assert [board.data for board in result.boards] == ["decks", "walls"]
    ranks = [(row.rank, row.name) for row in result.boards[1].rows]
    assert ranks == [(1, "exact"), (1, "twin"), (3, "wide")]
    assert [board.data for board in result.holding([Run.read(other)]).boards] == ["decks"]


def test_seeds_give_one_row_with_their_mean_and_deviation(tmp_path):
    runs = [store_run(tmp_path, "m", [width] * 3, seed=s) for s, width in enumerate((4, 6, 8))]
    (row,) = rows_of(tmp_path)
    assert row["runs"] == [run.name for run in runs] and row["run"] == runs[0].name
    assert row["metrics"]["iou"] == pytest.approx((1 + 4 / 6 + 4 / 8) / 3)
    assert row["deviations"]["iou"] == pytest.approx(stdev([1, 4 / 6, 4 / 8]))
    assert row["intervals"]["iou"][1] == 1 and row["intervals"]["ecwi"][0] == 0
    assert crackbench.leaderboard(tmp_path).holding([Run.read(runs[2])]).boards


@pytest.mark.parametrize(
    ("first", "second", "rows"),
    [
        ({}, dict(recipe="another"), 2),
        ({}, dict(steps=900, length="--steps 900"), 2),
        ({}, dict(seed=0), 2),
        (dict(recipe=None), dict(recipe=None), 2),
        ({}, dict(length="--time 60s"), 1),
        (dict(length="--time 60s"), dict(steps=590, length="--time 60s"), 1),
        (dict(length="--time 9s"), dict(steps=9, length="--time 9s", hardware={"device": "x"}), 2),
    ],
)
def test_runs_group_only_if_the_seed_alone_differs(tmp_path, first, second, rows):
    store_run(tmp_path, "m", [4], **{"seed": 0} | first)
    store_run(tmp_path, "m", [6], **{"seed": 1} | second)
    assert len({row["label"] for row in rows_of(tmp_path)}) == rows


def test_a_repeated_seed_counts_once_and_its_older_run_stands_apart(tmp_path):
    old, one, new = (store_run(tmp_path, "m", [4], seed=seed).name for seed in (0, 1, 0))
    assert sorted((row["runs"] for row in rows_of(tmp_path)), key=len) == [[old], [new, one]]


def test_outside_predictions_group_by_a_seed_in_their_name(tmp_path):
    for name in ("net_seed1", "net/seed=2", "net", "net2", "linseed3"):
        store_run(tmp_path, name, [4])
    found = sorted((row["name"], len(row["runs"])) for row in rows_of(tmp_path))
    assert found == [("linseed3", 1), ("net", 1), ("net", 2), ("net2", 1)]


def test_a_seed_without_a_figure_does_not_drop_out_of_the_mean(tmp_path):
    store_run(tmp_path, "m", [4, 4], seed=0)
    store_run(tmp_path, "m", [0, 0], seed=1)
    (row,) = rows_of(tmp_path, by="ecwi")
    assert row["metrics"]["ecwi"] is None and row["metrics"]["crack_error"] == pytest.approx(50)


def test_one_seeds_interval_is_the_one_that_score_prints(tmp_path):
    scores = crackbench.score(*two_folders(tmp_path), name="m", runs=tmp_path / "runs")
    (row,) = rows_of(tmp_path / "runs")
    for name in ("crack_error", "f1"):
        assert row["intervals"][name] == pytest.approx(scores.to_json()["intervals"][name])


def test_the_test_pairs_images_by_label_whatever_their_names_and_order(tmp_path):
    errors = np.random.default_rng(0).uniform(10, 80, 12)
    set_values(store_run(tmp_path, "leader", [4] * 12), "crack_error", errors)
    noisy = errors + np.resize([3, -2.9], 12)
    set_values(store_run(tmp_path, "near", [4] * 12), "crack_error", noisy)
    behind = store_run(tmp_path, "behind", [4] * 12, names=list("lkjihgfedcba"))
    set_values(behind, "crack_error", (errors + np.resize([1, 1.2], 12))[::-1])
    reverse = lambda old: old | {"images": old["images"][::-1]}  # noqa: E731
    edit(next(behind.glob("evaluations/*/evaluation.json")), reverse)
    assert [row["tied_with_leader"] for row in rows_of(tmp_path)] == [None, True, False]
    assert "these weights and not about the method" in leaderboard_text(
        crackbench.leaderboard(tmp_path)
    )


def test_tiles_of_one_photo_allow_no_verdict(tmp_path):
    store_run(tmp_path, "renamed", [8] * 6)
    store_run(tmp_path, "tiled", [4] * 6, sources=["wall"] * 6)
    assert [row["p"] for row in rows_of(tmp_path)] == [None, None]


def test_a_metric_from_outside_ranks_old_runs_in_its_own_direction(tmp_path):
    for width in (4, 8, 6):
        store_run(tmp_path, f"w{width}", [width] * 2)
    area = crackbench.Metric("area", lambda pair: pair.prediction.mask.sum(), True)
    (board,) = rank_entries(read_stores([RunStore(tmp_path)], "test", [area])[0], area).boards
    assert [row.metrics["area"] for row in board.rows] == [800, 600, 400]
    with pytest.raises(crackbench.CrackbenchError, match="neither better when higher"):
        crackbench.leaderboard(tmp_path, by="width_bias")


def test_a_figure_from_few_images_is_marked(tmp_path):
    store_run(tmp_path, "shy", [4, 0, 0, 0])
    store_run(tmp_path, "whole", [6] * 4)
    assert ["ecwi" in row["sparse"] for row in rows_of(tmp_path, by="ecwi")] == [True, False]
    assert "1  !  shy" in leaderboard_text(crackbench.leaderboard(tmp_path, by="ecwi"))


def test_the_order_turns_with_the_weights(tmp_path):
    for name, width_error, tip_error in (("widths", 10, 40), ("tips", 30, 10)):
        run = store_run(tmp_path, name, [4] * 3)
        set_values(run, "ecwi", [width_error, width_error, 99])
        set_values(run, "tcre", [tip_error, tip_error, None])
    widths, tips = (row["by_weight"] for row in rows_of(tmp_path))
    assert widths[2] == {"width_weight": 0.4, "rank": 2, "weighted": pytest.approx(28)}
    assert [tips[0]["rank"], tips[-1]["rank"]] == [1, 2]


def evaluation(run):
    return next(run.glob("evaluations/*/evaluation.json"))


@pytest.mark.parametrize(
    "harm",
    [
        lambda run: (run / "run.json").write_text("{"),
        lambda run: (run / "run.json").write_text("[]"),
        lambda run: edit(run / "run.json", lambda old: old | {"steps": "many"}),
        lambda run: edit(run / "run.json", lambda old: old | {"data": [3]}),
        lambda run: shutil.rmtree(run / "evaluations"),
        lambda run: evaluation(run).unlink(),
        lambda run: edit(evaluation(run), lambda old: old | {"data": None}),
        lambda run: set_values(run, "dice", [0.5]),
        lambda run: set_values(run, "dice", ["a", "b"]),
    ],
)
def test_a_damaged_run_is_named_and_the_rest_are_shown(tmp_path, harm):
    store_run(tmp_path, "whole", [4, 4])
    harm(broken := store_run(tmp_path, "broken", [4, 4]))
    result = crackbench.leaderboard(tmp_path)
    assert [row.name for row in result.boards[0].rows] == ["whole"]
    assert len(result.problems) == 1 and broken.name in result.problems[0]
    json.dumps(result.to_json(), allow_nan=False)


def test_each_row_is_tested_once_and_not_against_every_other(tmp_path, monkeypatch):
    for index in range(8):
        store_run(tmp_path, f"m{index}", [4, 6])
    calls = []
    monkeypatch.setattr(significance, "difference", lambda *both: calls.append(both))
    crackbench.leaderboard(tmp_path)
    assert len(calls) == 7


def test_several_folders_of_runs_are_ranked_together(tmp_path):
    first = store_run(tmp_path / "a", "wide", [8, 8])
    store_run(tmp_path / "b", "exact", [4, 4])
    shutil.copytree(first, tmp_path / "b" / first.name)
    folders = ["--runs", str(tmp_path / "a"), "--runs", str(tmp_path / "b")]
    printed = CliRunner().invoke(main, ["leaderboard", *folders, "--json"]).stdout
    assert [row["name"] for row in json.loads(printed)["boards"][0]["rows"]] == ["exact", "wide"]


@pytest.mark.parametrize("by, bounds", [("crack_error", [0, 100]), ("dice", [0, 1])])
def test_no_interval_leaves_the_values_that_its_metric_can_have(tmp_path, by, bounds):
    for seed, width in enumerate((4, 0)):
        store_run(tmp_path, "m", [width] * 3, seed=seed)
    result = crackbench.leaderboard(tmp_path, by=by)
    assert list(result.boards[0].rows[0].interval(by)) == bounds
    assert crackbench.across_sets(result).to_json()["rows"][0]["interval"] == bounds
