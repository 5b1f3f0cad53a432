"""Scales from four corners, markers and EXIF, through the command."""

import math
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image
from PIL.ExifTags import IFD, Base
from scored_files import save
from surveyed_files import concrete, oblique, on_stroke, stroke


def photograph(name, size, **tags):
    exif = Image.Exif()
    exif.get_ifd(IFD.Exif).update({Base[tag]: value for tag, value in tags.items()})
    photo = concrete(stroke(4, (20, 40), (120, 40), size[::-1]))
    Image.fromarray(np.uint8(255 * photo)).save(name, exif=exif, quality=95)


@pytest.mark.parametrize("by_table", [False, True])
def test_four_corners_square_up_a_photo_taken_at_an_angle(by_table, command):
    wall = oblique(30, 20, (450, 600), focal_px=650)
    save(Path("a.png"), on_stroke(wall, 8, (-100, -40), (92, 16)))  # 208 mm long
    pixels = np.array([(100, 80), (500, 80), (500, 380), (100, 380)], np.float32)
    seen = np.float32([wall[int(y), int(x)] for x, y in pixels])
    panel = np.float32([[(-120, -80), (120, -80), (120, 80), (-120, 80)]])
    corners = cv2.perspectiveTransform(panel, cv2.getPerspectiveTransform(seen, pixels))
    numbers = [f"{number:.1f}" for number in (*corners.ravel(), 240, 160)]
    headings = "photo,x1,y1,x2,y2,x3,y3,x4,y4,width_mm,height_mm"
    Path("t.csv").write_text(f"{headings}\na,{','.join(numbers)}")
    option = "--table t.csv" if by_table else f"--corners {' '.join(numbers)}"
    (crack,) = command(f"a.png --masks {option}")["photos"][0]["cracks"]
    assert (crack["length"], crack["mean_width"]) == pytest.approx((208, 8), rel=0.03)
    assert crack["direction"] == pytest.approx(180 - math.degrees(math.atan2(56, 192)), abs=0.5)


@pytest.mark.parametrize("start", range(4))
def test_corners_given_anticlockwise_keep_their_width_and_height(start, command):
    save(Path("a.png"), stroke(5))  # level, and 205 px long
    corners = np.roll([(20, 20), (20, 120), (270, 120), (270, 20)], start, axis=0)
    found = command(f"a.png --masks --corners {' '.join(map(str, corners.ravel()))} 25 10")
    (crack,) = found["photos"][0]["cracks"]
    assert (crack["length"], crack["mean_width"]) == pytest.approx((20.5, 0.5), rel=0.03)


def test_corners_out_of_order_are_refused(command):
    save(Path("a.png"), stroke(5))
    message = command("a.png --masks --corners 0 0 200 150 200 0 0 150 20 15", status=1)
    assert "in their order" in message


def test_one_lens_has_one_scale_whatever_the_photos_shape(command):
    for height in (300, 225, 180):  # 4:3, 16:9 and 20:9
        photograph(f"{height}.jpg", (400, height), FocalLength=4.5, FocalLengthIn35mmFilm=24)
    scales = [photo["scale"]["mm_per_px"] for photo in command(". --distance-m 1")["photos"]]
    assert scales == pytest.approx([995.5 / 24 * math.hypot(36, 24) / 500] * 3, 1e-5)


def test_a_sensor_that_no_camera_has_gives_no_scale(command):
    tags = dict(FocalLength=50.0, FocalPlaneResolutionUnit=4, FocalPlaneXResolution=300 / 25)
    photograph("a.jpg", (300, 200), **tags)
    (photo,) = command("a.jpg --distance-m 1")["photos"]
    assert photo["unit"] == "px" and "which no camera has" in photo["notes"][0]


