"""GeoTIFFs bring their scale, their no-data and their place, and are read by window."""

import json
import re
import struct
import zlib
from pathlib import Path

import cv2
import numpy as np
import pytest
import rasterio
from PIL import Image
from rasterio.transform import Affine
from surveyed_files import concrete, rows_of, stroke

import crackbench
from crackbench.io import windows
from crackbench.io.orthophotos import open_photo

CRACK = stroke(9)  # 209 px long, with its middle at column 140 and row 60
ON_THE_MERIDIAN = Affine(1e-4, 0, 500_000, 0, -1e-4, 0)  # of UTM zone 32, 9° east, at the equator


def geotiff(bands, crs="EPSG:32632", transform=ON_THE_MERIDIAN, **options):
    form = dict(count=len(bands), height=bands[0].shape[0], width=bands[0].shape[1])
    form |= dict(dtype=bands[0].dtype, crs=crs, transform=transform)
    with rasterio.open("a.tif", "w", driver="GTiff", **form, **options) as file:
        file.write(np.stack(bands))


def grey(mask=CRACK):
    return np.uint8(255 * concrete(mask))


@pytest.mark.parametrize(
    ("crs", "step", "north"),
    [
        ("EPSG:32632", 1e-4, 0),
        ("EPSG:2263", 1e-4 / 0.3048, 200_000),  # in feet
        ("EPSG:3857", 2e-4, 8_399_738),  # at 60° north, where it doubles all lengths
        ("EPSG:4326", 1e-4 / 110_950, 0),  # in degrees
    ],
)
def test_the_scale_is_that_on_the_ground(crs, step, north, command):
    east = 9 if crs == "EPSG:4326" else 900_000
    geotiff([grey()] * 3, crs, Affine(step, 0, east, 0, -step, north))
    (photo,) = command("a.tif --limits 0.3")["photos"]
    (crack,) = photo["cracks"]
    assert (crack["length"], crack["mean_width"]) == pytest.approx((20.9, 0.9), rel=0.04)
    assert (photo["verdict"], photo["scale"]["source"]) == ("over", "geotiff")


def test_cracks_are_placed_in_the_world_only_with_consent(command):
    geotiff([grey()] * 3)
    command("a.tif --out survey --gps")
    (feature,) = json.loads(Path("survey/drawings/a.geojson").read_bytes())["features"]
    east, north = np.mean(feature["geometry"]["coordinates"][0], axis=0)
    metres = (east - 9) * 111_319.5 * 0.9996, north * 110_574.3 * 0.9996
    assert metres == pytest.approx((140.5e-4, -60.5e-4), abs=0.5e-4)
    assert "latitude" not in command("a.tif --out survey")["photos"][0]
    written = b"".join(path.read_bytes() for path in Path("survey").rglob("*") if path.is_file())
    assert b"9.000000" not in written and not Path("survey/drawings/a.geojson").exists()


@pytest.mark.parametrize("kind", ["value", "alpha", "png"])
def test_no_data_is_neither_crack_nor_surface(kind, command):
    valid = ~stroke(7, (20, 150), (280, 150))
    valid[:, 270:] = False
    bands, alpha = [grey() * valid] * 3, np.uint8(255 * valid)
    if kind == "png":
        Image.fromarray(np.dstack([*bands, alpha])).save("a.png")
    elif kind == "value":
        geotiff(bands, nodata=0)
    else:
        geotiff([*bands, alpha], photometric="RGB", alpha="YES")
    (photo,) = command(". --mm-per-px 0.1 --out survey")["photos"]
    assert [crack["max_width_at"]["y"] for crack in photo["cracks"]] == [pytest.approx(60, abs=1)]
    assert photo["totals"]["surface"] == pytest.approx(valid.sum() * 0.01)
    assert min(Image.open("survey/pictures/a.jpg").getpixel((1150, 400))) > 245


