"""Which of several named classes is the crack."""

import re
from collections.abc import Collection, Mapping
from typing import TypeVar
from unicodedata import normalize

from crackbench.errors import CrackbenchError
from crackbench.io.files import CRACK, name_list

T = TypeVar("T")

EVERY_CLASS = "all"
NO_CRACK = re.compile(
    r"(^|[\W_])(no|non|not|un|without)[\W_]*crack(s|ed|ing)?[\W_]*$|crack[\W_]*(free|less)|[无非]裂"
)
# Beside the word crack, these may mean one that no longer counts, or something that is none.
DOUBTFUL = re.compile(
    r"seal|repair|fill|treat|meter|like|false|fake|pseudo|suspect|possib|former|closed|healed"
    r"|(?<![a-z])(no|non|not|without)(?![a-z])|uncrack|[修补疑伪]|補修"
)
OTHER_THING = re.compile(
    r"(?<![a-z])(rust|corro|spall|efflor|pothole|manhole|graffiti|stain|moss|veget|shadow|marking"
    r"|rebar|leak|seep|honeycomb|patch|gauge|ruler)"
)
SURFACE = re.compile(
    r"[\W_]*(back.?ground|bg|no|none|void|ignored?|unlabell?ed|road|pavement|asphalt|concrete|wall"
    r"|brick|(expansion.)?joint|lane|背景)s?[\W_]*"
)


def fold(text: str) -> str:
    """Return text without the differences of case and of how accents were stored."""
    return normalize("NFC", text).casefold().strip()


def is_crack(name: str) -> bool | None:
    """Return whether a class's name plainly says that it is a crack, or ``None`` if it does not."""
    name = fold(name)
    if NO_CRACK.search(name):
        return False
    if CRACK.search(name):
        return None if DOUBTFUL.search(name) or OTHER_THING.search(name) else True
    return False if OTHER_THING.search(name) or SURFACE.fullmatch(name) else None


def asked_for(crack_value: str, names: Collection[str]) -> set[str]:
    """Return the names that ``--crack-value`` picks, or none if it names one that is absent."""

    def plain(text: str) -> str:
        return re.sub(r"[\s()\[\]]", "", fold(text))

    known = {plain(name) for name in names}
    whole = plain(crack_value)
    wanted = {whole} if whole in known else set(whole.split("+"))
    return {name for name in names if plain(name) in wanted} if wanted <= known else set()


def garbled(names: Collection[str]) -> str:
    """Return a hint for names that may have been read in the wrong encoding."""
    return "" if all(map(str.isascii, names)) else " If they look wrong, save the files as UTF-8."


def choose_classes(
    where: str, used: Mapping[T, str], names: Mapping[str, T], asked: str | None, *, strict: bool
) -> set[T]:
    """Return the classes that the user or their names call crack, if any.

    Args:
        where: The files, for messages.
        used: The classes that occur, but for the background, each with its name or with nothing.
        names: The class behind every name, number or colour by which a user may call one.
        asked: The user's choice.
        strict: Whether that choice must fit. It need not when it is meant for another set.
    """
    if asked is not None:
        if chosen := {names[name] for name in asked_for(asked, names)}:
            return chosen
        if fold(asked) == EVERY_CLASS:
            return set(used)
        if used and strict:
            raise CrackbenchError(
                f"Nothing has the --crack-value {asked}: {where} hold "
                f"{name_list(dict.fromkeys(names.values()), 12)}. Name one of "
                f"those.{garbled(names)}"
            )
    named = sorted(filter(None, set(used.values())))
    crack, unsure = ([name for name in named if is_crack(name) is own] for own in (True, None))
    unused = [name for name in names if is_crack(name)]
    if not crack and named and (unused or not unsure):
        listed = f"{unused[0]} is listed but never used" if unused else "nothing is called a crack"
        empty = f", or --crack-value {unused[0]!r} if they show none" if unused else ""
        raise CrackbenchError(
            f"{where} hold only {name_list(named, 12)}, and {listed}.\nCheck the export. Give "
            f"--crack-value {named[0]!r} if that is the crack{empty}."
        )
    if crack and unsure:
        raise CrackbenchError(
            f"{where} use a class that may or may not be a crack: {name_list(unsure, 12)}.\n"
            f"Give --crack-value {'+'.join(crack + unsure)!r} to count it, or "
            f"--crack-value {'+'.join(crack)!r} to make it background.{garbled(unsure)}"
        )
    return {each for each, name in used.items() if name in crack}
