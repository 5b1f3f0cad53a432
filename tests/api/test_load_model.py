"""A photo in memory gives what the same photo gives in a file."""

import cv2
import numpy as np
import pytest
from onnx_graphs import write_onnx
from PIL import Image

import crackbench
from crackbench import CrackbenchError
from crackbench.generator import generate_photo

PHOTO = np.random.default_rng(0).integers(0, 256, (70, 90, 3), dtype=np.uint8)
RED = PHOTO[..., 0]
DARK = RED <= 100
TWELVE_BITS = np.rint(PHOTO * (4095 / 255)).astype(np.uint16)


@pytest.fixture(scope="module")
def dark_red(tmp_path_factory):
    """A network from another program, for which a red of 100 or less is crack."""
    file = write_onnx(tmp_path_factory.mktemp("onnx") / "net.onnx", cut=100.5)
    return crackbench.load_model(file, normalise="none")


def test_a_shipped_model_predicts_as_the_command_does(tmp_path):
    photo = generate_photo(np.random.default_rng(3), width_px=5).photo
    Image.fromarray(photo).save(file := tmp_path / "wall.png")
    model = crackbench.load_model("hairline", runs=tmp_path)
    for scores in (False, True):
        out = tmp_path / str(scores)
        written = crackbench.predict(file, out, model="hairline", runs=tmp_path, scores=scores)
        predicted = model.predict(photo, scores=scores)
        assert predicted.dtype == (np.float32 if scores else bool) and 0 < predicted.mean() < 0.5
        assert np.array_equal(np.rint(255 * predicted), Image.open(written.masks["wall"]))


@pytest.mark.parametrize(
    "photo",
    [
        PHOTO,
        PHOTO.tolist(),
        np.asfortranarray(PHOTO),
        PHOTO[..., ::-1].copy()[..., ::-1],
        RED,
        RED[..., None],
        np.dstack([PHOTO, RED | 128]),
        PHOTO.astype(np.uint16) * 257,
        (PHOTO.astype(np.uint16) * 257).astype(">u2"),
        TWELVE_BITS,
        PHOTO / 255,
        (PHOTO / 255).astype(np.float16),
        PHOTO.astype(np.float32),
        np.dstack([PHOTO / 255, np.full(RED.shape, 255)]),
        Image.fromarray(PHOTO),
        Image.fromarray(PHOTO).convert("CMYK"),
        Image.fromarray(RED).convert("P"),
        Image.fromarray(RED).convert("LA"),
        Image.fromarray(RED.astype(np.uint16) * 257),
        Image.fromarray((RED / 255).astype(np.float32)),
    ],
    ids=lambda photo: type(photo).__name__,
)
def test_the_type_of_a_photo_changes_nothing(photo, dark_red):
    before = np.array(photo)
    assert np.array_equal(dark_red.predict(photo), DARK)
    assert np.array_equal(photo, before)


def test_an_opened_file_is_read_as_the_file_is(dark_red, tmp_path):
    exif = Image.Exif()
    exif[274] = 6  # to be rotated clockwise
    Image.fromarray(np.rot90(PHOTO)).save(tmp_path / "rotated.png", exif=exif)
    cv2.imwrite(str(tmp_path / "deep.png"), TWELVE_BITS[..., ::-1])
    for file in tmp_path.iterdir():
        with Image.open(file) as image:
            size = image.size
            for given in (image, image, file, str(file)):
                assert np.array_equal(dark_red.predict(given), DARK)
            assert image.size == size


@pytest.mark.parametrize("make", [np.asarray, Image.fromarray, lambda rgba: rgba / 255])
def test_transparent_pixels_are_never_crack(make, dark_red):
    alpha = np.full_like(RED, 255)
    alpha[:, :30] = 0
    assert np.array_equal(dark_red.predict(make(np.dstack([PHOTO, alpha]))), DARK & (alpha > 0))


def test_a_photo_of_several_windows_is_put_together(dark_red, monkeypatch):
    monkeypatch.setattr("crackbench.io.windows.MOST_WHOLE_PIXELS", 1)
    monkeypatch.setattr("crackbench.io.windows.CORE_PX", 256)
    assert np.array_equal(dark_red.predict(np.tile(PHOTO, (5, 6, 1))), np.tile(DARK, (5, 6)))


def test_white_sets_the_scale_of_a_dim_photo(dark_red):
    assert dark_red.predict(TWELVE_BITS, white=65535).all()


@pytest.mark.parametrize(
    ("photo", "fix"),
    [
        (PHOTO.transpose(2, 0, 1), "Move the channels last"),
        (PHOTO[None], r"\(1, 70, 90, 3\). Give one photo"),
        (PHOTO[:0], "shape"),
        ([PHOTO, PHOTO[1:]], "not an array"),
        (DARK, "array of bool"),
        (None, "NoneType"),
        (np.where(DARK, np.nan, RED), "NaN"),
        ((PHOTO - 120.0) / 58, "without normalising"),
        (PHOTO / 127.5 - 1, "without normalising"),
        (PHOTO - 120.0, "without normalising"),
        (PHOTO / 128 + 0.3, "without normalising"),
        ("no-such.jpg", "no-such.jpg cannot be read"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_what_is_not_a_photo_is_refused_with_the_fix(photo, fix, dark_red):
    with pytest.raises(CrackbenchError, match=fix):
        dark_red.predict(photo)


def test_an_unknown_model_and_an_unexplained_network_are_refused(tmp_path):
    with pytest.raises(
        CrackbenchError, match=r"hairline, hairline_base\.open, hairline_tiny\.open"
    ):
        crackbench.load_model("hairlin", runs=tmp_path)
    with pytest.raises(CrackbenchError, match="normalise"):
        crackbench.load_model(write_onnx(tmp_path / "net.onnx"))
