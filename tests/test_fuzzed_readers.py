"""Damaged files give a result, or an error that names them, and nothing else."""

import base64
import io
import json
import random
import re
import zipfile
import zlib

import numpy as np
import openpyxl
import pytest
import yaml
from crack_sets import crack, photo, save, white
from PIL import Image
from pycocotools import mask as coco
from scipy import sparse
from scipy.io import savemat

from crackbench.data.load import load_set
from crackbench.errors import CrackbenchError
from crackbench.inspection.calibration import ScaleSource
from crackbench.inspection.corrections import read_cells
from crackbench.inspection.inputs.limit_table import read_limits
from crackbench.inspection.inputs.photo_table import Facts, read_photo_table

pytestmark = pytest.mark.filterwarnings("ignore:__array__:DeprecationWarning")

SEED, CASES = 0, 24
MASK = crack(0, (16, 24), 2)
NUMBERS = [0, -1, 0.5, 9_999, 10**6, 2**31, 10**30, 1e308, float("nan"), float("inf")]
WORDS = ["", " ", ".", "..", "/", "C:", "\0", "\ud800", "1,5", "-", "²", "x" * 300, "9" * 5000]
VALUES = [*NUMBERS, *WORDS, None, True, [], [[]], [None], [[1, 2, 3]], {}, {"a": {}}]
BYTES = [b"\0", b"\xff", b"\n", b"\r", b'"', b",", b";", b"[", b"-", b"e99", b"\xef\xbb\xbf"]


def bytewise(content, rng):
    start = rng.randrange(len(content))
    stop = start + rng.choice([0, 1, 1, 1, 8, len(content)])
    return content[:start] + rng.choice([b"", rng.randbytes(1), *BYTES]) + content[stop:]


def slots(node):
    for key in node if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from slots(node[key])


def changed_tree(document, rng):
    node, key = rng.choice(list(slots(document)))
    if rng.random() < 0.2:
        del node[key]
    else:
        node[key] = rng.choice(VALUES)
    return document


def changed_json(content, rng):
    return json.dumps(changed_tree(json.loads(content), rng)).encode()


def changed_yaml(content, rng):
    return yaml.safe_dump(changed_tree(yaml.safe_load(content), rng)).encode()


def changed_word(content, rng):
    start, stop = rng.choice(list(re.finditer(rb"[\w.]+", content))).span()
    return content[:start] + str(rng.choice(VALUES)).encode(errors="replace") + content[stop:]


def changed_workbook(content, rng):
    with (
        zipfile.ZipFile(io.BytesIO(content)) as old,
        zipfile.ZipFile(new := io.BytesIO(), "w") as z,
    ):
        for name in old.namelist():
            part = old.read(name)
            if "worksheets/" in name:
                start, stop = rng.choice(list(re.finditer(rb'(?<=[">])[\w.:]+', part))).span()
                word = str(rng.choice([*NUMBERS, "", "x", "XFD1048576", "A1048576", "Z1:Z9"]))
                part = part[:start] + word.encode() + part[stop:]
            z.writestr(name, part)
    return new.getvalue()


def odd_array(rng):
    shape = rng.choice([(), (0,), (0, 24), (24,), *[MASK.shape] * 4, (2, 16, 24), (16, 24, 3)])
    array = np.resize(MASK, shape).astype(float)
    array[array > 0] = rng.choice(NUMBERS) * rng.choice([1, -1])
    with np.errstate(all="ignore"):
        return array.astype(
            rng.choice(["?", "i1", "u1", ">u2", "i8", "f2", "f8", "f8", "c8", "U3"])
        )


def changed_array(_, rng):
    np.save(file := io.BytesIO(), odd_array(rng))
    return file.getvalue()


def matlab(value):
    savemat(file := io.BytesIO(), {"groundTruth": value})
    return file.getvalue()


def changed_matlab(_, rng):
    value = rng.choice([odd_array(rng), sparse.csc_array(MASK), "text", 1, [], {"a": 1}])
    return matlab(rng.choice([value, {"Segmentation": value}]))


def picture(image, kind="PNG", **options):
    image.save(file := io.BytesIO(), kind, **options)
    return file.getvalue()


