"""Values that are computed on first use, kept, and shared without being changed."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

from numpy.typing import NDArray

T = TypeVar("T")
A = TypeVar("A", bound=NDArray[Any])


class lazy(Generic[T]):
    """``functools.cached_property`` without the class-wide lock that it holds on Python 3.11.

    Under that lock, threads that measure different masks would take turns.
    """

    def __init__(self, compute: Callable[[Any], T]) -> None:
        self._compute = compute
        self.__doc__ = compute.__doc__

    def __get__(self, instance: object, owner: type | None = None) -> T:
        if instance is None:
            return self  # type: ignore[return-value]
        value = vars(instance)[self._compute.__name__] = self._compute(instance)
        return value


def read_only(array: A) -> A:
    """Return the array, locked so that one metric cannot change what the next one reads."""
    array.setflags(write=False)
    return array
