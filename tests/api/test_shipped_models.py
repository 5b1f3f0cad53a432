"""The models in the package, on generated photos from seeds that they were not trained on."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image
from scipy.spatial import KDTree

import crackbench
from crackbench import CrackbenchError
from crackbench.generator import generate_photo
from crackbench.inference.shipped import SHIPPED
from crackbench.io.records import read_mask

both = pytest.mark.parametrize("model", ["hairline", "hairline_tiny.open"])
slanting = pytest.mark.xfail(reason="a known failure: see docs/models.md", strict=True)


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(photos):
    Path("photos").mkdir()
    for number, photo in enumerate(photos):
        Image.fromarray(photo).save(f"photos/{number:02}.png")
    return "photos"


def dice(mask, label):
    return 2 * (mask & label).sum() / (mask.sum() + label.sum())


@both
def test_widths_are_within_half_a_pixel_and_the_length_is_found(model):
    rng = np.random.default_rng(31)
    made = [generate_photo(rng, width_px=width) for width in np.geomspace(2.5, 14, 16)]
    inventory = crackbench.measure(saved(each.photo for each in made), model=model)
    errors = []
    for truth, photo in zip(made, inventory.photos, strict=True):
        found = [branch for each in photo.cracks for branch in each.branches]
        tree = KDTree(np.concatenate([branch.centreline for branch in found]))
        widths = np.concatenate([branch.widths for branch in found])
        for branch in (branch for crack in truth.cracks for branch in crack.branches):
            distance, nearest = tree.query(branch.centreline)
            error = np.where(
                distance < widths[nearest] / 2 + 2, widths[nearest] - branch.widths, np.nan
            )
            errors += error[branch.widths >= 2].tolist()
    assert np.isfinite(errors).mean() >= 0.95 and np.nanmedian(np.abs(errors)) <= 0.5


def test_all_the_weights_take_at_most_35_mb():
    assert sum(file.stat().st_size for file in SHIPPED["hairline"].file.parent.iterdir()) <= 35e6


def test_mobile_d_finds_a_crack_and_its_16_bit_weights_can_be_fine_tuned():
    made = generate_photo(np.random.default_rng(33), width_px=8)
    assert dice(crackbench.load_model("mobile_d_v5.open").predict(made.photo), made.mask) > 0.7
    walls = crackbench.data_generate("walls", count=10, size=64).folder
    options = dict(data=walls, steps=1, overrides={"crop_size": 64, "batch_size": 2}, test=False)
    (run,) = crackbench.run(start_from="mobile_d_v5.open", **options).runs
    assert run.read_curves().val[0]["value"] < 70


@pytest.mark.parametrize(("model", "alarms"), [("hairline", 1), ("hairline_tiny.open", 2)])
def test_sound_concrete_gives_an_empty_inventory(model, alarms):
    rng = np.random.default_rng(32)
    photos = saved(generate_photo(rng, cracked=False).photo for _ in range(20))
    measured = crackbench.measure(photos, model=model).photos
    assert sum(bool(each.cracks) for each in measured) <= alarms


@both
@pytest.mark.parametrize("width_px", [3, 8, 20])
def test_a_crack_with_clean_edges_is_not_taken_for_a_joint(model, width_px):
    y, x = np.indices((320, 400))
    inside = width_px / 2 - np.abs(y - 120 - 0.2 * x - 30 * np.sin(x / 50))
    grey = np.random.default_rng(0).normal(170, 6, y.shape) - 120 * (inside + 0.5).clip(0, 1)
    photos = saved([np.dstack([grey.astype(np.uint8)] * 3)])
    assert (
        dice(read_mask(crackbench.predict(photos, "out", model=model).masks["00"]), inside > 0)
        > 0.85
    )


def test_a_close_up_far_wider_than_any_training_crack_is_found_whole():
    made = generate_photo(np.random.default_rng(33), 192, width_px=22)
    photo = cv2.resize(made.photo, None, fx=10, fy=10, interpolation=cv2.INTER_CUBIC)
    mask = read_mask(crackbench.predict(saved([photo]), "out").masks["00"])
    near = cv2.dilate(made.mask.view(np.uint8), np.ones((15, 15), np.uint8))  # a joint lies beyond
    label, near = (np.kron(each, np.ones((10, 10))) > 0 for each in (made.mask, near))
    inner = np.s_[250:-250]  # within its own width of the border, such a gap is found in part
    assert mask[inner][label[inner]].mean() > 0.95 and dice(mask & near, label) > 0.9


@both
@pytest.mark.parametrize("sigma", [5, 12, 25])
def test_a_noisy_photo_is_not_all_crack(model, sigma):
    rng = np.random.default_rng(35)
    made = generate_photo(rng, width_px=8)
    noisy = made.photo + rng.normal(0, sigma, (256, 256, 1))
    masks = crackbench.predict(
        saved([noisy.clip(0, 255).astype(np.uint8)]), "out", model=model
    ).masks
    mask = read_mask(masks["00"])
    assert dice(mask, made.mask) > 0.8


def test_the_default_needs_no_training_library_and_names_its_terms():
    saved([generate_photo(np.random.default_rng(34), width_px=8).photo])
    barred = "import sys; sys.modules.update(torch=None, onnx=None, mmengine=None); "
    line = "measure photos --mm-per-px 0.08 --limits eurocode2-0.3 --out survey --json"
    command = [sys.executable, "-c", barred + "from crackbench.cli import main; main()"]
    inventory = json.loads(subprocess.check_output([*command, *line.split()]))
    model = inventory["model"]
    assert (model["name"], inventory["photos"][0]["verdict"]) == ("hairline_base.open", "over")
    assert "also for paid work" in Path("survey/report.html").read_text("utf-8")


@both
def test_every_set_that_a_model_has_learned_from_is_open_and_credited(model):
    terms = (SHIPPED[model].file.parent / "TERMS.txt").read_text("utf-8")
    sets = {"crack-seg", "textures", "plaster-unlabelled", "sdnet-cracked", "facades", "generated"}
    assert set(crackbench.load_model(model).trained_on) == sets
    assert all(word in terms for word in (*sets, "ImageNet", "DINOv2")) and "docs/" not in terms


def stored_run_named(name):
    shutil.copytree(Path(__file__).parents[1] / "stored" / "format1" / "runs", "runs")
    (record,) = Path("runs").glob("*/run.json")
    record.write_text(json.dumps(json.loads(record.read_text()) | {"name": name}))
    return record.parent


def test_hairline_always_means_the_default_weights(small_set):
    folder = stored_run_named("hairline")
    assert crackbench.load_model("hairline").name == "hairline_base.open"
    assert crackbench.load_model(folder).trained_on == ["walls"]
    with pytest.raises(CrackbenchError, match="--from hairline"):
        crackbench.run("hairline", data=small_set)
    with pytest.raises(CrackbenchError, match="cannot be named hairline"):
        crackbench.run("ridge_filter", data=small_set, name="hairline")
    with pytest.raises(CrackbenchError, match="shipped models are hairline, hairline_base"):
        crackbench.load_model("hairline-open")


@pytest.mark.parametrize(
    ("stored", "run", "used"),
    [("hairline-open", "other", "hairline_base.open"), ("hairline", "hairline", "hairline")],
)
def test_a_survey_that_remembers_an_earlier_name_is_run_again(stored, run, used):
    stored_run_named(run)
    photos = saved([generate_photo(np.random.default_rng(34), 128, width_px=6).photo])
    crackbench.measure(photos, out="survey")
    state = json.loads((file := Path("survey/.crackbench-survey/state.json")).read_text())
    state["options"] |= {"model": stored, "runs": "../runs"}
    file.write_text(json.dumps(state))
    assert crackbench.measure("survey").model["name"] == used


def drawn(inside, floor, seed=0):
    """Return grainy grey concrete, with another grey where a distance is above 0."""
    grain = np.random.default_rng(seed).normal(0, 6, inside.shape)
    grey = 160 + grain + (floor - 160) * (inside + 0.5).clip(0, 1)
    return np.dstack([grey.clip(0, 255).astype(np.uint8)] * 3)


def ragged(length, roughness, seed=1):
    """Return a random walk across a crack's direction, at each px along it."""
    return np.random.default_rng(seed).normal(0, roughness, length).cumsum()


