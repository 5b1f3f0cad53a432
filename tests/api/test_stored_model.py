import hashlib
import json
import shutil
import subprocess
import sys

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image
from training_jobs import SMALL, make_data

import crackbench
from crackbench import CrackbenchError
from crackbench.cli import main

CONFIG = """
model = dict(
    type="EncoderDecoder",
    backbone=dict(type="UNet", base_channels=4, num_stages=2, strides=(1, 1), enc_num_convs=(1, 1),
        dec_num_convs=(1,), downsamples=(True,), enc_dilations=(1, 1), dec_dilations=(1,)),
    decode_head=dict(type="FCNHead", in_channels=4, channels=4, num_convs=1, num_classes=2,
        loss_decode=dict(type="CrossEntropyDice")),
)
"""


@pytest.fixture(scope="module")
def original(tmp_path_factory, small_set):
    folder = tmp_path_factory.mktemp("stored")
    (folder / "tiny.py").write_text(CONFIG)
    overrides = SMALL | {"optim_wrapper.optimizer.lr": 0.03}
    options = dict(data=small_set, steps=60, overrides=overrides, device="cpu")
    return crackbench.run(folder / "tiny.py", runs=folder / "runs", **options).runs[0]


@pytest.fixture
def run(original, tmp_path):
    return shutil.copytree(original.folder.parent, tmp_path / "runs") / original.folder.name


def read(path):
    return np.asarray(Image.open(path))


@pytest.mark.parametrize("exported", [True, False])
def test_predict_gives_the_masks_that_were_scored(run, original, small_set, tmp_path, exported):
    if not exported:
        (run / "model.onnx").unlink()
    result = crackbench.predict(small_set / "test_img", tmp_path / "out", model=run)
    scored = original.evaluations("test")[0].folder / "masks"
    assert set(result.masks) == {path.stem for path in scored.iterdir()}
    assert any(read(path).max() == 255 for path in result.masks.values())
    for name, path in result.masks.items():
        assert (read(path) != read(scored / f"{name}.png")).sum() <= 2
    model = crackbench.load_model(original.name, runs=run.parent)
    for photo in (small_set / "test_img").iterdir():
        assert np.array_equal(model.predict(read(photo)), read(result.masks[photo.stem]) > 0)


def test_predict_mirrors_folders_and_finishes_past_a_bad_photo(run, small_set, tmp_path):
    photo = next((small_set / "test_img").iterdir())
    for flight in ("north", "south"):
        (tmp_path / "photos" / flight).mkdir(parents=True)
        Image.open(photo).save(tmp_path / "photos" / flight / "DJI_0001.JPG", "JPEG")
    (tmp_path / "photos" / "cut.jpg").write_bytes(photo.read_bytes()[:200])
    out = tmp_path / "out"
    command = ["predict", str(tmp_path / "photos"), "--out", str(out), "--model", str(run)]
    result = CliRunner().invoke(main, command)
    assert result.exit_code == 1 and "cut.jpg" in result.stderr
    written = sorted(path.relative_to(out).as_posix() for path in out.rglob("*.png"))
    assert written == ["north/DJI_0001.png", "south/DJI_0001.png"]
    assert "would be replaced" in CliRunner().invoke(main, command).stderr


def test_predict_never_replaces_a_photo(run, tmp_path):
    Image.new("RGB", (40, 40), "grey").save(tmp_path / "wall.png")
    with pytest.raises(CrackbenchError, match="would replace the photo"):
        crackbench.predict(tmp_path / "wall.png", tmp_path, model=run, overwrite=True)


def test_a_stored_run_is_scored_on_new_data_without_torch(run, tmp_path):
    unseen = make_data(tmp_path / "piers", count=10, seed=3)
    script = (
        "import sys, crackbench; result = crackbench.evaluate(*sys.argv[1:]); "
        "print([board.data for board in result.boards], 'torch' in sys.modules)"
    )
    printed = subprocess.check_output([sys.executable, "-c", script, run, unseen], text=True)
    assert printed.strip() == "['piers', 'walls'] False"
    crackbench.evaluate(run, unseen)
    assert len(list((run / "evaluations").iterdir())) == 3


def test_a_run_is_never_tested_on_photos_that_it_learned_from(run, small_set, tmp_path):
    shutil.copytree(small_set / "train_img", tmp_path / "again" / "images")
    shutil.copytree(small_set / "train_lab", tmp_path / "again" / "masks")
    with pytest.raises(CrackbenchError, match="was trained on"):
        crackbench.evaluate(run, tmp_path / "again")


def test_export_mends_a_damaged_file_from_the_weights(run, small_set, tmp_path):
    whole = (run / "model.onnx").read_bytes()
    (run / "model.onnx").write_bytes(whole[:100])
    with pytest.raises(CrackbenchError, match="crackbench export"):
        crackbench.evaluate(run, small_set)
    out = crackbench.export("tiny", tmp_path / "tiny.onnx", runs=run.parent)
    assert out.read_bytes() == whole
    with pytest.raises(CrackbenchError, match="exists"):
        crackbench.export(run, out)


def test_truncated_weights_get_a_message(run):
    (run / "model.onnx").unlink()
    (run / "weights.safetensors").write_bytes((run / "weights.safetensors").read_bytes()[:500])
    with pytest.raises(CrackbenchError, match="not a whole run"):
        crackbench.export(run)


@pytest.mark.parametrize("kind", ["dotted", "file"])
def test_a_stored_config_cannot_run_code(run, tmp_path, kind):
    mark = tmp_path / "mark"
    (tmp_path / "net.py").write_text(f"import os; os.mkdir({str(mark)!r})")
    config = json.loads((run / "config.json").read_text())
    config["model"]["backbone"] = {
        "dotted": {"type": "os.makedirs", "name": str(mark)},
        "file": {"type": "PlainNetwork", "source": f"{tmp_path / 'net.py'}:Net"},
    }[kind]
    (run / "config.json").write_text(json.dumps(config))
    (run / "model.onnx").unlink()
    with pytest.raises(CrackbenchError, match="rebuilt only from registered parts"):
        crackbench.export(run)
    assert not mark.exists()


def test_measure_takes_an_exported_file_and_names_its_training_data(run, small_set, tmp_path):
    model = crackbench.export(run, tmp_path / "mine.onnx")
    inventory = crackbench.measure(small_set / "test_img", model=model, out=tmp_path / "survey")
    masks = crackbench.predict(small_set / "test_img", tmp_path / "out", model=model).masks
    by_masks = crackbench.measure(small_set / "test_img", masks_from=tmp_path / "out")
    for photo, twin in zip(inventory.photos, by_masks.photos, strict=True):
        mask = read(masks[photo.name])
        assert np.array_equal(read(tmp_path / "survey" / "masks" / f"{photo.name}.png"), mask)
        assert photo.totals["area"] == twin.totals["area"]
    assert inventory.model["sha256"] == hashlib.sha256(model.read_bytes()).hexdigest()
    assert inventory.model["trained_on"] == ["walls"]


def test_a_filter_that_learns_nothing_is_scored_on_the_test_split_of_its_own_set(
    small_set, tmp_path
):
    for kind, name in (("img", "images"), ("lab", "masks")):
        for part in small_set.glob(f"*_{kind}"):
            shutil.copytree(part, tmp_path / "whole" / name, dirs_exist_ok=True)
    options = dict(data=tmp_path / "whole", overrides=SMALL, runs=tmp_path / "runs", test=False)
    (made,) = crackbench.run("ridge_filter", **options).runs
    crackbench.evaluate(made.folder, tmp_path / "whole")
    assert [len(each.images) for each in made.evaluations("test")] == [2]
