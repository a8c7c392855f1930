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


def prefetched(load: Callable[[A], B], items: Iterable[A], workers: int) -> Iterator[B]:
    """`map(load, items)`, in order, and never more than `workers` items ahead."""
    with ThreadPoolExecutor(workers) as pool:
        ahead: deque[Future[B]] = deque()
        for item in items:
            ahead.append(pool.submit(copy_context().run, load, item))  # with the caller's locks
            if len(ahead) > workers:
                yield ahead.popleft().result()
        while ahead:
            yield ahead.popleft().result()


def batched(items: Sequence[A], size: int) -> list[Sequence[A]]:
    return [items[start : start + size] for start in range(0, len(items), size)]
