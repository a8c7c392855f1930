"""The captioner of Chen et al. with a chart's marks for its cells. It copies their labels by pointing."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import pad
from torch.nn.utils.rnn import pad_sequence

from ...charts.chart import MOST_MARKS
from ...text.copying import MARKS
from ...text.tokenizer import END
from ...vision.regions import Regions
from ..captioner import Predictions, State
from ..configs import MarkConfig
from ..layers.additive import Keys
from ..layers.attention import Attention, Bank, Nodes
from ..layers.layout import PackedCaptions, Ragged, Rows, bucket, joined
from ..layers.linear import RecurrentLinear, TokenLinear
from .attending import AttendingLstm, RelationMap

_GAIN = 4.0
"""Measurements lie between 0 and 1, and differences of 0.05 matter."""
_NEVER = -1e4
"""The logit of a label that the chart lacks. It is finite for the sake of label smoothing."""
_MOST_LEFT = 3
_FLAGS = 4


class MarkBatch(NamedTuple):
    features: Tensor  # (charts, most marks, feature width)
    mask: Tensor  # (charts, most marks)
    labelled: Tensor  # (charts, most marks)

    @classmethod
    def of(cls, charts: Sequence[Regions]) -> "MarkBatch":
        grid = Ragged.of([len(chart.features) for chart in charts])
        features = pad_sequence([joined([chart.features]) for chart in charts], batch_first=True)
        labelled = torch.tensor([[bool(label)] for chart in charts for label in chart.classes])
        return cls(features.float(), grid.mask, grid.pad(labelled)[:, :, 0])

    def padded(self) -> "MarkBatch":
        more = (0, min(bucket(self.mask.shape[1]), MOST_MARKS) - self.mask.shape[1])
        return MarkBatch(pad(self.features, (0, 0, *more)), pad(self.mask, more), pad(self.labelled, more))

    @property
    def size(self) -> int:
        return len(self.mask)

    @property
    def device(self) -> torch.device:
        return self.mask.device


class MarkMemory(NamedTuple):
    banks: list[Bank]
    """Those of Att_F and Att_R, where the model has them."""
    labels: Tensor  # (charts, marks, embedding width): what the LSTM is fed when a label has been written
    keys: Keys
    labelled: Tensor
    first_state: Tensor  # (charts, 2 × width)


class Coverage(NamedTuple):
    """Which labels each caption has named so far (See et al. 2017). Both are (rows, marks)."""

    counts: Tensor
    last: Tensor

    def after(self, tokens: Tensor) -> "Coverage":
        named = tokens[:, None] - MARKS.start == torch.arange(self.counts.shape[1], device=tokens.device)
        return Coverage(self.counts + named, torch.where(named.any(1, keepdim=True), named, self.last))

    def flags(self, labelled: Tensor) -> Tensor:
        """(rows, marks, flags): named, named again, named last, and the first that is yet to be."""
        left = self.left(labelled)
        return torch.stack([self.counts > 0, self.counts > 1, self.last, left & (left.cumsum(1) == 1)], 2)

    def left(self, labelled: Tensor) -> Tensor:
        return labelled & (self.counts == 0)


class MarkModel(AttendingLstm):
    """Att_L is the pointer: its score for a mark is the logit of that mark's label."""

    def __init__(self, config: MarkConfig) -> None:
        super().__init__()
        self.config, width, marks = config, config.width, config.embedding_width
        self.dropout = nn.Dropout(config.dropout)
        self.word_embedding = nn.Embedding(config.words, marks, padding_idx=END)
        self.left_embedding = nn.Embedding(_MOST_LEFT + 1, marks)
        self.feature_map = nn.Sequential(
            nn.Linear(config.feature_width + 2, marks), nn.ReLU(), nn.Linear(marks, marks)
        )
        self.initial = nn.Linear(marks, 2 * width)
        if "features" in config.attention:
            self.feature_attention = Attention(width, marks, config.attention_width)
        if "relations" in config.attention:
            self.relation_map = RelationMap(marks, config.relation_width)
            self.relation_attention = Attention(width, config.relation_width, config.attention_width)
            self.own_relations = nn.Linear(2 * config.relation_width, marks)
        readout = width + self.context_width
        self.label_key = nn.Linear(marks, marks)
        self.label_query = TokenLinear(readout, marks + _FLAGS)
        self.label_score = nn.Linear(marks, 1, bias=False)
        self.gates_from_word = TokenLinear(marks, 5 * width)
        self.gates_from_state_and_context = RecurrentLinear(readout, 5 * width)
        self.output = TokenLinear(readout, config.words)

    def encode(self, images: MarkBatch) -> MarkMemory:
        mask, maps = images.mask, []
        count = mask.sum(1, keepdim=True)
        # As a cell gets its coordinates, a mark gets its turn in reading order, and its share of the turns.
        turns = torch.stack([(mask.cumsum(1) - 0.5) / count, mask / count], 2)
        labels = marks = self.feature_map(_GAIN * torch.cat([images.features, turns], 2))
        if "features" in self.config.attention:
            maps.append(Nodes(marks, mask))
        if "relations" in self.config.attention:
            relations, paired = self.relation_map(marks), mask[:, :, None] & mask[:, None]
            maps.append(Nodes(relations, paired.flatten(1)))
            labels = marks + self.own_relations(_by_first(relations, paired))
        return MarkMemory(
            self.banks(maps),
            labels,
            Keys(self.label_key(labels), self.label_score.weight[0]),
            images.labelled,
            self.initial((marks * mask[:, :, None]).sum(1) / count).sigmoid(),
        )

    def start(self, memory: MarkMemory, rows: Rows) -> State:
        none = torch.zeros_like(memory.labelled[rows.images])
        return *memory.first_state.index_select(0, rows.images).float().chunk(2, 1), none.long(), none

    def _word_gates(self, memory: MarkMemory, images: Tensor, tokens: Tensor, coverage: Coverage) -> Tensor:
        """A label is fed as its mark, so the model cannot depend on its spelling."""
        copied = (tokens >= MARKS.start) & (tokens < MARKS.stop)
        most = memory.labels.shape[1]  # A beam that is not going may name a mark that no chart has.
        places = images * most + (tokens - MARKS.start).clamp(0, most - 1)
        marks = memory.labels.flatten(0, 1).index_select(0, places) * copied[:, None]
        words = self.word_embedding(tokens.masked_fill(copied, MARKS.start)) + marks
        left = self.left_embedding(coverage.left(memory.labelled[images]).sum(1).clamp(max=_MOST_LEFT))
        gates: Tensor = self.gates_from_word(self.dropout(words + left))
        return gates

    def _logits(self, memory: MarkMemory, images: Tensor, readout: Tensor, coverage: Coverage) -> Tensor:
        readout, labelled = self.dropout(readout), memory.labelled[images]
        query, by_flag = self.label_query(readout).float().split([self.config.embedding_width, _FLAGS], 1)
        scores = memory.keys.scores(images, query) + (coverage.flags(labelled) * by_flag[:, None]).sum(2)
        scores = pad(scores.masked_fill(~labelled, _NEVER), (0, MOST_MARKS - scores.shape[1]), value=_NEVER)
        words = self.output(readout).float()
        # The first mark's row of the output layer says how likely any label is to come now.
        any_label = words[:, MARKS.start, None]
        return torch.cat([words[:, : MARKS.start], any_label + scores, words[:, MARKS.stop :]], 1)

    def step(self, memory: MarkMemory, rows: Rows, cache: State, tokens: Tensor) -> tuple[Tensor, State]:
        coverage = Coverage(*cache[2:]).after(tokens)
        gates = self._word_gates(memory, rows.images, tokens, coverage)
        readout, state = self.recur(memory.banks, rows, cache[:2], gates)
        return self._logits(memory, rows.images, readout, coverage), (*state, *coverage)

    def logits(self, memory: MarkMemory, captions: PackedCaptions) -> Predictions:
        first, images = self.start(memory, captions.rows), captions.slots // captions.rows.per_image
        steps = [Coverage(*first[2:])]
        for tokens in captions.inputs.split(captions.sizes):
            steps.append(Coverage(*(each[: len(tokens)] for each in steps[-1])).after(tokens))
        coverage = Coverage(*map(torch.cat, zip(*steps[1:], strict=True)))
        gates = self._word_gates(memory, images, captions.inputs, coverage)
        readouts = self.readouts(memory.banks, captions, first[:2], gates)
        return Predictions(self._logits(memory, images, readouts, coverage))


def _by_first(relations: Tensor, paired: Tensor) -> Tensor:
    """The mean and the maximum of each mark's relations to all the others. None is below zero."""
    others = paired & ~torch.eye(paired.shape[1], dtype=torch.bool, device=paired.device)
    own = relations.unflatten(1, paired.shape[1:]) * others[..., None]
    return torch.cat([own.sum(2) / others.sum(2, keepdim=True).clamp(min=1), own.amax(2)], 2)
