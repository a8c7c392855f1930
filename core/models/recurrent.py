"""A linear layer for use inside a loop over time.

Autograd would compute the weight's gradient at every step: a thin multiplication, then a pass over the
whole weight to add it up. Inside `unrolled`, each step only notes its input and its output's gradient,
and one large multiplication follows the loop.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn
from torch.autograd import Function
from torch.nn.functional import linear

Tape = list[tuple[Tensor, Tensor]]


class RecurrentLinear(nn.Linear):
    """It has no bias: the part of the sum that is computed outside the loop carries that."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(inputs, outputs, bias=False)
        self.loop: tuple[Tensor, Tape] | None = None

    def forward(self, input: Tensor) -> Tensor:
        if self.loop is None:
            return linear(input, self.weight)
        weight, tape = self.loop
        output: Tensor = _Step.apply(input.to(weight.dtype), weight, tape)
        return output


@contextmanager
def unrolled(model: nn.Module) -> Iterator[None]:
    layers = [layer for layer in model.modules() if isinstance(layer, RecurrentLinear)]
    for layer in layers:
        tape: Tape = []
        layer.loop = _Loop.apply(_in_working_precision(layer.weight), tape), tape
    try:
        yield
    finally:
        for layer in layers:
            layer.loop = None


def _in_working_precision(weight: Tensor) -> Tensor:
    device = weight.device.type
    autocast = torch.amp.is_autocast_available(device) and torch.is_autocast_enabled(device)
    return weight.to(torch.get_autocast_dtype(device)) if autocast else weight


class _Loop(Function):
    """Every step depends on this node, so autograd comes to it when the tape is full."""

    @staticmethod
    def forward(ctx: Any, weight: Tensor, tape: Tape) -> Tensor:
        ctx.tape = tape
        ctx.set_materialize_grads(False)
        return weight.view_as(weight)

    @staticmethod
    def backward(ctx: Any, *_: Any) -> tuple[Tensor, None]:
        inputs, gradients = (torch.cat(steps) for steps in zip(*ctx.tape, strict=True))
        ctx.tape.clear()
        return gradients.T @ inputs, None


class _Step(Function):
    @staticmethod
    def forward(ctx: Any, input: Tensor, weight: Tensor, tape: Tape) -> Tensor:
        ctx.tape = tape
        ctx.save_for_backward(input, weight)
        return linear(input, weight)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, None, None]:
        (input, weight), (gradient,) = ctx.saved_tensors, gradients
        ctx.tape.append((input, gradient))
        return gradient @ weight, None, None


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
