"""Sorting the files under a folder into photos, labels and the rest."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from crackbench.discovery.label_files import LabelFiles
from crackbench.discovery.places import Place
from crackbench.discovery.spec import PairSpec
from crackbench.discovery.words import part_stem, plain_stem
from crackbench.errors import CrackbenchError
from crackbench.io.annotations import Drawing, YoloSettings, is_yolo, read_yolo_settings
from crackbench.io.files import (
    IMAGE_SUFFIXES,
    MASK_SUFFIXES,
    name_list,
    read_each,
    read_text,
    spread,
)
from crackbench.io.photos import eight_bit, open_image, own_white
from crackbench.io.rasters import Value

PEEKS = 3
DEEP_SUFFIXES = (".png", ".tif", ".tiff", ".pgm", ".ppm")
MOST_FOLDERS_PEEKED = 100  # beyond this, folders that differ only by a number count as one
FEW_LEVELS = 16
CITYSCAPES_VIEW = re.compile(r"(.+_gt(?:Fine|Coarse))_(?:color|instanceIds|labelTrainIds)")
LAST_WORD = re.compile(r"(.+)[-_. ]([^\W\d_]+)")


@dataclass(frozen=True, slots=True, eq=False)
class Found:
    """A photo or a label, with the place by which it is paired. The rest is as in ``PairSpec``."""

    path: Path
    place: Place
    drawing: Drawing | None = None
    image: str = ""
    classes: Path | None = None

    def pair(self, name: str) -> PairSpec:
        """Return a pair with this label."""
        photo = self.drawing.photo if self.drawing else None
        return PairSpec(name, photo, self.path, self.image, self.classes)


@dataclass
class Contents:
    """What lies under a folder. ``results`` are a model's, and never labels."""

    root: Path
    files: list[Path]
    photos: list[Found] = field(default_factory=list)
    labels: list[Found] = field(default_factory=list)
    results: list[Found] = field(default_factory=list)
    texts: list[Path] = field(default_factory=list)
    yolo_settings: dict[Path, YoloSettings] = field(default_factory=dict)
    class_names: dict[str, Value] = field(default_factory=dict)

    def summary(self) -> str:
        """Say what kinds of file were found where."""
        kinds = Counter((file.parent, file.suffix.lower() or "other") for file in self.files)
        groups = (f"{n} {suffix} in {folder}" for (folder, suffix), n in kinds.most_common())
        return name_list(groups, 8) or "no files"


def look_through(root: Path, paths: list[Path], files: LabelFiles) -> Contents:
    """Sort some of the files under a folder."""
    contents = Contents(root, paths)
    by_suffix: defaultdict[str, list[Found]] = defaultdict(list)
    for file in paths:
        suffix = file.suffix.lower()
        by_suffix["raster" if suffix in MASK_SUFFIXES else suffix].append(
            Found(file, Place.of(file, root))
        )
        contents.class_names |= _class_names(file)
    _sort_rasters(contents, by_suffix["raster"])
    stems = {found.place.stem for found in contents.photos}
    annotated = _sort_texts(contents, by_suffix[".txt"] + by_suffix[".lst"], stems)
    folded = set(map(plain_stem, stems)) if by_suffix[".json"] else set()
    alone = not (contents.labels or annotated)

    def read(found: Found) -> list[Found]:
        try:
            drawings = files.drawings(found.path, found.classes)
        except CrackbenchError:
            ours = found.path.suffix.lower() not in (".json", ".xml")
            if alone or ours or plain_stem(found.place.stem) in folded:
                raise
            return []  # some other program's file, beside labels that are whole
        return [
            Found(found.path, Place.of(found.path, root, image), drawing, image, found.classes)
            for image, drawing in drawings.items()
        ]

    # Supervisely keeps each photo's file in PROJECT/DATASET/ann.
    metas = {file.parent: file for file in paths if file.name == "meta.json"}
    for found in by_suffix[".json"] + by_suffix[".xml"]:
        folder = found.path.parent
        meta = metas.get(folder.parent.parent) if folder.name == "ann" else None
        annotated.append(Found(found.path, found.place, classes=meta))
    for labels in read_each(read, annotated, None):
        results = labels and labels[0].drawing and labels[0].drawing.format == "COCO results"
        (contents.results if results else contents.labels).extend(labels)
    return contents


def _sort_rasters(contents: Contents, rasters: list[Found]) -> None:
    """Tell photos from masks by how a few of each kind look, and then by their names."""
    unsure: list[Found] = []
    stems = {found.place.stem for found in rasters}
    views = ((found, CITYSCAPES_VIEW.fullmatch(found.place.stem)) for found in rasters)
    rasters = [found for found, view in views if not (view and f"{view[1]}_labelIds" in stems)]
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


def white_level(photos: Iterable[Path | None]) -> int | None:
    """Return the one level that is white in a set's photos of over 8 bits, if it has any."""

    def white(path: Path) -> int:
        with suppress(CrackbenchError):  # a damaged photo is named when its turn comes
            return own_white(path)
        return 0

    may_be_deep = [path for path in photos if path and path.suffix.lower() in DEEP_SUFFIXES]
    return max(read_each(white, may_be_deep, None), default=0) or None


def _look(path: Path) -> str:
    with open_image(path) as image:
        image.draft("L", (256, 256))
        counts = np.array(eight_bit(image, path, "L").histogram())
        indexed = image.mode in ("1", "P")
    few = np.count_nonzero(counts) <= FEW_LEVELS
    if counts[:3].sum() + counts[-3:].sum() > 0.6 * counts.sum() or (few and indexed):
        return "mask"
    return "flat" if few or counts.max() > 0.6 * counts.sum() else "photo"


def _sort_texts(contents: Contents, texts: list[Found], stems: set[str]) -> list[Found]:
    """Return the text files that are YOLO labels, each with the file that names its classes."""
    folders: defaultdict[tuple[str, ...], list[Found]] = defaultdict(list)
    for found in texts:
        folders[found.place.folders].append(found)
    labels: list[Found] = []
    for group in folders.values():
        named = {found for found in group if found.place.stem in stems}
        own = named or set(group)
        filled = [f.path for f in group if f in own and f.path.is_file() and f.path.stat().st_size]
        # Crack-free photos have empty labels, and a damaged label is still a label.
        expected = bool(named) and group[0].place.role == "label" if stems else not filled
        if (expected and not contents.labels) or any(map(is_yolo, spread(filled, PEEKS))):
            labels += [
                f for f in group if (f in own and f.path.name != "classes.txt") or is_yolo(f.path)
            ]
    taken = set(labels)
    contents.texts = [found.path for found in texts if found not in taken]
    lists = {file.parent: file for file in contents.texts if file.name.lower() == "classes.txt"}
    for file in contents.files if labels else ():
        if file.suffix.lower() in (".yaml", ".yml") and (settings := read_yolo_settings(file)):
            contents.yolo_settings[file], lists[file.parent] = settings, file

    def nearest_list(path: Path) -> Path | None:
        return next(filter(None, (*map(lists.get, path.parents), *lists.values())), None)

    return [Found(found.path, found.place, classes=nearest_list(found.path)) for found in labels]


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
