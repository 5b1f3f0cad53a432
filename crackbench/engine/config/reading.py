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
from unittest.mock import patch

from mmengine.config import Config

from crackbench.engine.config import Settings
from crackbench.engine.config.checks import check_settings
from crackbench.engine.config.foreign import adapt_model
from crackbench.engine.config.overrides import apply_override
from crackbench.errors import CrackbenchError, describe_in
from crackbench.plugins.builtin import BUNDLED
from crackbench.progress import log

RECIPE = BUNDLED / "configs" / "recipe.py"

# What a stock config says about its own data and loop, which crackbench takes over.
_STOCK_ONLY = ("train_dataloader", "train_cfg", "param_scheduler")


def read_config(path: Path, overrides: Mapping[str, Any] | None = None) -> Settings:
    """Run a config file. The baselines' recipe fills whichever settings it lacks."""
    own = _run(path)
    if not isinstance(own.get("model"), dict):
        raise CrackbenchError(
            f"{path} defines no model. Add model = dict(...), or inherit one:\n"
            '    _base_ = ["{{$CRACKBENCH:}}/zoo/mobile_d_v5.py"]'
        )
    settings: Settings = _run(RECIPE)
    known = [*settings, "model"]
    for key in own.keys() - set(known):
        nearest = get_close_matches(key, [name for name in known if name not in own], 1, 0.8)
        nearest += get_close_matches(key, known, 1, 0.88)
        if nearest:
            raise CrackbenchError(f"{path} sets {key}, which is not a setting. Write {nearest[0]}.")
    if any(key in own for key in _STOCK_ONLY):
        log.info(f"{path}: taking its model; the data, optimiser and schedule are crackbench's")
        own = {key: own[key] for key in ("model", "custom_imports") if key in own}
    elif unused := [key for key in own if key not in known and _written_once(key, path)]:
        log.warning(f"{path} sets {', '.join(unused)}, which nothing reads.")
    settings |= {key: value for key, value in own.items() if key in known}
    try:
        json.dumps(settings, allow_nan=False)
    except (TypeError, ValueError) as error:
        raise CrackbenchError(
            f"{path} holds a value that cannot be stored ({error}).\n"
            'Use finite numbers, text, lists and dicts, and name classes as type="Name".'
        ) from error
    adapt_model(settings["model"])
    for key, value in (overrides or {}).items():
        apply_override(settings, key, value)
    check_settings(settings, path)
    return settings


def _written_once(name: str, path: Path) -> bool:
    """Whether a name stands once in a file, unlike a variable on the way to a setting."""
    return len(re.findall(rf"\b{re.escape(name)}\b", path.read_text("latin-1"))) == 1


def _run(path: Path) -> Settings:
    # mmengine resolves a base outside the config's folder through the environment alone.
    os.environ["CRACKBENCH"] = BUNDLED.as_posix()
    try:
        ast.parse(path.read_bytes(), path.name)  # mmengine would name a temporary copy
        with patch("mmengine.config.config.open", _open_as_python_does, create=True):
            config = Config.fromfile(str(path), import_custom_modules=False, lazy_import=False)
        settings: Settings = json.loads(json.dumps(config.to_dict(), default=_unstorable))
    except (Exception, SystemExit) as error:
        raise CrackbenchError(
            f"{path} is not a working config: {describe_in(error, path)}.\n"
            "Mend that line. A zoo model is inherited as "
            '_base_ = ["{{$CRACKBENCH:}}/zoo/mobile_d_v5.py"].'
        ) from error
    return settings


def _open_as_python_does(file: str, mode: str = "r", encoding: str | None = None) -> IO[Any]:
    """Read source as Python would, where mmengine fails on a byte-order mark."""
    return tokenize.open(file) if mode == "r" else Path(file).open(mode, encoding=encoding)


def _unstorable(value: object) -> Any:
    # NaN is refused later, and only if it is in a setting rather than in a variable on the way.
    return str(value) if isinstance(value, Path) else float("nan")
