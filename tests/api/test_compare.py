import json

import pytest
from click.testing import CliRunner
from stored_runs import store_run

import crackbench
from crackbench.cli import main


def test_it_lists_the_settings_that_differ_and_each_sides_wins(tmp_path):
    config = {"batch_size": 8, "optim": {"lr": 0.1, "type": "Adam"}, "augmentations": {}}
    other = config | {"optim": {"lr": 0.3, "type": "Adam"}, "augmentations": {"flip": {}}}
    store_run(tmp_path, "a", [4, 4, 6, 10, 8], config=config)
    store_run(tmp_path, "b", [6, 8, 6, 4, 6], config=other, steps=900)
    command = ["compare", "a", "b", "--runs", str(tmp_path), "--by", "iou"]
    result = json.loads(CliRunner().invoke(main, [*command, "--json"]).stdout)
    assert result["settings"] == {
        "optim.lr": {"a": 0.1, "b": 0.3},
        "augmentations.flip": {"a": None, "b": {}},
        "run.steps": {"a": 600, "b": 900},
    }
    (board,) = result["boards"]
    winners = [(image["name"][-1], image["winner"]) for image in board["per_image"]]
    assert winners == [("1", "a"), ("0", "a"), ("2", None), ("4", "b"), ("3", "b")]
    assert board["differences"]["iou"]["value"] == pytest.approx((1 / 3 + 1 / 2 - 0.6 - 1 / 6) / 5)
    text = CliRunner().invoke(main, [*command, "--images", "1"]).stdout
    assert (
        "not significantly different" in text
        and "A wins on 2 images, B on 2, and neither on 1" in text
    )
    assert "wall1" in text and "wall3" in text and "wall0" not in text


def test_a_name_stands_for_all_seeds_and_a_folder_for_one(tmp_path):
    first, _ = (store_run(tmp_path, f"net_seed{seed}", [8, 10] * 3) for seed in (1, 2))
    store_run(tmp_path, "exact", [4] * 6)
    by_name = crackbench.compare("net", "exact", runs=tmp_path)
    assert len(by_name.a) == 2 and by_name.contests[0].better == "b"
    assert len(crackbench.compare(first, "net_seed2", runs=tmp_path).a) == 1


def test_runs_of_two_folders_compare_by_a_metric_that_neither_has(tmp_path):
    a, b = store_run(tmp_path / "x", "m", [4, 4]), store_run(tmp_path / "y", "m", [8, 8])
    result = crackbench.compare(a, b, by="precision").to_json()
    assert result["boards"][0]["metrics"]["precision"] == {"a": 1, "b": 0.5}


def test_other_labels_leave_the_settings_and_a_warning(tmp_path, caplog):
    store_run(tmp_path, "a", [4], seed=0)
    store_run(tmp_path, "b", [4], top=40, seed=1)
    result = crackbench.compare("a", "b", runs=tmp_path)
    assert not result.contests and result.settings == {"run.seed": (0, 1)}
    assert "no test scores on the same labels" in caplog.text


def test_a_misspelt_or_damaged_run_is_named(tmp_path):
    run = store_run(tmp_path, "unet", [4], seed=0)
    with pytest.raises(crackbench.CrackbenchError, match="Did you mean unet"):
        crackbench.compare("unte", "unet", runs=tmp_path)
    (run / "config.json").write_text("{")
    with pytest.raises(crackbench.CrackbenchError, match=f"{run.name} is not a whole run"):
        crackbench.compare("unet", "unet", runs=tmp_path)


def test_an_ablations_rows_are_compared_by_their_labels(tmp_path, caplog):
    for lr, width in ((0.1, 4), (0.3, 8)):
        for seed in (0, 1):
            store_run(tmp_path, "net", [width] * 3, config={"lr": lr}, recipe=str(lr), seed=seed)
    caplog.set_level("INFO", "crackbench")
    result = crackbench.compare("net (lr=0.1)", "net", runs=tmp_path)
    assert (len(result.a), len(result.b)) == (2, 2)
    assert result.to_json()["settings"] == {"lr": {"a": 0.1, "b": 0.3}}
    assert "Of 2 models named net" in caplog.text
    with pytest.raises(crackbench.CrackbenchError, match="not a run"):
        crackbench.compare("net (lr=0.2)", "net", runs=tmp_path)


@pytest.mark.parametrize("width", [80, 120])
def test_the_scores_of_several_seeds_are_one_table_in_a_terminal(tmp_path, monkeypatch, width):
    for seed in (0, 1):
        store_run(tmp_path, "a", [4 + 2 * seed, 14, 0, 20], seed=seed)
        store_run(tmp_path, "b", [16, 18 + 2 * seed, 0, 20], seed=seed)
    monkeypatch.setenv("COLUMNS", str(width))
    text = CliRunner().invoke(main, ["compare", "a", "b", "--runs", str(tmp_path)]).stdout
    (line,) = (line for line in text.splitlines() if line.startswith("ecwi"))
    assert " to " in line and max(map(len, text.splitlines())) <= width
    assert ("±" in line) == ("A wider terminal" not in text) == (width == 120)
