"""An ONNX file that crackbench exported, with the settings inside it."""

import json

import msgspec
import numpy as np

from crackbench.arrays import Photo, ScoreMap
from crackbench.errors import CrackbenchError, describe
from crackbench.inference.confidence import Calibration
from crackbench.inference.model import LoadedModel
from crackbench.inference.onnx_file import OnnxFile
from crackbench.inference.postprocessing import PostProcessing
from crackbench.inference.tiling import Tiling
from crackbench.inference.views import with_views

METADATA_KEY = "crackbench"


class Metadata(msgspec.Struct, frozen=True, omit_defaults=True):
    """What an exported file says of itself. ``LoadedModel`` explains each field."""

    tiling: Tiling
    post_processing: PostProcessing
    trained_on: list[str] = []
    terms: str = ""
    calibration: Calibration | None = None


def is_exported(file: OnnxFile) -> bool:
    """Return whether crackbench wrote a file."""
    return METADATA_KEY in file.session.get_modelmeta().custom_metadata_map


def exported_model(file: OnnxFile) -> LoadedModel:
    """Return the model of a file that takes a photo's bytes and gives scores."""
    try:
        text = file.session.get_modelmeta().custom_metadata_map[METADATA_KEY]
        about = msgspec.convert(with_views(json.loads(text)), Metadata)
    except (KeyError, ValueError, TypeError, CrackbenchError) as error:
        raise CrackbenchError(
            f"{file.path} is damaged, or was not exported by crackbench ({describe(error)}).\n"
            "Write it again with: crackbench export RUN"
        ) from error

    def network(tile: Photo) -> ScoreMap:
        return np.asarray(file.run({"photo": tile[None]})[0][0], np.float32)

    return LoadedModel(file.path.stem, network, file.sha256, **msgspec.structs.asdict(about))
