import subprocess
import sys

import numpy as np
import pytest
from crack_sets import SIZE, crack, photo, save, white, write_set
from scipy import ndimage
from scipy.special import expit

from crackbench.data import prediction_sets as module
from crackbench.data.load import load_set
from crackbench.data.prediction_sets import pair_predictions
from crackbench.errors import CrackbenchError
from crackbench.io.rasters import read_raster

FEW = range(4)


def thick(mask):
    return ndimage.binary_dilation(mask)


def soft(mask):
    return np.rint(ndimage.gaussian_filter(mask * 255.0, 1.5)).astype(np.uint8)


def inverted(mask):
    return white(~mask)


def write_folders(root, predict=white, label=white, suffix="png"):
    write_set(root, None, "a/{}." + suffix, FEW, predict)
    write_set(root, None, "b/{}.png", FEW, label)
    return root / "a", root / "b"


def assert_thicker(paired, numbers=FEW):
    """Check that each label is one of the cracks, beside its own prediction."""
    assert sorted(i.read_label().tobytes() for i in paired.items) == sorted(
        crack(number).tobytes() for number in numbers
    )
    for item in paired.items:
        assert item.read_prediction().dtype == bool
        assert np.array_equal(item.read_prediction(), thick(item.read_label()))


@pytest.mark.parametrize(
    ("predicted", "labelled"),
    [("{}.png", "{}.bmp"), ("{}_pred.png", "{}_mask.png"), ("x/{}.jpg.png", "{}_gt.npy")],
)
def test_two_folders_pair_by_stem(tmp_path, predicted, labelled):
    write_set(tmp_path / "a", None, predicted, FEW, thick)
    write_set(tmp_path / "b", None, labelled, FEW)
    paired = pair_predictions(tmp_path / "a", tmp_path / "b")
    assert_thicker(paired)
    assert [item.name for item in paired.items] == list("0123")


@pytest.mark.parametrize(
    ("predicted", "labelled"),
    [
        ("{}_pre.png", "{}_lab.png"),
        ("{}_pred_mask.png", "{}_mask.png"),
        ("{}_mask.png", "{}_gt.png"),
        ("predictions/{}.png", "labels/{}.png"),
    ],
)
def test_one_folder_of_pairs(tmp_path, predicted, labelled):
    write_set(tmp_path, "{}.jpg", predicted, FEW, thick)
    write_set(tmp_path, None, labelled, FEW)
    assert_thicker(pair_predictions(tmp_path, None))


def test_one_folder_of_plain_masks_is_not_guessed_at(tmp_path):
    with pytest.raises(CrackbenchError, match="both predictions and labels"):
        pair_predictions(write_folders(tmp_path)[0], None)


def test_two_files_need_not_share_a_name(tmp_path):
    files = save(tmp_path / "mine.png", thick(crack(0))), save(tmp_path / "truth.png", crack(0))
    assert_thicker(pair_predictions(*files), [0])


def test_subfolders_keep_equal_stems_apart(tmp_path):
    write_set(tmp_path / "a", None, "site{}/DJI_0001.png", FEW, thick)
    write_set(tmp_path / "b", None, "site{}/DJI_0001.png", FEW)
    assert_thicker(pair_predictions(tmp_path / "a", tmp_path / "b"))
    (tmp_path / "a/site2/DJI_0001.png").unlink()
    with pytest.raises(CrackbenchError, match="site2"):
        pair_predictions(tmp_path / "a", tmp_path / "b")


