"""What labelling tools other than LabelMe export."""

import base64
import io
import json
import zlib

import numpy as np
import pytest
from crack_sets import SIZE, crack, problems, save, white, write_set
from PIL import Image

import crackbench
from crackbench.data.load import load_set
from crackbench.errors import CrackbenchError

pytestmark = pytest.mark.filterwarnings("ignore:__array__:DeprecationWarning")

FEW = range(4)
BAR = [[10, 20], [50, 20], [50, 24], [10, 24]]
BOX = [[10, 20], [50, 20], [50, 40], [10, 40]]
THERE_AND_BACK = [[5, 30], [40, 30], [90, 30], [40, 30]]


def area(top, bottom, left, right):
    mask = np.zeros(SIZE, bool)
    mask[top:bottom, left:right] = True
    return mask


def masks_of(root, crack_value=None):
    samples = load_set(root, crack_value).samples
    assert len(samples) == 4
    return np.stack([sample.read_mask() for sample in samples])


def write_cvat(root, shapes, labels=("crack",), subset=lambda number: "", encoding="utf-8"):
    listed = "".join(f"<label><name>{name}</name></label>" for name in labels)
    images = ""
    for number in FEW:
        own = subset(number)
        write_set(root, f"images/{own}/{{}}.jpg", None, [number])
        attribute = f'subset="{own}"' if own else ""
        images += (
            f'<image name="{number}.jpg" {attribute} width="96" height="64">{shapes}</image>\n'
        )
    text = f'<?xml version="1.0" encoding="{encoding}"?>\n<annotations><version>1.1</version>'
    text += f"<meta><task><labels>{listed}</labels></task></meta>{images}</annotations>"
    (root / "annotations.xml").write_text(text, encoding)
    return root


def cvat(kind, points, label="crack"):
    return f'<{kind} label="{label}" points="{";".join(f"{x}.00,{y}.00" for x, y in points)}"/>'


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_cvat_polygons_beside_tags_and_other_classes(tmp_path, encoding):
    shapes = cvat("polygon", BAR) + '<tag label="wet"/>' + cvat("polygon", BOX, "rust")
    write_cvat(tmp_path, shapes, ("crack", "rust", "wet"), encoding=encoding)
    assert (masks_of(tmp_path) == area(20, 24, 10, 50)).all()


def test_cvat_masks_run_along_rows_from_their_corner(tmp_path):
    write_cvat(
        tmp_path, '<mask label="crack" rle="1, 4, 1" left="7" top="9" width="3" height="2"/>'
    )
    assert (masks_of(tmp_path) == area(9, 10, 8, 10) | area(10, 11, 7, 9)).all()


def test_cvat_polylines_have_no_width_and_ellipses_turn(tmp_path):
    write_cvat(tmp_path / "line", cvat("polyline", [[5, 30], [90, 30]]))
    assert (masks_of(tmp_path / "line") == area(29, 32, 5, 91)).all()
    assert len(problems(load_set(tmp_path / "line"), "no_width")) == 4
    ellipse = '<ellipse label="crack" cx="48" cy="32" rx="20" ry="5" rotation="90"/>'
    mask = masks_of(write_cvat(tmp_path / "ellipse", ellipse))[0]
    assert mask.sum() == pytest.approx(np.pi * 20 * 5, rel=0.03)
    assert (mask.any(axis=1).sum(), mask.any(axis=0).sum()) == (40, 10)


def test_cvat_subsets_are_splits_and_the_file_alone_can_be_scored(tmp_path):
    root = write_cvat(
        tmp_path / "set", cvat("polygon", BAR), subset=lambda n: "Train" if n else "Test"
    )
    assert [sample.name for sample in load_set(root).test] == ["0"]
    mine = save(tmp_path / "mine/0.png", white(area(20, 24, 10, 30))).parent
    assert crackbench.score(mine, root / "annotations.xml", metrics="iou").column("iou") == [0.5]


@pytest.mark.parametrize(
    ("shapes", "message"),
    [
        ('<box label="crack" xtl="1" ytl="1" xbr="9" ybr="9"/>', "boxes, not outlines"),
        (cvat("polygon", BAR, "defect"), "crack is listed but never used"),
        ('<polygon label="crack" points="1,2;3"/>', r"annotations\.xml.*at image 0\.jpg"),
        ('<mask label="crack" rle="9" left="0" top="0" width="2" height="2"/>', "do not add up"),
        ("<polygon", r"annotations\.xml cannot be read"),
    ],
)
def test_a_cvat_file_that_gives_no_cracks_is_refused(tmp_path, shapes, message):
    with pytest.raises(CrackbenchError, match=message):
        load_set(write_cvat(tmp_path, shapes))


