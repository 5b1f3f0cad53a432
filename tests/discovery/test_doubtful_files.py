"""Files that could be misread without a sign: each gives the right result or a refusal."""

import json

import numpy as np
import pytest
from crack_sets import by_mask, crack, photo, save, splits_of, white, write_set
from PIL import Image
from scipy import ndimage
from scipy.special import expit

import crackbench
from crackbench.data.load import load_set
from crackbench.errors import CrackbenchError

FEW = range(4)


def dice(predictions, labels, **options):
    return crackbench.score(predictions, labels, metrics="dice", **options).metrics["dice"]


def folders(root, name="{}.png", encode=white):
    write_set(root, None, f"p/{name}", FEW, encode)
    write_set(root, None, "l/{}.png", FEW)
    return root / "p", root / "l"


def chances(mask):
    return 0.01 + 0.98 * ndimage.gaussian_filter(mask.astype(float), 0.7)


@pytest.mark.parametrize("other", ["alligator", "carck"])
def test_a_class_that_may_be_a_crack_is_asked_about(tmp_path, other):
    write_set(tmp_path, "{}.jpg", None, FEW)
    for number in FEW:
        box = {"points": [[10, 10], [19, 14]], "shape_type": "rectangle"}
        shapes = [box | {"label": other if number == 2 else "crack"}]
        save(tmp_path / f"{number}.json", json.dumps({"shapes": shapes}))
    with pytest.raises(CrackbenchError, match=rf"(?s)2\.json.*{other}.*--crack-value"):
        load_set(tmp_path)
    for value, area in ((f"crack+{other}", 200), ("crack", 150)):
        assert sum(s.crack_pixels for s in load_set(tmp_path, value).samples) == area


def test_a_listed_mask_class_that_may_be_a_crack_is_asked_about(tmp_path):
    write_set(tmp_path, encode=lambda mask: (mask * (1 + (np.arange(96) > 48))).astype(np.uint8))
    save(tmp_path / "_classes.csv", "0, background\n1, crack\n2, alligator\n")
    with pytest.raises(CrackbenchError, match="alligator"):
        load_set(tmp_path)
    by_mask(tmp_path, crack_value="crack+alligator")


def test_a_renamed_yolo_label_does_not_leave_its_photo_crack_free(tmp_path):
    write_set(tmp_path, masks=None, numbers=FEW)
    for name in ("0", "1", "2", "ab12-3"):
        save(tmp_path / f"labels/{name}.txt", "0 0.1 0.1 0.8 0.1 0.8 0.2")
    with pytest.raises(CrackbenchError, match=r"ab12-3\.txt.*3\.jpg"):
        load_set(tmp_path)


@pytest.mark.parametrize("turned", [range(1), range(10)])
def test_a_mask_that_ignores_a_half_turn_is_refused(tmp_path, turned):
    exif = Image.Exif()
    exif[274] = 3
    write_set(tmp_path)
    for number in turned:
        save(tmp_path / f"images/{number}.jpg", photo(number)[::-1, ::-1], exif=exif)
    by_mask(tmp_path)
    write_set(tmp_path, None, numbers=turned, encode=lambda mask: white(mask)[::-1, ::-1])
    with pytest.raises(CrackbenchError, match=r"0\.jpg.*EXIF"):
        load_set(tmp_path)


def test_a_stack_of_masks_is_refused_but_a_preview_is_not(tmp_path):
    write_set(tmp_path, masks="masks/{}.tif")
    file, other = tmp_path / "masks/0.tif", Image.fromarray(white(crack(1)))
    save(file, white(crack(0)), save_all=True, append_images=[other.reduce(2)])
    by_mask(tmp_path)
    save(file, white(crack(0)), save_all=True, append_images=[other])
    with pytest.raises(CrackbenchError, match=r"0\.tif has several pages"):
        load_set(tmp_path)


def test_a_field_of_view_is_not_taken_over_the_labels(tmp_path):
    write_set(tmp_path, "images/{}_training.jpg", "1st_manual/{}_manual1.gif")
    by_mask(tmp_path)
    write_set(tmp_path, None, "mask/{}_training_mask.gif", encode=ndimage.binary_dilation)
    with pytest.raises(CrackbenchError, match=r"manual1.*two candidates"):
        load_set(tmp_path)


@pytest.mark.parametrize(
    ("first", "second", "tested"),
    [
        ("beam test 1", "beam test 2", 1),
        ("bridge", "beam test 1", 1),
        ("train", "eval", 5),
        ("walls_train", "walls_test", 5),
    ],
)
def test_a_folders_name_is_read_beside_the_others(tmp_path, first, second, tested):
    write_set(tmp_path / first, numbers=range(5))
    write_set(tmp_path / second, numbers=range(5, 10))
    splits = splits_of(by_mask(tmp_path))
    assert splits.count("test") == tested
    assert tested == 1 or splits[5:] == ["test"] * 5


