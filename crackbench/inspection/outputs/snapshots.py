"""What a survey keeps so that it can be edited without a model, and opened at once at any size."""

import hashlib
import io
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from crackbench.errors import CrackbenchError
from crackbench.inspection.inputs import DrawnMask, SparseMask
from crackbench.inspection.outputs.survey_folder import STATE, SurveyFolder
from crackbench.inspection.photo_survey import PhotoSurvey
from crackbench.inspection.tracing import Trace
from crackbench.io.orthophotos import open_photo
from crackbench.io.photo_files import PhotoFile
from crackbench.io.writing import replacing


@dataclass(frozen=True)
class Snapshot:
    """A photo as it was measured, before any edit.

    Attributes:
        survey: With no cracks as yet.
        traces: Connected.
        scale_remarks: Those that an edit of the scale outdates.
        mask_parts: The scores, columns and row starts of its sparse mask.
        white: The level that is white, if it has over 8 bits.
        traced: A digest of all that the traces follow from.
    """

    survey: PhotoSurvey
    traces: Sequence[Trace]
    scale_remarks: Sequence[str]
    mask_parts: tuple[NDArray[Any], NDArray[Any], NDArray[Any]]
    white: int | None
    traced: str

    @cached_property
    def mask(self) -> SparseMask:
        """Its mask."""
        return sparse.csr_array(self.mask_parts, shape=self.survey.size)

    @cached_property
    def mask_digest(self) -> str:
        """Of where the mask has cracks."""
        places = b"".join(part.astype("<i8").tobytes() for part in self.mask_parts[1:])
        return hashlib.sha256(places).hexdigest()[:16]


class _Stored(msgspec.Struct):
    crackbench: str
    snapshot: msgspec.Raw


class Snapshots:
    """The snapshots in a survey's folder. They hold arrays and plain data, and never code."""

    def __init__(self, folder: SurveyFolder) -> None:
        self._folder = folder

    def write(self, snapshot: Snapshot) -> None:
        """Keep a snapshot."""
        survey = snapshot.survey
        rows = [replace(r, row=replace(r.row, cells={}, unread={})) for r in survey.reviews]
        plain = replace(snapshot, survey=replace(survey, reviews=rows))
        raw = msgspec.Raw(msgspec.msgpack.encode(plain, enc_hook=_encoded))
        content = zlib.compress(msgspec.msgpack.encode(_Stored(version("crackbench"), raw)), 1)
        with replacing(self._folder.snapshot(survey.name), durable=False) as draft:
            draft.write_bytes(content)

    def find(self, name: str) -> Snapshot | None:
        """Return a photo's snapshot, if it has a whole one of this version."""
        with suppress(OSError, ValueError, EOFError, TypeError, zlib.error, msgspec.DecodeError):
            content = zlib.decompress(self._folder.snapshot(name).read_bytes())
            stored = msgspec.msgpack.decode(content, type=_Stored)
            if stored.crackbench == version("crackbench"):
                return msgspec.msgpack.decode(stored.snapshot, type=Snapshot, dec_hook=_decoded)
        return None

    def read(self, name: str) -> Snapshot:
        """Return a photo's snapshot."""
        if snapshot := self.find(name):
            return snapshot
        root = self._folder.root
        raise CrackbenchError(f"{root / STATE} lacks {name}. Run: crackbench measure {root}")

    @contextmanager
    def opened(self, snapshot: Snapshot) -> Iterator[PhotoFile]:
        """Open the photo of a snapshot."""
        name = snapshot.survey.name
        if snapshot.survey.mask_source == "mask only":
            yield DrawnMask(snapshot.mask)
        elif path := self._folder.photo_of(name):
            with open_photo(path, snapshot.white) as file:
                yield file
        else:
            raise CrackbenchError(
                f"The photo {name} was moved or changed after it was measured. Put it back, or "
                f"run: crackbench measure PHOTOS --out {self._folder.root}"
            )


def _encoded(value: Any) -> bytes:
    if isinstance(value, Path):
        return b""  # a local path is kept nowhere
    np.save(file := io.BytesIO(), value, allow_pickle=False)
    return file.getvalue()


def _decoded(kind: type, content: bytes) -> Any:
    return Path() if kind is Path else np.load(io.BytesIO(content), allow_pickle=False)
