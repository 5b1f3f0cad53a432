"""The runs that a model's starting weights come from, and the test photos that they rule out."""

import filecmp
from collections.abc import Sequence
from pathlib import Path

import msgspec

from crackbench.data.dataset import Dataset
from crackbench.errors import CrackbenchError
from crackbench.inference import Shipped
from crackbench.io.files import name_list, reading
from crackbench.io.records import read_record
from crackbench.progress import log
from crackbench.runs.record import RECORD, WEIGHTS, Ancestor, Run
from crackbench.runs.seen_photos import SeenPhotos, joined
from crackbench.runs.store import RunStore

ORIGIN_KEY = "crackbench_origin"  # in the metadata of a run's ONNX file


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
    record = read_record(shipped.ancestry, Ancestor, shipped.ancestry, "model")
    seen = read_record(shipped.seen, SeenPhotos, shipped.seen, "model")
    return msgspec.structs.replace(record, seen=seen)


def exported_ancestor(file: Path) -> Ancestor | None:
    """Return the sets and photos that an ONNX file says it has learned from, if it does."""
    import onnx

    stored = onnx.load_from_string(file.read_bytes()).metadata_props
    if text := next((each.value for each in stored if each.key == ORIGIN_KEY), None):
        with reading(file, "an exported model"):
            return msgspec.json.decode(text, type=Ancestor)
    return None


def holds_crops(model: str, seen: SeenPhotos, dataset: Dataset) -> bool:
    """Return whether a test set overlaps photos that a model has seen, and warn if it does."""
    if crops := [sample.photo for sample in seen.cropped_among(dataset.test)]:
        log.warning(
            f"{dataset.name} counts as seen by {model}, whose training or validation photos "
            f"overlap {name_list(crops, 3)}, and perhaps more. Test it on other photos too."
        )
    return bool(crops)


def check_unseen(model: str, seen: SeenPhotos, dataset: Dataset) -> None:
    """Refuse a test set that holds a photo which a model has seen, or a copy of one."""
    if leaked := [sample.photo for sample in seen.among(dataset.test)]:
        raise CrackbenchError(
            f"{model} was trained on, or validated on, {len(leaked)} of the {len(dataset.test)} "
            f"test photos of {dataset.root}, or copies of them: {name_list(leaked)}.\n"
            "Take them out of the test photos, or score it on another set."
        )
