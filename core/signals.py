"""Lets long work stop at a point of its own choosing, when a signal comes or its time is up."""

import math
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from .errors import StoppedEarly

_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGUSR1)

STOPPED = "Stopped by a signal. Finished work is saved, and the same command goes on."
OUT_OF_TIME = "Stopped at the time limit. Finished work is saved, and the same command goes on."


@dataclass
class _Clock:
    deadline: float
    worked: bool = False
    """The limit counts only once some work is kept, so a command that is repeated always comes to its end."""


class Stop:
    """Whether long work should end."""

    def __init__(self) -> None:
        self.signalled = False

    def __call__(self) -> bool:
        """Ask before each piece of work that a stop would keep."""
        stop = self.signalled or _late()
        _note_work()
        return stop

    def check(self) -> None:
        """For work that a stop throws away: raises `StoppedEarly` if one is due."""
        if self.signalled or _late():
            raise StoppedEarly(STOPPED if self.signalled else OUT_OF_TIME)


_clock: ContextVar[_Clock | None] = ContextVar("clock", default=None)
_stop: ContextVar[Stop | None] = ContextVar("stop", default=None)


def _late() -> bool:
    return (clock := _clock.get()) is not None and clock.worked and time.monotonic() >= clock.deadline


def _note_work() -> None:
    if clock := _clock.get():
        clock.worked = True


@contextmanager
def time_limit(minutes: float | None) -> Iterator[None]:
    """After so many minutes from now, every loop that looks for a stop sees one."""
    token = _clock.set(_Clock(math.inf if minutes is None else time.monotonic() + 60 * minutes))
    try:
        yield
    finally:
        _clock.reset(token)


@contextmanager
def unless_late() -> Iterator[None]:
    """Around a whole stage, which is not begun once the time is up."""
    if _late():
        raise StoppedEarly(OUT_OF_TIME)
    yield
    _note_work()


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
def stop_requests() -> Iterator[Stop]:
    """Inside, a signal only asks for a stop, but a second Ctrl-C acts at once. Blocks may be nested."""
    if outer := _stop.get():
        yield outer
        return
    stop = Stop()

    def note(number: int) -> None:
        if stop.signalled and number == signal.SIGINT:
            raise KeyboardInterrupt
        stop.signalled = True

    token = _stop.set(stop)
    try:
        with on_signals(note):
            yield stop
    finally:
        _stop.reset(token)
    if stop.signalled:  # It came after the last look, and must not be lost on the next stage.
        raise StoppedEarly(STOPPED)
