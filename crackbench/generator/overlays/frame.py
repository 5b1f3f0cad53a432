"""The axes along which something was built."""

import math
from dataclasses import dataclass

import numpy as np

from crackbench.arrays import Floats
from crackbench.augment.fields import Field, pixel_grid
from crackbench.generator.noise import Rng, Shape


@dataclass(frozen=True)
class Frame:
    """Axes through a point of a photo, turned by an angle in radians."""

    shape: Shape
    angle: float
    row: float
    column: float

    @classmethod
    def draw(cls, rng: Rng, shape: Shape) -> "Frame":
        """Return a frame at a random place, mostly level or plumb."""
        angle = rng.normal(0, 0.05 if rng.random() < 0.6 else 1) + rng.integers(2) * math.pi / 2
        return cls(shape, float(angle), *(rng.random(2) * shape).tolist())

    def grid(self) -> tuple[Field, Field]:
        """Return every pixel's x and y in this frame."""
        x, y = pixel_grid(*self.shape)
        x, y, cos, sin = x - self.column, y - self.row, math.cos(self.angle), math.sin(self.angle)
        return x * cos + y * sin, y * cos - x * sin

    def to_photo(self, points: Floats) -> Floats:
        """Return the photo's x and y of N × 2 points of this frame."""
        cos, sin = math.cos(self.angle), math.sin(self.angle)
        return np.asarray(points @ [[cos, sin], [-sin, cos]] + (self.column, self.row))
