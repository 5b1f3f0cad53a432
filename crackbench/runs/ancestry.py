"""The runs that a model's starting weights come from, and the test photos that they rule out."""

import filecmp
from collections.abc import Sequence
from pathlib import Path

from crackbench.data.dataset import Dataset
from crackbench.errors import CrackbenchError
from crackbench.inference import Shipped
from crackbench.io.files import name_list
from crackbench.io.records import read_record
from crackbench.runs.record import RECORD, WEIGHTS, Ancestor, Run
from crackbench.runs.seen_photos import SeenPhotos, joined
from crackbench.runs.store import RunStore


def find_ancestor(weights: Sequence[Path], store: RunStore) -> Ancestor | None:
    """Return the runs that some files of weights lie in, or were copied from, as one ancestor."""
    folders = []
    for file in (file.resolve() for file in weights if file.is_file()):
        kept = (folder / WEIGHTS for folder in store.folders())
        copies = (each for each in kept if each.is_file() and filecmp.cmp(each, file, False))
        if original := file if (file.parent / RECORD).is_file() else next(copies, None):
            folders.append(original.resolve().parent)
    found = [Run.read(folder).as_ancestor() for folder in dict.fromkeys(folders)]
    if len(found) < 2:
        return next(iter(found), None)
    return Ancestor(
        " + ".join(each.name for each in found),
        tuple(one for each in found for one in each.trained_on),
        " ".join(dict.fromkeys(each.terms for each in found)).strip(),
        joined([each.seen for each in found]),
    )


def shipped_ancestor(shipped: Shipped) -> Ancestor:
    """Return the sets and photos that shipped weights have learned from."""
    return read_record(shipped.ancestry, Ancestor, shipped.ancestry, "model")


def check_unseen(model: str, seen: SeenPhotos, dataset: Dataset) -> None:
    """Refuse a test set that holds a photo which a model has seen, or a copy of one."""
    if leaked := [sample.photo for sample in seen.among(dataset.test)]:
        raise CrackbenchError(
            f"{model} was trained on, or validated on, {len(leaked)} of the {len(dataset.test)} "
            f"test photos of {dataset.root}, or copies of them: {name_list(leaked)}.\n"
            "Take them out of the test photos, or score it on another set."
        )
