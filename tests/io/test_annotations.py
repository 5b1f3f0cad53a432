import base64
import io
import json

import cv2
import numpy as np
import pytest
from crack_sets import SIZE, by_mask, crack, photo, problems, save, white, write_set
from PIL import Image
from pycocotools import mask as coco

from crackbench.data.load import load_set
from crackbench.data.prediction_sets import pair_predictions
from crackbench.errors import CrackbenchError

# pycocotools calls NumPy in an older way.
pytestmark = pytest.mark.filterwarnings("ignore:__array__:DeprecationWarning")

CORNERS = [[10, 20], [50, 20], [50, 24], [10, 24]]
ELSEWHERE = [[60, 40], [80, 40], [80, 60]]


def bar(outline):
    """Return the pixels of CORNERS: LabelMe and YOLO draw the outline too, and COCO does not."""
    mask = np.zeros(SIZE, bool)
    mask[20 : 24 + outline, 10 : 50 + outline] = True
    return mask


def in_base64(pixels):
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "PNG")
    return base64.b64encode(file.getvalue()).decode()


def shape(points=CORNERS, kind="polygon", label="crack", **more):
    return {"label": label, "points": points, "shape_type": kind, **more}


def write_labelme(root, shapes, photos="photos/{}.jpg", **more):
    write_set(root, photos, None, range(3))
    for number in range(3):
        path = f"..\\photos\\{number}.jpg"
        document = {"shapes": shapes, "imagePath": path, "imageHeight": 64, "imageWidth": 96}
        save(
            root / f"json/{number}.json", json.dumps(document | more, ensure_ascii=False, indent=1)
        )
    return root


def write_coco(root, segmentation, file="labels.json", photos="images/{}.jpg", numbers=range(3)):
    write_set(root, photos, None, numbers)
    document = {
        "images": [{"id": n, "file_name": f"{n}.jpg", "height": 64, "width": 96} for n in numbers],
        "categories": [{"id": 0, "name": "unused"}, {"id": 1, "name": "défaut"}],
        "annotations": [
            {"image_id": n, "category_id": 1, "segmentation": segmentation} for n in numbers
        ],
    }
    save(root / file, json.dumps(document, ensure_ascii=False, indent=1))
    return root


def yolo_line(points, number=0):
    return " ".join([str(number), *(f"{x / 96:.6f} {y / 64:.6f}" for x, y in points)]) + "\n"


def write_yolo(root, text=None, names="[crack]"):
    for number, split in enumerate(("train", "train", "valid", "test")):
        save(root / f"{split}/images/{number}.jpg", photo(number))
        save(root / f"{split}/labels/{number}.txt", text or yolo_line(CORNERS))
    settings = "path: ../gone\ntrain: ../train/images\nval: valid/images\ntest: test/images\n"
    save(root / "data.yaml", f"{settings}names: {names}\n")
    return root


def assert_masks(root, expected, crack_value=None):
    samples = load_set(root, crack_value).samples
    assert len(samples) >= 3
    for sample in samples:
        assert np.array_equal(sample.read_mask(), expected)
        assert sample.crack_pixels == expected.sum()
        assert sample.has_width


@pytest.mark.parametrize(
    "shapes",
    [
        [shape()],
        [shape(kind=None, label="anything")],
        [shape([[50, 24], [10, 20]], "rectangle")],
        [shape([[10, 20], [50, 24]], "mask", mask=in_base64(np.ones((5, 41), np.uint8)))],
        [shape([[9.6, 19.6], [49.6, 23.6]], "mask", mask=in_base64(np.ones((5, 41), np.uint8)))],
        [shape(kind="quadrilateral")],
        [shape(label="裂缝"), shape(ELSEWHERE, label="rust")],
        [shape(label="Transverse crack"), shape(ELSEWHERE, label="no_crack")],
        [shape(), shape(ELSEWHERE), shape(ELSEWHERE, label="_background_")],
    ],
)
def test_labelme_shapes_fill_their_outline(tmp_path, shapes):
    assert_masks(write_labelme(tmp_path, shapes), bar(1))