def test_a_whole_set_gives_the_split_that_a_run_uses(tmp_path):
    root = write_set(tmp_path / "walls", "train_img/{}.jpg", "train_lab/{}.png", range(4, 24))
    write_set(root, "test_img/{}.jpg", "test_lab/{}.png", FEW)
    write_set(root, None, "mine/{}.png", FEW, thick)
    for labels in (root, root / "test_lab"):
        paired = pair_predictions(root / "mine", labels)
        assert_thicker(paired)
        assert (paired.name, paired.split) == ("walls", "test")
    (root / "mine").rename(tmp_path / "mine")
    val = [int(sample.name) for sample in load_set(root).val]
    write_set(tmp_path, None, "other/{}.png", val, thick)
    for labels in (root, root / "test_lab"):
        assert_thicker(pair_predictions(tmp_path / "other", labels, split="val"), val)


def test_a_set_without_a_split_is_scored_whole_or_on_its_test_tenth(tmp_path):
    root = write_set(tmp_path / "walls")
    test = [int(sample.name) for sample in load_set(root).test]
    guesses = write_set(tmp_path / "mine", None, "{}.png", test, thick)
    assert_thicker(pair_predictions(guesses, root), test)
    write_set(guesses, None, "{}.png", encode=thick)
    assert_thicker(pair_predictions(guesses, root), range(10))
    (guesses / f"{(test[0] + 1) % 10}.png").unlink()
    with pytest.raises(CrackbenchError, match="no prediction for 1 of 10"):
        pair_predictions(guesses, root)


def test_a_label_without_a_prediction_is_never_left_out(tmp_path):
    guesses, labels = write_folders(tmp_path)
    save(labels / "kerb_edge.png", white(crack(9)))
    with pytest.raises(CrackbenchError, match=r"(?s)kerb_edge\.png.*inflate"):
        pair_predictions(guesses, labels)


def test_extra_files_among_predictions_are_passed_over_or_reported(tmp_path, caplog):
    guesses, labels = write_folders(tmp_path, thick)
    save(guesses / "1_overlay.png", photo(1))
    save(guesses / "9.png", crack(9))
    assert_thicker(pair_predictions(guesses, labels))
    assert "1 prediction with no label" in caplog.text
    save(guesses / "2.npy", crack(2))
    with pytest.raises(CrackbenchError, match=r"2\.npy, \S*2\.png"):
        pair_predictions(guesses, labels)


def test_a_prediction_of_another_size_is_named(tmp_path):
    guesses, labels = write_folders(tmp_path)
    save(guesses / "2.png", white(crack(2)).T)
    with pytest.raises(CrackbenchError, match=r"2\.png is 64×96 px.*transpose"):
        pair_predictions(guesses, labels)


@pytest.mark.parametrize("label", [white, inverted])
@pytest.mark.parametrize(
    ("encode", "suffix"),
    [
        (white, "npy"),
        (inverted, "png"),
        (lambda m: m * 1.0, "npy"),
        (lambda m: m + np.uint8(1), "png"),
    ],
)
def test_predictions_and_labels_may_differ_in_encoding(tmp_path, label, encode, suffix):
    assert_thicker(
        pair_predictions(*write_folders(tmp_path, lambda m: encode(thick(m)), label, suffix))
    )


@pytest.mark.parametrize(("encode", "suffix"), [(inverted, "npy"), (lambda m: np.uint8(~m), "png")])
def test_arrays_and_class_numbers_are_flipped_only_when_asked(tmp_path, encode, suffix):
    folders = write_folders(tmp_path, lambda m: encode(thick(m)), suffix=suffix)
    with pytest.raises(CrackbenchError, match="--prediction-kind"):
        pair_predictions(*folders)
    assert_thicker(pair_predictions(*folders, kind="black-on-white"))


def test_labels_that_are_mostly_but_not_plainly_white_are_asked_about(tmp_path):
    wide = np.arange(96) < np.full((64, 1), 70)
    folders = write_folders(tmp_path, label=lambda _: white(wide))
    with pytest.raises(CrackbenchError, match="--crack-value"):
        pair_predictions(*folders)
    assert np.array_equal(pair_predictions(*folders, crack_value=255).items[0].read_label(), wide)


