"""A metric's values: checked as they come from its plugin, and reduced over a set."""

from collections.abc import Callable, Sequence
from reprlib import repr as brief
from typing import Any, TypeAlias

import numpy as np

from crackbench.arrays import Floats
from crackbench.errors import CrackbenchError, describe
from crackbench.metrics.metric import Metric, Value

Checked: TypeAlias = float | Floats | None
"""A finite number, a pooled metric's vector of finite counts, or ``None``."""


class MetricError(CrackbenchError):
    """A metric's own code raised, or returned something that is not a value."""


def call(function: Callable[[Any], Any], argument: Any) -> Any:
    """Call a plugin's function, whatever it may raise."""
    try:
        return function(argument)
    except (Exception, SystemExit) as error:
        raise MetricError(f"it raised {describe(error)}") from error


def check_value(value: object, *, pooled: bool = False) -> Checked:
    """Return what a metric gave as a float, or as a vector if it is pooled."""
    if value is None:
        return None
    numbers = _numbers(value)
    if numbers is not None and np.isfinite(numbers).all():
        if pooled and numbers.ndim == 1 and numbers.size:
            return numbers
        if not pooled and numbers.ndim == 0:
            return float(numbers)
    wanted = "a vector of finite counts" if pooled else "one finite number"
    raise MetricError(
        f"it returned {_named(value)}, and must return {wanted}, or None where it is undefined"
    )


def defined(values: Sequence[Value | Checked]) -> Floats:
    """Return the defined values as an array, one row an image."""
    rows = [value for value in values if value is not None]
    if len({np.shape(row) for row in rows if not isinstance(row, float)}) > 1:
        raise MetricError("its vectors of counts differ in length from image to image")
    return np.array(rows, dtype=np.float64)


def pool(metric: Metric, means: Floats) -> Floats:
    """Return the figures for mean values along the first axis, NaN where they are undefined."""
    if metric.pool is None:
        return means
    with np.errstate(all="ignore"):
        result = call(metric.pool, means)
    figures = _numbers(result)
    if figures is None or figures.shape != means.shape[:1] or np.isinf(figures).any():
        raise MetricError(
            f"its pool returned {_named(result)}, and must reduce the last axis of its argument "
            "to finite numbers, or NaN where they are undefined"
        )
    return figures


def reduce_values(metric: Metric, values: Sequence[Value | Checked]) -> float | None:
    """Return a set's figure from its per-image values, or ``None`` where it is undefined.

    Raises:
        MetricError: The metric's own reduction raised or gave nonsense.
    """
    return reduce_rows(metric, defined(values))


def reduce_rows(metric: Metric, rows: Floats) -> float | None:
    """Return a set's figure from the array of its defined values."""
    if not len(rows):
        return None
    if metric.reduce is not None:
        figure = check_value(call(metric.reduce, rows))
        return None if figure is None else float(figure)
    with np.errstate(over="ignore"):
        mean = float(pool(metric, rows.mean(axis=0, keepdims=True))[0])
    return mean if np.isfinite(mean) else None


def _numbers(value: object) -> Floats | None:
    try:
        array = np.asarray(value)
    except Exception:  # a ragged list, or a tensor that refuses to leave its device
        return None
    return array.astype(np.float64) if array.dtype.kind in "iuf" else None


def _named(value: object) -> str:
    if shape := getattr(value, "shape", ()):
        return f"an array of shape {tuple(shape)}"
    return brief(value.item() if isinstance(value, np.generic) else value)
