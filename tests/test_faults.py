"""Nothing finished is lost, nothing half-written is ranked, and the message says what to do."""

import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
from faulty_commands import KILLED, command, start
from training_jobs import NETWORKS, weights

import crackbench
from crackbench import CrackbenchError
from crackbench.runs.store import RunStore

TRAINING = "--model nets.py:Net --data walls --device cpu --set crop_size=64 --set batch_size=4"
LINES = {
    "run": f"run {TRAINING} --steps 4 --seeds 2 --resume",
    "tune": f"tune {TRAINING} --steps 4 --trials 2 --time 1h",
    "measure": "measure walls/test_img --mm-per-px 0.05 --limits 0.3 --out survey",
}


@pytest.fixture(scope="module")
def prepared(small_set, tmp_path_factory):
    def prepare():
        folder = tmp_path_factory.mktemp("work")
        (folder / "nets.py").write_text(NETWORKS)
        shutil.copytree(small_set, folder / "walls")
        return folder

    return prepare


def results(folder):
    """Return what a folder's commands have finished, having checked that all of it is whole."""
    runs, problems = RunStore(folder / "runs").read_all()
    assert not problems
    for split in ("val", "test") if runs else ():
        assert not crackbench.leaderboard(folder / "runs", split=split).problems
    found = {(run.name, run.record["seed"]): weights(run) for run in runs}
    assert len(found) == len(runs)
    for kind in ("png", "svg", "jpg", "csv"):
        files = (folder / "survey").rglob(f"*.{kind}")
        found |= {path.relative_to(folder): path.read_bytes() for path in files}
    return found


@pytest.fixture(scope="module", params=LINES)
def unbroken(request, prepared):
    line, folder = LINES[request.param], prepared()
    ending = command(folder, line)
    assert ending.status == 0, ending.said
    return line, results(folder), ending.changes


@pytest.mark.parametrize("fault", ["kill", "full"])
def test_a_command_that_is_stopped_again_and_again_ends_as_an_unbroken_one(
    unbroken, fault, prepared
):
    (line, expected, changes), folder, before = unbroken, prepared(), {}
    rng = np.random.default_rng([len(line), len(fault)])
    stops = 0
    for moment in rng.integers(changes // 8, changes // 2, 3).tolist():
        ending = command(folder, line, fault, moment)
        now = results(folder)
        assert before.items() <= now.items() <= expected.items()
        assert "Traceback" not in ending.said
        if ending.status:
            assert ending.status == KILLED if fault == "kill" else "free space" in ending.said
        before, stops = now, stops + bool(ending.status)
    assert stops and command(folder, line).status == 0
    assert results(folder) == expected


def test_a_disk_that_fills_within_a_file_leaves_no_part_of_it(unbroken, prepared):
    (line, expected, _), folder = unbroken, prepared()
    ending = command(folder, line, "short", 20_000)
    assert ending.status == 1 and "free space" in ending.said and "Traceback" not in ending.said
    assert results(folder).items() <= expected.items()
    assert command(folder, line).status == 0 and results(folder) == expected


def test_two_commands_write_to_one_folder_of_runs(prepared):
    folder = prepared()
    both = [start(folder, f"run {TRAINING} --steps 4 --seed {seed}") for seed in (0, 1)]
    assert [wait().status for wait in both] == [0, 0]
    assert set(results(folder)) == {("Net", 0), ("Net", 1)}


READ_ONLY = """
import os, sys

def refuse(event, arguments):
    writes = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
    if (writes or event == "os.mkdir") and not isinstance(arguments[0], int):
        path = os.path.realpath(arguments[0])
        if not (path.startswith(os.getcwd()) or path == os.devnull or os.path.isdir(path)):
            raise PermissionError(13, "Read-only file system", path)

sys.addaudithook(refuse)
from crackbench.cli import main
main()
"""


def test_a_survey_needs_to_write_neither_to_the_install_nor_to_the_home(prepared, tmp_path):
    folder = prepared()
    places = {"HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path), "TMPDIR": str(folder)}
    result = subprocess.run(
        [sys.executable, "-B", "-c", READ_ONLY, *LINES["measure"].split(), "--json"],
        cwd=folder,
        env=os.environ | places,
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr
    assert any(photo["cracks"] for photo in json.loads(result.stdout)["photos"])
    assert not list(tmp_path.iterdir())


def test_a_run_of_a_newer_format_is_named_and_left_as_it_is(prepared):
    folder = prepared()
    command(folder, LINES["run"])
    newer, other = RunStore(folder / "runs").read_all()[0]
    (newer.folder / "run.json").write_text(text := json.dumps(newer.record | {"format": 2}))
    board = crackbench.leaderboard(folder / "runs")
    assert "Upgrade crackbench" in board.problems[0]
    assert [entry.run for entry in board.boards[0].rows[0].entries] == [other]
    with pytest.raises(CrackbenchError, match="Upgrade crackbench"):
        crackbench.export(newer.folder)
    assert (newer.folder / "run.json").read_text() == text
