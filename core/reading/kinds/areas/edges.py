"""The edges between the layers of a stack, found in every column at once."""

from collections.abc import Sequence

import numpy as np

from ...masks import Floats, Image, Mask, length_of

_BLEND = 14
"""A pixel on an edge is no further than this from a blend of the colours on either side."""


def in_order(layers: Sequence[Mask]) -> list[int]:
    """From the top down."""
    counts = np.array([layer.sum(axis=0) for layer in layers])
    rows = np.array([np.arange(len(layer)) @ layer for layer in layers]) / counts.clip(1)
    shared = np.minimum(counts[:, None], counts).clip(max=5)
    beneath = (shared * (rows[:, None] > rows)).sum(axis=2)
    left, order = list(range(len(layers))), []
    while left:
        order.append(left.pop(int(beneath[np.ix_(left, left)].sum(axis=1).argmin())))
    return order


def edges_between(layers: Sequence[Mask], pixels: Image) -> Floats:
    """(edge, column): the rows at which each layer ends, such that most pixels are in their own.

    An outline belongs to no layer, so an edge could be anywhere within it. It is taken to be in the middle.
    """
    highest = _highest_edges(layers)
    lowest = len(pixels) - _highest_edges([layer[::-1] for layer in reversed(layers)])[::-1]
    edges = np.array([_exact(edge, pixels) for edge in (highest + lowest) / 2])
    return np.asarray(np.maximum.accumulate(edges))


def _highest_edges(layers: Sequence[Mask]) -> Floats:
    height, width = layers[0].shape
    rows, best, totals = np.arange(height + 1)[:, None], np.zeros((height + 1, width), np.int16), []
    for layer in layers:
        above = np.pad(layer.cumsum(axis=0, dtype=np.int16), ((1, 0), (0, 0)))
        totals.append(best - above)
        best = above + np.maximum.accumulate(totals[-1], axis=0)
    edges = [np.full(width, height)]
    for total in reversed(totals[1:]):
        edges.append(np.where(rows <= edges[-1], total, -height - 1).argmax(axis=0))
    return np.array(edges[:0:-1], np.float64)


def _exact(edge: Floats, pixels: Image) -> Floats:
    """To a fraction of a pixel, where the pixels at it are blends of those above and below."""
    first = (np.rint(edge).astype(int) - 2).clip(0, len(pixels) - 4)
    window = pixels[first + np.arange(4)[:, None], np.arange(len(edge))]
    step, change = window[0] - window[-1], window - window[-1]
    upper = ((change * step).sum(axis=-1) / (length_of(step) ** 2).clip(1)).clip(0, 1)
    blended = (length_of(change - upper[..., None] * step).max(axis=0) < _BLEND) & (length_of(step) > _BLEND)
    exact = first + upper.sum(axis=0)
    return np.where(blended & (np.abs(exact - edge) <= 1), exact, edge)
