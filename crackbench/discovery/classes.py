"""Which of several named classes is the crack."""

import re
from collections.abc import Collection
from unicodedata import normalize

from crackbench.errors import CrackbenchError
from crackbench.io.files import some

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


def as_text(crack_value: object) -> str | None:
    """Return ``crack_value`` as the command line gives it. In Python it may be 255 or a colour."""
    return None if crack_value is None else str(crack_value)


def named_crack(names: Collection[str]) -> set[str]:
    """Return the class names that say they are a kind of crack."""
    return {n for n in names if CRACK.search(fold(n)) and not NOT_A_CRACK.search(fold(n))}


def check_rest(where: object, crack: Collection[str], rest: Collection[str]) -> None:
    """Refuse to make background of a class that may be a crack too, as ``alligator`` is."""
    unsure = [n for n in rest if not (NOT_A_CRACK.search(fold(n)) or OTHER_THING.search(fold(n)))]
    if unsure:
        raise CrackbenchError(
            f"{where} uses a class that may or may not be a crack: {some(sorted(unsure), 12)}.\n"
            f"Give --crack-value {'+'.join(sorted([*crack, *unsure]))!r} to count it, or "
            f"--crack-value {'+'.join(sorted(crack))!r} to make it background."
        )


def asked_for(crack_value: str, names: Collection[str]) -> set[str]:
    """Return the names that ``--crack-value`` picks, or none if it names one that is absent."""

    def plain(text: str) -> str:
        return re.sub(r"[\s()\[\]]", "", fold(text))

    known = {plain(name) for name in names}
    whole = plain(crack_value)
    wanted = {whole} if whole in known else set(whole.split("+"))
    return {name for name in names if plain(name) in wanted} if wanted <= known else set()
