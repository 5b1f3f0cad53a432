"""Reading a config: a Python file in, checked plain data out."""

from typing import Any, TypeAlias

Settings: TypeAlias = dict[str, Any]
"""A resolved config, or a part of one, as JSON would hold it."""
