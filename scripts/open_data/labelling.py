"""What a model of an earlier round gives the next: labels for real photos, and its false alarms."""

from collections.abc import Iterable, Iterator

import cv2
import numpy as np

from crackbench import LoadedModel
from crackbench.arrays import Photo, ScoreMap
from crackbench.augment.fields import blur
from crackbench.inference import PostProcessing, Tiling
from open_data.folders import Pair

LABELS = PostProcessing(threshold=0.4, closing=3, min_area=40, sure=0.75)
DOUBTFUL = 0.25
MOST_DOUBTFUL_SHARE = 0.5  # of the label's area: a photo with more is left out
ALARM = 0.35
MINED_PX = 288


def model_labelled(model: LoadedModel, photos: Iterable[Photo]) -> Iterator[Pair]:
    """Yield the photos in which a model finds cracks and doubts little, with those cracks."""
    for photo in photos:
        scores = careful_scores(model, photo)
        mask = LABELS.apply(scores)
        doubtful = (scores > DOUBTFUL) & (blur(mask.astype(np.float32), 3) < 0.01)
        if doubtful.sum() < MOST_DOUBTFUL_SHARE * mask.sum():
            yield photo, mask


def careful_scores(model: LoadedModel, photo: Photo) -> ScoreMap:
    """Return the mean score of a photo as it is, mirrored and enlarged, and turned and shrunk."""
    size = photo.shape[1::-1]

    def scores(view: Photo, zoom: float) -> ScoreMap:
        way = cv2.INTER_CUBIC if zoom > 1 else cv2.INTER_AREA
        return Tiling().predict(model.network, cv2.resize(view, None, None, zoom, zoom, way))

    nearer = cv2.resize(cv2.transpose(scores(cv2.transpose(photo), 1.35)), size)
    farther = cv2.resize(cv2.flip(scores(cv2.flip(photo, -1), 0.65), -1), size)
    return (scores(photo, 1) + nearer + farther) / 3


def false_alarms(model: LoadedModel, crack_free: Iterable[Photo]) -> Iterator[Photo]:
    """Yield the part of each crack-free photo that a model most takes for a crack, if any."""
    for photo in crack_free:
        alarms = (Tiling().predict(model.network, photo) > ALARM).astype(np.float32)
        if alarms.sum() > LABELS.min_area / 2:
            middle = np.unravel_index(blur(alarms, 20).argmax(), alarms.shape)
            last = np.subtract(alarms.shape, MINED_PX)
            top, left = np.clip(np.subtract(middle, MINED_PX // 2), 0, last)
            yield photo[top : top + MINED_PX, left : left + MINED_PX]