@both
@pytest.mark.parametrize("width_px", [2, 4, 10])
def test_a_crack_that_runs_nearly_straight_is_found(model, width_px):
    y, _ = np.indices((256, 400))
    inside = width_px / 2 * (1 + 0.3 * np.sin(ragged(400, 0.4, 2)))
    inside = inside - np.abs(y - 120 - 3 * np.sin(ragged(400, 0.25)))
    assert crackbench.load_model(model).predict(drawn(inside, 40))[inside > 0].mean() > 0.85


@both
@pytest.mark.parametrize(
    ("width_px", "degrees"), [(3, 0), (6, 90), (15, 0), pytest.param(15, 30, marks=slanting)]
)
def test_a_ruler_straight_joint_is_no_crack(model, width_px, degrees):
    y, x = np.indices((400, 400)) - 190.3
    across = x * np.sin(np.radians(degrees)) + y * np.cos(np.radians(degrees))
    assert not crackbench.load_model(model).predict(drawn(width_px / 2 - np.abs(across), 40)).any()


@both
@pytest.mark.parametrize("band_px", [4, 12, 30])
def test_a_dark_band_along_the_border_is_no_crack(model, band_px):
    y, x = np.indices((300, 420))
    inside = np.maximum(y - 300, x - 420) + band_px + 0.0
    assert not crackbench.load_model(model).predict(drawn(inside, 25)).any()


