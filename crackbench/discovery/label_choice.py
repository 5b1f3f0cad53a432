"""Choosing between several labels of one photo."""

from collections.abc import Sequence
from dataclasses import replace

from crackbench.arrays import Mask
from crackbench.discovery.contents import Found
from crackbench.discovery.crack_choice import Discovery
from crackbench.discovery.spec import DatasetSpec
from crackbench.discovery.words import SECONDARY
from crackbench.errors import CrackbenchError
from crackbench.io.files import count, fail_on, spread

MOST_COMPARED = 24
LEAST_DICE = 0.7  # two programs fill one polygon differently along its outline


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
    discovery.findings.note(f"{said}; the first is used")
    try:
        ours, theirs = map(read, zip(*sample, strict=True))
    except CrackbenchError:
        if exported:  # shapes of unknown classes say nothing against the masks
            return
        raise
    differing = [
        f"{pair[0].path} and {pair[1].path}"
        for pair, one, two in zip(sample, ours, theirs, strict=True)
        if one.shape != two.shape
        or 2 * (one & two).sum() < (LEAST_DICE if exported else 1) * (one.sum() + two.sum())
    ]
    if not exported:
        fix = "Keep one, and move the other out of the set."
        fail_on([f"{both} are two candidates for one label. {fix}" for both in differing])
    what = "{mask} unlike the shapes drawn for the same photo"
    fix = "The masks are used; move them away to use the shapes."
    discovery.findings.problem("labels_differ", what, differing, fix)
