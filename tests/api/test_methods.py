"""Other people's methods: side outputs, their losses, weight averaging and cross-validation."""

import csv
import io
import json
import runpy
import shutil
from pathlib import Path
from statistics import fmean, stdev

import pytest
import torch
from click.testing import CliRunner
from PIL import Image
from safetensors.torch import load_file
from training_jobs import NETWORKS, SMALL, make_data, stored, train, weights

import crackbench
from crackbench import CrackbenchError
from crackbench.cli import main
from crackbench.data.folds import make_folds
from crackbench.data.load import load_data
from crackbench.plugins.registry import registry
from crackbench.ranking.rows import read_entries

STILL = {"optim_wrapper.optimizer.weight_decay": 0}  # so that only a gradient moves a weight
LOSSES = """
import torch
from torch import nn


class Learning(nn.Module):
    def __init__(self, start):
        super().__init__()
        self.scale = nn.Parameter(torch.tensor(start))

    def forward(self, logits, target):
        return self.scale * nn.functional.binary_cross_entropy_with_logits(logits, target)
"""


def tensors(run):
    return load_file(run.folder / "weights.safetensors")


@pytest.mark.parametrize(
    ("form", "output"), [("tuple", 2), ("nested", -1), ("dict", None), ("while training", None)]
)
def test_every_output_is_trained_and_the_answer_is_the_one_exported(
    form, output, small_set, tmp_path, caplog
):
    settings = STILL | {"model.backbone.form": form}
    (run,) = train(tmp_path, small_set, "Sides", settings, output=output, test=False).runs
    torch.manual_seed(0)
    network = runpy.run_path(tmp_path / "nets.py")["Sides"]("forgetful")
    learned = {k.removeprefix("backbone.network."): v for k, v in tensors(run).items()}
    steps = [(learned[name] - first).abs().max() for name, first in network.state_dict().items()]
    assert 0 < min(steps) <= max(steps) < 0.01  # three steps from the same start
    assert "no gradient" not in caplog.text
    network.load_state_dict(learned)
    photo = torch.randint(256, (64, 64, 3), dtype=torch.uint8)
    mean, std = torch.tensor([0.485, 0.456, 0.406]), torch.tensor([0.229, 0.224, 0.225])
    fused = network(((photo / 255 - mean) / std).permute(2, 0, 1)[None])[0, 0].sigmoid()
    exported = crackbench.load_model(run.folder / "model.onnx").network
    assert exported(photo.numpy()) == pytest.approx(fused.detach().numpy(), abs=1e-4)


@pytest.mark.parametrize("output", [None, 3, "fused"])
def test_an_answer_that_is_not_named_is_asked_for(output, small_set, tmp_path):
    with pytest.raises(CrackbenchError, match=r"outputs 0 \(2, 1, 64, 64\), 1 .* --output 2"):
        train(tmp_path, small_set, "Sides", output=output)


class Queries(torch.nn.Conv2d):
    """Has the outputs of transformers' Mask2Former."""

    def __init__(self):
        super().__init__(3, 100, 4, 4)

    def forward(self, x):
        masks = super().forward(x)
        embeddings = masks.mean((2, 3))[..., None].expand(-1, -1, 256)
        return dict(classes=embeddings[..., :3], masks=masks, hidden=embeddings)


@pytest.mark.parametrize("output", [None, "hidden", "masks"])
def test_query_embeddings_are_never_trained_as_a_map(output, small_set, tmp_path):
    with pytest.raises(CrackbenchError, match=r"Mask2Former.*wrapper"):
        crackbench.run(model=Queries, data=small_set, output=output, steps=1, runs=tmp_path)


def test_none_is_passed_on_to_a_users_class(small_set, tmp_path):
    def build(attention="scse"):
        assert attention is None
        return torch.nn.Conv2d(3, 1, 1)

    overrides = SMALL | {"model.backbone.attention": None}
    options = dict(data=small_set, overrides=overrides, steps=1, runs=tmp_path, test=False)
    (run,) = crackbench.run(model=build, **options).runs
    assert run.read_settings()["model"]["backbone"]["attention"] is None


