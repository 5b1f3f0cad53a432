"""``--set KEY=VALUE``. A misspelt key is refused, where mmengine would add it and go on."""

import json
from difflib import get_close_matches
from typing import Any

from crackbench.config.settings import Settings
from crackbench.errors import CrackbenchError, did_you_mean


def apply_override(settings: Settings, key: str, value: Any) -> None:
    """Set the value at a dotted key. A number in the key indexes a list."""
    try:
        value = json.loads(json.dumps(value, allow_nan=False))
    except (TypeError, ValueError) as error:
        raise CrackbenchError(
            f"--set {key}: give a finite number, text, a list or a dict."
        ) from error
    parts = key.split(".")
    node: Any = settings
    for depth, part in enumerate(parts):
        last = depth == len(parts) - 1
        parent = ".".join(parts[:depth]) or "the config"
        place: str | int = part
        if isinstance(node, list) and part.isdecimal() and int(part) < len(node):
            place = int(part)
        elif not isinstance(node, dict):
            raise CrackbenchError(f"--set {key}: {parent} is {node!r}. Set it as a whole.")
        elif parts[0] in ("augmentations", "set_weights") and depth:
            # These names are checked against the registered augmentations, and the data.
            if not last and node.get(part) is None:
                node[part] = {}
        elif part not in node and not (last and value is not None and _takes(node, part)):
            raise CrackbenchError(
                f"--set {key}: {parent} has no {part}. {_mend(settings, node, part)}"
            )
        if last:
            node[place] = value
        else:
            node = node[place]


def _takes(part: Settings, name: str) -> bool:
    """Whether a new key may be an argument of a class, which will itself refuse a wrong one."""
    return "type" in part and not get_close_matches(name, list(part), 1, 0.88)


def _mend(settings: Settings, node: Settings, name: str) -> str:
    elsewhere = [key for key in _keys(settings) if key.rpartition(".")[2] == name]
    return f"Did you mean {elsewhere[0]}?" if elsewhere else did_you_mean(name, node)


def _keys(node: Settings, prefix: str = "") -> list[str]:
    keys = [prefix + key for key in node]
    for key, value in node.items():
        if isinstance(value, dict):
            keys += _keys(value, f"{prefix}{key}.")
    return keys
