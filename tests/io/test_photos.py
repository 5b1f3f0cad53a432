import struct
import subprocess
import sys
import zlib
from pathlib import Path

import cv2
import numpy as np
import pytest
import tifffile
from crack_sets import by_mask, crack, photo, save, white, write_set
from PIL import Image

from crackbench.data.load import load_set
from crackbench.errors import CrackbenchError
from crackbench.io.photos import find_photos, read_photo
from crackbench.io.rasters import read_raster

RGB = Image.fromarray(photo(0))
GREY = np.array(RGB.convert("L"))


def turned(path, pixels):
    """Store pixels as a phone held upright does."""
    exif = Image.Exif()
    exif[274] = 6
    return save(path, np.rot90(pixels), exif=exif)


@pytest.mark.parametrize(
    ("name", "picture"),
    [
        *((f"a.{end}", RGB) for end in ("png", "JPG", "jpeg", "jpg.jpg", "tif", "bmp", "webp")),
        ("cmyk.jpg", RGB.convert("CMYK")),
        ("cmyk.tiff", RGB.convert("CMYK")),
        ("rgba.png", RGB.convert("RGBA")),
        ("palette.png", RGB.quantize()),
    ],
)
def test_colour_photos_in_any_format(tmp_path, name, picture):
    pixels = read_photo(save(tmp_path / name, picture))
    assert pixels.dtype == np.uint8
    assert np.abs(pixels.astype(int) - photo(0)).mean() < 8


@pytest.mark.parametrize("name", ["a.png", "a.tif"])
@pytest.mark.parametrize("scale", [np.uint8(1), np.uint16(16), np.uint16(257)])
def test_grey_photos_of_any_depth(tmp_path, name, scale):
    pixels = read_photo(save(tmp_path / name, GREY * scale))
    assert np.abs(pixels.astype(int) - GREY[..., None]).max() <= 1


@pytest.mark.parametrize("name", ["a.png", "a.tif"])
@pytest.mark.parametrize("scale", [1, 16, 257])
def test_colour_photos_of_any_depth(tmp_path, name, scale):
    cv2.imwrite(str(tmp_path / name), photo(0)[..., ::-1] * np.uint16(scale))
    assert np.abs(read_photo(tmp_path / name).astype(int) - photo(0)).max() <= 1


@pytest.mark.parametrize("channels", [1, 3])
def test_deep_photos_share_one_scale(tmp_path, channels):
    def write(number, scale, brightest):
        pixels = photo(number)[..., :channels] * np.uint16(scale)
        pixels[0, 0] = brightest
        cv2.imwrite(str(save(tmp_path / f"images/{number}.png", GREY)), pixels[..., ::-1])

    def brightness():
        samples = sorted(load_set(tmp_path).samples, key=lambda sample: sample.name)
        return [s.read_photo()[..., 0].mean() / photo(int(s.name))[..., 0].mean() for s in samples]

    write_set(tmp_path, None, numbers=range(3))
    for number, brightest in enumerate((4095, 4096, 65535)):
        write(number, 16, brightest)
    assert brightness() == pytest.approx([1, 1, 1], abs=0.01)
    write(0, 257, 65535)
    write(1, 257, 4095)
    assert brightness() == pytest.approx([1, 1, 1 / 16], abs=0.01)


