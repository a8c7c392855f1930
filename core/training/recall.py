"""How many of the captions' triples a graph holds, judged by the bags that its detector is trained on."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .bags import Bag

_Z_95 = 1.96


class RecallEstimate(NamedTuple):
    value: float
    margin: float | None
    """Half the width of a 95% interval over images. One image gives none."""

    def minus(self, other: "RecallEstimate") -> "RecallEstimate":
        """For estimates from different images."""
        if self.margin is None or other.margin is None:
            return RecallEstimate(self.value - other.value, None)
        return RecallEstimate(self.value - other.value, math.hypot(self.margin, other.margin))


def recalled(bags: Iterable[Bag], edges: NDArray[np.int32]) -> int:
    """The bags with an edge that has their predicate and joins one of their pairs, in that direction."""
    rows = edges.tolist()
    return sum(
        any(predicate == bag.predicate and i in bag.subjects and j in bag.objects for i, predicate, j in rows)
        for bag in bags
    )


def share(parts: Sequence[int], wholes: Sequence[int]) -> RecallEstimate:
    """The ratio of two sums over images. An image's triples stand or fall together, so it is the unit."""
    total, images = sum(wholes), np.count_nonzero(wholes)
    value = sum(parts) / total
    if images < 2:
        return RecallEstimate(value, None)
    squares = float(np.square(np.array(parts) - value * np.array(wholes)).sum())
    return RecallEstimate(value, _Z_95 * math.sqrt(squares * images / (images - 1)) / total)
