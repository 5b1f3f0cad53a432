import re
import shlex
from functools import partial
from pathlib import Path

import pytest
from click.testing import CliRunner
from training_jobs import NETWORKS

import crackbench
from crackbench.cli import main
from crackbench.engine.local_imports import with_local_imports
from crackbench.runs import Command, Run, RunStore, copy_sources, current_command, keeps_command
from crackbench.runs.redaction import mask_secrets, redact
from crackbench.runs.source_copies import MAX_FILE_BYTES

KEY = "0123456789abcdef"


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def copies(run):
    files = (path for path in (run / "source").rglob("*") if path.is_file())
    return {path.relative_to(run / "source").as_posix(): path.read_text() for path in files}


def test_a_run_keeps_its_command_line_and_the_users_files(small_set, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = {
        "mine.py": '_base_ = ["bases/small.py"]\nmodel = dict(backbone=dict(source="net.py:Net"))',
        "bases/small.py": '_base_ = ["{{$CRACKBENCH:}}/configs/models/plain.py"]\ncrop_size = 64',
        "net.py": "open('loaded', 'w').close()\nfrom parts.nets import Net",
        "parts/nets.py": NETWORKS,
        "loss.py": "from torch.nn import BCEWithLogitsLoss as Loss",
    }
    write(tmp_path, files | {"unused.py": ""})
    words = ["run", "mine.py", "--loss", "loss.py:Loss", f"--data={small_set}", "--steps", "1"]
    result = CliRunner().invoke(main, [*words, "--set", "batch_size=2", "--no-test"])
    assert result.exit_code == 0, result.output
    Path("loaded").unlink()
    run = RunStore("runs").find("mine")
    assert copies(run.folder) == files
    assert shlex.split(run.command)[:7] == ["crackbench", *words[:6]]
    assert str(small_set.parent) not in run.info.command
    crackbench.load_model("mine")
    assert not Path("loaded").exists()


def test_a_run_of_format_1_without_a_command_has_none():
    (folder,) = (Path(__file__).parents[1] / "stored" / "format1" / "runs").glob("tiny-*")
    assert Run.read(folder).command is None


def test_a_python_call_is_kept_as_one_that_can_be_repeated(tmp_path):
    @keeps_command
    def run(*_, **__):
        return current_command().redacted(tmp_path)

    kept = run(Path("a.py"), model=[dict, partial(max, default=2)], overrides={"size": (4,)})
    assert kept == (
        "crackbench.run('a.py', model=[dict, partial(max, default=2)], overrides={'size': (4,)})"
    )
    assert current_command() is None


def test_imports_are_followed_into_functions_and_packages_but_not_libraries(tmp_path, monkeypatch):
    files = {
        "net.py": "import json, numpy, crackbench.errors\ndef late():\n    from pack import a",
        "pack/__init__.py": "",
        "pack/a.py": "from .b import c\nimport net, missing",
        "pack/b.py": "this is not Python",
    }
    write(tmp_path, files | {"pack/unused.py": ""})
    monkeypatch.syspath_prepend(tmp_path)
    assert set(with_local_imports([tmp_path / "net.py"])) == {tmp_path / name for name in files}


def test_large_and_binary_files_are_left_out_with_a_warning(tmp_path, monkeypatch, caplog):
    monkeypatch.chdir(tmp_path)
    files = {"large.py": b"#" * (MAX_FILE_BYTES + 1), "binary.py": b"\0", "small.py": b"#"}
    copy_sources({tmp_path / name: text for name, text in files.items()}, Path("run"), Path())
    assert copies(Path("run")) == {"small.py": "#"}
    assert "large.py" in caplog.text and "binary.py" in caplog.text


def test_no_copy_shows_the_home_folder_in_its_name_or_its_text(tmp_path, monkeypatch):
    home = tmp_path / "ada lovelace"
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(home))
    monkeypatch.chdir(tmp_path)
    text = f"a, b = '{home}/w.pt', '{home}'  # from {home}/old\nc = a + '/masks/all'\n"
    copy_sources({home / "net.py": text.encode(), home / "p" / "q.py": b""}, Path("run"), Path())
    assert re.sub(r"folder-\w+", "F", str(sorted(copies(Path("run")).items()))) == str(
        [
            ("F/net.py", "a, b = '<F>/w.pt', '<F>'  # from <F>/old\nc = a + '/masks/all'\n"),
            ("F/p/q.py", ""),
        ]
    )


@pytest.mark.parametrize(
    "line",
    [
        'uri = "postgresql://ada:p@ss{}@db/mlflow"',
        'uri = "https://host/a?b=1&access_token={}&c=2"',
        'dict(api_key="{}", project="walls")',
        'os.environ["WANDB_API_KEY"] = "{}"',
        'os.getenv("MLFLOW_TRACKING_PASSWORD", "{}")',
        'wandb.login(key="{}")',
    ],
)
def test_a_secret_in_source_is_masked(line, tmp_path):
    masked = line.replace("ada:p@ss", "").format("***")
    assert redact(line.format(KEY), tmp_path, python=True) == masked


def test_code_that_only_looks_like_a_secret_stays(tmp_path):
    code = 'token = tokens[0]\nNet(cls_token="mean", key="state_dict") @ x / y\n"https://a.org/@b"'
    assert redact(code, tmp_path, python=True) == code


def test_secrets_in_options_and_from_the_environment_are_masked(tmp_path, monkeypatch):
    monkeypatch.setenv("WANDB_API_KEY", KEY)
    command = Command(("--set", "a.password=abc", "--name", KEY, "--cluster=tls://a:b@host"))
    masked = ["--set", "a.password=***", "--name", "***", "--cluster=tls://***@host"]
    assert shlex.split(command.redacted(tmp_path)) == masked
    assert mask_secrets([{"api_key": "abc", "n": 1}]) == [{"api_key": "***", "n": 1}]
