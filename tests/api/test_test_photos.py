"""A score belongs to its photos and labels, and never to photos that the model has seen."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageFilter, ImageOps
from training_jobs import make_data, train

import crackbench
from crackbench import CrackbenchError
from crackbench.data.load import load_data
from crackbench.io.ledger import file_digest
from crackbench.runs import SeenPhotos

RESAVED = {
    "bmp": lambda image: image,
    "jpg": lambda image: image,
    "tif": ImageOps.mirror,
    "png": lambda image: image.resize((144, 144), Image.Resampling.NEAREST),
}


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """A folder with a set that has no split of its own, and a run on it."""
    folder = tmp_path_factory.mktemp("original")
    made = make_data(folder / "made")
    for kind, own in (("img", "images"), ("lab", "masks")):
        for part in made.glob(f"*_{kind}"):
            shutil.copytree(part, folder / "walls" / own, dirs_exist_ok=True)
    train(folder, folder / "walls", overrides={"optim_wrapper.optimizer.lr": 0.03}, steps=30)
    return folder


@pytest.fixture
def run(original, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(original, tmp_path / "desk"))
    return crackbench.leaderboard().boards[0].rows[0].run


def names(run, split):
    if split != "train":
        return [image.name for image in run.evaluations(split)[0].images]
    return sorted({f"{n:05}" for n in range(20)} - {*names(run, "val"), *names(run, "test")})


def copy(stems, folder, change=lambda image: image, suffix="png", masks_too=False):
    for kind in ("images", "masks"):
        (folder / kind).mkdir(parents=True)
    for stem in stems:
        change(Image.open(f"walls/images/{stem}.png")).save(folder / f"images/{stem}.{suffix}")
        mask = Image.open(f"walls/masks/{stem}.png")
        (change(mask) if masks_too else mask).save(folder / f"masks/{stem}.png")
    return folder


def blur(image):
    return image.filter(ImageFilter.GaussianBlur(4))


def accuracy(masks, labels):
    pairs = ((Image.open(masks[path.stem]), Image.open(path)) for path in labels)
    return np.mean([np.asarray(one) == np.asarray(other) for one, other in pairs])


@pytest.mark.parametrize("name", ["blurred", "elsewhere/walls"])
def test_the_same_labels_on_other_photos_are_another_board(run, tmp_path, name):
    blurred = copy(names(run, "test"), tmp_path / name, blur)
    new, old = crackbench.evaluate("Net", blurred).boards
    masks = crackbench.predict(blurred / "images", "out", model="Net").masks
    expected = accuracy(masks, sorted(blurred.glob("masks/*")))
    assert new.rows[0].metrics["pixel_accuracy"] == pytest.approx(expected)
    assert new.rows[0].metrics != old.rows[0].metrics
    assert new.name != old.name and new.fingerprint != old.fingerprint


def test_photos_saved_in_another_format_are_the_same_board(run, tmp_path):
    again = copy(names(run, "test"), tmp_path / "again", suffix="bmp")
    assert len(crackbench.evaluate("Net", again).boards) == 1


def test_outside_predictions_join_their_labels_board_until_there_are_two(run, tmp_path):
    blurred = copy(names(run, "test"), tmp_path / "blurred", blur)
    crackbench.score(blurred / "masks", blurred / "masks", name="oracle")
    assert [len(board.rows) for board in crackbench.leaderboard().boards] == [2]
    assert len(crackbench.compare("Net", "oracle").contests) == 1
    crackbench.evaluate("Net", blurred)
    assert [len(board.rows) for board in crackbench.leaderboard().boards] == [1, 1, 1]


@pytest.mark.parametrize("how", ["resume", "evaluate"])
def test_corrected_test_masks_give_a_new_score(original, tmp_path, monkeypatch, how):
    monkeypatch.chdir(tmp_path)
    walls = shutil.copytree(original / "walls", tmp_path / "walls")
    (run,) = train(tmp_path, walls).runs
    labels = [walls / "masks" / f"{name}.png" for name in names(run, "test")]
    for path in labels:
        Image.open(path).filter(ImageFilter.MaxFilter(3)).save(path)
    if how == "resume":
        new, old = train(tmp_path, walls, resume=True).leaderboard.boards
    else:
        new, old = crackbench.evaluate("Net", walls).boards
    masks = crackbench.predict(walls / "images", "out", model="Net").masks
    assert new.rows[0].metrics["pixel_accuracy"] == pytest.approx(accuracy(masks, labels))
    assert (new.name, new.images) == ("walls (version 2 of 2)", 2)
    assert new.rows[0].run.folder.name == old.rows[0].run.folder.name == run.folder.name


@pytest.mark.parametrize("split", ["train", "val"])
@pytest.mark.parametrize("suffix", RESAVED)
def test_a_copy_of_a_photo_that_was_seen_is_refused(run, tmp_path, split, suffix):
    stems = [*names(run, "test"), names(run, split)[0]]
    again = copy(stems, tmp_path / "again", RESAVED[suffix], suffix, masks_too=True)
    with pytest.raises(CrackbenchError, match=rf"1 of the 3 test photos .*{stems[-1]}"):
        crackbench.evaluate("Net", again)


def test_an_exported_model_knows_its_photos_without_its_run(run, tmp_path):
    file = crackbench.export("Net", "net.onnx")
    again = copy(names(run, "val"), tmp_path / "again")
    shutil.rmtree("runs")
    with pytest.raises(CrackbenchError, match="was trained on"):
        crackbench.evaluate(file, again)
    assert crackbench.evaluate(file, "walls").boards[0].images == 2


def test_a_run_that_stored_only_its_training_files_knows_its_validation_labels(run, tmp_path):
    (run.folder / "seen.json").unlink()
    digests = [file_digest(Path(f"walls/images/{n}.png"))[:16] for n in names(run, "train")]
    (run.folder / "photos.json").write_text(json.dumps(digests))
    again = copy([*names(run, "test"), names(run, "val")[0]], tmp_path / "again", suffix="jpg")
    with pytest.raises(CrackbenchError, match="1 of the 3 test photos"):
        crackbench.evaluate("Net", again)
    assert crackbench.evaluate("Net", "walls").boards[0].images == 2


@pytest.mark.parametrize("command", ["evaluate", "run", "resume"])
def test_crops_of_training_photos_are_not_called_unseen(run, tmp_path, command, caplog):
    def cut(image):
        return ImageOps.mirror(image.crop((27, 0, 96, 75)))

    crops = copy(names(run, "train"), tmp_path / "crops", cut, "jpg", masks_too=True)
    sets = [crops, make_data(tmp_path / "piers", 10, seed=7)]
    if command == "evaluate":
        crackbench.evaluate("Net", sets)
    else:
        shutil.rmtree("runs")
        if command == "resume":
            train(Path.cwd(), "walls")
        train(Path.cwd(), "walls", test_data=sets, resume=True)
    (row,) = crackbench.across_sets(crackbench.leaderboard()).to_json()["rows"]
    assert sorted(row["seen_sets"]) == ["crops", "walls"] and "crops counts as seen" in caplog.text


@pytest.mark.parametrize("copied", [False, True])
def test_a_run_inherits_the_photos_and_sets_of_the_runs_that_it_starts_from(run, tmp_path, copied):
    desk, heir = tmp_path / "desk", run
    for seed, name in enumerate(("piers", "decks"), 7):
        weights = heir.folder / "weights.safetensors"
        weights = shutil.copy(weights, f"{name}.safetensors") if copied else weights
        start = {"model.init_cfg": dict(type="Pretrained", checkpoint=str(weights))}
        (heir,) = train(desk, make_data(desk / name, 10, seed), overrides=start).runs
    assert crackbench.leaderboard().to_json()["boards"][0]["rows"][0]["trained_on"] == [
        "walls",
        "piers",
        "decks",
    ]
    again = copy(names(run, "train")[:3], tmp_path / "again", suffix="bmp")
    shutil.rmtree(run.folder)
    with pytest.raises(CrackbenchError, match="3 of the 3 test photos"):
        crackbench.evaluate(heir.folder, again)
    with pytest.raises(CrackbenchError, match="which Net starts from, was trained on"):
        train(desk, desk / "decks", overrides=start, test_data=again)


def test_a_resumed_run_remembers_an_ancestor_that_is_gone(run, tmp_path, monkeypatch):
    desk, weights = tmp_path / "desk", str(run.folder / "weights.safetensors")
    start = {"model.init_cfg": dict(type="Pretrained", checkpoint=weights)}
    job = dict(data=make_data(desk / "piers", 10, 7), network="Stoppable", overrides=start, steps=8)
    monkeypatch.setattr("crackbench.engine.training.loop_hooks.validation_steps", lambda *_: [4, 8])
    monkeypatch.setenv("STOP", str(run.info.selection.step + 7))
    with pytest.raises(KeyboardInterrupt):
        train(desk, **job)
    monkeypatch.delenv("STOP")
    shutil.rmtree(run.folder)
    assert train(desk, **job, resume=True).runs[0].info.trained_on == ["walls", "piers"]


def test_two_photos_of_level_joints_are_not_copies_of_each_other(tmp_path):
    def courses(seed):
        noise = np.random.default_rng(seed).normal(0, 8, (180, 180))
        photo = 150 + 60 * (np.arange(180) // 10 % 2)[:, None] + noise
        (folder := tmp_path / str(seed)).mkdir()
        Image.fromarray(photo.astype(np.uint8)).save(folder / "wall.png")
        return load_data((), negatives=[folder]).train

    seen = SeenPhotos().after(first := courses(0), ())
    assert seen.among(first) and not seen.among(courses(1))
