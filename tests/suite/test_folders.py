"""Getting the suite's sets, and checking their content."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageOps
from small_suite import IMAGES, Authors

from crackbench import CrackbenchError, benchmark_photos
from crackbench.data import download


@pytest.fixture
def authors(data, tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with Authors(data, tmp_path / "DeepCrack.zip") as server:
        yield server
        server.shutdown()


def test_only_the_files_of_the_chosen_sets_are_downloaded_and_only_once(authors, data, caplog):
    caplog.set_level("INFO")
    for out in ("first", "second"):
        benchmark_photos(out, sets=["crackmap", "facades"], url=authors.url)
        assert len(authors.requests) == 3 * IMAGES
    assert "Terms: CC BY 4.0" in caplog.text
    original = (data / "crackmap/images/a x.png").read_bytes()
    assert Path("second/crackmap/a x.png").read_bytes() == original


@pytest.mark.parametrize("name", ["deepcrack", "crackmap"])
def test_a_download_that_was_cut_off_goes_on_where_it_stopped(authors, name, monkeypatch):
    monkeypatch.setattr(download, "CHUNK_BYTES", 100)
    authors.cut = 1000
    with pytest.raises(CrackbenchError, match="same command continues"):
        benchmark_photos("photos", sets=name, url=authors.url)
    authors.cut = None
    benchmark_photos("photos", sets=name, url=authors.url)
    assert 1000 in [start for _, start in authors.requests]
    assert len(list(Path("photos", name).iterdir())) == IMAGES
    assert not list(Path("cache").rglob("*.zip")) and not list(Path("cache").rglob("train_*"))


def test_a_copy_whose_images_were_transposed_and_saved_again_is_the_same_set(data):
    for path in data.glob("deepcrack/*/[ab] x.png"):
        turned = Image.open(path).transpose(Image.Transpose.TRANSPOSE)
        turned.save(path, "JPEG" if path.parent.name == "test_img" else "PNG", quality=90)
    assert len(list(benchmark_photos("photos", data=data).glob("*/*"))) == 3 * IMAGES


def one_pixel(path):
    mask = np.array(Image.open(path))
    mask[0, 0] ^= 255
    Image.fromarray(mask).save(path)


@pytest.mark.parametrize(
    ("file", "change", "message"),
    [
        ("masks/c x.png", one_pixel, "differs from the published"),
        ("images/c x.png", lambda p: shutil.copy(p.with_name("d x.png"), p), "differs"),
        ("images/c x.png", lambda p: Image.open(p).point(lambda v: v - 9).save(p), "differs"),
        ("images/c x.png", lambda p: ImageOps.scale(Image.open(p), 2).save(p), "differs"),
        ("masks/c x.png", Path.unlink, "lacks 1 file"),
    ],
)
def test_a_changed_or_missing_image_is_refused_by_name(data, file, change, message):
    change(data / "crackmap" / file)
    with pytest.raises(CrackbenchError, match=f"{message}.*c x.png"):
        benchmark_photos("photos", data=data)
    assert not Path("photos").exists()
