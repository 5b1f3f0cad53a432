import hashlib
import io
import json
import re
import threading
import zipfile
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image
from scipy.io import savemat

from crackbench import data_fetch as fetch
from crackbench.cli import main
from crackbench.data.load import load_data
from crackbench.data.public_sets import PUBLIC_SETS
from crackbench.errors import CrackbenchError
from crackbench.generator import generate_photo
from crackbench.plugins.registry import registry

PUBLISHED = dict(PUBLIC_SETS)


@pytest.fixture(autouse=True)
def server(monkeypatch, tmp_path):
    """Serve on loopback, and point every set there, so that no test can reach its authors."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            http.requests.append(self.path)
            self.send_response(404 if http.body is None else 200)
            self.send_header("Content-Length", len(http.body or b"") + http.missing_bytes)
            self.end_headers()
            self.wfile.write(http.body or b"")

        def log_message(self, *arguments):
            pass

    http = HTTPServer(("127.0.0.1", 0), Handler)
    http.body, http.missing_bytes, http.requests = None, 0, []
    http.url = f"http://127.0.0.1:{http.server_port}"
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.chdir(tmp_path)
    for name, public in PUBLISHED.items():
        monkeypatch.setitem(
            registry().datasets, name, replace(public, url=f"{http.url}/{name}.zip")
        )
    threading.Thread(target=http.serve_forever, args=[0.01]).start()
    yield http
    http.shutdown()
    http.server_close()


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def encoded(pixels, form):
    buffer = io.BytesIO()
    Image.fromarray(pixels).save(buffer, form)
    return buffer.getvalue()


def scenes(count):
    return [generate_photo(np.random.default_rng(seed), 64, width_px=3) for seed in range(count)]


def split_folders(top, splits, planking=False):
    files = {}
    for number, scene in enumerate(scenes(4 * len(splits))):
        label = scene.mask * np.uint8(255)
        if planking:
            label[:12] = np.maximum(label[:12], 204)
        split = splits[number // 4]
        files[f"{top}{split}_img/{number}.jpg"] = encoded(scene.photo, "JPEG")
        files[f"{top}{split}_lab/{number}.png"] = encoded(label, "PNG")
    return files


def uav75():
    return split_folders("uav75-eb552d0/", ["train", "val", "test"], planking=True)


def test_every_set_is_pinned_to_a_commit():
    assert {"uav75", "deepcrack", "crackforest"} <= set(PUBLISHED)
    assert all(re.match(r"https://.*/[0-9a-f]{40}\b", public.url) for public in PUBLISHED.values())


def test_the_command_shows_credit_and_terms_and_the_options_that_load_the_set(server, tmp_path):
    server.body = zipped(uav75() | {"uav75-eb552d0/LICENSE": "the authors' licence"})
    result = CliRunner().invoke(main, ["data", "fetch", "UAV75"])
    assert "Benz" in result.stderr and "GPL-3.0" in result.stderr
    assert "--data uav75 --crack-value 255" in result.stdout
    assert "GPL-3.0" in (tmp_path / "uav75" / "CREDIT.md").read_text()
    assert (tmp_path / "uav75" / "LICENSE").exists()
    [dataset] = load_data([tmp_path / "uav75"], crack_value="255").sets
    assert [len(samples) for samples in dataset.splits.values()] == [4, 4, 4]


def test_a_mirror_and_a_folder_can_be_named(server):
    server.body = zipped(uav75())
    arguments = [
        "data",
        "fetch",
        "uav75",
        "--out",
        "a/b",
        "--json",
        "--url",
        f"{server.url}/mirror",
    ]
    assert json.loads(CliRunner().invoke(main, arguments).stdout)["pairs"] == 12
    assert server.requests == ["/mirror"]


def test_deepcrack_is_kept_only_if_its_checksum_holds(server, tmp_path):
    server.body = zipped(split_folders("", ["train", "test"]))
    with pytest.raises(CrackbenchError, match=r"did not give the published zip.*SHA256"):
        fetch("deepcrack")
    assert not list(tmp_path.iterdir())
    checksum = hashlib.sha256(server.body).hexdigest()
    registry().datasets["deepcrack"] = replace(registry().datasets["deepcrack"], sha256=checksum)
    assert len(load_data([fetch("deepcrack").folder]).sets[0].test) == 4


def test_crackforest_loads_without_its_unlabelled_photos(server):
    files, made = {"CrackForest-dataset-ed57c2d/image/Thumbs.db": b"x"}, scenes(13)
    for number, scene in enumerate(made):
        files[f"CrackForest-dataset-ed57c2d/image/{number:03}.jpg"] = encoded(scene.photo, "JPEG")
        regions, buffer = scene.mask + np.uint8(1), io.BytesIO()
        if number == 3:
            regions[~scene.mask & (np.arange(64) < 9)] = 3
        savemat(buffer, {"groundTruth": {"Segmentation": regions, "Boundaries": scene.mask}})
        if number < 10:
            files[f"CrackForest-dataset-ed57c2d/groundTruth/{number:03}.mat"] = buffer.getvalue()
            files[f"CrackForest-dataset-ed57c2d/seg/{number:03}.seg"] = "format ascii cr"
    server.body = zipped(files)
    fetched = fetch("crackforest")
    samples = load_data([fetched.folder]).sets[0].samples
    assert fetched.pairs == len(samples) == 10
    assert all(np.array_equal(s.read_mask(), made[int(s.name)].mask) for s in samples)


def test_one_of_several_sets_in_a_repository_is_taken(server):
    files = {"top/README.md": "about"}
    for folder, names in {"validation": "ab", "source_synthetic": "cde"}.items():
        for name in names:
            files[f"top/project/{folder}/img/{name}.jpg"] = "photo"
            files[f"top/project/{folder}/ann/{name}.jpg.json"] = "{}"
    server.body = zipped(files)
    folder = fetch("plaster").folder
    kept = {path.relative_to(folder).as_posix() for path in folder.rglob("*.*")}
    pairs = {"img/a.jpg", "img/b.jpg", "ann/a.jpg.json", "ann/b.jpg.json"}
    assert kept == pairs | {"README.md", "CREDIT.md"}


def test_photos_without_cracks_come_without_their_other_labels(server):
    names = ("a.jpg", "_annotations.coco.json")
    server.body = zipped({f"top/{s}/{n}": "x" for s in ("train", "valid", "test") for n in names})
    fetched = fetch("facades")
    assert (fetched.pairs, fetched.options) == (3, "--negatives facades/train")
    assert not list(fetched.folder.rglob("*.json"))


def test_an_archive_cannot_write_outside_its_folder(server, tmp_path):
    link = zipfile.ZipInfo("uav75-eb552d0/train_lab/link")
    link.external_attr = 0o120777 << 16
    escapes = {"../" * depth + f"escaped{depth}": "x" for depth in range(1, 6)}
    inner = {"uav75-eb552d0/train_lab/inner.zip": zipped(escapes)}
    absolute = {str(tmp_path / "escaped"): "x", link: str(tmp_path)}
    server.body = zipped(uav75() | escapes | inner | absolute)
    folder = fetch("uav75", out=tmp_path / "a" / "b" / "c" / "set").folder
    assert not list(tmp_path.rglob("escaped*"))
    assert not any(path.is_symlink() for path in folder.rglob("*"))


@pytest.mark.parametrize(
    ("body", "missing_bytes", "message"),
    [
        (None, 0, "could not be downloaded.*404"),
        (b"PK", 100, "could not be downloaded"),
        (b"<html>Sign in to this network</html>", 0, "did not give the published zip"),
        (zipped({"other/a.txt": "x"}), 0, "lacks the folders train_img"),
    ],
    ids=["missing", "cut-off", "web-page", "another-zip"],
)
def test_a_failed_download_leaves_nothing(server, tmp_path, body, missing_bytes, message):
    server.body, server.missing_bytes = body, missing_bytes
    with pytest.raises(CrackbenchError, match=message):
        fetch("uav75")
    assert not list(tmp_path.iterdir())


def test_a_wrong_name_or_a_folder_in_use_is_refused_before_downloading(server, tmp_path):
    (tmp_path / "uav75" / "mine").mkdir(parents=True)
    with pytest.raises(CrackbenchError, match="Did you mean deepcrack"):
        fetch("deep-crack")
    with pytest.raises(CrackbenchError, match="is not empty"):
        fetch("uav75")
    assert not server.requests
