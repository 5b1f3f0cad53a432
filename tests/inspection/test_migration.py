"""Surveys as formats 1 and 2 stored them. Each photo has level cracks of 9, 5 and 3 px by 200 px.

In both, the table rejects the deck's first crack by its place and reads its third by its number,
and the right half of the pier's mask is erased. Format 2 also has edits from the review page.
"""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from PIL.PngImagePlugin import PngInfo
from stored_files import holds

import crackbench

LINES = {1: "photos --out survey --mm-per-px 0.05 --limits 0.3", 2: "survey"}


def take(version):
    shutil.copytree(Path(__file__).parents[1] / f"stored/survey{version}", ".", dirs_exist_ok=True)


def sizes(photo):
    return {crack["id"]: crack["length_px"] for crack in photo["cracks"]}


@pytest.mark.parametrize("version", LINES)
def test_its_records_are_read_with_every_value(version, command):
    take(version)
    stored = json.loads(Path("survey/inventory.json").read_bytes())
    survey = crackbench.read_survey("survey")
    assert holds(survey.to_json(), stored)
    assert sum(each["length"] for each in survey.totals["length_by_width"]) == pytest.approx(
        sum(photo["totals"]["length"] for photo in stored["photos"]), rel=1e-3
    )


@pytest.mark.parametrize("version", LINES)
def test_its_table_and_its_painted_mask_still_apply(version, command):
    take(version)
    painted = np.array(Image.open("survey/masks/pier.png"))
    Path("survey/report.pdf").write_text("printed by the user")
    for line in (LINES[version], "survey"):
        deck, pier = command(line)["photos"]
        assert [(c["id"], c["note"]) for c in deck["rejected"]] == [("A1", "a joint")]
        read = [(c["judged_at"]["y"], c["gauge_mm"]) for c in deck["cracks"] if c["gauge_mm"]]
        assert (read, deck["verdict"]) == ([(160, 0.5)], "over")
        assert sizes(pier) == pytest.approx(dict(B1=100, B2=100, B3=100), abs=2)
        assert np.array_equal(Image.open("survey/masks/pier.png"), painted)
    assert Path("survey/replaced/report-1.pdf").read_text() == "printed by the user"
    assert {path.name for path in Path("survey/pictures").iterdir()} == {"deck.jpg", "pier.jpg"}


def test_its_edits_apply_its_numbers_last_and_a_caption_then_changes_nothing(command):
    take(2)
    before = [sizes(photo) for photo in crackbench.read_survey("survey").to_json()["photos"]]
    for _ in range(2):
        survey = command("survey")
        deck, pier = survey["photos"]
        assert [sizes(deck), sizes(pier)] == [pytest.approx(each, abs=2) for each in before]
        assert [note["text"] for note in deck["engineer_notes"]] == ["damp"]
        assert (pier["scale"]["mm_per_px"], pier["cracks"][2]["gauge_mm"]) == (0.1, 0.3)
        assert survey["project"] == "Mill Lane"
        (caption := PngInfo()).add_text("Description", "Pier 2")
        Image.open("photos/pier.png").copy().save("photos/pier.png", pnginfo=caption)


def test_a_log_that_went_before_the_upgrade_is_missed(command):
    take(2)
    Path("survey/edits.jsonl").unlink()
    assert "edits.jsonl has gone" in command("survey", status=1)


def test_a_survey_of_a_later_format_is_refused(command):
    Path("inventory.json").write_text('{"format": 4}')
    with pytest.raises(crackbench.CrackbenchError, match="Upgrade crackbench"):
        crackbench.read_survey(".")
