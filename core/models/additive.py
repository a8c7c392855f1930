"""The scores of additive attention, w · tanh(key + query), for every step of a loop.

Autograd would keep (rows, nodes, width) numbers for each step, and make as many again for each step's
gradient of the keys. Here they are computed a few rows at a time, so that they stay in the cache, and
computed again on the way back. The keys' gradient is added up in one place.

tanh(x) = 2 sigmoid(2x) - 1, and on a CPU the sigmoid is the faster by far.
"""

from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor
from torch.autograd import Function

_AT_ONCE = 1 << 17


class Keys:
    """In float32, whatever the precision of the rest."""

    def __init__(self, keys: Tensor, w: Tensor) -> None:
        """`keys` are (images, nodes, width), and `w` is (width,)."""
        self._sums: list[Tensor] = []
        self._w = 2 * w
        self._keys: Tensor = _Loop.apply(keys, self._w.detach(), self._sums)

    def scores(self, images: Tensor, queries: Tensor) -> Tensor:
        """(rows, nodes), each too high by the sum of w, which a softmax does not see."""
        scores: Tensor = _Step.apply(self._keys, images, 2 * queries.float(), self._w, self._sums)
        return scores


def _sigmoids(keys: Tensor, images: Tensor, queries: Tensor) -> Iterator[tuple[slice, Tensor]]:
    rows = max(_AT_ONCE // keys[0].numel(), 1) if keys.is_cpu else len(images)
    for start in range(0, len(images), rows):
        part = slice(start, start + rows)
        yield part, keys.index_select(0, images[part]).add_(queries[part, None]).sigmoid_()


class _Loop(Function):
    """Every step depends on this node, so autograd comes to it when the sum is whole."""

    @staticmethod
    def forward(ctx: Any, keys: Tensor, w: Tensor, sums: list[Tensor]) -> Tensor:
        ctx.w, ctx.sums = w, sums
        ctx.set_materialize_grads(False)
        return 2 * keys.float()

    @staticmethod
    def backward(ctx: Any, *_: Any) -> tuple[Tensor, None, None]:
        return ctx.sums.pop().mul_(2 * ctx.w), None, None


class _Step(Function):
    @staticmethod
    def forward(
        ctx: Any, keys: Tensor, images: Tensor, queries: Tensor, w: Tensor, sums: list[Tensor]
    ) -> Tensor:
        ctx.sums = sums
        ctx.save_for_backward(keys, images, queries, w)
        scores = keys.new_empty(len(images), keys.shape[1])
        for part, sigmoids in _sigmoids(keys, images, queries):
            torch.mv(sigmoids.flatten(0, 1), w, out=scores[part].view(-1))  # `out` keeps autocast away.
        return scores

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[None, None, Tensor, Tensor, None]:
        (keys, images, queries, w), (of_scores,) = ctx.saved_tensors, gradients
        if not ctx.sums:
            ctx.sums.append(torch.zeros_like(keys))
        of_queries, of_w = torch.empty_like(queries), torch.zeros_like(w)
        for part, sigmoids in _sigmoids(keys, images, queries):
            of_w.addmv_(sigmoids.flatten(0, 1).T, of_scores[part].flatten())
            slopes = torch.ops.aten.sigmoid_backward(of_scores[part, :, None], sigmoids, grad_input=sigmoids)
            torch.sum(slopes, 1, out=of_queries[part])
            ctx.sums[0].index_add_(0, images[part], slopes)
        return None, None, of_queries * w, of_w, None
