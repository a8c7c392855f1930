"""Loading pretrained networks without asking the Hugging Face hub about files that are already here.

Left to itself, the hub's client checks each file online first. With no network that is minutes of retries,
and with one it lets new weights replace those that half a dataset was extracted with.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import wraps
from typing import ParamSpec, TypeVar

from ..errors import InputError

P = ParamSpec("P")
T = TypeVar("T")


@contextmanager
def offline() -> Iterator[None]:
    """What HF_HUB_OFFLINE=1 does, for one block. timm and transformers both obey it."""
    from huggingface_hub import constants

    before, constants.HF_HUB_OFFLINE = constants.HF_HUB_OFFLINE, True
    try:
        yield
    finally:
        constants.HF_HUB_OFFLINE = before


def cache_first(load: Callable[P, T]) -> Callable[P, T]:
    """Lets a loader go online only after it has failed with what is on this machine."""

    @wraps(load)
    def loader(*arguments: P.args, **options: P.kwargs) -> T:
        with suppress(InputError), offline():
            return load(*arguments, **options)
        return load(*arguments, **options)

    return loader
