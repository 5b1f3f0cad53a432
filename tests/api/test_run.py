import json
import logging
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image
from training_jobs import NETWORKS, SMALL, make_data, stored, train, weights

import crackbench
from crackbench import CrackbenchError


@pytest.fixture(scope="module")
def finished(tmp_path_factory, small_set):
    folder = tmp_path_factory.mktemp("finished")
    rate = {"optim_wrapper.optimizer.lr": 0.02}
    return train(folder, small_set, "Stoppable", rate, steps=100)


def train_as_finished(folder, data, **options):
    rate = {"optim_wrapper.optimizer.lr": 0.02}
    return train(folder, data, "Stoppable", rate, steps=100, **options)


def test_a_run_learns_and_is_ranked(finished):
    (board,) = finished.to_json()["boards"]
    (row,) = board["rows"]
    assert (board["data"], board["generated"], row["name"]) == ("walls", True, "Stoppable")
    assert row["metrics"]["f1"] > 0.5
    curve = stored(finished.runs[0], "curves.json")["train"]
    assert curve[-1]["loss"] < 0.7 * curve[0]["loss"]


def test_a_run_holds_its_record_and_nothing_unfinished(finished):
    (run,) = finished.runs
    assert {path.name for path in run.folder.iterdir()} == {
        *("run.json", "config.json", "curves.json", "probes.json", "train.log"),
        *("weights.safetensors", "model.onnx", "seen.json", "evaluations", "source"),
    }
    assert run.command.startswith("crackbench.run(model=") and "steps=100" in run.command
    assert (run.record["format"], run.record["steps"], run.record["seed"]) == (1, 100, 0)
    assert run.record["parameters"] == (75 + 1) * 8 + 16 + (72 + 1) * 8 + 9
    assert run.record["flops"] == 2 * 256**2 * (75 * 8 + 72 * 8 + 8)
    assert not list((run.folder.parent / "_unfinished").iterdir())


def test_the_last_checkpoint_stands_where_none_is_clearly_better(finished):
    (run,) = finished.runs
    points = stored(run, "curves.json")["val"]
    assert [point["step"] for point in points] == [50, 100]
    assert run.record["selection"]["step"] == 100


def test_the_stored_masks_give_the_runs_figures_and_join_its_board(finished, small_set, tmp_path):
    (run,) = finished.runs
    runs = shutil.copytree(run.folder.parent, tmp_path / "runs")
    masks = run.evaluations("test")[0].folder / "masks"
    crackbench.score(masks, small_set / "test_lab", name="again", runs=runs)
    (board,) = crackbench.leaderboard(runs).to_json()["boards"]
    trained, masks = (row["metrics"] for row in board["rows"])
    assert masks == trained | dict.fromkeys(("ods", "ois", "best_f1"))  # masks have no grey scores
    assert trained["ois"] >= trained["ods"] > 0


def test_test_labels_choose_nothing(finished, small_set, tmp_path):
    data = shutil.copytree(small_set, tmp_path / "walls")
    for label in (data / "test_lab").iterdir():
        Image.open(label).rotate(90).save(label)
    (run,) = train_as_finished(tmp_path, data).runs
    assert weights(run) == weights(finished.runs[0])
    assert run.record["post_processing"] == finished.runs[0].record["post_processing"]


def test_ctrl_c_then_resume_gives_the_uninterrupted_weights(
    finished, small_set, tmp_path, monkeypatch, caplog
):
    monkeypatch.setenv("STOP", "57")
    with pytest.raises(KeyboardInterrupt):
        train_as_finished(tmp_path, small_set)
    assert crackbench.leaderboard(tmp_path / "runs").boards == []
    monkeypatch.setenv("STOP", "10")  # a training that began again would be stopped again
    with pytest.raises(CrackbenchError, match="--steps 100"):
        train(tmp_path, small_set, "Stoppable", steps=7, resume=True)
    with caplog.at_level(logging.INFO, "crackbench"):
        (run,) = train_as_finished(tmp_path, small_set, resume=True).runs
    assert "resuming from step 50" in caplog.text
    assert weights(run) == weights(finished.runs[0])
    assert stored(run, "curves.json") == stored(finished.runs[0], "curves.json")
    assert train_as_finished(tmp_path, small_set, resume=True).runs[0].folder == run.folder


