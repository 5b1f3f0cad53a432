"""Choosing between several labels of one photo."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from crackbench.arrays import Mask
from crackbench.discovery.classes import OTHER_THING, choose_classes
from crackbench.discovery.contents import Found
from crackbench.discovery.crack_choice import Discovery
from crackbench.discovery.spec import DatasetSpec
from crackbench.discovery.words import KNOWN_WORDS, SECONDARY, words
from crackbench.errors import CrackbenchError
from crackbench.io.files import count, fail_on, name_list, spread

MOST_COMPARED = 24
LEAST_DICE = 0.7  # two programs fill one polygon differently along its outline


def choose_class_masks(
    candidates: dict[Found, list[Found]], discovery: Discovery
) -> tuple[str, ...] | None:
    """Where a set has one mask for each class, keep only the crack's, and return that class."""
    masks = {
        m: _own_words(m, photo) for photo, own in candidates.items() for m in own if not m.drawing
    }
    kinds = set(masks.values())
    if len(kinds) < 2:
        return None
    masks = {mask: own for mask, own in masks.items() if mask.place.role not in SECONDARY}
    shared = {word for word in next(iter(kinds)) if all(word in kind for kind in masks.values())}
    names = {mask: " ".join(w for w in own if w not in shared) for mask, own in masks.items()}
    classes = {name: name for name in sorted(set(names.values()))}
    several = any(
        len({names.get(mask) for mask in own} - {None}) > 1 for own in candidates.values()
    )
    if "" in classes or not (several or any(map(OTHER_THING.search, classes))):
        return None
    where = f"{next(iter(masks)).path} and the masks beside it"
    if not (crack := choose_classes(where, classes, classes, discovery.asked, strict=False)):
        return None
    labelled = [photo for photo, own in candidates.items() if own]
    for own in candidates.values():
        own[:] = [label for label in own if label not in names or names[label] in crack]
    if lacking := [photo.path for photo in labelled if not candidates[photo]]:
        raise CrackbenchError(
            f"{name_list(lacking)} have masks of other classes, but none of "
            f"{name_list(sorted(crack))}. Add one for each, empty if it shows no crack."
        )
    rest = name_list(name for name in classes if name not in crack)
    discovery.findings.note(f"one mask a class: {name_list(sorted(crack))} is used, and not {rest}")
    return tuple(sorted(crack))


def _own_words(mask: Found, photo: Found) -> tuple[str, ...]:
    """Return the words of a mask's path that are neither its photo's nor a word for a mask."""
    ours, theirs = (
        Counter(words(" ".join((*f.place.folders, f.place.stem)))) for f in (mask, photo)
    )
    return tuple(word for word in ours - theirs if not (word.isdecimal() or word in KNOWN_WORDS))


def choose_labels(candidates: dict[Found, list[Found]], discovery: Discovery) -> dict[Found, Found]:
    """Return one label a photo. Masks come before shapes, and two masks must agree."""
    chosen: dict[Found, Found] = {}
    seconds: dict[tuple[object, ...], list[tuple[Found, Found]]] = {}
    for photo, labels in candidates.items():
        if len(labels) > 1:
            labels = [c for c in labels if c.place.role not in SECONDARY] or labels
            labels.sort(key=lambda label: label.drawing is not None)
        for label in labels:
            if (first := chosen.setdefault(photo, label)) is not label:
                kind = (label.path.parent, label.path.suffix, first.path.suffix)
                seconds.setdefault(kind, []).append((first, label))
    for pairs in seconds.values():
        _compare(pairs, replace(discovery, strict=False))
    return chosen


def _compare(pairs: Sequence[tuple[Found, Found]], discovery: Discovery) -> None:
    def read(labels: Sequence[Found]) -> list[Mask]:
        spec = discovery.with_crack(DatasetSpec(pairs=tuple(each.pair("") for each in labels)))
        return [discovery.files.label(pair, spec).read() for pair in spec.pairs]

    sample, (first, other) = spread(pairs, MOST_COMPARED), pairs[0]
    exported = first.drawing is None and other.drawing is not None
    said = f"{count(len(pairs), 'photo')} with two labels, such as {first.path} and {other.path}"
    try:
        ours, theirs = map(read, zip(*sample, strict=True))
    except CrackbenchError:
        if exported:  # shapes of unknown classes say nothing against the masks
            discovery.findings.note(f"{said}; the first is used")
            return
        raise
    differing = [
        f"{pair[0].path} and {pair[1].path}"
        for pair, one, two in zip(sample, ours, theirs, strict=True)
        if one.shape != two.shape
        or 2 * (one & two).sum() < (LEAST_DICE if exported else 1) * (one.sum() + two.sum())
    ]
    if not exported:
        fix = "Move one out of the set or, if each is a class, name the crack with --crack-value."
        fail_on([f"{both} are two candidates for one label. {fix}" for both in differing])
    discovery.findings.note(f"{said}; the first is used")
    what = "{mask} unlike the shapes drawn for the same photo"
    fix = "The masks are used; move them away to use the shapes."
    discovery.findings.problem("labels_differ", what, differing, fix)
