"""A metric's values: checked as they come from its plugin, and reduced over a set."""

import math
from array import array
from collections.abc import Callable, Iterable, Iterator
from reprlib import repr as brief
from typing import Any, TypeAlias, cast

import numpy as np
from numpy.typing import NDArray

from crackbench.arrays import Floats
from crackbench.errors import CrackbenchError, describe
from crackbench.metrics import Metric, Value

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
    if isinstance(value, float) and math.isfinite(value) and not pooled:
        return float(value)  # the usual case, spared the array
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


class Column:
    """One metric's values, an image after another, packed at eight bytes a number."""

    def __init__(self, values: Iterable[Value | Checked] = ()) -> None:
        self._numbers = array("d")
        self._defined = bytearray()
        self._shape: tuple[int, ...] | None = None
        for value in values:
            self.append(value)

    def append(self, value: Value | Checked) -> None:
        """Add an image's value."""
        if value is not None:
            numbers = np.asarray(value, np.float64)
            if self._shape not in (None, numbers.shape):
                raise MetricError("its vectors of counts differ in length from image to image")
            self._shape = numbers.shape
            self._numbers.frombytes(numbers.tobytes())
        self._defined.append(value is not None)

    def copy(self) -> "Column":
        """Return the values so far, which later ones leave as they are."""
        copied = Column()
        copied._numbers, copied._defined = self._numbers[:], self._defined[:]
        copied._shape = self._shape
        return copied

    def defined(self) -> NDArray[np.bool_]:
        """Return whether each image has a value."""
        return np.array(self._defined, np.bool_)

    def rows(self) -> Floats:
        """Return a copy of the defined values, one row an image."""
        return np.array(self._numbers).reshape(-1, *self._shape or ())

    def __iter__(self) -> Iterator[Value]:
        rows = iter(self.rows())
        return (cast(Value, next(rows).tolist()) if known else None for known in self._defined)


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


def reduce_values(metric: Metric, values: Iterable[Value | Checked]) -> float | None:
    """Return a set's figure from its per-image values, or ``None`` where it is undefined.

    Raises:
        MetricError: The metric's own reduction raised or gave nonsense.
    """
    return reduce_rows(metric, Column(values).rows())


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
        numbers = np.asarray(value)
    except Exception:  # a ragged list, or a tensor that refuses to leave its device
        return None
    return numbers.astype(np.float64) if numbers.dtype.kind in "iuf" else None


def _named(value: object) -> str:
    if shape := getattr(value, "shape", ()):
        return f"an array of shape {tuple(shape)}"
    return brief(value.item() if isinstance(value, np.generic) else value)
