"""``crackbench export``."""

from pathlib import Path

from crackbench.api.stored_model import chosen_settings
from crackbench.engine.runtime import quietly
from crackbench.errors import CrackbenchError
from crackbench.inference.exported import ExportedModel
from crackbench.io.writing import replacing
from crackbench.runs import ONNX, RunStore


def export(run: str | Path, out: str | Path | None = None, *, runs: str | Path = "runs") -> Path:
    """Return a run's model as an ONNX file, with its preprocessing and post-processing inside.

    The run's own ``model.onnx`` is made again from its weights if it is missing or damaged.

    >>> export("mobile_d_v5", "v5.onnx").name
    'v5.onnx'

    Args:
        run: Its folder, or its name in ``runs``.
        out: A new file to copy the model to.
        runs: The folder of runs.
    """
    stored = RunStore(runs).find(run)
    settings, own = chosen_settings(stored), stored.folder / ONNX
    if out is not None and Path(out).exists():
        raise CrackbenchError(f"{out} exists. Name a new file with --out.")
    try:
        ExportedModel(own)
    except (CrackbenchError, OSError):
        with quietly():
            from crackbench.engine import rebuild_model
            from crackbench.engine.export.export import export_onnx

            export_onnx(rebuild_model(stored), *settings, own, stored.info.trained_on)
    if out is None:
        return own
    with replacing(Path(out)) as draft:
        draft.write_bytes(own.read_bytes())
    return Path(out)
