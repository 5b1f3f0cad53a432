"""Files that are whole or absent."""

import hashlib
import io
import json
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock, Timeout
from PIL import Image

from crackbench.arrays import Mask
from crackbench.errors import CrackbenchError


@contextmanager
def replacing(path: Path, *, durable: bool = True) -> Iterator[Path]:
    """Yield a path to write to, which takes the place of ``path`` if all goes well.

    Args:
        path: The file to make or replace.
        durable: Whether to wait for the disk, so that the file outlasts a power cut.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{secrets.token_hex(6)}.draft")
    try:
        yield draft
        if durable:
            with draft.open("rb+") as file:
                os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def locked(lock_file: Path, refusal: str) -> Iterator[None]:
    """Hold a lock, which ends with the process, or refuse if another command holds it."""
    lock_file.parent.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(lock_file, timeout=0).acquire()
    except Timeout as error:
        raise CrackbenchError(f"{refusal} Wait for it, or stop it.") from error
    with lock:
        yield


def file_digest(path: Path) -> str:
    """Return a file's SHA-256."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def write_json(path: Path, content: Any) -> None:
    """Write strict JSON."""
    with replacing(path) as draft:
        draft.write_text(json.dumps(content, indent=1, allow_nan=False) + "\n", encoding="utf-8")


def read_json(path: Path) -> Any:
    """Read JSON."""
    return json.loads(path.read_bytes())


def write_mask(path: Path, mask: Mask) -> None:
    """Write a mask as a PNG of 0 and 255."""
    with replacing(path, durable=False) as draft:
        draft.write_bytes(mask_png(mask))


def mask_png(mask: Mask) -> bytes:
    """Return what :func:`write_mask` writes."""
    Image.fromarray(mask.astype(np.uint8) * 255).save(file := io.BytesIO(), "PNG", compress_level=3)
    return file.getvalue()


def read_mask(path: Path) -> Mask:
    """Read what :func:`write_mask` wrote."""
    with Image.open(path, formats=["PNG"]) as image:
        return np.asarray(image) > 0