@pytest.mark.parametrize(
    "box",
    [
        shape([[10, 20], [50, 40]], "rectangle"),
        shape([[10, 20], [50, 20], [50, 40], [10, 40]], "rectangle"),
        shape([[10, 20], [50, 20], [50, 40], [10, 40]]),
    ],
)
def test_labelme_rectangles_are_boxes_unless_the_spec_says_otherwise(tmp_path, box):
    with pytest.raises(CrackbenchError, match="boxes, not outlines"):
        load_set(write_labelme(tmp_path, [box]))
    save(tmp_path / "dataset-spec.yaml", "rectangles: outlines")
    assert [sample.crack_pixels for sample in load_set(tmp_path).samples[:1]] == [41 * 21]


def test_labelme_files_find_their_photo_by_path_or_carry_it(tmp_path):
    write_labelme(tmp_path / "renamed", [shape()])
    (tmp_path / "renamed/json/1.json").rename(tmp_path / "renamed/json/other.json")
    assert_masks(tmp_path / "renamed", bar(1))
    write_labelme(tmp_path / "alone", [shape()], None, imageData=in_base64(photo(0)))
    assert np.array_equal(load_set(tmp_path / "alone").samples[0].read_photo(), photo(0))


def test_a_line_strip_has_no_width(tmp_path):
    dataset = load_set(write_labelme(tmp_path, [shape([[5, 30], [90, 30]], "linestrip")]))
    assert len(problems(dataset, "no_width")) == 3
    assert all(not s.has_width and s.read_mask()[30, 5:91].all() for s in dataset.samples)
    write_set(tmp_path, None, "guesses/{}.png", range(3))
    assert not pair_predictions(tmp_path / "guesses", tmp_path / "json").items[0].has_width


def test_classes_of_which_none_is_called_crack_need_a_crack_value(tmp_path):
    write_labelme(tmp_path, [shape(label="défaut"), shape(ELSEWHERE, label="rust")])
    with pytest.raises(CrackbenchError, match=r"(?s)défaut \(3\), rust \(3\).*--crack-value"):
        load_set(tmp_path)
    with pytest.raises(CrackbenchError, match="Nothing has"):
        load_set(tmp_path, "moss")
    assert_masks(tmp_path, bar(1), "De\u0301faut")


def test_masks_exported_beside_shapes_are_used_and_compared(tmp_path):
    write_set(write_labelme(tmp_path, [shape()]), None, numbers=range(3))
    by_mask(tmp_path, range(3))
    assert len(problems(load_set(tmp_path), "labels_differ")) == 3


def compressed(mask):
    runs = coco.encode(np.asfortranarray(mask.astype(np.uint8)))
    return {"size": runs["size"], "counts": runs["counts"].decode()}


def counted(mask):
    edges = np.flatnonzero(np.diff(mask.ravel("F"))) + 1
    return {"size": SIZE, "counts": np.diff([0, *edges, mask.size]).tolist()}


POLYGON = np.ravel(CORNERS).tolist()


@pytest.mark.parametrize(
    ("segmentation", "expected"),
    [
        ([POLYGON], bar(0)),
        ([[1, 1, 9, 9], POLYGON], bar(0)),
        (POLYGON, bar(0)),
        (CORNERS, bar(0)),
        ([CORNERS], bar(0)),
        (compressed(crack(0)), crack(0)),
        (counted(crack(0)), crack(0)),
    ],
)
def test_coco_polygons_and_run_lengths(tmp_path, segmentation, expected):
    assert_masks(write_coco(tmp_path, segmentation), expected)
    assert_masks(tmp_path / "labels.json", expected)


@pytest.mark.parametrize(
    "runs",
    [
        {"size": SIZE, "counts": counts}
        for counts in ([5, 10**6], [5, 10], [6150, -6], compressed(crack(0))["counts"][:20], "5o")
    ],
)
def test_run_lengths_that_do_not_fill_the_image_are_refused(tmp_path, runs):
    with pytest.raises(CrackbenchError, match=r"labels\.json"):
        load_set(write_coco(tmp_path, runs))


