import base64
import html
import io
import json
import os
import re
import shutil
import subprocess

import numpy as np
import pytest
from PIL import Image
from stored_runs import edit, store_run

import crackbench
from crackbench.io.records import write_json
from crackbench.report.board import page as board_page

TAG = "</td><img src=x onerror=alert(1)>$\\x$"
PROBE = """<script>
addEventListener("load", () => {
  const names = () => [...document.querySelectorAll("td.name")].map((cell) => cell.textContent);
  const sort = (text) => {
    [...document.querySelectorAll("th button")].find((b) => b.textContent.startsWith(text)).click();
    return names();
  };
  const panel = document.querySelector('[data-model="1"]');
  const found = {
    ranked: names(), by_speed: sort("MP/s"), reversed: sort("MP/s"), by_dice: sort("dice"),
    broken: [...document.images].filter((image) => !image.naturalWidth).length,
    spills: document.documentElement.scrollWidth > innerWidth,
    shown: [panel.checkVisibility()],
  };
  document.querySelector(".gallery input").click();
  found.shown.push(panel.checkVisibility());
  document.body.textContent = JSON.stringify(found);
});
</script>"""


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


def test_the_gallery_starts_with_the_worst_and_does_without_photos(page):
    assert re.findall(r"<b>\d\. (wall\d)</b>", page) == ["wall1", "wall2", "wall0"]
    assert page.count("data:image/jpeg") == 1
    first = re.search(r'base64,([^"]+)" alt="The prediction of mobile_d_v5', page)[1]
    pixels = np.array(Image.open(io.BytesIO(base64.b64decode(first))))
    assert np.bincount(pixels.ravel())[1:].tolist() == [200, 0, 400]  # invented, missed, found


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


@pytest.mark.parametrize("width", [1400, 500])
def test_the_page_works_in_a_browser(page, tmp_path, width):
    if not (browser := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("chromium is not on the PATH")
    (file := tmp_path / "probed.html").write_text(page + PROBE, "utf-8")
    flags = (
        "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
        f"--disable-component-update --disable-sync --window-size={width},900 --dump-dom"
    ).split()
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        flags.append("--no-sandbox")
    command = [browser, *flags, f"--user-data-dir={tmp_path / 'profile'}", file.as_uri()]
    dom = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120).stdout
    best, second = "mobile_d_v5", "mobile_d_v1"
    assert json.loads(html.unescape(re.search("<body>(.*)</body>", dom, re.DOTALL)[1])) == {
        "ranked": [best, second, TAG],
        "by_speed": [second, best, TAG],
        "reversed": [best, second, TAG],
        "by_dice": [best, second, TAG],
        "broken": 0,
        "spills": False,
        "shown": [True, False],
    }
