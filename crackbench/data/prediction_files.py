"""Which prediction belongs to which label."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from crackbench.data.contents import Contents, Found, look_like_masks, look_through
from crackbench.data.files import MASK_SUFFIXES, fail_on, must_exist, some, walk
from crackbench.data.findings import Findings
from crackbench.data.layout import Entry, pair_up, short_names
from crackbench.data.matching import Place, distance, match
from crackbench.data.rasters import Value
from crackbench.data.rivals import choose_labels
from crackbench.data.sets import split_entries
from crackbench.data.words import SPLITS, is_structural, part_stem, split_of
from crackbench.errors import CrackbenchError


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
    files = walk(predictions)
    guesses = [Found(f, Place.of(f, base)) for f in files if f.suffix.lower() in MASK_SUFFIXES]
    if not guesses:
        raise CrackbenchError(
            f"{predictions} holds no predictions: found {Contents(base, files).summary()}. "
            "Give masks or grey scores, as images or .npy files."
        )
    if labels is None:
        guesses, truths = _part_folder(predictions, guesses)
        contents = Contents(base, files, labels=truths)
    else:
        contents = _look_at_labels(labels, predictions)
        if labels.is_file() and predictions.is_file() and len(contents.labels) == 1:
            (label,) = contents.labels
            entry = Entry(_label_name(label.place).stem, label, label, None)
            return Pairing([(entry, predictions)], split, {})
        if (
            labels.resolve() == predictions.resolve()
            and any(guess.place.role == "prediction" for guess in guesses)
            and any(guess.place.role == "label" for guess in guesses)
        ):
            return find_pairs(predictions, None, split, crack_value, findings)

    if contents.photos:
        entries = pair_up(contents, findings, crack_value)
    else:
        entries = _without_photos(contents, findings, crack_value)
    if labels is not None and labels != contents.root and labels.is_dir():
        entries = [
            replace(e, split=None)
            for e in entries
            if e.label.path.is_relative_to(labels.absolute())
        ]
        contents = replace(contents, photos=[])
    whole = (labels or predictions).resolve()
    named = split_of(
        part.name for part in _structural_parts(whole if whole.is_dir() else whole.parent)
    )
    if named and not any(entry.split for entry in entries):
        split = named
    else:
        entries = _pick_split(contents, entries, guesses, split, crack_value, findings)
    return Pairing(_assign(guesses, entries, predictions, findings), split, contents.class_names)


def _structural_parts(folder: Path) -> list[Path]:
    """Return the folders between a set's own and this one, as in ``masks/test``."""
    return [*_structural_parts(folder.parent), folder] if is_structural(folder.name) else []


def _part_folder(folder: Path, files: list[Found]) -> tuple[list[Found], list[Found]]:
    """Tell predictions from labels in one folder, by the words in their names."""
    roles: defaultdict[str | None, list[Found]] = defaultdict(list)
    for file in files:
        roles[file.place.role].append(file)
    rest = roles["mask"] or roles[None]
    guesses, truths = roles["prediction"], roles["label"]
    if bool(guesses) != bool(truths) and look_like_masks([f.path for f in rest], True) | bool(
        truths
    ):
        guesses, truths = guesses or rest, truths or rest
    if not guesses or not truths:
        raise CrackbenchError(
            f"{folder} does not hold both predictions and labels: found "
            f"{some(file.path.name for file in files)}. Give the labels too, or name each pair as "
            "in wall_pred.png and wall_gt.png."
        )
    return guesses, truths


def _look_at_labels(labels: Path, predictions: Path) -> Contents:
    must_exist(labels)
    if labels.is_file() and labels.suffix.lower() in MASK_SUFFIXES:
        return Contents(labels.parent, [labels], labels=[Found(labels, Place((), labels.stem))])
    if labels.is_file() and labels.suffix.lower() == ".json":
        contents = look_through(labels.parent, [labels])
    else:
        root = labels if labels.is_dir() else labels.parent
        files = walk(root)
        inner, outer = predictions.resolve(), root.resolve()
        own_labels = Place((inner.name,), "").role in ("label", "mask") and is_structural(
            inner.name
        )
        if inner != outer and inner.is_relative_to(outer) and not own_labels:
            files = [f for f in files if not f.is_relative_to(root / inner.relative_to(outer))]
        contents = look_through(root, files)
    sizeless = any(label.drawing and not label.drawing.size for label in contents.labels)
    if sizeless and not contents.photos and (parts := _structural_parts(labels.absolute())):
        # YOLO polygons are in shares of photos that lie in the folder beside theirs.
        return look_through(parts[0].parent)
    if not contents.labels:
        raise CrackbenchError(
            f"{labels} holds no labels: found {contents.summary()}, and none looks like a mask or "
            "is a LabelMe, COCO or YOLO file. Give the predictions first, then the labels."
        )
    return contents


def _label_name(place: Place) -> Place:
    """Return a label's place without the ending that says it is one."""
    stem = place.stem
    for word in reversed(part_stem(stem)[2]):
        shorter = stem[: -len(word)].rstrip("-_. ")
        if shorter and Place((), word).role in ("label", "mask"):
            stem = shorter
    return Place(place.folders, stem)


def _without_photos(contents: Contents, findings: Findings, crack_value: str | None) -> list[Entry]:
    truths = [c for c in contents.labels if c.place.role not in ("derived", "prediction")]
    by_place: defaultdict[Place, list[Found]] = defaultdict(list)
    for label in truths or contents.labels:
        by_place[_label_name(label.place)].append(label)
    owners = {Found(labels[0].path, place): labels for place, labels in by_place.items()}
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
    pairs, missing = [], []
    for index, entry in enumerate(entries):
        best = _likeliest(candidates[index], entry)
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
    findings.problem("no_label", "{n} predictions have no label and are not scored", extra)
    return pairs


def _likeliest(guesses: list[Found], entry: Entry) -> list[Found]:
    """Pass over the photos, overlays and labels that a program saves beside its predictions."""
    if len(guesses) < 2:
        return guesses

    def rank(guess: Found) -> tuple[bool, float]:
        beside = guess.place.role in ("derived", "label", "photo")
        return beside, distance(guess.place.folders, entry.photo.place.folders) // 1

    least = min(map(rank, guesses))
    return [guess for guess in guesses if rank(guess) == least]