@pytest.mark.parametrize(
    ("file", "photos"),
    [
        ("SPLIT/_annotations.coco.json", "SPLIT/{}.jpg"),
        ("annotations/instances_SPLIT2017.json", "SPLIT2017/{}.jpg"),
        ("SPLIT.json", "images/{}.jpg"),
    ],
)
def test_coco_files_give_the_split(tmp_path, file, photos):
    for split, numbers in (("train", [0, 1]), ("val", [2]), ("test", [3, 4])):
        paths = (file.replace("SPLIT", split), photos.replace("SPLIT", split))
        write_coco(tmp_path, [POLYGON], *paths, numbers)
    splits = load_set(tmp_path).splits.values()
    assert ["".join(sample.name for sample in own) for own in splits] == ["01", "2", "34"]


def test_yolo_with_a_stale_path(tmp_path):
    assert_masks(write_yolo(tmp_path), bar(1))
    assert [sample.name for sample in load_set(tmp_path / "data.yaml").val] == ["2"]


def test_yolo_settings_overrule_the_folders_names(tmp_path):
    settings = "train: [train/images]\nval: test/images\ntest: held.txt\nnames:\n  0: crack\n"
    save(write_yolo(tmp_path) / "data.yaml", settings)
    save(tmp_path / "held.txt", "./valid/images/2.jpg\n")
    dataset = load_set(tmp_path)
    assert (dataset.val[0].name, dataset.test[0].name) == ("3", "2")


def test_yolo_classes_go_by_name_or_number(tmp_path):
    write_yolo(tmp_path, yolo_line(ELSEWHERE, 0) + yolo_line(CORNERS, 1), "{0: no, 1: crack}")
    assert_masks(tmp_path, bar(1))
    assert_masks(tmp_path, bar(1), 1)


def test_a_missing_or_empty_yolo_file_means_no_crack(tmp_path):
    (write_yolo(tmp_path) / "train/labels/0.txt").unlink()
    (tmp_path / "valid/labels/2.txt").write_text("")
    assert [bool(s.crack_pixels) for s in load_set(tmp_path).samples] == [False, True, False, True]


def test_yolo_labels_are_scored_at_their_photos_size(tmp_path):
    save(tmp_path / "guesses/3.png", white(bar(1)))
    (item,) = pair_predictions(
        tmp_path / "guesses", write_yolo(tmp_path / "set") / "test/labels"
    ).items
    assert np.array_equal(item.read_label(), bar(1))


def test_boxes_are_not_outlines(tmp_path):
    box = "0 0.5 0.5 0.2 0.1\n"
    for root in (write_yolo(tmp_path / "yolo", box), write_coco(tmp_path / "coco", [])):
        with pytest.raises(CrackbenchError, match="boxes, not outlines"):
            load_set(root)
    write_yolo(tmp_path / "mixed", box + yolo_line(CORNERS))
    assert_masks(tmp_path / "mixed", bar(1))
    assert len(problems(load_set(tmp_path / "mixed"), "box")) == 4


def test_a_damaged_label_is_named(tmp_path):
    save(write_yolo(tmp_path / "yolo") / "train/labels/1.txt", "\n0 10 20 50 20 50 24\n")
    with pytest.raises(CrackbenchError, match=r"1\.txt, line 2"):
        load_set(tmp_path / "yolo")
    save(tmp_path / "yolo/data.yaml", "names:\n\t0: crack\n")
    with pytest.raises(CrackbenchError, match=r"data\.yaml cannot be read.*line 2"):
        load_set(tmp_path / "yolo")
    save(write_labelme(tmp_path / "labelme", [shape()]) / "json/1.json", '{"shapes": [')
    with pytest.raises(CrackbenchError, match=r"1\.json cannot be read"):
        load_set(tmp_path / "labelme")


@pytest.mark.parametrize(
    ("write", "expected"),
    [
        (lambda root: write_labelme(root, [shape(label="défaut")]), bar(1)),
        (lambda root: write_coco(root, [POLYGON]), bar(0)),
        (lambda root: write_yolo(root, names="[défaut]"), bar(1)),
    ],
)
@pytest.mark.parametrize(("encoding", "newline"), [("utf-8-sig", "\r\n"), ("utf-16", "\r")])
def test_text_reads_the_same_however_an_editor_saved_it(
    tmp_path, write, expected, encoding, newline
):
    for file in write(tmp_path).rglob("*"):
        if file.suffix in (".json", ".yaml", ".txt"):
            file.write_text(file.read_text("utf-8"), encoding, newline=newline)
    assert_masks(tmp_path, expected, "défaut")


