"""Making a new folder so that it is whole or absent, and nothing of the user's is touched."""

import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from crackbench.errors import CrackbenchError

DRAFT = ".crackbench-draft-"  # hidden, so that the dataset reader passes over what a kill leaves


@contextmanager
def new_folder(folder: Path) -> Iterator[Path]:
    """Yield a draft whose contents become ``folder``, which must be absent or empty."""
    _refuse_if_taken(folder)
    # An empty folder is filled, not replaced: it may be a mount, or where the user's shell stands.
    home = folder if folder.exists() else folder.parent
    draft = home / f"{DRAFT}{uuid.uuid4().hex[:12]}"
    draft.mkdir(parents=True)
    try:
        yield draft
        _refuse_if_taken(folder)
        if folder.exists():
            for entry in sorted(draft.iterdir()):
                entry.rename(folder / entry.name)
        else:
            draft.rename(folder)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _refuse_if_taken(folder: Path) -> None:
    if folder.is_dir():
        if any(not entry.name.startswith(DRAFT) for entry in folder.iterdir()):
            raise CrackbenchError(
                f"{folder} is not empty, and nothing in it will be overwritten. Name a new folder."
            )
    elif folder.exists() or folder.is_symlink():
        raise CrackbenchError(f"{folder} exists and is not a folder. Name a new folder.")
