"""Loading pretrained networks without asking the Hugging Face hub about files that are already here.

Left to itself, the hub's client checks each file online first. With no network that is minutes of retries,
and with one it lets new weights replace those that half a dataset was extracted with.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from ..errors import InputError, first_line

P = ParamSpec("P")
T = TypeVar("T")


class NotLoaded(InputError):
    """A download may mend this, as it cannot a network that is here and does not suit."""


@contextmanager
def loading(name: object, setting: str) -> Iterator[None]:
    """Hubs and loaders fail in a dozen ways, which all come to the same thing for the user."""
    try:
        yield
    except Exception as error:
        raise NotLoaded(
            f"The model {name} could not be loaded ({first_line(error)}). Check `{setting}`; "
            "a model that is not on this machine yet needs the network once: run `capt fetch`."
        ) from error


@contextmanager
def quiet_transformers() -> Iterator[None]:
    from transformers.utils import logging

    own: Any = logging
    verbosity, bars = own.get_verbosity(), own.is_progress_bar_enabled()
    own.set_verbosity_error()
    own.disable_progress_bar()
    try:
        yield
    finally:
        own.set_verbosity(verbosity)
        if bars:
            own.enable_progress_bar()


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
        with suppress(NotLoaded), offline():
            return load(*arguments, **options)
        return load(*arguments, **options)

    return loader
