"""The examples of the README and the docs, on small generated data and for a step or two."""

import doctest
import re
import runpy
import shlex
import shutil
from importlib import import_module
from pathlib import Path

import pytest
import timm
import torch
from click.testing import CliRunner
from onnx_graphs import write_onnx
from training_jobs import make_data

import crackbench
from crackbench.cli import main
from crackbench.plugins import hooks

ROOT = Path(__file__).parents[1]
PAGES = {
    page.relative_to(ROOT).as_posix().removeprefix("docs/"): page
    for page in (*ROOT.glob("*.md"), *sorted(ROOT.glob("docs/**/*.md")))
}
SETS = ("deepcrack", "uavcrack", "walls", "my-walls")
PREDICTIONS = ("predictions", "test_predictions", "labels")
# Commands with one of these need more than this desk has.
NEED_MORE = ("fetch", "--cluster", "tut-predictions", "review", "reviewed/", "large-photos")
SMALL = "--set crop_size=64 --set batch_size=2"
SHORT = {"run": f"--steps 1 --resume {SMALL}", "tune": f"--steps 1 --trials 2 --time 1h {SMALL}"}


def blocks(page, *languages):
    found = re.findall(r"(?ms)^```(\w*)\n(.*?)^```", PAGES[page].read_text("utf-8"))
    return [text for language, text in found if language in languages]


def commands(page):
    lines = "\n".join(blocks(page, "", "sh")).replace("\\\n", " ").splitlines()
    own = [line.partition(" > ")[0] for line in lines if line.startswith("crackbench ")]
    return [shlex.split(line, comments=True)[1:] for line in own]


def shortened(words):
    if words[0] not in SHORT:
        return words
    line = re.sub(r" --(time|trial-time|steps|seeds) \S+", "", shlex.join(words))
    data = "" if "--data" in words else "--data walls"
    return shlex.split(f"{line} {data} {SHORT[words[0]]}")


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    """A folder with all that the examples name."""
    folder = tmp_path_factory.mktemp("desk")
    data = make_data(folder / SETS[0], count=15, seed=5)
    for name in SETS[1:]:
        shutil.copytree(data, folder / name)
    make_data(folder / "other-bridge", count=5, seed=6)
    shutil.copytree(data / "test_img", folder / "photos")
    shutil.copytree(data / "val_lab", folder / "val_predictions")
    shutil.copy(next(data.glob("test_lab/*")), folder / "logo.png")
    for name in PREDICTIONS:
        shutil.copytree(data / "test_lab", folder / name)
    for text in (text for page in PAGES for text in blocks(page, "python")):
        if named := re.match(r"# (\w+\.py)\n", text):
            (folder / named[1]).write_text(text)
    return folder


@pytest.fixture(scope="module", autouse=True)
def no_download():
    create = timm.create_model
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(timm, "create_model", lambda name, pretrained, **more: create(name, **more))
        yield


@pytest.fixture(scope="module")
def trained(desk):
    """The runs that a page may take for granted."""
    small = dict(steps=1, overrides=dict(crop_size=64, batch_size=2), runs=desk / "runs")
    crackbench.run(["mobile_d_v5", "mobile_d_v1"], data=desk / "deepcrack", **small)
    return desk


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)])
def test_a_pages_commands_run_in_their_order(page, trained, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(trained, tmp_path / "desk"))
    if page == "compare.md":  # a set that is not split yet, and three seeds of a rival
        shutil.rmtree("walls")
        for kind, own in (("img", "images"), ("lab", "masks")):
            shutil.copytree(f"deepcrack/train_{kind}", f"walls/{own}")
        shutil.rmtree("predictions")
        for seed in "123":
            shutil.copytree("walls/masks", f"predictions/{seed}")
    if page == "inspection.md":
        shutil.copytree("labels", "masks")
    if page == "evaluate.md":
        write_onnx("their.onnx", cut=-0.4)
        torch.manual_seed(0)  # some random weights give logits that look like probabilities
        torch.save(runpy.run_path("net.py")["TinyNet"]().state_dict(), "best.pth")
    for words in commands(page):
        downloads = words[0] == "benchmark" and words[1:] and not words[1].startswith("--format")
        needs_more = downloads or any(word in NEED_MORE for word in words)
        asked = [*words, "--help"] if needs_more else shortened(words)
        result = CliRunner().invoke(main, asked, catch_exceptions=False)
        assert result.exit_code == 0, f"{shlex.join(words)}\n{result.output}"


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")])
def test_a_pages_python_compiles_and_its_whole_programs_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for text in blocks(page, "python"):
        code = compile(text, page, "exec")
        if re.match(r"(import|from) (numpy|crackbench)", text) and "my_plugin" not in text:
            exec(code, {})


@pytest.mark.parametrize("page", PAGES)
def test_a_pages_links_lead_somewhere(page):
    for target, anchor in re.findall(
        r"\]\((?!http)([^)#]*)#?([^)]*)\)", PAGES[page].read_text("utf-8")
    ):
        path = PAGES[page].parent / (target or PAGES[page].name)
        assert path.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", path.read_text("utf-8").lower())
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]


@pytest.mark.parametrize(
    "source",
    [path for path in sorted(ROOT.glob("crackbench/**/*.py")) if b">>> " in path.read_bytes()],
    ids=lambda path: path.name,
)
def test_a_docstrings_example_runs(source, trained, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(trained, tmp_path / "desk"))
    module = import_module(".".join(source.relative_to(ROOT).with_suffix("").parts))
    failed, tried = doctest.testmod(module)
    assert tried and not failed


@pytest.mark.parametrize("name", crackbench.__all__)
def test_each_public_name_has_an_example(name):
    # hookimpl is pluggy's object, so its module speaks for it.
    owner = hooks if name == "hookimpl" else getattr(crackbench, name)
    assert ">>> " in owner.__doc__
