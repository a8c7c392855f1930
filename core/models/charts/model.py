"""The captioner of Chen et al. (section 5): a maxout LSTM that attends to features, relations and labels."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from ...charts.chart import FIGCAP_TYPES, ChartType
from ...text.tokenizer import END, UNKNOWN
from ...vision.regions import Regions
from ..captioner import Predictions, State
from ..configs import ChartConfig
from ..layers.attention import Attention, Bank, Nodes
from ..layers.layout import PackedCaptions, Ragged, Rows, bucket, joined, padded
from ..layers.linear import RecurrentLinear, TokenLinear
from .attending import AttendingLstm, RelationMap
from .pixels import ConvolutionalEncoder, LabelJoin, coordinates

_MOST_COUNTED = 30


class ChartBatch(NamedTuple):
    features: Tensor  # (charts, cells, feature width), row after row of a square grid
    labels: Tensor  # (charts, most labels): word ids
    label_mask: Tensor
    types: Tensor | None  # (charts,), for the blind model alone

    @classmethod
    def of(
        cls, charts: Sequence[Regions], labels: Sequence[Sequence[int]], types: Sequence[ChartType] | None
    ) -> "ChartBatch":
        """Labels go in as a set, so their order gives nothing away. With none, the unknown word stands in."""
        sets = [sorted(set(ids)) or [UNKNOWN] for ids in labels]
        return cls(
            joined(chart.features[None] for chart in charts),
            padded(sets),
            Ragged.of([len(ids) for ids in sets]).mask,
            None if types is None else torch.tensor([FIGCAP_TYPES.index(type) for type in types]),
        )

    def padded(self) -> "ChartBatch":
        more = (0, bucket(self.labels.shape[1]) - self.labels.shape[1])
        return self._replace(labels=pad(self.labels, more), label_mask=pad(self.label_mask, more))

    @property
    def size(self) -> int:
        return len(self.labels)

    @property
    def device(self) -> torch.device:
        return self.labels.device


class FeatureMap(nn.Module):
    """F: each cell of the encoder's grid, standardised and perhaps narrowed, with its coordinates."""

    centre: Tensor
    scale: Tensor

    def __init__(self, feature_width: int, cell_width: int) -> None:
        super().__init__()
        self.width = (cell_width or feature_width) + 2
        self.register_buffer("centre", torch.zeros(feature_width))
        self.register_buffer("scale", torch.ones(feature_width))
        self.narrow = (
            nn.Sequential(nn.Linear(feature_width, cell_width), nn.ReLU()) if cell_width else nn.Identity()
        )

    def standardise_by(self, features: Tensor) -> None:
        """To a network trained on photographs all charts look much alike. What differs is what matters."""
        spread, centre = torch.std_mean(features.flatten(0, 1).float(), 0, correction=0)
        self.centre.copy_(centre)
        self.scale.copy_(
            1 / (spread + spread.mean() / 2 + 1e-6)
        )  # A channel that is nearly dead stays quiet.

    def forward(self, features: Tensor) -> Tensor:
        cells: Tensor = self.narrow((features - self.centre).mul_(self.scale))
        places = coordinates(math.isqrt(cells.shape[1]), cells)
        return torch.cat([cells, places.expand(len(cells), -1, -1)], 2)


def coarser(cells: Tensor, grid: int) -> Tensor:
    """With at most `grid` cells a side."""
    if (side := math.isqrt(cells.shape[1])) <= grid:
        return cells
    return _pooled(_pooled(cells.float().unflatten(1, (side, side)), 1, grid), 2, grid).flatten(1, 2)


