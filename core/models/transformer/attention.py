"""Multi-head attention (section 3.2) between flat lists of tokens.

Every other layer works on real tokens only, as (tokens, width). They are padded here, and only here.
"""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import scaled_dot_product_attention


class Padding(NamedTuple):
    """Where each token lies in a padded (batch, length) grid."""

    slots: Tensor | None  # (tokens,), or None if they fill it in order
    batch: int
    length: int

    def pad(self, tokens: Tensor) -> Tensor:
        """(tokens, ...) → (batch, length, ...), with zeros for padding."""
        if self.slots is None:
            return tokens.view(self.batch, self.length, *tokens.shape[1:])
        grid = tokens.new_zeros(self.batch * self.length, *tokens.shape[1:])
        return grid.index_copy(0, self.slots, tokens).view(self.batch, self.length, *tokens.shape[1:])

    def unpad(self, grid: Tensor) -> Tensor:
        """(batch, length, ...) → (tokens, ...)"""
        return grid.flatten(0, 1) if self.slots is None else grid.flatten(0, 1).index_select(0, self.slots)


class MultiHeadAttention(nn.Module):
    """Eq. 1 for each head. Keys and values are projected by a call of their own, so that they can be kept."""

    def __init__(self, width: int, heads: int, query: type[nn.Linear], source: type[nn.Linear]) -> None:
        """`query` and `source` are the kinds of linear layer for what attends, and what is attended to."""
        super().__init__()
        self.heads = heads
        self.query = query(width, width)
        self.key_value = source(width, 2 * width)
        self.output = query(width, width)

    def keys_and_values(self, source: Tensor, padding: Padding) -> Tensor:
        """(tokens, width) → (batch, 2, heads, length, head width)"""
        projected = self.key_value(source).unflatten(1, (2, self.heads, -1))
        return padding.pad(projected).permute(0, 2, 3, 1, 4).contiguous()

    def _queries(self, tokens: Tensor, padding: Padding) -> Tensor:
        """(tokens, width) → (batch, heads, length, head width)"""
        return padding.pad(self.query(tokens).unflatten(1, (self.heads, -1))).transpose(1, 2)

    def forward(
        self,
        tokens: Tensor,
        padding: Padding,
        keys_and_values: Tensor,
        mask: Tensor | None = None,
        causal: bool = False,
    ) -> Tensor:
        """(tokens, width) → (tokens, width). `mask` (batch, 1, 1, keys) is true for the real keys."""
        queries, (keys, values) = self._queries(tokens, padding), keys_and_values.unbind(1)
        attended = scaled_dot_product_attention(queries, keys, values, mask, is_causal=causal)
        output: Tensor = self.output(padding.unpad(attended.transpose(1, 2)).flatten(1))
        return output

    def weights(self, tokens: Tensor, padding: Padding, keys_and_values: Tensor, mask: Tensor) -> Tensor:
        """(tokens, keys): the mean over heads of eq. 1's softmax, which the fused kernel never gives."""
        queries, keys = self._queries(tokens, padding), keys_and_values[:, 0]
        scores = (queries @ keys.mT).float() / math.sqrt(keys.shape[-1])  # (batch, heads, length, keys)
        return padding.unpad(scores.masked_fill(~mask, -torch.inf).softmax(-1).mean(1))
