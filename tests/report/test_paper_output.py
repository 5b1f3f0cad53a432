import csv
import re
import shutil
import subprocess

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image, ImageColor
from scored_files import bar, haloed, save, two_folders
from stored_runs import add_set, set_values, store_run

import crackbench
from crackbench.cli import main
from crackbench.report.overlays import INVENTED


def printed(runs, options):
    result = CliRunner().invoke(main, ["leaderboard", "--runs", str(runs), *options.split()])
    assert result.exit_code == 0, result.output
    return result.stdout


@pytest.fixture(scope="module")
def grey(tmp_path_factory):
    """A run of grey scores that are right above 0.65, and a run of masks."""
    folder = tmp_path_factory.mktemp("grey")
    masks, labels = two_folders(folder)
    for index in range(3):
        save(folder / "grey" / f"wall{index}.png", haloed(20 + index))
    crackbench.score(folder / "grey", labels, name="grey", runs=folder / "runs")
    crackbench.score(masks, labels, name="masks", runs=folder / "runs")
    for each in ("grey", "predictions"):
        shutil.rmtree(folder / each)
    return folder / "runs"


def test_a_metric_of_grey_scores_is_measured_later_where_they_were_kept(grey, caplog):
    (board,) = crackbench.leaderboard(grey, by="ods").boards
    assert [(row.name, row.metrics["ods"]) for row in board.rows] == [("grey", 1), ("masks", None)]
    assert board.rows[0].metrics["dice"] == pytest.approx(2 / 3)
    assert "ods needs grey scores, and none are stored for masks" in caplog.text


def test_no_row_is_first_by_a_metric_that_none_has(grey):
    rows = crackbench.leaderboard(grey, by="ods", models="masks").to_json()["boards"][0]["rows"]
    assert [row["rank"] for row in rows] == [None]


@pytest.mark.parametrize("name", [None, "m"])
def test_ods_of_masks_comes_with_a_warning(tmp_path, caplog, name):
    options = dict(metrics="ods", name=name, runs=tmp_path)
    crackbench.score(haloed(20), bar(4), **options)
    assert "predict --scores" not in caplog.text
    crackbench.score(bar(8), bar(4), **options)
    assert "predict --scores" in caplog.text


def test_curves_come_as_pdf_and_csv_and_replace_only_themselves(grey, tmp_path):
    for _ in range(2):
        crackbench.leaderboard(grey, curves=tmp_path)
    table, picture = sorted(tmp_path.iterdir())
    lines = {line["threshold"]: line for line in csv.DictReader(table.read_text().splitlines())}
    assert [float(lines[at]["precision"]) for at in ("0.2", "0.5", "0.7")] == [1 / 3, 1 / 2, 1]
    assert [lines[at]["recall"] for at in ("0.7", "0.95")] == ["1.0", "0.0"]
    assert picture.read_bytes().startswith(b"%PDF") and b"Type3" not in picture.read_bytes()
    table.write_text("mine")
    with pytest.raises(crackbench.CrackbenchError, match="not written by this command"):
        crackbench.leaderboard(grey, curves=tmp_path)
    assert table.read_text() == "mine"


def test_a_name_in_another_script_takes_an_installed_font_or_gets_a_warning(tmp_path, caplog):
    # matplotlib's STIX has this kana, and DejaVu does not. Hardly any font has Tangut.
    store_run(tmp_path, "の", [4])
    crackbench.leaderboard(tmp_path, figure=tmp_path / "f.pdf")
    fonts = set(re.findall(rb"/BaseFont /(\S+)", (tmp_path / "f.pdf").read_bytes()))
    assert len(fonts) == 2 and b"LastResort" not in b"".join(fonts) and "boxes" not in caplog.text
    store_run(tmp_path, "\U000187e0", [4])
    crackbench.leaderboard(tmp_path, figure=tmp_path / "f.pdf")
    assert "as boxes" in caplog.text


def test_a_figure_shows_the_chosen_images_by_the_chosen_models(grey, tmp_path):
    def invented(model, image):
        crackbench.leaderboard(grey, models=model, images=image, figure=tmp_path / "f.png")
        pixels = np.asarray(Image.open(tmp_path / "f.png").convert("RGB"))
        return (pixels == ImageColor.getrgb(INVENTED)).all(axis=2).sum()

    legend = invented("masks", "wall0.png")  # which that model has right
    assert invented("masks", "wall2") > 3 * legend
    with pytest.raises(crackbench.CrackbenchError, match="No scored image is named pier"):
        invented("masks", "pier")


