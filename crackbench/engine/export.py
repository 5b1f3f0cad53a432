"""A trained model as ONNX, with its preprocessing, tiling and post-processing."""

import copy
import io
import json
from dataclasses import asdict
from pathlib import Path

import numpy as np
import torch

from crackbench.arrays import Photo
from crackbench.engine.building import Segmentor
from crackbench.engine.hardware import Hardware
from crackbench.engine.predictor import Predictor, Scorer
from crackbench.errors import CrackbenchError, describe
from crackbench.inference.exported import METADATA_KEY, ExportedModel
from crackbench.inference.postprocessing import PostProcessing
from crackbench.inference.tiling import Tiling
from crackbench.runs.files import replacing

TOLERANCE = 2e-3  # of a score: half a grey level


def export_onnx(
    segmentor: Segmentor, tiling: Tiling, post_processing: PostProcessing, path: Path
) -> None:
    """Write the file, if it agrees with the model at a size other than the traced one."""
    segmentor = copy.deepcopy(segmentor).cpu().eval()
    settings = {"tiling": asdict(tiling), "post_processing": asdict(post_processing)}
    try:
        graph = _trace(segmentor, max(128, tiling.multiple), json.dumps(settings))
    except Exception as error:
        raise CrackbenchError(f"The model could not be exported: {describe(error)}.") from error
    with replacing(path) as draft:
        draft.write_bytes(graph)
        photo = _cracked_noise(150, 203)
        trained = tiling.predict(Predictor(segmentor, Hardware(torch.device("cpu"))), photo)
        try:
            difference = np.abs(tiling.predict(ExportedModel(draft), photo) - trained).max()
        except Exception as error:
            cause = describe(error.__cause__ or error)
            raise CrackbenchError(f"The exported model does not run: {cause}.") from error
        if not difference <= TOLERANCE:
            raise CrackbenchError(f"The exported model's scores are off by up to {difference:.2g}.")


def _trace(segmentor: Segmentor, side: int, settings: str) -> bytes:
    import onnx

    sides = {0: "batch", 1: "height", 2: "width"}
    traced = io.BytesIO()
    torch.onnx.export(
        Scorer(segmentor).eval(),
        (torch.zeros(1, side, side, 3, dtype=torch.uint8),),
        traced,  # type: ignore[arg-type]
        input_names=["photo"],
        output_names=["scores"],
        dynamic_axes={"photo": sides, "scores": sides},
        opset_version=18,
        dynamo=False,  # tracing takes a second, and follows mmsegmentation's shape arithmetic
    )
    graph = onnx.load_from_string(traced.getvalue())
    onnx.helper.set_model_props(graph, {METADATA_KEY: settings})
    return bytes(graph.SerializeToString())


def _cracked_noise(height: int, width: int) -> Photo:
    """Return a grey photo with a dark line, so that scores are compared on both sides of 0.5."""
    photo = np.random.default_rng(0).integers(130, 170, (height, width, 3), dtype=np.uint8)
    rows, columns = np.indices((height, width))
    photo[np.abs(rows - columns // 2 - 20) < 2] //= 4
    return photo
