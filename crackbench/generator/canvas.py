"""A photo in the making."""

import cv2
import numpy as np
from numpy.typing import ArrayLike

from crackbench.arrays import Photo
from crackbench.augment.fields import Field


class Canvas:
    """Three planes of red, green and blue from 0 to 255, lit from one side.

    Attributes:
        light: The angle in the image, in radians, at which the light stands.
    """

    def __init__(self, planes: Field, light: float) -> None:
        self.planes, self.light = planes, light
        self.shape: tuple[int, int] = planes.shape[1], planes.shape[2]

    @classmethod
    def of(cls, photo: Photo, light: float) -> "Canvas":
        """Return a copy of a photo to paint on."""
        return cls(np.ascontiguousarray(photo.transpose(2, 0, 1), np.float32), light)

    def shade(self, gain: Field) -> None:
        """Multiply the brightness."""
        self.planes *= gain

    def tint(self, amount: Field, colour: ArrayLike) -> None:
        """Multiply by a colour where the amount is 1, as a stain does: the grain shows through."""
        for plane, gain in zip(self.planes, np.broadcast_to(colour, 3).tolist(), strict=True):
            plane *= 1 + (gain - 1) * amount

    def cover(self, opacity: Field, colour: ArrayLike, gain: Field | float = 1.0) -> None:
        """Lay a colour, of a brightness that may vary, over what is there."""
        for plane, level in zip(self.planes, np.broadcast_to(colour, 3).tolist(), strict=True):
            plane += opacity * (level * gain - plane)

    def mean_colour(self) -> Field:
        """Return the mean red, green and blue."""
        return np.asarray(self.planes[:, ::4, ::4].mean(axis=(1, 2)))

    def photo(self) -> Photo:
        """Return the planes as an 8-bit photo."""
        return np.asarray(
            cv2.merge([cv2.convertScaleAbs(np.maximum(p, 0)) for p in self.planes]), np.uint8
        )
