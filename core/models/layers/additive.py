"""The scores of additive attention, w · tanh(key + query), for every step of a loop.

Autograd would keep (rows, nodes, width) numbers for each step, and make as many again for each step's
gradient of the keys. Here they are computed a few rows at a time, so that they stay in the cache, and
computed again on the way back. The keys' gradient is added up in one place.

tanh(x) = 2 sigmoid(2x) - 1, and on a CPU the sigmoid is the faster by far. Where one image's keys fill
a portion, as Att_R's do, even that is most of the time. There sigmoid(k + q) = 1 / (1 + exp(-k) exp(-q)), and
the keys' exponentials are computed once.
"""

from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor
from torch.autograd import Function

from .plain import is_plain

_AT_ONCE = 1 << 17
_LARGEST_KEY, _LARGEST_QUERY = 60, 80
"""Within these no exponential overflows, and a larger query saturates the sigmoid whatever the key."""


class Keys:
    """In float32, whatever the precision of the rest."""

    def __init__(self, keys: Tensor, w: Tensor) -> None:
        """`keys` are (images, nodes, width), and `w` is (width,)."""
        self._sums: list[Tensor] = []
        self._w = 2 * w
        self._keys: Tensor = (
            2 * keys.float() if is_plain() else _ScoreLoop.apply(keys, self._w.detach(), self._sums)
        )
        self._powers = None if is_plain() else _powers(self._keys.detach())

    def scores(self, images: Tensor | None, queries: Tensor) -> Tensor:
        """(rows, nodes), each too high by the sum of w, which a softmax does not see.

        With no `images`, each image has equally many rows, in order.
        """
        doubled = 2 * queries.float()
        if is_plain():
            return (_summed(self._keys, images, doubled).sigmoid() * self._w).sum(2)
        scores: Tensor = _ScoreStep.apply(self._keys, images, doubled, self._w, self._sums, self._powers)
        return scores


def _powers(keys: Tensor) -> Tensor | None:
    pays = keys.is_cpu and 2 * keys[0].numel() > _AT_ONCE
    return keys.neg().exp_() if pays and keys.abs().max() <= _LARGEST_KEY else None


def _summed(keys: Tensor, images: Tensor | None, queries: Tensor) -> Tensor:
    """(rows, nodes, width)"""
    if images is None:
        return (keys[:, None] + queries.view(len(keys), -1, 1, keys.shape[2])).flatten(0, 1)
    return keys.index_select(0, images).add_(queries[:, None])


def _sigmoids(
    keys: Tensor, powers: Tensor | None, images: Tensor | None, queries: Tensor
) -> Iterator[tuple[slice, Tensor]]:
    if images is None:
        yield slice(None), _summed(keys, None, queries).sigmoid_()
        return
    if powers is not None:
        one, factors = keys.new_ones(()), queries.clamp(-_LARGEST_QUERY, _LARGEST_QUERY).neg_().exp_()
        room = torch.empty_like(powers[:1])
        for row, image in sorted(enumerate(images.tolist()), key=lambda pair: pair[1]):  # for the cache
            torch.addcmul(one, powers[image, None], factors[row], out=room)
            yield slice(row, row + 1), room.reciprocal_()
        return
    rows = max(_AT_ONCE // keys[0].numel(), 1) if keys.is_cpu else len(images)
    for start in range(0, len(images), rows):
        part = slice(start, start + rows)
        yield part, _summed(keys, images[part], queries[part]).sigmoid_()


class _ScoreLoop(Function):
    """Every step depends on this node, so autograd comes to it when the sum is whole."""

    @staticmethod
    def forward(ctx: Any, keys: Tensor, w: Tensor, sums: list[Tensor]) -> Tensor:
        ctx.w, ctx.sums = w, sums
        ctx.set_materialize_grads(False)
        return 2 * keys.float()

    @staticmethod
    def backward(ctx: Any, *_: Any) -> tuple[Tensor, None, None]:
        return ctx.sums.pop().mul_(2 * ctx.w), None, None


class _ScoreStep(Function):
    @staticmethod
    def forward(
        ctx: Any,
        keys: Tensor,
        images: Tensor | None,
        queries: Tensor,
        w: Tensor,
        sums: list[Tensor],
        powers: Tensor | None,
    ) -> Tensor:
        ctx.sums, ctx.powers = sums, powers
        ctx.save_for_backward(keys, images, queries, w)
        scores = keys.new_empty(len(queries), keys.shape[1])
        for part, sigmoids in _sigmoids(keys, powers, images, queries):
            torch.mv(sigmoids.flatten(0, 1), w, out=scores[part].view(-1))  # `out` keeps autocast away.
        return scores

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[None, None, Tensor, Tensor, None, None]:
        (keys, images, queries, w), (of_scores,) = ctx.saved_tensors, gradients
        if not ctx.sums:
            ctx.sums.append(torch.zeros_like(keys))
        of_queries, of_w = torch.empty_like(queries), torch.zeros_like(w)
        for part, sigmoids in _sigmoids(keys, ctx.powers, images, queries):
            of_w.addmv_(sigmoids.flatten(0, 1).T, of_scores[part].flatten())
            slopes = torch.ops.aten.sigmoid_backward(of_scores[part, :, None], sigmoids, grad_input=sigmoids)
            torch.sum(slopes, 1, out=of_queries[part])
            if images is None:
                ctx.sums[0].add_(slopes.unflatten(0, (len(keys), -1)).sum(1))
            elif ctx.powers is None:
                ctx.sums[0].index_add_(0, images[part], slopes)
            else:  # A plain sum is three times as fast.
                ctx.sums[0][int(images[part])].add_(slopes[0])
        return None, None, of_queries * w, of_w, None, None
