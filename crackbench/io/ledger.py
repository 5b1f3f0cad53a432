"""Which files crackbench wrote, so that it never replaces one of the user's."""

import hashlib
import re
import secrets
import threading
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from crackbench.io.writing import replacing

_PROCESS = secrets.token_hex(4)


def file_digest(path: Path) -> str:
    """Return a file's SHA-256."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class Ledger:
    """The digests of the files that were written. A file edited since is the user's.

    A digest is noted before its file is put in place, so that after a kill at any moment every
    file is still known to be ours or the user's.

    Args:
        stem: The path that the ledger's files start with.
        writer: Sets this process's file apart from the others'.
    """

    def __init__(self, stem: Path, writer: str = "") -> None:
        self._stem, self._turn = stem, threading.Lock()
        self._file = stem.with_name(f"{stem.name}{writer}.txt")
        texts = (each.read_text("latin-1") for each in stem.parent.glob(f"{stem.name}*"))
        self._ours = set(re.findall("[0-9a-f]{64}", "\n".join(texts)))

    def __reduce__(self) -> tuple[Any, ...]:
        return _in_another_process, (self._stem,)

    def is_ours(self, path: Path) -> bool:
        """Return whether a file is as it was written."""
        with suppress(FileNotFoundError):  # another process may just have removed it
            return path.is_file() and file_digest(path) in self._ours
        return False

    def is_taken(self, path: Path) -> bool:
        """Return whether a path holds something of the user's, or something that they edited."""
        return path.exists() and not self.is_ours(path)

    def note(self, draft: Path) -> None:
        """Enter a file that is about to be put in place."""
        digest = file_digest(draft)
        with self._turn:
            if digest not in self._ours:
                with self._file.open("a", encoding="ascii") as file:
                    file.write(f"\n{digest}")
                self._ours.add(digest)

    def put(self, path: Path, chunks: Iterable[bytes]) -> None:
        """Write a file, whole or not at all, and enter it."""
        with replacing(path, durable=False) as draft:
            with draft.open("wb") as file:
                file.writelines(chunks)
            self.note(draft)


def _in_another_process(stem: Path) -> Ledger:
    # Machines that append to one file on a network disk can lose each other's lines.
    return Ledger(stem, f"-{_PROCESS}")
