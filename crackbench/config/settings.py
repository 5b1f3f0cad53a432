"""Settings as plain data, and the value at a dotted key."""

from typing import Any, TypeAlias

Settings: TypeAlias = dict[str, Any]
"""A resolved config, or a part of one, as JSON would hold it."""

NO_BEARING = ("workers", "vis_backends")
"""The settings that do not change a run's result."""


def setting_at(settings: Settings, key: str) -> Any:
    """Return the value at a dotted key, in which a number indexes a list, or ``None``."""
    node: Any = settings
    for part in key.split("."):
        if isinstance(node, list):
            node = {str(place): item for place, item in enumerate(node)}
        node = node.get(part) if isinstance(node, dict) else None
    return node
