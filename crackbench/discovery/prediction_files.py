"""Which prediction belongs to which label."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from crackbench.discovery.contents import Contents, Found, look_of, look_through
from crackbench.discovery.findings import Findings
from crackbench.discovery.layout import Entry, originals, pair_up, short_names
from crackbench.discovery.matching import Place, distance, match
from crackbench.discovery.rivals import choose_labels
from crackbench.discovery.words import (
    SPLITS,
    is_structural,
    part_stem,
    split_of,
    structural_folders,
)
from crackbench.errors import CrackbenchError
from crackbench.io.files import (
    MASK_SUFFIXES,
    absolute,
    fail_on,
    must_exist,
    shared_start,
    some,
    walk,
    walk_except,
)
from crackbench.io.rasters import Value

BESIDE = ("derived", "label", "photo")


@dataclass(frozen=True)
class Pairing:
    """Labels, each with the file of its prediction."""

    pairs: list[tuple[Entry, Path]]
    split: str
    class_names: dict[str, Value]


def find_pairs(
    predictions: Path, labels: Path | None, split: str, crack_value: str | None, findings: Findings
) -> Pairing:
    """Pair two files, two folders, one folder of pairs, or predictions and a whole set."""
    if split not in SPLITS:
        raise CrackbenchError(f"There is no split called {split}. Choose from {some(SPLITS)}.")
    base = predictions if predictions.is_dir() else predictions.parent
    files = walk_except(predictions, [labels] if labels else [])
    guesses = [Found(f, Place.of(f, base)) for f in files if f.suffix.lower() in MASK_SUFFIXES]
    if not guesses:
        raise CrackbenchError(
            f"{predictions} holds no predictions: found {Contents(base, files).summary()}. "
            "Give masks or grey scores, as images or .npy files."
        )
    if labels is None or (labels.resolve() == predictions.resolve() and _holds_both(guesses)):
        guesses, truths = _part_folder(predictions, guesses)
        contents = Contents(base, files, labels=truths)
    else:
        contents = _look_at_labels(labels, predictions, split)
    if labels and labels.is_file() and predictions.is_file() and len(contents.labels) == 1:
        (label,) = contents.labels
        entries = [Entry(_label_name(label.place).stem, label, label, None)]
        return Pairing([(entries[0], predictions)], _folder_split(labels.parent) or split, {})

    if contents.photos:
        entries = pair_up(contents, findings, crack_value)
    else:
        entries = _without_photos(originals(contents.labels, guesses), findings, crack_value)
    named = _folder_split(contents.root)
    if labels and labels.is_dir() and split == "test":
        named = _folder_split(labels)
    if named and {entry.split for entry in entries} == {None}:
        split = named
    else:
        split = named or split
        entries = _pick_split(contents, entries, guesses, split, crack_value, findings)
    return Pairing(_assign(guesses, entries, predictions, findings), split, contents.class_names)


def listed_pairs(predictions: list[Path], labels: list[Path], split: str) -> Pairing:
    """Pair two lists of files by name, as their order may be a glob's; or by order if none fits."""
    if len(predictions) != len(labels) or not labels:
        raise CrackbenchError(
            f"The number of predictions is {len(predictions)}, and that of labels {len(labels)}. "
            "Give one file for each label."
        )
    truths = [_label_name(place) for place in _places(labels)]
    entries = []
    for file, place, name in zip(labels, truths, short_names(truths), strict=True):
        label, *others = _look_at_labels(file, predictions[0], split).labels
        if others or file.is_dir():
            raise CrackbenchError(f"{file} is not one label. Give it alone, not in a list.")
        entries.append(Entry(name, Found(file, place), label, None))
    owners = match(_places(predictions), truths)
    order = [at if at in found or not found else found[0] for at, found in enumerate(owners)]
    if len(set(order)) < len(order):
        moved = some(predictions[at] for at, owner in enumerate(order) if at != owner)
        raise CrackbenchError(
            f"By name, {moved} belong to other labels than by order, and not every label has a "
            "prediction. Give each prediction the stem of its label."
        )
    pairs = [(entries[at], file) for at, file in sorted(zip(order, predictions, strict=True))]
    return Pairing(pairs, _folder_split(labels[0].parent) or split, {})


