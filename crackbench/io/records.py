"""What crackbench stores: typed records as JSON, and masks as PNG."""

import io
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn, TypeVar

import msgspec
import numpy as np
from PIL import Image

from crackbench.arrays import Mask
from crackbench.errors import CrackbenchError, describe
from crackbench.io.photos import check_size, without_pillows_limit
from crackbench.io.writing import replacing

T = TypeVar("T")

FORMAT = 1


def damaged(whole: Path, cause: object, noun: str = "run") -> CrackbenchError:
    """Return the error for something stored that cannot be read."""
    cause = describe(cause) if isinstance(cause, Exception) else cause
    return CrackbenchError(f"{whole} is not a whole {noun} ({cause}). Restore it, or move it away.")


def read_record(
    path: Path,
    kind: type[T],
    whole: Path,
    noun: str = "run",
    migrate: Callable[[Any], Any] | None = None,
) -> T:
    """Decode a JSON file as a type, after any migration from an earlier form.

    ``whole`` is the run or the like that it belongs to.
    """
    try:
        # msgspec's own parser refuses file names that are not valid Unicode.
        stored = json.loads(path.read_bytes(), parse_constant=_not_finite)
        if not (isinstance(stored, dict) and stored.get("format", FORMAT) > FORMAT):
            return msgspec.convert(migrate(stored) if migrate else stored, kind)
    except (OSError, ValueError, TypeError, RecursionError, CrackbenchError) as error:
        raise damaged(whole, f"{path.name}: {describe(error)}", noun) from error
    raise CrackbenchError(
        f"{whole} has format {stored['format']}, and this crackbench reads up to {FORMAT}. "
        "Upgrade crackbench to open it."
    )


def _not_finite(word: str) -> NoReturn:
    raise ValueError(f"it holds {word}")


def as_json(record: object) -> Any:
    """Return a record as the dicts and lists that its file holds."""
    return json.loads(json.dumps(msgspec.to_builtins(record, enc_hook=float)))


def write_json(path: Path, record: object) -> None:
    """Write a record or plain data as strict JSON."""
    text = json.dumps(msgspec.to_builtins(record, enc_hook=float), indent=1, allow_nan=False)
    with replacing(path) as draft:
        draft.write_text(f"{text}\n", encoding="utf-8")


def mask_png(mask: Mask) -> bytes:
    """Return a mask as a PNG of 0 and 255."""
    Image.fromarray(mask.astype(np.uint8) * 255).save(file := io.BytesIO(), "PNG", compress_level=3)
    return file.getvalue()


def write_mask(path: Path, mask: Mask) -> None:
    """Write :func:`mask_png` to a file."""
    with replacing(path, durable=False) as draft:
        draft.write_bytes(mask_png(mask))


def read_mask(path: Path) -> Mask:
    """Read what :func:`write_mask` wrote."""
    try:
        with without_pillows_limit(), Image.open(path, formats=["PNG"]) as image:
            check_size(path, *image.size)
            return np.asarray(image) > 0
    except (OSError, ValueError, SyntaxError) as error:
        raise damaged(path, error, "mask") from error
