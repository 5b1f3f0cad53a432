"""A faster allocator for training on a CPU. It cannot be undone, so only the command sets it."""

import ctypes
import platform


def keep_freed_memory() -> None:
    """Stop glibc from returning large blocks to the kernel, only to fault them in again."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, most_mmaps = -1, -4  # from malloc.h
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(most_mmaps, 0)
        mallopt(trim_threshold, 2**31 - 1)
