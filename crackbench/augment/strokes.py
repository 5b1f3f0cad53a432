"""Crack-like lines of known width: branch synthesis and the generator both draw with them."""

import math
from dataclasses import dataclass

import numpy as np

from crackbench.arrays import Floats
from crackbench.augment.fields import Field
from crackbench.geometry.compiled import compiled


@dataclass(frozen=True)
class Stroke:
    """A band with round ends.

    Attributes:
        path: N × 2, x and y, about a pixel apart.
        sides: N × 2, the distances from the path to the left and the right edge, in px.
    """

    path: Floats
    sides: Floats

    def draw(self, depth: Field, reach_px: float) -> None:
        """Raise ``depth`` to each pixel centre's distance inside the band, negative outside it.

        Pixels more than ``reach_px`` outside may be left as they are.
        """
        _draw(depth, self.path, self.sides, reach_px)


def smooth_noise(rng: np.random.Generator, count: int, spacing: float) -> Floats:
    """Return ``count`` values that run straight between normal draws about ``spacing`` apart."""
    knots = np.cumsum(rng.uniform(0.4, 1.6, int(count / spacing / 0.4) + 3)) * spacing
    values = np.interp(np.arange(count) + knots[0], knots, rng.standard_normal(len(knots)))
    return np.asarray(values)


def wander(
    rng: np.random.Generator,
    start: Floats,
    heading: float,
    length_px: float,
    roughness: float,
    width_px: float,
) -> Floats:
    """Return a path of x and y, a point each pixel, that zigzags about a heading in radians.

    A crack runs round the aggregate: short straight stretches, on top of slower bends.
    ``roughness`` is the stretches' typical angle to the heading. A wider crack is mostly one seen
    from closer, so its stretches are longer.
    """
    steps = max(2, round(length_px))
    stretches = np.cumsum(rng.random(steps) < 1 / (rng.uniform(1.5, 5) + 0.8 * width_px))
    turns = rng.standard_normal(steps + 1)[stretches]
    turns = roughness * (turns + 0.6 * smooth_noise(rng, steps, 10 + 2 * width_px))
    turns += 0.3 * smooth_noise(rng, steps, 70)
    # It never doubles back, so that it cannot run into itself.
    angles = heading + 1.35 * np.tanh(turns / 1.35)
    moves = np.column_stack([np.cos(angles), np.sin(angles)])
    return np.cumsum(np.vstack([start, moves]), axis=0)


def ragged_sides(rng: np.random.Generator, widths: Floats, raggedness: float) -> Floats:
    """Return a stroke's ``sides``, straying from half the widths by about ``raggedness`` of it."""
    count, grain = len(widths), 2 + 0.15 * widths.max()
    octaves = ((0.4, 2), (0.9, grain), (0.9, 3 * grain))
    wobble = np.sum(
        [[gain * smooth_noise(rng, count, px) for gain, px in octaves] for _ in "lr"], axis=1
    )
    # Half a pixel a side keeps the pixels of a hairline connected.
    return np.asarray(np.maximum(0.5, widths[:, None] / 2 * np.exp(0.8 * raggedness * wobble.T)))


@compiled
def _draw(depth: Field, path: Floats, sides: Floats, reach_px: float) -> None:
    margin = sides.max() + reach_px + 2
    left, top = max(0, int(path[:, 0].min() - margin)), max(0, int(path[:, 1].min() - margin))
    right = min(depth.shape[1], int(path[:, 0].max() + margin))
    bottom = min(depth.shape[0], int(path[:, 1].max() + margin))
    if left >= right or top >= bottom:
        return
    # Each pixel takes the edge beside its nearest point of the path, so corners stay sharp.
    nearest = np.full((bottom - top, right - left), np.inf, np.float32)
    edge = np.zeros_like(nearest)
    for index in range(len(path) - 1):
        x0, y0 = path[index, 0], path[index, 1]
        dx, dy = path[index + 1, 0] - x0, path[index + 1, 1] - y0
        inverse = 1 / max(dx * dx + dy * dy, 1e-12)
        for y in range(max(top, int(y0 - margin)), min(bottom, int(y0 + margin))):
            for x in range(max(left, int(x0 - margin)), min(right, int(x0 + margin))):
                along = min(1.0, max(0.0, ((x - x0) * dx + (y - y0) * dy) * inverse))
                squared = (x - x0 - along * dx) ** 2 + (y - y0 - along * dy) ** 2
                if squared < nearest[y - top, x - left]:
                    side = int((y - y0) * dx - (x - x0) * dy > 0)
                    start, end = sides[index, side], sides[index + 1, side]
                    nearest[y - top, x - left] = squared
                    edge[y - top, x - left] = start + along * (end - start)
    for y in range(top, bottom):
        for x in range(left, right):
            inside = edge[y - top, x - left] - math.sqrt(nearest[y - top, x - left])
            depth[y, x] = max(depth[y, x], inside)
