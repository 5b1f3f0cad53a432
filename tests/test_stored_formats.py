"""What earlier releases stored. These files are never written again."""

import json
import shutil
from pathlib import Path

import pytest
from PIL import Image
from stored_files import holds

import crackbench
from crackbench.io.ledger import file_digest
from crackbench.io.records import read_mask
from crackbench.runs.searches import read_searches
from crackbench.runs.store import RunStore


@pytest.fixture(autouse=True, params=["format1"])
def stored(request, tmp_path, monkeypatch):
    monkeypatch.chdir(
        shutil.copytree(Path(__file__).parent / "stored" / request.param, tmp_path / "s")
    )


def test_a_run_is_ranked_and_diagnosed_with_its_search():
    board = crackbench.leaderboard(html="board.html").to_json()
    assert not board["problems"]
    assert holds(
        board["boards"][0]["rows"][0]["metrics"], json.loads(Path("leaderboard.json").read_text())
    )
    (search,), problems = read_searches(Path("runs"))
    assert not problems and crackbench.suggest("tiny").value == search.value(search.trials[0])


@pytest.mark.parametrize("rebuilt", [False, True])
def test_its_model_still_gives_its_masks(rebuilt):
    run = RunStore("runs").find("tiny")
    if rebuilt:
        (run.folder / "model.onnx").unlink()
    (evaluation,) = run.evaluations("test")
    masks = crackbench.predict("photos", "out", model=crackbench.export("tiny")).masks
    then = [evaluation.read_prediction(image) for image in evaluation.images]
    now = [read_mask(masks[image.name]) for image in evaluation.images]
    differing = sum((a != b).sum() for a, b in zip(then, now, strict=True))
    assert differing < 0.02 * sum(mask.sum() for mask in then)


def test_a_survey_is_taken_up_with_its_review_and_keeps_every_key():
    before = json.loads(Path("survey/inventory.json").read_bytes())
    now = crackbench.measure("masks", masks=True, out="survey", mm_per_px=0.05, limits=0.3)
    assert len(now.photos[0].rejected) == 1
    photos = now.to_json()["photos"]
    for crack in (*photos[0]["cracks"], *before["photos"][0]["cracks"]):
        for branch in crack["branches"]:  # smoothing slides the points along the same level line
            points = branch["centreline"]
            branch["centreline"] = [points[0], points[-1], [y for _, y in points]]
    assert holds(photos, before["photos"])


def test_a_run_that_lacks_its_photos_fingerprint_stays_off_the_board_of_other_photos():
    run = RunStore("runs").find("tiny")
    for kind in ("images", "masks"):
        Path("darker", kind).mkdir(parents=True)
    for image in run.evaluations("test")[0].images:
        photo = Image.open(f"photos/{image.name}.png")
        photo.point(lambda level: level // 2).save(f"darker/images/{image.name}.png")
        shutil.copy(f"runs/_labels/{image.label}.png", f"darker/masks/{image.name}.png")
    boards = crackbench.evaluate("tiny", "darker").boards
    assert [(board.data, len(board.rows)) for board in boards] == [("darker", 1), ("walls", 1)]
    digests = [file_digest(path)[:16] for path in Path("darker/images").iterdir()]
    (run.folder / "photos.json").write_text(json.dumps(digests))
    with pytest.raises(crackbench.CrackbenchError, match="was trained on"):
        crackbench.evaluate("tiny", "darker")
