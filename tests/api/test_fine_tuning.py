import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from safetensors.numpy import load_file
from training_jobs import SMALL, make_data, train

import crackbench
from crackbench import CrackbenchError

STILL = {"optim_wrapper.optimizer.lr": 1e-12, "batch_size": 2}


@pytest.fixture(scope="module")
def decks(tmp_path_factory):
    return make_data(tmp_path_factory.mktemp("data") / "decks", count=10, seed=5)


@pytest.fixture(scope="module")
def parent(small_set, tmp_path_factory):
    overrides = SMALL | {"model.backbone.pretrained": False}
    runs = tmp_path_factory.mktemp("runs")
    return crackbench.run(
        "hairline_tiny", data=small_set, steps=2, overrides=overrides, runs=runs
    ).runs[0]


def same_weights(one, other):
    a, b = (load_file(run.folder / "weights.safetensors") for run in (one, other))
    return all(np.allclose(a[name], b[name], atol=1e-6) for name in a if name.endswith("weight"))


def test_a_run_hands_on_its_network_its_weights_and_its_sets(parent, decks, small_set, tmp_path):
    options = dict(start_from=parent.folder, data=decks, steps=1, runs=tmp_path, overrides=STILL)
    (tuned,) = crackbench.run(**options).runs
    assert (tuned.name, tuned.info.trained_on) == ("hairline_tiny-tuned", ["walls", "decks"])
    assert same_weights(parent, tuned) and tuned.read_settings()["crop_size"] == 64
    assert crackbench.run(**options, resume=True).runs[0].folder == tuned.folder
    for kind in ("img", "lab"):
        shutil.copytree(small_set / f"train_{kind}", tmp_path / "seen" / f"test_{kind}")
    with pytest.raises(CrackbenchError, match="was trained on"):
        crackbench.evaluate(tuned.folder, tmp_path / "seen")


def test_a_users_network_is_named_again_and_never_imported_from_the_run(small_set, decks, tmp_path):
    (first,) = train(tmp_path, small_set).runs
    with pytest.raises(CrackbenchError, match="--model again beside --from"):
        crackbench.run(start_from=first.folder, data=decks, runs=tmp_path)
    (second,) = train(tmp_path, decks, overrides=STILL, start_from=first.folder).runs
    assert same_weights(first, second) and second.info.trained_on == ["walls", "decks"]


def test_a_stored_config_cannot_bring_code_along(parent, decks, tmp_path):
    folder = shutil.copytree(parent.folder, tmp_path / "other")
    settings = json.loads((folder / "config.json").read_text())
    settings["custom_imports"] = {"imports": ["no_such_module"]}
    settings["model"]["neck"]["type"] = "os.system"
    (folder / "config.json").write_text(json.dumps(settings))
    with pytest.raises(CrackbenchError, match=r"needs os\.system"):
        crackbench.run(start_from=folder, data=decks, runs=tmp_path)


def test_another_network_or_an_exported_file_is_refused(parent, decks, tmp_path):
    with pytest.raises(CrackbenchError, match="another network"):
        train(tmp_path, decks, start_from=parent.folder)
    with pytest.raises(CrackbenchError, match="Give --from a run's folder"):
        crackbench.run(start_from=parent.folder / "model.onnx", data=decks, runs=tmp_path)


def test_too_few_validation_photos_keep_near_the_parents_post_processing(decks, tmp_path, caplog):
    parent = crackbench.load_model("hairline_tiny.open")
    options = dict(start_from="hairline_tiny.open", data=decks, steps=1, runs=tmp_path)
    with caplog.at_level("INFO", "crackbench"):
        (run,) = crackbench.run(**options, overrides=STILL | {"crop_size": 96}).runs
    tuned = crackbench.load_model(run.folder)
    assert replace(tuned.post_processing, threshold=parent.threshold) == parent.post_processing
    assert (
        abs(tuned.threshold - parent.threshold) < 0.21 and tuned.calibration == parent.calibration
    )
    assert [point["step"] for point in run.read_curves().val] == [0, 1]
    assert "for hairline_tiny.open and" in caplog.text and "after fine-tuning" in caplog.text


def test_the_parent_is_kept_when_training_has_made_it_worse(decks, tmp_path, caplog):
    ruinous = {"optim_wrapper.optimizer.lr": 3, "batch_size": 2, "crop_size": 96}
    options = dict(start_from="hairline_tiny.open", data=decks, steps=3, runs=tmp_path)
    (run,) = crackbench.run(**options, overrides=ruinous).runs
    assert run.info.selection.step == 0 and "keeps its first weights" in caplog.text
    photo = next(decks.glob("train_img/*"))
    before, after = (
        crackbench.load_model(each).predict(photo, scores=True)
        for each in ("hairline_tiny.open", run.folder)
    )
    assert after == pytest.approx(before, abs=0.01)