def test_a_killed_command_resumes_with_the_same_result(finished, small_set, tmp_path):
    (tmp_path / "nets.py").write_text(NETWORKS)
    settings = SMALL | {"optim_wrapper.optimizer.lr": 0.02}
    command = [
        *(sys.executable, "-m", "crackbench", "run", "--model", "nets.py:Stoppable", "--json"),
        *("--data", str(small_set), "--steps", "100", "--device", "cpu"),
        *(f"--set={key}={value}" for key, value in settings.items()),
    ]
    kill = os.environ | {"STOP": "70", "KILL": "1"}
    assert subprocess.run(command, cwd=tmp_path, env=kill, capture_output=True).returncode == 9
    result = subprocess.run([*command, "--resume"], cwd=tmp_path, capture_output=True, text=True)
    assert "resuming from step" in result.stderr
    assert "mmengine" not in result.stderr and "OneDL" not in result.stderr
    folder = tmp_path / json.loads(result.stdout)["runs"][0]["folder"]
    expected = finished.runs[0].folder / "weights.safetensors"
    assert (folder / "weights.safetensors").read_bytes() == expected.read_bytes()
    assert "mmengine" in (folder / "train.log").read_text()


def test_seeds_move_the_weights_and_not_the_split(small_set, tmp_path):
    first, second = train(tmp_path, small_set, seed=4, seeds=2).runs
    assert (first.record["seed"], second.record["seed"]) == (4, 5)
    assert weights(first) != weights(second)
    assert first.evaluations("val")[0].images == second.evaluations("val")[0].images


def test_workers_make_the_same_batches(small_set, tmp_path):
    alone, helped = (train(tmp_path, small_set, overrides={"workers": n}) for n in (0, 1))
    assert weights(alone.runs[0]) == weights(helped.runs[0])


def test_a_fault_in_a_worker_arrives_as_its_message(small_set, tmp_path):
    with pytest.raises(CrackbenchError) as raised:
        train(tmp_path, small_set, overrides={"workers": 1, "augmentations.zoom.low": -1})
    assert "low=-1" in str(raised.value) and "Traceback" not in str(raised.value)


def test_a_fixed_value_is_never_tuned(small_set, tmp_path):
    fixed = {"post_processing.threshold": 0.123, "post_processing.opening": 3}
    chosen = train(tmp_path, small_set, overrides=fixed).runs[0].record["post_processing"]
    assert (chosen["threshold"], chosen["opening"]) == (0.123, 3)


def test_no_test_scores_validation_alone(small_set, tmp_path):
    outcome = train(tmp_path, small_set, test=False)
    assert outcome.runs[0].evaluations("test") == []
    assert [board["split"] for board in outcome.to_json()["boards"]] == ["val"]
    later = train(tmp_path, small_set, resume=True)
    assert later.runs[0].folder == outcome.runs[0].folder
    assert [board["split"] for board in later.to_json()["boards"]] == ["test"]


def test_a_time_becomes_a_whole_schedule(small_set, tmp_path):
    (run,) = train(tmp_path, small_set, steps=None, time="2s").runs
    curves = stored(run, "curves.json")
    assert curves["val"][-1]["step"] == run.record["steps"]
    assert run.record["length"] == "--time 2s"


def test_several_sets_train_together_and_are_scored_apart(small_set, tmp_path):
    other = make_data(tmp_path / "decks", count=10, seed=2, size=(40, 150))  # under the crop
    unseen = make_data(tmp_path / "piers", count=10, seed=3)
    (tmp_path / "clean").mkdir()
    noise = np.random.default_rng(0).integers(100, 140, (70, 70, 3), dtype=np.uint8)
    Image.fromarray(noise).save(tmp_path / "clean" / "wall.jpg")
    outcome = train(tmp_path, [small_set, other], test_data=unseen, negatives=tmp_path / "clean")
    assert [board["data"] for board in outcome.to_json()["boards"]] == ["decks", "piers", "walls"]
    record = outcome.runs[0].record
    assert record["training_images"] == sum(each["train"] for each in record["data"]) + 1


def test_an_epoch_that_leaves_one_crop_over_trains_on_whole_batches(small_set, tmp_path):
    data = make_data(tmp_path / "tiles", count=7, size=64)
    (run,) = train(tmp_path, data, overrides={"schedule.epochs": 1}, steps=None).runs
    assert (run.record["data"][0]["train"], run.record["steps"]) == (5, 2)


