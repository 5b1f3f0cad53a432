"""Masks whose true size is known, and how far the measured size is from it.

A pixel is crack if its centre lies in the shape. The tests hold these errors to the tolerances,
and benchmarks/geometry_accuracy.py prints them for many more shapes.
"""

import numpy as np
from scipy import ndimage

from crackbench.geometry import CrackMask

SIDE = 200


def frame(angle=0.0, centre=(SIDE / 2, SIDE / 2)):
    """Return each pixel's position along and across a line through the centre (row, column)."""
    y, x = np.arange(SIDE)[:, None] - centre[0], np.arange(SIDE) - centre[1]
    return x * np.cos(angle) + y * np.sin(angle), y * np.cos(angle) - x * np.sin(angle)


def random_frame(rng):
    return frame(rng.uniform(0, 2 * np.pi), SIDE / 2 + rng.uniform(-0.5, 0.5, 2))


def round_bar(along, across, length, width):
    return np.hypot(np.maximum(np.abs(along) - (length - width) / 2, 0), across) <= width / 2


def square_bar(along, across, length, width):
    return (np.abs(along) <= length / 2) & (np.abs(across) <= width / 2)


def bar(rng):
    width = rng.uniform(1, 20)
    return round_bar(*random_frame(rng), 160, width), width


def square_ended_bar(rng):
    width = rng.uniform(1, 20)
    return square_bar(*random_frame(rng), 160, width), width


def arc(rng):
    along, across = random_frame(rng)
    width, radius = rng.uniform(1, 20), rng.uniform(40, 85)
    return (np.abs(np.hypot(along, across) - radius) <= width / 2) & (along > 0), width


def taper(rng):
    along, across = random_frame(rng)
    width = np.interp(along, (-80, 80), (rng.uniform(1, 3), rng.uniform(6, 16)))
    return round_bar(along, across, 160, width), width


def border_exit(rng):
    _, across = random_frame(rng)
    width = rng.uniform(1, 20)
    return np.abs(across - rng.uniform(-50, 50)) <= width / 2, width


def width_error_px(shape, count, seed=0):
    """Return the mean absolute error of the width over all points of this many shapes."""
    rng, errors = np.random.default_rng(seed), []
    for _ in range(count):
        mask, width = shape(rng)
        crack = CrackMask(mask)
        errors.append(np.abs(crack.widths - np.broadcast_to(width, mask.shape)[crack.skeleton]))
    return np.concatenate(errors).mean()


def crossing_overshoot_px(count, seed=0):
    """Return the 95th percentile, over crossings, of the largest width above the true one."""
    rng, overshoots = np.random.default_rng(seed), []
    for _ in range(count):
        width, angle, between = rng.uniform(2, 12), rng.uniform(0, np.pi), rng.uniform(45, 90)
        centre = SIDE / 2 + rng.uniform(-0.5, 0.5, 2)
        one = round_bar(*frame(angle, centre), 170, width)
        crack = CrackMask(one | round_bar(*frame(angle + np.radians(between), centre), 170, width))
        at_crossing = np.hypot(*(crack.points - centre).T) <= 3 * width
        overshoots.append(crack.widths[at_crossing].max() - width)
    return np.percentile(overshoots, 95)


def bar_length(rng, draw=round_bar):
    length = rng.uniform(140, 180)
    return draw(*random_frame(rng), length, rng.uniform(1.5, 20)), length


def square_ended_bar_length(rng):
    return bar_length(rng, square_bar)


def ring_length(rng):
    radius, width = rng.uniform(20, 85), rng.uniform(1.5, 12)
    return np.abs(np.hypot(*random_frame(rng)) - radius) <= width / 2, 2 * np.pi * radius


def length_error_percent(shape, count, seed=0):
    """Return the 95th percentile of the length's error."""
    rng = np.random.default_rng(seed)
    shapes = (shape(rng) for _ in range(count))
    return np.percentile([100 * abs(CrackMask(m).length / true - 1) for m, true in shapes], 95)


def tip_error_percent(radii, count, seed=0):
    """Return the 95th percentile of the error on round tips. A tip that is not found is 100."""
    rng, errors = np.random.default_rng(seed), []
    for _ in range(count):
        radius = rng.uniform(*radii)
        tips = CrackMask(round_bar(*random_frame(rng), 150, 2 * radius)).tips
        errors += [100 * abs(tip.radius / radius - 1) for tip in tips] + [100] * (2 - len(tips))
    return np.percentile(errors, 95)


def parabolic_tip_ratio(apex_radius, count, seed=0):
    """Return the median of the radius read on a parabolic tip over its radius at the apex."""
    rng, ratios = np.random.default_rng(seed), []
    for _ in range(count):
        along, across = random_frame(rng)
        crack = CrackMask(across**2 <= 2 * apex_radius * np.minimum(along, 12 * apex_radius))
        ratios += [tip.radius / apex_radius for tip in crack.tips]
    return np.median(ratios)


def winding_crack(seed, shape=(256, 320)):
    """Return a crack with a branch, whose course and width wander and whose ends are inside."""
    rng = np.random.default_rng(seed)
    y, x = np.indices(shape)
    mask = np.zeros(shape, bool)
    start = np.array([shape[0] / 2, 25.0])
    for heading, steps in ((0.0, shape[1] - 60), (rng.choice([-1.0, 1.0]), 70)):
        wander = ndimage.gaussian_filter1d(rng.normal(size=(2, steps)), 8)
        angle = heading + 2 * wander[0]
        path = start + np.cumsum(np.column_stack([np.sin(angle), np.cos(angle)]), axis=0)
        for (row, column), radius in zip(path, np.maximum(3 + 4 * wander[1], 1), strict=True):
            box = np.s_[int(row) - 9 : int(row) + 10, int(column) - 9 : int(column) + 10]
            mask[box] |= np.hypot(y[box] - row, x[box] - column) <= radius
        start = path[steps // 2]
    return mask


def _with_false_blobs(label):
    """Add discs of a tenth of the crack's area each, three of them, clear of the crack."""
    radius = np.sqrt(0.1 * label.sum() / np.pi)
    y, x = np.indices(label.shape)
    free = np.argwhere(ndimage.distance_transform_edt(~label) > radius + 10)
    mask = label.copy()
    for row, column in free[np.random.default_rng(0).integers(len(free), size=3)]:
        mask |= np.hypot(y - row, x - column) <= radius
    return mask


def _half_dropped(label):
    points = np.argwhere(label)
    axis = np.ptp(points, axis=0).argmax()
    return label & (np.indices(label.shape)[axis] <= np.median(points[:, axis]))


def _fragment(label):
    points = CrackMask(label).points
    row, column = points[len(points) // 2]
    y, x = np.indices(label.shape)
    return label & (np.hypot(y - row, x - column) <= 5)


DEGRADED = {
    "same": lambda label: label,
    "shifted 1 px": lambda label: np.pad(label, ((0, 0), (1, 0)), mode="edge")[:, :-1],
    "false blobs": _with_false_blobs,
    "dilated 1 px": ndimage.binary_dilation,
    "half dropped": _half_dropped,
    "10 px fragment": _fragment,
    "all crack": np.ones_like,
    "empty": np.zeros_like,
}
"""Ways to spoil a label, from harmless to useless."""
