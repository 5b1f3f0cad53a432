"""A survey remembers its options, and nothing stale in it looks current."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from scored_files import save
from surveyed_files import concrete, stroke

import crackbench
from crackbench.api import predict as predicting
from crackbench.inspection import Surveyor, cache
from crackbench.io.writing import DRAFT

FIRST = "photos --table t.csv --mm-per-px 0.01 --limits 0.3 --out survey"


@pytest.fixture
def survey(command):
    for seed, name in enumerate("ab"):
        save(Path(f"photos/{name}.png"), concrete(stroke(9), seed))
    Path("t.csv").write_text("photo,mm_per_px\na,0.05\n")
    return command(FIRST)


def verdicts(found):
    return [photo["verdict"] for photo in found["photos"]]


def test_its_folder_is_enough_to_run_it_again_wherever_it_has_moved(survey, command, tiles_seen):
    Path("moved").mkdir()
    for name in ("photos", "survey", "t.csv"):
        shutil.move(name, "moved")
    assert command("moved/survey")["photos"] == survey["photos"] and len(tiles_seen) == 2


def test_nothing_in_it_names_the_folders_of_its_inputs(command):
    save(Path("Acme Ltd/disputed/a.png"), concrete(stroke(9)))
    Path("Acme Ltd/t.csv").write_text("photo,mm_per_px\na,0.05\n")
    first = command("'Acme Ltd/disputed' --table 'Acme Ltd/t.csv' --out jobs/survey")
    written = b"".join(path.read_bytes() for path in Path("jobs").rglob("*") if path.is_file())
    assert b"Acme" not in written and b"disputed" not in written
    assert command("jobs/survey")["photos"] == first["photos"]


def test_new_code_works_everything_out_again(survey, command, tiles_seen, monkeypatch):
    assert command("survey --limits 1") and len(tiles_seen) == 2
    monkeypatch.setattr(cache, "code_digest", lambda: "another")
    assert command("survey") and len(tiles_seen) == 4


def test_a_damaged_cache_costs_only_time(survey, command):
    for path in Path("survey/.crackbench-survey/cache").iterdir():
        path.write_bytes(path.read_bytes()[:60])
    assert command("survey")["photos"] == survey["photos"]


@pytest.mark.parametrize("scale", ["--points 0 0 100 0 5", "--mm-per-px 0.05"])
def test_a_scale_in_px_is_not_reused_for_a_smaller_copy(scale, command):
    save(Path("photos/a.png"), whole := concrete(stroke(9)))
    assert verdicts(command(f"photos {scale} --limits 0.3 --out survey")) == ["over"]
    save(Path("photos/a.png"), whole[::2, ::2])
    for _ in range(2):
        (photo,) = command("survey --overwrite")["photos"]
        assert photo["unit"] == "px" and "given for another photo" in photo["notes"][0]
    assert verdicts(command("survey --points 0 0 50 0 5")) == ["over"]


@pytest.mark.parametrize(
    ("scale", "unit"), [("--points 0 0 99 0 5", "px"), ("--mm-per-px 1", "mm")]
)
def test_points_stay_with_their_photos_and_a_number_serves_new_ones(scale, unit, command):
    save(Path("photos/a.png"), concrete(stroke(9)))
    command(f"photos {scale} --out survey")
    Path("photos/a.png").rename("photos/c.png")
    save(Path("photos/b.png"), concrete(stroke(9), 1))
    assert [photo["unit"] for photo in command("survey")["photos"]] == [unit, "mm"]


def test_an_option_holds_until_it_is_replaced_or_all_are_forgotten(survey, command):
    assert verdicts(survey) == ["over", "within"]
    assert verdicts(command(FIRST.replace("--table t.csv", ""))) == ["over", "within"]
    assert verdicts(command("survey --limits 1")) == ["within", "within"]
    assert verdicts(command("survey --points 0 0 200 0 40")) == ["within", "over"]
    assert verdicts(command("survey --fresh")) == ["no limit applied"] * 2


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("t.csv", None, "t.csv, which is gone"),
        ("t.csv", "photo,element,GSD\na,Pier,0.05", "heading GSD"),
        ("t.csv", "photo,element,\na,Pier,0.05", "no heading"),
        ("t.csv", "photo,element,Maßstab\na,Pier,0.05", "may be a scale"),
        ("survey/review (1).csv", "photo,crack,gauge_mm\nb,1,2", "looks like a review"),
    ],
)
def test_an_input_that_would_be_ignored_is_refused(name, text, message, survey, command):
    Path(name).write_text(text, "utf-8") if text else Path(name).unlink()
    assert message in command("survey", status=1)
    assert json.loads(Path("survey/inventory.json").read_bytes()) == survey


def test_a_rerun_that_is_stopped_leaves_nothing_stale_and_goes_on(survey, command, monkeypatch):
    def stop(*_, **__):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Surveyor, "survey", stop)
        crackbench.measure("survey", mm_per_px=0.1)
    left = [*Path("survey").glob("[!.]*.*"), *Path("survey").glob("[!.]*/*.*")]
    assert left == [Path("survey/review.csv")]
    (draft := Path("survey/drawings", f"{DRAFT}1")).write_text("half")
    assert verdicts(command("survey")) == ["over", "over"] and not draft.exists()


def test_a_photo_that_became_unreadable_loses_its_drawings_until_it_is_back(survey, command):
    whole = Path("photos/a.png").read_bytes()
    Path("photos/a.png").write_bytes(whole[:900])
    found = command("survey", status=1)
    assert found["not_measured"] == ["a"] and not list(Path("survey").glob("[!.]*/a.*"))
    assert found["elements"][0]["verdict"] == "not assessable"
    Path("photos/a.png").write_bytes(whole)
    assert command("survey")["photos"] == survey["photos"]


def test_a_mask_that_was_corrected_in_the_survey_is_measured_with_its_photo(survey, command):
    save(Path("survey/masks/a.png"), stroke(9, end=(140, 60)))
    for _ in range(2):
        corrected = command("survey")["photos"][0]
        assert corrected["mask_source"] == "corrected"
        assert corrected["totals"]["length"] == pytest.approx(109 * 0.05, rel=0.05)


@pytest.mark.parametrize("line", ["survey/masks --masks", "photos --masks-from survey/masks"])
def test_the_mask_of_a_dark_photo_is_not_within(line, command):
    save(Path("photos/a.png"), concrete(stroke(3)) / 8)
    command("photos --out survey")
    save(Path("survey/masks/a.png"), stroke(3))
    assert verdicts(command(f"{line} --mm-per-px 0.05 --limits 0.3")) == ["not assessable"]


def test_the_users_masks_say_where_and_the_photo_how_wide(command, tiles_seen):
    for name in "ab":
        save(Path(f"photos/{name}.png"), concrete(stroke(3)))
    save(Path("own/a_mask.png"), stroke(7))
    found = command("photos --masks-from own", status=1)
    assert found["photos"][0]["cracks"][0]["mean_width"] == pytest.approx(3, abs=0.3)
    assert found["not_measured"] == ["b"] and not tiles_seen


def test_a_prediction_that_was_stopped_goes_on(tmp_path, monkeypatch):
    for seed, name in enumerate("abc"):
        save(tmp_path / "photos" / f"{name}.png", concrete(stroke(5)[:96, :96], seed))
    levels, calls = predicting._levels, []

    def stopping(*arguments, **options):
        calls.append(len(calls))
        if len(calls) == 2:
            raise KeyboardInterrupt
        return levels(*arguments, **options)

    monkeypatch.setattr(predicting, "_levels", stopping)
    with pytest.raises(KeyboardInterrupt):
        crackbench.predict(tmp_path / "photos", tmp_path / "out")
    assert [path.name for path in (tmp_path / "out").glob("[!.]*")] == ["a.png"]
    masks = crackbench.predict(tmp_path / "photos", tmp_path / "out").masks
    assert len(calls) == 4 and np.all([path.exists() for path in masks.values()])
    assert sorted((tmp_path / "out").iterdir()) == list(masks.values())