def test_latex_has_the_columns_asked_for_with_the_best_in_bold(tmp_path):
    store_run(tmp_path, "exact", [4, 4], parameters=2_000_000, pretrained=True)
    store_run(tmp_path, "wide", [12, 12])
    assert re.search(r"& F1 \$\\uparrow\$ &", printed(tmp_path, "--format latex --metric f1"))
    text = printed(tmp_path, "--format latex --columns f1,recall,parameters")
    assert r"Rank & Model & F1 $\uparrow$ & Recall $\uparrow$ & Params (M) \\" in text
    assert r"exact & \textbf{1.0000} & \textbf{1.0000} & 2 \\" in text
    assert r"wide$^{\S}$ & 0.5000 & \textbf{1.0000} & -- \\" in text
    with pytest.raises(crackbench.CrackbenchError, match="Did you mean parameters"):
        crackbench.leaderboard(tmp_path, columns="params")


def test_latex_states_the_method_in_its_caption_and_marks_rows_by_superscripts(tmp_path):
    for seed in range(3):
        for name, widths in (("first", [4, 6, 8]), ("next", [8, 6, 4 + 2 * seed])):
            store_run(tmp_path, name, widths, seed=seed, steps=2000, pretrained=name == "first")
    text = printed(tmp_path, "--format latex --columns crack_error,f1,iou,miou")
    caption = text.partition(r"\caption")[2].partition(r"\label{tab:walls-test-")[0]
    for fact in (
        "3 seeds",
        "trained on walls for 2,000 steps",
        "F1 is pooled",
        "IoU and mIoU are averaged",
        "mIoU takes its threshold from the scored images",
        "Thresholds were chosen on validation images",
    ):
        assert fact in caption
    assert r"Crack error (\%) $\downarrow$" in text and r"\_" not in text
    assert r"2 & next$^{{\approx}*}$ &" in text and r"\toprule" not in caption


def test_each_latex_table_has_a_label_of_its_own(tmp_path):
    add_set(store_run(tmp_path, "m", [4], data="桥"), [6], "墙", top=40)
    views = ("", "--weights", "--across --metric f1", "--matrix", "--columns f1")
    text = "".join(printed(tmp_path, f"--format latex {view}") for view in views)
    labels = re.findall(r"\\label{(tab:[a-z0-9:-]+)}", text)
    assert len(set(labels)) == text.count(r"\caption") == 9


def test_a_board_says_when_the_weighted_score_rests_on_other_images(tmp_path):
    run = store_run(tmp_path, "m", [6, 8])
    assert "weighted covers only" not in printed(tmp_path, "--format markdown")
    set_values(run, "weighted", [30, None])
    assert "weighted covers only" in printed(tmp_path, "--format markdown")


@pytest.mark.parametrize("layout", ["onecolumn", "twocolumn"])
def test_every_latex_table_compiles(tmp_path, layout):
    finder = shutil.which("pdflatex") and shutil.which("kpsewhich")
    if not finder or subprocess.run([finder, "booktabs.sty"], capture_output=True).returncode:
        pytest.skip("pdflatex with booktabs is not on the PATH")
    runs = tmp_path / "runs"
    for seed, name in enumerate(("[a]_b", "[a]_b", r"* \input{x} 5% & $x^2$ #1 ~ <é>")):
        add_set(store_run(runs, name, [4, 6 + 2 * seed], seed=seed), [8, 8], "d_e & f", top=40)
    store_run(runs, "a--b", [2, 0])
    views = ("", "--weights", "--across", "--matrix", "--by ecwi --columns width_bias,tcre,speed")
    tables = "\n\\clearpage\n".join(printed(runs, f"--format latex {view}") for view in views)
    start = (
        rf"\documentclass[{layout}]{{article}}\usepackage{{booktabs,graphicx}}\begin{{document}}"
    )
    (tmp_path / "paper.tex").write_text(f"{start}\n{tables}\n\\end{{document}}\n", "utf-8")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper.tex"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, errors="replace")
    assert result.returncode == 0 and "Overfull" not in result.stdout, result.stdout
