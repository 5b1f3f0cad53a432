"""Arrays and tensors as cases to score: one image, a batch, or a list."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from crackbench.arrays import Mask
from crackbench.discovery.predictions import ArrayReader, counted_window
from crackbench.errors import CrackbenchError
from crackbench.io.rasters import one_image
from crackbench.scoring.cases import LazyCase

MOST_CHANNELS = 4  # a last axis this short holds colours, and no image's width


def array_cases(
    prediction: Any,
    label: Any,
    reader: ArrayReader,
    *,
    names: Sequence[str] | None = None,
    sources: Sequence[str] | None = None,
    first: int = 0,
    ignore_index: int | None = None,
) -> list[LazyCase]:
    """Return a case for each image.

    The label's shape tells how many images there are, so that a prediction of 2 × height × width
    is two classes against one label, and two images against two.

    Args:
        prediction: Masks, probabilities or logits, with or without an axis of one or two classes.
        label: Masks.
        reader: Knows what their values mean.
        names: The images' names; by default their numbers.
        sources: The photo that each was cut from; by default each is its own.
        first: The number of the first image.
        ignore_index: The label of pixels that do not count. An image of nothing else is left out.
    """
    labels = _images(label, "The label", None)
    predictions = _images(prediction, "The prediction", len(labels) != 1)
    numbers = [str(first + index) for index in range(len(labels))]
    names, sources = (
        numbers if given is None else [given] if isinstance(given, str) else list(map(str, given))
        for given in (names, sources)
    )
    for kind, given in (("predictions", predictions), ("names", names), ("sources", sources)):
        if len(given) != len(labels):
            raise CrackbenchError(
                f"The number of {kind} is {len(given)}, and that of labels {len(labels)}. Give one "
                "for each label, with the batch along the first axis."
            )
    kept = list(zip(names, sources, predictions, labels, strict=True))
    counted: list[Mask | None] = [None] * len(kept)
    if ignore_index is not None:
        kept = [each for each in kept if (each[3] != ignore_index).any()]
        cut = [_cut_ignored(each[2], each[3], ignore_index) for each in kept]
        predictions, labels, counted = ([each[at] for each in cut] for at in range(3))
    truths = reader.labels(labels)
    return [
        LazyCase(each[0], each[1], True, partial(np.asarray, truth), partial(_only, read, where))
        for each, truth, read, where in zip(
            kept, truths, reader.predictions(predictions), counted, strict=True
        )
    ]


def _cut_ignored(
    prediction: NDArray[Any], label: NDArray[Any], ignored: int
) -> tuple[Any, Any, Any]:
    """Cut off ignored margins, and put 0 at other ignored pixels. Also return those that count."""
    if label.ndim > 2 or label.shape != prediction.shape[:2]:
        raise CrackbenchError(
            f"The label has the shape {label.shape}, and the prediction {prediction.shape}. "
            "With ignore_index, give class numbers of the prediction's height and width."
        )
    window = counted_window(label != ignored)
    prediction, label = prediction[window].copy(), label[window].copy()
    counted = label != ignored
    prediction[~counted] = label[~counted] = 0
    return prediction, label, counted


def _only(read: Callable[[], Any], counted: Mask | None) -> Any:
    return read() if counted is None else read() * counted


def _images(given: Any, name: str, several: bool | None) -> list[NDArray[Any]]:
    """Return each image. Unless ``several`` is given, a third axis is a batch if it can be."""
    if isinstance(given, list | tuple) and (not given or _to_numpy(given[0], name).ndim > 1):
        arrays = [_to_numpy(image, name) for image in given]
    else:
        array = _to_numpy(given, name)
        several = array.shape[-1:] > (MOST_CHANNELS,) if several is None else several
        arrays = list(array) if array.ndim > 3 or (array.ndim == 3 and several) else [array]
    if any(array.ndim < 2 for array in arrays):
        raise CrackbenchError(
            f"{name} is a {type(given).__name__} that holds no image. Give arrays or tensors of "
            "height × width, or else one file or folder for each side."
        )
    return [one_image(array, name) for array in arrays]


def _to_numpy(array: Any, name: str) -> NDArray[Any]:
    if hasattr(array, "detach"):  # a tensor, perhaps on a GPU or in a type that NumPy lacks
        array = array.detach().cpu()
        array = (array.float() if array.is_floating_point() else array).numpy()
    try:
        return np.asarray(array)
    except ValueError as error:
        raise CrackbenchError(f"{name} is not an array: {error}") from error
