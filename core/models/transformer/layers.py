"""The encoder's and the decoder's layers (section 3.1), with each layer norm before its sublayer.

The decoder's linear layers are `TokenLinear`, so that SCST reuses what they computed while sampling.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from ..layers.linear import TokenLinear
from .attention import MultiHeadAttention, Padding
from .config import TransformerConfig


def feed_forward(config: TransformerConfig, linear: type[nn.Linear]) -> nn.Sequential:
    """Eq. 2."""
    inner = config.feed_forward_width or 4 * config.width
    return nn.Sequential(linear(config.width, inner), nn.ReLU(), linear(inner, config.width))


class EncoderLayer(nn.Module):
    def __init__(self, config: TransformerConfig) -> None:
        super().__init__()
        self.self_attention_norm = nn.LayerNorm(config.width)
        self.self_attention = MultiHeadAttention(config.width, config.heads, nn.Linear, nn.Linear)
        self.feed_forward_norm = nn.LayerNorm(config.width)
        self.feed_forward = feed_forward(config, nn.Linear)
        self.dropout = nn.Dropout(config.dropout)

    def forward(self, regions: Tensor, by_image: Padding, mask: Tensor) -> Tensor:
        """(regions, width) → (regions, width)"""
        normed = self.self_attention_norm(regions)
        source = self.self_attention.keys_and_values(normed, by_image)
        regions = regions + self.dropout(self.self_attention(normed, by_image, source, mask))
        output: Tensor = regions + self.dropout(self.feed_forward(self.feed_forward_norm(regions)))
        return output


class TokenLayout(NamedTuple):
    """The decoder's tokens, grouped in two ways."""

    by_caption: Padding
    """(captions, steps), for self-attention."""
    by_image: Padding
    """(images, captions an image × steps), so that cross-attention reads one copy of each image."""
    place: Tensor | None = None
    """(1,): in a cache that has room for all the steps, that of this one."""


class DecoderLayer(nn.Module):
    def __init__(self, config: TransformerConfig) -> None:
        super().__init__()
        self.self_attention_norm = nn.LayerNorm(config.width)
        self.self_attention = MultiHeadAttention(config.width, config.heads, TokenLinear, TokenLinear)
        self.cross_attention_norm = nn.LayerNorm(config.width)
        self.cross_attention = MultiHeadAttention(config.width, config.heads, TokenLinear, nn.Linear)
        self.feed_forward_norm = nn.LayerNorm(config.width)
        self.feed_forward = feed_forward(config, TokenLinear)
        self.dropout = nn.Dropout(config.dropout)

    def forward(
        self, tokens: Tensor, layout: TokenLayout, cache: Tensor, regions: Tensor, mask: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Takes whole captions and an empty cache, or one token of each and the cache of those before it.

        `cache` and `regions` are keys and values. → the tokens (tokens, width), and the longer cache
        """
        by_caption, by_image, place = layout
        normed = self.self_attention_norm(tokens)
        new, written = self.self_attention.keys_and_values(normed, by_caption), None
        if place is None:
            cache = torch.cat([cache, new], 3)
        else:
            cache = cache.index_copy(3, place, new)
            written = (torch.arange(cache.shape[3], device=place.device) <= place)[None, None, None]
        # A single token is the last so far, and may see all that is written.
        attended = self.self_attention(normed, by_caption, cache, written, causal=by_caption.length > 1)
        tokens = tokens + self.dropout(attended)

        attended = self.cross_attention(self.cross_attention_norm(tokens), by_image, regions, mask)
        tokens = tokens + self.dropout(attended)
        return tokens + self.dropout(self.feed_forward(self.feed_forward_norm(tokens))), cache