def test_a_loss_that_is_not_finite_stops_the_run(small_set, tmp_path):
    with pytest.raises(
        CrackbenchError, match=r"loss was (nan|inf) at step.*\n.*lower learning rate"
    ):
        train(tmp_path, small_set, overrides={"optim_wrapper.optimizer.lr": 1e38}, steps=20)
    assert crackbench.leaderboard(tmp_path / "runs").boards == []


def test_one_failure_does_not_cost_the_others(small_set, tmp_path):
    (tmp_path / "broken.py").write_text("model = dict(type='EncoderDecoder')")
    configs = [tmp_path / "broken.py", "no_such_model", "ridge_filter"]
    outcome = crackbench.run(configs, data=small_set, runs=tmp_path / "runs", device="cpu")
    assert [(run.name, run.record["steps"]) for run in outcome.runs] == [("ridge_filter", 0)]
    assert len(outcome.failures) == 2


def test_a_batch_that_cannot_fit_is_refused_with_a_size_that_would(small_set, tmp_path):
    with pytest.raises(CrackbenchError, match=r"does not fit .* --set batch_size=\d+"):
        train(tmp_path, small_set, overrides={"batch_size": 10**9})
    assert not list((tmp_path / "runs" / "_unfinished").iterdir())


@pytest.mark.parametrize(
    "network", ["Viewing", "FixedSize", "Quarter", "Counting", "Pyramid", "Unusual"]
)
def test_networks_as_people_write_them_train_and_export(network, small_set, tmp_path):
    (run,) = train(tmp_path, small_set, network).runs
    assert (run.folder / "model.onnx").exists()
    assert run.record["tiling"]["size"] == (64 if network == "FixedSize" else 1024)


def test_each_network_gets_its_own_neighbours_and_their_edits_count(small_set, tmp_path):
    def network(package, size, imports):
        (tmp_path / package).mkdir(exist_ok=True)
        (tmp_path / package / "__init__.py").touch()
        (tmp_path / package / "blocks.py").write_text(f"SIZE = {size}" + " " * size)
        (tmp_path / package / "net.py").write_text(
            f"import torch\n{imports}\ndef Net(): return torch.nn.Conv2d(3, 1, blocks.SIZE)"
        )
        return f"{tmp_path / package / 'net.py'}:Net"

    options = dict(data=small_set, steps=1, overrides=SMALL, runs=tmp_path / "runs", test=False)
    models = [
        network("a", 1, "import blocks"),
        network("b", 3, "import blocks"),
        network("c", 5, "from . import blocks"),
    ]
    runs = crackbench.run(model=models, **options).runs
    runs += crackbench.run(model=network("a", 7, "import blocks"), resume=True, **options).runs
    assert [run.record["parameters"] for run in runs] == [3 * k * k + 1 for k in (1, 3, 5, 7)]


def test_a_resume_is_exact_when_gradients_are_accumulated(small_set, tmp_path, monkeypatch):
    options = dict(overrides={"optim_wrapper.accumulative_counts": 4}, steps=100, test=False)
    (whole,) = train(tmp_path, small_set, "Stoppable", runs=tmp_path / "a", **options).runs
    monkeypatch.setenv("STOP", "55")
    with pytest.raises(KeyboardInterrupt):
        train(tmp_path, small_set, "Stoppable", **options)
    monkeypatch.delenv("STOP")
    (resumed,) = train(tmp_path, small_set, "Stoppable", resume=True, **options).runs
    assert stored(resumed, "curves.json") == stored(whole, "curves.json")


def test_a_failed_export_loses_no_training(small_set, tmp_path, caplog, capfd):
    (run,) = train(tmp_path, small_set, "Unexportable").runs
    assert capfd.readouterr().out == ""
    assert "stored without model.onnx" in caplog.text
    assert weights(run) and run.evaluations("test")


@pytest.mark.parametrize(
    ("network", "overrides", "message"),
    [
        ("Nett", {}, "defines no Nett. Did you mean Net?"),
        ("Probabilities", {}, "ends in a sigmoid"),
        ("ProbabilitiesAtTheEnd", {}, "ends in a sigmoid"),
        ("Net", {"model.backbone.classes": 5}, r"returned \(2, 5, 64, 64\)"),
        ("Net", {"model.backbone.depth": 5}, "unexpected keyword argument 'depth'"),
    ],
)
def test_a_faulty_network_gets_a_message(network, overrides, message, small_set, tmp_path):
    with pytest.raises(CrackbenchError, match=message):
        train(tmp_path, small_set, network, overrides)
