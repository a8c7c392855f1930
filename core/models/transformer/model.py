"""An encoder over an image's regions, and a causal decoder over its caption (figure 1)."""

import math
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any, NamedTuple, cast

import torch
from torch import Tensor, nn

from ...vision.regions import Regions
from ..captioner import Captioner, Predictions, State
from ..layers.layout import PackedCaptions, Ragged, Rows, joined
from ..layers.linear import TokenLinear
from ..photographs.graph_encoder import standardised
from .attention import MultiHeadAttention, Padding
from .config import TransformerConfig
from .layers import DecoderLayer, EncoderLayer, TokenLayout


class RegionBatch(NamedTuple):
    features: Tensor  # (regions, feature width), image after image
    boxes: Tensor  # (regions, 4)
    regions: Ragged

    @classmethod
    def of(cls, images: Sequence[Regions]) -> "RegionBatch":
        return cls(
            joined(image.features for image in images),
            joined(image.boxes for image in images),
            Ragged.of([len(image.features) for image in images]),
        )

    def padded(self) -> "RegionBatch":
        regions, places = self.regions.filled()
        return RegionBatch(regions.spread(self.features, places), regions.spread(self.boxes, places), regions)

    @property
    def size(self) -> int:
        return len(self.regions.mask)

    @property
    def device(self) -> torch.device:
        return self.features.device


class TransformerMemory(NamedTuple):
    keys_and_values: list[Tensor]  # for each decoder layer, (images, 2, heads, regions, head width)
    mask: Tensor  # (images, 1, 1, regions)


def geometry(boxes: Tensor) -> Tensor:
    """(regions, 4) → (regions, 5): a box's sides and its area, each from -1 to 1."""
    area = (boxes[:, 2:] - boxes[:, :2]).prod(1, keepdim=True)
    return 2 * torch.cat([boxes, area], 1).float() - 1


def positional_encoding(positions: Tensor, width: int) -> Tensor:
    """(tokens,) → (tokens, width): section 3.5. With no table, fine-tuning can learn longer captions."""
    frequencies = 10000 ** -(torch.arange(0, width, 2, device=positions.device) / width)
    angles = positions[:, None] * frequencies
    return torch.stack([angles.sin(), angles.cos()], 2).flatten(1)[:, :width]


class TransformerCaptioner(Captioner):
    """Its cache is each row's position, and then each layer's keys and values of the words so far.

    Those are (rows, 2, heads, steps, head width). With static shapes they have all the steps from the start.
    """

    replayable = static_shapes = cost_follows_weights = True

    def __init__(self, config: TransformerConfig) -> None:
        super().__init__()
        self.config = config
        self.dropout = nn.Dropout(config.dropout)
        self.feature_embedding = nn.Linear(config.feature_width, config.width)
        self.box_embedding = nn.Linear(5, config.width, bias=False)
        self.encoder = nn.ModuleList(EncoderLayer(config) for _ in range(config.encoder_layers))
        self.encoder_norm = nn.LayerNorm(config.width)
        self.word_embedding = nn.Embedding(config.words, config.width)
        nn.init.normal_(self.word_embedding.weight, std=config.width**-0.5)  # 1, once scaled (section 3.4)
        self.decoder = nn.ModuleList(DecoderLayer(config) for _ in range(config.layers))
        self.decoder_norm = nn.LayerNorm(config.width)
        self.head = TokenLinear(config.width, config.words)

    @property
    def word_layer(self) -> nn.Linear:
        return self.head

    @property
    def _cross_attentions(self) -> list[MultiHeadAttention]:
        return [cast(DecoderLayer, layer).cross_attention for layer in self.decoder]

    def encode(self, images: RegionBatch) -> TransformerMemory:
        slots, mask = images.regions
        by_image = Padding(slots if len(slots) < mask.numel() else None, *mask.shape)
        mask = mask[:, None, None]
        regions = self.feature_embedding(standardised(images.features))  # (regions, width)
        regions = self.dropout(regions + self.box_embedding(geometry(images.boxes)))
        for layer in self.encoder:
            regions = layer(regions, by_image, mask)
        regions = self.encoder_norm(regions)
        projected = [attention.keys_and_values(regions, by_image) for attention in self._cross_attentions]
        return TransformerMemory(projected, mask)

    def start(self, memory: TransformerMemory, rows: Rows) -> State:
        return torch.zeros_like(rows.slots), *self._empty(memory, len(rows.slots), rows.room)

    def _empty(self, memory: TransformerMemory, rows: int, steps: int) -> State:
        shape = (rows, 2, self.config.heads, steps, self.config.width // self.config.heads)
        return tuple(regions.new_zeros(shape) for regions in memory.keys_and_values)

    def step(
        self, memory: TransformerMemory, rows: Rows, cache: State, tokens: Tensor
    ) -> tuple[Tensor, State]:
        layout = TokenLayout(
            by_caption=Padding(None, len(tokens), 1),
            by_image=Padding(None if rows.room else rows.slots, len(memory.mask), rows.per_image),
            place=cache[0][:1] if rows.room else None,
        )
        logits, longer = self._decode(memory, layout, cache[1:], tokens, cache[0])
        return logits, (cache[0] + 1, *longer)

    def logits(self, memory: TransformerMemory, captions: PackedCaptions) -> Predictions:
        rows, length = captions.rows, len(captions.sizes)
        layout = TokenLayout(
            by_caption=Padding(captions.owners * length + captions.steps, len(rows.slots), length),
            by_image=Padding(
                captions.slots * length + captions.steps, len(memory.mask), rows.per_image * length
            ),
        )
        empty = self._empty(memory, len(rows.slots), 0)
        return Predictions(self._decode(memory, layout, empty, captions.inputs, captions.steps)[0])

    def _decode(
        self, memory: TransformerMemory, layout: TokenLayout, cache: State, ids: Tensor, positions: Tensor
    ) -> tuple[Tensor, State]:
        """(tokens,) → the logits of each one's next word (tokens, words), and the cache with them in it."""
        width = self.config.width
        tokens = self.word_embedding(ids) * math.sqrt(width) + positional_encoding(positions, width)
        tokens = self.dropout(tokens)  # (tokens, width)
        longer = []
        for layer, past, regions in zip(self.decoder, cache, memory.keys_and_values, strict=True):
            tokens, present = layer(tokens, layout, past, regions, memory.mask)
            longer.append(present)
        return self.head(self.dropout(self.decoder_norm(tokens))), tuple(longer)

    def with_attention(
        self, images: RegionBatch, captions: PackedCaptions
    ) -> tuple[Predictions, dict[str, Tensor]]:
        """A word's attention to the regions is the mean over all the heads of all the decoder's layers."""
        maps = []  # for each layer, (tokens, regions)

        def keep(attention: MultiHeadAttention, arguments: tuple[Any, ...]) -> None:
            maps.append(attention.weights(*arguments))

        with ExitStack() as hooks:
            for attention in self._cross_attentions:
                hooks.enter_context(attention.register_forward_pre_hook(keep))
            return self(images, captions), {"object_attention": torch.stack(maps).mean(0)}
