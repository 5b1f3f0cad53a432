"""The server's guards and tiles, asked of a server that the tests start on the loopback address."""

import io
import sys
from http.client import HTTPConnection
from urllib.parse import urlsplit

import numpy as np
import psutil
import pytest
import tifffile
from click.testing import CliRunner
from PIL import Image
from reviewed_walls import wall_survey

import crackbench
from crackbench.api.measure import surveying
from crackbench.cli import main
from crackbench.data import load_set
from crackbench.inspection import OpenPhoto, SurveyFolder
from crackbench.inspection.corrections import Entry
from crackbench.inspection.inputs import Options
from crackbench.inspection.page import tiles
from crackbench.inspection.page.photos import key_of
from crackbench.io.orthophotos import open_photo

SOCKET = "/_nicegui_ws/socket.io/?EIO=4&transport="
UPGRADE = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "dGhlIHNhbXBsZSBub25jZQ==",
}


@pytest.fixture(scope="module")
def survey(tmp_path_factory):
    return wall_survey(tmp_path_factory.mktemp("served"))


@pytest.fixture(scope="module")
def url(survey):
    with crackbench.open_review(survey, browser=False) as server:
        yield server.url.rstrip("/")


def ask(url, path, headers=(), method="GET"):
    connection = HTTPConnection(urlsplit(url).netloc, timeout=60)
    connection.request(method, path, headers=dict(headers))
    response = connection.getresponse()
    response.body = b"" if response.status == 101 else response.read()
    connection.close()
    return response


def test_it_listens_on_loopback_only(url):
    listening = [c.laddr for c in psutil.Process().net_connections() if c.status == "LISTEN"]
    assert [each.ip for each in listening if each.port == urlsplit(url).port] == ["127.0.0.1"]


@pytest.mark.parametrize("path", ["/", "/survey/inventory.json", f"{SOCKET}polling"])
def test_another_sites_page_gets_nothing(url, path):
    assert ask(url, path, {"Origin": url}).status == 200
    for headers in (
        {"Host": f"other.example:{urlsplit(url).port}"},
        {"Origin": "http://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "image"},
        {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "iframe"},
    ):
        assert ask(url, path, headers).status == 403, headers
    assert ask(url, path, method="POST").status == 403


def test_another_sites_form_cannot_change_the_project(url):
    assert ask(url, "/project", {"Origin": url}, "POST").status == 422  # it has no fields
    assert ask(url, "/project", {"Origin": "http://other.example"}, "POST").status == 403


def test_only_its_own_page_gets_a_websocket(url):
    path, other = f"{SOCKET}websocket", f"other.example:{urlsplit(url).port}"
    assert ask(url, path, UPGRADE | {"Origin": url}).status == 101
    for more in (
        {},
        {"Origin": "http://other.example"},
        {"Host": other, "Origin": f"http://{other}"},
    ):
        assert ask(url, path, UPGRADE | more).status == 403


def test_the_page_cannot_be_framed_or_load_from_elsewhere(url):
    policy = ask(url, "/").getheader("Content-Security-Policy")
    assert "frame-ancestors 'none'" in policy and "default-src 'self'" in policy


def test_only_the_surveys_own_outputs_are_served(url, survey):
    (survey.parent / "private.txt").write_text("private")
    (survey / "mine.txt").write_text("private")
    (survey / "link.txt").symlink_to(survey.parent / "private.txt")
    for name in ("../private.txt", "%2e%2e/private.txt", survey.parent / "private.txt", "link.txt",
                 "mine.txt", ".crackbench-survey/state.json", "%00", "x" * 300, ""):  # fmt: skip
        assert ask(url, f"/survey/{name}").status == 404, name
    assert ask(url, "/survey/cracks.csv").body == (survey / "cracks.csv").read_bytes()
    assert ask(url, "/docs").status == ask(url, "/openapi.json").status == 404


def test_a_tile_at_full_size_has_the_photos_own_pixels(url, survey):
    (photo,) = crackbench.read_survey(survey).photos
    key = key_of(photo.id, photo.pixels)
    tile = Image.open(io.BytesIO(ask(url, f"/tiles/{key}/0/1/0").body))
    assert np.array_equal(tile, np.array(Image.open(survey.parent / "photos/wall.png"))[:, 512:])
    for wrong in (f"{key}/0/2/0", f"{key}/1/0/0", f"{key}/-999/0/0", f"{key}/0/-1/0", "wall/0/0/0"):
        assert ask(url, f"/tiles/{wrong}").status == 404


@pytest.mark.parametrize("level", range(5))
def test_a_geotiff_is_tiled_by_window(level, tmp_path, monkeypatch):
    for name, px in dict(TILE_PX=32, BLOCK_PX=64, MAX_OVERVIEW_PX=64).items():
        monkeypatch.setattr(tiles, name, px)
    grey = np.add.outer(np.arange(320) / 4, np.arange(512) / 3).astype(np.uint8)
    tags = [(33550, "d", 3, (0.001, 0.001, 0)), (33922, "d", 6, (0, 0, 0, 5, 5, 0))]
    tifffile.imwrite(tmp_path / "wall.tif", grey, extratags=tags)
    file, span = tiles.SharedPhoto(open_photo(tmp_path / "wall.tif")), 32 << level
    assert file.georeference
    boxes, read = [], file.read
    monkeypatch.setattr(file, "read", lambda box: boxes.append(box) or read(box))
    column, row = 511 // span, 319 // span
    tile = Image.open(io.BytesIO(tiles.Tiles(file).encoded(level, column, row)[0])).convert("L")
    expected = Image.fromarray(grey[row * span :, column * span :]).reduce(1 << level)
    assert np.array(tile, int) == pytest.approx(np.array(expected), abs=3)
    assert all(part.stop - part.start <= 64 for box in boxes for part in box)


def test_a_second_page_in_one_program_is_refused(url, survey):
    with pytest.raises(crackbench.CrackbenchError, match="open already"):
        crackbench.open_review(survey, browser=False)


def test_photos_need_a_folder_for_their_survey(survey):
    result = CliRunner().invoke(main, ["review", str(survey.parent / "photos")])
    assert result.exit_code == 1 and "is no survey" in result.output and "--out" in result.output


def test_without_the_extra_the_command_says_how_to_get_it(survey, monkeypatch):
    monkeypatch.setitem(sys.modules, "nicegui", None)
    result = CliRunner().invoke(main, ["review", str(survey)])
    assert result.exit_code == 1 and 'pip install ".[review]"' in result.output


def test_a_training_set_is_written_by_the_command_and_read_as_a_dataset(tmp_path):
    survey = wall_survey(tmp_path, ["pier/1", "deck/1", "unseen"])
    with surveying(Options(), SurveyFolder(survey)) as run:
        for job in (job for job in run.jobs if job.source.name != "unseen"):
            with run.surveyor.opened(job.source) as file:
                mark = OpenPhoto(run.surveyor, job, file, opened=None).reviewed_mark()
            run.log.append([Entry.of(job.identity, mark)])
    words = ["review", str(survey), "--training-set", str(tmp_path / "set")]
    result = CliRunner().invoke(main, words)
    assert result.exit_code == 0 and "crackbench run --from" in result.output
    assert sum(map(len, load_set(tmp_path / "set", None).splits.values())) == 2
    assert "is not empty" in CliRunner().invoke(main, words).output
