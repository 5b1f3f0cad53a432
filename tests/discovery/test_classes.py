"""Which of several classes is the crack."""

import json

import numpy as np
import pytest
from crack_sets import by_mask, crack, save, white, write_set
from scipy.io import savemat

from crackbench.data.load import load_set
from crackbench.errors import CrackbenchError

FEW = range(4)


def write_classes(root, *names):
    """Draw a rectangle of 10 × 5 px for each class on each photo."""
    write_set(root, "{}.jpg", None, FEW)
    shapes = [
        {"label": name, "points": [[10, 10 * row], [19, 10 * row + 4]], "shape_type": "rectangle"}
        for row, name in enumerate(names)
    ]
    for number in FEW:
        save(root / f"{number}.json", json.dumps({"shapes": shapes}))
    return root


def area(root, crack_value=None):
    return load_set(root, crack_value).samples[0].crack_pixels


@pytest.mark.parametrize(
    "other",
    [
        "unsealed crack",
        "crack to repair",
        "sealed_crack",
        "crack gauge",
        "crack-like stain",
        "not sealed crack",
        "patched crack",
        "to repair",
    ],
)
def test_a_class_that_qualifies_the_crack_is_asked_about(tmp_path, other):
    with pytest.raises(CrackbenchError, match=f"may or may not be a crack: {other}"):
        area(write_classes(tmp_path, "hairline crack", other))
    assert (area(tmp_path, f"hairline crack+{other}"), area(tmp_path, "hairline crack")) == (
        100,
        50,
    )


@pytest.mark.parametrize("name", ["", None])
def test_a_shape_with_no_class_is_asked_about(tmp_path, name):
    with pytest.raises(CrackbenchError, match="may or may not be a crack: unnamed"):
        area(write_classes(tmp_path, "crack", name))


def test_plain_names_need_no_question(tmp_path):
    write_classes(
        tmp_path, "hairline crack", "Crack_2", "no_crack", "uncracked", "spalling", "road"
    )
    assert area(tmp_path) == 100


def test_a_lone_class_is_the_crack_unless_it_is_plainly_something_else(tmp_path):
    assert area(write_classes(tmp_path, "defect")) == 50
    with pytest.raises(CrackbenchError, match="only spalling, and nothing is called a crack"):
        area(write_classes(tmp_path, "spalling"))
    assert area(tmp_path, "spalling") == 50


def test_masks_that_never_use_the_listed_crack_are_refused(tmp_path):
    write_set(tmp_path, encode=lambda mask: mask * np.uint8(2))
    save(tmp_path / "_classes.csv", "0, background\n1, crack\n2, defect\n")
    with pytest.raises(CrackbenchError, match="only defect, and crack is listed"):
        load_set(tmp_path)
    by_mask(tmp_path, crack_value="defect")


@pytest.mark.parametrize(
    ("photos", "masks"),
    [
        ("{0}_road/{0}_road_RAW.jpg", "{0}_road/{0}_road_CLASS.png"),
        ("{}/image.jpg", "{}/CLASS.png"),
        ("images/w{}.jpg", "masks/CLASS/w{}.png"),
        ("images/w{}.jpg", "masks/w{}_CLASS.png"),
        ("crack_photos/w{}.jpg", "crack_masks/CLASS_w{}.png"),
    ],
)
def test_one_mask_for_each_class(tmp_path, photos, masks):
    write_set(tmp_path, photos, masks.replace("CLASS", "CRACK"))
    write_set(tmp_path, None, masks.replace("CLASS", "LANE"), encode=lambda m: white(m[::-1]))
    write_set(tmp_path, None, masks.replace("CLASS", "pothole"), range(5), np.zeros_like)
    by_mask(tmp_path)
    sample = load_set(tmp_path, "lane").samples[0]
    assert "LANE" in str(sample.label_path)
    assert sample.crack_pixels
    (tmp_path / masks.replace("CLASS", "CRACK").format(7)).unlink()
    with pytest.raises(CrackbenchError, match=r"7.*jpg have masks of other classes"):
        load_set(tmp_path)


def test_another_classs_mask_does_not_stand_in_for_a_missing_one(tmp_path):
    write_set(tmp_path, masks="masks/{}_crack.png", numbers=range(5))
    write_set(tmp_path, masks="masks/{}_spalling.png", numbers=range(5, 10))
    with pytest.raises(CrackbenchError, match=r"5.jpg.*but none of crack"):
        load_set(tmp_path)


def test_masks_of_unknown_classes_are_asked_about(tmp_path):
    write_set(tmp_path, masks="masks/fente/{}.png")
    write_set(tmp_path, None, "masks/tache/{}.png", encode=np.flipud)
    with pytest.raises(CrackbenchError, match="--crack-value"):
        load_set(tmp_path)
    by_mask(tmp_path, crack_value="fente")


def test_crackforests_faint_cracks_are_crack(tmp_path):
    write_set(tmp_path, "image/{}.jpg", None)
    (tmp_path / "groundTruth").mkdir()
    for number in range(10):
        regions = np.where(crack(number), 2 + 2 * (np.arange(96) > 48) * (number < 2), 1)
        regions[:3] = 3
        savemat(tmp_path / f"groundTruth/{number}.mat", {"groundTruth": {"Segmentation": regions}})
    by_mask(tmp_path)
