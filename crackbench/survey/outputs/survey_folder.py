"""A survey's folder. It replaces only what it wrote itself, and knows what is done already."""

import hashlib
import os
import secrets
import threading
from collections.abc import Collection, Iterable
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import Any

from crackbench.errors import CrackbenchError
from crackbench.runs.files import file_digest, locked, read_json, replacing, write_json

STATE = ".crackbench-survey"
INVENTORY, REVIEW = "inventory.json", "review.csv"
SUMMARIES = (INVENTORY, "cracks.csv", "photos.csv", "report.html")
PARTS = {"mask": "masks/{}.png", "picture": "pictures/{}.jpg"}
PARTS |= {kind: f"drawings/{{}}.{kind}" for kind in ("svg", "dxf")}
_PROCESS = secrets.token_hex(4)


class SurveyFolder:
    """Where ``measure`` writes.

    The digest of each file is noted before the file is put in place, so that after a kill at any
    moment every file is still known to be ours or the user's.
    """

    def __init__(self, root: Path, ledger: str = "written") -> None:
        self.root, self._state = root, root / STATE
        self._ledger, self._turn = self._state / f"{ledger}.txt", threading.Lock()
        self._named = self._state / "review.json"
        ledgers = self._state.glob("written*.txt")
        self._ours = {digest for each in ledgers for digest in each.read_text("latin-1").split()}

    def __reduce__(self) -> tuple[Any, ...]:
        return _in_another_process, (self.root,)

    def locked(self) -> AbstractContextManager[None]:
        """Keep other commands out."""
        return locked(self._state / "lock", f"Another command is writing to {self.root}.")

    def part(self, kind: str, name: str) -> Path:
        """Return where one of a photo's files lies."""
        return self.root / PARTS[kind].format(name)

    def is_ours(self, path: Path) -> bool:
        """Return whether a file is as this command wrote it."""
        return path.is_file() and file_digest(path) in self._ours

    def is_taken(self, path: Path) -> bool:
        """Return whether a path holds something of the user's, or something that they edited."""
        return path.exists() and not self.is_ours(path)

    def put(self, path: Path, chunks: Iterable[bytes]) -> None:
        """Write a file, whole or not at all."""
        with replacing(path, durable=False) as draft:
            digest = hashlib.sha256()
            with draft.open("wb") as file:
                for chunk in chunks:
                    file.write(chunk)
                    digest.update(chunk)
            with self._turn:
                if digest.hexdigest() not in self._ours:
                    with self._ledger.open("a", encoding="ascii") as ledger:
                        ledger.write(f"\n{digest.hexdigest()}")
                    self._ours.add(digest.hexdigest())

    def names(self) -> list[str]:
        """Return the photos that have results here."""
        notes = self._state / "photos"
        return sorted(p.relative_to(notes).as_posix()[:-5] for p in notes.rglob("[!.]*.json"))

    def recall(self, name: str) -> dict[str, Any]:
        """Return what was noted of a photo."""
        with suppress(OSError, ValueError, TypeError):
            return dict(read_json(self._note(name)))
        return {}

    def remember(self, name: str, **facts: Any) -> None:
        """Add to what is noted of a photo."""
        if (noted := self.recall(name)) != noted | facts:
            write_json(self._note(name), noted | facts)

    def forget(self, name: str, spared: Collection[Path]) -> None:
        """Remove a photo's results, but for files that were edited or are given as input."""
        for kind in PARTS:
            if self.is_ours(path := self.part(kind, name)) and path.resolve() not in spared:
                path.unlink()
        self._note(name).unlink(missing_ok=True)

    def reviews(self, named: Path | None) -> list[Path]:
        """Return the reviews that apply: those edited here, and one named now or the last time."""
        if named is None and self._named.exists():
            named = Path(os.path.normpath(self.root.resolve() / read_json(self._named)))
            if not named.exists():
                raise CrackbenchError(
                    f"This survey was last made with the review {named}, which is gone. Name it, "
                    f"or a new one, with --review. To go on without, delete {self._named}."
                )
        own = [self.root / REVIEW, (self.root / REVIEW).with_suffix(".xlsx")]
        files = [*filter(self.is_taken, own), *([named] if named else [])]
        return list({path.resolve(): path for path in files}.values())

    def keep_review(self, named: Path) -> None:
        """Note a review that lies elsewhere, so that it is not forgotten the next time."""
        whole, root = named.resolve(), self.root.resolve()
        same_drive = whole.anchor == root.anchor
        write_json(self._named, os.path.relpath(whole, root) if same_drive else str(whole))

    def _note(self, name: str) -> Path:
        return self._state / "photos" / f"{name}.json"


def survey_outputs(root: Path) -> list[Path]:
    """Return the photos' files of any survey in a folder, also of a copy without hidden files."""
    if not ((root / STATE).is_dir() or all((root / name).is_file() for name in SUMMARIES)):
        return []
    folder, drawings = SurveyFolder(root), root / "drawings"
    drawn = (path.relative_to(drawings).as_posix()[:-4] for path in drawings.rglob("*.dxf"))
    return [folder.part(kind, name) for name in {*folder.names(), *drawn} for kind in PARTS]


def _in_another_process(root: Path) -> SurveyFolder:
    # Machines that append to one file on a network disk can lose each other's lines.
    return SurveyFolder(root, f"written-{_PROCESS}")
