"""A network from outside crackbench, whose input and output have to be explained."""

import math
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, softmax

from crackbench.arrays import Photo, ScoreMap
from crackbench.errors import CrackbenchError, describe, did_you_mean
from crackbench.inference.onnx_file import OnnxFile
from crackbench.inference.tiling import STRIDE, Tiling

Array: TypeAlias = NDArray[Any]

NORMALISATIONS = {
    "imagenet": "123.675,116.28,103.53/58.395,57.12,57.375",
    "unit": "0/255",
    "symmetric": "127.5/127.5",
    "none": "0/1",
}
"""The mean and the standard deviation, in grey levels."""
KINDS = ("logits", "probabilities")
INPUT_TYPES = {"uint8": "uint8", "float": "float32", "float16": "float16", "double": "float64"}
ROUNDING = 0.01  # of a probability in half precision
PROBE_SIDE = 128
FEWEST_INSTANCES = 16  # planes; a crack network has fewer classes
YOLO_PROTOTYPES = 32
INSTANCES_FIX = (
    "A network that gives a mask for each query, as Mask2Former does, needs a wrapper that "
    "combines them into one map."
)


@dataclass(frozen=True)
class Graph:
    """A network as its own program runs it.

    Attributes:
        name: Its file or class, for messages.
        run: Gives its outputs, by name, for a batch of one photo.
        kind: The input's NumPy type.
        channels_last: Whether the input is N × H × W × 3, and not N × 3 × H × W.
        size: The only height and width that it takes, if it is so limited.
    """

    name: str
    run: Callable[[Array], dict[str, Array]]
    kind: str = "float32"
    channels_last: bool = False
    size: tuple[int, int] | None = None


@dataclass(frozen=True)
class Conventions:
    """What a user says of a network. The arguments of ``evaluate`` explain each."""

    normalise: str | None = None
    bgr: bool = False
    output: str | int | None = None
    predicted_class: int | None = None
    prediction_kind: str | None = None

    def __post_init__(self) -> None:
        if self.output is not None:  # an index means the same as a number and as text
            object.__setattr__(self, "output", str(self.output))


def onnx_graph(file: OnnxFile) -> Graph:
    """Return the graph of an ONNX file from another program."""
    session, path = file.session, file.path
    inputs, outputs = session.get_inputs(), [each.name for each in session.get_outputs()]
    shape = inputs[0].shape if inputs else []
    kind = INPUT_TYPES.get(inputs[0].type[len("tensor(") : -1]) if inputs else None
    if len(inputs) != 1 or len(shape) != 4 or 3 not in shape[1::2] or not kind:
        found = ", ".join(f"{each.type} {each.shape}" for each in inputs) or "nothing"
        raise CrackbenchError(
            f"{path} takes {found}. Export it with one input, of shape N × 3 × H × W or "
            "N × H × W × 3."
        )
    channels_last = shape[1] != 3
    height, width = shape[1:3] if channels_last else shape[2:]
    fixed = isinstance(height, int) and isinstance(width, int) and min(height, width) > 0
    copies = shape[0] if isinstance(shape[0], int) and shape[0] > 0 else 1

    def run(batch: Array) -> dict[str, Array]:
        given = {inputs[0].name: batch.repeat(copies, axis=0)}
        return dict(zip(outputs, file.run(given), strict=True))

    return Graph(str(path), run, kind, channels_last, (height, width) if fixed else None)


