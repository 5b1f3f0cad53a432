"""An exported model on ONNX Runtime, which needs no torch."""

import json
import sys
import threading
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import numpy as np

from crackbench.arrays import Photo, ScoreMap
from crackbench.errors import CrackbenchError, describe
from crackbench.host import environment
from crackbench.inference.postprocessing import PostProcessing
from crackbench.inference.shipped import onnx_bytes
from crackbench.inference.tiling import Tiling
from crackbench.parallel import cores

METADATA_KEY = "crackbench"


class ExportedModel:
    """An ONNX file that takes a photo's bytes and gives scores, with its settings inside.

    Attributes:
        tiling: How photos are cut up for it.
        post_processing: What was chosen for it on validation data.
        trained_on: The names of its training sets, whose terms apply to it.
        terms: Those terms in words, if the file gives them.
    """

    def __init__(self, path: Path) -> None:
        # Its official builds report usage unless this is set before they load.
        with environment(ORT_DISABLE_TELEMETRY="1"):
            self._open(path)

    def _open(self, path: Path) -> None:
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = cores()
        options.log_severity_level = 4  # its errors are raised as well
        # Idle threads would spin on the cores that other photos are being measured on.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        wanted = ["CUDAExecutionProvider", "CPUExecutionProvider"]
        providers = [name for name in wanted if name in onnxruntime.get_available_providers()]
        if len(providers) > 1:  # or the CUDA libraries that pip installed would not be found
            with redirect_stdout(sys.stderr):
                onnxruntime.preload_dlls()
        self._path, self._turn = path, threading.Lock()
        model = onnx_bytes(path)  # as bytes, so that it cannot name other files to read
        try:
            self._session = onnxruntime.InferenceSession(model, options, providers)
            settings = json.loads(self._session.get_modelmeta().custom_metadata_map[METADATA_KEY])
            self.tiling = Tiling(**settings["tiling"])
            self.post_processing = PostProcessing(**settings["post_processing"])
            self.trained_on = [str(name) for name in settings.get("trained_on", ())]
            self.terms = str(settings.get("terms", ""))
        except Exception as error:
            raise CrackbenchError(
                f"{path} is damaged, or was not exported by crackbench ({describe(error)}).\n"
                "Write it again with: crackbench export RUN"
            ) from error

    def __call__(self, tile: Photo) -> ScoreMap:
        """Score one tile. Threads take turns, since each tile uses every core."""
        with self._turn:
            return np.asarray(self._session.run(None, {"photo": tile[None]})[0][0], np.float32)

    def __reduce__(self) -> tuple[Any, ...]:
        return ExportedModel, (self._path,)
