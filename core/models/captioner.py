"""The small interface of every captioning model, so that search and training are written once."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, ClassVar, NamedTuple, Protocol, Self, cast

import torch
from torch import Tensor, nn

from ..hardware import Hardware
from .layers.attention import attention_weights
from .layers.layout import PackedCaptions, Rows

State = tuple[Tensor, ...]
"""The simplest cache: each tensor has a row for each caption being written."""


class Predictions(NamedTuple):
    """Logits, with a row for each token, in the order of `PackedCaptions.targets`."""

    words: Tensor
    tags: Tensor | None = None


class Images(Protocol):
    """A batch of whatever the model reads, as a named tuple, so that its tensors can be moved."""

    @property
    def size(self) -> int: ...

    @property
    def device(self) -> torch.device: ...


class Decoder(ABC):
    """All that search needs. Search never looks inside the memory or the cache."""

    static_shapes = False
    """Whether it can run on padded batches, as it then does on an accelerator. Its batch needs `padded()`, it
    must heed the masks, and it must never ask the device for a value. On a GPU, `collate` may be given
    features that are there already, as tensors, and no map."""

    @abstractmethod
    def encode(self, images: Any) -> Any:
        """The memory: all that depends on the images alone."""

    @abstractmethod
    def start(self, memory: Any, rows: Rows) -> Any:
        """The cache before the first token: all that differs from one caption to another."""

    @abstractmethod
    def step(self, memory: Any, rows: Rows, cache: Any, tokens: Tensor) -> tuple[Tensor, Any]:
        """From each caption's last token, the logits of its next one, and the new cache."""

    def reorder(self, cache: Any, parents: Tensor) -> Any:
        """The cache of these rows, which may repeat some and leave others out. This is for a `State`."""
        return tuple(tensor[parents] for tensor in cache)


class Captioner(nn.Module, Decoder):
    """A `Decoder` that can be trained. Only the abstract methods have to be written."""

    replayable: ClassVar[bool] = False
    """Whether `step` and `logits` both give every `TokenLinear` one row for each token, in the same order.
    Self-critical training then reuses the products that it made while sampling."""

    cost_follows_weights: ClassVar[bool] = False
    """Whether few weights mean little work, as they do not in a convolution, or on pairs of cells."""

    @abstractmethod
    def logits(self, memory: Any, captions: PackedCaptions) -> Predictions:
        """Scores whole captions under teacher forcing."""

    def forward(self, images: Any, captions: PackedCaptions) -> Predictions:
        return self.logits(self.encode(images), captions)

    def trainable_state(self) -> dict[str, Tensor]:
        """The part of `state_dict` that is optimised, averaged and saved. Building must restore the rest."""
        return self.state_dict()

    def to_hardware(self, hardware: Hardware) -> Self:
        return self.to(hardware.device)

    def images_at_once(self, tokens: int) -> int | None:
        """How many a pass of training should take, if memory limits that. Each has so many caption tokens."""
        return None

    def with_attention(self, images: Any, captions: PackedCaptions) -> tuple[Predictions, dict[str, Tensor]]:
        """`forward`, and attention maps (tokens, nodes) by name. By default, those of `Attention` layers.

        The report draws the one named "object_attention" on the image's regions.
        """
        with attention_weights(self) as heard:
            return self(images, captions), {name: torch.cat(steps) for name, steps in heard.items()}

    @property
    def word_layer(self) -> nn.Linear | None:
        """The last layer, if its bias is to start at the tokens' frequencies."""
        return None

    @torch.no_grad()
    def start_from_data(self, tokens: Tensor, some_images: Callable[[], Any]) -> None:
        """Sets the first weights that depend on the training set, whose captions are all in `tokens`."""
        # Or else an LSTM's first lesson is to saturate into a constant that stands in for this bias.
        if (layer := self.word_layer) is not None and layer.bias is not None:
            counts = tokens.bincount(minlength=layer.out_features) + 1
            layer.bias.copy_((counts / counts.sum()).log())

    def vocabulary_layers(self) -> dict[str, nn.Module]:
        """For fine-tuning: the layers with a row for each "name" or "predicate" of the graphs.

        Those with a row for each token need no mention, since new tokens always come last.
        """
        return {}


class EnsembleBatch(NamedTuple):
    """The same images, as each member reads them."""

    members: tuple[Images, ...]

    @property
    def size(self) -> int:
        return self.members[0].size

    @property
    def device(self) -> torch.device:
        return self.members[0].device

    def padded(self) -> "EnsembleBatch":
        return EnsembleBatch(tuple(cast(Any, member).padded() for member in self.members))


class Ensemble(Decoder):
    """Its probabilities are the mean of its members'. They share one tokenizer, and may differ in family."""

    def __init__(self, members: Sequence[Decoder]) -> None:
        self._members, self.static_shapes = members, all(member.static_shapes for member in members)

    def encode(self, images: EnsembleBatch) -> list[Any]:
        return [member.encode(own) for member, own in zip(self._members, images.members, strict=True)]

    def start(self, memory: list[Any], rows: Rows) -> tuple[Any, ...]:
        return tuple(member.start(own, rows) for member, own in zip(self._members, memory, strict=True))

    def step(self, memory: list[Any], rows: Rows, cache: Any, tokens: Tensor) -> tuple[Tensor, Any]:
        members = zip(self._members, memory, cache, strict=True)
        steps = [member.step(own, rows, own_cache, tokens) for member, own, own_cache in members]
        votes = torch.stack([logits.float().log_softmax(1) for logits, _ in steps])
        return votes.logsumexp(0) - math.log(len(votes)), tuple(own_cache for _, own_cache in steps)

    def reorder(self, cache: Any, parents: Tensor) -> tuple[Any, ...]:
        return tuple(member.reorder(own, parents) for member, own in zip(self._members, cache, strict=True))