def _places(files: list[Path]) -> list[Place]:
    for file in files:
        must_exist(file)
    folders = [absolute(file).parent.parts for file in files]
    shared = shared_start(folders)
    return [Place(parts[shared:], file.stem) for parts, file in zip(folders, files, strict=True)]


def _folder_split(folder: Path) -> str | None:
    return split_of(part.name for part in structural_folders(folder))


def _holds_both(files: list[Found]) -> bool:
    return {"prediction", "label"} <= {file.place.role for file in files}


def _part_folder(folder: Path, files: list[Found]) -> tuple[list[Found], list[Found]]:
    """Tell predictions from labels in one folder, by the words in their names."""
    roles: defaultdict[str | None, list[Found]] = defaultdict(list)
    for file in files:
        roles[file.place.role].append(file)
    guesses, truths = roles["prediction"], roles["label"]
    rest = roles["mask"] or roles[None]
    if bool(guesses) != bool(truths) and look_of([file.path for file in rest]) != "photo":
        guesses, truths = guesses or rest, truths or rest
    if not guesses or not truths:
        raise CrackbenchError(
            f"{folder} does not hold both predictions and labels: found "
            f"{some(file.path.name for file in files)}. Give the labels too, or name each pair as "
            "in wall_pred.png and wall_gt.png."
        )
    return guesses, truths


def _look_at_labels(labels: Path, predictions: Path, split: str) -> Contents:
    """Look through the labels, or through the set above them where they do not suffice."""
    must_exist(labels)
    if labels.suffix.lower() in MASK_SUFFIXES and labels.is_file():
        return Contents(labels.parent, [labels], labels=[Found(labels, Place((), labels.stem))])
    root = labels if labels.is_dir() else labels.parent
    only = labels.is_file() and labels.suffix.lower() == ".json"
    contents = look_through(root, [labels] if only else _files_beside(root, predictions))
    # YOLO polygons are in shares of photos that lie in the folder beside theirs.
    sizeless = not contents.photos and any(
        c.drawing and not c.drawing.size for c in contents.labels
    )
    other_split = split != "test" and _folder_split(root) not in (None, split)
    if (sizeless or other_split) and (inner := structural_folders(root)):
        contents = look_through(inner[0].parent, _files_beside(inner[0].parent, predictions))
    if not contents.labels:
        raise CrackbenchError(
            f"{labels} holds no labels: found {contents.summary()}, and none looks like a mask or "
            "is a LabelMe, COCO or YOLO file. Give the predictions first, then the labels."
        )
    return contents


def _files_beside(root: Path, predictions: Path) -> list[Path]:
    """Return a set's files, less any predictions that were saved inside it."""
    name = predictions.name
    own_labels = is_structural(name) and Place((name,), "").role in ("label", "mask")
    return walk(root) if own_labels else walk_except(root, [predictions])


def _label_name(place: Place) -> Place:
    """Return a label's place without the ending that says it is one."""
    stem = place.stem
    for word in reversed(part_stem(stem)[2]):
        shorter = stem[: -len(word)].rstrip("-_. ")
        if shorter and Place((), word).role in ("label", "mask"):
            stem = shorter
    return Place(place.folders, stem)


def _without_photos(
    labels: list[Found], findings: Findings, crack_value: str | None
) -> list[Entry]:
    by_place: defaultdict[Place, list[Found]] = defaultdict(list)
    for label in labels:
        by_place[_label_name(label.place)].append(label)
    owners = {Found(rivals[0].path, place): rivals for place, rivals in by_place.items()}
    chosen = choose_labels(owners, findings, crack_value)
    names = short_names([owner.place for owner in chosen])
    return [
        Entry(name, owner, label, owner.place.split)
        for name, (owner, label) in zip(names, chosen.items(), strict=True)
    ]


