import shutil

import numpy as np
import pytest
from crack_sets import by_mask, crack, photo, problems, save, splits_of, white, write_set

from crackbench.data.load import load_data, load_set
from crackbench.errors import CrackbenchError

OWN = ["train"] * 5 + ["val"] * 2 + ["test"] * 3


def write_splits(root, photos, masks, words=("train", "val", "test")):
    for word, numbers in zip(words, (range(5), range(5, 7), range(7, 10)), strict=True):
        write_set(root, photos.replace("SPLIT", word), masks.replace("SPLIT", word), numbers)
    return root


@pytest.mark.parametrize(
    ("photos", "masks"),
    [
        ("Images/{}.JPG", "LABELS/{}.png"),
        ("images/{}.jpg.jpg", "annotations/{}.jpg.png"),
        ("JPEGImages/{}.jpg", "SegmentationClass/{}.png"),
        ("zebra/{}.png", "aardvark/{}.png"),
        ("imgs_a/{}.png", "imgs_b/{}.png"),
        ("{}.jpg", "masks/{}.png"),
        ("{}.jpg", "{}.png"),
        ("images/{}.jpg", "images/{}.png"),
        ("{}.png", "{}_mask.png"),
        ("w{}.png", "w{}-GT.png"),
        ("w{}.png", "w{}_L.png"),
        ("{}_img.png", "{}_lab.png"),
        ("a/image{}.jpg", "b/label{:03}.png"),
        ("a/Wall_{}.jpg", "b/mask_wall_{}.png"),
        ("a/wall {}_edge.jpg", "b/wall {}_edge.png"),
        ("{}_json/img.png", "{}_json/label.png"),
        ("cracktree200rgb/{}.jpg", "cracktree200_gt/{}.png"),
        ("img/AIGLE_RN/Im_GT_AIGLE_RN_C{}aor.jpg", "gt/AIGLE_RN/GT_AIGLE_RN_C{}a.png"),
        ("imagesTr/c_{}_0000.png", "labelsTr/c_{}.png"),
        ("裂缝 [2024]/照片/Façade ({}).jpg", "裂缝 [2024]/其他/Fac\u0327ade ({}).png"),
    ],
)
def test_pairs_are_found_by_stem_in_any_folders(tmp_path, photos, masks):
    assert sorted(splits_of(by_mask(write_set(tmp_path, photos, masks)))).count("train") == 7


@pytest.mark.parametrize("words", [("train", "val", "test"), ("Training", "valid", "TEST")])
@pytest.mark.parametrize(
    ("photos", "masks"),
    [
        ("SPLIT_img/{}.jpg", "SPLIT_lab/{}.png"),
        ("SPLIT/images/{}.jpg", "SPLIT/masks/{}.png"),
        ("images/SPLIT/{}.jpg", "annotations/SPLIT/{}.png"),
        ("set/img_dir/SPLIT/{}.jpg", "set/ann_dir/SPLIT/{}.png"),
        ("SPLITcrop/{}.jpg", "SPLITcrop/{}.png"),
        ("SPLIT/{}.png", "SPLITannot/{}.png"),
        ("images/SPLIT/{}.jpg", "masks/{}.png"),
    ],
)
def test_a_sets_own_split_is_kept(tmp_path, photos, masks, words):
    samples = by_mask(write_splits(tmp_path, photos, masks, words))
    assert splits_of(samples) == OWN
    assert all(sample.name == str(number) for number, sample in samples.items())


def test_a_roboflow_export_of_masks(tmp_path):
    stem = "SPLIT/wall{0}_jpg.rf.0a{0}bc"
    assert splits_of(by_mask(write_splits(tmp_path, stem + ".jpg", stem + "_mask.png"))) == OWN


def test_the_folders_above_a_set_say_nothing_of_its_split(tmp_path):
    assert splits_of(by_mask(write_set(tmp_path / "test/masks"))).count("test") == 1


@pytest.mark.parametrize(
    ("photos", "masks"),
    [("{}/images", "{}/masks"), ("images/{}", "masks/{}"), ("{}/foo", "{}/bar")],
)
def test_one_stem_in_several_subfolders(tmp_path, photos, masks):
    for number in range(10):
        site, stem = f"site{number // 2}", f"DJI_000{number % 2}"
        save(tmp_path / photos.format(site) / f"{stem}.JPG", photo(number))
        save(tmp_path / masks.format(site) / f"{stem}.png", white(crack(number)))
    assert len({sample.name for sample in by_mask(tmp_path).values()}) == 10
    (tmp_path / masks.format("site1") / "DJI_0000.png").unlink()
    with pytest.raises(CrackbenchError, match=r"1 photo: \S*site1"):
        load_set(tmp_path)


