"""Scoring on the suite, ranking among stored results, and results that travel."""

import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from onnx_graphs import write_onnx
from scipy.ndimage import binary_dilation
from small_suite import write_predictions
from training_jobs import train

import crackbench
from crackbench import CrackbenchError, benchmark
from crackbench.cli import main
from crackbench.io.records import read_mask


def scored(folder, data, change=lambda mask: mask, **options):
    write_predictions(Path(folder), data, change)
    return benchmark(predictions=folder, data=data, **options)


def with_false_line(mask):
    mask[2:5, 10:90] = True
    return mask


def left_half(mask):
    columns = np.nonzero(mask)[1]
    return mask & (np.arange(96) < (np.median(columns) if mask.any() else 0))


def command(*words):
    result = CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


@pytest.fixture
def exact(data):
    """A stored result with no error."""
    return scored("exact", data, out="stored/exact.json", trained_on="deepcrack")


def test_a_model_is_ranked_among_the_stored_results_by_its_mean_over_the_cracked_sets(exact, data):
    result = scored("rival", data, with_false_line)
    assert [(row.label, row.rank) for row in result.rows] == [("exact", 1), ("rival", 2)]
    alone = [
        crackbench.score(f"rival/{name}", data / name).metrics["crack_error"]
        for name in ("deepcrack", "crackmap")
    ]
    assert result.own.mean("crack_error")[0] == pytest.approx(np.mean(alone), abs=1e-3)
    assert result.own.tied_with_leader is False
    # A line of 80 px in a photo of 64 × 96.
    false_length = result.own.cells["facades"].metrics["false_length"]
    assert false_length == pytest.approx(80 / (64 * 96 / 1e6), rel=0.05)


@pytest.mark.parametrize(
    ("change", "kind", "not_kind"),
    [
        (left_half, "missed", "invented"),
        (with_false_line, "invented", "missed"),
        (binary_dilation, "width", "missed"),
    ],
)
def test_it_says_on_which_surface_and_by_which_error_a_model_trails(
    exact, data, change, kind, not_kind
):
    first, *others = scored("rival", data, change).shortfalls
    assert (first.surface, first.rival) == ("deepcrack surface", "exact")
    assert kind in first.errors and not_kind not in first.errors
    assert ("facades" in [each.set for each in others]) == (kind == "invented")


def test_a_model_and_its_predictions_get_the_same_scores(data):
    given = dict(normalise="none")
    live = benchmark(write_onnx(), data=data, **given).own
    photos = crackbench.benchmark_photos("photos", data=data)
    crackbench.predict(photos, model="net.onnx", out="predicted", **given)
    saved = benchmark(predictions="predicted", data=data).own
    for name, cell in live.cells.items():
        assert cell.metrics == saved.cells[name].metrics
    assert 0 < live.mean("crack_error")[0] < 100


def test_grey_scores_get_their_threshold_from_validation_images(data, small_set):
    def grey(mask):
        return 0.4 * mask + 0.2 * binary_dilation(mask) * ~mask + 0.004 * (np.arange(96) % 9)

    Path("val").mkdir()
    for label in (small_set / "val_lab").iterdir():
        np.save(f"val/{label.stem}", grey(read_mask(label)))
    row = scored("grey", data, grey, val_predictions="val", val_data=small_set).own
    assert row.first.threshold_from == "validation" and 0.2 < row.first.thresholds[0] < 0.44
    assert row.mean("dice")[0] > 0.97 and row.cells["facades"].metrics["false_length"] == 0


def test_a_track_follows_from_what_a_model_trained_on(exact, data):
    scored("more", data, out="stored/more.json", trained_on=["deepcrack", "crackmap"])
    rows = scored("unsaid", data).to_json()["rows"]
    tracks = {row["name"]: (row["track"], row["seen_sets"]) for row in rows}
    assert tracks == {
        "exact": ("deepcrack", ["deepcrack"]),
        "more": ("open", ["crackmap", "deepcrack"]),
        "unsaid": ("open", []),
    }
    assert [row.label for row in benchmark(track="deepcrack").rows] == ["exact"]


def test_choosing_a_threshold_on_deepcrack_does_not_enter_its_track(data, small_set):
    given = dict(normalise="none", data=data, val_data=shutil.copytree(small_set, "deepcrack"))
    for trained_on, track in (((), "open"), ("deepcrack", "deepcrack")):
        (row,) = benchmark(write_onnx(), trained_on=trained_on, **given).to_json()["rows"]
        assert row["track"] == track


