"""A language model's keys and values during search, with one sequence for all the captions of an image."""

from typing import Any, NamedTuple

from torch import Tensor
from transformers import DynamicCache


class SharedCache(NamedTuple):
    keys_and_values: DynamicCache
    """With a sequence for each image that still has a caption going."""
    images: Tensor  # (sequences,)
    visible: Tensor  # (rows, sequence length): the prompt, and the row's own tokens
    steps: int


class RoomyCache(NamedTuple):
    """For static shapes. It holds the prompt, and has a place for every row's token at every step."""

    keys_and_values: tuple[tuple[Tensor, Tensor], ...]  # for each layer, (images, heads, places, head width)
    after_prompt: Tensor  # (images, width): the last layer's output, from which the first word comes
    visible: Tensor  # (rows, places)
    step: Tensor  # (1,)


class Placing(DynamicCache):
    """What transformers' layers are given for one step. It changes no tensor that it was given."""

    def __init__(self, held: tuple[tuple[Tensor, Tensor], ...], places: Tensor) -> None:
        super().__init__()
        self.held, self._places = list(held), places

    def update(self, keys: Tensor, values: Tensor, layer: int, *_: Any, **__: Any) -> tuple[Tensor, Tensor]:  # type: ignore[override]
        old_keys, old_values = self.held[layer]
        self.held[layer] = (
            old_keys.index_copy(2, self._places, keys.to(old_keys.dtype)),
            old_values.index_copy(2, self._places, values.to(old_values.dtype)),
        )
        return self.held[layer]
