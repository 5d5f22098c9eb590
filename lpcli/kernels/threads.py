"""Running kernels ahead of whoever consumes their results."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

from threadpoolctl import threadpool_limits

Item = TypeVar("Item")
Result = TypeVar("Result")


def map_ahead(
    function: Callable[[Item], Result], items: Iterable[Item], workers: int
) -> Iterator[Result]:
    """Yield `function(item)` for each item in order, computed on `workers` extra threads.

    With no workers, the caller's thread computes them. Unlike `Executor.map`, it stays only a few
    items ahead, which bounds memory.
    """
    if workers == 0:
        yield from map(function, items)
        return
    with ThreadPoolExecutor(workers) as pool:
        pending: deque[Future[Result]] = deque()
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > 2 * workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


@contextmanager
def side_by_side(
    function: Callable[[Item], Result], items: Iterable[Item], threads: int
) -> Iterator[Iterator[Result]]:
    """Give the results of `map_ahead` for a function that calls BLAS, on `threads` in all.

    While the block lasts, BLAS is held to one thread, or each worker would start as many again.
    """
    if threads < 2:
        yield map(function, items)
        return
    with threadpool_limits(1, "blas"):
        yield map_ahead(function, items, threads)
