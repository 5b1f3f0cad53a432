import json

import numpy as np
import pytest
import yaml
from click.testing import CliRunner
from crack_sets import by_mask, crack, photo, problems, save, splits_of, white, write_set

import crackbench
from crackbench.cli import main
from crackbench.data.load import load_data, load_set
from crackbench.errors import CrackbenchError

PLANKS = np.arange(64)[:, None].repeat(96, 1) < 5


def with_planks(mask):
    return np.select([mask, PLANKS], [255, 204]).astype(np.uint8)


def saved(root, **options):
    return crackbench.data_check(root, sheet=False, save_spec=True, **options).spec_file


def edit(file, change):
    spec = yaml.safe_load(file.read_text("utf-8"))
    change(spec)
    file.write_text(yaml.safe_dump(spec), "utf-8")


def test_the_check_shows_the_spec_and_saves_it_only_when_asked(tmp_path):
    root = write_set(tmp_path / "walls")
    command = ["data", "check", str(root), "--no-sheet", "--json"]
    spec = json.loads(CliRunner().invoke(main, command).stdout)["spec"]
    assert spec["masks"]["crack"] == [255]
    assert (spec["pairs"][3]["photo"], spec["pairs"][3]["label"]) == ("images/3.jpg", "masks/3.png")
    assert not list(root.glob("*.yaml"))
    CliRunner().invoke(main, [*command, "--save-spec"])
    assert yaml.safe_load((root / "dataset-spec.yaml").read_text()) == spec


def test_a_saved_spec_gives_the_same_set_after_a_move_and_needs_no_crack_value(tmp_path):
    root = write_set(tmp_path / "walls", "images/0{}.jpg", "masks/0{}.png", encode=with_planks)
    before = load_data([root], crack_value=255)
    saved(root, crack_value=255)
    moved = root.rename(tmp_path / "moved")
    assert load_data([moved]).fingerprint == before.fingerprint
    assert [s.name for s in load_set(moved).test] == [s.name for s in before.sets[0].test]
    by_mask(moved)


def test_a_saved_spec_replaces_all_guessing_and_names_new_photos(tmp_path):
    before = splits_of(by_mask(write_set(tmp_path)))
    saved(tmp_path)
    write_set(tmp_path, None, "other_masks/{}.png", encode=np.flipud)
    write_set(tmp_path, numbers=[10])
    save(tmp_path / "test.txt", "1\n2\n3\n")
    assert splits_of(by_mask(tmp_path)) == before
    assert problems(load_set(tmp_path), "not_listed") == [str(tmp_path / "images/10.jpg")]


def test_an_edited_spec_is_obeyed_by_training_and_by_scoring(tmp_path):
    root = write_set(tmp_path / "walls", encode=with_planks)

    def change(spec):
        spec["masks"]["crack"], spec["made_splits"] = [204], []
        for number, pair in enumerate(spec["pairs"]):
            pair["split"] = ["test", "val", "train"][min(number, 2)]

    edit(saved(root, crack_value=255), change)
    (tested,) = load_set(root).test
    assert tested.name == "0"
    assert np.array_equal(tested.read_mask(), PLANKS)
    guesses = save(tmp_path / "mine/0.png", white(PLANKS)).parent
    for labels in (root, root / "masks", root / "masks/0.png"):
        assert crackbench.score(guesses, labels, metrics="dice").column("dice") == [1]
    assert np.array_equal(load_set(root, 255).test[0].read_mask(), crack(0))


def test_a_spec_can_pair_files_that_no_name_would(tmp_path):
    pairs = []
    for number in range(4):
        save(tmp_path / f"{'abcd'[number]}.jpg", photo(number))
        save(tmp_path / f"m/{9 - number}.png", white(crack(number)))
        pairs.append(
            dict(name=f"w{number}", photo=f"{'abcd'[number]}.jpg", label=f"m\\{9 - number}.png")
        )
    save(tmp_path / "dataset-spec.yaml", yaml.safe_dump(dict(pairs=pairs)))
    by_mask(tmp_path, range(4))


def test_a_spec_without_pairs_leaves_them_to_be_found(tmp_path):
    root = write_set(tmp_path / "walls", encode=with_planks)
    save(root / "dataset-spec.yaml", "masks: {kind: mask, crack: [255]}")
    by_mask(root)
    guesses = write_set(tmp_path / "mine", None, "{}.png")
    for labels in (root, root / "masks"):
        assert crackbench.score(guesses, labels, metrics="dice").column("dice") == [1] * 10


