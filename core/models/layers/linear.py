"""Linear layers for use inside a loop over time.

Autograd would compute a weight's gradient at every step: a thin multiplication, then a pass over the
whole weight to add it up. With `Reused`, each step only notes its input and its output's gradient, and
one large multiplication follows the loop.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn
from torch.autograd import Function
from torch.nn.functional import linear

from .plain import is_plain

Tape = list[tuple[Tensor, Tensor]]
Recall = Callable[[int], Tensor]
"""Gives a layer's next so many outputs, where they are known already (see `replay`)."""


class Reused:
    """A weight (outputs, inputs), or one for each image, that every step of a loop multiplies by."""

    def __init__(self, weight: Tensor) -> None:
        self._tape: Tape = []
        working = weight.to(torch.get_autocast_dtype(weight.device.type)) if _autocast(weight) else weight
        self._weight: Tensor = working if is_plain() else _Loop.apply(working, self._tape)

    def __call__(self, input: Tensor, bias: Tensor | None = None, recall: Recall | None = None) -> Tensor:
        if is_plain():
            return _product(input.to(self._weight.dtype), self._weight, bias)
        output: Tensor = _Step.apply(input.to(self._weight.dtype), self._weight, bias, self._tape, recall)
        return output


class TokenLinear(nn.Linear):
    """A layer with a row for each token, which search calls once a step."""

    loop: Reused | None = None
    recall: Recall | None = None

    def forward(self, input: Tensor) -> Tensor:
        if self.loop or self.recall:
            return (self.loop or Reused(self.weight))(input, self.bias, self.recall)
        return _product(input, self.weight, self.bias)


class RecurrentLinear(TokenLinear):
    """Training calls it once a step too. The part of the sum that is outside the loop carries the bias."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(inputs, outputs, bias=False)


@contextmanager
def unrolled(model: nn.Module) -> Iterator[None]:
    layers = [layer for layer in model.modules() if isinstance(layer, RecurrentLinear) and not is_plain()]
    for layer in layers:
        layer.loop = Reused(layer.weight)
    try:
        yield
    finally:
        for layer in layers:
            layer.loop = None


def _autocast(tensor: Tensor) -> bool:
    return not tensor.is_meta and torch.is_autocast_enabled(tensor.device.type)


_ONEDNN = torch.backends.mkldnn.is_available() and torch.backends.mkl.is_available()
_FEW_ROWS, _THIN_ROWS, _LARGE_WEIGHT = 24, 200, 1 << 19


def _product(input: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    """`linear`. For few rows and a large weight, oneDNN is faster than MKL, which torch would choose."""
    if weight.ndim == 3:
        return input @ weight.mT
    thin = input.ndim == 2 and len(input) <= _THIN_ROWS and weight.numel() >= _LARGE_WEIGHT
    float32 = input.dtype == weight.dtype == torch.float32 and not _autocast(input)
    if not (_ONEDNN and input.is_cpu and thin and float32) or torch.is_grad_enabled() or is_plain():
        return linear(input, weight, bias)
    if len(input) > _FEW_ROWS:
        return _onednn(input, weight, bias)
    output = _onednn(weight, input, None).T.contiguous()  # It repacks its second operand, so the small one.
    return output if bias is None else output.add_(bias)


def _onednn(input: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    output: Tensor = torch.ops.mkldnn._linear_pointwise(input, weight, bias, "none", [], "")
    return output


class _Loop(Function):
    """Every step depends on this node, so autograd comes to it when the tape is full."""

    @staticmethod
    def forward(ctx: Any, weight: Tensor, tape: Tape) -> Tensor:
        ctx.tape, ctx.row_major = tape, weight.is_contiguous()
        ctx.set_materialize_grads(False)
        return weight.view_as(weight)

    @staticmethod
    def backward(ctx: Any, *_: Any) -> tuple[Tensor, None]:
        inputs, gradients = (
            torch.cat(steps, -2) if steps[1:] else steps[0] for steps in zip(*ctx.tape, strict=True)
        )
        ctx.tape.clear()
        # Laid out as the weight is, or it would be copied.
        return gradients.mT @ inputs if ctx.row_major else (inputs.mT @ gradients).mT, None


class _Step(Function):
    @staticmethod
    def forward(
        ctx: Any, input: Tensor, weight: Tensor, bias: Tensor | None, tape: Tape, recall: Recall | None
    ) -> Tensor:
        ctx.tape = tape
        ctx.save_for_backward(input, weight)
        return recall(len(input)) if recall else _product(input, weight, bias)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        (input, weight), (gradient,) = ctx.saved_tensors, gradients
        for_input, for_weight, for_bias = ctx.needs_input_grad[:3]
        if for_weight:
            ctx.tape.append((input, gradient))
        of_input = gradient @ weight if for_input else None
        return of_input, None, gradient.sum(0) if for_bias else None, None, None
