"""For files that many jobs change, each for a moment. Not even an append is atomic on NFS."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from ...core.errors import Busy
from .files import file_lock
from .lease import pauses


@contextmanager
def in_turn(path: Path, who: str = "capt") -> Iterator[None]:
    """`file_lock`, but it waits for the other writer."""
    with ExitStack() as stack:
        for pause in pauses():
            if _claim(stack, path, who):
                break
            time.sleep(pause)
        yield


def _claim(stack: ExitStack, path: Path, who: str) -> bool:
    try:
        stack.enter_context(file_lock(path, who))
    except Busy:
        return False
    return True
