import json
import subprocess
import sys

import numpy as np
import pytest
from crackbench_continuity import CONTINUITY

import crackbench
from crackbench.testing import check_metric


def line(*gaps, row=20):
    """A crack 3 px wide and 200 long, with gaps of 2 px at these distances along it."""
    mask = np.zeros((80, 220), bool)
    mask[row : row + 3, 10:210] = True
    for gap in gaps:
        mask[:, 9 + gap : 11 + gap] = False
    return mask


def test_it_passes_crackbenchs_checks():
    check_metric(CONTINUITY)


@pytest.mark.parametrize(
    ("prediction", "label", "expected"),
    [
        pytest.param(line(), line(), 1, id="whole"),
        pytest.param(line(row=23), line(), 1, id="beside the label"),
        pytest.param(line(100), line(), 0.5, id="broken in half"),
        pytest.param(line(20, 160), line(), 0.7, id="broken twice"),
        pytest.param(line(100), line(100), 1, id="a true gap"),
        pytest.param(line() | line(100, row=60), line() | line(row=60), 0.75, id="one of two"),
        pytest.param(line(row=60), line(), 0, id="elsewhere"),
        pytest.param(line() & False, line(), 0, id="no prediction"),
        pytest.param(line(), line() & False, None, id="no label"),
    ],
)
def test_it_is_the_share_of_length_in_each_cracks_longest_piece(prediction, label, expected):
    figure = crackbench.score(prediction, label).metrics["continuity"]
    assert figure == pytest.approx(expected, abs=0.01)


def test_a_run_is_chosen_and_scored_by_it(tmp_path):
    crackbench.data_generate(tmp_path / "cracks", count=12, size=64)
    command = "crackbench run ridge_filter --data cracks --set select_by=continuity --json"
    printed = subprocess.check_output([sys.executable, "-m", *command.split()], cwd=tmp_path)
    outcome = json.loads(printed)
    assert outcome["runs"][0]["selection"]["metric"] == "continuity"
    assert 0 < outcome["boards"][0]["rows"][0]["metrics"]["continuity"] <= 1
