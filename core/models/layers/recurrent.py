"""The cells of the LSTMs. Their weights are in `linear`'s layers."""

import torch
from torch import Tensor


def lstm(gates: Tensor, cell: Tensor) -> tuple[Tensor, Tensor]:
    """One step, from the summed inputs of the gates, in `nn.LSTMCell`'s order → the state and the cell."""
    enter, forget, candidate, leave = gates.chunk(4, dim=1)
    cell = forget.sigmoid() * cell + enter.sigmoid() * candidate.tanh()
    return leave.sigmoid() * cell.tanh(), cell


def maxout_lstm(gates: Tensor, cell: Tensor) -> tuple[Tensor, Tensor]:
    """The same with five parts: the candidate is the larger of the last two (Chen et al., section 5.1)."""
    enter, forget, leave, one, other = gates.chunk(5, dim=1)
    cell = forget.sigmoid() * cell + enter.sigmoid() * torch.maximum(one, other)
    return leave.sigmoid() * cell.tanh(), cell
