"""Per-image work on all cores. Decoding and the compiled loops release the interpreter lock."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

from crackbench.progress import track

T = TypeVar("T")
R = TypeVar("R")

MOST_THREADS = 8  # each holds an image, and beyond this the interpreter lock is the limit

_granted: list[int] = []


@contextmanager
def within_cores(count: int) -> Iterator[None]:
    """Keep to the share of a machine that a cluster has given this process."""
    _granted.append(count)
    try:
        yield
    finally:
        _granted.pop()


def granted_cores() -> int | None:
    """Return that share, if there is one."""
    return _granted[-1] if _granted else None


def cores() -> int:
    """Return the number of cores that this process may use."""
    if granted := granted_cores():
        return granted
    from loky import cpu_count  # it heeds the affinity and a container's quota

    return int(cpu_count())


def map_in_order(
    work: Callable[[T], R], items: Sequence[T], description: str | None = None
) -> Iterator[R]:
    """Yield ``work(item)`` for each item, holding only a few results at a time."""
    threads = min(cores(), MOST_THREADS, len(items))
    results = _run_ahead(work, items, threads) if threads > 1 else map(work, items)
    yield from track(results, len(items), description)


def _run_ahead(work: Callable[[T], R], items: Sequence[T], threads: int) -> Iterator[R]:
    pending: deque[Future[R]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > 2 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
