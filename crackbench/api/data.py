"""Checking a dataset, and writing its split."""

import tempfile
from dataclasses import replace
from pathlib import Path

from crackbench.data.checks import Check, summarise
from crackbench.data.dataset import Dataset
from crackbench.data.load import load_set, no_crack, read_set
from crackbench.discovery import SPEC_FILE
from crackbench.errors import CrackbenchError
from crackbench.io.files import SHEET_ENDING, read_text
from crackbench.io.writing import replacing
from crackbench.report import contact_sheet


def data_check(
    data: str | Path,
    *,
    crack_value: str | int | None = None,
    config: str | Path | None = None,
    sheet: str | Path | bool = True,
    save_spec: bool = False,
) -> Check:
    """Check a set as a run would, describe its cracks, and draw a contact sheet.

    >>> len(data_check("walls", sheet=False).dataset.samples)
    15

    Args:
        data: The set's folder.
        crack_value: The crack's value or class, where labels hold several.
        config: A config or zoo name, whose augmentations the sheet then shows.
        sheet: Where to write the sheet, as PNG or JPEG; by default in the current folder, unless
            that is inside the set. ``False`` writes none.
        save_spec: Writes all that was decided to ``dataset-spec.yaml`` in the set's folder. That
            file can be edited, and every command then reads it and guesses nothing.
    """
    augment = None
    if config is not None:
        from crackbench.api.configs import config_augmentations

        augment = config_augmentations(config)
    if not isinstance(sheet, bool) and Path(sheet).suffix.lower() not in (".png", ".jpg", ".jpeg"):
        raise CrackbenchError(f"{sheet} cannot be the contact sheet. Give a .png or .jpg file.")
    checked = read_set(Path(data), crack_value)
    dataset = checked.dataset()
    if dataset.train and not any(sample.crack_pixels for sample in dataset.train):
        raise no_crack(dataset)
    result = summarise(dataset, checked.final_spec())
    if save_spec:
        with replacing(dataset.root / SPEC_FILE) as draft:
            draft.write_text(result.spec.to_yaml(dataset.root), "utf-8")
        result = replace(result, spec_file=dataset.root / SPEC_FILE)
    if sheet is False:
        return result
    path = _outside(dataset) / f"{dataset.name}-{SHEET_ENDING}" if sheet is True else Path(sheet)
    if path.exists():
        inputs = (
            file for s in (*dataset.samples, *dataset.dropped) for file in (s.photo, s.label_path)
        )
        if any(map(path.samefile, inputs)):
            raise CrackbenchError(f"{path} is a file of the set. Give the sheet another name.")
    if augment:
        contact_sheet.draw_augmentations(dataset, augment, path)
    else:
        contact_sheet.draw_set(dataset, path)
    return replace(result, sheet=path)


def data_split(
    data: str | Path, *, out: str | Path | None = None, crack_value: str | int | None = None
) -> dict[str, Path]:
    """Write the split that a run uses, as a list of photos for each of train, val and test.

    >>> [path.name for path in data_split("walls", out="lists").values()]
    ['train.txt', 'val.txt', 'test.txt']

    Args:
        data: The set's folder.
        out: The folder for the lists; by default ``NAME-split`` in the current folder. Lists in
            the set's own folder fix its split from then on.
        crack_value: The crack's value or class, where labels hold several.

    Returns:
        The file of each split. Its lines are paths from the set's folder.
    """
    dataset = load_set(Path(data), crack_value)
    folder = _outside(dataset) / f"{dataset.name}-split" if out is None else Path(out)
    files = {split: folder / f"{split}.txt" for split in dataset.splits}
    lines = {
        files[split]: [sample.photo.relative_to(dataset.root).as_posix() for sample in samples]
        for split, samples in dataset.splits.items()
    }
    for file, photos in lines.items():
        if file.exists() and read_text(file).splitlines() != photos:
            raise CrackbenchError(f"{file} holds another list. Remove it, or choose another --out.")
    for file, photos in lines.items():
        if not file.exists():
            with replacing(file) as draft:
                text = "".join(f"{photo}\n" for photo in photos)
                draft.write_text(text, "utf-8", "surrogateescape", newline="\n")
    return files


def _outside(dataset: Dataset) -> Path:
    """Return a folder to write to unasked: the current one, unless that is in the user's set."""
    if Path.cwd().resolve().is_relative_to(dataset.root.resolve()):
        return Path(tempfile.mkdtemp(prefix="crackbench-"))
    return Path()
