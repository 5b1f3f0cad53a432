"""Which of several named classes is the crack."""

import re
from collections.abc import Collection, Mapping
from typing import TypeVar
from unicodedata import normalize

from crackbench.errors import CrackbenchError
from crackbench.io.files import some

T = TypeVar("T")

EVERY_CLASS = "all"
CRACK = re.compile("crack|裂缝|裂縫|裂纹|ひび|균열|fissur|fisura|grieta|trinca|riss|трещин")
NOT_A_CRACK = re.compile(
    r"(^|[\W_])(no|non|not|un|without)[\W_]*crack|crack[\W_]*(free|less)|[无非]裂"
    "|seal|repair|patch|gauge|ruler"
)
OTHER_THING = re.compile(
    r"(?<![a-z])(rust|corro|spall|efflor|pothole|manhole|graffiti|stain|moss|veget|shadow|marking"
    r"|rebar|leak|seep|honeycomb)|^[\W_]*(back.?ground|bg|no|none|void|ignored?|unlabell?ed|road|pavement"
    r"|asphalt|concrete|wall|brick|(expansion.)?joint|lane|背景)s?[\W_]*$"
)


def fold(text: str) -> str:
    """Return text without the differences of case and of how accents were stored."""
    return normalize("NFC", text).casefold().strip()


def named_crack(names: Collection[str]) -> set[str]:
    """Return the class names that say they are a kind of crack."""
    return {n for n in names if CRACK.search(fold(n)) and not NOT_A_CRACK.search(fold(n))}


def asked_for(crack_value: str, names: Collection[str]) -> set[str]:
    """Return the names that ``--crack-value`` picks, or none if it names one that is absent."""

    def plain(text: str) -> str:
        return re.sub(r"[\s()\[\]]", "", fold(text))

    known = {plain(name) for name in names}
    whole = plain(crack_value)
    wanted = {whole} if whole in known else set(whole.split("+"))
    return {name for name in names if plain(name) in wanted} if wanted <= known else set()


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
                f"No label has the --crack-value {asked}: {where} hold "
                f"{some(dict.fromkeys(names.values()), 12)}. Name one of those."
            )
    crack = sorted(named_crack(used.values()))
    rest = sorted(filter(None, set(used.values()).difference(crack)))
    unsure = [n for n in rest if not (NOT_A_CRACK.search(fold(n)) or OTHER_THING.search(fold(n)))]
    if crack and unsure:
        raise CrackbenchError(
            f"{where} use a class that may or may not be a crack: {some(unsure, 12)}.\n"
            f"Give --crack-value {'+'.join(crack + unsure)!r} to count it, or "
            f"--crack-value {'+'.join(crack)!r} to make it background."
        )
    return {each for each, name in used.items() if name in crack}