@pytest.mark.parametrize(
    ("encode", "suffix"),
    [
        (soft, "png"),
        (lambda mask: 255 - soft(mask), "png"),
        (lambda mask: np.dstack([soft(mask)] * 3), "png"),
        (lambda mask: soft(mask) * np.uint16(257), "png"),
        (lambda mask: np.float32(soft(mask) / 255), "tif"),
        (lambda mask: soft(mask)[None] / 255, "npy"),
    ],
)
def test_grey_scores_are_kept(tmp_path, encode, suffix):
    for item in pair_predictions(*write_folders(tmp_path, encode, suffix=suffix)).items:
        for threshold in (0, 0.21, 0.5):
            expected = soft(item.read_label()) / 255 > threshold
            assert np.array_equal(item.read_prediction() > threshold, expected)


@pytest.mark.parametrize("label", [white, lambda mask: white(np.roll(mask, 20, axis=0))])
@pytest.mark.parametrize(
    ("low", "high"), [(135, 160), (160, 135), (230, 255), (255, 230), (100, 140)]
)
def test_grey_scores_in_a_narrow_range_are_the_same_as_in_numpy_files(tmp_path, label, low, high):
    def levels(mask):
        return np.rint(low + (high - low) * (soft(mask) / 255)).astype(np.uint8)

    pictures = pair_predictions(*write_folders(tmp_path / "png", levels, label))
    arrays = pair_predictions(
        *write_folders(tmp_path / "npy", lambda m: levels(m) / 255, label, "npy")
    )
    for number, (picture, array) in enumerate(zip(pictures.items, arrays.items, strict=True)):
        assert np.allclose(picture.read_prediction(), levels(crack(number)) / 255)
        assert np.allclose(array.read_prediction(), levels(crack(number)) / 255)


def test_logit_files_are_decided_together_or_by_the_user(tmp_path):
    folders = write_folders(tmp_path, lambda mask: np.where(mask, 0.45, -0.1), suffix="npy")
    told = pair_predictions(*folders, kind="logits")
    save(folders[0] / "3.npy", np.where(crack(3), 6.0, -6.0))
    for item in (told.items[0], *pair_predictions(*folders).items):
        assert np.array_equal(item.read_prediction() > 0.5, item.read_label())


