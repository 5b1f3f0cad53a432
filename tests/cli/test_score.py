import json
import os
import subprocess
import sys

import pytest
from click.testing import CliRunner
from scored_files import two_folders

from crackbench.cli import main

PLUGIN = """
import crackbench

@crackbench.hookimpl
def crackbench_metrics():
    return [crackbench.Metric("wobble", lambda pair: float("nan"), True)]
"""


def run(*arguments):
    return CliRunner().invoke(main, ["score", *map(str, arguments)])


def test_json_alone_goes_to_standard_output(tmp_path):
    result = run(*two_folders(tmp_path), "--json", "--metric", "iou", "--metric", "recall")
    assert json.loads(result.stdout)["per_image"][2] == {"name": "wall2", "iou": 0.5, "recall": 1}


def test_the_table_gives_value_unit_interval_and_count(tmp_path):
    result = run(*two_folders(tmp_path, (8, 8)), "--mm-per-px", 0.5)
    rows = {line.split()[0]: line.split()[1:] for line in result.stdout.splitlines() if line}
    assert rows["iou"][:6] == ["0.5000", "0.5000", "to", "0.5000", "2", "higher"]
    assert rows["true_width"][1] == "mm"
    assert rows["recall_over_10px"][:2] == ["-", "0"]


def test_the_run_and_the_report_are_named(tmp_path):
    places = "--runs", tmp_path / "runs", "--report", tmp_path / "out", "--pictures", 0
    result = run(*two_folders(tmp_path), "--name", "mine", *places)
    assert str(tmp_path / "runs" / "mine") in result.stdout
    assert str(tmp_path / "out" / "index.html") in result.stdout


@pytest.mark.parametrize("extra", [[], ["--name", "mine"]])
def test_a_missing_prediction_is_a_message_and_stores_nothing(tmp_path, extra):
    predictions, labels = two_folders(tmp_path)
    (predictions / "wall1.png").unlink()
    result = run(predictions, labels, "--runs", tmp_path / "runs", *extra)
    assert (result.exit_code, result.stdout) == (1, "")
    assert "wall1" in result.stderr
    assert not (tmp_path / "runs").exists()


def test_a_faulty_plugin_is_named_and_no_training_library_is_loaded(tmp_path):
    site = tmp_path / "site"
    (info := site / "crack_wobble-1.0.dist-info").mkdir(parents=True)
    (info / "METADATA").write_text("Name: crack-wobble\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text("[crackbench]\nwobble = wobble_plugin\n")
    (site / "wobble_plugin.py").write_text(PLUGIN)
    command = [sys.executable, "-X", "importtime", "-m", "crackbench", "score", "--json"]
    result = subprocess.run(
        [*command, *two_folders(tmp_path)],
        env=os.environ | {"PYTHONPATH": str(site)},
        capture_output=True,
        text=True,
        check=True,
    )
    assert "Warning: The metric wobble (from crack-wobble) failed on wall0" in result.stderr
    assert json.loads(result.stdout)["metrics"]["recall"] == 1
    imported = {line.split("|")[-1].strip() for line in result.stderr.splitlines()}
    assert "numpy" in imported
    assert not imported & {"torch", "mmengine", "matplotlib", "cv2"}
