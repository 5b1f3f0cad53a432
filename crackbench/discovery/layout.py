"""Which label belongs to which photo, and the split that a set gives each pair."""

import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from crackbench.discovery.contents import Contents, Found
from crackbench.discovery.findings import Findings
from crackbench.discovery.matching import Place, match
from crackbench.discovery.rivals import choose_labels
from crackbench.discovery.split_lists import listed_splits
from crackbench.discovery.words import (
    SECONDARY,
    evaluation_split,
    is_structural,
    names_a_site,
    split_of,
)
from crackbench.errors import CrackbenchError
from crackbench.io.annotations import any_path
from crackbench.io.drawings import Drawing
from crackbench.io.files import count, fail_on, shared_start, some

LEAST_UNLABELLED_TAIL = 10
LOOKED_FOR = (
    "a mask (an image, .npy or .mat) with the photo's stem, perhaps with _mask, _gt or the like, "
    "or LabelMe, COCO or YOLO labels"
)


@dataclass(frozen=True, slots=True, eq=False)
class Entry:
    """A photo and its label, not yet decoded. ``split`` is the set's own, if it has one."""

    name: str
    photo: Found
    label: Found
    split: str | None


def pair_up(contents: Contents, findings: Findings, crack_value: str | None) -> list[Entry]:
    """Return a set's pairs, or say which files cannot be paired and why."""
    candidates = _candidates(contents, findings)
    if not any(candidates.values()):
        raise _no_pairs(contents)
    splits = {
        photo: photo.place.split or next(filter(None, (c.place.split for c in labels)), None)
        for photo, labels in candidates.items()
    }
    splits = listed_splits(contents, _in_context(splits), findings)
    candidates = {photo: candidates[photo] for photo in splits}
    _settle_unlabelled(candidates, findings)
    labels = choose_labels(candidates, findings, crack_value)
    photos = _without_pooled_copies(sorted(labels, key=lambda p: p.path.parts), splits, findings)
    names = short_names([photo.place for photo in photos])
    return [
        Entry(name, photo, labels[photo], splits[photo])
        for name, photo in zip(names, photos, strict=True)
    ]


def _in_context(splits: dict[Found, str | None]) -> dict[Found, str | None]:
    """Settle the folder names whose meaning depends on the folders beside them."""
    named = set(splits.values())
    folders = {photo.place.folders for photo in splits}
    if named - {None} == {"test"}:
        tests = {name for names in folders for name in names if split_of([name])}
        sites = named == {"test"} and len(tests) > 1 and not any(map(is_structural, tests))
        if sites or (tests and all(map(names_a_site, tests))):
            return dict.fromkeys(splits)
    held = {names: evaluation_split(names, named) for names in folders}
    return {photo: split or held[photo.place.folders] for photo, split in splits.items()}


def short_names(places: Sequence[Place]) -> list[str]:
    """Return each path without the folders that all share or that only say what they hold."""
    kept = {
        folders: tuple(name for name in folders if not is_structural(name))
        for folders in {place.folders for place in places}
    }
    shared = shared_start(kept.values())
    return ["/".join((*kept[place.folders][shared:], place.stem)) for place in places]


def originals(files: Sequence[Found], partners: Sequence[Found]) -> list[Found]:
    """Return the files that are not overlays, centrelines or predictions of the others.

    ``wall_edge`` counts as made from ``wall``, unless a partner is called ``wall_edge`` too.
    """
    primary = [file.place for file in files if file.place.role not in SECONDARY]
    if len(primary) == len(files):
        return list(files)
    others = [file for file in files if file.place.role in SECONDARY]
    own_names = {file.place.stem for file in partners} - {place.stem for place in primary}
    made = {
        file
        for file, found in zip(others, match([file.place for file in others], primary), strict=True)
        if found and (file.place.role == "prediction" or file.place.stem not in own_names)
    }
    return [file for file in files if file not in made]


def _candidates(contents: Contents, findings: Findings) -> dict[Found, list[Found]]:
    """Give each label to its photo."""
    photos = originals(contents.photos, contents.labels)
    places = [photo.place for photo in photos]
    by_path = {photo.path: index for index, photo in enumerate(photos)}
    owners = match([label.place for label in contents.labels], places)
    renamed = [i for i, label in enumerate(contents.labels) if label.names_photo and not owners[i]]
    stated = [contents.labels[index] for index in renamed]
    by_name = [replace(label.place, stem=any_path(label.names_photo).stem) for label in stated]
    for index, found in zip(renamed, match(by_name, places), strict=True):
        owners[index] = found

    candidates: dict[Found, list[Found]] = {photo: [] for photo in photos}
    stray, faults, polygons = [], [], []
    for label, found in zip(contents.labels, owners, strict=True):
        if label.names_photo:
            named = any_path(label.names_photo)
            path = Path(os.path.normpath(label.path.parent.joinpath(*named.parts)))
            if path in by_path and path.stem == label.place.stem:
                found = [by_path[path]]
            found = [index for index in found if photos[index].path.name == named.name] or found
        if len(found) > 1:  # an overlay among the masks has its photo's name too
            found = [i for i in found if photos[i].place.role in (None, "photo")] or found
        if len(found) > 1:
            rivals = some(photos[index].path for index in found)
            faults.append(
                f"{label.path} could be the label of any of {rivals}. Rename or move one."
            )
        elif found:
            candidates[photos[found[0]]].append(_with_photo(label, photos[found[0]].path))
        elif label.embeds_photo:
            candidates[label] = [_with_photo(label, label.path)]
        elif label.place.role not in SECONDARY:
            stray.append(
                f"{label.names_photo} in {label.path}" if label.names_photo else label.path
            )
            if label.drawing and label.drawing.format == "YOLO" and label.drawing.shapes:
                polygons.append(label)
    fail_on(faults)
    if any(candidates.values()):
        _check_none_renamed(polygons, [photo for photo in photos if not candidates[photo]])
        findings.problem("no_photo", "left out {label} with no photo", stray)
    return candidates


