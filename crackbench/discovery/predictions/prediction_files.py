"""Which prediction belongs to which label."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path

from msgspec.structs import replace

from crackbench.discovery.contents import Contents, Found, look_of, look_through
from crackbench.discovery.crack_choice import Discovery
from crackbench.discovery.label_choice import choose_labels
from crackbench.discovery.label_files import is_raster
from crackbench.discovery.pairs import named_pairs, originals, pair_up, report_unlisted
from crackbench.discovery.places import Place, distance, match
from crackbench.discovery.predictions.predicted_shapes import SPARSE, coco_owners, find_shapes
from crackbench.discovery.spec import SPEC_FILE, DatasetSpec, PairSpec, saved_spec
from crackbench.discovery.words import folder_split, is_structural, part_stem, structural_folders
from crackbench.errors import CrackbenchError
from crackbench.io.annotations import name_export
from crackbench.io.files import (
    absolute,
    any_path,
    fail_on,
    must_exist,
    name_list,
    shared_start,
    walk,
)

BESIDE = ("derived", "label", "photo")
"""The roles of the files that a program saves beside its predictions."""


def pair_folders(
    predictions: Path,
    labels: Path | None,
    split: str,
    discovery: Discovery,
    make_splits: Callable[[DatasetSpec], DatasetSpec],
) -> tuple[DatasetSpec, str]:
    """Pair two files, two folders, one folder of pairs, or predictions and a whole set.

    Returns the pairs and the name of their split. ``make_splits`` splits a set as a run does.
    """
    root = predictions if predictions.is_dir() else predictions.parent
    found = _find_predictions(predictions, labels, discovery)
    both = {"prediction", "label"} <= {file.place.role for file in found}
    if labels is None or (both and labels.resolve() == predictions.resolve()):
        found, truths = _part_folder(predictions, found)
        spec = _without_photos(originals(truths, found), discovery)
    else:
        root, spec = _find_labels(labels, predictions, found, split, discovery)
        if predictions.is_file() and labels.is_file() and len(spec.pairs) == len(found) == 1:
            pair = replace(spec.pairs[0], prediction=predictions, predicted_image=found[0].image)
            return replace(spec, pairs=(pair,)), folder_split(labels.parent) or split

    named = folder_split(labels if labels and labels.is_dir() and split == "test" else root)
    every, sparse = spec, all(f.drawing and f.drawing.format in SPARSE for f in found)
    split, own = named or split, {pair.split for pair in spec.pairs}
    if spec.has_own(split):
        spec = spec.only(split)
    elif not spec.pairs[0].photo:
        if len(own) > 1:
            raise CrackbenchError(f"{root} has no {split} split. Give the labels to score.")
    elif not (named and own == {None}):
        owners = _owners(found, spec.pairs, root, discovery)
        predicted = {spec.pairs[index].photo for fits in owners for index in fits}
        whole = split == "test" and 2 * len(predicted) > len(every.pairs)
        if not whole:
            spec = make_splits(discovery.with_crack(spec)).only(split)
            whole = split == "test" and sparse and not predicted <= {p.photo for p in spec.pairs}
        if whole:
            discovery.findings.note("it has no test split of its own, so all images are scored")
            spec = every
        elif not spec.pairs:
            raise CrackbenchError(f"{root} has too few images for a {split} split.")
    # A file that fits no image of the set may be the misnamed prediction of one that has none.
    sparse = sparse and any(all(_owners(found, s.pairs, root, discovery)) for s in (spec, every))
    pairs = _assign(found, spec.pairs, root, predictions, discovery, sparse=sparse)
    return replace(spec, pairs=pairs), split


def pair_known(
    predictions: Path, spec: DatasetSpec, root: Path, discovery: Discovery
) -> DatasetSpec:
    """Give each pair of a set in ``root``, whose files are known, its prediction from a folder."""
    found = _find_predictions(predictions, root, discovery)
    sparse = all(file.drawing and file.drawing.format in SPARSE for file in found)
    sparse = sparse and all(_owners(found, spec.pairs, root, discovery))
    pairs = _assign(found, spec.pairs, root, predictions, discovery, sparse=sparse)
    return replace(spec, pairs=pairs)


def _find_predictions(predictions: Path, labels: Path | None, discovery: Discovery) -> list[Found]:
    root = predictions if predictions.is_dir() else predictions.parent
    files = walk(predictions, [labels] if labels else [])
    found = find_shapes(root, files, discovery) if labels else []
    if not (found := found or [Found(f, Place.of(f, root)) for f in files if is_raster(f)]):
        fix = "Give masks or grey scores, as images or .npy files, or shapes as in YOLO or COCO."
        raise CrackbenchError(
            f"{predictions} holds no predictions: found {Contents(root, files).summary()}. {fix}"
        )
    return found


def pair_lists(predictions: list[Path], labels: list[Path], discovery: Discovery) -> DatasetSpec:
    """Pair two lists of files by name, as their order may be a glob's; or by order if none fits."""
    if len(predictions) != len(labels) or not labels:
        raise CrackbenchError(
            f"The number of predictions is {len(predictions)}, and that of labels {len(labels)}. "
            "Give one file for each label."
        )
    images = {}
    for file, place in zip(labels, _places(labels), strict=True):
        inside = [Found(file, place)]
        if not is_raster(file):
            inside = look_through(file.parent, [file], discovery.files).labels
        if len(inside) != 1:
            raise CrackbenchError(f"{file} is not one label. Give it alone, not in a list.")
        images[Found(file, _label_name(place))] = inside[0]
    owners = match(_places(predictions), [image.place for image in images])
    order = [at if at in fits or not fits else fits[0] for at, fits in enumerate(owners)]
    if len(set(order)) < len(order):
        moved = name_list(predictions[at] for at, owner in enumerate(order) if at != owner)
        raise CrackbenchError(
            f"By name, {moved} belong to other labels than by order, and not every label has a "
            "prediction. Give each prediction the stem of its label."
        )
    pairs, files = named_pairs(list(images), images), sorted(zip(order, predictions, strict=True))
    return DatasetSpec(pairs=tuple(replace(pairs[at], prediction=file) for at, file in files))