@both
def test_a_crack_full_of_lime_is_found_and_is_over_the_limit(model):
    y, x = np.indices((384, 512))
    inside = 8 - np.abs(y - 190 - 12 * np.sin(x / 45) - ragged(512, 0.4))
    options = dict(model=model, mm_per_px=0.05, limits=0.3)
    (photo,) = crackbench.measure(saved([drawn(inside, 228)]), **options).photos
    assert photo.verdict.name == "OVER"
    assert photo.cracks[0].judged_width == pytest.approx(0.8, rel=0.15)


@pytest.mark.parametrize("width_px", [16, 56])
def test_a_stroke_of_white_paint_is_no_lime(width_px):
    y, x = np.indices((640, 640))
    along = y.clip(120, 520)
    inside = width_px / 2 - np.hypot(x - 260 - 0.2 * along - 10 * np.sin(along / 70), y - along)
    assert not crackbench.load_model().predict(drawn(inside, 250)).any()


@pytest.mark.parametrize("width_px", [60, 120, 200])
def test_a_wide_gap_is_found_whole(width_px):
    y, x = np.indices((1200, 1600))
    inside = width_px / 2 - np.abs(y - 600 - 70 * np.sin(x / 170) - ragged(1600, 1.5))
    assert dice(crackbench.load_model().predict(drawn(inside, 30)), inside > 0) > 0.9


def test_a_shipped_model_is_written_as_one_file_that_gives_its_masks():
    photos = saved([generate_photo(np.random.default_rng(34), 128, width_px=6).photo])
    file = crackbench.export("hairline", "open.onnx")
    one, other = (
        read_mask(crackbench.predict(photos, f"out{place}", model=model).masks["00"])
        for place, model in enumerate(("hairline", file))
    )
    assert one.any() and (one == other).all()


def test_fine_tuning_starts_from_the_shipped_weights_and_inherits_their_terms(small_set):
    still = {"optim_wrapper.optimizer.lr": 1e-9, "batch_size": 2, "crop_size": 96}
    (run,) = crackbench.run(start_from="hairline", data=small_set, steps=1, overrides=still).runs
    made = generate_photo(np.random.default_rng(34), 128, width_px=6)
    tuned = crackbench.predict(saved([made.photo]), "out", model=run.folder / "model.onnx")
    assert dice(read_mask(tuned.masks["00"]), made.mask) > 0.8
    assert {"crack-seg", "walls"} <= set(tuned.model["trained_on"])
    assert "CC BY 4.0" in tuned.model["terms"]
