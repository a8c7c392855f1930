"""Soft attention, in which all the captions of an image share its keys and values."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from .layout import Rows
from .recurrent import RecurrentLinear


class Nodes(NamedTuple):
    values: Tensor  # (images, nodes, width)
    mask: Tensor  # (images, nodes)


class Bank(NamedTuple):
    """Nodes with their keys, which are computed once for an image."""

    nodes: Nodes
    keys: Tensor  # (images, nodes, attention width)


class Attention(nn.Module):
    """ATT of eq. 11-12, additive as in Up-Down: the weights are softmax(w · tanh(K x + Q h))."""

    def __init__(self, query_width: int, node_width: int, width: int) -> None:
        super().__init__()
        self.key = nn.Linear(node_width, width)
        self.query = RecurrentLinear(query_width, width)
        self.score = nn.Linear(width, 1, bias=False)
        self.weigh = nn.Softmax(1)  # A module, so that `explain` can listen to it.

    def bank(self, nodes: Nodes) -> Bank:
        return Bank(nodes, self.key(nodes.values))

    def forward(self, bank: Bank, rows: Rows, query: Tensor) -> Tensor:
        """(rows, query width) → (rows, node width)"""
        values, mask = bank.nodes
        hidden = bank.keys.index_select(0, rows.images).add_(self.query(query)[:, None]).tanh_()
        scores = self.score(hidden).squeeze(2).masked_fill(~mask[rows.images], -torch.inf)
        weights = self.weigh(scores)  # (rows, nodes)
        # The weights go to their image's values, which are far larger, and not the other way round.
        images, nodes = mask.shape
        by_image = weights.new_zeros(images * rows.per_image, nodes).index_copy(0, rows.slots, weights)
        attended: Tensor = by_image.view(images, rows.per_image, nodes) @ values
        return attended.flatten(0, 1).index_select(0, rows.slots)
