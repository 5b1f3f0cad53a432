"""The suite's validation sets, as folders that ``--val-data`` reads like any other."""

import shutil
from pathlib import Path

from filelock import FileLock

from crackbench.data.dataset import Dataset
from crackbench.io.files import GENERATED_MARKER, cache_folder
from crackbench.io.records import write_mask
from crackbench.io.writing import new_folder
from crackbench.suite.folders import fetched_folder
from crackbench.suite.photos import read_test_set
from crackbench.suite.sets import VERSION, validation_sets

KEYWORD = "benchmark"


def with_validation_sets(given: list[Path]) -> list[Path]:
    """Return the paths of ``--val-data``, with the suite's sets in place of ``benchmark``.

    ``benchmark:DIR`` takes them from a folder of the public sets, in place of a download.
    """
    folders = []
    for path in given:
        word, _, data = str(path).partition(":")
        if word == KEYWORD and not path.exists():
            folders += _folders(Path(data).expanduser() if data else None)
        else:
            folders.append(path)
    return folders


def _folders(data: Path | None) -> list[Path]:
    (root := cache_folder() / f"suite-{VERSION}" / "validation").mkdir(parents=True, exist_ok=True)
    with FileLock(root.with_suffix(".lock")):
        for each in validation_sets():
            if not (root / each.name).exists():
                _copy(read_test_set(each, fetched_folder(each, data, None)), root / each.name)
    return [root / each.name for each in validation_sets()]


def _copy(dataset: Dataset, folder: Path) -> None:
    with new_folder(folder) as draft:
        (draft / "val_img").mkdir()
        for sample in dataset.samples:
            shutil.copyfile(sample.photo, draft / "val_img" / sample.photo.name)
            write_mask(draft / "val_lab" / f"{sample.name}.png", sample.read_mask())
        if dataset.generated:
            shutil.copyfile(dataset.root / GENERATED_MARKER, draft / GENERATED_MARKER)
