"""Spreads work that holds the interpreter's lock over the cores that this process may use."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from typing import TypeVar

from .errors import CaptError
from .prefetch import windowed

A = TypeVar("A")
B = TypeVar("B")


@contextmanager
def in_processes(work: Callable[[A], B], items: Iterable[A], processes: int) -> Iterator[Iterator[B]]:
    """Yields `map(work, items)`, in order, and never more than a few items ahead."""
    if processes == 1:
        yield map(work, items)
        return

    pool = ProcessPoolExecutor(processes, initializer=_follow_parent)
    try:
        pool.submit(int).result()  # Forks now, before the caller starts a progress bar's thread.
        yield windowed(lambda item: pool.submit(work, item), items, 4 * processes)
    except BrokenProcessPool:
        raise CaptError("A worker process was killed. The same command goes on from there.") from None
    finally:
        pool.shutdown(cancel_futures=True)


def _follow_parent() -> None:
    """The parent decides what a signal means, and no worker outlives it to hold on to its locks."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGUSR1, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)

    def wait() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os.kill(os.getpid(), signal.SIGTERM)

    threading.Thread(target=wait, daemon=True).start()
