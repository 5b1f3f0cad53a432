"""Finding a user's files, reading their text, and naming them in messages."""

import json
import os
import re
import time
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from io import BytesIO, TextIOWrapper
from pathlib import Path, PureWindowsPath
from typing import Any, TypeVar

from crackbench.errors import CrackbenchError, describe, did_you_mean
from crackbench.parallel import map_in_order
from crackbench.progress import log, track

T = TypeVar("T")
R = TypeVar("R")

IMAGE_SUFFIXES = frozenset(
    {".bmp", ".gif", ".heic", ".heif", ".jfif", ".jpeg", ".jpg", ".mpo", ".pbm", ".pgm", ".png"}
    | {".avif", ".hif", ".j2k", ".jp2", ".jpe", ".ppm", ".tif", ".tiff", ".webp"}
)
MASK_SUFFIXES = IMAGE_SUFFIXES | {".mat", ".npy"}
GENERATED_MARKER = "generated.json"
SHEET_ENDING = "contact-sheet.png"
CLUTTER = frozenset({"__MACOSX", "__pycache__", "@eaDir", "$RECYCLE.BIN"})
MOST_NAMED = 5
CRACK = re.compile(
    "crack|裂缝|裂縫|裂纹|亀裂|ひび|クラック|균열|fissur|fisura|grieta|trinca|riss|трещин", re.I
)
WORD = re.compile(rb"[@-\xff][0-9@-\xff]*")  # an East Asian character may end in an ASCII byte
SIGN = re.compile(rb"([@-~]?[\x80-\xff]|[\x80-\xff][@-~])\d*")  # such as ø12, nº, ° and µm
BIDI_CONTROLS = {"LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI"}
BATCH = 16  # handing small images to threads one by one costs as much as decoding them
LEAST_THREADED_S = 0.0015  # quicker items mostly wait for each other at the interpreter lock


def cache_folder() -> Path:
    """Return where data that can be made or downloaded again is kept."""
    from platformdirs import user_cache_dir

    return Path(os.environ.get("CRACKBENCH_CACHE") or user_cache_dir("crackbench"))


def must_exist(path: Path) -> None:
    """Raise an error that offers the nearest name, unless the path exists."""
    if path.exists():
        return
    missing = next(part for part in (path, *path.parents) if part.parent.exists())
    others = [other.name for other in missing.parent.glob("[!.]*")]
    hint = did_you_mean(missing.name, others) if 0 < len(others) <= 30 else "Check the path."
    raise CrackbenchError(f"{path} does not exist. {hint}")


def absolute(path: Path) -> Path:
    """Return a full path with ``..`` folded away. Links are kept: their names are the user's."""
    return Path(os.path.abspath(path))  # noqa: PTH100


def any_path(text: str) -> PureWindowsPath:
    """Return a path that another machine wrote, with either kind of slash."""
    return PureWindowsPath(text.strip())


def walk(root: Path, without: Iterable[Path] = ()) -> list[Path]:
    """Return the files under a folder in one fixed order, less clutter and some paths in it."""
    must_exist(root)
    whole = root.resolve()
    inside = [other.resolve() for other in without if whole in other.resolve().parents]
    skipped = [root / other.relative_to(whole) for other in inside]
    files = _walk(root, ()) if root.is_dir() else [root]
    return [file for file in files if not any(map(file.is_relative_to, skipped))]


def _walk(folder: Path, above: tuple[Path, ...]) -> Iterator[Path]:
    real = folder.resolve()
    if any(parent.is_relative_to(real) for parent in above):
        return  # a link back to a folder that holds it
    with os.scandir(folder) as entries:
        for entry in sorted(entries, key=lambda entry: entry.name):
            if entry.name[0] == "." or entry.name in CLUTTER or entry.name.endswith(SHEET_ENDING):
                continue
            if entry.is_dir():
                yield from _walk(folder / entry.name, (*above, real))
            else:
                yield folder / entry.name


@contextmanager
def reading(path: Path, kind: str) -> Iterator[None]:
    """Turn whatever a decoder raises on a damaged file into a message that names the file."""
    try:
        yield
    except CrackbenchError:
        raise
    except Exception as error:
        cause = f"the key {error} is missing" if isinstance(error, KeyError) else describe(error)
        raise CrackbenchError(
            f"{path} cannot be read as {kind} ({printable(cause)}). "
            "Fix it, replace it or remove it."
        ) from error