def write_supervisely(root, objects, classes=("crack",)):
    write_set(root, "walls/img/{}.jpg", None, FEW)
    save(root / "meta.json", json.dumps({"classes": [{"title": name} for name in classes]}))
    for number in FEW:
        document = {"tags": [], "size": {"height": 64, "width": 96}, "objects": objects}
        save(root / f"walls/ann/{number}.jpg.json", json.dumps(document))
    return root


def figure(kind, points, holes=(), name="crack"):
    return {
        "classTitle": name,
        "geometryType": kind,
        "points": {"exterior": points, "interior": holes},
    }


def test_a_supervisely_hole_clears_only_its_own_polygon(tmp_path):
    hole = [[20, 22], [30, 22], [30, 35], [20, 35]]
    write_supervisely(tmp_path, [figure("polygon", BAR), figure("polygon", BOX, [hole])])
    assert (masks_of(tmp_path) == area(20, 41, 10, 51) & ~area(25, 36, 20, 31)).all()


@pytest.mark.parametrize("pack", [zlib.compress, bytes])
def test_supervisely_bitmaps_lie_at_their_origin(tmp_path, pack):
    patch = Image.fromarray(crack(0)[5:, 8:].astype(np.uint8))
    patch.putpalette([0, 0, 0, 255, 255, 255])
    patch.save(png := io.BytesIO(), "PNG", transparency=0)
    bitmap = {"data": base64.b64encode(pack(png.getvalue())).decode(), "origin": [8, 5]}
    write_supervisely(
        tmp_path, [{"classTitle": "crack", "geometryType": "bitmap", "bitmap": bitmap}]
    )
    assert (masks_of(tmp_path) == crack(0)).all()


def test_supervisely_lines_boxes_and_unused_classes(tmp_path):
    write_supervisely(tmp_path, [figure("line", [[5, 30], [90, 30]])])
    assert (masks_of(tmp_path) == area(29, 32, 5, 91)).all()
    for objects, message in (
        ([figure("rectangle", BOX[::2])], "boxes, not outlines"),
        ([figure("polygon", BAR, name="defect")], "crack is listed but never used"),
        ([figure("graph", BAR)], r"0\.jpg\.json.*at object 1.*graph"),
    ):
        with pytest.raises(CrackbenchError, match=message):
            load_set(write_supervisely(tmp_path, objects, ("crack", "defect")))


def write_coco(
    root, polygons, names=("crack",), used=1, file_name="{}.jpg", photos="images/{}.jpg"
):
    write_set(root, photos, None, FEW)
    outlines = [[np.ravel(polygon).tolist()] for polygon in polygons]
    document = dict(
        images=[dict(id=n, file_name=file_name.format(n), height=64, width=96) for n in FEW],
        categories=[dict(id=number, name=name) for number, name in enumerate(names, 1)],
        annotations=[
            dict(image_id=n, category_id=used, segmentation=o) for n in FEW for o in outlines
        ],
    )
    save(root / "result.json", json.dumps(document))
    return root


def test_a_listed_crack_class_with_no_shapes_is_not_replaced_by_another(tmp_path):
    write_coco(tmp_path, [BAR], ("crack", "spalling"), used=2)
    with pytest.raises(CrackbenchError, match="only spalling, and crack is listed but never used"):
        load_set(tmp_path)
    assert (masks_of(tmp_path, "spalling") == area(20, 24, 10, 50)).all()
    assert not masks_of(tmp_path, "crack").any()


def test_boxes_that_were_saved_as_polygons_are_boxes(tmp_path):
    write_set(tmp_path / "yolo", masks=None, numbers=FEW)
    for number in FEW:
        save(tmp_path / f"yolo/labels/{number}.txt", "0 0.1 0.1 0.9 0.1 0.9 0.6 0.1 0.6 0.1 0.1")
    for root in (write_coco(tmp_path / "coco", [BOX, BOX, BAR]), tmp_path / "yolo"):
        with pytest.raises(CrackbenchError, match="boxes, not outlines"):
            load_set(root)
    assert len(problems(load_set(write_coco(tmp_path / "few", [BOX, BAR, BAR])), "box")) == 4