def _check_none_renamed(stray: list[Found], bare: list[Found]) -> None:
    """Refuse to call photos crack-free while YOLO labels beside them have no photo."""
    splits = {label.place.split for label in stray}
    if bare := [photo for photo in bare if photo.place.split in splits]:
        raise CrackbenchError(
            f"The labels {some((label.path for label in stray), 3)} fit no photo, and "
            f"{some((photo.path for photo in bare), 3)} have no label, so they would count as "
            "crack-free. Give each label the stem of its photo, or remove those that have none."
        )


def _with_photo(label: Found, photo: Path) -> Found:
    return replace(label, drawing=replace(label.drawing, photo=photo)) if label.drawing else label


def _settle_unlabelled(candidates: dict[Found, list[Found]], findings: Findings) -> None:
    """Leave out the photos that were never meant to have a label, and refuse the rest."""
    folders: defaultdict[tuple[str, ...], list[Found]] = defaultdict(list)
    for photo in candidates:
        folders[photo.place.folders].append(photo)
    missing: list[Found] = []
    left_out: list[Found] = []
    for photos in folders.values():
        bare = [photo for photo in photos if not candidates[photo]]
        labels = [label for photo in photos for label in candidates[photo]]
        formats = {label.drawing.format if label.drawing else "mask" for label in labels}
        if not bare:
            continue
        if formats == {"YOLO"}:
            findings.note(
                f"{count(len(bare), 'photo')} without a label file, which in YOLO means no crack: "
                f"{some((photo.path for photo in bare), 3)}"
            )
            for photo in bare:
                blank = Drawing(photo.path, "YOLO", (), photo=photo.path)
                candidates[photo] = [Found(photo.path, photo.place, blank)]
        elif formats <= {"COCO"} or _labelling_stopped(photos, bare):
            left_out += bare
        else:
            missing += bare
    if missing:
        paired = next((photo, labels[0]) for photo, labels in candidates.items() if labels)
        raise CrackbenchError(
            f"No label was found for {count(len(missing), 'photo')}: "
            f"{some(photo.path for photo in missing)}.\nLooked for {LOOKED_FOR}; "
            f"{paired[0].path}, for one, has {paired[1].path}.\n"
            "Add the labels, or move the photos away. Photos with no crack can go in a folder of "
            "their own, given as --negatives."
        )
    findings.problem(
        "no_label",
        "left out {photo} with no label",
        (photo.path for photo in left_out),
        "If they show no crack, give them as --negatives.",
    )
    for photo in left_out:
        del candidates[photo]


def _labelling_stopped(photos: list[Found], bare: list[Found]) -> bool:
    """Return whether the unlabelled photos are a long run after the last labelled one."""
    ordered = sorted(photos, key=lambda photo: (len(photo.place.stem), photo.place.stem))
    return len(bare) >= LEAST_UNLABELLED_TAIL and set(ordered[-len(bare) :]) == set(bare)


def _without_pooled_copies(
    photos: list[Found], splits: dict[Found, str | None], findings: Findings
) -> list[Found]:
    """Read once a set that keeps every photo both in one pool and in the folder of its split."""
    if all(splits[photo] for photo in photos) or not any(splits.values()):
        return photos

    def key(photo: Found) -> tuple[str, int]:
        return photo.path.name, photo.path.stat().st_size

    placed = {key(photo) for photo in photos if splits[photo]}
    kept = [photo for photo in photos if splits[photo] or key(photo) not in placed]
    if len(kept) < len(photos):
        again = count(len(photos) - len(kept), "photo")
        findings.note(f"{again} outside the splits' folders also lie inside them; read once")
    return kept


def _no_pairs(contents: Contents) -> CrackbenchError:
    if not contents.photos and not contents.labels:
        cause, mend = "holds no images", "Give the folder that holds the photos and their labels."
        if any(file.suffix.lower() in (".zip", ".rar", ".gz", ".7z") for file in contents.files):
            mend = "Unpack the archives first."
    elif not contents.labels or not contents.photos:
        cause = "holds photos but no labels" if contents.photos else "holds labels but no photos"
        mend = "Give the folder above, that holds both. Crack-free photos go in --negatives."
    else:
        photo, label = contents.photos[0].path, contents.labels[0].path
        cause = f"holds photos such as {photo} and labels such as {label}, but no names pair up"
        mend = "Give each label the stem of its photo: files are never paired by their order."
    return CrackbenchError(
        f"{contents.root} {cause}.\nFound {contents.summary()}.\n"
        f"Looked for photos, each with {LOOKED_FOR}.\n{mend}"
    )
