"""A network with all that is needed to turn a photo into a mask."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL.Image import Image

from crackbench.arrays import Mask, ScoreMap
from crackbench.inference.confidence import Calibration
from crackbench.inference.postprocessing import PostProcessing
from crackbench.inference.tiling import Network, Tiling
from crackbench.io.photo_arrays import open_any_photo
from crackbench.io.photo_files import PhotoFile
from crackbench.io.windows import Box, Window, windows
from crackbench.tabular import short_repr

AnyPhoto = ArrayLike | Image | Path

CONTEXT_PX = 192  # that the network sees round a window's core


@dataclass(frozen=True, eq=False)
class LoadedModel:
    """A model that is ready to predict, as `load_model` returns it. Threads may share it.

    >>> from crackbench import load_model
    >>> load_model("hairline")
    LoadedModel(name='hairline_base.open')

    Attributes:
        name: The name of its weights, its run or its file.
        network: Scores one tile.
        sha256: Of its ONNX file, or else of its weights.
        tiling: How photos are cut up for it.
        post_processing: How its scores become a mask.
        trained_on: The names of its training sets, as far as they are known.
        terms: Its terms of use, if it states any.
        calibration: How its scores become confidences, if that was measured.
        identity: What else its scores depend on, for a network from another program.
    """

    name: str
    network: Network
    sha256: str
    tiling: Tiling
    post_processing: PostProcessing = field(default_factory=PostProcessing)
    trained_on: list[str] = field(default_factory=list)
    terms: str = ""
    calibration: Calibration | None = None
    identity: str = ""

    @property
    def threshold(self) -> float:
        """A pixel whose score is above it is crack, before small regions are removed."""
        return self.post_processing.threshold

    @property
    def key(self) -> str:
        """Text that changes whenever its weights, its code or the way that it is read does."""
        return self.identity or self.sha256

    @overload
    def predict(
        self, photo: AnyPhoto, *, scores: Literal[False] = False, white: int | None = None
    ) -> Mask: ...

    @overload
    def predict(
        self, photo: AnyPhoto, *, scores: Literal[True], white: int | None = None
    ) -> ScoreMap: ...

    def predict(
        self, photo: AnyPhoto, *, scores: bool = False, white: int | None = None
    ) -> Mask | ScoreMap:
        """Return the crack mask of one photo of any size, as `crackbench predict` writes it.

        Args:
            photo: An array of height × width, or height × width × 1, 3 (RGB) or 4 (RGBA); a PIL
                image, which is rotated as its EXIF says; or a file. Values are 8-bit, 16-bit, or
                floats from 0 to 1 or from 0 to 255. Transparent pixels are never crack. OpenCV
                reads BGR, so give its arrays as `photo[..., ::-1]`.
            scores: Whether to return the grey scores in place of the mask.
            white: The value of white in a photo of over 8 bits. By default the lowest of 1, 255,
                4095 and 65535 that fits this photo.

        Returns:
            Height × width: booleans that are true on the crack, or `float32` scores from 0 to 1.

        Raises:
            CrackbenchError: The photo has another shape or type, or has been normalised.
        """
        with open_any_photo(photo, white) as file:
            whole: NDArray[Any] = np.empty(file.size, np.float32 if scores else np.bool_)
            for box, part in self.predict_parts(file, scores=scores):
                whole[box] = part
        return whole

    def predict_parts(self, file: PhotoFile, *, scores: bool) -> Iterator[tuple[Box, NDArray[Any]]]:
        """Yield a photo's mask, or its scores from 0 to 1, in parts that tile it."""
        for window, grey in self.window_scores(file):
            whole = np.nan_to_num(grey).clip(0, 1) if scores else self.post_processing.apply(grey)
            yield window.core, whole[window.inner]

    def window_scores(self, file: PhotoFile) -> Iterator[tuple[Window, ScoreMap]]:
        """Yield each window of a photo with the scores of its box, row by row. No data scores 0."""
        for window in (window for row in windows(file.size, CONTEXT_PX) for window in row):
            photo, valid = file.read(window.box)
            if valid[window.inner].any():
                scores = self.tiling.predict(self.network, photo)
                yield window, scores if valid.all() else scores * valid
            else:
                yield window, np.zeros(valid.shape, np.float32)

    def describe(self) -> dict[str, Any]:
        """Return what an inventory records of it."""
        return {
            "name": self.name,
            "sha256": self.sha256,
            "trained_on": self.trained_on,
            "terms": self.terms or None,
            "post_processing": asdict(self.post_processing),
        }

    def __repr__(self) -> str:
        return short_repr(self, name=self.name)