def _pick_split(
    contents: Contents,
    entries: list[Entry],
    guesses: list[Found],
    split: str,
    crack_value: str | None,
    findings: Findings,
) -> list[Entry]:
    """Return the images of one split: the set's own, or else the one that ``run`` would make."""
    own = {entry.split for entry in entries}
    if split in own:
        return [entry for entry in entries if entry.split == split]
    if not contents.photos:
        if len(own) > 1:
            raise CrackbenchError(
                f"{contents.root} has no {split} split. Give the folder of the labels to score."
            )
        return entries
    predicted = {index for found in _owners(guesses, entries) for index in found}
    if split == "test" and 2 * len(predicted) > len(entries):
        findings.note("it has no test split of its own, so all of its images are scored")
        return entries
    from crackbench.data.sets import split_entries  # the full check, which most scoring spares

    checked = split_entries(contents, entries, findings, crack_value)
    photos = {item.sample.photo for item in checked.items if item.sample.split == split}
    if not photos:
        raise CrackbenchError(f"{contents.root} has too few images for a {split} split.")
    return [entry for entry in entries if entry.photo.path in photos]


def _owners(guesses: Sequence[Found], entries: Sequence[Entry]) -> list[list[int]]:
    """Return the entries that each prediction is named after: by photo, or else by label."""
    places = [guess.place for guess in guesses]
    found = match(places, [entry.photo.place for entry in entries])
    if all(found):
        return found
    by_label = match(places, [entry.label.place for entry in entries])
    return [first or second for first, second in zip(found, by_label, strict=True)]


def _assign(
    guesses: list[Found], entries: list[Entry], predictions: Path, findings: Findings
) -> list[tuple[Entry, Path]]:
    candidates: defaultdict[int, list[Found]] = defaultdict(list)
    faults, extra = [], []
    for guess, owners in zip(guesses, _owners(guesses, entries), strict=True):
        if len(owners) > 1:
            rivals = some(entries[index].label.path for index in owners)
            faults.append(f"{guess.path} fits each of {rivals}. Keep the labels' subfolders.")
        elif owners:
            candidates[owners[0]].append(guess)
        elif guess.place.split in (None, entries[0].split):
            extra.append(guess.path)
    likeliest = [_likeliest(candidates[index], entry) for index, entry in enumerate(entries)]
    # A copy of the label or photo that was passed over for one image is no prediction of another.
    passed_over = {
        _kind(guess)
        for index, best in enumerate(likeliest)
        for guess in candidates[index]
        if guess.place.role in BESIDE and best[0].place.role not in BESIDE
    }
    pairs, missing = [], []
    for entry, found in zip(entries, likeliest, strict=True):
        best = [guess for guess in found if _kind(guess) not in passed_over]
        if len(best) > 1:
            rivals = some(guess.path for guess in best)
            faults.append(
                f"{rivals} are all candidates for the prediction of {entry.name}. Keep one."
            )
        elif best:
            pairs.append((entry, best[0].path))
        else:
            missing.append(entry)
    fail_on(faults)
    if missing:
        raise CrackbenchError(
            f"{predictions} has no prediction for {len(missing)} of {len(entries)} labels: "
            f"{some(entry.label.names_photo or entry.label.path for entry in missing)}.\n"
            f"Looked for {missing[0].name}.png or the like, perhaps with _pred"
            + (f"; {some(extra, 3)} fit no label" if extra else "")
            + ".\nLeaving a label out would flatter the model: predict every image, and save an "
            "empty mask where no crack was found."
        )
    findings.problem("no_label", "did not score {prediction} with no label", extra)
    return pairs


def _kind(guess: Found) -> tuple[object, ...]:
    return guess.place.role, part_stem(guess.place.stem)[2]


def _likeliest(guesses: list[Found], entry: Entry) -> list[Found]:
    """Pass over the photos, overlays and labels that a program saves beside its predictions."""
    if len(guesses) < 2:
        return guesses

    def rank(guess: Found) -> tuple[bool, float]:
        beside = guess.place.role in BESIDE
        return beside, distance(guess.place.folders, entry.photo.place.folders) // 1

    least = min(map(rank, guesses))
    return [guess for guess in guesses if rank(guess) == least]
