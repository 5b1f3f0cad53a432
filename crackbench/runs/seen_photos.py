"""Which photos a run learned from, so that it is never tested on them."""

from collections.abc import Sequence
from pathlib import Path

from crackbench.data.dataset import Dataset, Sample
from crackbench.errors import CrackbenchError
from crackbench.io.files import some
from crackbench.io.ledger import file_digest
from crackbench.io.records import read_record, write_json
from crackbench.parallel import map_in_order

PHOTOS = "photos.json"


def note_photos(run: Path, samples: Sequence[Sample]) -> None:
    """Store a hash of each photo's file."""
    write_json(run / PHOTOS, sorted(set(map_in_order(_digest, samples))))


def check_unseen(run: Path, dataset: Dataset) -> None:
    """Refuse a test set that holds a photo which the run was trained on."""
    trained_on = set(read_record(run / PHOTOS, list[str], run))
    digests = map_in_order(_digest, dataset.test)
    if seen := [s.photo for s, d in zip(dataset.test, digests, strict=True) if d in trained_on]:
        raise CrackbenchError(
            f"{run.name} was trained on {len(seen)} of the {len(dataset.test)} test photos of "
            f"{dataset.root}: {some(seen)}.\nTake them out, or give the set a split of its own, as "
            f"with: crackbench data split {dataset.root} --out {dataset.root}"
        )


def _digest(sample: Sample) -> str:
    return file_digest(sample.photo)[:16]
