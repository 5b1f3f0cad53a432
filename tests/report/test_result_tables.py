"""Results in a notebook. The labels are bars 4 px wide, so a bar of 6 px has an ECWI of 50%."""

import sys
from xml.etree import ElementTree

import pytest
from click.testing import CliRunner
from diagnosed_runs import cracks, trained
from PIL import Image
from scored_files import bar
from stored_runs import add_set, store_run

import crackbench
from crackbench.cli import main
from crackbench.runs import Trial

ODD = r"<img src=x onerror=alert(1)> \input{x} & $y$"
KINDS = ("scores", "leaderboard", "board", "across", "matrix", "comparison", "advice", "search")
KINDS += ("survey",)


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    for name, width in ((ODD, 6), ("exact", 4)):
        add_set(store_run(folder, name, [width] * 3, steps=1), [width + 2] * 3, "decks", 30)
    return folder


@pytest.fixture(scope="module")
def results(runs, tmp_path_factory):
    Image.fromarray(bar(6)).save(mask := tmp_path_factory.mktemp("masks") / "wall.png")
    survey = crackbench.measure(mask, masks=True, mm_per_px=0.5)
    survey.not_measured_because[ODD] = "it is damaged"
    leaderboard = crackbench.leaderboard(runs, by="ecwi")
    mine = crackbench.Metric("area", lambda pair: pair.label.area, None, description=ODD)
    thick = trained(tmp_path_factory.mktemp("thick"), cracks(20, 2))
    advice = crackbench.suggest(thick.folder)
    object.__setattr__(advice.findings[0].diagnosis, "evidence", ODD)
    figures = dict(crack_error=30.0, length_found=0.9)
    start = Trial(0, None, "start", ODD, {}, "finished", figures=figures)
    trials = [start, Trial(1, 0, "optuna", "Sampled", {"batch_size": 4}, "failed")]
    return dict(
        scores=crackbench.score(bar(6), bar(4), metrics=["ecwi", mine]),
        leaderboard=leaderboard,
        board=leaderboard.boards[1],
        across=crackbench.across_sets(leaderboard),
        matrix=crackbench.across_sets(leaderboard).matrix(),
        comparison=crackbench.compare(ODD, "exact", runs=runs, by="ecwi"),
        advice=advice,
        survey=survey,
        search=crackbench.SearchRecord("net", [], "crack_error", False, 9, best=0, trials=trials),
    )


@pytest.mark.parametrize("kind", KINDS)
def test_a_users_text_stays_text_in_every_format(kind, results):
    result = results[kind]
    page = ElementTree.fromstring(f"<p>{result._repr_html_().replace('<br>', '<br/>')}</p>")
    assert ODD in "".join(page.itertext()) and not page.findall(".//img")
    assert page.findall(".//td") and all("mathjax_ignore" in div.get("class") for div in page)
    assert r"\textbackslash{}input\{x\} \& \$y\$" in result.to_latex()
    assert "&lt;img" in result.to_markdown()


@pytest.mark.parametrize("kind", KINDS)
def test_a_repr_is_one_short_line(kind, results):
    text = repr(results[kind])
    assert text.startswith(type(results[kind]).__name__) and len(text) < 160 and "\n" not in text


@pytest.mark.parametrize(
    ("kind", "rows", "column", "expected"),
    [
        ("scores", "metric == 'ecwi'", "value", [50]),
        ("leaderboard", "data == 'decks'", "ecwi", [50, 100]),
        ("board", "data == 'walls'", "ecwi", [0, 50]),
        ("across", "kind == 'mean'", "ecwi", [25, 75]),
        ("matrix", "name == 'exact' and kind == 'unseen'", "ecwi", [50]),
        ("comparison", "metric == 'ecwi'", "difference", [50, 50]),
        ("search", "best", "crack_error", [30]),
        ("survey", "unit == 'mm'", "mean_width", [3]),
    ],
)
def test_a_dataframe_holds_the_numbers(kind, rows, column, expected, results):
    found = results[kind].to_dataframe().query(rows)[column].tolist()
    assert found == pytest.approx(expected, rel=0.03)


def test_advice_has_a_row_for_each_diagnosis(results):
    assert "too_thick" in results["advice"].to_dataframe()["name"].tolist()


@pytest.mark.parametrize(
    ("kind", "options"), [("leaderboard", []), ("across", ["--across"]), ("matrix", ["--matrix"])]
)
def test_latex_is_what_the_command_prints(kind, options, runs, results):
    words = ["leaderboard", "--runs", str(runs), "--by", "ecwi", "--format", "latex", *options]
    assert CliRunner().invoke(main, words).stdout == results[kind].to_latex() + "\n"


def test_an_empty_result_and_an_accumulators_scores_show_too(tmp_path):
    empty = crackbench.leaderboard(tmp_path)
    for result in (empty, crackbench.across_sets(empty), crackbench.across_sets(empty).matrix()):
        assert "no scores" in result._repr_html_() and result.to_dataframe().empty
    accumulator = crackbench.Accumulator(["dice"])
    accumulator.update(bar(6), bar(4))
    assert "0.8000" in accumulator.scores()._repr_html_()


def test_a_survey_without_cracks_keeps_its_columns(tmp_path):
    Image.fromarray(bar(0)).save(tmp_path / "wall.png")
    frame = crackbench.measure(tmp_path, masks=True).to_dataframe()
    assert frame.empty and frame["length"].sum() == 0


def test_only_the_dataframe_needs_pandas(results, monkeypatch):
    monkeypatch.setitem(sys.modules, "pandas", None)
    assert "<table>" in results["leaderboard"]._repr_html_()
    with pytest.raises(crackbench.CrackbenchError, match="pip install pandas"):
        results["leaderboard"].to_dataframe()
