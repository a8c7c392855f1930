"""Loading a model with transformers, whole or without its vision tower. Remote code is never run."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any

import transformers
from torch import nn

from ..errors import CaptError, first_line, listing
from ..vision.hub import NotLoaded, quiet_transformers
from .files import Unfit, check_architecture, folder_of


@contextmanager
def _reading(name: str) -> Iterator[str]:
    check_architecture(name, folder := folder_of(name))
    try:
        with quiet_transformers():
            yield str(folder)
    except (CaptError, MemoryError):
        raise
    except Exception as error:
        raise NotLoaded(
            f"The model {name} could not be loaded from {folder} ({first_line(error)})."
        ) from error


def load_config(name: str) -> Any:
    with _reading(name) as folder:
        return transformers.AutoConfig.from_pretrained(folder, trust_remote_code=False)


def load_processor(name: str) -> Any:
    with _reading(name) as folder:
        processor = transformers.AutoProcessor.from_pretrained(folder, trust_remote_code=False)
    if not hasattr(processor, "image_processor") or not hasattr(processor, "tokenizer"):
        raise Unfit(name, "it has no processor for both pictures and text")
    return processor


def load_model(name: str) -> Any:
    """In the precision in which it is stored."""
    return _load(name, _class_of(name))


def load_language_model(name: str) -> Any:
    """With its decoder and its head alone. The other weights are not even read."""
    whole = _class_of(name)

    def __init__(self: Any, config: Any) -> None:
        whole.__init__(self, config)
        keep_only(self, [self.get_decoder(), self.get_output_embeddings()])

    # By a class's name and module, transformers knows how the names of its weights have changed.
    return _load(name, type(whole.__name__, (whole,), {"__init__": __init__, "__module__": whole.__module__}))


def keep_only(model: nn.Module, kept: Collection[nn.Module]) -> None:
    for name, child in list(model.named_children()):
        if child in kept:
            continue
        if any(part in kept for part in child.modules()):
            keep_only(child, kept)
        else:
            setattr(model, name, None)


def _class_of(name: str) -> Any:
    return transformers.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING[type(load_config(name))]


def _load(name: str, kind: Any) -> Any:
    with _reading(name) as folder:
        model, report = kind.from_pretrained(folder, dtype="auto", output_loading_info=True)
    if missing := sorted(report["missing_keys"]):  # transformers would fill them at random
        raise Unfit(name, f"its files lack the weights {listing(missing, 3)}")
    return model.eval().requires_grad_(False)
