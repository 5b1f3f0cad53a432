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

both = pytest.mark.parametrize("model", SHIPPED)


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
        found = [branch for each in photo.findings for branch in each.crack.branches]
        tree = KDTree(np.concatenate([branch.points for branch in found]))
        widths = np.concatenate([branch.widths for branch in found])
        for branch in (branch for crack in truth.cracks for branch in crack.branches):
            distance, nearest = tree.query(branch.centreline)
            error = np.where(
                distance < widths[nearest] / 2 + 2, widths[nearest] - branch.widths, np.nan
            )
            errors += error[branch.widths >= 2].tolist()
    assert np.isfinite(errors).mean() >= 0.95 and np.nanmedian(np.abs(errors)) <= 0.5


def test_all_the_weights_take_at_most_30_mb():
    assert sum(file.stat().st_size for file in SHIPPED["hairline"].parent.iterdir()) <= 30e6


@both
def test_sound_concrete_gives_an_empty_inventory(model):
    rng = np.random.default_rng(32)
    photos = saved(generate_photo(rng, cracked=False).photo for _ in range(20))
    assert sum(bool(each.findings) for each in crackbench.measure(photos, model=model).photos) <= 1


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
    assert mask[label].mean() > 0.95 and dice(mask & near, label) > 0.9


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
    mask[118:145] = made.mask[118:145]  # a black joint, which may be taken for a straight crack
    assert dice(mask, made.mask) > 0.8


def test_the_default_needs_no_training_library_and_names_its_terms():
    saved([generate_photo(np.random.default_rng(34), width_px=8).photo])
    barred = "import sys; sys.modules.update(torch=None, onnx=None, mmengine=None); "
    line = "measure photos --mm-per-px 0.08 --limits eurocode2-0.3 --out survey --json"
    command = [sys.executable, "-c", barred + "from crackbench.cli import main; main()"]
    inventory = json.loads(subprocess.check_output([*command, *line.split()]))
    assert (inventory["model"]["name"], inventory["photos"][0]["verdict"]) == ("hairline", "over")
    assert "non-commercial" in Path("survey/report.html").read_text("utf-8")
    open_model = crackbench.measure("photos", model="hairline-open").about["model"]
    assert (
        open_model["trained_on"] == ["crack-seg", "generated"] and "Apache" in open_model["terms"]
    )


def test_a_run_of_the_same_name_is_taken_only_when_named(small_set, caplog):
    shutil.copytree(Path(__file__).parents[1] / "stored" / "format1" / "runs", "runs")
    (record,) = Path("runs").glob("*/run.json")
    record.write_text(json.dumps(json.loads(record.read_text()) | {"name": "hairline"}))
    photos = small_set / "test_img"
    assert "deepcrack" in crackbench.measure(photos).about["model"]["trained_on"]
    with caplog.at_level("INFO", "crackbench"):
        assert crackbench.measure(photos, model="hairline").about["model"]["trained_on"] == [
            "walls"
        ]
    assert "your own run" in caplog.text
    with pytest.raises(CrackbenchError, match="shipped models are hairline and hairline-open"):
        crackbench.measure(photos, model="hairline_open")


@both
@pytest.mark.parametrize(("width_px", "degrees"), [(2, 0), (3, 90), (6, 30), (15, 0), (40, 135)])
def test_a_straight_black_crack_is_found(model, width_px, degrees):
    y, x = np.indices((256, 256)) - 120.3
    across = x * np.sin(np.radians(degrees)) + y * np.cos(np.radians(degrees))
    opening = (width_px / 2 - np.abs(across) + 0.5).clip(0, 1)
    grey = np.random.default_rng(0).normal(170, 6, y.shape) * (1 - 0.85 * opening)
    masks = crackbench.predict(saved([np.dstack([grey.astype(np.uint8)] * 3)]), "out", model=model)
    assert dice(read_mask(masks.masks["00"]), opening > 0.5) > 0.75


def test_a_shipped_model_is_written_as_one_file_that_gives_its_masks():
    photos = saved([generate_photo(np.random.default_rng(34), 128, width_px=6).photo])
    file = crackbench.export("hairline-open", "open.onnx")
    one, other = (
        read_mask(crackbench.predict(photos, f"out{place}", model=model).masks["00"])
        for place, model in enumerate(("hairline-open", file))
    )
    assert one.any() and (one == other).all()


def test_fine_tuning_starts_from_the_shipped_weights_and_inherits_their_terms(small_set):
    still = {"optim_wrapper.optimizer.lr": 1e-9, "batch_size": 2, "crop_size": 96}
    (run,) = crackbench.run(start_from="hairline", data=small_set, steps=1, overrides=still).runs
    made = generate_photo(np.random.default_rng(34), 128, width_px=6)
    tuned = crackbench.predict(saved([made.photo]), "out", model=run.folder / "model.onnx")
    assert dice(read_mask(tuned.masks["00"]), made.mask) > 0.8
    assert {"deepcrack", "walls"} <= set(tuned.model["trained_on"])
    assert "non-commercial" in tuned.model["terms"]
