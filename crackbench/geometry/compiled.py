"""How the hot loops are compiled. Importing this loads numba, so only measuring does.

numba renews a cached kernel only when the kernel's own file changes. Keep a kernel's subroutines
and constants in its file, and clear ``__pycache__`` after changing this one.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

from crackbench.arrays import Mask

F = TypeVar("F", bound=Callable[..., Any])

_OPTIONS: dict[str, Any] = dict(nogil=True, error_model="numpy", no_cfunc_wrapper=True)


def compiled(function: F) -> F:
    """Compile a kernel, a loop that Python calls. It is cached where there is a place to write."""
    try:
        return cast(F, numba.njit(cache=True, **_OPTIONS)(function))
    except RuntimeError:  # neither the package's folder nor the home can be written
        return cast(F, numba.njit(**_OPTIONS)(function))


def subroutine(function: F) -> F:
    """Compile a function that only kernels call. It cannot allocate arrays.

    Counting references to its arguments would cost more than most subroutines' own work.
    """
    options: dict[str, Any] = dict(_OPTIONS, no_cpython_wrapper=True, _nrt=False, forceinline=True)
    return cast(F, numba.njit(**options)(function))


@subroutine
def is_crack(mask: Mask, row: int, column: int) -> bool:
    """Read a pixel. Outside the image is background."""
    return 0 <= row < mask.shape[0] and 0 <= column < mask.shape[1] and mask[row, column]
