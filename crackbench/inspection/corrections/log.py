"""A survey's edits, one a line in a file that only grows. A kill loses no edit that was shown."""

import hashlib
import json
import os
import re
import secrets
from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path

import msgspec

from crackbench.errors import CrackbenchError
from crackbench.inspection.corrections.records import Edit, Undo
from crackbench.inspection.outputs import STATE
from crackbench.io.files import count, name_list, printable
from crackbench.progress import log

EDITS = "edits.jsonl"


class Entry(msgspec.Struct, frozen=True):
    """An edit of the photo with this name and digest."""

    photo: str
    sha256: str
    id: str
    at: str
    edit: Edit

    @classmethod
    def of(cls, photo: str, sha256: str, edit: Edit) -> "Entry":
        """Return a new entry, checked as it will be when it is read."""
        at = datetime.now(UTC).isoformat(timespec="seconds")
        try:
            checked = msgspec.convert(msgspec.to_builtins(edit), type(edit))
        except msgspec.ValidationError as error:
            raise CrackbenchError(f"This edit cannot be saved: {error}.") from error
        return cls(photo, sha256, secrets.token_hex(6), at, checked)


def in_force(entries: Sequence[Entry]) -> list[Entry]:
    """Return the entries that were not undone, in their order. Undos are among them."""
    kept, undone = [], set[str]()
    for entry in reversed(entries):
        if entry.id not in undone:
            kept.append(entry)
            undone |= {entry.edit.of} if isinstance(entry.edit, Undo) else set()
    return kept[::-1]


class EditLog:
    """The file of edits in a survey's folder, as it was at the last :meth:`refresh`.

    Attributes:
        entries: All of them, in the order in which they were made.
        digest: Of their lines.
    """

    def __init__(self, root: Path) -> None:
        self.path, self._lock = root / EDITS, root / STATE / "edits.lock"
        self.entries: list[Entry] = []
        self.digest, self._whole = "", b""
        self.refresh()

    def refresh(self) -> bool:
        """Read what anyone has written since, and return whether there was any."""
        content = self.path.read_bytes() if self.path.exists() else b""
        content = re.sub(rb"\r(?!\n)", b"\n", content)  # as long as before, for append
        head, mark, last = content.rpartition(b"\n")
        try:
            json.loads(last)
        except (ValueError, RecursionError):  # a kill cut it short, or it is still being written
            content = head + mark
        if content == self._whole:
            return False
        known = self._whole if content.startswith(self._whole) else b""
        lines = enumerate(content[len(known) :].split(b"\n"), known.count(b"\n") + 1)
        new = [self._decoded(line, number) for number, line in lines if line.strip()]
        self.entries = (self.entries if known else []) + new
        self.digest, self._whole = hashlib.sha256(content).hexdigest(), content
        return True

    def append(self, entry: Entry) -> None:
        """Add an entry, and wait until it is on the disk."""
        from filelock import FileLock

        line = json.dumps(msgspec.to_builtins(entry), ensure_ascii=False, separators=(",", ":"))
        with FileLock(self._lock), self.path.open("ab") as file:
            self.refresh()
            file.truncate(len(self._whole))
            file.write(b"\n" * (self._whole[-1:] not in b"\n"))
            file.write(line.encode(errors="backslashreplace") + b"\n")
            file.flush()
            os.fsync(file.fileno())
        self.refresh()

    def by_photo(self, digests: Mapping[str, str]) -> dict[str, list[Entry]]:
        """Return the entries of some photos, given their digests. A renamed photo keeps its own."""
        names, found = {digest: name for name, digest in digests.items()}, defaultdict(list)
        for entry in self.entries:
            name = entry.photo if entry.photo in digests else names.get(entry.sha256, entry.photo)
            found[name].append(entry)
        return dict(found)

    def warn_of_strays(self, digests: Mapping[str, str]) -> None:
        """Name the photos that were edited and are not among these."""
        if strays := [name for name in self.by_photo(digests) if name not in digests]:
            others = count(len(strays), "other photo")
            log.warning(printable(f"{self.path} has edits of {others}: {name_list(strays)}."))

    def _decoded(self, line: bytes, number: int) -> Entry:
        try:
            return msgspec.convert(json.loads(line), Entry)
        except (ValueError, RecursionError, msgspec.ValidationError) as error:
            fault = printable(f"{self.path}, line {number}, is no edit: {error}")
            raise CrackbenchError(f"{fault}. Fix the line, or delete it.") from error
