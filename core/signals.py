"""Lets long work stop at a point of its own choosing."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from .errors import StoppedEarly

_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGUSR1)

STOPPED = "Stopped by a signal. Finished work is saved, and the same command goes on."


@contextmanager
def on_signals(act: Callable[[int], None]) -> Iterator[None]:
    in_main_thread = threading.current_thread() is threading.main_thread()
    before = {each: signal.signal(each, lambda number, _: act(number)) for each in _SIGNALS if in_main_thread}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


@contextmanager
def stop_requests() -> Iterator[Callable[[], bool]]:
    """Yields a function that tells whether a signal has asked for a stop. A second Ctrl-C acts at once."""
    asked = threading.Event()

    def note(number: int) -> None:
        if asked.is_set() and number == signal.SIGINT:
            raise KeyboardInterrupt
        asked.set()

    with on_signals(note):
        yield asked.is_set
    if asked.is_set():  # It came after the last look, and must not be lost on the next stage.
        raise StoppedEarly(STOPPED)
