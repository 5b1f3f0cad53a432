"""Splits given as lists of photos: train.txt and its like, and YOLO's data.yaml."""

import csv
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import zip_longest
from pathlib import Path

from crackbench.discovery.classes import fold
from crackbench.discovery.contents import Contents, Found
from crackbench.discovery.findings import Findings
from crackbench.discovery.words import (
    EVALUATION,
    FILLERS,
    ROLE_WORDS,
    SECONDARY,
    SPLIT_WORDS,
    SPLITS,
    evaluation_split,
    folder_words,
    plain_stem,
    role_of,
    split_of,
)
from crackbench.errors import CrackbenchError
from crackbench.io.annotations import YoloSettings
from crackbench.io.files import (
    IMAGE_SUFFIXES,
    any_path,
    name_list,
    read_text,
    reading,
    shared_start,
)

LIST_WORDS = SPLIT_WORDS.keys() | ROLE_WORDS.keys() | FILLERS | EVALUATION
LIST_WORDS |= {"autosplit", "files", "ids", "names", "pair", "pairs", "split"}
OTHER_VOC_TASKS = ("Action", "Layout", "Main")
# The photo in a line of "photo mask", whose path may hold spaces.
FIRST_PHOTO = re.compile(
    rf"""["']?(.+?({"|".join(map(re.escape, sorted(IMAGE_SUFFIXES)))}))["']?[\s,;]""", re.IGNORECASE
)


class _Photos:
    """Finds a photo from as much of its path as a list gives."""

    def __init__(self, photos: Iterable[Found]) -> None:
        self.by_stem: defaultdict[str, list[Found]] = defaultdict(list)
        for photo in photos:
            self.by_stem[plain_stem(photo.place.stem)].append(photo)

    def named(self, line: str, split: str, source: Path) -> Found | None:
        first = FIRST_PHOTO.match(line)
        for text in (line, first[1] if first else re.split(r"[\s,;]", line)[0]):
            path = any_path(text.strip("\"'"))
            if photos := self.by_stem.get(plain_stem(path.name)):
                return photos[0] if len(photos) == 1 else _best(photos, path.parts, split, source)
        return None


def _best(photos: list[Found], parts: Sequence[str], split: str, source: Path) -> Found:
    def fit(photo: Found) -> tuple[int, ...]:
        folders = [fold(name) for name in reversed(photo.place.folders)]
        return (
            shared_start([folders, listed]),
            bool(listed) and folders == listed,
            photo.place.split == split,
            fold(photo.path.name) == fold(parts[-1]),
            shared_start([photo.path.parts, source.parts]),
        )

    listed = [fold(name) for name in reversed(parts[:-1])]
    best = max(map(fit, photos))
    fitting = [photo for photo in photos if fit(photo) == best]
    if len(fitting) > 1:
        raise CrackbenchError(
            f"{source} lists {'/'.join(parts)}, which could be any of "
            f"{name_list(photo.path for photo in fitting)}. List it with its folder."
        )
    return fitting[0]


def listed_splits(
    contents: Contents, splits: Mapping[Found, str | None], findings: Findings
) -> dict[Found, str | None]:
    """Return each photo's split once the lists have spoken, without the photos they omit."""
    lists = _list_files(contents, [f for f in contents.texts if _plainly_named(f)])
    if not lists and not contents.yolo_settings and not any(splits.values()):
        lists = _other_lists(contents, list(splits), findings)
    if not lists and not contents.yolo_settings:
        return dict(splits)
    photos = _Photos(splits)
    listed: dict[Found, str] = {}
    for group in lists:
        named = [(split, file, _read(file, split, photos, findings)) for split, file in group]
        for _, file, found in named:
            if not (found or any(splits.values())) and read_text(file).strip():
                raise CrackbenchError(
                    f"No line of {file} names a photo of the set, such as "
                    f"{next(iter(splits)).path.name}. Fix the list, or remove it."
                )
        _merge(listed, named, findings)
    if not listed:
        for file, settings in contents.yolo_settings.items():
            _merge(listed, list(_yolo_splits(file, settings, splits, photos, findings)), findings)
    if not listed:
        return dict(splits)
    given = set(listed.values())
    kept = (p for p, own in splits.items() if p in listed or (own or "train") not in given)
    result: dict[Found, str | None] = {p: listed.get(p) or splits[p] or "train" for p in kept}
    omitted = (photo.path for photo in splits if photo not in result)
    findings.problem("not_listed", "left out {photo} that no split lists", omitted)
    return result


def _plainly_named(file: Path) -> bool:
    return LIST_WORDS.issuperset(folder_words(file.stem))


