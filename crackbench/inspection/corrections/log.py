"""All that a person has entered, one edit a line, in a file that only grows."""

import json
import os
import secrets
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

import msgspec

from crackbench.errors import CrackbenchError
from crackbench.inspection.corrections.edits import Edit, Undo
from crackbench.io.files import count, printable
from crackbench.io.writing import replacing

EDITS, STATE = "edits.jsonl", ".crackbench-survey"


class Identity(NamedTuple):
    """What a photo is known by: the digests of its file and of its decoded pixels."""

    name: str
    sha256: str
    pixels: str


class Entry(msgspec.Struct, frozen=True, omit_defaults=True):
    """An edit of one photo.

    Attributes:
        photo: Its name at the time. With ``sha256`` and ``pixels`` it is an :class:`Identity`.
        replaces: The id of an entry that does not apply while this one does.
        cell: What stands for the cell of a review table that it was imported from.
    """

    photo: str
    sha256: str
    id: str
    at: str
    edit: Edit
    pixels: str = ""
    replaces: str = ""
    cell: str = ""

    @classmethod
    def of(cls, photo: Identity, edit: Edit, replaces: str = "", cell: str = "") -> "Entry":
        """Return a new entry, checked as it will be when it is read."""
        at = datetime.now(UTC).isoformat(timespec="seconds")
        try:
            edit = msgspec.convert(msgspec.to_builtins(edit), type(edit))
        except msgspec.ValidationError as error:
            raise CrackbenchError(f"This edit cannot be saved: {error}.") from error
        name, sha256, pixels = photo
        return cls(name, sha256, secrets.token_hex(6), at, edit, pixels, replaces, cell)

    @property
    def identity(self) -> Identity:
        """Its photo."""
        return Identity(self.photo, self.sha256, self.pixels)


def in_force(entries: Sequence[Entry]) -> list[Entry]:
    """Return the entries that were neither undone nor replaced, in their order."""
    kept, undone, replaced = [], set[str](), set[str]()
    for entry in reversed(entries):
        if entry.id not in undone:
            replaced.add(entry.replaces)
            if isinstance(entry.edit, Undo):
                undone.add(entry.edit.of)
            elif entry.id not in replaced:
                kept.append(entry)
    return kept[::-1]


class EditLog:
    """The log of a survey's folder. Without a folder it is kept in memory.

    A hidden copy follows it, so that a log which is deleted or cut short is noticed.
    """

    def __init__(self, root: Path | None) -> None:
        self._root, self._content = root, b""
        self.entries: list[Entry] = []
        if root:
            self.append([])

    def append(self, entries: Sequence[Entry]) -> None:
        """Read what anyone has written since, add some entries, and wait for the disk."""
        from filelock import FileLock

        if not self._root:
            self.entries += entries
            return
        path, copy = self._root / EDITS, self._root / STATE / EDITS
        with FileLock(self._root / STATE / "edits.lock"):
            if (content := _whole_lines(path)) != self._content or not content:
                self.entries, self._content = list(_decoded(content, path).values()), content
                self._check([copy, *self._root.glob("*edits*.jsonl*")])
            if entries:
                new = b"\n" * (content[-1:] not in b"\n") + b"".join(map(_encoded, entries))
                with path.open("ab") as file:
                    file.truncate(len(content))
                    file.write(new)
                    file.flush()
                    os.fsync(file.fileno())
                self.entries, self._content = [*self.entries, *entries], content + new
            if len(self._content) != (copy.stat().st_size if copy.exists() else 0):
                with replacing(copy, durable=False) as draft:
                    draft.write_bytes(self._content)

    def by_photo(
        self, photos: Sequence[Identity], more: Sequence[Entry] = ()
    ) -> dict[Identity, list[Entry]]:
        """Return the entries of each photo. Those of other photos stand under their own identity.

        Of several files with the same pixels, an entry belongs to the one that has its name.
        """
        pixels_of = {e.sha256: e.pixels for e in self.entries if e.pixels}
        holders, found = defaultdict(list), defaultdict(list)
        for photo in photos:
            holders[photo.sha256].append(photo)
            holders[photo.pixels].append(photo)
        for entry in (*self.entries, *more):
            pixels = entry.pixels or pixels_of.get(entry.sha256, entry.sha256)
            alike = holders[pixels] or holders[entry.sha256]
            named = [photo for photo in alike if photo.name == entry.photo]
            for photo in named or alike or [Identity("", "", pixels)]:
                found[photo].append(entry)
        return dict(found)

    def _check(self, others: Sequence[Path]) -> None:
        """Stop if another version of the log has entries that the log lacks."""
        for other in others:
            if lost := _decoded(_whole_lines(other), other).keys() - {e.id for e in self.entries}:
                self._content = b""
                raise CrackbenchError(
                    f"{self._root}/{EDITS} lacks {count(len(lost), 'correction')} of those in "
                    f"{other}. Add that file's lines to it. To go on without them, move that "
                    "file out of the survey."
                )


def _whole_lines(path: Path) -> bytes:
    """Return a log without a last line that a kill cut short."""
    content = path.read_bytes() if path.is_file() else b""
    last = content.replace(b"\r", b"\n").rpartition(b"\n")[2]
    try:
        json.loads(last)
    except (ValueError, RecursionError):
        return content.removesuffix(last)
    return content


def _decoded(content: bytes, path: Path) -> dict[str, Entry]:
    """Return a log's entries by id, so that a line which is there twice counts once."""

    def entries() -> Iterator[Entry]:
        for number, line in enumerate(content.splitlines(), 1):
            try:
                yield from [msgspec.convert(json.loads(line), Entry)] if line.strip() else []
            except (ValueError, RecursionError) as error:
                fault = printable(f"{path}, line {number}, is no edit: {error}")
                raise CrackbenchError(f"{fault}. Fix the line, or delete it.") from error

    return {entry.id: entry for entry in entries()}


def _encoded(entry: Entry) -> bytes:
    line = json.dumps(msgspec.to_builtins(entry), ensure_ascii=False, separators=(",", ":"))
    return line.encode(errors="backslashreplace") + b"\n"
