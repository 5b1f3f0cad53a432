import base64
import html
import io
import json
import re
import shutil
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image
from stored_runs import edit, store_run

import crackbench
from crackbench.inference import PostProcessing
from crackbench.io.records import write_json
from crackbench.plugins.registry import registry
from crackbench.ranking.entries import enter_predictions
from crackbench.report.board import charts
from crackbench.report.board import gallery as board_gallery
from crackbench.report.board import page as board_page
from crackbench.scoring import LazyCase

TAG = "</td><img src=x onerror=alert(1)>$\\x$"


def gallery_of(page):
    return json.loads(re.search('type="application/json">(.*?)</script>', page)[1])


def picture(uri):
    return Image.open(io.BytesIO(base64.b64decode(uri.partition(",")[2])))


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    root = tmp_path_factory.mktemp("private")
    Image.new("RGB", (120, 64), "tan").save(root / "photo.png")
    photos = [str(root / "photo.png"), str(root / "gone.png"), None]
    for name, widths, speed in (("mobile_d_v1", [8, 12, 6], 9), ("mobile_d_v5", [4, 6, 4], 10)):
        config = {"augmentations": {"alpha": speed}, "model": {"source": f"{root}/{name}.py"}}
        run = store_run(root / "runs", name, widths, config=config, megapixels_per_second=speed)
        validation = [dict(step=9, metric="dice", value=None, threshold=0.5, figures={})]
        training = [{"step": 9, "loss": 1, "lr": 0.1, "clipped_share": 0, "moved": 0.01}]
        write_json(run / "curves.json", {"train": training, "val": validation})
        edit(
            next(run.glob("evaluations/*/evaluation.json")),
            lambda old: (
                old
                | {"images": [i | {"photo": p} for i, p in zip(old["images"], photos, strict=True)]}
            ),
        )
    store_run(root / "runs", TAG, [14, 16, 0])
    (root / "runs" / "damaged").mkdir()
    return root / "runs"


@pytest.fixture(scope="module")
def page(runs):
    crackbench.leaderboard(runs, html=runs.parent / "board.html")
    return (runs.parent / "board.html").read_text("utf-8")


def test_the_page_has_its_parts_and_needs_no_other_file(page):
    for part in ("against speed", "Training loss", "by crack width", "V1 to V5", "Circles fitted"):
        assert part in page
    assert "alpha: 9 → <b>10</b>" in page
    links = re.findall(r'(?:src|href)="([^"]{1,5})|url\((.{5})', page)
    assert {"".join(link) for link in links} == {"data:"}


def test_the_page_shows_no_local_path_and_no_markup_from_a_name(page, runs):
    assert runs.parent.name not in page and "missing here: 1" in page
    assert "<img src=x" not in page and TAG in html.unescape(page)


def test_the_key_explains_every_column(page):
    table, key = re.search(r'class="sortable">(.*?)</thead>.*?"key"(.*?)</dl>', page, re.S).groups()
    heads = [head.rstrip(" %↑↓") for head in re.findall("<button>(.*?)</button>", table)]
    meanings = dict(re.findall("<dt>(.*?)</dt> <dd>(.+?)</dd>", key))
    assert list(meanings) == heads[2:] and {"ecwi", "MP/s"} < set(meanings)
    assert "outside" in meanings["trained on"] and "have both" in meanings["weighted"]


def test_the_key_gives_the_scale_and_what_is_not_charged_for(page):
    meanings = dict(re.findall("<dt>(.*?)</dt> <dd>(.+?)</dd>", page))
    assert "From 0" in meanings["crack_error"] and "100" in meanings["crack_error"]
    assert "not charge for a missed crack" in meanings["ecwi"]
    assert "paired with" in meanings["tips"] and "Dice" not in meanings["dice"]


def test_the_leaders_card_names_the_rows_that_it_is_not_ahead_of(tmp_path):
    store_run(tmp_path, "first", [4, 6, 8])
    store_run(tmp_path, "close", [8, 6, 6])
    crackbench.leaderboard(tmp_path, html=tmp_path / "board.html")
    card = re.search('"card leader">(.*?)</p>', (tmp_path / "board.html").read_text("utf-8"), re.S)
    assert "Not significantly ahead of close." in card[1] and "from the best" not in card[1]


def test_the_caption_says_which_images_the_middle_one_is_taken_from(tmp_path):
    store_run(tmp_path, "m", [8, 0, 0, 4, 6])  # an empty mask has no tips
    crackbench.leaderboard(tmp_path, html=tmp_path / "board.html")
    expected = "wall4, the middle one by crack_error of the 3 images with paired tips"
    assert expected in (tmp_path / "board.html").read_text("utf-8")


