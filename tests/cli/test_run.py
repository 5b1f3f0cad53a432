import os
import subprocess
import sys

import pytest
from click.testing import CliRunner

from crackbench.api.length import Length
from crackbench.cli import main


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "Name a config or a model"),
        ("mobile_d_v55", "Did you mean mobile_d_v5?"),
        ("mine/mobile_d_v5.py", "There is no config file"),
        ("mobile_d_v5 --data nowhere", "nowhere"),
        ("mobile_d_v5 --set batchsize=2", "Did you mean batch_size?"),
        ("mobile_d_v5 --set lr=0.1", "Did you mean optim_wrapper.optimizer.lr?"),
        ("mobile_d_v5 --set batch_size", "is not KEY=VALUE"),
        ("mobile_d_v5 --time 20", "such as 90s, 20m"),
        ("mobile_d_v5 --time 1m --steps 3", "Give one of them"),
        ("mobile_d_v5 --device tpu", "There is no device tpu"),
        ("mynet.py:Net", "--model mynet.py:Net"),
        ("--model mynet.py:Net", "There is no file mynet.py"),
    ],
)
def test_a_slip_gets_a_short_message_and_leaves_nothing(arguments, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = CliRunner().invoke(main, ["run", *arguments.split()])
    assert result.exit_code in (1, 2) and isinstance(result.exception, SystemExit)
    assert message in result.stderr and len(result.stderr.splitlines()) <= 4
    assert not list(tmp_path.iterdir())


def test_weights_that_cannot_be_had_are_never_replaced_by_random_ones(small_set, tmp_path):
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "hub")}
    command = [sys.executable, "-m", "crackbench", "run", "zoo/mobile_d_v5.py", "--data", small_set]
    result = subprocess.run(command, cwd=tmp_path, env=offline, capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (1, "")
    assert "--set model.backbone.weights=FILE" in result.stderr
    assert "Traceback" not in result.stderr


def test_without_the_training_libraries_run_says_how_to_install_them(monkeypatch):
    monkeypatch.setattr("crackbench.engine.runtime.quiet.find_spec", lambda name: name != "mmseg")
    assert 'pip install ".[train]"' in CliRunner().invoke(main, ["run", "mobile_d_v5"]).stderr


def test_help_loads_nothing_heavy():
    script = (
        "import sys; from crackbench.cli import main; main(['--help'], standalone_mode=False); "
        "print({'numpy', 'torch', 'scipy', 'PIL'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).endswith("set()\n")


@pytest.mark.parametrize(
    ("text", "seconds"), [("90s", 90), ("20m", 1200), ("1h30m", 5400), ("1.5 H", 5400), (7, 7)]
)
def test_times_are_read_as_people_write_them(text, seconds):
    assert Length.of(None, text).seconds == seconds
