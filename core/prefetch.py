"""Prepares batches ahead of the network.

Threads suffice: decoding an image, reading a file and copying an array all release the interpreter's
lock. Unlike worker processes, they share open artifacts and outlive no signal.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from typing import TypeVar

A = TypeVar("A")
B = TypeVar("B")


def windowed(submit: Callable[[A], Future[B]], items: Iterable[A], most: int) -> Iterator[B]:
    """Each item's result, in order, and never more than `most` items ahead."""
    pending: deque[Future[B]] = deque()
    for item in items:
        pending.append(submit(item))
        if len(pending) > most:
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()


def prefetched(load: Callable[[A], B], items: Iterable[A], workers: int) -> Iterator[B]:
    """`map(load, items)`, in threads that hold the caller's locks."""
    with ThreadPoolExecutor(workers) as pool:
        yield from windowed(lambda item: pool.submit(copy_context().run, load, item), items, workers)


def in_between(load: Callable[[A], B], batches: Iterable[Sequence[A]], workers: int) -> Iterator[list[B]]:
    """Each batch when it is asked for, with the threads sharing its items.

    This is for a network on the CPU. Its threads wait for one another at every layer, so a core that is taken
    from one of them is taken from all.
    """
    with ThreadPoolExecutor(workers) as pool:
        for batch in batches:
            yield [each.result() for each in [pool.submit(copy_context().run, load, item) for item in batch]]


def ahead(load: Callable[[A], B], batches: Iterable[Sequence[A]], workers: int) -> Iterator[list[B]]:
    """The same, with a thread for each of the next batches."""
    return prefetched(lambda batch: list(map(load, batch)), batches, workers)


def batched(items: Sequence[A], size: int) -> list[Sequence[A]]:
    return [items[start : start + size] for start in range(0, len(items), size)]
