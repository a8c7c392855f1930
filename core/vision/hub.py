"""Loading pretrained networks without asking the Hugging Face hub about files that are already here.

Left to itself, the hub's client checks each file online first. With no network that is minutes of retries,
and with one it lets new weights replace those that half a dataset was extracted with.
"""

import hashlib
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import wraps
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

from ..download import Download
from ..errors import InputError, first_line, listing
from ..progress import Progress

P = ParamSpec("P")
T = TypeVar("T")

_SAMPLED = 1024
_PREPROCESSING = (
    "size",
    "crop_size",
    "do_center_crop",
    "resample",
    "image_mean",
    "image_std",
    "max_num_patches",
)


class NotLoaded(InputError):
    """A download may mend this, as it cannot a network that is here and does not suit."""


@contextmanager
def loading(name: object, setting: str) -> Iterator[None]:
    """Hubs and loaders fail in a dozen ways, which all come to the same thing for the user."""
    try:
        yield
    except Exception as error:
        if (folder := Path(str(name))).is_absolute() and not folder.exists():
            raise NotLoaded(f"The model {name} does not exist. Check `{setting}`.") from error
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


def load_whole(name: str, **options: Any) -> Any:
    """transformers makes up the weights that a checkpoint lacks. Only the unused pooler's may be."""
    from transformers import AutoModel

    network, found = AutoModel.from_pretrained(name, dtype="float32", output_loading_info=True, **options)
    if lacking := sorted(key for key in found["missing_keys"] if not key.startswith("pooler.")):
        raise ValueError(f"it lacks the weights {listing(lacking, 2)}")
    return network


def network_digest(network: Any, tokenizer: Any, image_processor: Any = None) -> str:
    """Of a loaded model, wherever it came from. It takes a sample of every weight, and so no time."""
    digest = hashlib.sha256(ascii(sorted(tokenizer.get_vocab().items())).encode())
    steps = json.loads(image_processor.to_json_string()) if image_processor else {}
    digest.update(json.dumps([steps.get(key) for key in _PREPROCESSING], sort_keys=True).encode())
    for name, weight in network.named_parameters():
        if not name.startswith("pooler."):
            flat = weight.detach().flatten()
            digest.update(flat[:: len(flat) // _SAMPLED + 1].cpu().numpy().tobytes())
    return digest.hexdigest()[:16]


def from_hub(name: str, load: Callable[[], object]) -> Download:
    """A model of the Hugging Face hub, or its folder. `load` raises `NotLoaded` when a file is lacking.

    It is fetched and checked by loading it as its user does, so that no file of it is overlooked.
    """

    def folder() -> Path:
        from huggingface_hub.constants import HF_HUB_CACHE

        return Path(name if Path(name).is_dir() else HF_HUB_CACHE).absolute()

    def find() -> Path:
        try:
            with offline():
                load()
        except NotLoaded as error:
            raise (error if Path(name).is_dir() else absent(name, folder())) from None
        return folder()

    def get(progress: Progress) -> Path:
        progress.note(f"Fetching {name}.")
        load()
        return folder()

    return Download(name, find, get)


def absent(name: str, folder: Path) -> InputError:
    return InputError(f"{folder} has no whole copy of {name}. Run `capt fetch` with the same settings.")
