"""Pairs marks with labels, one to one, and says how much better each pair is than the next best way."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .legend import LegendEntry
from .masks import Floats
from .patches import difference
from .table import Name

_NEVER = 1e4
_IN_ORDER = 5.0
"""The log odds that a legend whose colours allow it lists the marks in their own order."""


class Pair(NamedTuple):
    partner: int
    confidence: float


def pair_up(costs: Floats, alone: float) -> list[Pair | None]:
    """A column for each row. Costs are negative log likelihoods, and no pair costs more than `alone`."""
    rows, columns = costs.shape
    square = np.zeros((rows + columns, rows + columns))
    square[:rows, :columns] = np.minimum(costs - alone, _NEVER)
    chosen = _cheapest(square)
    # Any other pairing is a ring of rows that each take the column of the next.
    extra = square[:, chosen] - square[np.arange(len(square)), chosen][:, None]
    np.fill_diagonal(extra, _NEVER)
    for through in range(len(extra)):
        extra = np.minimum(extra, np.maximum(extra[:, [through]] + extra[[through]], -_NEVER))
    confidences = 1 / (1 + np.exp(-np.clip(extra.diagonal(), 0, 30)))
    pairs = map(Pair, chosen[:rows].tolist(), confidences.tolist())
    return [pair if pair.partner < columns else None for pair in pairs]


def _cheapest(costs: Floats) -> NDArray[np.intp]:
    """The column of each row, by the Hungarian method with shortest augmenting paths."""
    size = len(costs)
    prices, owners, chosen = np.zeros(size), np.full(size, -1), np.full(size, -1)
    for start in range(size):
        distances, via, reached = costs[start] - prices, np.full(size, start), np.zeros(size, bool)
        while owners[column := int(np.where(reached, np.inf, distances).argmin())] >= 0:
            reached[column] = True
            onward = costs[owners[column]] - prices
            onward += distances[column] - onward[column]
            shorter = ~reached & (onward < distances)
            distances[shorter], via[shorter] = onward[shorter], owners[column]
        prices[reached] += distances[reached] - distances[column]
        while column >= 0:
            row = via[column]
            owners[column], chosen[row], column = row, column, int(chosen[row])
    return chosen


def names_by_colour(
    colours: Sequence[Floats], entries: Sequence[LegendEntry], noisy: bool
) -> list[Name | None]:
    """The legend's name for each mark. Where colours repeat or nearly do, their order decides."""
    if not entries or not colours:
        return [None] * len(colours)
    apart = difference(np.array(colours)[:, None], [entry.colour for entry in entries])
    # Compression bleeds the page into a small sample, and a mark may be translucent where its sample is not.
    spread = 14 if noisy else 5
    costs = 3 * np.log1p((apart / spread) ** 2)
    if len(colours) == len(entries) > 2:
        marks = np.arange(len(colours))
        orders = [np.roll(way, turn) for way in (marks, marks[::-1]) for turn in marks]
        losses = np.array([(costs[marks, order] - costs.min(axis=1)).sum() for order in orders])
        bonus = np.zeros_like(costs)
        for order, loss in zip(orders, losses, strict=True):
            if loss < min(losses.min() + 2, 1 + 0.3 * len(marks)):
                bonus[marks, order] = _IN_ORDER / 2
        costs -= bonus
    pairs = pair_up(costs, alone=3 * np.log1p((75 / spread) ** 2))
    return [pair and tied(entries[pair.partner].name, pair.confidence) for pair in pairs]


def tied(name: Name, confidence: float) -> Name:
    """The name of a mark that it belongs to only with this confidence."""
    return Name(name.text, name.confidence * confidence, name.printed)
