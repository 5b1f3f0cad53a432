"""Predictions as detectors' tools save them."""

import json

import numpy as np
import pytest
from crack_sets import SIZE, photo, save, white, write_set
from pycocotools import mask as coco

import crackbench
from crackbench.errors import CrackbenchError

pytestmark = pytest.mark.filterwarnings("ignore:__array__:DeprecationWarning")

FEW = range(4)


def bar(number):
    mask = np.zeros(SIZE, bool)
    mask[10 * number + 8 : 10 * number + 12, 12:61] = True
    return mask


def corners(number):
    top = 10 * number + 8
    return [[12, top], [60, top], [60, top + 3], [12, top + 3]]


def yolo(number, kind=0, confidence=""):
    points = " ".join(f"{x / 96:.6f} {y / 64:.6f}" for x, y in corners(number))
    return f"{kind} {points} {confidence}\n"


def result(image_id, number, score=0.9, category=1, **more):
    runs = coco.encode(np.asfortranarray(white(bar(number))))
    runs["counts"] = runs["counts"].decode()
    return dict(image_id=image_id, category_id=category, score=score, segmentation=runs, **more)


def dices(predictions, labels, **options):
    return crackbench.score(predictions, labels, metrics="dice", **options).column("dice")


@pytest.fixture
def labels(tmp_path):
    for number in FEW:
        save(tmp_path / f"truth/wall{number}.png", white(bar(number)))
    return tmp_path / "truth"


@pytest.mark.parametrize("confidence", ["", 0.8])
def test_yolo_leaves_out_an_image_with_no_detection(tmp_path, labels, confidence):
    for number in (1, 2, 3):
        save(tmp_path / f"predict/labels/wall{number}.txt", yolo(number, confidence=confidence))
    assert dices(tmp_path / "predict/labels", labels) == [0, 1, 1, 1]
    write_set(tmp_path, "predict/wall{}.jpg", None, FEW)  # its drawings on the photos
    assert dices(tmp_path / "predict", labels) == [0, 1, 1, 1]
    assert dices(tmp_path / "predict/labels/wall2.txt", labels / "wall2.png") == [1]


def test_empty_yolo_files_are_a_model_that_found_nothing(tmp_path, labels):
    for number in FEW:
        save(tmp_path / f"mine/wall{number}.txt", "")
    assert dices(tmp_path / "mine", labels) == [0] * 4


def test_a_misnamed_file_is_not_taken_for_no_detection(tmp_path, labels):
    for number, name in enumerate(["wal0", "wall1", "wall2", "wall3"]):
        save(tmp_path / f"mine/{name}.txt", yolo(number))
    with pytest.raises(CrackbenchError, match=r"(?s)no prediction for 1 of 4.*wal0\.txt"):
        dices(tmp_path / "mine", labels)


def test_a_confidence_is_a_score(tmp_path, labels):
    for number in FEW:
        save(tmp_path / f"mine/wall{number}.txt", yolo(number, 0, 0.9) + yolo(number + 1, 0, 0.3))
    assert dices(tmp_path / "mine", labels) == [1] * 4
    assert dices(tmp_path / "mine", labels, threshold=0.25) == pytest.approx([2 / 3] * 4)


def test_several_predicted_classes_are_named_by_the_labels_or_asked_about(tmp_path, labels):
    save(tmp_path / "set/data.yaml", "names: [rust, crack]\n")
    for number in FEW:
        save(tmp_path / f"mine/wall{number}.txt", yolo(number, 1) + yolo(number + 1, 0))
        save(tmp_path / f"set/test/labels/wall{number}.txt", yolo(number, 1))
        save(tmp_path / f"set/test/images/wall{number}.jpg", photo(number))
    assert dices(tmp_path / "mine", tmp_path / "set") == [1] * 4
    assert dices(tmp_path / "set/test/labels", tmp_path / "set") == [1] * 4
    with pytest.raises(CrackbenchError, match="--predicted-class"):
        dices(tmp_path / "mine", labels)
    assert dices(tmp_path / "mine", labels, predicted_class=1) == [1] * 4
    for number in FEW:
        save(tmp_path / f"mine/wall{number}.txt", yolo(number, 0))
    with pytest.raises(CrackbenchError, match="only rust"):
        dices(tmp_path / "mine", tmp_path / "set")
    assert dices(tmp_path / "mine", tmp_path / "set", predicted_class="crack") == [0] * 4


def test_coco_results_go_by_the_ids_of_the_labels_file(tmp_path):
    document = dict(
        images=[dict(id=3 - n, file_name=f"{n}.jpg", height=64, width=96) for n in FEW],
        categories=[dict(id=1, name="crack"), dict(id=2, name="rust")],
        annotations=[result(3 - n, n) for n in FEW],
    )
    truth = save(tmp_path / "set/test.json", json.dumps(document))
    found = [*(result(3 - n, n) for n in (0, 1, 3)), result(3, 2, 0.1), result(2, 2, category=2)]
    results = save(tmp_path / "set/results.segm.json", json.dumps(found))
    assert dices(results, truth) == [1, 1, 0, 1]
    assert dices(results, write_set(tmp_path / "set", masks=None, numbers=FEW)) == [1, 1, 0, 1]


@pytest.mark.parametrize(
    "named",
    [lambda n: dict(image_id=f"wall{n}"), lambda n: dict(image_id=n, file_name=f"wall{n}.jpg")],
)
def test_coco_results_that_name_their_images_score_against_masks(tmp_path, labels, named):
    found = [result(None, number, category=0) | named(number) for number in (0, 2)]
    assert dices(save(tmp_path / "val_predictions.json", json.dumps(found)), labels) == [1, 0, 1, 0]


def test_results_in_a_set_are_not_its_labels(tmp_path):
    save(
        write_set(tmp_path, masks=None) / "results.json",
        json.dumps([result(n, 0) for n in range(10)]),
    )
    with pytest.raises(CrackbenchError, match="photos but no labels"):
        crackbench.data_split(tmp_path)


def test_results_that_cannot_be_placed_or_hold_boxes_are_refused(tmp_path, labels):
    for found, message in (
        ([result(n + 100, n) for n in FEW], "no prediction for 4 of 4"),
        ([dict(image_id="wall0", bbox=[1, 1, 9, 9], score=0.9)], "boxes, not outlines"),
        ([result("wall0", 0, score=90)], r"results\.json.*confidence 90"),
    ):
        with pytest.raises(CrackbenchError, match=message):
            dices(save(tmp_path / "results.json", json.dumps(found)), labels)


def test_labelme_predictions_must_cover_every_image(tmp_path, labels):
    for number in FEW:
        shapes = [{"label": "crack", "points": corners(number)}]
        save(tmp_path / f"mine/wall{number}.json", json.dumps({"shapes": shapes}))
    assert dices(tmp_path / "mine", labels) == [1] * 4
    (tmp_path / "mine/wall1.json").unlink()
    with pytest.raises(CrackbenchError, match="no prediction for 1 of 4"):
        dices(tmp_path / "mine", labels)


def test_few_detections_do_not_narrow_a_set_to_its_test_tenth(tmp_path):
    write_set(tmp_path / "set")
    for number in range(3):
        save(tmp_path / f"mine/{number}.txt", yolo(number))
    assert len(dices(tmp_path / "mine", tmp_path / "set")) == 10