def test_a_made_split_does_not_become_the_sets_own(tmp_path):
    saved(write_set(tmp_path))
    assert len(load_data([], test_data=[tmp_path]).test_sets[0].test) == 10


def test_shapes_are_read_through_a_saved_spec(tmp_path):
    write_set(tmp_path, masks=None, numbers=range(4))
    save(tmp_path / "classes.txt", "rust\ndefect\n")
    for number in range(4):
        lines = "0 0.5 0.5 0.9 0.5 0.9 0.9\n1 0.125 0.25 0.25 0.25 0.25 0.3125 0.125 0.3125"
        save(tmp_path / f"labels/{number}.txt", lines)
    saved(tmp_path, crack_value="defect")
    assert [sample.crack_pixels for sample in load_set(tmp_path).samples] == [13 * 5] * 4


def test_a_spec_says_how_predictions_are_scaled(tmp_path):
    root = write_set(tmp_path / "walls")
    edit(saved(root), lambda spec: spec.update(predictions=dict(kind="scores", full=100)))
    write_set(tmp_path, None, "mine/{}.npy", encode=lambda mask: np.where(mask, 80.5, 20.5))
    assert crackbench.score(tmp_path / "mine", root, metrics="dice").metrics == {"dice": 1}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda spec: spec["pairs"][2].update(split="tset"), r"spec\.yaml.*tset.*pairs\[2\]"),
        (lambda spec: spec.update(mask=spec.pop("masks")), r"spec\.yaml.*unknown field `mask`"),
        (lambda spec: spec["pairs"][2].update(photo=None), r"spec\.yaml.*must have its photo"),
        (lambda spec: spec["pairs"].append(spec["pairs"][0]), r"spec\.yaml.*twice"),
        (lambda spec: spec["pairs"][2].update(label="gone.png"), r"gone\.png cannot be read"),
        (lambda spec: spec["pairs"][2].pop("label"), r"spec\.yaml.*label"),
        (lambda spec: spec["pairs"][2].update(name="../2"), r"spec\.yaml.*not a relative path"),
        (lambda spec: spec.update(white=0), r"spec\.yaml.*white"),
        (lambda spec: spec.update(made_splits=["tset"]), r"spec\.yaml.*tset"),
        (lambda spec: spec.update(predictions=dict(kind="scores", full=0)), r"spec\.yaml.*full"),
        (lambda spec: spec["masks"].update(crack=[25]), r"No label.*25.*spec\.yaml"),
    ],
)
def test_a_wrong_edit_is_named(tmp_path, change, message):
    edit(saved(write_set(tmp_path)), change)
    with pytest.raises(CrackbenchError, match=message):
        load_set(tmp_path)


def test_a_slip_in_the_yaml_is_named_with_its_line(tmp_path):
    save(write_set(tmp_path) / "dataset-spec.yaml", "format: 1\nwhite: 255: 3\n")
    with pytest.raises(CrackbenchError, match=r"spec\.yaml.*line 2"):
        load_set(tmp_path)


@pytest.mark.parametrize(
    ("usual", "added", "suffix"), [(255, 1, "png"), (1, 255, "png"), (255, 1, "jpg")]
)
def test_a_mask_with_another_white_than_the_specs_is_not_read_as_empty(
    tmp_path, usual, added, suffix
):
    write_set(tmp_path, masks="masks/{}." + suffix, encode=lambda mask: mask * np.uint8(usual))
    file = saved(tmp_path)
    save(tmp_path / "masks/3.png", crack(3) * np.uint8(added))
    edit(file, lambda spec: spec["pairs"][3].update(label="masks/3.png"))
    with pytest.raises(CrackbenchError, match=rf"3\.png hold 0 and {added}.*read as empty"):
        load_set(tmp_path)
    edit(file, lambda spec: spec.update(mask_classes={"rust": added}))
    assert [s.name for s in load_set(tmp_path).samples if not s.crack_pixels] == ["3"]


def test_a_value_that_occurs_beside_the_crack_may_be_alone_in_a_mask(tmp_path):
    write_set(tmp_path, encode=lambda mask: np.select([mask, PLANKS], [1, 255]).astype(np.uint8))
    save(tmp_path / "masks/3.png", white(PLANKS))
    saved(tmp_path, crack_value=1)
    assert [s.name for s in load_set(tmp_path).samples if not s.crack_pixels] == ["3"]
