"""An ONNX file on ONNX Runtime, which needs no torch."""

import hashlib
import sys
import threading
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from crackbench.errors import CrackbenchError, describe
from crackbench.host import environment
from crackbench.parallel import cores

CPU = "CPUExecutionProvider"
ACCELERATORS: dict[str, dict[str, str]] = {
    "CUDAExecutionProvider": {},
    "CoreMLExecutionProvider": {"ModelFormat": "MLProgram"},  # the older format is half precision
}


class OnnxFile:
    """Runs a file's graph, on a GPU if ONNX Runtime has one. Threads may share it.

    Attributes:
        sha256: Of the file, with any weights that lie beside it.
        session: ONNX Runtime's.
    """

    def __init__(self, path: Path) -> None:
        self.path, self._turn = path, threading.Lock()
        content = path.read_bytes()
        # Its official builds report usage unless this is set before they load.
        with environment(ORT_DISABLE_TELEMETRY="1"):
            try:
                if b"location" in content:  # the key under which a tensor names another file
                    from crackbench.inference.external_data import with_weights_inside

                    content = with_weights_inside(path, content)
                self.session = _accelerated(content) or _session(content, {})
            except CrackbenchError:
                raise
            except Exception as error:
                raise CrackbenchError(
                    f"{path} is damaged, or is not an ONNX file ({describe(error)}).\nExport it "
                    "again as one file, with its weights inside. For a PyTorch checkpoint, give "
                    "`evaluate` --model FILE.py:CLASS --weights FILE."
                ) from error
        self.sha256 = hashlib.sha256(content).hexdigest()

    def run(self, inputs: dict[str, NDArray[Any]]) -> list[NDArray[Any]]:
        """Return all outputs. Threads take turns, since each call uses every core."""
        with self._turn:
            return list(self.session.run(None, inputs))

    def __reduce__(self) -> tuple[Any, ...]:
        return OnnxFile, (self.path,)


def _accelerated(content: bytes) -> Any:
    """Return a session on a GPU, or ``None`` if there is none that starts."""
    import onnxruntime

    available = onnxruntime.get_available_providers()
    if not (providers := {name: ACCELERATORS[name] for name in ACCELERATORS if name in available}):
        return None
    from crackbench.inference.floats import in_floats

    with redirect_stdout(sys.stderr):  # or the CUDA libraries that pip installed are not found
        onnxruntime.preload_dlls()
        session = _session(in_floats(content), providers)
    return None if session.get_providers() == [CPU] else session


def _session(content: bytes, accelerators: dict[str, dict[str, str]]) -> Any:
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = cores()
    options.log_severity_level = 4  # its errors are raised as well
    # Idle threads would spin on the cores that other photos are being measured on.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return onnxruntime.InferenceSession(content, options, [*accelerators.items(), CPU])