def labelme():
    two, patch = [[3, 4], [9, 7]], base64.b64encode(picture(Image.new("L", (7, 4), 1))).decode()
    kinds = dict.fromkeys(("rectangle", "circle", "line", "linestrip", "mask", "points"), two)
    kinds |= {"polygon": [*two, [3, 9]], "point": two[:1]}
    shapes = [dict(label="crack", shape_type=k, points=p, mask=patch) for k, p in kinds.items()]
    inside = base64.b64encode(picture(Image.fromarray(photo(0, MASK)))).decode()
    return dict(shapes=shapes, imagePath="0.png", imageData=inside, imageHeight=16, imageWidth=24)


def coco_file():
    runs = coco.encode(np.asfortranarray(white(MASK)))["counts"].decode()
    outlines = [[[3, 4, 9, 7, 3, 9]], *(dict(size=[16, 24], counts=c) for c in (runs, [9, 5, 370]))]
    return dict(
        images=[dict(id=n, file_name=f"{n}.png", height=16, width=24) for n in range(2)],
        categories=[dict(id=1, name="crack")],
        annotations=[dict(image_id=0, category_id=1, segmentation=each) for each in outlines],
    )


def array_file():
    np.save(file := io.BytesIO(), white(MASK))
    return file.getvalue()


def workbook():
    book = openpyxl.Workbook()
    for row in (["photo", "mm_per_px", "element"], ["a", 0.1, "Deck"], ["b", 0.2]):
        book.active.append(row)
    book.active.merge_cells("C2:C3")
    book.save(file := io.BytesIO())
    return file.getvalue()


def fuzz(path, content, changes, read, named):
    """Read a whole file, and then many damaged ones. Each error must hold ``named``."""
    path.write_bytes(content)
    read()
    for case in range(CASES):
        rng = random.Random(f"{SEED} {path.name} {case}")
        path.write_bytes(changes[case % len(changes)](content, rng))
        try:
            read()
        except CrackbenchError as error:
            assert named in str(error), f"case {case}"
            assert "MemoryError" not in str(error), f"case {case}"


GREY = Image.fromarray(white(MASK))
POLYGON = b"0 0.1 0.2 0.5 0.2 0.5 0.4\n"
SETTINGS = b"path: ../walls\ntrain: [train.lst]\nval: images\nnc: 1\nnames: {0: crack}\n"
MASKS = {"masks/0.png": picture(GREY), "masks/1.png": picture(GREY)}
YOLO = {"labels/0.txt": POLYGON, "labels/1.txt": POLYGON}
LABELME = json.dumps(labelme()).encode()
CVAT = (
    b'<annotations><image name="0.png" width="24" height="16">'
    b'<polygon label="crack" points="3,4;9,7;3,9"/>'
    b'<mask label="crack" rle="1, 3" left="2" top="2" width="2" height="2"/>'
    b'<ellipse label="crack" cx="9" cy="9" rx="4" ry="2"/></image></annotations>'
)
OUTLINE = dict(exterior=[[3, 4], [9, 7], [3, 9]], interior=[[[4, 5], [5, 6], [4, 7]]])
BITMAP = dict(data=base64.b64encode(zlib.compress(picture(GREY))).decode(), origin=[0, 0])
FIGURES = [
    dict(classTitle="crack", geometryType="polygon", points=OUTLINE),
    dict(classTitle="crack", bitmap=BITMAP),
]
SUPERVISELY = json.dumps(dict(size=dict(height=16, width=24), objects=FIGURES)).encode()
SPEC = b"masks: {crack: [255]}\npairs:\n- {name: a, photo: images/0.png, label: masks/0.png}\n"
SETS = {
    "annotations.xml": (CVAT, changed_word, {}),
    "ann/0.png.json": (SUPERVISELY, changed_json, {"ann/1.png.json": SUPERVISELY}),
    "dataset-spec.yaml": (SPEC, changed_yaml, MASKS),
    "labels/0.json": (
        LABELME,
        changed_json,
        {"labels/1.json": LABELME.replace(b"0.png", b"1.png")},
    ),
    "coco.json": (json.dumps(coco_file()).encode(), changed_json, {}),
    "labels/0.txt": (POLYGON * 2, changed_word, YOLO),
    "data.yaml": (SETTINGS, changed_yaml, YOLO),
    "train.txt": (b"images/0.png masks/0.png\n1\n", changed_word, MASKS),
    "test.csv": (b"id,image\n7,images/0.png\n", changed_word, MASKS),
    "masks/_classes.csv": (b"Pixel Value, Class\n0, background\n255, crack\n", changed_word, MASKS),
    "labelmap.txt": (b"background:0,0,0::\ncrack:255,255,255::\n", changed_word, MASKS),
    "masks/0.npy": (array_file(), changed_array, {"masks/1.npy": array_file()}),
    "masks/0.png": (picture(GREY.convert("P"), transparency=0), bytewise, MASKS),
    "masks/0.tif": (picture(GREY, "TIFF"), bytewise, {"masks/1.png": picture(GREY)}),
}


