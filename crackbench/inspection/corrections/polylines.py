"""Lines of N points. The first two columns are x and y, and any others are carried along."""

import numpy as np

from crackbench.arrays import Floats
from crackbench.io.windows import Box, Size


def resampled(line: Floats) -> Floats:
    """Return a line with its points about one px apart."""
    along = np.append(0, np.hypot(*np.diff(line[:, :2], axis=0).T).cumsum())
    even = np.linspace(0, along[-1], max(2, round(along[-1]) + 1))
    return np.column_stack([np.interp(even, along, column) for column in line.T])


def smoothed(line: Floats, sigma_px: float) -> Floats:
    """Return a line without its finer wiggles. Its ends stay where they are."""
    from scipy.ndimage import gaussian_filter1d

    pad = round(4 * sigma_px) + 1
    longer = np.pad(line, ((pad, pad), (0, 0)), "reflect", reflect_type="odd")
    return np.asarray(gaussian_filter1d(longer, sigma_px, axis=0)[pad:-pad])


def tangents(line: Floats, span: int = 3) -> Floats:
    """Return the unit vector along a line at each point, over so many points to each side."""
    index = np.arange(len(line))
    steps = line[(index + span).clip(max=index[-1]), :2] - line[(index - span).clip(0), :2]
    return np.asarray(steps / np.hypot(*steps.T).clip(1e-9)[:, None])


def simplified(line: Floats, tolerance_px: float) -> Floats:
    """Return the fewest of a line's points that keep its course."""
    import cv2

    kept = cv2.approxPolyDP((line - line[0]).astype(np.float32), tolerance_px, False)[:, 0]
    return np.asarray(kept + line[0]) if len(kept) > 1 else line[[0, -1]]


def box_round(line: Floats, margin_px: float, size: Size) -> Box:
    """Return the part of a photo that holds a line and a margin. It is never empty."""
    left, top = np.clip(line[:, :2].min(0) - margin_px, 0, np.subtract(size[::-1], 1)).astype(int)
    right, bottom = np.clip(line[:, :2].max(0) + margin_px + 2, 1, size[::-1]).astype(int)
    return slice(int(top), int(bottom)), slice(int(left), int(right))
