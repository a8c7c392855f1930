"""The captioner of Shi et al. (section 2.3). Without the graph and the tags it is Up-Down."""

from typing import NamedTuple, cast

import torch
from torch import Tensor, nn

from ..captioner import Captioner, Predictions, State
from ..configs import PhotoConfig
from ..layers.attention import Attention, Bank, Nodes
from ..layers.layout import PackedCaptions, Rows
from ..layers.linear import RecurrentLinear, TokenLinear, unrolled
from ..layers.recurrent import lstm
from .graph_encoder import GraphEncoder, PhotoBatch, feed_forward, standardised
from .heads import HEADS, Readout


class PhotoMemory(NamedTuple):
    objects: Bank
    predicates: Bank | None
    mean_gates: Tensor  # (images, 4 × bottom width): the mean node's share of eq. 10
    first_top: Tensor  # (images, width)


class PhotoCaptioner(Captioner):
    """Eq. 10-13. The bottom LSTM's weights are in three layers, since only one is needed in the loop."""

    replayable = static_shapes = cost_follows_weights = True

    def __init__(self, config: PhotoConfig) -> None:
        super().__init__()
        self.config = config
        width, bottom = config.width, config.bottom_width
        self.dropout = nn.Dropout(config.dropout)
        self.word_embedding = nn.Embedding(config.words, config.embedding_width)
        self.bottom_from_word = TokenLinear(config.embedding_width, 4 * bottom, bias=False)
        self.bottom_from_mean = nn.Linear(width, 4 * bottom)
        self.bottom_from_states = RecurrentLinear(bottom + width, 4 * bottom)
        self.object_attention = Attention(bottom, width, config.attention_width)
        if config.graph:
            self.graph_encoder = GraphEncoder(config)
            self.predicate_attention = Attention(bottom, width, config.attention_width)
        else:
            self.region_encoder = feed_forward(config.feature_width, width)
        self.empty_node = nn.Parameter(torch.zeros(width))
        self.top = RecurrentLinear(width + bottom + width * (2 if config.graph else 1), 4 * width)
        self.top_bias = nn.Parameter(torch.zeros(4 * width))
        self.head = HEADS[config.tags](config)
        # At torch's default scales, the last word would reach the output as a whisper among the nodes.
        for from_below in (self.bottom_from_word.weight, self.top.weight[:, width : width + bottom]):
            nn.init.kaiming_uniform_(from_below, nonlinearity="linear")

    @property
    def word_layer(self) -> nn.Linear:
        return cast(nn.Linear, self.head.f_word[-1])

    def vocabulary_layers(self) -> dict[str, nn.Module]:
        if not self.config.graph:
            return {}
        return {
            "name": self.graph_encoder.name_embedding,
            "predicate": self.graph_encoder.predicate_embedding,
        }

    def encode(self, images: PhotoBatch) -> PhotoMemory:
        features, regions, graphs = standardised(images.features), images.regions, images.graphs
        if not self.config.graph or graphs is None:
            objects = Nodes(regions.pad(self.dropout(self.region_encoder(features))), regions.mask)
            first_top = features.new_zeros(images.size, self.config.width)
            return PhotoMemory(
                self.object_attention.bank(objects), None, self._mean_gates(objects), first_top
            )

        object_nodes, predicate_nodes = map(self.dropout, self.graph_encoder(features, graphs))
        objects = Nodes(regions.pad(object_nodes), regions.mask)
        predicates = Nodes(graphs.edges.pad(predicate_nodes), graphs.edges.mask)
        return PhotoMemory(
            objects=self.object_attention.bank(objects),
            predicates=self.predicate_attention.bank(self._or_empty_node(predicates)),
            mean_gates=self._mean_gates(objects, predicates),
            first_top=self.graph_encoder.mean_predicate(graphs),
        )

    def _mean_gates(self, *kinds: Nodes) -> Tensor:
        values, mask = (torch.cat(field, 1) for field in zip(*kinds, strict=True))
        gates: Tensor = self.bottom_from_mean(values.sum(1) / mask.sum(1, keepdim=True))
        return gates

    def _or_empty_node(self, predicates: Nodes) -> Nodes:
        """An image with no predicate attends to one learned node instead."""
        values, mask = predicates
        empty = self.empty_node.to(values.dtype).expand(len(values), 1, -1)
        return Nodes(torch.cat([values, empty], 1), torch.cat([mask, ~mask.any(1, keepdim=True)], 1))

    def start(self, memory: PhotoMemory, rows: Rows) -> State:
        top = memory.first_top.index_select(0, rows.images)
        bottom = top.new_zeros(len(top), self.config.bottom_width)
        return bottom, bottom, top, torch.zeros_like(top)

    def _outer_gates(self, memory: PhotoMemory, images: Tensor, words: Tensor) -> Tensor:
        """The part of eq. 10 that does not depend on the recurrence."""
        from_word: Tensor = self.bottom_from_word(self.dropout(self.word_embedding(words)))
        return from_word + memory.mean_gates.index_select(0, images)

    def _recur(
        self, memory: PhotoMemory, rows: Rows, state: State, outer_gates: Tensor
    ) -> tuple[Readout, State]:
        bottom, bottom_cell, top, top_cell = state
        gates = outer_gates + self.bottom_from_states(torch.cat([bottom, top], 1))
        bottom, bottom_cell = lstm(gates, bottom_cell)  # eq. 10
        attended = [self.object_attention(memory.objects, rows, bottom)]  # eq. 12
        if memory.predicates is not None:
            attended.append(self.predicate_attention(memory.predicates, rows, bottom))  # eq. 11
        gates = self.top(torch.cat([top, bottom, *attended], 1)) + self.top_bias
        top, top_cell = lstm(gates, top_cell)  # eq. 13
        predicates = attended[1] if memory.predicates is not None else self.empty_node.expand_as(top)
        return Readout(top, attended[0], predicates), (bottom, bottom_cell, top, top_cell)

    def step(self, memory: PhotoMemory, rows: Rows, cache: State, tokens: Tensor) -> tuple[Tensor, State]:
        readout, state = self._recur(memory, rows, cache, self._outer_gates(memory, rows.images, tokens))
        return self.head(readout).words, state

    def logits(self, memory: PhotoMemory, captions: PackedCaptions) -> Predictions:
        state = self.start(memory, captions.rows)
        token_images = torch.cat([captions.rows.images[:size] for size in captions.sizes])
        outer_gates = self._outer_gates(memory, token_images, captions.inputs)
        readouts = []
        with unrolled(self):
            for size, gates in zip(captions.sizes, outer_gates.split(captions.sizes), strict=True):
                going = tuple(tensor[:size] for tensor in state)
                readout, state = self._recur(memory, captions.rows.first(size), going, gates)
                readouts.append(readout)
        predictions: Predictions = self.head(Readout(*map(torch.cat, zip(*readouts, strict=True))))
        return predictions
