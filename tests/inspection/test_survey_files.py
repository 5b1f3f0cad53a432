"""Photos and masks as phones and labelling tools leave them."""

from pathlib import Path

import numpy as np
import pytest
import tifffile
from scored_files import save
from surveyed_files import concrete, stroke

import crackbench

LEFT, RIGHT = stroke(5, end=(150, 60)), stroke(5, start=(130, 60))  # together 205 px long


def lengths(found):
    return {p["name"]: [crack["length"] for crack in p["cracks"]] for p in found["photos"]}


@pytest.mark.parametrize("video", ["IMG_2.MOV", "IMG_2_HEVC.MOV"])
def test_a_live_photos_video_is_skipped_and_another_is_not(video, command):
    save(Path("photos/IMG_2.jpg"), concrete(LEFT))
    Path("photos", video).touch()
    assert not command("photos")["not_measured"]
    Path("photos/IMG_3_HEVC.MOV").touch()
    assert list(command("photos", status=1)["not_measured"]) == ["IMG_3_HEVC.MOV"]


@pytest.mark.parametrize("names", [("wall.1", "north/pier"), ("0", "1")])
def test_a_folder_of_numbered_masks_is_one_photos_mask(names, command):
    for name in names:
        save(Path(f"photos/{name}.png"), concrete(LEFT | RIGHT))
        save(Path(f"masks/{name}/0.png"), LEFT)
        save(Path(f"masks/{name}/1.png"), RIGHT)
        Path(f"masks/{name}/metadata.csv").write_text("id,area")
    found = command("photos --masks-from masks --out survey")
    assert lengths(found) == {name: [pytest.approx(205, abs=2)] for name in names}
    Path(f"masks/{names[0]}/1.png").unlink()
    assert lengths(command("survey"))[names[0]] == [pytest.approx(115, abs=3)]
    save(Path(f"masks/{names[0]}/1.png"), RIGHT[:100])
    assert "1.png is 300×100 px" in crackbench.measure("survey").failures[names[0]]


def test_numbered_masks_that_mirror_numbered_photos_are_not_merged(command):
    for name, mask in {"wall": LEFT, "wall/0": LEFT, "wall/1": LEFT | RIGHT}.items():
        save(Path(f"photos/{name}.png"), concrete(mask))
        save(Path(f"masks/{name}.png"), mask)
    found = lengths(command("photos --masks-from masks"))
    assert found["wall/0"] + found["wall/1"] == pytest.approx([115, 205], abs=2)


@pytest.mark.parametrize("kind", ["int64", "uint64", "float64", "int8"])
def test_a_tiff_of_any_number_type_is_a_mask(kind, command):
    save(Path("photos/wall.png"), concrete(mask := LEFT | RIGHT))
    Path("masks").mkdir()
    tifffile.imwrite("masks/wall.tif", mask.astype(kind), compression="zlib")
    assert lengths(command("photos --masks-from masks")) == {"wall": [pytest.approx(205, abs=2)]}
    tifffile.imwrite("masks/wall.tif", np.stack([LEFT, RIGHT]).astype(kind))
    assert "several pages" in crackbench.measure("photos", masks_from="masks").failures["wall"]
