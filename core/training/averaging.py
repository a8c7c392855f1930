"""A moving average of the weights, which is rid of the noise that the last few steps leave in them."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import nn

from ..models.weights import trainable_parameters
from .state import Weights


class MovingAverage:
    """The plain mean of the first `span` steps. Each later one takes a share of 1 / `span`."""

    def __init__(self, model: nn.Module, span: float) -> None:
        self._span = span
        # Over one step or less, the average is the weights themselves, and nothing need be kept.
        self._live = trainable_parameters(model) if span > 1 else {}
        self._means = {name: parameter.detach().clone() for name, parameter in self._live.items()}

    @torch.no_grad()
    def update(self, steps_taken: int) -> None:
        if self._means:
            share = 1 / min(steps_taken, self._span)
            torch._foreach_lerp_(list(self._means.values()), list(self._live.values()), share)

    @contextmanager
    def in_the_model(self) -> Iterator[None]:
        self._swap()
        try:
            yield
        finally:
            self._swap()

    @torch.no_grad()
    def _swap(self) -> None:
        for name, mean in self._means.items():
            live = self._live[name].clone()
            self._live[name].copy_(mean)
            mean.copy_(live)

    def weights(self) -> Weights:
        return {name: mean.cpu().numpy() for name, mean in self._means.items()}

    def load(self, weights: Weights) -> None:
        for name, mean in self._means.items():
            mean.copy_(torch.from_numpy(weights[name]))