class ForeignNetwork:
    """Scores tiles with a graph. What neither it nor the user has made plain is asked for.

    Attributes:
        tiling: How photos are cut up for it.
        prediction_kind: Whether its output is read as logits or as probabilities.
    """

    def __init__(self, graph: Graph, conventions: Conventions) -> None:
        self._graph, self._said, self._turn = graph, conventions, threading.Lock()
        self._mean, self._deviation = _normalisation(graph, conventions.normalise)
        if graph.size and min(graph.size) < 2 * STRIDE:
            raise CrackbenchError(
                f"{graph.name} takes only {graph.size[0]} × {graph.size[1]} px. "
                f"Export it for {2 * STRIDE} px or more, or for any size."
            )
        if conventions.prediction_kind not in (None, *KINDS):
            hint = did_you_mean(str(conventions.prediction_kind), KINDS)
            raise CrackbenchError(f"An output cannot be {conventions.prediction_kind}. {hint}")
        self.tiling = Tiling.fixed(min(graph.size)) if graph.size else Tiling()
        self.prediction_kind = conventions.prediction_kind or self._probe()

    def __call__(self, tile: Photo) -> ScoreMap:
        """Score one tile."""
        import cv2

        height, width = self._graph.size or tile.shape[:2]
        padding = [(0, height - tile.shape[0]), (0, width - tile.shape[1]), (0, 0)]
        planes = self._planes(np.pad(tile, padding, "edge"))
        if self.prediction_kind == "probabilities" and not _are_probabilities(planes):
            raise self._unclear(planes)
        if planes.shape[1:] != (height, width):
            planes = np.array([cv2.resize(plane, (width, height)) for plane in planes])
        if self.prediction_kind == "logits":
            planes = softmax(planes, axis=0) if len(planes) > 1 else expit(planes)
        crack = planes[self._crack_class(len(planes)) if len(planes) > 1 else 0]
        return np.asarray(crack[: tile.shape[0], : tile.shape[1]].clip(0, 1), np.float32)

    def __reduce__(self) -> tuple[Any, ...]:
        return ForeignNetwork, (self._graph, self._said)

    def _probe(self) -> str:
        """Tell logits from probabilities on a drawn crack, so that no test photo decides it."""
        height, width = self._graph.size or (PROBE_SIDE, PROBE_SIDE)
        photo = np.random.default_rng(0).integers(130, 170, (height, width, 3), dtype=np.uint8)
        photo[height // 2 - 2 : height // 2 + 2] //= 4
        planes = self._planes(photo)
        if _are_probabilities(planes):
            return "probabilities"
        if len(planes) == 1 and planes.min() >= 0:  # as logits, every pixel would be crack
            raise self._unclear(planes)
        return "logits"

    def _unclear(self, planes: Array) -> CrackbenchError:
        return CrackbenchError(
            f"{self._graph.name} gives values from {planes.min():.3g} to {planes.max():.3g}, which "
            "are not probabilities. If they are logits, give --prediction-kind logits. If not, "
            "export it with an output from 0 to 1."
        )

    def _planes(self, photo: Photo) -> Array:
        """Return the output for one photo, as classes × H × W."""
        graph = self._graph
        pixels = ((photo[..., ::-1] if self._said.bgr else photo) - self._mean) / self._deviation
        pixels = pixels if graph.channels_last else pixels.transpose(2, 0, 1)
        try:
            with self._turn:
                outputs = graph.run(np.ascontiguousarray(pixels[None], graph.kind))
        except Exception as error:
            raise CrackbenchError(
                f"{graph.name} fails on a tile of {photo.shape[0]} × {photo.shape[1]} px "
                f"({describe(error)}).\nMake it take any multiple of {STRIDE} px, or export it "
                "as ONNX with one fixed size."
            ) from error
        maps = {name: _as_planes(np.asarray(each), photo.shape) for name, each in outputs.items()}
        self._refuse_instances(outputs, maps)
        if (planes := maps[answer := self._answer(outputs)]) is None:
            raise CrackbenchError(
                f"{graph.name} gives an output of shape {np.shape(outputs[answer])}, which is not "
                "a map of the photo. Give a network that segments, or choose another --output."
            )
        if planes.dtype.kind != "f" and len(planes) == 1:  # class numbers
            classes = 2 if planes.max() <= 1 else int(planes.max()) + 1
            planes = planes == self._crack_class(classes, most=255)
        if not np.isfinite(planes := np.ascontiguousarray(planes, np.float32)).all():
            raise CrackbenchError(f"{graph.name} gives NaN or infinity. Check its weights.")
        return planes

    def _refuse_instances(self, outputs: dict[str, Array], maps: dict[str, Array | None]) -> None:
        """Refuse a table of detections with a stack of masks, whose planes are no classes."""
        depths = [len(planes) for planes in maps.values() if planes is not None]
        tables = [outputs[n].shape for n in maps if maps[n] is None and np.ndim(outputs[n]) == 3]
        if not tables or min(depths, default=0) < FEWEST_INSTANCES:
            return
        if any(shape[1] in depths for shape in tables):
            raise CrackbenchError(f"{self._graph.name} gives no map of classes. {INSTANCES_FIX}")
        if depths == [YOLO_PROTOTYPES]:
            raise CrackbenchError(
                f"{self._graph.name} looks like a YOLO segmentation model: it gives detections and "
                "mask prototypes, and no map of classes.\nSave its predictions with `yolo predict "
                "save_txt=True save_conf=True`, and give their folder to `crackbench score`."
            )

    def _answer(self, outputs: dict[str, Array]) -> str:
        asked, names = "" if self._said.output is None else str(self._said.output), list(outputs)
        by_place = {str(place): names[place] for place in range(-len(names), len(names))}
        if name := asked if asked in outputs else by_place.get(asked or "0" * (len(names) == 1)):
            return name
        found = ", ".join(f"{name} {np.shape(array)}" for name, array in outputs.items()) or "none"
        raise CrackbenchError(
            f"{self._graph.name} has the outputs {found}. "
            "Name the answer with --output, by its name or its index from 0."
        )

    def _crack_class(self, classes: int, most: int | None = None) -> int:
        asked = self._said.predicted_class
        if asked is None and classes == 2:
            return 1
        if asked is None or not 0 <= asked <= (most or classes - 1):
            raise CrackbenchError(
                f"{self._graph.name} gives the classes 0 to {classes - 1}. "
                "Name the crack's class with --predicted-class."
            )
        return asked


def is_map(size: Sequence[int], photo: Sequence[int]) -> bool:
    """Return whether a height and a width are a photo's, at one scale."""
    if not min(size):
        return False
    down, across = photo[0] / size[0], photo[1] / size[1]
    return math.isclose(down, across, rel_tol=0.05) and max(down, across) <= STRIDE


def _as_planes(output: Array, photo: Sequence[int]) -> Array | None:
    """Return a batch's first output as classes × H × W, or ``None`` if it is no map."""
    if output.ndim not in (3, 4) or not output.size:
        return None
    planes: Array = output[0] if output.ndim == 4 else output[:1]
    if output.ndim == 3 and output.shape[2] < FEWEST_INSTANCES:
        for stride in (1, 2, 4, 8):  # Keras models often give a row for each pixel
            if (height := photo[0] // stride) * (width := photo[1] // stride) == output.shape[1]:
                return planes.reshape(height, width, -1).transpose(2, 0, 1)
    layouts = [planes, planes.transpose(2, 0, 1)]
    return min((each for each in layouts if is_map(each.shape[1:], photo)), key=len, default=None)


def _are_probabilities(planes: Array) -> bool:
    return bool(planes.min() >= -ROUNDING and planes.max() <= 1 + ROUNDING)


def _normalisation(graph: Graph, asked: str | None) -> tuple[Array, Array]:
    if graph.kind == "uint8":
        if asked not in (None, "none"):
            raise CrackbenchError(f"{graph.name} takes uint8 pixels. Leave out --normalise.")
        asked = "none"
    try:
        mean, deviation = (
            np.broadcast_to(np.array(part.split(","), np.float32), 3)
            for part in NORMALISATIONS.get(asked or "", asked or "").split("/")
        )
        if np.isfinite([mean, deviation]).all() and deviation.min() >= 1:
            return mean, deviation
    except ValueError:
        pass
    cause = f"--normalise {asked} cannot be used" if asked else f"{graph.name} does not say"
    raise CrackbenchError(
        f"How were the photos scaled in training? {cause}.\nGive --normalise imagenet, unit "
        "(0 to 1), symmetric (-1 to 1), none (0 to 255), or the means and deviations in grey "
        "levels from 0 to 255, as in 124,116,104/58,57,57. Add --bgr if blue came first."
    )