@pytest.mark.parametrize(
    ("sensor_mm", "taken_px", "cause"),
    [
        (3.87, None, "may be shrunk"),  # from APS-C, as Lightroom exports it
        (23, None, "may be shrunk"),  # from full frame
        (3.87, 900, "3.87 mm and 900×600 px, which no camera has"),  # its size was rewritten
        (18, 3000, "which no camera has"),  # half of a full frame
        (22.3, 5184, None),
        (13.2, 5472, None),
        (36, None, None),
    ],
)
def test_a_sensors_pitch_gives_a_scale_only_if_it_fits_the_size(
    sensor_mm, taken_px, cause, command
):
    tags = dict(FocalPlaneResolutionUnit=4, FocalPlaneXResolution=(taken_px or 300) / sensor_mm)
    if taken_px:
        tags |= dict(ExifImageWidth=taken_px, ExifImageHeight=taken_px * 2 // 3)
    photograph("a.jpg", (300, 200), FocalLength=50.0, **tags)
    (photo,) = command("a.jpg --distance-m 0.55")["photos"]
    if cause:
        assert photo["unit"] == "px" and cause in photo["notes"][0]
    else:  # the lens magnifies by a tenth
        assert photo["scale"]["mm_per_px"] == pytest.approx(10 * sensor_mm / 300, rel=1e-4)


@pytest.mark.parametrize(("focal_mm", "equivalent_mm"), [(50.0, 8), (1.0, 50)])
def test_focal_lengths_that_imply_no_real_sensor_give_no_scale(focal_mm, equivalent_mm, command):
    photograph("a.jpg", (300, 200), FocalLength=focal_mm, FocalLengthIn35mmFilm=equivalent_mm)
    (photo,) = command("a.jpg --distance-m 1")["photos"]
    assert photo["unit"] == "px" and "which no camera has" in photo["notes"][0]


def test_a_shrunk_copy_is_noticed_and_is_not_cleared_by_the_originals_scale(command):
    photograph("a.jpg", (300, 200), ExifImageWidth=750, ExifImageHeight=500)
    (photo,) = command("a.jpg --mm-per-px 0.05 --limits 0.3")["photos"]
    assert photo["verdict"] == "too close to call" and "0.125 mm per px" in photo["notes"][0]


@pytest.mark.parametrize("family", ["5X5_100", "6X6_250", "APRILTAG_36h11"])
def test_markers_of_other_dictionaries_give_the_scale(family, command):
    dictionary = cv2.aruco.getPredefinedDictionary(getattr(cv2.aruco, f"DICT_{family}"))
    photo = concrete(np.zeros((300, 400), bool))
    photo[70:230, 120:280] = 0.95
    photo[94:206, 144:256] = 0.1 + cv2.aruco.generateImageMarker(dictionary, 3, 112) / 300
    save(Path("a.png"), cv2.GaussianBlur(photo, (0, 0), 0.7))
    (found,) = command("a.png --marker-mm 56")["photos"]
    assert found["scale"]["mm_per_px"] == pytest.approx(0.5, rel=0.03) and not found["cracks"]


@pytest.mark.parametrize(
    ("name", "beside"), [("a.tif", "a.tfw"), ("a.JPG", "a.JGW"), ("a.png", "a.wld")]
)
def test_a_world_file_is_named_with_the_scale_that_it_would_give(name, beside, command):
    photograph(name.replace("tif", "jpg"), (300, 200))
    Image.open(name.replace("tif", "jpg")).save(name)
    Path(beside).write_text("0.0003\r\n0.0004\r\n0.0004\r\n-0.0003\r\n2\r\n5\r\n")  # turned
    (photo,) = command(name)["photos"]
    assert photo["unit"] == "px" and beside in photo["notes"][0]
    assert "--mm-per-px 0.5." in photo["notes"][0]
    assert not command(f"{name} --mm-per-px 0.5")["photos"][0]["notes"]


@pytest.mark.parametrize(
    ("status", "metres", "named"),
    [("Normal", "+4.250", True), ("TooFar", "1200", False), ("Normal", "?", False)],
)
def test_a_drones_laser_range_is_named_if_it_is_valid(status, metres, named, command):
    xmp = (
        f'<rdf:Description drone-dji:LRFStatus="{status}" drone-dji:LRFTargetDistance="{metres}"/>'
    )
    Image.fromarray(np.uint8(255 * concrete(stroke(5)))).save("a.jpg", xmp=xmp.encode())
    (photo,) = command("a.jpg")["photos"]
    assert ["--distance-m 4.25." in note for note in photo["notes"]] == [True] * named
