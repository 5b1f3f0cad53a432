"""Which label belongs to which photo, and the split that a set gives each pair."""

import os
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from msgspec import structs

from crackbench.discovery.contents import Contents, Found, look_through
from crackbench.discovery.crack_choice import Discovery
from crackbench.discovery.findings import Findings
from crackbench.discovery.label_choice import choose_class_masks, choose_labels
from crackbench.discovery.places import match
from crackbench.discovery.sources import source_photos
from crackbench.discovery.spec import SPEC_FILE, DatasetSpec, PairSpec, saved_spec
from crackbench.discovery.split_lists import listed_splits
from crackbench.discovery.words import (
    SECONDARY,
    evaluation_split,
    is_structural,
    names_a_site,
    split_of,
)
from crackbench.errors import CrackbenchError
from crackbench.io.annotations import name_export
from crackbench.io.files import any_path, count, fail_on, name_list, shared_start, walk

LEAST_UNLABELLED_TAIL = 10
LOOKED_FOR = (
    "a mask (an image, .npy or .mat) with the photo's stem, perhaps with _mask, _gt or the like, "
    "or LabelMe, COCO, YOLO, CVAT or Supervisely labels"
)


def pair_up(contents: Contents, discovery: Discovery) -> DatasetSpec:
    """Return a set's pairs, or say which files cannot be paired and why."""
    candidates = _candidates(contents, discovery.findings)
    if not any(candidates.values()):
        raise _no_pairs(contents)
    splits = {
        photo: photo.place.split or next(filter(None, (c.place.split for c in labels)), None)
        for photo, labels in candidates.items()
    }
    splits = listed_splits(contents, _in_context(splits), discovery.findings)
    candidates = {photo: candidates[photo] for photo in sorted(splits, key=lambda p: p.path.parts)}
    classes = choose_class_masks(candidates, discovery)
    _settle_unlabelled(candidates, discovery.findings)
    labels = choose_labels(candidates, discovery)
    pairs = (
        structs.replace(pair, photo=photo.path, split=splits[photo])
        for photo, pair in zip(candidates, named_pairs(list(candidates), labels), strict=True)
    )
    return DatasetSpec(mask_classes=contents.class_names, crack_classes=classes, pairs=tuple(pairs))


def named_pairs(images: Sequence[Found], labels: dict[Found, Found]) -> list[PairSpec]:
    """Name each image by its path, less the folders that all share or that say what they hold."""
    kept = {
        folders: tuple(name for name in folders if not is_structural(name))
        for folders in {image.place.folders for image in images}
    }
    shared = shared_start(kept.values())
    names = ["/".join((*kept[i.place.folders][shared:], i.place.stem)) for i in images]
    pairs = []
    for image, name, source in zip(images, names, source_photos(names), strict=True):
        pair = labels[image].pair(name) if image in labels else PairSpec(name, None, None)
        pairs.append(structs.replace(pair, split=image.place.split, source=source))
    return pairs


def find_set(root: Path, discovery: Discovery, without: Sequence[Path] = ()) -> DatasetSpec:
    """Return the spec that is saved in a set's folder, or else the pairs that are found there."""
    spec, files = saved_spec(root, discovery.findings), walk(root, without)
    if not spec.pairs:
        return spec.with_found(pair_up(look_through(root, files, discovery.files), discovery))
    report_unlisted(spec, files, discovery.findings)
    return spec