def test_clutter_and_links_that_loop_are_passed_over(tmp_path):
    write_set(tmp_path)
    for name in ("images/Thumbs.db", ".DS_Store", "masks/._1.png", "__MACOSX/images/1.jpg"):
        save(tmp_path / name.replace(".png", ".txt").replace(".jpg", ".txt"), "x").rename(
            tmp_path / name
        )
    save(tmp_path / "README.txt", "10 photos")
    save(tmp_path / "info.json", "{not JSON")
    (tmp_path / "images/all").symlink_to(tmp_path)
    by_mask(tmp_path)
    assert not load_set(tmp_path).problems


def test_pictures_made_from_the_labels_are_passed_over(tmp_path):
    write_splits(tmp_path, "images/SPLIT/{}.png", "annotations/SPLIT/{}.png")
    write_set(tmp_path, "overlays/{}.jpg", "centerlines/train/{}.png", range(5), np.flipud)
    write_set(tmp_path, None, "SegmentationObject/{}.png", encode=np.fliplr)
    assert splits_of(by_mask(tmp_path)) == OWN
    assert not load_set(tmp_path).problems


def test_a_pool_that_repeats_the_splits_is_read_once(tmp_path):
    write_splits(write_set(tmp_path), "SPLIT/images/{}.jpg", "SPLIT/masks/{}.png")
    assert splits_of(by_mask(tmp_path)) == OWN
    assert not load_set(tmp_path).dropped


def test_flat_drawn_photos_are_still_photos(tmp_path):
    for number in range(4):
        save(tmp_path / f"{number}.png", np.where(crack(number), 40, 180).astype(np.uint8))
        save(tmp_path / f"{number}_mask.png", white(crack(number)))
    assert {sample.photo.stem for sample in load_set(tmp_path).samples} == set("0123")


def test_a_photo_without_a_mask_is_named(tmp_path):
    (write_set(tmp_path) / "masks/9.png").unlink()
    with pytest.raises(CrackbenchError, match=r"(?s)9\.jpg.*Looked for.*_mask.*--negatives"):
        load_set(tmp_path)


def test_photos_that_were_never_labelled_are_left_out_with_a_warning(tmp_path):
    write_set(write_set(tmp_path), masks=None, numbers=range(200, 212))
    write_set(tmp_path, "unseen/{}.jpg", None, [300])
    by_mask(tmp_path)
    assert len(problems(load_set(tmp_path), "no_label")) == 13


def test_a_mask_without_a_photo_is_reported(tmp_path):
    write_set(write_set(tmp_path), photos=None, numbers=[77])
    assert problems(load_set(tmp_path), "no_photo") == [str(tmp_path / "masks/77.png")]


@pytest.mark.parametrize("rival", ["masks/3.bmp", "masks/3_mask.png", "masks_v2/3.png"])
def test_two_candidates_for_one_mask_are_both_named(tmp_path, rival):
    save(write_set(tmp_path) / rival, white(crack(3, width=4)))
    with pytest.raises(CrackbenchError, match="two candidates") as error:
        load_set(tmp_path)
    assert all(str(tmp_path / name) in str(error.value) for name in (rival, "masks/3.png"))


def test_two_folders_of_masks_that_agree_are_one(tmp_path):
    by_mask(write_set(write_set(tmp_path), None, "gt/{}.bmp", encode=np.logical_not))


def test_two_photos_for_one_mask_are_both_named(tmp_path):
    save(write_set(tmp_path) / "images/3.png", photo(30))
    with pytest.raises(CrackbenchError, match=r"3\.jpg, \S*3\.png"):
        load_set(tmp_path)


@pytest.mark.parametrize(("photos", "masks"), [("a{}", "b{}"), ("w{}_1", "w{}_2")])
def test_files_are_never_paired_by_their_order(tmp_path, photos, masks):
    write_set(tmp_path, f"images/{photos}.jpg", f"masks/{masks}.png")
    with pytest.raises(CrackbenchError, match=r"(?s)no names pair up.*10 \.jpg in"):
        load_set(tmp_path)


