"""A report's folder. A new report replaces an earlier one, and no other file."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from crackbench.errors import CrackbenchError
from crackbench.io.files import read_json, some
from crackbench.runs.files import file_digest, write_json

MANIFEST = ".crackbench-report.json"
"""The digest of each file that the last report wrote. A file edited since is the user's."""

FIXED_NAMES = ("index.html", "scores.json", "images.csv", "points.csv", "tips.csv", "errors.png")


def check_report_folder(folder: Path, inputs: Iterable[Path]) -> None:
    """Refuse, before any scoring, a folder that cannot take a report."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not nearest.is_dir():
        raise CrackbenchError(f"{nearest} is a file. Give --report a folder.")
    for path in inputs:
        if path.is_dir() and folder.resolve().is_relative_to(path.resolve()):
            raise CrackbenchError(
                f"The report {folder} would lie in {path}, where its pictures would be taken for "
                "masks. Give --report a folder outside it."
            )
    _refuse_foreign(folder, FIXED_NAMES, _own_files(folder))


@contextmanager
def replacing_report(folder: Path) -> Iterator[Path]:
    """Yield an empty folder, whose files take the earlier report's place if all goes well."""
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".draft-", dir=folder) as name:
        yield (draft := Path(name))
        new = {file.name: file_digest(file) for file in sorted(draft.iterdir())}
        old = _own_files(folder)
        _refuse_foreign(folder, new, old)
        for file in old:
            (folder / file).unlink()
        write_json(folder / MANIFEST, new)
        for file in new:
            (draft / file).replace(folder / file)


def _own_files(folder: Path) -> set[str]:
    listed = read_json(folder / MANIFEST) if (folder / MANIFEST).exists() else {}
    if not listed or not isinstance(listed, dict):
        return set()
    present = (file for file in folder.iterdir() if file.name in listed and file.is_file())
    return {file.name for file in present if file_digest(file) == listed[file.name]}


def _refuse_foreign(folder: Path, names: Iterable[str], own: set[str]) -> None:
    if taken := [name for name in names if name not in own and (folder / name).exists()]:
        raise CrackbenchError(
            f"The report would overwrite {some(taken)} in {folder}, which crackbench did not write "
            "or which has been edited since. Give --report another folder."
        )
