"""``crackbench export``."""

import shutil
from pathlib import Path

from crackbench.api.configs import find_config, read_settings
from crackbench.api.models import Source, locate_model, open_model
from crackbench.engine.runtime import quietly
from crackbench.errors import CrackbenchError
from crackbench.inference import OnnxFile, Shipped, exported_model
from crackbench.io.writing import replacing
from crackbench.runs import ONNX, Run

FORMATS = ("onnx", "mmseg")


def export(
    run: str | Path,
    out: str | Path | None = None,
    *,
    format: str = "onnx",
    runs: str | Path = "runs",
) -> Path:
    """Return a run's model as an ONNX file, with its preprocessing and post-processing inside.

    The run's own ``model.onnx`` is made again from its weights if it is missing or damaged.

    >>> export("mobile_d_v5", "v5.onnx").name
    'v5.onnx'

    Args:
        run: Its folder, its name in ``runs``, or the name of a shipped model.
        out: A new file to copy the model to, or for ``mmseg`` a new folder.
        format: ``onnx``, or ``mmseg`` for a config and weights that mmsegmentation loads.
        runs: The folder of runs.
    """
    if format not in FORMATS:
        raise CrackbenchError(f"There is no format {format}. Give {' or '.join(FORMATS)}.")
    found = locate_model(run, runs)
    if format == "mmseg":
        return _for_mmseg(found, out)
    if out is not None and Path(out).exists():
        raise CrackbenchError(f"{out} exists. Name a new file with --out.")
    if isinstance(found, Run):
        found = _own_file(found)
        if out is None:
            return found
    elif out is None:
        raise CrackbenchError(f"{run} is not a run. Name a file to write it to with --out.")
    with replacing(Path(out)) as draft:
        shutil.copyfile(found.file if isinstance(found, Shipped) else found, draft)
    return Path(out)


def _for_mmseg(found: Source, out: str | Path | None) -> Path:
    if isinstance(found, Path):
        raise CrackbenchError(f"{found} is a file. Name a run or a shipped model.")
    folder = Path(out or f"{found.folder.name if isinstance(found, Run) else found.name}-mmseg")
    if folder.exists():
        raise CrackbenchError(f"{folder} exists. Name a new folder with --out.")
    with quietly():
        from crackbench.engine.export import export_mmseg

        if isinstance(found, Run):
            about = found.metadata()
            export_mmseg(found, about.tiling, about.post_processing, folder, about.terms)
        else:
            model = open_model(found)
            settings = read_settings(find_config(found.config)[1], {"start_from": found.name})
            export_mmseg(settings, model.tiling, model.post_processing, folder, model.terms)
    return folder


def _own_file(run: Run) -> Path:
    about, own = run.metadata(), run.folder / ONNX
    try:
        exported_model(OnnxFile(own))
    except (CrackbenchError, OSError):
        with quietly():
            from crackbench.engine import rebuild_model
            from crackbench.engine.export import export_onnx

            export_onnx(rebuild_model(run), about, own, run.origin())
    return own
