"""Writing a file or a folder so that it is whole or absent."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from crackbench.errors import CrackbenchError

DRAFT = ".crackbench-draft-"  # hidden, so that readers pass over what a kill leaves


@contextmanager
def draft_in(folder: Path) -> Iterator[Path]:
    """Yield an unused path in a folder. Whatever is left at that path is removed."""
    folder.mkdir(parents=True, exist_ok=True)
    draft = folder / f"{DRAFT}{secrets.token_hex(6)}"
    try:
        yield draft
    finally:
        shutil.rmtree(draft, ignore_errors=True)
        if draft.is_file():
            draft.unlink()


@contextmanager
def replacing(path: Path, *, durable: bool = True) -> Iterator[Path]:
    """Yield a path to write to, which takes the place of ``path`` if all goes well.

    Args:
        path: The file to make or replace.
        durable: Whether to wait for the disk, so that the file outlasts a power cut.
    """
    with draft_in(path.parent) as draft:
        yield draft
        if durable:
            with draft.open("rb+") as file:
                os.fsync(file.fileno())
        draft.replace(path)


@contextmanager
def new_folder(folder: Path) -> Iterator[Path]:
    """Yield a draft whose contents become ``folder``, which must be absent or empty."""
    _refuse_if_taken(folder)
    # An empty folder is filled, not replaced: it may be a mount, or where the user's shell stands.
    with draft_in(folder if folder.exists() else folder.parent) as draft:
        draft.mkdir()
        yield draft
        _refuse_if_taken(folder)
        if folder.exists():
            for entry in sorted(draft.iterdir()):
                entry.rename(folder / entry.name)
        else:
            draft.rename(folder)


def _refuse_if_taken(folder: Path) -> None:
    if folder.is_dir():
        if any(not entry.name.startswith(DRAFT) for entry in folder.iterdir()):
            raise CrackbenchError(
                f"{folder} is not empty, and nothing in it will be overwritten. Name a new folder."
            )
    elif folder.exists() or folder.is_symlink():
        raise CrackbenchError(f"{folder} exists and is not a folder. Name a new folder.")


@contextmanager
def locked(lock_file: Path, refusal: str) -> Iterator[None]:
    """Hold a lock, which ends with the process, or refuse if another command holds it."""
    from filelock import FileLock, Timeout

    lock_file.parent.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(lock_file, timeout=0).acquire()
    except Timeout as error:
        raise CrackbenchError(f"{refusal} Wait for it, or stop it.") from error
    with lock:
        yield
