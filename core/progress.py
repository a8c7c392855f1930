"""How long work says what it is doing, without printing. Python callers get silence and `warnings`."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager

Advance = Callable[[int], None]


class Progress:
    """Subclass it to show notes and progress."""

    def note(self, message: str) -> None:
        """Something worth a line in a log."""

    def warn(self, message: str) -> None:
        """Something that the user should look into."""
        warnings.warn(message, stacklevel=2)

    @contextmanager
    def task(self, title: str, total: int, unit: str, done: int = 0) -> Iterator[Advance]:
        """Work of a known size. Yields a function to call with each amount finished."""
        yield lambda amount: None


class _Silent(Progress):
    def warn(self, message: str) -> None:
        pass


QUIET = Progress()
SILENT: Progress = _Silent()
"""For work whose warnings are given elsewhere, as when a stage is rehearsed before it runs."""
