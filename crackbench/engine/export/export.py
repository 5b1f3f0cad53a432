"""A trained model as ONNX, with its preprocessing, tiling and post-processing."""

import io
from dataclasses import replace
from pathlib import Path

import msgspec
import numpy as np
import onnx
import torch

from crackbench.arrays import Photo
from crackbench.engine.building import Segmentor, duplicate
from crackbench.engine.export.traceable import traceable
from crackbench.engine.networks import int8
from crackbench.engine.predictor import Predictor, Scorer
from crackbench.engine.runtime.hardware import Hardware
from crackbench.errors import CrackbenchError, describe
from crackbench.host import swapped
from crackbench.inference import METADATA_KEY, Metadata, OnnxFile, Tiling, exported_model
from crackbench.io.writing import replacing
from crackbench.progress import log
from crackbench.runs import ORIGIN_KEY, Ancestor

TOLERANCE = 2e-3  # of a score: half a grey level
TRACED_SIDE = 128
FIXED_SIDE = 512


def export_onnx(
    segmentor: Segmentor, about: Metadata, path: Path, origin: Ancestor | None = None
) -> None:
    """Write the file, if it agrees with the model at a size other than the traced one.

    A network whose code fixes the traced size in the graph is exported for tiles of one size. A
    transformer's matrices are rounded to 8 bits after that check. ``origin`` is stored in the
    file, so that it is not tested on its own photos once it has left its run.
    """
    segmentor = duplicate(segmentor).cpu().eval()
    try:
        _export(segmentor, about, path, origin)
    except CrackbenchError:
        if about.tiling.is_fixed:
            raise
        fixed = replace(Tiling.fixed(FIXED_SIDE), views=about.tiling.views)
        _export(segmentor, msgspec.structs.replace(about, tiling=fixed), path, origin)
        log.info(f"The exported model takes tiles of {FIXED_SIDE} px only")


def _export(segmentor: Segmentor, about: Metadata, path: Path, origin: Ancestor | None) -> None:
    tiling = about.tiling
    try:
        graph = _trace(segmentor, tiling)
    except Exception as error:
        raise CrackbenchError(f"The model could not be exported: {describe(error)}.") from error
    records = {METADATA_KEY: about, ORIGIN_KEY: origin}
    texts = {key: msgspec.json.encode(each).decode() for key, each in records.items() if each}
    onnx.helper.set_model_props(graph, texts)
    with replacing(path) as draft:
        draft.write_bytes(graph.SerializeToString())
        photo, one_scale = _cracked_noise(150, 363), replace(tiling, views=1)
        trained = one_scale.predict(Predictor(segmentor, Hardware(torch.device("cpu"))), photo)
        try:
            network = exported_model(OnnxFile(draft)).network
            difference = np.abs(one_scale.predict(network, photo) - trained).max()
        except Exception as error:
            cause = describe(error.__cause__ or error)
            raise CrackbenchError(f"The exported model does not run: {cause}.") from error
        if not difference <= TOLERANCE:
            raise CrackbenchError(f"The exported model's scores are off by up to {difference:.2g}.")
        if int8.has_transformer(segmentor):
            draft.write_bytes(int8.quantised(graph).SerializeToString())


def _trace(segmentor: Segmentor, tiling: Tiling) -> onnx.ModelProto:
    side = tiling.size if tiling.is_fixed else TRACED_SIDE
    free = {0: "batch"} if tiling.is_fixed else {0: "batch", 1: "height", 2: "width"}
    traced, scorer = io.BytesIO(), Scorer(duplicate(segmentor)).eval()
    if int8.has_transformer(segmentor):
        int8.smooth(scorer.segmentor)
    # A failed export prints its whole graph from C++, past any redirection.
    with traceable(scorer), swapped(torch._C, "_jit_onnx_log", print):
        torch.onnx.export(
            scorer,
            (torch.zeros(1, side, side, 3, dtype=torch.uint8),),
            traced,  # type: ignore[arg-type]
            input_names=["photo"],
            output_names=["scores"],
            dynamic_axes={"photo": free, "scores": free},
            opset_version=18,
            do_constant_folding=False,  # weights keep their names, to be fine-tuned from
            dynamo=False,  # tracing takes a second, and follows mmsegmentation's shape arithmetic
        )
    return onnx.load_from_string(traced.getvalue())


def _cracked_noise(height: int, width: int) -> Photo:
    """Return a grey photo with a dark line, so that scores are compared on both sides of 0.5."""
    photo = np.random.default_rng(0).integers(130, 170, (height, width, 3), dtype=np.uint8)
    rows, columns = np.indices((height, width))
    photo[np.abs(rows - columns // 2 - 20) < 2] //= 4
    return photo