def test_a_spec_can_say_that_rectangles_are_outlines(tmp_path):
    root = write_coco(tmp_path / "walls", [BOX])
    with pytest.raises(CrackbenchError, match=r"rectangles: outlines.*dataset-spec\.yaml"):
        load_set(root)
    save(root / "dataset-spec.yaml", "rectangles: outlines\n")
    guesses = write_set(tmp_path / "mine", None, "{}.png", FEW, lambda _: area(20, 40, 10, 50))
    for _ in ("written by hand", "saved whole"):
        assert (masks_of(root) == area(20, 40, 10, 50)).all()
        assert crackbench.score(guesses, root / "result.json", metrics="dice").metrics["dice"] == 1
        assert not problems(crackbench.data_check(root, sheet=False, save_spec=True).dataset, "box")


def test_a_coco_polygon_of_no_area_is_a_line(tmp_path):
    assert (masks_of(write_coco(tmp_path, [THERE_AND_BACK])) == area(29, 32, 5, 91)).all()
    assert not any(sample.has_width for sample in load_set(tmp_path).samples)


@pytest.mark.parametrize(
    ("file_name", "photos"),
    [
        ("images/0a1b2c3{0}-wall{0}.jpg", "images/wall{}.jpg"),
        ("/data/upload/7/9f00000{0}-north_wall_{0}.jpg", "north wall {}.jpg"),
        ("..\\media\\123456e{0}__w{0}.jpg", "w{}.jpg"),
        ("wall{}.jpg", "images/0a1b2c3{0}-wall{0}.jpg"),
    ],
)
def test_label_studios_prefix_does_not_part_a_photo_from_its_label(tmp_path, file_name, photos):
    write_coco(tmp_path, [BAR], file_name=file_name, photos=photos)
    assert (masks_of(tmp_path) == area(20, 24, 10, 50)).all()


def test_label_studios_prefix_on_yolo_labels(tmp_path):
    write_set(tmp_path, "images/w{}.jpg", None, FEW)
    for number in FEW:
        corners = " ".join(f"{x / 96} {y / 64}" for x, y in BAR)
        save(tmp_path / f"labels/a1b2c3d{number}-w{number}.txt", f"0 {corners}")
    assert (masks_of(tmp_path) == area(20, 25, 10, 51)).all()


def test_a_date_is_no_such_prefix(tmp_path):
    with pytest.raises(CrackbenchError, match="no names pair up"):
        load_set(write_set(tmp_path, "images/20240501-w{}.jpg", "masks/20240601-w{}.png"))


@pytest.mark.parametrize(
    ("name", "text", "advice"),
    [
        ("p.json", '[{"annotations": [{"result": [{"from_name": "a"}]}]}]', "Label Studio.*COCO"),
        ("via.json", '{"0.jpg1": {"regions": [{"shape_attributes": {}}]}}', "VIA.*COCO"),
        ("a.xml", '<annotations><track id="0" label="crack"/></annotations>', "CVAT for images"),
        ("0.xml", "<annotation><object><bndbox/></object></annotation>", "boxes.*outlines"),
        ("export.ndjson", '{"data_row": {}}\n{"data_row": {}}', "Labelbox.*COCO"),
        ("default.json", '{"items": [{"annotations": [{"label_id": 0}]}]}', "Datumaro.*COCO"),
        ("mine.json", '{"cracks": []}', "holds the labels, export them as COCO"),
    ],
)
def test_an_export_that_is_not_read_is_named_with_the_one_to_choose(tmp_path, name, text, advice):
    save(write_set(tmp_path, masks=None, numbers=FEW) / name, text)
    with pytest.raises(CrackbenchError, match=f"{name}.*{advice}"):
        load_set(tmp_path)


@pytest.mark.parametrize(
    ("name", "other", "encoding"),
    [
        ("裂缝", "rust", "gbk"),
        ("裂纹", "剥落", "gbk"),
        ("裂縫", "rust", "big5"),
        ("ひび割れ", "剥離", "cp932"),
        ("균열", "rust", "cp949"),
        ("pęknięcie", "rust", "cp1250"),
        ("défaut", "rust", "utf-16"),
    ],
)
def test_labelme_files_in_any_encoding(tmp_path, name, other, encoding):
    write_set(tmp_path, "{}.jpg", None, FEW)
    shapes = [{"label": name, "points": BAR}, {"label": other, "points": BOX}]
    text = json.dumps({"shapes": shapes}, ensure_ascii=False)
    for number in FEW:
        (tmp_path / f"{number}.json").write_text(text, encoding)
    assert (masks_of(tmp_path, name) == area(20, 25, 10, 51)).all()