@pytest.mark.parametrize(
    ("name", "header", "row"),
    [
        ("{}.csv", "image,mask\n", "images/{1}.jpg,masks/{1}.png\n"),
        ("{}.csv", ",id\n", "{0},{1}\n"),
        ("{}.csv", "row;file\n", "{0};{1}.jpg\n"),
        ("{}_example.txt", "", "images/{1}.jpg masks/{1}.png\n"),
    ],
)
def test_a_split_in_tables_or_freely_named_lists_is_kept(tmp_path, name, header, row):
    write_set(tmp_path)
    for split, numbers in (("train", range(6)), ("test", range(6, 10))):
        rows = "".join(row.format(*pair) for pair in enumerate(numbers))
        save(tmp_path / name.format(split), header + rows)
    assert [split == "test" for split in splits_of(by_mask(tmp_path))] == [False] * 6 + [True] * 4


def test_folds_are_not_merged(tmp_path):
    for fold in "01":
        save(write_set(tmp_path) / f"test_fold{fold}.txt", f"{fold}.jpg\n")
    with pytest.raises(CrackbenchError, match="more than one list"):
        load_set(tmp_path)


def test_matlab_and_cityscapes_names_pair(tmp_path):
    for number in range(10):
        mask = f"PixelLabelData/Label_{10 - number}_{{}}.png"
        write_set(tmp_path / "a", masks=mask, numbers=[number])
    by_mask(tmp_path / "a")
    write_set(tmp_path / "b", "leftImg8bit/{}_leftImg8bit.png", "gtFine/{}_gtFine_labelIds.png")
    write_set(tmp_path / "b", None, "gtFine/{}_gtFine_color.png")
    by_mask(tmp_path / "b")


@pytest.mark.parametrize("name", ["{}_resnet50", "unet_{}", "unet_v2_{}_epoch_1"])
def test_predictions_may_share_any_prefix_or_ending(tmp_path, name):
    predictions, labels = folders(tmp_path, f"{name}.png")
    assert dice(predictions, labels) == 1
    (predictions / f"{name.format(1)}.png").unlink()
    with pytest.raises(CrackbenchError, match="no prediction for 1 of 4"):
        dice(predictions, labels)


@pytest.mark.parametrize(("on", "off"), [(75, 38), (250, 150)])
def test_two_greys_are_a_mask(tmp_path, on, off):
    assert dice(*folders(tmp_path, encode=lambda m: np.where(m, on, off).astype(np.uint8))) == 1


def test_two_greys_of_which_the_brighter_is_the_commoner_are_asked_about(tmp_path):
    given = folders(tmp_path, encode=lambda mask: np.where(mask, 38, 75).astype(np.uint8))
    with pytest.raises(CrackbenchError, match="bright or dark"):
        dice(*given)
    assert dice(*given, prediction_kind="black-on-white") == 1
    assert dice(*given, threshold=0.2) == 0


def test_class_numbers_saved_as_jpeg_are_not_scored(tmp_path):
    with pytest.raises(CrackbenchError, match=r"0\.jpg.*JPEG.*PNG"):
        dice(*folders(tmp_path, "{}.jpg", lambda mask: mask.astype(np.uint8)))


@pytest.mark.parametrize(
    ("scale", "cause", "threshold"),
    [
        (lambda p: 100 * p, "percentages", 50 / 255),
        (lambda p: 4095 * p, "12-bit", 1 / 32),
        (np.log, "log-probabilities", 1 / 3),
        (expit, "second sigmoid", expit(0.5)),
    ],
)
def test_scores_of_a_doubtful_scale_need_a_threshold(tmp_path, scale, cause, threshold):
    files = folders(tmp_path, "{}.npy", lambda mask: scale(chances(mask)))
    for given in (files, (scale(chances(crack(0))), crack(0))):
        with pytest.raises(CrackbenchError, match=cause):
            dice(*given)
        assert dice(*given, threshold=threshold) > 0.95


@pytest.mark.parametrize("rounding", [np.rint, np.floor])
def test_grey_images_after_a_second_sigmoid_are_refused(tmp_path, rounding):
    files = folders(tmp_path, encode=lambda mask: np.uint8(rounding(255 * expit(chances(mask)))))
    with pytest.raises(CrackbenchError, match="second sigmoid"):
        dice(*files)


def test_lists_of_files_pair_by_name_or_else_by_order(tmp_path):
    predictions, labels = (sorted(folder.iterdir()) for folder in folders(tmp_path))
    assert dice(predictions[::-1], [str(label) for label in labels]) == 1
    with pytest.raises(CrackbenchError, match="By name"):
        dice(predictions[1:], labels[:-1])
    renamed = [f.rename(f.with_stem(name)) for f, name in zip(predictions, "dcba", strict=True)]
    assert dice(renamed, labels) == 1