def test_parameters_with_no_gradient_are_reported(small_set, tmp_path, caplog):
    train(tmp_path, small_set, "Sides", {"model.backbone.form": "forgetful"}, test=False)
    assert "4 of the parameter tensors of Sides get no gradient" in caplog.text
    assert "side1.weight" in caplog.text


def test_a_loss_from_a_file_trains_and_is_not_run_again(small_set, tmp_path):
    (file := tmp_path / "losses.py").write_text(LOSSES)
    options = dict(data=small_set, steps=2, runs=tmp_path / "runs", test=False)
    settings = {"crop_size": 64, "batch_size": 2, "custom_loss.start": 3.0}
    settings |= {"model.backbone.channels": 2}
    (run,) = crackbench.run(
        "deepcrack_liu", loss=f"{file}:Learning", overrides=settings, **options
    ).runs
    assert 2.99 < tensors(run)["decode_head.loss_decode.loss.scale"] < 3
    file.write_text("raise SystemExit")
    (run.folder / "model.onnx").unlink()
    assert crackbench.export(run.folder).is_file()


def test_averaged_weights_are_what_is_stored(small_set, tmp_path):
    """After one step the average is 0.1 of the first weights and 0.9 of the new ones."""
    plain, averaged = (
        tensors(train(tmp_path, small_set, overrides={"ema": ema}, steps=1, test=False).runs[0])
        for ema in (None, 0.999)
    )
    torch.manual_seed(0)
    for name, first in runpy.run_path(tmp_path / "nets.py")["Net"]().state_dict().items():
        if first.is_floating_point():
            key = f"backbone.network.{name}"
            torch.testing.assert_close(averaged[key], 0.1 * first + 0.9 * plain[key])


def test_the_average_survives_a_resume(small_set, tmp_path, monkeypatch):
    options = dict(overrides={"ema": 0.9}, steps=100, test=False)
    (whole,) = train(tmp_path, small_set, "Stoppable", runs=tmp_path / "a", **options).runs
    monkeypatch.setenv("STOP", "55")
    with pytest.raises(KeyboardInterrupt):
        train(tmp_path, small_set, "Stoppable", **options)
    monkeypatch.setenv("STOP", "10")
    (resumed,) = train(tmp_path, small_set, "Stoppable", resume=True, **options).runs
    assert stored(resumed, "curves.json") == stored(whole, "curves.json")
    assert weights(resumed) == weights(whole)


@pytest.fixture(scope="module")
def tiles(tmp_path_factory):
    """Ten photos, each cut in two, with no split."""
    folder = tmp_path_factory.mktemp("folds")
    source = make_data(folder / "source", count=10, size=(64, 128))
    for kind, own in (("img", "images"), ("lab", "masks")):
        (folder / "tiles" / own).mkdir(parents=True)
        for path in source.glob(f"*_{kind}/*"):
            for left in (0, 64):
                tile = Image.open(path).crop((left, 0, left + 64, 64))
                tile.save(folder / "tiles" / own / f"wall{path.stem}_{left}_0.png")
    return folder / "tiles"


def test_folds_share_no_photo_and_leave_the_test_split_alone(tiles):
    data = load_data([tiles])
    (whole,), folds = data.sets, [each.sets[0] for each in make_folds(data, 3)]
    pool = sorted(sample.name for sample in whole.train + whole.val)
    assert len({sample.source for sample in whole.samples}) == 10
    assert sorted(sample.name for fold in folds for sample in fold.val) == pool
    for fold in folds:
        assert sorted(sample.name for sample in fold.train + fold.val) == pool
        assert {s.source for s in fold.train}.isdisjoint(s.source for s in fold.val)
        assert (fold.test, len(fold.val)) == (whole.test, 6)
    with pytest.raises(CrackbenchError, match="fewer --folds"):
        make_folds(data, 10)


