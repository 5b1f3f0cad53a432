"""Sorting the files under a folder into photos, labels and the rest."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from crackbench.discovery.matching import Place
from crackbench.discovery.words import part_stem
from crackbench.errors import CrackbenchError
from crackbench.io import annotations
from crackbench.io.drawings import Drawing
from crackbench.io.files import (
    IMAGE_SUFFIXES,
    MASK_SUFFIXES,
    read_each,
    read_json,
    read_text,
    some,
    spread,
    walk,
)
from crackbench.io.photos import eight_bit, open_image
from crackbench.io.rasters import Value

PEEKS = 3
MOST_FOLDERS_PEEKED = 100  # beyond this, folders that differ only by a number count as one
FEW_LEVELS = 16
CITYSCAPES_VIEW = re.compile(r"(.+_gt(?:Fine|Coarse))_(?:color|instanceIds|labelTrainIds)")
LAST_WORD = re.compile(r"(.+)[-_. ]([^\W\d_]+)")


@dataclass(frozen=True, slots=True, eq=False)
class Found:
    """A photo or a label. A COCO file gives one for each of its images.

    Attributes:
        path: Its file.
        place: The folders and the stem by which it is paired.
        drawing: Its shapes, if it is not a mask.
        names_photo: The path of its photo as the label gives it.
        embeds_photo: Whether the label holds a copy of its photo.
    """

    path: Path
    place: Place
    drawing: Drawing | None = None
    names_photo: str = ""
    embeds_photo: bool = False


@dataclass
class Contents:
    """What lies under a folder."""

    root: Path
    files: list[Path]
    photos: list[Found] = field(default_factory=list)
    labels: list[Found] = field(default_factory=list)
    texts: list[Path] = field(default_factory=list)
    yolo_settings: dict[Path, dict[str, Any]] = field(default_factory=dict)
    class_names: dict[str, Value] = field(default_factory=dict)

    def summary(self) -> str:
        """Say what kinds of file were found where."""
        kinds = Counter((file.parent, file.suffix.lower() or "other") for file in self.files)
        groups = (f"{n} {suffix} in {folder}" for (folder, suffix), n in kinds.most_common())
        return some(groups, 8) or "no files"


def look_through(root: Path, files: list[Path] | None = None) -> Contents:
    """Sort the files under a folder, or some of them."""
    contents = Contents(root, walk(root) if files is None else files)
    by_suffix: defaultdict[str, list[Found]] = defaultdict(list)
    for file in contents.files:
        suffix = file.suffix.lower()
        kind = "raster" if suffix in MASK_SUFFIXES else suffix.replace(".yml", ".yaml")
        by_suffix[kind].append(Found(file, Place.of(file, root)))
    _sort_rasters(contents, by_suffix["raster"])
    _sort_texts(contents, by_suffix[".txt"] + by_suffix[".lst"], by_suffix[".yaml"])
    stems = {found.place.stem for found in contents.photos}
    alone = not contents.labels
    for labels in read_each(lambda f: _json_labels(f, alone, stems), by_suffix[".json"], None):
        contents.labels += labels
    for file in contents.files:
        contents.class_names |= _class_names(file)
    return contents


def _sort_rasters(contents: Contents, rasters: list[Found]) -> None:
    """Tell photos from masks by how a few of each kind look, and then by their names."""
    unsure: list[Found] = []
    stems = {found.place.stem for found in rasters}
    rasters = [
        f
        for f in rasters
        if not (
            (view := CITYSCAPES_VIEW.fullmatch(f.place.stem)) and f"{view[1]}_labelIds" in stems
        )
    ]
    for group in _kinds(rasters):
        role = group[0].place.role
        named_label = role not in (None, "photo")
        look = look_of([found.path for found in group]) or ("mask" if named_label else "photo")
        if look == "photo":
            contents.photos += group
        elif named_label or (look == "mask" and role is None):
            contents.labels += group
        else:
            unsure += group
    # What might be a mask is one only if nothing else is.
    (contents.photos if contents.labels else contents.labels).extend(unsure)


def _kinds(rasters: list[Found]) -> Iterable[list[Found]]:
    """Group files that share a folder, a suffix and the words round their stems."""
    stems = {(found.place.folders, found.place.stem) for found in rasters}
    many = len({found.place.folders for found in rasters}) > MOST_FOLDERS_PEEKED
    groups: defaultdict[tuple[object, ...], list[Found]] = defaultdict(list)
    for found in rasters:
        place = found.place
        before, _, after = part_stem(place.stem)
        # 12_L.png beside 12.png is another kind of file, whatever L means.
        last = LAST_WORD.fullmatch(place.stem)
        ending = last[2] if last and (place.folders, last[1]) in stems else ""
        folder = re.sub(r"\d+", "", "/".join(place.folders)) if many else place.folders
        groups[folder, found.path.suffix.lower(), before, after, ending].append(found)
    return groups.values()


def look_of(files: Sequence[Path]) -> str | None:
    """Return how most of a few files look: ``mask``, ``photo``, or ``flat`` if neither."""
    looks: Counter[str] = Counter()
    for path in spread(files, PEEKS):
        # A damaged file is reported with all the others, once every file has been read.
        with suppress(CrackbenchError):
            looks[_look(path) if path.suffix.lower() in IMAGE_SUFFIXES else "mask"] += 1
    return looks.most_common(1)[0][0] if looks else None


def _look(path: Path) -> str:
    with open_image(path) as image:
        image.draft("L", (256, 256))
        counts = np.array(eight_bit(image, path, "L").histogram())
        indexed = image.mode in ("1", "P")
    few = np.count_nonzero(counts) <= FEW_LEVELS
    if counts[:3].sum() + counts[-3:].sum() > 0.6 * counts.sum() or (few and indexed):
        return "mask"
    return "flat" if few or counts.max() > 0.6 * counts.sum() else "photo"


def _sort_texts(contents: Contents, texts: list[Found], yamls: list[Found]) -> None:
    folders: defaultdict[tuple[str, ...], list[Found]] = defaultdict(list)
    for found in texts:
        folders[found.place.folders].append(found)
    stems = {found.place.stem for found in contents.photos}
    polygons: list[Found] = []
    for group in folders.values():
        own = [found for found in group if found.place.stem in stems] if stems else group
        filled = [f.path for f in own if f.path.is_file() and f.path.stat().st_size]
        # The labels of crack-free photos are all empty, and a damaged label is still a label.
        labelled = bool(stems) and not contents.labels and group[0].place.role == "label"
        if own and (labelled or any(map(annotations.is_yolo, spread(filled, PEEKS)))):
            mine = set(own)
            polygons += [f for f in group if f in mine or annotations.is_yolo(f.path)]
    taken = {found.path for found in polygons}
    contents.texts = [found.path for found in texts if found.path not in taken]
    if not polygons:
        return
    names: dict[Path, dict[str, str]] = {}
    for text in contents.texts:
        if text.name.lower() == "classes.txt":
            listed = enumerate(read_text(text).split("\n"))
            names[contents.root] = {str(number): name.strip() for number, name in listed}
    for found in yamls:
        if settings := annotations.read_yolo_settings(found.path):
            contents.yolo_settings[found.path] = settings
            names[found.path.parent] = settings["names"]

    def read(found: Found) -> Found:
        above = (names[folder] for folder in found.path.parents if folder in names)
        classes = next(above, next(iter(names.values()), {}))
        return Found(found.path, found.place, annotations.yolo_drawing(found.path, classes))

    contents.labels += read_each(read, polygons, None)


def _json_labels(found: Found, needed: bool, stems: set[str]) -> list[Found]:
    try:
        document = read_json(found.path)
    except CrackbenchError:
        if needed or found.place.stem in stems:
            raise
        return []  # some other program's file, beside labels that are whole
    if not isinstance(document, dict):
        return []
    if "shapes" in document:
        drawing = annotations.labelme_drawing(found.path, document)
        photo, embedded = str(document.get("imagePath") or ""), bool(document.get("imageData"))
        return [Found(found.path, found.place, drawing, photo, embedded)]
    if not ("images" in document and "annotations" in document):
        return []
    labels = []
    for name, drawing in annotations.coco_drawings(found.path, document):
        photo_path = annotations.any_path(name)
        # The file's own name counts as a folder: instances_train.json gives a split.
        folders = (*found.place.folders, found.place.stem, *photo_path.parts[:-1])
        labels.append(Found(found.path, Place(folders, photo_path.stem), drawing, name))
    return labels


def _class_names(file: Path) -> dict[str, Value]:
    """Read the classes that Roboflow and CVAT list beside their masks."""
    if file.name == "_classes.csv":
        rows = re.findall(r"^\W*(\d{1,9})\W+(.+?)\W*$", read_text(file), re.MULTILINE)
        return {name: int(value) for value, name in rows}
    if file.name == "labelmap.txt":
        rows = re.findall(
            r"^([^#:\n]+):(\d{1,3}),(\d{1,3}),(\d{1,3})", read_text(file), re.MULTILINE
        )
        return {name: tuple(map(int, colour)) for name, *colour in rows}
    return {}