def test_folders_that_are_not_a_set_are_explained(tmp_path):
    write_set(tmp_path / "walls")
    save(tmp_path / "packed/set.zip", "PK")
    for folder, message in (
        ("wall", "Did you mean walls"),
        ("walls/images", "photos but no labels"),
        ("walls/masks", "labels but no photos"),
        ("packed", r"(?s)no images.*1 \.zip.*Unpack"),
        ("packed/set.zip", "unpack"),
    ):
        with pytest.raises(CrackbenchError, match=message):
            load_data([tmp_path / folder])


@pytest.mark.parametrize(
    ("folder", "line"),
    [
        ("", "images/wall {}.jpg"),
        ("ImageSets/Segmentation", "wall {}"),
        ("lists", "images/wall {0}.jpg masks/wall {0}.png"),
        ("splits", "D:\\old\\images\\WALL {}.JPG  "),
        ("", '"./images/wall {0}.jpg","./masks/wall {0}.png"'),
    ],
)
@pytest.mark.parametrize(("start", "end"), [("", "\n"), ("\ufeff", "\r\n\r\n")])
def test_lists_give_the_split(tmp_path, folder, line, start, end):
    write_set(tmp_path, "images/wall {}.jpg", "masks/wall {}.png")
    for split in ("train", "val", "test"):
        lines = (line.format(number) + end for number in range(10) if OWN[number] == split)
        save(tmp_path / folder / f"{split}.txt", start + "".join(lines))
    save(tmp_path / folder / "trainval.txt", "\n".join(line.format(n) for n in range(7)))
    save(tmp_path / "ImageSets/Main/test.txt", "wall 0\n")
    assert splits_of(by_mask(tmp_path)) == OWN
    assert not load_set(tmp_path).problems


def test_a_listed_stem_that_several_photos_have_needs_its_folder(tmp_path):
    for number in range(10):
        site, stem = ("north", "south")[number // 5], number % 5
        save(tmp_path / f"{site}/images/{stem}.jpg", photo(number))
        save(tmp_path / f"{site}/masks/{stem}.png", white(crack(number)))
    save(tmp_path / "test.txt", "1.jpg\n")
    with pytest.raises(CrackbenchError, match="List it with its folder"):
        load_set(tmp_path)
    save(tmp_path / "test.txt", "south/images/1.jpg\n")
    assert [number for number, s in by_mask(tmp_path).items() if s.split == "test"] == [6]


def test_what_the_lists_omit_repeat_or_invent_is_reported(tmp_path):
    (write_set(tmp_path) / "masks/9.png").unlink()
    save(tmp_path / "train.txt", "0\n1\n2\n3\n4\n5\n6\n7\n")
    save(tmp_path / "test.txt", "7\n8\n44\n")
    dataset = load_set(tmp_path)
    assert [sample.name for sample in dataset.test] == ["7", "8"]
    assert problems(dataset, "copy") == [str(tmp_path / "images/7.jpg")]
    assert problems(dataset, "not_listed") == [str(tmp_path / "images/9.jpg")]
    assert problems(dataset, "not_found") == ["44"]


def test_a_test_list_alone_leaves_the_rest_for_training(tmp_path):
    save(write_set(tmp_path) / "test.txt", "1\n2\n")
    assert sorted(splits_of(by_mask(tmp_path))) == ["test"] * 2 + ["train"] * 7 + ["val"]


def test_lists_that_name_no_photo_are_refused(tmp_path):
    save(write_set(tmp_path) / "test.txt", "north\nsouth\n")
    with pytest.raises(CrackbenchError, match=r"test\.txt"):
        load_set(tmp_path)


def test_folds_that_disagree_are_not_guessed_between(tmp_path):
    for fold in "01":
        save(write_set(tmp_path) / f"fold{fold}/test.txt", fold)
        save(tmp_path / f"fold{fold}/train.txt", "\n".join(set("0123456789") - {fold}))
    with pytest.raises(CrackbenchError, match="Copy the lists that you mean"):
        load_set(tmp_path)
    shutil.copytree(tmp_path / "fold1", tmp_path, dirs_exist_ok=True)
    assert by_mask(tmp_path)[1].split == "test"


@pytest.mark.parametrize("name", ["test.csv", "test_example.txt"])
def test_a_split_list_that_is_not_used_is_named(tmp_path, name):
    listing = save(write_set(tmp_path) / name, "elsewhere/wall.jpg\n")
    assert problems(load_set(tmp_path), "unused_list") == [str(listing)]
