"""Something that is fetched once, ahead of work that may have no network."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from .errors import InputError
from .progress import QUIET, Progress


@dataclass(frozen=True)
class Download:
    name: str
    find: Callable[[], Path]
    """Its folder, or an InputError if it cannot be used as it is. This never goes online."""
    get: Callable[[Progress], Path]

    def fetch(self, progress: Progress = QUIET) -> Path:
        """What is here already is left alone, so this too works offline."""
        with suppress(InputError):
            return self.find()
        return self.get(progress)
