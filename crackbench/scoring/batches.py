"""Arrays and tensors as cases to score: one image, a batch, or a list."""

from collections.abc import Callable, Sequence
from functools import partial
from os import PathLike
from typing import Any

import numpy as np

from crackbench.discovery.census import Census, take_census
from crackbench.discovery.classes import as_text
from crackbench.discovery.encoding import Encoding, label_encoding
from crackbench.discovery.masks import label_from_array, prediction_from_array, to_numpy
from crackbench.discovery.scores import ScoreScale, check_one_scale, prediction_encoding
from crackbench.errors import CrackbenchError
from crackbench.io.rasters import raster_from_array
from crackbench.scoring.cases import LazyCase

MOST_CHANNELS = 4  # a last axis this short holds colours, and no image's width

Reader = Callable[[], Any]


def array_cases(
    prediction: Any,
    label: Any,
    *,
    names: Sequence[str] | None = None,
    sources: Sequence[str] | None = None,
    crack_value: str | int | None = None,
    first: int = 0,
    default_threshold: bool = False,
) -> list[LazyCase]:
    """Return a case for each image.

    The label's shape tells how many images there are, so that a prediction of 2 × height × width
    is two classes against one label, and two images against two.

    Args:
        prediction: Masks, probabilities or logits, with or without an axis of one or two classes.
        label: Masks.
        names: The images' names; by default their numbers.
        sources: The photo that each was cut from; by default each is its own.
        crack_value: The crack's value, where the labels hold several.
        first: The number of the first image.
        default_threshold: Whether these are a whole set, cut at a threshold that nobody chose.
    """
    labels = _images(label, "label", _is_batch(_shape(label, "label")))
    several = len(labels) != 1 or len(_shape(prediction, "prediction")) > 3
    predictions = _images(prediction, "prediction", several and _rank(prediction) > 2)
    numbers = [str(first + index) for index in range(len(labels))]
    names = numbers if names is None else _texts(names)
    sources = numbers if sources is None else _texts(sources)
    for kind, given in (("predictions", predictions), ("names", names), ("sources", sources)):
        if len(given) != len(labels):
            raise CrackbenchError(
                f"The number of {kind} is {len(given)}, and that of labels {len(labels)}. Give one "
                "for each label, with the batch along the first axis."
            )
    value = as_text(crack_value)
    if default_threshold and predictions and value is None:
        _check_scale(predictions)
    read_labels = _readers(
        labels,
        "label",
        partial(label_from_array, crack_value=value),
        partial(label_encoding, crack_value=value),
    )
    read_predictions = _readers(
        predictions,
        "prediction",
        partial(prediction_from_array, crack_value=value),
        lambda censuses: prediction_encoding(censuses, Encoding(""), value, lambda: False),
    )
    return [
        LazyCase(names[index], sources[index], True, read_labels[index], read_predictions[index])
        for index in range(len(labels))
    ]


def _check_scale(predictions: Sequence[Any]) -> None:
    low, high, shaded = np.inf, -np.inf, False
    for prediction in predictions:
        plane = to_numpy(prediction, "The prediction")
        if plane.ndim > 2 or plane.dtype == np.bool_:
            return
        least, most = float(plane.min()), float(plane.max())
        low, high = min(low, least), max(high, most)
        shaded = shaded or bool(((plane > least) & (plane < most)).any())
    if shaded:
        check_one_scale("the predictions", low, high)


def _texts(given: Sequence[str]) -> list[str]:
    return [given] if isinstance(given, str) else [str(each) for each in given]


def _is_list(given: Any) -> bool:
    """Whether it is a list of images, and not one image written as a list of rows."""
    return isinstance(given, list | tuple) and (not given or _rank(given[0]) > 1)


def _rank(given: Any) -> int:
    if isinstance(given, list | tuple):
        return 1 + (_rank(given[0]) if given else 0)
    return len(np.shape(given))


def _shape(given: Any, kind: str) -> tuple[int, ...]:
    if _is_list(given):
        return ()
    if _rank(given) < 2:
        paths = isinstance(given, str | PathLike | list | tuple)
        raise CrackbenchError(
            f"The {kind} is a {type(given).__name__} that holds no image. Give arrays or tensors "
            f"of height × width{', or else one file or folder for each side' if paths else ''}."
        )
    return (len(given), len(given[0])) if isinstance(given, list | tuple) else np.shape(given)


def _is_batch(shape: tuple[int, ...]) -> bool:
    return len(shape) > 3 or (len(shape) == 3 and shape[-1] > MOST_CHANNELS)


def _images(given: Any, kind: str, batch: bool) -> list[Any]:
    if not _is_list(given):
        return list(given) if batch else [given]
    for image in given:
        _shape(image, kind)
    return list(given)


def _readers(
    images: Sequence[Any],
    kind: str,
    read_alone: Callable[[Any], Any],
    decide: Callable[[dict[str, Census]], Encoding | ScoreScale],
) -> list[Reader]:
    """Return each image's reader. Pictures loaded from files share one encoding, as files do.

    Alone, a faint grey prediction looks like class numbers, and a white label like all crack.
    """
    pictures = all(isinstance(image, np.ndarray) and image.dtype.kind == "u" for image in images)
    if len(images) < 2 or not pictures or all(image.max(initial=0) <= 1 for image in images):
        return [partial(read_alone, image) for image in images]
    named = {f"The {kind} at index {index}": image for index, image in enumerate(images)}
    censuses = {name: take_census(raster_from_array(image, name)) for name, image in named.items()}
    encoding = decide(censuses)

    def read(name: str) -> Any:
        own = encoding.for_mask(censuses[name]) if isinstance(encoding, Encoding) else encoding
        return own.decode(raster_from_array(named[name], name))

    return [partial(read, name) for name in named]
