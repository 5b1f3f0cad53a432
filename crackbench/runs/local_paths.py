"""Keeps a machine's own paths out of a run, which may be shared, and beside it, where they work."""

import hashlib
import os
import re
from pathlib import Path
from typing import Any

from crackbench.io.writing import replacing

FOLDERS = "_folders"  # in the folder of runs: a file for each outside folder, with its path

_HIDDEN = re.compile(r"<folder-([0-9a-f]{12})>/(.*)", re.DOTALL)
_PLACEHOLDER = re.compile(r"<folder-([0-9a-f]{12})>")
# A path that starts a word or a string, or follows an option's = or a local URL's scheme.
_PATH_IN_TEXT = re.compile(
    r"""(?:\A|(?<=['"=])|(?<=file://)|(?<=sqlite:///))(?:/|[A-Za-z]:[\\/])[^'"\r\n]+"""
)


def hide_paths(value: Any, runs: Path) -> Any:
    """Return plain data in which a placeholder stands for the folder of each absolute path."""
    if isinstance(value, dict):
        return {key: hide_paths(each, runs) for key, each in value.items()}
    if isinstance(value, list):
        return [hide_paths(each, runs) for each in value]
    if not (isinstance(value, str) and (path := Path(value)).is_absolute()):
        return value
    return f"<{folder_name(path.parent, runs)}>/{path.name}"


def hide_paths_in(text: str, runs: Path) -> str:
    """Return a command or source code with placeholders for local folders, and for the home."""

    def hide(found: re.Match[str]) -> str:
        parts = Path(found[0]).parts
        # Not every such string is a path: folder + "/masks/" must stay as it is.
        local = parts[2:] and os.path.isdir(Path(*parts[:2]))  # noqa: PTH112
        hidden = local and Path(found[0]) != home
        return str(hide_paths(found[0], runs)) if hidden else found[0]

    home = Path.home()
    text = _PATH_IN_TEXT.sub(hide, text)
    anywhere = rf"(?<![\w.>]){re.escape(str(home))}(?![\w-])"
    return re.sub(anywhere, lambda _: f"<{folder_name(home, runs)}>", text) if home.name else text


def folder_name(folder: Path, runs: Path) -> str:
    """Note a folder's path beside the runs, and return the name that stands for it."""
    key = hashlib.sha256(bytes(folder)).hexdigest()[:12]
    if not (note := runs / FOLDERS / key).exists():
        note.parent.mkdir(parents=True, exist_ok=True)
        with replacing(note) as draft:
            draft.write_bytes(bytes(folder))
    return f"folder-{key}"


def restore_paths(value: Any, runs: Path) -> Any:
    """Undo :func:`hide_paths`. In a run that came from elsewhere, the placeholders stay."""
    if isinstance(value, dict):
        return {key: restore_paths(each, runs) for key, each in value.items()}
    if isinstance(value, list):
        return [restore_paths(each, runs) for each in value]
    hidden = _HIDDEN.fullmatch(value) if isinstance(value, str) else None
    if hidden and (note := runs / FOLDERS / hidden[1]).is_file():
        return str(Path(os.fsdecode(note.read_bytes()), hidden[2]))
    return value


def restore_paths_in(text: str, runs: Path) -> str:
    """Undo :func:`hide_paths_in`, as far as the folders are known here."""

    def restore(found: re.Match[str]) -> str:
        note = runs / FOLDERS / found[1]
        return Path(os.fsdecode(note.read_bytes())).as_posix() if note.is_file() else found[0]

    return _PLACEHOLDER.sub(restore, text)
