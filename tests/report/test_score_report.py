import csv
import json
import re
from html import unescape

import numpy as np
import pytest
from PIL import Image
from scored_files import bar, save, two_folders

from crackbench import CrackbenchError, CrackMask, Pair, score
from crackbench.report import overlays
from crackbench.report.score import score_report

ODD_NAME = "=1+1 $^$ &amp; 裂缝"


def read(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    root = tmp_path_factory.mktemp("scored")
    predictions, labels = two_folders(root, (4, 12, 0))
    save(predictions / f"{ODD_NAME}.png", bar(6))
    save(labels / f"{ODD_NAME}.png", bar(4))
    scores = score(predictions, labels, report=root / "report", pictures=3, mm_per_px=0.5)
    return root / "report", scores


def test_images_come_worst_first_with_their_error_bands(report):
    rows = read(report[0] / "images.csv")
    assert [row["image"] for row in rows] == ["wall2", "wall1", f"'{ODD_NAME}", "wall0"]
    assert rows[0]["ecwi"] == rows[0]["points_under_150"] == ""
    assert float(rows[1]["points_150_to_400"]) == 1  # 12 px for 4 is 200% too wide


@pytest.mark.parametrize(("table", "metric"), [("points.csv", "ecwi"), ("tips.csv", "tcre")])
def test_a_table_s_mean_error_is_its_metric(report, table, metric):
    folder, scores = report
    errors = [float(r["error_percent"]) for r in read(folder / table) if r["image"] == "wall1"]
    expected = scores.per_image[scores.names.index("wall1")][metric]
    assert np.mean(errors) == pytest.approx(expected, abs=1e-3)


def test_tables_cover_the_images_that_are_not_drawn_and_give_mm(report):
    rows = [row for row in read(report[0] / "points.csv") if row["image"] == "wall0"]
    assert np.median([float(row["actual_width_mm"]) for row in rows]) == 2
    assert not list(report[0].glob("*wall0*"))


def test_the_page_links_every_file_and_keeps_names_as_text(report):
    folder, scores = report
    page = (folder / "index.html").read_text("utf-8")
    links = set(re.findall(r'(?:src|href)="([^#"]+)"', page))
    assert links == {file.name for file in folder.glob("[!.]*")} - {"index.html"}
    assert ODD_NAME not in page
    assert ODD_NAME in unescape(page)
    assert json.loads((folder / "scores.json").read_bytes())["metrics"] == scores.metrics


def share_of(colour, picture):
    return (np.asarray(picture)[..., :3] == list(bytes.fromhex(colour[1:]))).all(axis=-1).mean()


def test_the_overlay_tells_missed_crack_from_invented(report):
    for name, much, little in [
        ("01-wall2", overlays.MISSED, overlays.INVENTED),
        ("02-wall1", overlays.INVENTED, overlays.MISSED),
    ]:
        with Image.open(report[0] / f"{name}-overlay.png") as picture:
            assert share_of(much, picture) > 10 * share_of(little, picture)


def test_a_hairline_on_a_large_image_is_still_drawn():
    label = np.zeros((50, 4000), bool)
    label[:, 2001] = True
    figure = overlays.overlay_figure(Pair(CrackMask(np.zeros_like(label)), CrackMask(label)))
    drawn = figure.axes[0].images[0].get_array()
    assert drawn.shape[1] <= overlays.MOST_SIDE_PX
    assert share_of(overlays.MISSED, drawn) == pytest.approx(1 / drawn.shape[1])


def test_the_circle_on_a_round_tip_is_that_tip_s_own():
    y, x = np.indices((60, 120))
    crack = CrackMask(np.hypot(np.maximum(x - 70, 0), y - 30) <= 8)
    (circle, _) = overlays.overlay_figure(Pair(crack, crack)).axes[1].patches
    assert (*circle.center, circle.radius) == pytest.approx((70, 30, 8), abs=1)


def test_a_set_without_cracks_has_a_report(tmp_path):
    score(bar(0), bar(0), metrics="dice", report=tmp_path)
    assert read(tmp_path / "points.csv") == []
    assert read(tmp_path / "images.csv")[0]["crack_error"] == "0.0"


def test_a_new_report_replaces_the_old_one_and_nothing_else(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    score(bar(0), bar(4), report=tmp_path)
    score(bar(4), bar(4), report=tmp_path, pictures=0)
    assert not list(tmp_path.glob("01-*"))
    assert read(tmp_path / "images.csv")[0]["dice"] == "1.0"
    (tmp_path / "tips.csv").write_text("edited")
    before = contents(tmp_path)
    with pytest.raises(CrackbenchError, match=r"tips\.csv"):
        score(bar(6), bar(4), report=tmp_path)
    assert contents(tmp_path) == before
    assert before["notes.txt"] == b"mine"


@pytest.mark.parametrize("name", ["index.html", "01-0-overlay.png"])
def test_a_foreign_file_is_never_overwritten(tmp_path, name):
    (tmp_path / name).write_text("mine")
    with pytest.raises(CrackbenchError, match=name):
        score(bar(0), bar(0), report=tmp_path)
    assert contents(tmp_path) == {name: b"mine"}


def test_an_interrupted_report_leaves_the_earlier_one(report, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    before = contents(report[0])
    monkeypatch.setattr(score_report, "_draw", interrupt)
    with pytest.raises(KeyboardInterrupt):
        score(bar(6), bar(4), report=report[0])
    assert contents(report[0]) == before


@pytest.mark.parametrize("place", ["labels", "predictions/report", "labels/wall0.png/report"])
def test_a_report_among_the_inputs_is_refused(tmp_path, place):
    with pytest.raises(CrackbenchError, match="Give --report a folder"):
        score(*two_folders(tmp_path), report=tmp_path / place)


def test_a_report_holds_no_local_path(tmp_path):
    out = tmp_path / "report"
    score(*two_folders(tmp_path), name="mine", runs=tmp_path / "runs", report=out, pictures=1)
    assert not [
        name for name, held in contents(out).items() if tmp_path.parent.name.encode() in held
    ]