def test_a_run_is_scored_with_all_its_seeds_unless_it_has_seen_the_photos(
    data, small_set, tmp_path
):
    train(tmp_path, small_set, steps=1, seeds=2, test=False)
    result = benchmark("Net", data=data, out="net.json")
    assert len(result.own.first.entries) == 2
    assert str(tmp_path) not in Path("net.json").read_text()
    both = crackbench.leaderboard(["runs", "net.json"], html="board.html")
    assert [len(board.rows) for board in both.boards] == [1, 1, 1]
    train(tmp_path, data / "crackmap", steps=1, name="leaky")
    with pytest.raises(CrackbenchError, match="was trained on"):
        benchmark("leaky", data=data)


def test_a_result_gives_the_same_table_on_a_machine_without_the_data(exact, data):
    table = scored("rival", data, left_half, out="rival.json").to_json()
    shutil.rmtree(data)
    across = json.loads(
        command("leaderboard", "rival.json", "stored/exact.json", "--across", "--json")
    )
    assert across.keys() <= table.keys()
    for theirs, ours in zip(across["rows"], table["rows"], strict=True):
        assert theirs.keys() <= ours.keys()
        assert theirs["metrics"]["crack_error"] == ours["metrics"]["crack_error"]
    assert len(benchmark(results="rival.json").rows) == 2
    assert "rival" in command("leaderboard", "rival.json", "--html", "board.html")


def test_a_result_joins_the_board_of_a_run_on_the_same_photos(exact, data):
    crackbench.evaluate(write_onnx(), data / "crackmap", normalise="none")
    files = dict(html="board.html", figure="figure.png")
    (board,) = crackbench.leaderboard(
        ["runs", "stored/exact.json"], sets="crackmap", **files
    ).boards
    assert [row.label for row in board.rows] == ["exact", "net"]


def test_a_stored_model_that_is_scored_again_is_listed_once(exact, data):
    assert len(benchmark(predictions="exact", data=data, trained_on="deepcrack").rows) == 1


def test_a_model_with_a_stored_results_name_is_told_from_it(exact, data):
    rows = scored("half", data, left_half, name="exact").rows
    assert [row.label for row in rows] == ["exact", "exact (yours)"]


def test_a_results_name_need_not_be_a_valid_path(data):
    scored("odd", data, name="a/b\0", out="odd.json")
    assert "a/b" in command("leaderboard", "odd.json", "--across")


def test_the_command_marks_the_model_and_says_where_it_trails(exact, data):
    write_predictions(Path("half"), data, left_half)
    text = command("benchmark", "--predictions", "half", "--name", "mine", "--data", data)
    assert "<" in next(line for line in text.splitlines() if "mine" in line)
    assert "crackmap (crackmap surface)" in text and "misses more" in text


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not on the PATH")
def test_its_latex_compiles(exact, data):
    table = scored("a_b", data, left_half, name="50% of a_b").to_latex()
    start = r"\documentclass[twocolumn]{article}\usepackage{booktabs,graphicx}\begin{document}"
    Path("paper.tex").write_text(f"{start}\n{table}\n\\end{{document}}")
    subprocess.run(["pdflatex", "-halt-on-error", "paper.tex"], check=True, capture_output=True)


def test_predictions_that_lack_a_set_or_an_image_are_refused(data):
    write_predictions(Path("mine"), data)
    Path("mine/crackmap/b x.png").unlink()
    with pytest.raises(CrackbenchError, match=r"no prediction for 1 of 8.*b x"):
        benchmark(predictions="mine", data=data)
    shutil.rmtree("mine/crackmap")
    with pytest.raises(CrackbenchError, match="no folder for crackmap"):
        benchmark(predictions="mine", data=data)
    assert benchmark(predictions="mine", data=data, sets="deepcrack").own.rank == 1


def test_a_result_replaces_no_other_file(data):
    Path("notes.json").write_text("{}")
    with pytest.raises(CrackbenchError, match="is not a benchmark result"):
        scored("mine", data, out="notes.json")
    assert Path("notes.json").read_text() == "{}"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"suite":1', '"suite":2', "Upgrade"),
        ('"crack_error.v1":[0,', '"crack_error.v1":[', "do not fit"),
        ('"crackmap"', '"other"', "do not fit"),
        ('"crack_error.v1":[0,', '"crack_error.v1":[[0],', "do not fit"),
        ("}]}", "", "not a whole"),
    ],
)
def test_a_damaged_result_is_refused_by_name(exact, old, new, message):
    text = Path("stored/exact.json").read_text()
    Path("bad.json").write_text(text.replace(old, new))
    with pytest.raises(CrackbenchError, match=f"bad.json.*{message}"):
        crackbench.leaderboard("bad.json")
