"""``crackbench export``."""

from pathlib import Path

from crackbench.api.stored_model import chosen_settings, locate_model
from crackbench.engine.runtime import quietly
from crackbench.errors import CrackbenchError
from crackbench.inference import ExportedModel, onnx_bytes
from crackbench.io.writing import replacing
from crackbench.runs import ONNX, Run


def export(run: str | Path, out: str | Path | None = None, *, runs: str | Path = "runs") -> Path:
    """Return a run's model as an ONNX file, with its preprocessing and post-processing inside.

    The run's own ``model.onnx`` is made again from its weights if it is missing or damaged.

    >>> export("mobile_d_v5", "v5.onnx").name
    'v5.onnx'

    Args:
        run: Its folder, its name in ``runs``, or the name of a shipped model.
        out: A new file to copy the model to.
        runs: The folder of runs.
    """
    found = locate_model(run, runs)
    if out is not None and Path(out).exists():
        raise CrackbenchError(f"{out} exists. Name a new file with --out.")
    if isinstance(found, Run):
        found = _own_file(found)
        if out is None:
            return found
    elif out is None:
        raise CrackbenchError(f"{run} is not a run. Name a file to write it to with --out.")
    with replacing(Path(out)) as draft:
        draft.write_bytes(onnx_bytes(found))
    return Path(out)


def _own_file(run: Run) -> Path:
    settings, own = chosen_settings(run), run.folder / ONNX
    try:
        ExportedModel(own)
    except (CrackbenchError, OSError):
        with quietly():
            from crackbench.engine import rebuild_model
            from crackbench.engine.export import export_onnx

            export_onnx(rebuild_model(run), *settings, own, run.info.trained_on, run.info.terms)
    return own