def black_crack(blur_px):
    """Return a wall with a slanting crack of 9 px, which is clipped to black."""
    fine = stroke(36, (160, 200), (1300, 330), (800, 1200)).astype(np.float32)
    share = cv2.resize(fine, (300, 200), interpolation=cv2.INTER_AREA)
    share = cv2.GaussianBlur(share, (0, 0), blur_px) if blur_px else share
    return np.uint8((grey(np.zeros_like(CRACK)) * (1 - 1.1 * share)).clip(0))


def with_gaps():
    """Return where a mosaic has data: not on a winding seam, nor beyond a slanting border."""
    y, x = np.indices(CRACK.shape)
    return (np.abs(y - 150 - 15 * np.sin(x / 30)) > 3) & (x < 280 - y / 3)


def valid_in(name):
    with open_photo(Path(name)) as file:
        return file.read((slice(0, 200), slice(0, 300))).valid


@pytest.mark.parametrize("compress", ["deflate", "jpeg"])
@pytest.mark.parametrize("blur_px", [0, 1.5])
def test_a_crack_as_black_as_the_no_data_value_is_still_a_crack(blur_px, compress, command):
    found = []
    for out, value in dict(plain=None, marked=0).items():
        geotiff([black_crack(blur_px)] * 3, nodata=value, compress=compress)
        (photo,) = command(f"a.tif --out {out}")["photos"]
        (crack,) = photo["cracks"]
        found.append((crack["judged_width"], crack["length"], photo["totals"]["surface"]))
    assert found[1] == pytest.approx(found[0], rel=0.01 * (compress == "jpeg"))
    assert found[1] == pytest.approx((0.9, 26.6, 600), rel=0.1)
    plain, marked = (np.float32(Image.open(f"{out}/pictures/a.jpg")) for out in ("plain", "marked"))
    assert np.abs(plain - marked).mean() < 1


