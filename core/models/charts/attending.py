"""What the two chart models share: the relations of eq. 2, and an LSTM that attends at every step."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from ..captioner import Captioner, State
from ..layers.attention import Attention, Bank, Nodes
from ..layers.layout import PackedCaptions, Rows
from ..layers.linear import RecurrentLinear, TokenLinear, unrolled
from ..layers.recurrent import maxout_lstm


class RelationMap(nn.Module):
    """R of eq. 2. The first layer of an MLP on a pair is a sum, so each node is multiplied only once."""

    def __init__(self, node_width: int, width: int) -> None:
        super().__init__()
        self.first = nn.Linear(node_width, width)
        self.second = nn.Linear(node_width, width, bias=False)
        self.output = nn.Linear(width, width)

    def forward(self, nodes: Tensor) -> Tensor:
        """(charts, m, node width) → (charts, m², width)"""
        pairs = self.first(nodes)[:, :, None] + self.second(nodes)[:, None]
        relations: Tensor = self.output(pairs.relu_().flatten(1, 2)).relu()
        return relations


class AttendingLstm(Captioner):
    """A maxout LSTM (section 5.1). Its attentions are its `Attention` children, in their order."""

    replayable = static_shapes = True
    gates_from_state_and_context: RecurrentLinear
    output: TokenLinear

    @property
    def word_layer(self) -> nn.Linear:
        return self.output

    @property
    def context_width(self) -> int:
        return sum(attention.key.in_features for attention in self._attentions)

    @property
    def _attentions(self) -> list[Attention]:
        return [module for module in self.children() if isinstance(module, Attention)]

    def banks(self, maps: Sequence[Nodes]) -> list[Bank]:
        return [attention.bank(nodes) for attention, nodes in zip(self._attentions, maps, strict=True)]

    def recur(self, banks: list[Bank], rows: Rows, state: State, word_gates: Tensor) -> tuple[Tensor, State]:
        """→ what the next word is predicted from, and the new state."""
        hidden, cell = state
        context = [  # eq. 1, 3 and 4, laid end to end as in eq. 5
            attention(bank, rows, hidden) for attention, bank in zip(self._attentions, banks, strict=True)
        ]
        gates = word_gates + self.gates_from_state_and_context(torch.cat([hidden, *context], 1))
        hidden, cell = maxout_lstm(gates, cell)
        return torch.cat([hidden, *context], 1), (hidden, cell)

    def readouts(
        self, banks: list[Bank], captions: PackedCaptions, state: State, word_gates: Tensor
    ) -> Tensor:
        """`recur` over whole captions, with a row for each token."""
        readouts = []
        with unrolled(self):
            for gates in word_gates.split(captions.sizes):
                going = tuple(tensor[: len(gates)] for tensor in state)
                readout, state = self.recur(banks, captions.rows.first(len(gates)), going, gates)
                readouts.append(readout)
        return torch.cat(readouts)
