"""A finished run's folder."""

from dataclasses import dataclass
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

from crackbench.errors import CrackbenchError, describe
from crackbench.runs.evaluation import Evaluation
from crackbench.runs.files import read_json, write_json

FORMAT = 1

RECORD = "run.json"
CONFIG = "config.json"
WEIGHTS = "weights.safetensors"
ONNX = "model.onnx"
CURVES = "curves.json"
PROBES = "probes.json"
LOG = "train.log"

DAMAGE = (OSError, ValueError, KeyError, TypeError)
"""What reading a missing, truncated or mangled file of a run raises."""


@dataclass(frozen=True)
class Run:
    """A stored run: a trained model, or predictions entered from outside.

    Attributes:
        folder: Where it lies. The folder's name is the run's identity.
        record: The content of ``run.json``.
    """

    folder: Path
    record: dict[str, Any]

    @classmethod
    def read(cls, folder: Path) -> "Run":
        """Open a run."""
        try:
            record = read_json(folder / RECORD)
            if record["format"] > FORMAT:
                raise CrackbenchError(
                    f"{folder} has format {record['format']}, and this crackbench reads up to "
                    f"{FORMAT}. Upgrade crackbench to open it."
                )
            if not all(isinstance(record[key], str) for key in ("name", "created")):
                raise TypeError("its name or date is not text")
        except DAMAGE as error:
            raise damaged(folder, error) from error
        return cls(folder, record)

    @property
    def name(self) -> str:
        """The config's stem, or the name given to outside predictions."""
        return str(self.record["name"])

    def evaluations(self, split: str) -> list[Evaluation]:
        """Return its evaluations on a split, one for each set."""
        folders = sorted((self.folder / "evaluations").glob(f"{split}-*"))
        return [Evaluation.read(folder) for folder in folders]


def write_record(folder: Path, name: str, details: dict[str, Any]) -> None:
    """Write ``run.json``."""
    record = {
        "format": FORMAT,
        "name": name,
        "created": datetime.now(UTC).isoformat(timespec="milliseconds"),
        "parent": None,
        **details,
        "versions": {"crackbench": version("crackbench"), **details.get("versions", {})},
    }
    write_json(folder / RECORD, record)


def damaged(folder: Path, error: Exception) -> CrackbenchError:
    """Return the error for a run that cannot be read."""
    return CrackbenchError(
        f"{folder} is not a whole run ({describe(error)}). Restore it, or move it away."
    )
