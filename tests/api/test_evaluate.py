"""Networks that call a pixel crack if its red is under 100, on photos where that is right."""

import argparse
import shutil
from pathlib import Path

import numpy as np
import onnx
import pytest
import torch
from click.testing import CliRunner
from crack_sets import crack, photo, save, white
from onnx_graphs import write_onnx
from PIL import Image
from training_jobs import train

import crackbench
from crackbench import CrackbenchError
from crackbench.cli import main
from crackbench.data.load import load_set
from crackbench.inference import SHIPPED, shipped
from crackbench.io.records import write_json
from crackbench.runs import Ancestor, SeenPhotos, TrainingSet

NETWORK = """
from torch import nn

class Red(nn.Module):
    def __init__(self):
        super().__init__()
        self.layer = nn.Conv2d(3, 1, 1)

    def forward(self, x):
        return {"side": -self.layer(x), "fused": self.layer(x)}
"""
FLAT = """c = Concat<axis=3>(n, z)  s = Constant<value_ints=[1, -1, 2]>()  t = Reshape(c, s)
    y = Softmax<axis=2>(t)"""
RED_100 = (100 - 123.675) / 58.395  # as ImageNet's normalisation has it
WEIGHTS = {
    "layer.weight": torch.tensor([-20.0, 0, 0]).view(1, 3, 1, 1),
    "layer.bias": torch.tensor([20 * RED_100]),
}


def instances(planes, table):
    """Return a graph that gives a table of detections and a stack of masks."""
    ending = f"""s = Constant<value_ints={table}>()  t = ConstantOfShape(s)
        y = Concat<axis=1>({", ".join("z" * planes)})"""
    return dict(ending=ending, gives="float[] t, float[] y")


def write_set(root, numbers):
    for number in numbers:
        pixels = photo(number)
        pixels[crack(number), 0] = 40
        pixels[..., 2] = 200
        save(Path(root, "images", f"{number}.png"), pixels)
        save(Path(root, "masks", f"{number}.png"), white(crack(number)))