def _other_lists(
    contents: Contents, found: list[Found], findings: Findings
) -> list[list[tuple[str, Path]]]:
    """Return files such as test.csv and test_example.txt, if they list some of the photos."""
    tables = [*contents.texts, *(file for file in contents.files if file.suffix.lower() == ".csv")]
    tables = [f for f in tables if split_of([f.stem]) or evaluation_split([f.stem], ["train"])]
    if not tables:
        return []
    photos = _Photos(found)

    def lists_photos(file: Path) -> bool:
        lines = _lines(file, photos)
        fitting = sum(photos.named(line, "", file) is not None for line in lines)
        about = role_of(folder_words(file.stem)) in SECONDARY or "log" in folder_words(file.stem)
        return not about and len(lines) <= 2 * fitting and 0 < fitting < len(found)

    lists = _list_files(contents, list(filter(lists_photos, tables)))
    for group in lists:
        if len(dict(group)) < len(group):
            raise CrackbenchError(
                f"{name_list(file for _, file in group)} give more than one list for a split. Copy "
                "those that you mean to train.txt, val.txt and test.txt."
            )
    findings.problem(
        "unused_list",
        "did not take the split from {file}",
        [] if lists else tables,
        "If they list the splits, name them train.txt, val.txt and test.txt.",
    )
    return lists


def _lines(file: Path, photos: _Photos) -> list[str]:
    """Return a list's lines, or the column of a table that names photos."""
    lines = [line.strip() for line in read_text(file).splitlines() if line.strip()]
    if file.suffix.lower() != ".csv" or not lines:
        return lines

    def known(cell: str) -> bool:
        return plain_stem(any_path(cell).name) in photos.by_stem

    def fit(column: Sequence[str]) -> tuple[bool, bool, int]:
        # A column of row numbers or classes fits photos that are called 0.jpg and 1.jpg.
        cells = set(filter(known, column))
        return any("." in cell for cell in cells), bool(cells and column[0]), len(cells)

    with reading(file, "CSV"):
        rows = csv.reader(lines, delimiter=max(",;\t", key=lines[0].count))
        column = max(zip_longest(*rows, fillvalue=""), key=fit)
    return list(column if known(column[0]) else column[1:])


def _list_files(contents: Contents, files: Sequence[Path]) -> list[list[tuple[str, Path]]]:
    """Return the lists of each folder that has some."""
    folders: defaultdict[Path, list[tuple[str, Path]]] = defaultdict(list)
    named = {file: split_of([file.stem]) for file in files}
    splits = set(named.values())
    for file, own in named.items():
        if split := own or evaluation_split([file.stem], splits):
            folders[file.parent].append((split, file))
    for group in folders.values():
        pooled = [(s, file) for s, file in group if re.search("train.?val", file.stem.lower())]
        if len(pooled) < sum(split == "train" for split, _ in group):
            group[:] = [item for item in group if item not in pooled]
    # The set's own lists overrule any below them, and VOC lists other tasks' images too.
    for wanted in (contents.root, contents.root / "splits"):
        if wanted in folders:
            return [folders[wanted]]
    ours = [group for folder, group in folders.items() if folder.name not in OTHER_VOC_TASKS]
    return ours or list(folders.values())


def _read(file: Path, split: str, photos: _Photos, findings: Findings) -> list[Found]:
    found = [(line, photos.named(line, split, file)) for line in _lines(file, photos)]
    unknown = [line for line, photo in found if photo is None and not line.startswith("#")]
    findings.problem("not_found", f"{{line}} naming no photo of the set in {file}", unknown)
    return [photo for _, photo in found if photo]


def _merge(
    listed: dict[Found, str], lists: list[tuple[str, Path, list[Found]]], findings: Findings
) -> None:
    """Add one folder's lists. A photo that two of them name is held out."""
    own: dict[Found, str] = {}
    twice = []
    for split, file, photos in sorted(lists, key=lambda item: SPLITS.index(item[0])):
        for photo in photos:
            if listed.get(photo, split) != split:
                raise CrackbenchError(
                    f"{file} puts {photo.path} in {split}, but a list in another folder puts it in "
                    f"{listed[photo]}. Copy the lists that you mean into the set's own folder."
                )
            if own.get(photo, split) != split:
                twice.append(photo.path)
            own[photo] = split
    what = "dropped {photo}, listed in two splits, from the earlier one"
    findings.problem("copy", what, twice)
    listed |= own
    if files := [file for _, file, photos in lists if photos]:
        findings.note(f"the splits are those in {name_list(dict.fromkeys(files))}")


def _yolo_splits(
    file: Path,
    settings: YoloSettings,
    splits: Mapping[Found, str | None],
    photos: _Photos,
    findings: Findings,
) -> Iterator[tuple[str, Path, list[Found]]]:
    """Follow data.yaml from where it lies: its ``path`` may be that of another machine."""
    seen: set[Path] = set()
    root = any_path(settings.path)
    val = settings.val or settings.valid or settings.validation
    for split, given in zip(SPLITS, (settings.train, val, settings.test), strict=True):
        for text in filter(None, given if isinstance(given, list) else [given]):
            parts = [part for part in (root / text.strip()).parts if part not in ("..", "\\")]
            tails = (file.parent.joinpath(*parts[start:]) for start in range(len(parts)))
            found = next(filter(os.path.exists, tails), None)  # Path.exists fails on a long name
            if found is None or found in seen:
                continue
            seen.add(found)  # a set with no validation images often names its training ones twice
            if found.is_file():
                yield split, found, _read(found, split, photos, findings)
            else:
                depth = len(found.parts)
                yield split, file, [p for p in splits if p.path.parts[:depth] == found.parts]
