"""Takes passwords, keys and local paths out of the text that a run keeps."""

import os
import re
from pathlib import Path
from typing import Any

from crackbench.runs.local_paths import hide_paths_in

MASK = "***"
MIN_KEY_LENGTH = 8  # a shorter value is a word, as in cls_token="mean"

_NAME = r"(?:password|passwd|secret|token|api[_-]?key|access[_-]?key|secret[_-]?key)"
_NAME_END = re.compile(rf"{_NAME}$", re.IGNORECASE)
_VALUES = (
    r"(?P<before>://)(?P<value>[^\s/'\"]+)(?=@)",  # scheme://user:password@host
    rf"(?P<before>[?&](?:[\w-]*{_NAME}|key|sig|[\w-]*signature)=)(?P<value>[^\s&'\"]+)",
    # api_key="...", "token": "..." and environ["API_KEY"] = "..."
    rf"(?P<before>{_NAME}['\"]?\]?\s*(?::\s*str\s*=|[:=])\s*(?P<q>['\"]))(?P<value>.+?)(?=(?P=q))",
    # The default in getenv("API_KEY", "..."), and wandb.login(key="...")
    rf"(?P<before>(?:\(['\"]\w*{_NAME}['\"],|login\((?:key=)?)\s*['\"])(?P<value>[^'\"\n]+)",
)
_UNQUOTED = rf"(?P<before>{_NAME}[ \t]*[:=][ \t]*)(?P<value>[^\s'\"].*)"


def redact(text: str, runs: Path, *, python: bool) -> str:
    """Return text without its secrets and local paths.

    Args:
        text: A source file, or one word of a command.
        runs: The folder of runs, which keeps the paths.
        python: Whether it is Python, where a value without quotes is code and stays.
    """
    return hide_paths_in(_mask_text(text, python=python), runs)


def mask_secrets(value: Any, name: str = "") -> Any:
    """Return plain data without its secrets. ``name`` is the key that holds it."""
    if isinstance(value, dict):
        return {key: mask_secrets(each, key) for key, each in value.items()}
    if isinstance(value, list):
        return [mask_secrets(each, name) for each in value]
    if not isinstance(value, str):
        return value
    return MASK if _NAME_END.search(name) else _mask_text(value, python=False)


def _mask_text(text: str, *, python: bool) -> str:
    for name, value in os.environ.items():  # a shell may have put them into a command
        if _NAME_END.search(name) and len(value) >= MIN_KEY_LENGTH:
            text = text.replace(value, MASK)
    for pattern in _VALUES if python else (*_VALUES, _UNQUOTED):
        text = re.sub(pattern, _masked, text, flags=re.IGNORECASE)
    return text


def _masked(found: re.Match[str]) -> str:
    is_word = "token" in found["before"].lower() and len(found["value"]) < MIN_KEY_LENGTH
    return found[0] if is_word else found["before"] + MASK
