import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image


@pytest.fixture
def old_runs(command):
    """Two stored runs, of 3 × 40 and 5 × 40 px, whose predictions and labels are gone."""
    for folder, width_px in {"labels": 4, "thin": 3, "wide": 5}.items():
        mask = np.zeros((32, 64), np.uint8)
        mask[10 : 10 + width_px, 10:50] = 255
        Path("masks", folder).mkdir(parents=True)
        Image.fromarray(mask).save(f"masks/{folder}/wall.png")
    for name in ("thin", "wide"):
        assert command(f"score masks/{name} masks/labels --name {name}").exit_code == 0
    shutil.rmtree("masks")


@pytest.fixture
def ranked(old_runs, offer, command):
    def ranked(expression, version=1):
        record = f"Metric('late', lambda pair: {expression}, True, version={version})"
        offer("fake-late", "metrics", f"[{record}]")
        (board,) = json.loads(command("leaderboard --by late --json").stdout)["boards"]
        return [(row["name"], row["metrics"]["late"]) for row in board["rows"]]

    return ranked


def test_a_metric_installed_later_ranks_old_runs_from_their_masks(ranked):
    assert ranked("pair.prediction.area - pair.label.area") == [("wide", 40), ("thin", -40)]


def test_stored_values_are_measured_again_only_when_the_version_rises(ranked):
    assert ranked("pair.prediction.area") == [("wide", 200), ("thin", 120)]
    assert ranked("-pair.prediction.area") == [("wide", 200), ("thin", 120)]
    assert ranked("-pair.prediction.area", version=2) == [("thin", -120), ("wide", -200)]


def test_a_failed_metric_is_named_and_measured_once_it_is_mended(old_runs, ranked, offer, command):
    offer("fake-late", "metrics", "[Metric('late', lambda pair: 1 / 0, True)]")
    result = command("leaderboard")
    assert result.exit_code == 0 and "thin" in result.stdout
    assert "fake-late" in result.stderr and "ZeroDivisionError" in result.stderr
    assert ranked("pair.prediction.area") == [("wide", 200), ("thin", 120)]
