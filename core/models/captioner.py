"""The small interface of every captioning model, so that search and training are written once."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

import torch
from torch import Tensor, nn

from .configs import ChartConfig, PhotoConfig
from .layers.layout import PackedCaptions, Rows

State = tuple[Tensor, ...]
"""Each tensor has a row for each caption being written."""


class Predictions(NamedTuple):
    """Logits, with a row for each token."""

    words: Tensor
    tags: Tensor | None


class Images(Protocol):
    """A batch of whatever the model reads."""

    @property
    def size(self) -> int: ...

    @property
    def device(self) -> torch.device: ...


class Decoder(Protocol):
    """All that search needs."""

    def encode(self, images: Any) -> Any:
        """The memory: all that depends on the images alone."""

    def start(self, memory: Any, rows: Rows) -> State: ...

    def step(self, memory: Any, rows: Rows, state: State, words: Tensor) -> tuple[Tensor, State]:
        """From each caption's last word, the logits of its next one."""


class Captioner(nn.Module, ABC):
    """A `Decoder` that can be trained."""

    shape: PhotoConfig | ChartConfig

    @property
    @abstractmethod
    def word_layer(self) -> nn.Linear:
        """The last layer, with a row for each word."""

    @torch.no_grad()
    def start_at_frequencies(self, tokens: Tensor) -> None:
        """Or else the LSTM's first lesson is to saturate into a constant that stands in for this bias."""
        counts = tokens.bincount(minlength=self.shape.words) + 1
        self.word_layer.bias.copy_((counts / counts.sum()).log())

    @abstractmethod
    def encode(self, images: Any) -> Any: ...

    @abstractmethod
    def start(self, memory: Any, rows: Rows) -> State: ...

    @abstractmethod
    def step(self, memory: Any, rows: Rows, state: State, words: Tensor) -> tuple[Tensor, State]: ...

    @abstractmethod
    def logits(self, memory: Any, captions: PackedCaptions) -> Predictions:
        """Scores whole captions under teacher forcing."""

    def forward(self, images: Any, captions: PackedCaptions) -> Predictions:
        return self.logits(self.encode(images), captions)


class Ensemble:
    """A `Decoder` whose probabilities are the mean of its members'. They share one vocabulary."""

    def __init__(self, members: Sequence[Decoder]) -> None:
        self._members = members
        self._state_sizes: list[int] = []

    def encode(self, images: Any) -> list[Any]:
        return [member.encode(images) for member in self._members]

    def start(self, memory: list[Any], rows: Rows) -> State:
        states = [member.start(own, rows) for member, own in zip(self._members, memory, strict=True)]
        self._state_sizes = [len(state) for state in states]
        return sum(states, ())

    def step(self, memory: list[Any], rows: Rows, state: State, words: Tensor) -> tuple[Tensor, State]:
        votes: list[Tensor] = []
        following: State = ()
        for member, own, size in zip(self._members, memory, self._state_sizes, strict=True):
            logits, own_state = member.step(own, rows, state[len(following) :][:size], words)
            votes.append(logits.float().log_softmax(1))
            following += own_state
        return torch.stack(votes).logsumexp(0) - math.log(len(votes)), following