def test_small_whole_numbers_in_numpy_files_are_not_taken_for_faint_greys(tmp_path):
    with pytest.raises(CrackbenchError, match="--prediction-kind"):
        pair_predictions(*write_folders(tmp_path, lambda m: 1 + soft(m) // 8, suffix="npy"))


def test_a_few_flat_scores_are_scores_and_class_numbers_are_not(tmp_path):
    def levels(low, high):
        return lambda mask: np.where(mask, high, low * (np.arange(96) < 5)).astype(np.uint8)

    item = pair_predictions(*write_folders(tmp_path, levels(102, 204))).items[0]
    assert np.allclose(np.unique(item.read_prediction()), [0, 0.4, 0.8])
    with pytest.raises(CrackbenchError, match="--crack-value"):
        pair_predictions(*write_folders(tmp_path, levels(1, 2)))
    folders = write_folders(tmp_path, levels(204, 255), levels(204, 255))
    item = pair_predictions(*folders, crack_value=255).items[0]
    assert np.array_equal(item.read_prediction(), crack(0))


@pytest.mark.parametrize("encode", [white, inverted])
def test_jpeg_predictions_are_scores_that_give_their_mask(tmp_path, encode):
    (item, *_) = pair_predictions(*write_folders(tmp_path, encode, encode, suffix="jpg")).items
    assert np.array_equal(item.read_prediction() > 0.5, item.read_label())
    (item, *_) = pair_predictions(*write_folders(tmp_path, soft, suffix="jpg")).items
    assert item.read_prediction().dtype == np.float32


def test_a_model_that_sees_crack_nearly_everywhere_is_not_turned_over(tmp_path):
    def flood(mask):
        return white(mask | (np.arange(96) > 10))

    folders = write_folders(tmp_path, flood)
    with pytest.raises(CrackbenchError, match=r"89% bright.*--prediction-kind"):
        pair_predictions(*folders)
    for kind, expected in (
        ("probabilities", flood(crack(0)) > 0),
        ("black-on-white", flood(crack(0)) == 0),
    ):
        assert np.array_equal(
            pair_predictions(*folders, kind=kind).items[0].read_prediction(), expected
        )


@pytest.mark.parametrize("suffix", ["png", "jpg"])
@pytest.mark.parametrize(
    "dark",
    [lambda m: m, lambda m: np.roll(m, 1, 0), lambda m: ~m & (np.arange(96) < 6)],
    ids=["the labels", "near them", "far from them"],
)
def test_black_on_white_is_read_alike_however_well_it_fits(tmp_path, caplog, dark, suffix):
    folders = write_folders(tmp_path, lambda mask: inverted(dark(mask)), suffix=suffix)
    item = pair_predictions(*folders).items[0]
    assert np.array_equal(item.read_prediction() > 0.5, dark(crack(0)))
    assert "black is read as the crack in 4 predictions" in caplog.text
    for kind, expected in (("probabilities", ~dark(crack(0))), ("black-on-white", dark(crack(0)))):
        item = pair_predictions(*folders, kind=kind).items[0]
        assert np.array_equal(item.read_prediction() > 0.5, expected)


def test_one_inverted_prediction_among_others_is_not_turned_over(tmp_path):
    def first_inverted(mask):
        return (inverted if np.array_equal(mask, crack(0)) else white)(mask)

    first, second, *_ = pair_predictions(*write_folders(tmp_path, first_inverted)).items
    assert np.array_equal(first.read_prediction(), ~first.read_label())
    assert np.array_equal(second.read_prediction(), second.read_label())


@pytest.mark.parametrize("label", [white, inverted])
def test_a_black_prediction_is_empty_whatever_the_labels(tmp_path, label):
    (item, *_) = pair_predictions(*write_folders(tmp_path, np.zeros_like, label)).items
    assert item.read_label().any()
    assert not item.read_prediction().any()


def test_a_white_prediction_is_all_crack_unless_white_is_the_labels_background(tmp_path, caplog):
    folders = write_folders(tmp_path, lambda mask: white(mask | True))
    assert pair_predictions(*folders).items[0].read_prediction().all()
    assert "nothing but crack in 4 predictions" in caplog.text
    write_folders(tmp_path, lambda mask: white(mask | True), inverted)
    with pytest.raises(CrackbenchError, match=r"all white.*--prediction-kind"):
        pair_predictions(*folders)
    assert not pair_predictions(*folders, kind="black-on-white").items[0].read_prediction().any()


@pytest.mark.parametrize("suffix", ["npy", "tif"])
def test_logits_that_are_all_positive_are_asked_about(tmp_path, suffix):
    folders = write_folders(tmp_path, lambda m: np.float32(0.2 + soft(m) / 40), suffix=suffix)
    with pytest.raises(CrackbenchError, match=r"from 0\.2 to.*--prediction-kind logits"):
        pair_predictions(*folders)
    item = pair_predictions(*folders, kind="logits").items[0]
    assert np.allclose(item.read_prediction(), expit(0.2 + soft(crack(0)) / 40))


@pytest.mark.parametrize("level", [0, 255])
def test_a_whole_set_with_no_crack_can_be_scored(tmp_path, level):
    folders = write_folders(tmp_path, white, lambda _: np.full(SIZE, level, np.uint8))
    for item in pair_predictions(*folders).items:
        assert not item.read_label().any()
        assert np.array_equal(item.read_prediction(), crack(int(item.name)))


@pytest.mark.parametrize(("room", "decodings"), [(2**20, 8), (0, 16)])
def test_files_are_decoded_once_while_there_is_room(tmp_path, monkeypatch, room, decodings):
    decoded = []
    monkeypatch.setattr(module, "KEPT_BYTES", room)
    for reader in ("crackbench.discovery.label_files", "crackbench.io.masks"):
        monkeypatch.setattr(f"{reader}.read_raster", lambda p: decoded.append(p) or read_raster(p))
    for item in pair_predictions(*write_folders(tmp_path)).items:
        assert np.array_equal(item.read_label(), item.read_prediction())
    assert len(decoded) == decodings


def test_pairing_imports_nothing_heavy(tmp_path):
    script = (
        "import sys; from crackbench.data.prediction_sets import pair_predictions as pair;"
        "pair(*sys.argv[1:]); print(*sys.modules)"
    )
    modules = subprocess.check_output([sys.executable, "-c", script, *write_folders(tmp_path)])
    assert not set(modules.decode().split()) & {"scipy", "cv2", "numba", "yaml", "pycocotools"}


def test_public_grey_predictions_give_their_published_f1(real_data):
    both = either = 0
    for item in pair_predictions(real_data("tut-predictions"), None).items:
        prediction, label = item.read_prediction() > 0, item.read_label()
        both += np.count_nonzero(prediction & label)
        either += np.count_nonzero(prediction) + np.count_nonzero(label)
    assert 2 * both / either == pytest.approx(0.8390, abs=5e-5)


def test_labels_inside_the_predictions_folder_are_not_predictions(tmp_path):
    write_set(tmp_path, None, "unet/{}.png", FEW, thick)
    write_set(tmp_path, None, "masks/{}.png", FEW)
    assert_thicker(pair_predictions(tmp_path, tmp_path / "masks"))


@pytest.mark.parametrize("copy", ["{}_gt.png", "gt/{}.png", "{}_overlay.png"])
def test_a_copy_of_the_label_does_not_stand_in_for_a_missing_prediction(tmp_path, copy):
    predictions, labels = write_folders(tmp_path, thick)
    write_set(predictions, None, copy, FEW)
    assert_thicker(pair_predictions(predictions, labels))
    (predictions / "2.png").unlink()
    with pytest.raises(CrackbenchError, match="no prediction for 1 of 4"):
        pair_predictions(predictions, labels)


@pytest.mark.parametrize("least", [-1, 0])
def test_resized_probabilities_are_not_logits_or_grey_levels(tmp_path, least):
    def resized(mask):
        return ndimage.shift(mask.astype(np.float32), 0.2).clip(least)

    assert resized(crack(0)).max() > 1.05
    for item in pair_predictions(*write_folders(tmp_path, resized, suffix="npy")).items:
        assert np.array_equal(item.read_prediction() > 0.5, item.read_label())


def test_photos_are_not_scored_as_predictions(tmp_path, caplog):
    def tinted(mask):
        return (photo(0, mask)[..., :1] * [1, 0.9, 0.7]).astype(np.uint8) // 4 * 2 + 60

    with pytest.raises(CrackbenchError, match="photos"):
        pair_predictions(*write_folders(tmp_path, tinted, suffix="jpg"))
    pair_predictions(*write_folders(tmp_path, lambda m: photo(0, m)[..., 0], suffix="jpg"))
    assert "Are they photos?" in caplog.text


def test_scores_with_an_uneven_background_are_not_taken_for_photos(tmp_path, caplog):
    def scores(mask):
        return np.maximum(soft(mask), photo(0)[..., 0] - 120)

    pair_predictions(*write_folders(tmp_path, scores))
    assert "Are they photos?" not in caplog.text


def test_scores_on_another_scale_get_a_warning(tmp_path, caplog):
    pair_predictions(*write_folders(tmp_path, soft))
    assert "highest score" not in caplog.text
    pair_predictions(*write_folders(tmp_path, lambda mask: soft(mask) // 8))
    assert "highest score is only 0.1" in caplog.text
