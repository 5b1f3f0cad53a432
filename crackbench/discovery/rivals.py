"""Choosing between several labels of one photo."""

from collections.abc import Sequence

import numpy as np

from crackbench.discovery.contents import Found
from crackbench.discovery.findings import Findings
from crackbench.discovery.labels import read_labels
from crackbench.discovery.words import SECONDARY
from crackbench.errors import CrackbenchError
from crackbench.io.files import count, fail_on, spread

MOST_COMPARED = 24
LEAST_DICE = 0.7  # two programs fill one polygon differently along its outline


def choose_labels(
    candidates: dict[Found, list[Found]], findings: Findings, crack_value: str | None
) -> dict[Found, Found]:
    """Return one label a photo. Masks come before shapes, and rival masks must agree."""
    chosen = {}
    rivals: dict[tuple[object, ...], list[tuple[Found, Found]]] = {}
    faults = []
    for photo, labels in candidates.items():
        if len(labels) > 1:
            labels = [c for c in labels if c.place.role not in SECONDARY] or labels
            labels.sort(key=lambda label: label.drawing is not None)
        chosen[photo] = first = labels[0]
        for other in labels[1:]:
            if first.path.parent == other.path.parent and not (first.drawing or other.drawing):
                faults.append(_two_labels(first, other))
            else:
                kind = (other.path.parent, other.path.suffix, first.path.suffix)
                rivals.setdefault(kind, []).append((first, other))
    fail_on(faults)
    for pairs in rivals.values():
        _compare(pairs, findings, crack_value)
    return chosen


def _two_labels(first: Found, other: Found) -> str:
    return (
        f"{first.path} and {other.path} are two candidates for the label of {first.place.stem}. "
        "Keep one, and move the other out of the set."
    )


def _compare(
    pairs: Sequence[tuple[Found, Found]], findings: Findings, crack_value: str | None
) -> None:
    sample = spread(pairs, MOST_COMPARED)
    first, other = sample[0]
    exported = first.drawing is None and other.drawing is not None
    ours = read_labels([pair[0] for pair in sample], crack_value, strict=False)
    try:
        theirs = read_labels([pair[1] for pair in sample], crack_value, strict=False)
        masks = ((one.read(), two.read()) for one, two in zip(ours, theirs, strict=True))
        agreement = [
            (2 * np.sum(one & two) + 1) / (one.sum() + two.sum() + 1)
            if one.shape == two.shape
            else 0
            for one, two in masks
        ]
    except CrackbenchError:
        if not exported:
            raise
        findings.note(f"masks such as {first.path} are used, not labels such as {other.path}")
        return
    least = LEAST_DICE if exported else 1
    differing = [pair for pair, dice in zip(sample, agreement, strict=True) if dice < least]
    if not exported:
        fail_on([_two_labels(*pair) for pair in differing])
    findings.problem(
        "labels_differ",
        "{mask} unlike the shapes drawn for the same photo",
        (f"{mask.path} and {shapes.path}" for mask, shapes in differing),
        "The masks are used; move them away to use the shapes.",
    )
    if not differing:
        findings.note(
            f"{count(len(pairs), 'photo')} with two labels, such as {first.path} and {other.path}; "
            f"the {len(sample)} compared agree, and the first is used"
        )