def read_text(path: Path, *, warn: bool = False) -> str:
    """Return a text file's contents, in whichever encoding; ``warn`` says if that is a guess."""
    import chardet

    with reading(path, "text"):
        content = path.read_bytes()
        sample = _telling_words(content)
        found = chardet.detect_all(
            sample,
            ignore_threshold=True,
            encoding_era=chardet.EncodingEra.MODERN_WEB,
            max_bytes=len(sample) + 1,
            prefer_superset=True,
            empty_input_encoding="cp1252",
        )
        encoding, *others = (each["encoding"] or "utf-8" for each in found)
        if others:  # the two characters of 裂缝 are valid in many, and a word in only one
            readings = {name: sample.decode(name, "replace") for name in (encoding, *others)}
            encoding = max(readings, key=lambda name: len(CRACK.findall(readings[name])))
        if warn and not (content.isascii() or encoding.lower().startswith("utf")):
            fix = "If its names look wrong, save it as UTF-8."
            log.warning(printable(f"{path} is not UTF-8, and was read as {encoding}. {fix}"))
        return TextIOWrapper(BytesIO(content), encoding, "replace").read()


def _telling_words(content: bytes) -> bytes:
    """Return the words that tell a language. Signs do not, and ASCII would outweigh the rest."""
    if content.isascii() or b"\0" in content:  # UTF-16 is known by its zeros
        return content
    words = dict.fromkeys(WORD.findall(content))
    telling = b" ".join(word for word in words if not (word.isascii() or SIGN.fullmatch(word)))
    # A word's last letter tells much in a Latin alphabet, and counts only before a space.
    return telling + b" " * bool(re.search(rb"[a-z]{2}", telling))


def read_json(path: Path) -> Any:
    """Return a JSON file's contents."""
    with reading(path, "JSON"):
        return json.loads(read_text(path))


def read_yaml(path: Path, *, as_text: bool = False) -> Any:
    """Return a YAML file's contents. ``as_text`` keeps ``no`` and ``2024`` as they are written."""
    import yaml

    loader = yaml.BaseLoader if as_text else getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    with reading(path, "YAML"):
        try:
            return yaml.load(read_text(path), loader)
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else "?"
            raise ValueError(f"line {line}: {error.problem}") from error


def read_each(read: Callable[[T], R], items: Sequence[T], description: str | None) -> list[R]:
    """Read all the items, on all cores if that pays, then name every bad one in a single error."""

    def attempt(item: T) -> R | str:
        try:
            return read(item)
        except CrackbenchError as error:
            return str(error)

    def attempt_all(batch: Sequence[T]) -> list[R | str]:
        return [attempt(item) for item in batch]

    size = min(BATCH, len(items) // BATCH + 1)
    first, *rest = [items[at : at + size] for at in range(0, len(items) or 1, size)]
    results = attempt_all(first[: size // 2])  # not timed: the first items load the decoders
    start = time.thread_time()
    results += attempt_all(first[size // 2 :])
    if time.thread_time() - start < (size - size // 2) * LEAST_THREADED_S:
        done = track(map(attempt_all, rest), len(rest), description)
    else:
        done = map_in_order(attempt_all, rest, description)
    results += [result for batch in done for result in batch]
    fail_on([result for result in results if isinstance(result, str)])
    return [result for result in results if not isinstance(result, str)]


def fail_on(faults: Sequence[str]) -> None:
    """Raise one error for a list of faults, if there are any."""
    if faults:
        shown = list(faults[: 2 * MOST_NAMED])
        more = [f"... and {len(faults) - len(shown)} more."] if len(faults) > len(shown) else []
        raise CrackbenchError("\n".join(shown + more))


def name_list(things: Iterable[object], most: int = MOST_NAMED) -> str:
    """Return the first few things, and how many more there are."""
    names = [str(thing) for thing in things]
    shown = printable(", ".join(names[:most]))
    return shown + (f" and {len(names) - most} more" if names[most:] else "")


def printable(text: str) -> str:
    """Return text with its control characters spelt out, so that it cannot steer a terminal."""
    return "".join(c if c.isprintable() or _is_spacing(c) else repr(c)[1:-1] for c in text)


def _is_spacing(character: str) -> bool:
    """Return whether it is a space or a joiner of some script, and cannot reorder other text."""
    is_blank = unicodedata.category(character) in ("Zs", "Cf")
    return is_blank and unicodedata.bidirectional(character) not in BIDI_CONTROLS


def spreadsheet_text(text: str) -> str:
    """Return text that a spreadsheet will not run as a formula."""
    text = printable(text)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def count(number: int, noun: str) -> str:
    """Return a number with its noun: 1 photo, 2 photos."""
    return f"{number} {noun}{'' if number == 1 else 's'}"


def shared_start(sequences: Iterable[Sequence[object]]) -> int:
    """Return for how many items from their start some sequences all agree."""
    agreeing = [len(set(column)) == 1 for column in zip(*sequences, strict=False)]
    return [*agreeing, False].index(False)


def spread(items: Sequence[T], most: int) -> list[T]:
    """Return at most so many items, evenly spaced."""
    taken = min(most, len(items))
    return [items[index * len(items) // taken] for index in range(taken)]