def write_photos(root, others):
    for number in range(2):
        save(root / f"images/{number}.png", photo(number, MASK))
    for name, content in others.items():
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).write_bytes(content)


def read_set(root):
    for sample in load_set(root).samples:
        assert sample.read_mask().shape == MASK.shape


@pytest.mark.parametrize("name", SETS)
def test_a_damaged_file_in_a_set(name, tmp_path):
    content, change, others = SETS[name]
    write_photos(tmp_path, others)
    changes = [change, change, bytewise]
    fuzz(tmp_path / name, content, changes, lambda: read_set(tmp_path), str(tmp_path))


def test_a_matlab_file_that_holds_other_things(tmp_path):
    content = matlab(white(MASK))
    write_photos(tmp_path, {"masks/1.mat": content})
    fuzz(tmp_path / "masks/0.mat", content, [changed_matlab], lambda: read_set(tmp_path), "0.mat")


PHOTOS = (
    b"photo,mm_per_px,distance_m,x1,y1,x2,y2,length_mm,marker_mm,element,limit\n"
    b"a.jpg,0.05,,,,,,,,Deck,0.3\nb,,2.5\nc,,,0,0,60,80,25\nd,,,,,,,,100,Pier,aci224-dry\n"
)
REVIEW = b"photo,crack,x,y,length_px,reject,gauge_mm,note\na,1,4,6,90,x,,joint\nb,2,,,,,0.3,\n"


def read_table(path):
    photos = {name: path.with_name(f"{name}.jpg") for name in "abcd"}
    if path.stem == "limits":
        return read_limits(path)
    if path.stem == "review":
        return read_cells([path])
    return read_photo_table(path, photos, Facts(ScaleSource(), None), {})


@pytest.mark.parametrize(
    ("name", "content", "change"),
    [
        pytest.param("photos.csv", PHOTOS, changed_word, id="photos"),
        pytest.param("review.csv", REVIEW, changed_word, id="review"),
        pytest.param(
            "limits.csv", b"name;limit_mm\ntank;0,1\ndeck;0.3\n", changed_word, id="limits"
        ),
        pytest.param("photos.xlsx", workbook(), changed_workbook, id="workbook"),
    ],
)
def test_a_damaged_table(name, content, change, tmp_path):
    path = tmp_path / name
    fuzz(path, content, [change, change, bytewise], lambda: read_table(path), name)


@pytest.mark.parametrize("name", ["masks/_classes.csv", "labelmap.txt"])
def test_a_number_too_long_for_python_in_a_list_of_classes(name, tmp_path):
    write_photos(tmp_path, MASKS | {name: SETS[name][0].replace(b"255", b"9" * 5000)})
    read_set(tmp_path)


def test_a_sparse_matlab_mask_is_read_and_odd_arrays_are_refused(tmp_path):
    write_photos(tmp_path, {f"masks/{n}.mat": matlab(sparse.csc_array(MASK)) for n in range(2)})
    assert np.array_equal(load_set(tmp_path).samples[0].read_mask(), MASK)
    for value, cause in (({"Segmentation": "text"}, "no numbers"), (MASK * 1e300, "NaN or inf")):
        (tmp_path / "masks/0.mat").write_bytes(matlab(value))
        with pytest.raises(CrackbenchError, match=rf"0\.mat holds {cause}"):
            load_set(tmp_path)