def _pooled(cells: Tensor, dim: int, size: int) -> Tensor:
    """Adaptive average pooling along one side. The gradient of torch's own does not repeat on a GPU."""
    side = cells.shape[dim]
    spans = [(k * side // size, math.ceil((k + 1) * side / size)) for k in range(size)]
    return torch.stack([cells.narrow(dim, start, end - start).mean(dim) for start, end in spans], dim)


class ChartMemory(NamedTuple):
    banks: list[Bank]
    """One for each attention that the model has."""
    first_state: Tensor  # (charts, 2 × width)


class ChartModel(AttendingLstm):
    """With no attention it is the paper's CNN-LSTM. A blind one gets the chart's type for a picture."""

    def __init__(self, config: ChartConfig) -> None:
        super().__init__()
        self.config, width = config, config.width
        self.dropout = nn.Dropout(config.dropout)
        self.word_embedding = nn.Embedding(config.words, config.embedding_width, padding_idx=END)  # e₀ = 0
        if config.blind:
            self.type_embedding = nn.Embedding(len(FIGCAP_TYPES), 2 * width)
            self.count_embedding = nn.Embedding(_MOST_COUNTED + 1, 2 * width)
        else:
            self.feature_map = FeatureMap(config.encoder_width or config.feature_width, config.cell_width)
            self.initial = nn.Linear(self.feature_map.width, 2 * width)
        if config.encoder_width:
            self.encoder = ConvolutionalEncoder(config.encoder_width)
        if config.encoder_width and "labels" in config.attention:
            self.label_join = LabelJoin(config.embedding_width, self.feature_map.width, config.encoder_width)
        if "features" in config.attention:
            self.feature_attention = Attention(width, self.feature_map.width, config.attention_width)
        if "relations" in config.attention:
            self.relation_map = RelationMap(self.feature_map.width, config.relation_width)
            self.relation_attention = Attention(width, config.relation_width, config.attention_width)
        if "labels" in config.attention:
            self.label_attention = Attention(width, config.embedding_width, config.attention_width)
        self.gates_from_word = TokenLinear(config.embedding_width, 5 * width)
        self.gates_from_state_and_context = RecurrentLinear(width + self.context_width, 5 * width)
        self.output = TokenLinear(width + self.context_width, config.words)

    def start_from_data(self, tokens: Tensor, some_images: Callable[[], ChartBatch]) -> None:
        super().start_from_data(tokens, some_images)
        if not (self.config.blind or self.config.encoder_width):
            self.feature_map.standardise_by(some_images().features)

    def encode(self, images: ChartBatch) -> ChartMemory:
        maps = []
        if self.config.blind:
            # It has the labels, so it is owed their number, which attention's weighted means cannot tell.
            counts = images.label_mask.sum(1).clamp(max=_MOST_COUNTED)
            first_state = self.type_embedding(images.types) + self.count_embedding(counts)
        else:
            features = images.features
            if self.config.encoder_width:
                ink, features = self.encoder(features)
            cells = self.feature_map(features)
            first_state = self.initial(cells.mean(1))
        if "features" in self.config.attention:
            maps.append(_unmasked(cells))
        if "relations" in self.config.attention:
            maps.append(_unmasked(self.relation_map(coarser(cells, self.config.relation_grid))))
        if "labels" in self.config.attention:
            labels = self.word_embedding(images.labels)
            if self.config.encoder_width:
                labels = labels + self.label_join(labels, images.label_mask, ink, cells)
            maps.append(Nodes(labels, images.label_mask))
        return ChartMemory(self.banks(maps), first_state.sigmoid())

    def start(self, memory: ChartMemory, rows: Rows) -> State:
        return memory.first_state.index_select(0, rows.images).float().chunk(2, 1)

    def _word_gates(self, words: Tensor) -> Tensor:
        gates: Tensor = self.gates_from_word(self.dropout(self.word_embedding(words)))
        return gates

    def step(self, memory: ChartMemory, rows: Rows, cache: State, tokens: Tensor) -> tuple[Tensor, State]:
        readout, state = self.recur(memory.banks, rows, cache, self._word_gates(tokens))
        return self.output(self.dropout(readout)), state

    def logits(self, memory: ChartMemory, captions: PackedCaptions) -> Predictions:
        state, gates = self.start(memory, captions.rows), self._word_gates(captions.inputs)
        return Predictions(self.output(self.dropout(self.readouts(memory.banks, captions, state, gates))))


def _unmasked(values: Tensor) -> Nodes:
    return Nodes(values, values.new_ones(values.shape[:2], dtype=torch.bool))
