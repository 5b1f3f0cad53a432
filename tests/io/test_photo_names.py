import pytest

from crackbench.io.photos import find_photos


@pytest.mark.parametrize(
    ("files", "names"),
    [
        ("home/ann/north/1.jpg mnt/disk/south/1.jpg", "north/1 south/1"),
        ("home/ann/day/1.jpg mnt/disk/day/1.jpg mnt/2.jpg", "ann/day/1 disk/day/1 2"),
        ("home/ann/1.jpg home/ann/1.png mnt/2.jpg", "ann/1.jpg ann/1.png 2"),
        ("home/a/1.jpg home/a/1.png mnt/b/1.jpg mnt/b/1.png", "a/1.jpg a/1.png b/1.jpg b/1.png"),
    ],
)
def test_photos_of_one_name_gain_no_more_of_their_paths_than_they_need(tmp_path, files, names):
    paths = [tmp_path / file for file in files.split()]
    for path in paths:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    assert find_photos(paths) == dict(zip(names.split(), paths, strict=True))
