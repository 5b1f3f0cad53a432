import functools
import threading
import zipfile
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
from PIL import Image

import crackbench


def test_the_weights_are_found_by_name_and_find_a_dark_line():
    photo = np.random.default_rng(0).normal(160, 6, (96, 96, 1)).repeat(3, 2).astype(np.uint8)
    photo[46:50] = 30
    mask = crackbench.load_model("pocket.generated").predict(photo)
    assert mask[46:50].mean() > 0.8 and not mask[:40].any()


def test_the_zoo_lists_them_with_their_package_and_terms():
    (listed,) = [each for each in crackbench.zoo()["weights"] if each["name"] == "pocket.generated"]
    assert (listed["package"], listed["terms"]) == ("crackbench-pocket", "Apache-2.0")


def test_the_dataset_is_fetched_by_name(tmp_path, monkeypatch):
    Image.new("RGB", (64, 64)).save(photo := tmp_path / "street.jpg")
    with zipfile.ZipFile(tmp_path / "mirror.zip", "w") as archive:
        archive.write(photo, "repository/valid/street.jpg")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    handler = functools.partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/mirror.zip"
        fetched = crackbench.data_fetch("streets", out=tmp_path / "streets", url=url)
    assert fetched.pairs == 1 and "CC BY 4.0" in (fetched.folder / "CREDIT.md").read_text()


def test_the_weights_are_fine_tuned_by_name(tmp_path):
    walls = crackbench.data_generate(tmp_path / "walls", count=10, size=64).folder
    small = {"crop_size": 64, "batch_size": 2}
    options = dict(data=walls, steps=1, overrides=small, runs=tmp_path / "runs", test=False)
    (run,) = crackbench.run(start_from="pocket.generated", **options).runs
    assert run.name == "pocket-tuned" and run.read_curves().val[0]["value"] < 70
