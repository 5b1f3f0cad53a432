"""Finding the config that a user means, and reading it."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from crackbench.config import Maker, Settings, config_text, source_of
from crackbench.engine.runtime import quietly
from crackbench.errors import CrackbenchError, did_you_mean
from crackbench.inference import SHIPPED
from crackbench.io.ledger import file_digest
from crackbench.io.writing import replacing
from crackbench.plugins import Pipeline
from crackbench.plugins.registry import registry


def find_config(config: str | Path) -> tuple[str, Path]:
    """Return the run's name and the file, for a path, a model's name or ``zoo/NAME.py``."""
    path, models = Path(config).expanduser(), registry().models
    if path.is_file():
        return path.stem, path
    name = path.name.removesuffix(".py")
    if name in models and path.parent.parts in ((), ("zoo",)):
        return name, Path(models[name].config)
    if shipped := SHIPPED.get(name):
        raise CrackbenchError(
            f"{name} names trained weights. Fine-tune them with --from {name}, or train their "
            f"config {shipped.config} afresh. The small network's config is hairline_tiny."
        )
    if ".py:" in str(config):
        raise CrackbenchError(f"{config} names a network. Give it as: --model {config}")
    if path.parent.parts not in ((), ("zoo",)):
        raise CrackbenchError(
            f"There is no config file {config}. Check the path, or name a model that "
            "`crackbench plugins` lists."
        )
    raise CrackbenchError(
        f"{config} is neither a config file nor a known model. {did_you_mean(name, models)}"
    )


def find_network(source: str | Maker) -> tuple[str, dict[str, Any]]:
    """Return the run's name for ``FILE.py:CLASS`` or a class, and the setting that loads it."""
    found = _find_source(source, "--model", "mynet.py:Net")
    return found.rpartition(":")[2], {"model.backbone.source": found}


def find_loss(loss: str | Maker) -> Settings:
    """Return the setting ``custom_loss`` for ``FILE.py:CLASS``, a class or a registered name."""
    if isinstance(loss, str) and loss.isidentifier():
        return {"type": loss}
    return {"type": "FileLoss", "source": _find_source(loss, "--loss", "losses.py:Tversky")}


def _find_source(source: str | Maker, option: str, example: str) -> str:
    if not isinstance(source, str):
        return source_of(source)
    file, _, name = source.rpartition(":")
    if not file.endswith(".py") or not name.isidentifier():
        raise CrackbenchError(f"{option} {source} names no class. Write it as {example}.")
    if not (path := Path(file).expanduser()).is_file():
        raise CrackbenchError(f"There is no file {file}. Check the path given to {option}.")
    return f"{path}:{name}"


def read_settings(
    config: Path, overrides: Mapping[str, Any] | None = None, inherited: Settings | None = None
) -> Settings:
    """Return a config's resolved settings."""
    with quietly():
        from crackbench.engine import read_config

        return read_config(config, overrides, inherited)


def check_new_config(path: Path, ours: Collection[str | None] = ()) -> None:
    """Refuse a file that is no config, or that exists with a digest other than one of ``ours``."""
    if path.suffix != ".py":
        raise CrackbenchError(f"--write {path} is not a Python file. Name one, such as better.py.")
    if path.exists() and not (path.is_file() and file_digest(path) in ours):
        raise CrackbenchError(f"{path} exists. Give --write a new file, or delete that one.")


def write_config(
    path: Path, settings: Settings, comment: str, family: str, ours: Collection[str | None] = ()
) -> None:
    """Write settings as a short config in a new file."""
    text = config_text(read_settings, settings, comment, family)
    check_new_config(path, ours)
    with replacing(path) as draft:
        draft.write_text(text, "utf-8")


def config_augmentations(config: str | Path) -> Pipeline:
    """Return a config's augmentations as one function."""
    return Pipeline(read_settings(find_config(config)[1])["augmentations"])