def _places(files: list[Path]) -> list[Place]:
    for file in files:
        must_exist(file)
    folders = [absolute(file).parent.parts for file in files]
    shared = shared_start(folders)
    return [Place(parts[shared:], file.stem) for parts, file in zip(folders, files, strict=True)]


def _part_folder(folder: Path, files: list[Found]) -> tuple[list[Found], list[Found]]:
    """Tell predictions from labels in one folder, by the words in their names."""
    roles: defaultdict[str | None, list[Found]] = defaultdict(list)
    for file in files:
        roles[file.place.role].append(file)
    predictions, labels, rest = roles["prediction"], roles["label"], roles["mask"] or roles[None]
    if bool(predictions) != bool(labels) and look_of([file.path for file in rest]) != "photo":
        predictions, labels = predictions or rest, labels or rest
    if not predictions or not labels:
        raise CrackbenchError(
            f"{folder} does not hold both predictions and labels: found "
            f"{name_list(file.path.name for file in files)}. Give the labels too, or name each "
            "pair as in wall_pred.png and wall_gt.png."
        )
    return predictions, labels


def _find_labels(
    labels: Path, predictions: Path, found: list[Found], split: str, discovery: Discovery
) -> tuple[Path, DatasetSpec]:
    """Return the labels' pairs and their folder, which is the set above them if need be."""
    must_exist(labels)
    whole = labels.is_dir() or labels.suffix.lower() in (".yaml", ".yml")
    root = labels if labels.is_dir() else labels.parent
    above = next((folder.parent for folder in structural_folders(root)), root)
    other_split = split != "test" and folder_split(root) not in (None, split)
    home = root if (root / SPEC_FILE).is_file() else above
    saved = saved_spec(home, discovery.findings)
    given = absolute(home if other_split else root if whole else labels)
    if pairs := tuple(p for p in saved.pairs if absolute(p.label or root).is_relative_to(given)):
        report_unlisted(saved, walk(home), discovery.findings)
        return home, replace(saved, pairs=pairs)
    if saved.pairs:  # it is about other labels
        saved = DatasetSpec()
    if is_raster(labels) and not whole:
        spec = _without_photos([Found(labels, Place((), labels.stem))], discovery)
        return root, saved.with_found(spec)

    # Predictions that were saved inside the set are no part of it, unless they are its labels.
    inside = is_structural(predictions.name) and Place((predictions.name,), "").role
    without = [] if inside in ("label", "mask") else [predictions]
    alone = labels.suffix.lower() in (".json", ".xml")
    contents = look_through(root, [labels] if alone else walk(root, without), discovery.files)
    # YOLO polygons are in shares of photos that lie in the folder beside theirs.
    sizeless = any(label.drawing and not label.drawing.size for label in contents.labels)
    if ((sizeless and not contents.photos) or other_split) and above != root:
        contents = look_through(above, walk(above, without), discovery.files)
    if not contents.labels:
        raise CrackbenchError(
            f"{labels} holds no labels: found {contents.summary()}, and none looks like a mask or "
            "holds shapes that are read. "
            + (name_export(contents.files) or "Give the predictions first, then the labels.")
        )
    if contents.photos:
        return contents.root, saved.with_found(pair_up(contents, discovery))
    spec = _without_photos(originals(contents.labels, found), discovery)
    return contents.root, saved.with_found(replace(spec, mask_classes=contents.class_names))


