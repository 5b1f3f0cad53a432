import json
import shutil

import numpy as np
import pytest
from click.testing import CliRunner
from crack_sets import SIZE, crack, photo, save, white, write_set
from PIL import Image

from crackbench.api.data import data_check, data_split
from crackbench.cli import main
from crackbench.data.load import load_set
from crackbench.errors import CrackbenchError
from crackbench.report import contact_sheet


@pytest.fixture
def walls(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write_set(tmp_path / "walls")


def data(*arguments):
    return CliRunner().invoke(main, ["data", *map(str, arguments)], catch_exceptions=False)


def inked(path):
    pixels = np.array(Image.open(path)).astype(int)
    return (pixels[..., 0] - pixels[..., 1] > 120) & (pixels[..., 2] - pixels[..., 1] > 50)


def test_check_prints_json_and_leaves_the_set_alone(walls):
    bar = np.zeros(SIZE, bool)
    bar[30:37, 10:80] = True
    for number in range(10):
        mask = bar & (number > 0)
        save(walls / f"images/{number}.jpg", photo(number, mask))
        save(walls / f"masks/{number}.png", white(mask))
    before = sorted(walls.rglob("*"))
    result = json.loads(data("check", walls, "--json").stdout)
    assert (result["pairs"], result["splits"]) == (10, {"train": 7, "val": 2, "test": 1})
    assert result["crack_fraction"] == pytest.approx(0.9 * bar.mean())
    assert (result["empty_masks"], result["problems"]) == (1, [])
    assert result["widths_px"]["median"] == pytest.approx(7, abs=0.15)
    assert result["widths_px"]["histogram"]["5-10"] == 1
    assert result["tip_radii_px"]["count"] == 18
    assert inked(result["contact_sheet"]).any()
    assert sorted(walls.rglob("*")) == before


def test_check_prints_a_table_and_warns_on_standard_error(walls):
    save(walls / "masks/[red]99.png", white(crack(99)))
    result = data("check", walls, "--no-sheet")
    assert "10: 7 train, 2 val, 1 test" in result.stdout
    assert "[red]99.png" in result.stderr
    assert list(walls.parent.iterdir()) == [walls]


def test_a_fault_is_a_message_and_a_failure(walls):
    (walls / "masks/3.png").unlink()
    result = data("check", walls)
    assert result.exit_code == 1
    assert "3.jpg" in result.stderr


def test_nothing_is_written_unasked_into_a_set_or_over_its_files(walls, monkeypatch):
    monkeypatch.chdir(walls)
    monkeypatch.setattr("tempfile.tempdir", str(walls.parent))
    before = sorted(walls.rglob("*"))
    assert data_check(".").sheet.exists()
    assert data_split(".")["train"].exists()
    with pytest.raises(CrackbenchError, match="a file of the set"):
        data_check(".", sheet="masks/1.png")
    assert sorted(walls.rglob("*")) == before


def test_a_hairline_on_a_large_photo_shows_on_the_sheet(tmp_path):
    mask = crack(0, (1500, 2000), 1)
    save(tmp_path / "set/images/0.jpg", photo(0, mask))
    save(tmp_path / "set/masks/0.png", mask)
    contact_sheet.draw_set(load_set(tmp_path / "set"), tmp_path / "sheet.png")
    assert inked(tmp_path / "sheet.png").any(axis=0).sum() >= 0.79 * contact_sheet.SIDE_PX


def test_the_sheet_shows_what_augmentations_do(walls):
    def erase(pixels, mask, rng):
        return pixels, mask & False

    contact_sheet.draw_augmentations(load_set(walls), erase, walls.parent / "sheet.png")
    original, *augmented = np.array_split(inked("sheet.png"), contact_sheet.COLUMNS, axis=1)
    assert original.any()
    assert not any(part.any() for part in augmented)


def test_a_config_names_the_augmentations_on_the_sheet(walls):
    pytest.importorskip("mmengine")
    assert data("check", walls, "--config", "mobile_d_v5", "--sheet", "v5.png").exit_code == 0
    original, augmented, _ = np.array_split(inked("v5.png"), contact_sheet.COLUMNS, axis=1)
    assert augmented.any()
    assert augmented.sum() != original.sum()


def test_written_lists_hold_the_split_as_the_set_grows(walls):
    before = load_set(walls)
    assert data("split", walls).exit_code == 0
    lists = walls.parent / "walls-split"
    assert (lists / "test.txt").read_text() == f"images/{before.test[0].name}.jpg\n"
    shutil.copytree(lists, walls, dirs_exist_ok=True)
    write_set(walls, numbers=range(10, 40))
    assert load_set(walls).splits == before.splits


def test_split_never_replaces_another_list(walls):
    files = data_split(walls, out=walls)
    assert data_split(walls, out=walls) == files
    mine = save(walls.parent / "mine/val.txt", "my own\n")
    with pytest.raises(CrackbenchError, match="holds another list"):
        data_split(walls, out=mine.parent)
    assert [file.read_text() for file in mine.parent.iterdir()] == ["my own\n"]
