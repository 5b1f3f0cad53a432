"""Whether a hook's result can be used, asked before any training depends on it."""

import re
from collections.abc import Callable, Iterable
from pathlib import Path
from reprlib import repr as brief
from typing import Any, TypeVar

from crackbench.augment.augmentation import Augmentation
from crackbench.data.public_sets import PublicSet
from crackbench.metrics import Metric
from crackbench.plugins.model import Model
from crackbench.plugins.rule import Rule

Record = TypeVar("Record", Metric, Augmentation, Model, PublicSet, Rule)
Demand = tuple[str, Callable[[Any], object]]

NAME = re.compile(r"[A-Za-z][A-Za-z0-9_-]*")  # names become file names and parts of dotted keys
# The first is a key beside the per-image values; --metric takes the others for groups.
RESERVED = ("name", "all", "default")


def _is_names(value: object) -> bool:
    return isinstance(value, tuple | list) and all(isinstance(name, str) for name in value)


def _is_file(value: object) -> bool:
    return isinstance(value, str | Path) and Path(value).is_file()


def _is_weights(value: object) -> bool:
    named = rf"{NAME.pattern}\.{NAME.pattern}\.onnx"
    return isinstance(value, tuple | list) and all(
        _is_file(file) and re.fullmatch(named, Path(file).name) for file in value
    )


def _is_folders(value: Any) -> bool:
    return len(value) > 0 and all(isinstance(p, tuple | list) and len(p) == 2 for p in value)


_FUNCTION: Demand = ("a function", callable)
_REDUCTION: Demand = ("a function or None", lambda v: v is None or callable(v))
_TEXT: Demand = ("text", lambda v: isinstance(v, str))
_FIELDS: dict[str, Demand] = {
    "name": (
        f"letters, digits and _, and none of {', '.join(RESERVED)}",
        lambda v: isinstance(v, str) and NAME.fullmatch(v) and v not in RESERVED,
    ),
    "description": _TEXT,
    "unit": _TEXT,
    "measure": _FUNCTION,
    "apply": _FUNCTION,
    "diagnose": _FUNCTION,
    "reduce": _REDUCTION,
    "pool": _REDUCTION,
    "higher_is_better": ("True, False or None", lambda v: v is None or isinstance(v, bool)),
    "version": ("a whole number", lambda v: type(v) is int),
    "config": ("a file that exists", _is_file),
    "weights": ("a tuple of files that exist, named NAME.TAG.onnx", _is_weights),
    "url": _TEXT,
    "terms": _TEXT,
    "folders": ("pairs of a folder of photos and a folder of labels", _is_folders),
    "modules": ("a tuple of modules' names", _is_names),
    "bears_on": ("a tuple of metrics' names", _is_names),
}


def check_records(offered: object, kind: type[Record]) -> list[Record]:
    """Return what a hook gave as a list, or raise an error that says what is wrong with it."""
    records = list(offered) if isinstance(offered, Iterable) else None
    if records is None or not all(isinstance(record, kind) for record in records):
        raise TypeError(f"it must return a list of crackbench.{kind.__name__}")
    for record in records:
        for field, (wanted, holds) in _FIELDS.items():
            if hasattr(record, field) and not holds(value := getattr(record, field)):
                shown = value if isinstance(value, Path) else brief(value)
                raise ValueError(f"{record.name!r} has {field}={shown}, which must be {wanted}")
    return records
