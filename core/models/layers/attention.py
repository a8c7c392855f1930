"""Soft attention, in which all the captions of an image share its keys and values."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor, nn

from .additive import Keys
from .layout import Rows
from .linear import RecurrentLinear, Reused


class Nodes(NamedTuple):
    values: Tensor  # (images, nodes, width)
    mask: Tensor  # (images, nodes)


class Bank(NamedTuple):
    """Nodes with their keys, which are computed once for an image."""

    keys: Keys
    values: Reused
    mask: Tensor


class Attention(nn.Module):
    """ATT of eq. 11-12, additive as in Up-Down: the weights are softmax(w · tanh(K x + Q h))."""

    def __init__(self, query_width: int, node_width: int, width: int) -> None:
        super().__init__()
        self.key = nn.Linear(node_width, width)
        self.query = RecurrentLinear(query_width, width)
        self.score = nn.Linear(width, 1, bias=False)
        self.weigh = nn.Softmax(1)  # A module, so that `attention_weights` can listen to it.

    def bank(self, nodes: Nodes) -> Bank:
        return Bank(Keys(self.key(nodes.values), self.score.weight[0]), Reused(nodes.values.mT), nodes.mask)

    def forward(self, bank: Bank, rows: Rows, query: Tensor) -> Tensor:
        """(rows, query width) → (rows, node width)"""
        images, nodes = bank.mask.shape
        scores = bank.keys.scores(None if rows.room else rows.images, self.query(query))
        weights = self.weigh(scores.masked_fill(~bank.mask[rows.images], -torch.inf))  # (rows, nodes)
        # The weights go to their image's values, which are far larger, and not the other way round.
        if rows.room:
            return bank.values(weights.view(images, rows.per_image, nodes)).flatten(0, 1)
        by_image = weights.new_zeros(images * rows.per_image, nodes).index_copy(0, rows.slots, weights)
        attended = bank.values(by_image.view(images, rows.per_image, nodes))
        return attended.flatten(0, 1).index_select(0, rows.slots)


@contextmanager
def attention_weights(model: nn.Module) -> Iterator[dict[str, list[Tensor]]]:
    """The weights of each attention module, step by step. Outside this block the model pays nothing."""
    heard: dict[str, list[Tensor]] = {}

    def keep(name: str, _: nn.Module, __: object, weights: Tensor) -> None:
        heard.setdefault(name, []).append(weights)

    with ExitStack() as hooks:
        for name, module in model.named_modules():
            if isinstance(module, Attention):
                hooks.enter_context(module.weigh.register_forward_hook(partial(keep, name)))
        yield heard
