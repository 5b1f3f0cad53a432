"""Files that are whole or absent."""

import json
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from crackbench.arrays import Mask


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
        Image.fromarray(mask.astype(np.uint8) * 255).save(draft, "PNG", compress_level=3)


def read_mask(path: Path) -> Mask:
    """Read what :func:`write_mask` wrote."""
    with Image.open(path, formats=["PNG"]) as image:
        return np.asarray(image) > 0
