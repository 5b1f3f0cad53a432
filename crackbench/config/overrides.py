"""``--set KEY=VALUE``. A misspelt key is refused, where mmengine would add it and go on."""

import json
from difflib import get_close_matches
from typing import Any

from crackbench.config.foreign import parts_of
from crackbench.config.settings import Settings, setting_at
from crackbench.errors import CrackbenchError, did_you_mean

DELETE = "_delete_"


def apply_override(settings: Settings, key: str, value: Any) -> None:
    """Set the value at a dotted key. A number in the key indexes a list.

    A dict replaces what is there. One that has ``_delete_=True`` farther in is merged down to
    that place, as in a file.
    """
    try:
        value = json.loads(json.dumps(value, allow_nan=False))
    except (TypeError, ValueError) as error:
        raise CrackbenchError(
            f"--set {key}: give a finite number, text, a list or a dict."
        ) from error
    if key.endswith(f".{DELETE}"):
        if value:
            apply_override(settings, key.removesuffix(f".{DELETE}"), {})
        return
    marked = [part for part in parts_of(value) if DELETE in part]
    there = setting_at(settings, key)
    if marked and isinstance(value, dict) and isinstance(there, dict) and not value.get(DELETE):
        for name in (name for name in value if name != DELETE):
            nested = isinstance(value[name], dict) and not value[name].get(DELETE)
            inner = {DELETE: False} | value[name] if nested else value[name]
            apply_override(settings, f"{key}.{name}", inner)
        return
    for each in marked:
        del each[DELETE]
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
        elif part not in node and not (last and _takes(node, part, value)):
            raise CrackbenchError(
                f"--set {key}: {parent} has no {part}. {_mend(settings, node, part)}"
            )
        if last:
            node[place] = value
        else:
            node = node[place]


def _takes(part: Settings, name: str, value: Any) -> bool:
    """Whether a new key may be an argument of a class, which will itself refuse a wrong one."""
    # A user's class has arguments that no config lists. Elsewhere None turns off what is there.
    if value is None and "source" not in part:
        return False
    return not part or ("type" in part and not get_close_matches(name, list(part), 1, 0.88))


def _mend(settings: Settings, node: Settings, name: str) -> str:
    elsewhere = [key for key in _keys(settings) if key.rpartition(".")[2] == name]
    return f"Did you mean {elsewhere[0]}?" if elsewhere else did_you_mean(name, node)


def _keys(node: Settings, prefix: str = "") -> list[str]:
    keys = [prefix + key for key in node]
    for key, value in node.items():
        if isinstance(value, dict):
            keys += _keys(value, f"{prefix}{key}.")
    return keys