def test_labelme_circles_and_points(tmp_path):
    shapes = [shape([[30, 30], [36, 38]], "circle"), shape([[60, 10], [80, 10]], "points")]
    sample = load_set(write_labelme(tmp_path, shapes)).samples[0]
    mask = sample.read_mask()
    assert mask[30].nonzero()[0].tolist() == list(range(20, 41))
    assert mask[10].nonzero()[0].tolist() == [59, 60, 61, 79, 80, 81]
    assert not sample.has_width


def test_a_damaged_shape_is_named_by_its_place(tmp_path):
    write_labelme(tmp_path / "labelme", [shape(), shape([[1, 2, 3], [4, 5, 6]])])
    with pytest.raises(CrackbenchError, match=r"at shape 2 .*not pairs of x and y"):
        load_set(tmp_path / "labelme")
    with pytest.raises(CrackbenchError, match=r"at annotation 1 .*not pairs of x and y"):
        load_set(write_coco(tmp_path / "coco", [POLYGON[:-1]]))


def test_a_wrong_size_is_refused_before_anything_is_drawn(tmp_path, monkeypatch):
    write_labelme(tmp_path, [shape()], imageHeight=20_000, imageWidth=20_000)
    monkeypatch.delattr("crackbench.io.annotations.Drawing.read")
    with pytest.raises(CrackbenchError, match="is 20000×20000 px"):
        load_set(tmp_path)


@pytest.mark.parametrize("share", [0.001, 0.3, 0.6])
def test_compressed_run_lengths_agree_with_pycocotools(tmp_path, share):
    mask = np.random.default_rng(0).random(SIZE) < share
    mask[0, 0] = True
    assert_masks(write_coco(tmp_path, compressed(mask)), mask)


@pytest.mark.parametrize("segmentation", [[[]], [[10, 20, 40, 4]]])
def test_a_coco_outline_that_encloses_nothing_is_a_box(tmp_path, segmentation):
    with pytest.raises(CrackbenchError, match="boxes, not outlines"):
        load_set(write_coco(tmp_path, segmentation))


def test_a_background_object_erases_nothing_where_objects_have_no_order(tmp_path):
    whole = yolo_line([[0, 0], [96, 0], [96, 64], [0, 64]], 1)
    assert_masks(write_yolo(tmp_path, yolo_line(CORNERS) + whole, "[crack, background]"), bar(1))


def test_a_yolo_hairline_stays_in_one_piece(tmp_path):
    write_yolo(tmp_path, yolo_line([[5, 30], [90, 36], [90, 36.5], [5, 30.5]]))
    mask = load_set(tmp_path).samples[0].read_mask()
    assert mask[:, 5:91].any(axis=0).all() and cv2.connectedComponents(white(mask))[0] == 2


def test_yolo_settings_with_a_path_below_them_and_validation_spelt_out(tmp_path):
    for number, folder in enumerate("aabc"):
        save(tmp_path / f"walls/images/{folder}/{number}.jpg", photo(number))
        save(tmp_path / f"walls/labels/{folder}/{number}.txt", yolo_line(CORNERS))
    folders = f"train: [images/a, {'x' * 300}]\nvalidation: images/b\ntest: images/c\n"
    save(tmp_path / "data.yaml", f"path: walls\n{folders}names: [crack]\n")
    dataset = load_set(tmp_path)
    assert (dataset.val[0].photo.stem, dataset.test[0].photo.stem) == ("2", "3")


def test_nested_yolo_names_and_odd_classes_are_refused(tmp_path):
    with pytest.raises(CrackbenchError, match=r"data\.yaml cannot be read.*names"):
        load_set(write_yolo(tmp_path, names="[&a [crack], [*a, *a]]"))
    for number in (-1, 0.5):
        with pytest.raises(CrackbenchError, match="line 2, is not a YOLO polygon"):
            load_set(write_yolo(tmp_path, yolo_line(CORNERS) + yolo_line(CORNERS, number)))


def test_a_label_that_links_to_nothing_is_named(tmp_path):
    (write_yolo(tmp_path) / "train/labels/1.txt").unlink()
    (tmp_path / "train/labels/1.txt").symlink_to("gone.txt")
    with pytest.raises(CrackbenchError, match=r"1\.txt cannot be read"):
        load_set(tmp_path)