def report_unlisted(spec: DatasetSpec, files: Sequence[Path], findings: Findings) -> None:
    """Warn of photos that lie beside those of a saved spec, and that it does not list."""
    listed = {file for pair in spec.pairs for file in (pair.photo, pair.label) if file}
    kinds = {(pair.photo.parent, pair.photo.suffix) for pair in spec.pairs if pair.photo}
    new = (file for file in files if (file.parent, file.suffix) in kinds and file not in listed)
    fix = f"Add them to {SPEC_FILE}, or remove it."
    findings.problem("not_listed", "left out {photo} that the spec omits", new, fix)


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
    stated = [any_path(c.drawing.photo_name if c.drawing else "") for c in contents.labels]
    owners = match([label.place for label in contents.labels], places)
    renamed = [index for index, named in enumerate(stated) if named.name and not owners[index]]
    by_name = [replace(contents.labels[index].place, stem=stated[index].stem) for index in renamed]
    for index, found in zip(renamed, match(by_name, places), strict=True):
        owners[index] = found

    candidates: dict[Found, list[Found]] = {photo: [] for photo in photos}
    stray, faults = [], []
    for label, named, found in zip(contents.labels, stated, owners, strict=True):
        if named.name:
            path = Path(os.path.normpath(label.path.parent.joinpath(*named.parts)))
            if path in by_path and path.stem == label.place.stem:
                found = [by_path[path]]
            found = [index for index in found if photos[index].path.name == named.name] or found
        if len(found) > 1:  # an overlay among the masks has its photo's name too
            found = [i for i in found if photos[i].place.role in (None, "photo")] or found
        if len(found) > 1:
            several = name_list(photos[index].path for index in found)
            faults.append(
                f"{label.path} could be the label of any of {several}. Rename or move one."
            )
        elif found:
            candidates[photos[found[0]]].append(_with_photo(label, photos[found[0]].path))
        elif label.drawing and label.drawing.embeds_photo:
            candidates[label] = [_with_photo(label, label.path)]
        elif label.place.role not in SECONDARY:
            stray.append(label)
    fail_on(faults)
    if any(candidates.values()):
        _check_none_renamed(stray, [photo for photo in photos if not candidates[photo]])
        left_out = (f"{c.image} in {c.path}" if c.image else c.path for c in stray)
        findings.problem("no_photo", "left out {label} with no photo", left_out)
    return candidates


def _check_none_renamed(stray: list[Found], bare: list[Found]) -> None:
    """Refuse to call photos crack-free while YOLO labels beside them have no photo."""
    stray = [c for c in stray if c.drawing and c.drawing.format == "YOLO" and c.drawing.shapes]
    splits = {label.place.split for label in stray}
    if bare := [photo for photo in bare if photo.place.split in splits]:
        raise CrackbenchError(
            f"The labels {name_list((label.path for label in stray), 3)} fit no photo, and "
            f"{name_list((photo.path for photo in bare), 3)} have no label, so they would count as "
            "crack-free. Give each label the stem of its photo, or remove those that have none."
        )


def _with_photo(label: Found, photo: Path) -> Found:
    return replace(label, drawing=replace(label.drawing, photo=photo)) if label.drawing else label


def _settle_unlabelled(candidates: dict[Found, list[Found]], findings: Findings) -> None:
    """Of the photos with no label, keep YOLO's, leave out the unfinished, and refuse the rest."""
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
                f"{name_list((photo.path for photo in bare), 3)}"
            )
        elif formats <= {"COCO", "CVAT"} or _labelling_stopped(photos, bare):
            left_out += bare
        else:
            missing += bare
    if missing:
        paired = next((photo, labels[0]) for photo, labels in candidates.items() if labels)
        raise CrackbenchError(
            f"No label was found for {count(len(missing), 'photo')}: "
            f"{name_list(photo.path for photo in missing)}.\nLooked for {LOOKED_FOR}; "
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


def _no_pairs(contents: Contents) -> CrackbenchError:
    if not contents.photos and not contents.labels:
        cause, fix = "holds no images", "Give the folder that holds the photos and their labels."
        if any(file.suffix.lower() in (".zip", ".rar", ".gz", ".7z") for file in contents.files):
            fix = "Unpack the archives first."
    elif not contents.labels or not contents.photos:
        cause = "holds photos but no labels" if contents.photos else "holds labels but no photos"
        fix = "Give the folder above, that holds both. Crack-free photos go in --negatives."
        fix = (contents.photos and name_export(contents.files)) or fix
    else:
        photo, label = contents.photos[0].path, contents.labels[0].path
        cause = f"holds photos such as {photo} and labels such as {label}, but no names pair up"
        fix = "Give each label the stem of its photo: files are never paired by their order."
        if re.match(r"task-\d+-annotation", label.name):
            fix = "Label Studio's brush masks do not name their photos. Export them as COCO."
    return CrackbenchError(
        f"{contents.root} {cause}.\nFound {contents.summary()}.\n"
        f"Looked for photos, each with {LOOKED_FOR}.\n{fix}"
    )