@pytest.fixture(autouse=True)
def desk(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_set("piers", range(2))


def dice(result):
    (board,) = result.boards
    return board.rows[0].metrics["dice"]


@pytest.mark.parametrize(
    ("graph", "options"),
    [
        (dict(cut=RED_100), dict(normalise="imagenet")),
        (dict(cut=100 / 255, ending="y = Sigmoid(z)"), dict(normalise="unit")),
        (dict(cut=0.5, red=2), dict(normalise="0,0,50/1,1,100", bgr=True)),
        (dict(given="uint8[N,H,W,3]", axis=3), {}),
        (dict(given="uint8[2,3,64,80]", ending="y = Concat<axis=1>(n, z)"), {}),
        (dict(ending="y = Concat<axis=1>(n, n, z)"), dict(normalise="none", predicted_class=2)),
        (dict(gives="float[] n, float[] y"), dict(normalise="none", output="y")),
        (
            dict(ending="c = Concat<axis=1>(n, z)  y = ArgMax<axis=1>(c)", gives="int64[] y"),
            dict(normalise="none"),
        ),
        (dict(given="uint8[1,64,64,3]", axis=3, ending=FLAT), {}),
    ],
)
def test_anyones_onnx_file_is_scored(graph, options):
    assert dice(crackbench.evaluate(write_onnx(**graph), "piers", **options)) == 1


@pytest.mark.parametrize(
    ("graph", "options", "question"),
    [
        ({}, "", "--normalise imagenet"),
        ({}, "--normalise 0.485/0.229", "in grey levels"),
        (dict(gives="float[] n, float[] y"), "--normalise none", "--output"),
        (dict(ending="y = Concat<axis=1>(n, n, z)"), "--normalise none", "--predicted-class"),
        (dict(ending="y = Abs(z)"), "--normalise none", "--prediction-kind"),
        (dict(ending="y = GlobalMaxPool(z)"), "--normalise none", "not a map of the photo"),
        (instances(32, [1, 37, 336]), "--normalise none", "YOLO"),
        (instances(32, [1, 300, 38]), "--normalise none --output 1 --predicted-class 0", "YOLO"),
        (instances(100, [1, 100, 3]), "--normalise none --output y", "Mask2Former"),
        (dict(given="float[N,1,H,W]"), "--normalise none", "N × 3 × H × W"),
        ({}, "--normalise none --conditions blurr", "Did you mean blur"),
        ({}, "--normalise none --conditions blur:sigma=900", "from 0.1 to 50"),
        ({}, "--normalise none --conditions darkness:gain=1", "changes no test photo"),
    ],
)
def test_what_is_unclear_is_asked_for_and_leaves_no_run(graph, options, question):
    words = f"evaluate {write_onnx(**graph)} --test-data piers {options}".split()
    result = CliRunner().invoke(main, words, catch_exceptions=False)
    assert result.exit_code == 1 and question in result.stderr
    assert not list(Path().glob("runs/net*"))


def test_anyones_onnx_file_predicts_and_measures():
    options = dict(model=write_onnx(), normalise="none")
    masks = crackbench.predict("piers/images", "out", **options).masks
    assert np.array_equal(Image.open(masks["0"]), white(crack(0)))
    survey = crackbench.measure("piers/images", out="survey", **options)
    assert [len(each.cracks) for each in survey.photos] == [1, 1]


def write_with_sidecar(location="net.onnx.data", cut=100):
    """Write model/net.onnx, whose cut is kept in another file."""
    Path("model").mkdir(exist_ok=True)
    model = onnx.load(write_onnx("model/net.onnx"))
    (tensor,) = (each for each in model.graph.initializer if each.name == "cut")
    tensor.ClearField("float_data")
    tensor.data_location = onnx.TensorProto.EXTERNAL
    tensor.external_data.add(key="location", value=str(location))
    Path("model", location).write_bytes(np.float32(cut).tobytes())
    Path("model/net.onnx").write_bytes(model.SerializeToString())
    return "model/net.onnx"


def test_weights_beside_an_onnx_file_are_read_and_are_part_of_its_identity():
    for cut in (100, 0):
        result = crackbench.evaluate(write_with_sidecar(cut=cut), "piers", normalise="none")
    assert [row.metrics["dice"] for row in result.boards[0].rows] == [1, 0]
    Path("model/net.onnx.data").rename("net.onnx.data")
    with pytest.raises(CrackbenchError, match=r"(?s)keeps weights in net\.onnx\.data.*beside it"):
        crackbench.load_model("model/net.onnx", normalise="none")


@pytest.mark.parametrize("way", ["relative", "absolute", "link"])
def test_an_onnx_file_never_reads_outside_its_folder(way, tmp_path):
    location = {"relative": "../cut", "absolute": tmp_path / "cut", "link": "up/cut"}[way]
    Path("model").mkdir()
    Path("model/up").symlink_to(tmp_path)
    with pytest.raises(CrackbenchError, match="outside the model's folder"):
        crackbench.load_model(write_with_sidecar(location), normalise="none")


def test_a_sparse_tensor_never_reads_outside_the_folder_either():
    model = onnx.load(file := write_with_sidecar("../cut"), load_external_data=False)
    model.graph.sparse_initializer.add().values.CopyFrom(model.graph.initializer.pop(1))
    Path(file).write_bytes(model.SerializeToString())
    with pytest.raises(CrackbenchError, match="outside the model's folder"):
        crackbench.load_model(file, normalise="none")


def test_each_condition_is_a_set_that_all_models_share():
    options = dict(normalise="none", conditions=["noise", "darkness"])
    for name in ("one", "two", "two"):
        crackbench.evaluate(write_onnx(), "piers", name=name, **options)
    result = crackbench.leaderboard(by="dice")
    table = crackbench.across_sets(result, conditions=True).to_json()
    assert table["sets"] == ["piers", "piers+darkness", "piers+noise"]
    one, two = table["rows"]
    assert one["by_set"] == two["by_set"] and one["by_set"]["piers+noise"]["dice"] < 1
    everything = np.mean([2 * crack(n).mean() / (1 + crack(n).mean()) for n in range(2)])
    assert one["by_set"]["piers+darkness"]["dice"] == pytest.approx(everything)
    assert crackbench.across_sets(result).rows[0].mean("dice") == (1, None)


@pytest.mark.parametrize("labels", ["piers", "copied"])
def test_predictions_stay_on_the_board_of_a_model_that_is_tested_under_a_condition(labels):
    shutil.copytree("piers/masks", "copied")
    crackbench.score("copied", labels, name="rival")
    crackbench.evaluate(write_onnx(), "piers", normalise="none", name="net", conditions="noise")
    result = crackbench.leaderboard()
    boards = {board.name: {row.name for row in board.rows} for board in result.boards}
    assert boards == {"piers": {"rival", "net"}, "piers+noise": {"net"}}
    assert [row.rank for row in crackbench.across_sets(result).rows] == [1, 1]
    assert len(crackbench.compare("rival", "net").contests) == 1


@pytest.mark.parametrize(
    ("options", "source"),
    [
        ({}, "default"),
        (dict(threshold=0.3), "given"),
        (dict(val_data="walls"), "validation"),
        (dict(val_data="walls", threshold=0.3), "given"),
    ],
)
def test_a_row_records_how_its_threshold_was_chosen(options, source):
    write_set("walls", range(10, 20))
    result = crackbench.evaluate(write_onnx(), "piers", normalise="none", **options)
    assert result.to_json()["boards"][0]["rows"][0]["threshold_from"] == source


def test_the_command_prints_its_conditions_as_one_narrow_table():
    words = "--test-data piers --normalise none --conditions noise,darkness"
    printed = CliRunner().invoke(main, ["evaluate", str(write_onnx()), *words.split()]).stdout
    caption, head, _ = printed.splitlines()
    assert caption.endswith("on 1 set and under 2 conditions")
    assert head.split() == ["#", "name", "piers", "+darkness", "+noise", "mean"]


def test_a_threshold_is_chosen_on_validation_images_which_are_then_never_tested():
    write_set("walls", range(10, 20))
    graph = write_onnx(cut=37)  # the crack scores 0.18
    assert dice(crackbench.evaluate(graph, "piers", normalise="none")) == 0
    options = dict(normalise="none", val_data="walls", name="chosen")
    piers, walls = crackbench.evaluate(graph, ["piers", "walls"], **options).boards
    assert (piers.rows[0].name, piers.rows[0].metrics["dice"], walls.images) == ("chosen", 1, 1)
    renamed = crackbench.evaluate(graph, shutil.copytree("walls", "again"), **options)
    assert [board.images for board in renamed.boards if board.data != "piers"] == [1]
    write_set("more", range(30))
    with pytest.raises(CrackbenchError, match="validated on"):
        crackbench.evaluate(graph, "more", **options)


@pytest.mark.parametrize("wrapped", [False, True])
def test_a_network_is_scored_with_its_checkpoint(wrapped):
    Path("net.py").write_text(NETWORK)
    whole = {"epoch": 3, "state_dict": {f"module.{k}": v for k, v in WEIGHTS.items()}}
    torch.save(whole if wrapped else WEIGHTS, "net.pth")
    options = dict(test_data="piers", model="net.py:Red", weights="net.pth")
    with pytest.raises(CrackbenchError, match=r"side .* fused .* --output"):
        crackbench.evaluate(**options)
    assert dice(crackbench.evaluate(**options, output=-1 if wrapped else "fused")) == 1


@pytest.mark.parametrize("zipped", [True, False])
def test_a_checkpoint_may_hold_numpy_values_and_a_wrappers_buffers(zipped, caplog):
    Path("net.py").write_text(NETWORK)
    weights = {f"student.{k}": v for k, v in WEIGHTS.items()} | {"mean": torch.zeros(3)}
    more = dict(best=np.float64(0.75), losses=np.ones(3), args=argparse.Namespace(lr=0.1))
    torch.save({"state_dict": weights, **more}, "net.pth", _use_new_zipfile_serialization=zipped)
    options = dict(model="net.py:Red", weights="net.pth", output="fused")
    assert dice(crackbench.evaluate(test_data="piers", **options)) == 1
    assert "under student. in net.pth, and not mean" in caplog.text


def test_a_live_module_is_scored_and_left_as_it_was():
    network = torch.nn.Sequential(torch.nn.Conv2d(3, 1, 1), torch.nn.Dropout(0.9)).double()
    network[0].eval().load_state_dict({k.removeprefix("layer."): v for k, v in WEIGHTS.items()})
    assert dice(crackbench.evaluate(network, "piers")) == 1
    assert [layer.training for layer in network.modules()] == [True, False, True]
    assert len(crackbench.evaluate(model=network, test_data="piers").boards[0].entries) == 1
    network[0].bias.data -= 1000
    rows = crackbench.evaluate(network, "piers").boards[0].rows
    assert [row.metrics["dice"] for row in rows] == [1, 0]
    with pytest.raises(CrackbenchError, match="A dict cannot be scored"):
        crackbench.evaluate(WEIGHTS, "piers")


class MakesFolder:
    def __reduce__(self):
        return Path.mkdir, (Path("mark"),)


@pytest.mark.parametrize(
    ("stored", "message"),
    [
        (WEIGHTS | {"extra": MakesFolder()}, "could run code"),
        ({"layer.weight": WEIGHTS["layer.weight"]}, "does not fit"),
        (WEIGHTS | {"second.weight": torch.ones(1)}, "does not fit"),
        (WEIGHTS | {"extra": np.array([MakesFolder()])}, "could run code"),
        ({f"{p}.{k}": v for p in "ab" for k, v in WEIGHTS.items()}, "several sets of weights: a"),
        ({"model": WEIGHTS, "ema": WEIGHTS}, "several sets of weights: model, ema"),
    ],
)
def test_a_checkpoint_never_runs_code_and_is_never_loaded_in_part(stored, message):
    Path("net.py").write_text(NETWORK)
    torch.save(stored, "net.pth")
    with pytest.raises(CrackbenchError, match=message):
        crackbench.evaluate(test_data="piers", model="net.py:Red", weights="net.pth")
    assert not Path("mark").exists()


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """Two seeds on a set that has no split of its own."""
    folder = tmp_path_factory.mktemp("trained")
    write_set(folder / "walls", range(10, 30))
    train(folder, folder / "walls", name="mine", seeds=2)
    return folder


def test_a_set_has_one_test_split_whoever_trains_on_it(trained):
    shutil.copytree(trained / "runs", "runs")
    crackbench.evaluate("mine", "piers")
    crackbench.evaluate(write_onnx(), ["piers", trained / "walls"], normalise="none")
    result = crackbench.leaderboard(metrics="miou")
    assert [(b.name, b.images, len(b.entries)) for b in result.boards] == [
        ("piers", 2, 3),
        ("walls", 2, 3),
    ]
    rows = {row["name"]: row for row in crackbench.across_sets(result).to_json()["rows"]}
    assert rows["net"]["metrics"]["miou"] == 1 and rows["mine"]["seen_sets"] == ["walls"]
    assert len(crackbench.compare("mine", "net").contests) == 2


def test_a_run_has_the_ods_that_its_predicted_scores_give(trained):
    row = crackbench.leaderboard(trained / "runs", by="ods").boards[0].rows[0]
    entry = row.entries[0]
    photos = [trained / "walls" / "images" / f"{image.name}.png" for image in entry.images]
    files = crackbench.predict(photos, "out", model=entry.run.folder, scores=True).masks
    scores = [np.asarray(Image.open(files[path.stem])) / 255 for path in photos]
    labels = [crack(int(path.stem)) for path in photos]
    dices = [
        [2 * (s > at / 100)[m].sum() / ((s > at / 100).sum() + m.sum()) for at in range(100)]
        for s, m in zip(scores, labels, strict=True)
    ]
    assert entry.scores.metrics["ods"] == pytest.approx(np.mean(dices, axis=0).max(), abs=0.02)


def test_a_run_without_grey_scores_gains_them_when_it_is_evaluated_again(trained):
    def ods():
        return crackbench.leaderboard().boards[0].rows[0].metrics["ods"]

    shutil.copytree(trained / "runs", "runs", ignore=shutil.ignore_patterns("scores", "ods.*"))
    assert ods() is None
    crackbench.evaluate("mine", trained / "walls")
    then = crackbench.leaderboard(trained / "runs").boards[0].rows[0].metrics["ods"]
    assert ods() == pytest.approx(then, abs=0.02)


def test_a_shipped_model_knows_its_sets_and_stays_usable_by_its_name(trained, monkeypatch):
    monkeypatch.setattr(shipped, "FOLDER", Path.cwd())
    for each in SHIPPED.values():
        shutil.copy(next(trained.glob("runs/mine*/model.onnx")), each.file)
    walls = load_set(trained / "walls")
    seen = SeenPhotos().after(walls.train + walls.val, walls.test)
    sets = (TrainingSet("its-own-name", train=len(walls.train), val=len(walls.val)),)
    write_json(SHIPPED["hairline"].ancestry, Ancestor("hairline", sets, "Research only."))
    write_json(SHIPPED["hairline"].seen, seen)
    for data in (trained / "walls", "piers"):
        result = crackbench.evaluate("hairline", data)
    (row,) = crackbench.across_sets(result).to_json()["rows"]
    assert (row["name"], row["seen_sets"], len(row["runs"])) == ("hairline_base.open", ["walls"], 1)
    assert crackbench.predict("piers/images", "out", model="hairline").masks
    write_set("leaky", [0, int(walls.train[0].name)])
    for model in ("hairline", crackbench.export("hairline", "copy.onnx")):
        with pytest.raises(CrackbenchError, match="was trained on"):
            crackbench.evaluate(model, "leaky")
