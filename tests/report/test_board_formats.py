import csv
import io
import json
import re

import pytest
from click.testing import CliRunner
from markdown_it import MarkdownIt
from stored_runs import store_run

from crackbench.cli import main

NAMES = (
    "=SUM(A1:A9)",
    "@cmd",
    "<img src=x onerror=alert(1)>",
    r"\input{secret} 5% & $x^2$ #1 ~",
    "a|b **c** _d_ [e](f) `g` &amp; www.h.org",
    "red\x1b[31m\nline",
)
SPELT_OUT = [*NAMES[:-1], r"red\x1b[31m\nline"]


@pytest.fixture(scope="module")
def odd(tmp_path_factory):
    runs = tmp_path_factory.mktemp("odd")
    for name in NAMES:
        store_run(runs, name, [4, 6], data="=<b>\\x")
    return runs


@pytest.fixture(scope="module")
def seeded(tmp_path_factory):
    runs = tmp_path_factory.mktemp("seeded")
    costs = dict(parameters=2_570_000, flops=3.2e9, megapixels_per_second=4.5, pretrained=False)
    for name in ("mobile_d_v5_crop_only", "unet"):
        for seed, width in enumerate((4, 8)):
            store_run(runs, name, [width, width, 0], data="generated", seed=seed, **costs)
    return runs


def printed(runs, *options):
    result = CliRunner().invoke(main, ["leaderboard", "--runs", str(runs), *options])
    assert result.exit_code == 0, result.output
    return result.stdout


def heads(text):
    return [re.split("  +", line)[2:] for line in text.splitlines() if line.startswith("#")]


@pytest.mark.parametrize("width", [60, 80, 100, 200])
def test_a_board_is_one_table_that_fits_the_terminal(seeded, monkeypatch, width):
    monkeypatch.setenv("COLUMNS", str(width))
    text = printed(seeded)
    assert max(map(len, text.splitlines())) <= width
    (columns,) = heads(text)
    assert columns[0] == "crack_error %" and "mobile_d_v5_crop_only" in text
    assert ({"ecwi %", "tcre %", "tips", "dice"} <= set(columns)) == (width >= 80)
    assert ("steps" in columns) == (width == 200)


def test_the_rest_comes_on_request_and_says_what_it_rests_on(seeded, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    assert "--columns all" in printed(seeded)
    text = printed(seeded, "--columns", "all")
    assert max(map(len, text.splitlines())) <= 80
    for word in ("ecwi", "tcre", "weighted", "dice", "iou", "f1", "pixel_accuracy", "tips", "(2)"):
        assert word in text
    assert "(generated data)" in text and "* Trained from random weights" in text
    assert "one seed" not in text
    monkeypatch.setenv("COLUMNS", "400")
    assert re.search(r"2 +600 +2.57 +3.2 +4.5 +generated", printed(seeded, "--columns", "all"))


@pytest.mark.parametrize("view", ["--metric=recall", "--across", "--matrix", "--weights"])
def test_a_name_longer_than_the_terminal_is_wrapped_and_no_score_is_cut(
    tmp_path, monkeypatch, view
):
    monkeypatch.setenv("COLUMNS", "80")
    store_run(tmp_path, "Q" * 90, [8, 8])
    text = printed(tmp_path, "--by", "iou", view)
    assert max(map(len, text.splitlines())) <= 80 and text.count("Q") >= 90
    assert "0.5000" in text or view == "--weights"


@pytest.mark.parametrize(("pretrained", "sign"), [(True, ""), (False, "*"), (None, "?")])
@pytest.mark.parametrize("view", [(), ("--across",)])
def test_a_row_says_how_its_weights_began_or_that_this_is_unknown(tmp_path, pretrained, sign, view):
    store_run(tmp_path, "net", [4, 6], pretrained=pretrained)
    text = printed(tmp_path, *view)
    assert text.splitlines()[2].partition("net")[0].split() == ["1", *sign]
    assert ("? Unknown whether pretrained" in text) == (pretrained is None)


def test_mean_and_deviation_reach_every_format(seeded):
    # Dice is 2/3 for the exact seed and 4/9 for the wide one.
    assert r"0.5556 $\pm$ 0.1571" in printed(seeded, "--format", "latex")
    assert "| 0.5556 ± 0.1571 |" in printed(seeded, "--format", "markdown")
    row = next(csv.DictReader(io.StringIO(printed(seeded, "--format", "csv"))))
    assert float(row["dice"]) == pytest.approx(5 / 9) and row["seeds"] == "2"
    assert float(row["dice_sd"]) == pytest.approx(2**0.5 / 9)


@pytest.mark.parametrize("form", ["table", "markdown", "latex", "csv"])
def test_the_weights_view_comes_in_every_format(seeded, form):
    assert re.search(r"0\.8/0\.2|rank_at_0\.8", printed(seeded, "--weights", "--format", form))


def test_names_stay_text_in_the_terminal_and_in_json(odd):
    text = printed(odd)
    assert "\x1b" not in text and all(name in text for name in SPELT_OUT)
    rows = json.loads(printed(odd, "--json"))["boards"][0]["rows"]
    assert [row["name"] for row in rows] == list(NAMES)


def test_names_stay_text_in_a_spreadsheet(odd):
    rows = list(csv.DictReader(io.StringIO(printed(odd, "--format", "csv"))))
    assert [row["name"].removeprefix("'") for row in rows] == SPELT_OUT
    assert not any(cell.startswith(("=", "@")) for row in rows for cell in row.values())


def test_names_stay_text_in_markdown(odd):
    tokens = MarkdownIt("commonmark").enable("table").parse(printed(odd, "--format", "markdown"))
    parts = [part for token in tokens for part in token.children or ()]
    assert {part.type for part in parts} == {"text"}
    assert set(SPELT_OUT) <= {part.content for part in parts}


def test_names_stay_text_in_latex(odd):
    text = printed(odd, "--format", "latex")
    assert r"\textbackslash{}input\{secret\} 5\% \& \$x\textasciicircum{}2\$ \#1" in text
    assert r"\input" not in text and r"\x" not in text and "<" not in text
    lines = [line for line in text.splitlines() if line.endswith(r"\\")]
    assert len(lines) == 1 + len(NAMES)
    assert len({len(re.findall(r"(?<!\\)&", line)) for line in lines}) == 1


def test_an_empty_board_prints_no_message_into_a_csv(seeded):
    assert printed(seeded, "--split", "val", "--format", "csv") == ""