def _label_name(place: Place) -> Place:
    """Return a label's place without the ending that says it is one."""
    stem = place.stem
    for word in reversed(part_stem(stem)[2]):
        shorter = stem[: -len(word)].rstrip("-_. ")
        if shorter and Place((), word).role in ("label", "mask"):
            stem = shorter
    return Place(place.folders, stem)


def _without_photos(labels: list[Found], discovery: Discovery) -> DatasetSpec:
    by_place: defaultdict[Place, list[Found]] = defaultdict(list)
    for label in labels:
        by_place[_label_name(label.place)].append(label)
    images = {Found(own[0].path, place): own for place, own in by_place.items()}
    return DatasetSpec(pairs=tuple(named_pairs(list(images), choose_labels(images, discovery))))


def _place(pair: PairSpec, root: Path, *, by_label: bool = False) -> Place:
    if pair.photo and not (by_label and pair.label):
        return Place.of(pair.photo, root)
    place = Place.of(pair.label or root, root, pair.image)
    return place if by_label else _label_name(place)


def _owners(
    found: Sequence[Found], pairs: Sequence[PairSpec], root: Path, discovery: Discovery
) -> list[list[int]]:
    """Return the pairs that each prediction is named after: by photo, or else by label."""
    if by_id := coco_owners(found, pairs, discovery):
        return by_id
    # The name of a file of many images says nothing of them.
    places = [
        Place.of(Path(any_path(f.image).as_posix()), Path()) if f.image else f.place for f in found
    ]
    if all(by_photo := match(places, [_place(pair, root) for pair in pairs])):
        return by_photo
    by_label = match(places, [_place(pair, root, by_label=True) for pair in pairs])
    return [first or second for first, second in zip(by_photo, by_label, strict=True)]


def _assign(
    found: list[Found],
    pairs: Sequence[PairSpec],
    root: Path,
    folder: Path,
    discovery: Discovery,
    *,
    sparse: bool,
) -> tuple[PairSpec, ...]:
    candidates: list[list[Found]] = [[] for _ in pairs]
    faults, extra = [], []
    for file, owners in zip(found, _owners(found, pairs, root, discovery), strict=True):
        if len(owners) > 1:
            several = name_list(pairs[index].label for index in owners)
            fix = "Keep the labels' subfolders or, if each is a class, give the whole set."
            faults.append(f"{file.path} fits each of {several}. {fix}")
        elif owners:
            candidates[owners[0]].append(file)
        elif file.place.split in (None, pairs[0].split):
            extra.append(f"{file.image} in {file.path}" if file.image else str(file.path))
    # A copy of the label or photo beside one image's prediction is no prediction of another.
    roles = ({file: file.place.role in BESIDE for file in own} for own in candidates if own[1:])
    copies = {_kind(file) for own in roles if not all(own.values()) for file in own if own[file]}
    paired, missing = [], []
    for pair, own in zip(pairs, candidates, strict=True):
        own = [file for file in own if not copies or _kind(file) not in copies]
        if len(own) > 1:
            far = {f: distance(f.place.folders, _place(pair, root).folders) // 1 for f in own}
            own = [file for file in own if far[file] == min(far.values())]
        if len(own) > 1:
            several = name_list(file.path for file in own)
            faults.append(f"Each of {several} could be the prediction of {pair.name}. Keep one.")
        paired += [replace(pair, prediction=f.path, predicted_image=f.image) for f in own] or [pair]
        missing += [] if own else [pair]
    fail_on(faults)
    if missing and sparse and len(missing) < len(pairs):
        discovery.findings.note(
            f"nothing was detected in {name_list(pair.name for pair in missing)}"
        )
    elif missing:
        raise CrackbenchError(
            f"{folder} has no prediction for {len(missing)} of {len(pairs)} labels: "
            f"{name_list(pair.image or pair.label or pair.photo for pair in missing)}.\n"
            f"Looked for {missing[0].name}.png or the like, perhaps with _pred"
            + (f"; {name_list(extra, 3)} fit no label" if extra else "")
            + ".\nLeaving a label out would inflate the scores: predict every image, and save an "
            "empty mask where no crack was found."
        )
    discovery.findings.problem("no_label", "did not score {prediction} with no label", extra)
    return tuple(paired)


def _kind(file: Found) -> tuple[object, ...]:
    return file.place.role, part_stem(file.place.stem)[2]
