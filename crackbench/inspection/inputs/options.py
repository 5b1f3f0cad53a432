"""What a survey was asked to do, which its folder remembers."""

import hashlib
import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from shlex import quote
from typing import Any

from msgspec import Struct, structs

from crackbench.inference import Conventions
from crackbench.io.files import absolute

SCALES = ("mm_per_px", "points", "distance_m", "marker_mm", "corners")
FINDERS = ("model", "model_path", "masks", "masks_from")
HIDDEN = "folder-"  # and a digest, in place of a folder's name
CONVENTIONS = tuple(vars(Conventions()))
PATHS = ("model_path", "runs", "masks_from", "table", "limit_table", "review", "logo", "previous")


class Options(Struct, frozen=True, omit_defaults=True):
    """The arguments of ``measure``. ``model`` is a name, and ``model_path`` a file or folder."""

    photos: tuple[str, ...] = ()
    model: str | None = None
    model_path: str | None = None
    runs: str | None = None
    normalise: str | None = None
    bgr: bool = False
    output: str | None = None
    predicted_class: int | None = None
    prediction_kind: str | None = None
    masks: bool = False
    masks_from: str | None = None
    crack_value: str | None = None
    mm_per_px: float | None = None
    points: tuple[float, ...] | None = None
    distance_m: float | None = None
    marker_mm: float | None = None
    corners: tuple[float, ...] | None = None
    table: str | None = None
    limits: str | None = None
    limit_table: str | None = None
    margin_px: float | None = None
    width_classes: tuple[float, ...] | None = None
    review: str | None = None
    previous: str | None = None
    separate: bool = False
    gps: bool = False
    project: str | None = None
    firm: str | None = None
    logo: str | None = None
    inspector: str | None = None
    date: str | None = None

    @property
    def conventions(self) -> Conventions:
        """What was said of a model from another program."""
        return Conventions(**{name: getattr(self, name) for name in CONVENTIONS})

    def given(self) -> dict[str, Any]:
        """Return those that are not left at their defaults."""
        each = structs.asdict(self).items()
        return {k: v for k, v in each if v is not None and v is not False and v != ()}

    def kept_from(self, earlier: "Options") -> "Options":
        """Return those of an earlier run that still apply, since none of these replaces them."""
        dropped = set(given := self.given())
        for group in (SCALES, FINDERS):
            dropped |= set(group) if given.keys() & group else set()
        if given.keys() & FINDERS:
            dropped |= set(CONVENTIONS)
        if self.photos:  # what the files are, and consent, go with naming them
            dropped |= {"masks", "gps"}
        return Options(**{k: v for k, v in earlier.given().items() if k not in dropped})

    def files(self) -> Iterator[tuple[str, Path]]:
        """Yield each path, after the name of its option."""
        yield from (("photos", Path(path)) for path in self.photos)
        yield from ((name, Path(path)) for name in PATHS if (path := getattr(self, name)))

    def as_words(self) -> str:
        """Return them as they are typed, less the photos."""
        words = []
        for name, value in self.given().items():
            mark = "," if name == "width_classes" else " "
            text = mark.join(map(str, value)) if isinstance(value, tuple) else quote(str(value))
            if name != "photos":
                words.append(flag(name) if value is True else f"{flag(name)} {text}")
        return " ".join(words)

    def relative_to(self, folder: Path) -> "Options":
        """Return them as a survey stores them, with paths that name no folder."""
        return self._with_paths(lambda path: _stored_path(Path(path), folder))

    def resolved_from(self, folder: Path) -> "Options":
        """Undo :meth:`relative_to`."""
        return self._with_paths(lambda stored: str(_found_path(stored, folder)))

    def _with_paths(self, change: Callable[[str], str]) -> "Options":
        changed = {name: change(path) for name in PATHS if (path := getattr(self, name))}
        return structs.replace(self, photos=tuple(map(change, self.photos)), **changed)


def flag(name: str) -> str:
    """Return an option's name on the command line."""
    return "--" + name.removesuffix("_path").replace("_", "-")


def _stored_path(path: Path, start: Path) -> str:
    """Return a path from a survey's folder, which holds when both are moved together.

    A survey may be sent to a client, so each folder's name is replaced by its digest.
    """
    whole, here = absolute(path).parent.resolve() / absolute(path).name, start.resolve()
    parts = []
    for part in Path(os.path.relpath(whole, here) if whole.anchor == here.anchor else whole).parts:
        # A name that its folder does not list, as in another letter case, could not be found.
        is_hidden = (here / part).is_dir() and part in _names_in(here)
        parts.append(_digest(part) if is_hidden else part)
        here = absolute(here / part)
    return Path(*parts).as_posix()


def _found_path(stored: str, start: Path) -> Path:
    """Return where a stored path leads, from the working folder if it lies below that."""
    whole, here = start.resolve(), Path.cwd()
    for part in Path(stored).parts:
        names = _names_in(whole) if part.startswith(HIDDEN) else []
        whole = absolute(whole / next((name for name in names if _digest(name) == part), part))
    return whole.relative_to(here) if whole.is_relative_to(here) else whole


def _names_in(folder: Path) -> list[str]:
    with suppress(OSError):
        return [path.name for path in folder.iterdir()]
    return []


def _digest(name: str) -> str:
    return HIDDEN + hashlib.sha256(os.fsencode(name)).hexdigest()[:16]
