"""A config file, its bases and the command line, resolved into one set of settings."""

import ast
import json
import os
import re
import tokenize
from collections.abc import Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import IO, Any

from mmengine.config import Config
from mmengine.config import config as mm_config

from crackbench.config import (
    Settings,
    adapt_model,
    apply_override,
    check_settings,
    complete_settings,
    note_tuples,
)
from crackbench.engine.local_imports import is_users
from crackbench.errors import CrackbenchError, describe_in
from crackbench.host import environment, swapped
from crackbench.plugins import BUNDLED
from crackbench.progress import log

RECIPE = BUNDLED / "configs" / "recipe.py"

CONFIGS_READ: dict[Path, dict[Path, bytes]] = {}
"""For each config, the user's files among it and its bases, as they were when last read."""

# mmengine's settings that crackbench takes over, each with what to write in its place.
_TAKEN_OVER = {
    "param_scheduler": "schedule = dict(...)",
    "train_cfg": "--steps or schedule.epochs",
    "train_dataloader": "--data, batch_size and augmentations",
    "resume": "--resume",
}


def read_config(
    path: Path, overrides: Mapping[str, Any] | None = None, inherited: Settings | None = None
) -> Settings:
    """Run a config file. The baselines' recipe fills whichever settings it lacks.

    ``inherited`` settings take the place of the file's, and ``overrides`` then change single keys.
    """
    own = _run(path) | (inherited or {})
    if not isinstance(own.get("model"), dict):
        raise CrackbenchError(
            f"{path} defines no model. Add model = dict(...), or inherit one:\n"
            '    _base_ = ["{{$CRACKBENCH:}}/zoo/mobile_d_v5.py"]'
        )
    settings = _run(RECIPE)
    overrides = dict(overrides or {})
    if checkpoint := overrides.pop("load_from", own.pop("load_from", None)):
        own["model"]["init_cfg"] = {"type": "Pretrained", "checkpoint": checkpoint}
    if "train_dataloader" in own and "schedule" not in own:
        log.info(f"{path}: taking its model; the data, optimiser and schedule are crackbench's")
        own = {key: own[key] for key in ("model", "custom_imports") if key in own}
    known = [*settings, "model"]
    for key in [key for key in own if key not in known]:
        _check_unknown(key, known, path)
    settings |= {key: value for key, value in own.items() if key in known}
    try:
        plain: Settings = json.loads(json.dumps(settings, allow_nan=False, default=os.fspath))
    except (TypeError, ValueError) as error:
        raise CrackbenchError(
            f"{path} holds a value that cannot be stored ({error}).\n"
            'Use finite numbers, text, lists and dicts, and name classes as type="Name".'
        ) from error
    adapt_model(plain["model"])
    note_tuples(plain["model"], own["model"])
    complete_settings(plain)
    for key, value in overrides.items():
        if key in _TAKEN_OVER:
            raise CrackbenchError(f"--set {key}: that is not a setting. Use {_TAKEN_OVER[key]}.")
        apply_override(plain, key, value)
        if key.startswith("model."):
            note_tuples(plain["model"], value, key.removeprefix("model."))
    check_settings(plain, path)
    adapt_model(plain["model"])  # an override may have brought new parts
    return plain


def _check_unknown(name: str, known: list[str], path: Path) -> None:
    """Refuse a misspelt setting. Other names may be variables on the way to a setting."""
    nearest = (
        [_TAKEN_OVER[name]] if name in _TAKEN_OVER else get_close_matches(name, known, 1, 0.85)
    )
    if nearest:
        raise CrackbenchError(f"{path} sets {name}, which is not a setting. Write {nearest[0]}.")
    if _written_once(name, path):
        log.warning(f"{path} sets {name}, which nothing reads.")


def _written_once(name: str, path: Path) -> bool:
    """Whether a name stands once in a file, unlike a variable on the way to a setting."""
    return len(re.findall(rf"\b{re.escape(name)}\b", path.read_text("latin-1"))) == 1


def _run(path: Path) -> Settings:
    opened = [path]

    def noting(file: str, mode: str = "r", encoding: str | None = None) -> IO[Any]:
        opened.append(Path(file))
        return _open_source(file, mode, encoding)

    try:
        ast.parse(path.read_bytes(), path.name)  # mmengine would name a temporary copy
        # mmengine resolves a base outside the config's folder through the environment alone.
        with environment(CRACKBENCH=BUNDLED.as_posix()), swapped(mm_config, "open", noting):
            config = Config.fromfile(str(path), import_custom_modules=False, lazy_import=False)
        settings: Settings = config.to_dict()
    except (Exception, SystemExit) as error:
        raise CrackbenchError(
            f"{path} is not a working config: {describe_in(error, path)}.\n"
            "Fix that line. A zoo model is inherited as "
            '_base_ = ["{{$CRACKBENCH:}}/zoo/mobile_d_v5.py"].'
        ) from error
    files = [file.resolve() for file in opened if file.exists()]  # mmengine's copies are gone
    CONFIGS_READ[path] = {file: file.read_bytes() for file in files if is_users(file)}
    return settings


def _open_source(file: str, mode: str = "r", encoding: str | None = None) -> IO[Any]:
    """Read source as Python would, where mmengine fails on a byte-order mark."""
    return tokenize.open(file) if mode == "r" else Path(file).open(mode, encoding=encoding)