@pytest.fixture(scope="module")
def folded(tiles):
    return train(tiles.parent, tiles, folds=3, steps=8).runs


@pytest.mark.parametrize("split", ["test", "val"])
def test_folds_are_one_row_with_their_mean_and_deviation(folded, split):
    runs = folded[0].folder.parent
    (board,) = crackbench.leaderboard(runs, split=split).to_json()["boards"]
    (row,) = board["rows"]
    each = [read_entries(run, split, registry().pick_metrics())[0] for run in folded]
    name = "crack_error"
    figures = [entry.scores.metrics[name] for entry in each]
    assert (row["folds"], row["seeds"], len(row["runs"])) == (3, [0], 3)
    assert row["metrics"][name] == pytest.approx(fmean(figures))
    assert row["deviations"][name] == pytest.approx(stdev(figures)) != 0
    assert board["images"] == row["counts"]["pixel_accuracy"] == {"test": 2, "val": 18}[split]
    assert board["version"] == {"test": "", "val": "all folds"}[split]


@pytest.mark.parametrize("split", ["test", "val"])
def test_every_format_says_that_the_deviation_is_over_folds(folded, split, tmp_path):
    def printed(*words):
        asked = ["leaderboard", "--runs", str(folded[0].folder.parent), "--split", split, *words]
        return CliRunner().invoke(main, asked, catch_exceptions=False).stdout

    for words in (["--format", "latex"], ["--format", "markdown"], ["--across"], ["--matrix"]):
        assert "over folds for Net (3 folds)" in printed(*words)
    (line,) = csv.DictReader(io.StringIO(printed("--format", "csv")))
    assert (line["folds"], line["seeds"]) == ("3", "1")
    if split == "val":  # its pictures come from all three runs
        printed("--html", str(tmp_path / "board.html"))
        page = (tmp_path / "board.html").read_text("utf-8")
        assert "over folds for Net (3 folds)" in page and "data:image/jpeg" in page


def test_folds_resume_and_evaluate_takes_them_all(folded, tiles, tmp_path):
    runs = shutil.copytree(folded[0].folder.parent, tmp_path / "runs")
    shutil.rmtree(runs / folded[1].folder.name)
    again = train(tiles.parent, tiles, folds=3, steps=8, runs=runs, resume=True).runs
    kept = [new.folder.name == old.folder.name for new, old in zip(again, folded, strict=True)]
    assert kept == [True, False, True] and weights(again[1]) == weights(folded[1])
    boards = crackbench.evaluate("Net", tiles, conditions="blur", runs=runs).boards
    assert [(b.images, [len(row.entries) for row in b.rows]) for b in boards] == [(2, [3])] * 2


def test_a_run_holds_no_path_of_files_elsewhere_and_still_finds_them(small_set, tmp_path):
    (run,) = train(tmp_path, small_set, steps=1).runs
    texts = [path.read_text() for path in run.folder.rglob("*") if path.suffix in (".json", ".log")]
    assert len(texts) > 10 and not any(tmp_path.parent.name in text for text in texts)
    assert run.read_settings()["model"]["backbone"]["source"] == f"{tmp_path / 'nets.py'}:Net"
    boards = crackbench.leaderboard(run.folder.parent)
    assert not boards.problems
    (image, *_) = boards.boards[0].rows[0].entries[0].images
    assert Path(image.photo).parent == small_set / "test_img"


def test_a_run_beside_its_data_holds_no_local_path(small_set, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(small_set, "walls")
    (tmp_path / "nets.py").write_text(NETWORKS)
    options = dict(model="nets.py:Net", data="walls", steps=1, overrides={"crop_size": 64})
    crackbench.run(**options)
    printed = json.dumps(crackbench.run(start_from="Net", **options).to_json())
    texts = [printed, *(path.read_text() for path in tmp_path.glob("runs/**/*.json"))]
    assert len(texts) > 10 and not any(tmp_path.name in text for text in texts)
