"""Fitting a model config that was written for other data to two classes."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from crackbench.config.settings import Settings

_WEIGHT_KEYS = ("checkpoint", "checkpoint_path", "pretrained", "weights")


def parts_of(node: Any) -> Iterator[Settings]:
    """Yield every dict in a config, outermost first."""
    if isinstance(node, dict):
        yield node
    if isinstance(node, dict | list):
        for child in node.values() if isinstance(node, dict) else node:
            yield from parts_of(child)


def adapt_model(model: Settings) -> None:
    """Give the heads two classes and the model crackbench's preprocessor, in place."""
    for head in parts_of([model.get("decode_head"), model.get("auxiliary_head")]):
        if "num_classes" in head:
            head["num_classes"] = 2
            # A softmax over one channel would make the loss zero.
            head.pop("out_channels", None)
        if isinstance(weights := head.get("class_weight"), list) and len(weights) > 2:
            del head["class_weight"]
    for part in parts_of(model):
        if part.get("type") == "SyncBN":
            part["type"] = "BN"
    stock = model.get("data_preprocessor") or {}
    if stock.get("type") != "BatchPreprocessor":
        kept = {key: stock[key] for key in ("mean", "std") if stock.get(key)}
        edges = any(part.get("type") == "PIDHead" for part in parts_of(model))
        model["data_preprocessor"] = {"type": "BatchPreprocessor", "edges": edges, **kept}


def starting_files(model: Settings) -> list[Path]:
    """Return the files that a model's config names as starting weights."""
    named = (part.get(key) for part in parts_of(model) for key in _WEIGHT_KEYS)
    return [Path(value).expanduser() for value in named if isinstance(value, str)]


def starts_pretrained(model: Settings) -> bool | None:
    """Return whether a model starts from learned weights, or ``None`` if its config cannot say."""
    parts = list(parts_of(model))
    if any(part.get("type") == "PlainNetwork" for part in parts):
        return None
    return any(
        part.get("type") == "Pretrained"
        or part.get("pretrained", str(part.get("type")).lower() == "timmbackbone")
        for part in parts
    )
