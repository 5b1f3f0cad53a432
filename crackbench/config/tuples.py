"""Where a model's settings had tuples. JSON has none, and some parts refuse a list."""

from typing import Any

from crackbench.config.settings import Settings

KEY = "_tuples"


def note_tuples(model: Settings, value: Any, prefix: str = "") -> None:
    """Note in a model's settings where a value that stands at a dotted key has tuples."""
    if isinstance(value, tuple):
        model[KEY] = sorted({*model.get(KEY, []), prefix})
    for key, child in _children(value):
        note_tuples(model, child, f"{prefix}.{key}".lstrip("."))


def with_tuples(model: Settings) -> Settings:
    """Return a copy of a model's settings with its tuples back."""
    places = set(model.get(KEY, []))

    def restore(value: Any, prefix: str) -> Any:
        children = {k: restore(v, f"{prefix}.{k}".lstrip(".")) for k, v in _children(value)}
        if isinstance(value, list):
            return (tuple if prefix in places else list)(children.values())
        return children if isinstance(value, dict) else value

    return dict(restore({key: value for key, value in model.items() if key != KEY}, ""))


def _children(value: Any) -> list[tuple[Any, Any]]:
    if isinstance(value, dict):
        return list(value.items())
    return list(enumerate(value)) if isinstance(value, list | tuple) else []
