"""Whether the layers do without their own backward passes, which a compiler cannot trace."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

_asked = False


def is_plain() -> bool:
    return _asked or torch.compiler.is_compiling()


@contextmanager
def plain_layers() -> Iterator[None]:
    """For checking the fast layers against autograd."""
    global _asked
    before, _asked = _asked, True
    try:
        yield
    finally:
        _asked = before