def test_the_gallery_starts_with_the_worst_and_does_without_photos(page):
    gallery = gallery_of(page)
    assert gallery["models"] == ["mobile_d_v5", "mobile_d_v1", TAG]
    worst = [gallery["images"][place] for place in gallery["worst"][1]]
    assert [image["name"] for image in worst] == ["wall1", "wall0", "wall2"]
    assert [bool(image["photo"]) for image in worst] == [False, True, False]
    pixels = np.array(picture(worst[0]["overlays"]["0"]["small"]))
    assert np.bincount(pixels.ravel())[1:].tolist() == [200, 0, 400]  # invented, missed, found


def test_every_row_has_its_own_worst_images_and_the_leaders_beside_them(tmp_path, monkeypatch):
    monkeypatch.setattr(board_gallery, "MOST_IMAGES", 1)
    for model in range(10):
        store_run(tmp_path, f"m{model}", [6 + 2 * model if i == model else 4 for i in range(10)])
    crackbench.leaderboard(tmp_path, by="ecwi", html=tmp_path / "board.html")
    gallery = gallery_of((tmp_path / "board.html").read_text("utf-8"))
    images = [gallery["images"][place] for (place,) in gallery["worst"]]
    assert [image["name"] for image in images] == [f"wall{model}" for model in range(10)]
    assert images[9]["scores"] == dict.fromkeys("01234567", "0.00%") | {"9": "500.00%"}


def test_a_large_image_is_whole_and_a_near_miss_does_not_look_found(tmp_path):
    label = np.zeros((40, 4000), bool)
    label[:, 2002] = True
    Image.new("RGB", (4000, 40), "tan").save(photo := tmp_path / "photo.png")
    case = LazyCase("a", "a", True, lambda: label, lambda: np.roll(label, 1, 1), str(photo))
    metrics = registry().pick_metrics(["crack_error"])
    enter_predictions(tmp_path / "runs", "m", [case], PostProcessing(), metrics, data="walls")
    rows = (boards := crackbench.leaderboard(tmp_path / "runs")).boards[0].rows
    (image,) = board_gallery.gallery(rows, 1, boards.by, board_gallery.Allowance(1e6)).images
    small, full = picture(image.overlays[0].small), picture(image.overlays[0].full)
    assert full.size == picture(image.photo.full).size == (4000, 40)
    assert np.bincount(np.ravel(full), minlength=4)[1:].tolist() == [40, 40, 0]
    assert small.width <= 640 and 0 < np.max(small) < 3

    tight = board_gallery.Allowance(len(image.photo.full))
    (image,) = board_gallery.gallery(rows, 1, boards.by, tight).images
    assert image.overlays[0].full and image.photo.small and not image.photo.full


def test_pictures_stop_at_their_allowance(runs, page, tmp_path, monkeypatch):
    monkeypatch.setattr(board_page, "PICTURE_BYTES", 60_000)
    crackbench.leaderboard(runs, html=tmp_path / "small.html")
    small = (tmp_path / "small.html").read_text("utf-8")
    sizes = [sum(map(len, re.findall(r'data:image/[^")]+', text))) for text in (small, page)]
    assert 0 < sizes[0] <= 60_000 < sizes[1]


def test_a_page_replaces_an_earlier_page_and_nothing_else(tmp_path):
    for _ in range(2):
        crackbench.leaderboard(tmp_path, html=tmp_path / "board.html")
    (notes := tmp_path / "notes.html").write_text("mine")
    with pytest.raises(crackbench.CrackbenchError, match="not a leaderboard's page"):
        crackbench.leaderboard(tmp_path, html=notes)
    assert notes.read_text() == "mine"


def test_lost_masks_cost_only_their_pictures(tmp_path, caplog):
    shutil.rmtree(next(store_run(tmp_path, "m", [4, 0]).glob("evaluations/*/masks")))
    crackbench.leaderboard(tmp_path, html=tmp_path / "board.html")
    assert "How sure is the order" in (tmp_path / "board.html").read_text("utf-8")
    assert "lacks the gallery" in caplog.text


def test_forty_leading_models_each_have_their_own_colour_or_kind_of_line():
    rows = [SimpleNamespace(label=str(number)) for number in range(40)]
    boards = [SimpleNamespace(rows=rows[start : start + 8]) for start in range(0, 40, 8)]
    assert len(set(charts.row_pens(boards).values())) == 40