@pytest.mark.parametrize("value", [0, 255])
@pytest.mark.parametrize("form", ["deflate", "jpeg", "webp", "alpha in jpeg"])
def test_gaps_are_found_beside_a_black_crack_however_compressed(form, value, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    valid = with_gaps()
    tinted = [np.uint8(black_crack(1) * share) for share in (1, 0.95, 0.85)]
    bands = [np.where(valid, band, np.uint8(value)) for band in tinted]
    if form == "alpha in jpeg":
        geotiff([*bands, np.uint8(255 * valid)], photometric="RGB", alpha="YES", compress="jpeg")
    elif form == "jpeg":
        geotiff(bands, nodata=value, compress=form, photometric="YCBCR")
    else:
        geotiff(bands, nodata=value, compress=form)
    assert (valid_in("a.tif") != valid).sum() < 0.01 * (~valid).sum()


def test_gaps_are_the_same_in_any_window(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    geotiff([black_crack(1) * with_gaps()] * 3, nodata=0, compress="jpeg")
    with open_photo(Path("a.tif")) as file:
        parts = [file.read((slice(0, 200), slice(x, x + 10))).valid for x in range(0, 300, 10)]
    assert np.array_equal(np.hstack(parts), valid_in("a.tif"))


def test_a_seam_in_a_lossy_file_is_no_crack_and_a_dark_grey_crack_is_one(command):
    geotiff([grey(stroke(9, end=(200, 60))) * with_gaps()] * 3, nodata=0, compress="jpeg")
    (crack,) = command("a.tif")["photos"][0]["cracks"]
    assert (crack["length"], crack["mean_width"]) == pytest.approx((16.9, 0.9), rel=0.04)


def test_a_mask_file_beside_a_photo_marks_its_gaps_also_in_a_rerun(command):
    valid = with_gaps()
    geotiff([grey(stroke(9, end=(200, 60))) * valid] * 3, compress="jpeg")
    assert len(command("a.tif --out survey")["photos"][0]["cracks"]) > 1
    before = Path("a.tif").read_bytes()
    with rasterio.Env(GDAL_TIFF_INTERNAL_MASK=False), rasterio.open("a.tif", "r+") as file:
        file.write_mask(valid)
    Path("a.tif").write_bytes(before)
    (photo,) = command("survey")["photos"]
    assert [crack["max_width_at"]["y"] for crack in photo["cracks"]] == [pytest.approx(60, abs=1)]
    assert photo["totals"]["surface"] == pytest.approx(valid.sum() * 0.01, rel=0.002)
    Path("a.tif.msk").write_text("damaged")
    assert "a.tif.msk should mark" in crackbench.measure("a.tif").failures["a"]


@pytest.mark.parametrize(("count", "top"), [(4, np.uint8(1)), (6, np.uint16(257))])
def test_bands_that_name_no_colours_are_read_and_named(count, top, command):
    geotiff([grey() * top] * count, photometric="MINISBLACK")
    (photo,) = command("a.tif")["photos"]
    assert photo["cracks"][0]["mean_width"] == pytest.approx(0.9, rel=0.04)
    assert "These were read: 1, 2, 3" in photo["notes"][0]


def test_a_crack_through_several_windows_is_the_crack_of_one(command, monkeypatch, tiles_seen):
    geotiff([grey(stroke(7, (30, 40), (730, 700), (768, 768)))] * 3)
    (whole,) = command("a.tif --out whole")["photos"][0]["cracks"]
    monkeypatch.setattr(windows, "MOST_WHOLE_PIXELS", 1)
    monkeypatch.setattr(windows, "CORE_PX", 256)
    tiles_seen.clear()
    (parted,) = command("a.tif --out parted")["photos"][0]["cracks"]
    assert len(tiles_seen) >= 9
    for size in ("length", "mean_width", "area"):
        assert parted[size] == pytest.approx(whole[size], rel=0.005)
    assert np.array_equal(*(Image.open(f"{each}/masks/a.png") for each in ("whole", "parted")))


def test_a_png_too_large_to_decode_is_refused_from_its_header(command):
    def chunk(content):
        return (
            struct.pack(">I", len(content) - 4) + content + struct.pack(">I", zlib.crc32(content))
        )

    header = b"IHDR" + struct.pack(">IIBBBBB", 20_000, 20_000, 8, 2, 0, 0, 0)
    Path("a.png").write_bytes(b"\x89PNG\r\n\x1a\n" + chunk(header) + chunk(b"IDAT"))
    assert "over 250 megapixels, and only a TIFF" in crackbench.measure("a.png").failures["a"]


def local(unit, metres):
    return f'LOCAL_CS["Facade",UNIT["{unit}",{metres}],AXIS["X",EAST],AXIS["Y",NORTH]]'


@pytest.mark.parametrize(
    ("unit", "metres"), [("millimetre", 1e-3), ("unknown", 1e-2), ("metre", 1)]
)
def test_local_coordinates_are_in_their_own_unit(unit, metres, command):
    geotiff([grey()] * 3, local(unit, metres), Affine.scale(1e-4 / metres, -1e-4 / metres))
    (photo,) = command("a.tif")["photos"]
    assert photo["scale"]["mm_per_px"] == pytest.approx(0.1) and not photo["notes"]


def test_a_facades_cracks_are_written_in_its_own_coordinates_and_not_as_degrees(command):
    geotiff([grey()] * 3, local("metre", 1), Affine(1e-4, 0, 2, 0, -1e-4, 5))
    command("a.tif --out survey --gps")
    (row,) = rows_of(Path("survey/drawings/a.csv"))
    points = re.fullmatch(r"MULTILINESTRING \(\((.+)\)\)", row["WKT"])[1].split(",")
    assert np.loadtxt(points).mean(axis=0) == pytest.approx((2.01405, 4.99395), abs=1e-4)
    assert float(row["mean_width"]) == pytest.approx(0.9, rel=0.04)
    assert not Path("survey/drawings/a.geojson").exists()
    command("a.tif --out survey")
    assert not Path("survey/drawings/a.csv").exists()
