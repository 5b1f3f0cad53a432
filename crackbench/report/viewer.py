"""What a page's gallery and its zoomable viewer show. ``templates/viewer.js`` reads these."""

import base64
import io
from typing import Any

from msgspec import Struct, field
from PIL import Image

from crackbench.arrays import Mask
from crackbench.report.overlays import Outcomes, layer, outcomes, shrink

SMALL_SIDE_PX = 640
SHRUNK_SIDES_PX = (80, 160, 320)
JPEG_QUALITY = 80


class Picture(Struct):
    """The addresses of a picture: to see it whole, and at full size unless that is the same.

    An overlay also has ``shrunk`` ones by their longest side, since a browser that shrinks it
    would fade a hairline or break it into dashes.
    """

    small: str
    full: str = ""
    shrunk: dict[int, str] = field(default_factory=dict)

    @property
    def addresses(self) -> list[str]:
        """All of them."""
        return [self.small, self.full, *self.shrunk.values()]


class Shown(Struct):
    """An image of a gallery.

    Attributes:
        overlays: By the model's place, for the models that can be shown on it.
        scores: The same models' scores on it, as text.
    """

    name: str
    width: int
    height: int
    label: Picture
    photo: Picture | None
    overlays: dict[int, Picture] = field(default_factory=dict)
    scores: dict[int, str] = field(default_factory=dict)

    @classmethod
    def of(cls, name: str, label: Mask, photo: Image.Image | None) -> "Shown":
        """Return an image with no model yet, and with its photo at the small size alone."""
        small = None
        if photo:
            scale = min(1, SMALL_SIDE_PX / max(photo.size))
            width, height = (max(1, round(side * scale)) for side in photo.size)
            small = Picture(photo_uri(photo.resize((width, height), reducing_gap=2)))
        return cls(name, label.shape[1], label.shape[0], overlay(label, label), small)

    @property
    def has_larger_photo(self) -> bool:
        """Whether the small photo is a reduced one."""
        return bool(self.photo) and max(self.width, self.height) > SMALL_SIDE_PX


class Gallery(Struct):
    """Some models, by name, and for each the places in ``images`` of its worst, worst first."""

    models: list[str]
    worst: list[list[int]]
    images: list[Shown]


def overlay(prediction: Mask, label: Mask) -> Picture:
    """Return the layer of found, missed and invented crack."""
    full = outcomes(prediction, label)
    small = shrink(full, SMALL_SIDE_PX)

    def uri(shown: Outcomes) -> str:
        return image_uri(layer(shown), "png", bits=2)

    shrunk = {side: uri(shrink(small, side)) for side in SHRUNK_SIDES_PX if side < max(small.shape)}
    return Picture(uri(small), "" if small is full else uri(full), shrunk)


def photo_uri(photo: Image.Image) -> str:
    """Return a photo as a data URI."""
    return image_uri(photo, "jpeg", quality=JPEG_QUALITY)


def image_uri(image: Image.Image, kind: str, **options: Any) -> str:
    """Return a picture as a data URI, in a format of Pillow's."""
    image.save(stream := io.BytesIO(), kind, **options)
    return data_uri(kind, stream)


def data_uri(kind: str, stream: io.BytesIO) -> str:
    """Return an encoded picture as a data URI."""
    return f"data:image/{kind};base64,{base64.b64encode(stream.getvalue()).decode()}"