@pytest.mark.parametrize("white", [np.uint8(255), np.uint16(65535)])
def test_a_tiff_whose_zero_is_white_is_no_negative(tmp_path, white):
    tifffile.imwrite(tmp_path / "a.tif", white - GREY * (white // 255), photometric="miniswhite")
    assert np.abs(read_photo(tmp_path / "a.tif").astype(int) - GREY[..., None]).max() <= 1


@pytest.mark.parametrize("turn", range(1, 9))
def test_a_deep_colour_tiff_is_turned_as_a_shallow_one_is(tmp_path, turn):
    for name, pixels in {"8.tif": photo(0)[:40], "16.tif": photo(0)[:40] * np.uint16(257)}.items():
        tifffile.imwrite(tmp_path / name, pixels, extratags=[(274, "H", 1, turn)])
    assert np.array_equal(read_photo(tmp_path / "16.tif"), read_photo(tmp_path / "8.tif"))


def test_a_drones_mpo_gives_its_first_picture(tmp_path):
    preview = Image.new("RGB", (16, 16))
    save(tmp_path / "DJI.JPG", RGB, format="MPO", save_all=True, append_images=[preview])
    assert np.abs(read_photo(tmp_path / "DJI.JPG").astype(int) - photo(0)).mean() < 8


def test_a_heic_without_its_decoder_names_the_extra(monkeypatch):
    monkeypatch.setattr("crackbench.io.photos.find_spec", lambda name: None)
    with pytest.raises(CrackbenchError, match=r"(?s)turned.heic is a HEIC photo.*\[heic\]"):
        read_photo(Path(__file__).with_name("turned.heic"))


def test_a_phones_heic_is_turned_once():
    # Stored 96 wide and 64 high with a red top left corner, to be turned clockwise.
    pixels = read_photo(Path(__file__).with_name("turned.heic"))
    assert pixels.shape == (96, 64, 3)
    assert np.allclose(pixels[5, -5], (200, 30, 30), atol=10)


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp"])
def test_a_photo_turned_by_exif_is_read_upright(tmp_path, suffix):
    write_set(tmp_path, numbers=range(1, 10))
    turned(tmp_path / f"images/0.{suffix}", photo(0))
    save(tmp_path / "masks/0.png", white(crack(0)))
    assert by_mask(tmp_path)[0].size == crack(0).shape


@pytest.mark.parametrize("mode", ["L", "P", "I;16", "RGBA", "CMYK"])
def test_an_uncompressed_tiff_is_turned_in_any_mode(tmp_path, mode):
    stored = Image.fromarray(np.rot90(white(crack(0)))).convert(mode)
    path = save(tmp_path / "a.tif", stored, tiffinfo={274: 6})
    assert np.array_equal(read_photo(path)[..., 0] > 0, crack(0))
    assert np.array_equal(read_raster(path).levels > 0, crack(0))


def test_a_photo_is_turned_though_another_tag_is_of_the_wrong_type(tmp_path):
    tags = struct.pack("<HHII", 274, 3, 1, 6) + struct.pack("<HHI4s", 282, 2, 3, b"72")
    exif = b"Exif\0\0II*\0" + struct.pack("<IH", 8, 2) + tags + bytes(4)
    assert read_photo(save(tmp_path / "a.jpg", RGB, exif=exif)).shape == (96, 64, 3)


def test_a_photo_in_lab_colours_passes_the_check(tmp_path):
    save(write_set(tmp_path, numbers=range(1, 10)) / "images/0.tif", RGB.convert("LAB"))
    save(tmp_path / "masks/0.png", white(crack(0)))
    by_mask(tmp_path)


@pytest.mark.parametrize("suffix", ["png", "tif"])
@pytest.mark.parametrize("value", [1, 255, 65535])
def test_a_mask_in_16_bit_colour_keeps_its_low_values(tmp_path, suffix, value):
    path = tmp_path / f"a.{suffix}"
    cv2.imwrite(str(path), np.dstack([crack(0) * np.uint16(value)] * 3))
    assert np.array_equal(read_raster(path).levels, crack(0) * min(value, 255))


def test_a_mask_of_another_size_is_named_and_a_transpose_is_recognised(tmp_path):
    save(write_set(tmp_path) / "masks/2.png", white(crack(2)).T)
    save(tmp_path / "masks/5.png", white(crack(5))[::2, ::2])
    with pytest.raises(CrackbenchError) as error:
        load_set(tmp_path)
    first, second = str(error.value).splitlines()
    assert all(part in first for part in ("2.png is 64×96", "2.jpg is 96×64", "transpose"))
    assert "5.png is 48×32" in second
    assert "transpose" not in second


def test_mixed_sizes_and_hairlines_are_kept_as_they_are(tmp_path):
    masks = [crack(n, size, 1) for n, size in enumerate([(17, 33), (301, 97), (97, 301), (64, 64)])]
    for number, mask in enumerate(masks):
        save(tmp_path / f"images/{number}.jpg", photo(number, mask))
        save(tmp_path / f"masks/{number}.png", white(mask))
    for sample in load_set(tmp_path).samples:
        assert np.array_equal(sample.read_mask(), masks[int(sample.name)])
        assert sample.read_photo().shape[:2] == sample.size == masks[int(sample.name)].shape


def test_every_damaged_file_is_named_at_once(tmp_path):
    write_set(tmp_path)
    for name, kept in (("images/0.jpg", 0.7), ("masks/4.png", 0.6), ("images/7.jpg", 0)):
        whole = (tmp_path / name).read_bytes()
        (tmp_path / name).write_bytes(whole[: int(kept * len(whole))])
    with pytest.raises(CrackbenchError, match=r"(?s)0\.jpg cannot.*4\.png cannot.*7\.jpg cannot"):
        load_set(tmp_path)


@pytest.mark.parametrize("side", [23_000, 60_000])
def test_over_500_megapixels_is_refused_from_the_header(tmp_path, side):
    png = save(tmp_path / "huge.png", GREY).read_bytes()
    header = b"IHDR" + struct.pack(">II", side, side) + png[24:29]
    checksum = struct.pack(">I", zlib.crc32(header))
    (tmp_path / "huge.png").write_bytes(png[:12] + header + checksum + png[33:])
    with pytest.raises(CrackbenchError, match=r"huge\.png has over 500 megapixels"):
        read_photo(tmp_path / "huge.png")


def test_reading_leaves_pillow_as_it_was():
    script = """
import sys, warnings
import numpy
from PIL import Image
Image.init()
Image.MAX_IMAGE_PIXELS = 100
before = dict(Image.OPEN), list(warnings.filters)
from crackbench.io.photos import read_photo
assert read_photo(sys.argv[1]).shape == (96, 64, 3)
assert (Image.MAX_IMAGE_PIXELS, Image.OPEN, warnings.filters) == (100, *before)
"""
    subprocess.run(
        [sys.executable, "-c", script, Path(__file__).with_name("turned.heic")], check=True
    )


def test_photos_are_known_by_their_relative_path(tmp_path):
    for name in ("a/DJI_0001.JPG", "b/DJI_0001.JPG", "b/x.jpg", "b/X.png", "__MACOSX/y.jpg"):
        save(tmp_path / name, RGB)
    for name in ("a/._DJI_0001.JPG", "a/Thumbs.db", ".DS_Store"):
        save(tmp_path / name, "clutter")
    names = {"a/DJI_0001", "b/DJI_0001", "b/x.jpg", "b/X.png"}
    assert set(find_photos([tmp_path])) == names
    assert set(find_photos([tmp_path / "a", tmp_path / "b", tmp_path / "a/../b"])) == names
    assert set(find_photos([tmp_path / "a/DJI_0001.JPG"])) == {"DJI_0001"}


def test_no_photos_and_a_wrong_path_are_explained(tmp_path):
    save(tmp_path / "photos/notes.txt", "none yet")
    with pytest.raises(CrackbenchError, match=r"no photos: found notes\.txt"):
        find_photos([tmp_path / "photos"])
    with pytest.raises(CrackbenchError, match="Did you mean photos"):
        find_photos([tmp_path / "fotos"])
