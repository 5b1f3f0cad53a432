"""What is slow to work out, kept under a digest of all that it follows from, the code included."""

import hashlib
import io
import json
from collections.abc import Callable, Collection
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import numpy as np

from crackbench.inspection.records import to_builtins
from crackbench.io.writing import replacing

T = TypeVar("T")

SURVEY = "survey"  # the owner of what belongs to no one photo


@cache
def code_digest() -> str:
    """Return a digest of the package's source and data files, whatever its version number says."""
    package = Path(__file__).parents[1]
    files = sorted(path for kind in ("*.py", "*.toml") for path in package.rglob(kind))
    return hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()


class Cache:
    """Files of arrays and plain data, never of code. Without a folder nothing is kept.

    A slot is named ``OWNER.KIND`` and holds one value. ``inputs`` are all that it follows from.
    """

    def __init__(self, folder: Path | None) -> None:
        self._folder = folder

    def get(self, slot: str, inputs: object, kind: type[T]) -> T | None:
        """Return a slot's value, if it is whole and was made from these inputs."""
        with suppress(OSError, ValueError, EOFError):
            content, key = (self._folder / slot).read_bytes() if self._folder else b"", _key(inputs)
            if content.startswith(key):
                return msgspec.msgpack.decode(content[len(key) :], type=kind, dec_hook=_array)
        return None

    def memo(self, slot: str, inputs: object, kind: type[T], compute: Callable[[], T]) -> T:
        """Return a slot's value, computing it if need be."""
        if (value := self.get(slot, inputs, kind)) is None:
            value = compute()
            if self._folder:
                content = _key(inputs) + msgspec.msgpack.encode(value, enc_hook=_bytes)
                with replacing(self._folder / slot, durable=False) as draft:
                    draft.write_bytes(content)
        return value

    def keep_only(self, owners: Collection[str]) -> None:
        """Remove the slots of all other owners."""
        for path in self._folder.glob("[!.]*") if self._folder else ():
            if path.stem not in owners and path.stem != SURVEY:
                path.unlink()


def _key(inputs: object) -> bytes:
    return hashlib.sha256(json.dumps([code_digest(), to_builtins(inputs)]).encode()).digest()


def _bytes(array: Any) -> bytes:
    np.save(file := io.BytesIO(), array, allow_pickle=False)
    return file.getvalue()


def _array(kind: type, content: bytes) -> Any:
    return np.load(io.BytesIO(content), allow_pickle=False)
