"""Random choices, in words."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

T = TypeVar("T")


@dataclass(frozen=True)
class Dice:
    rng: np.random.Generator

    def chance(self, share: float) -> bool:
        return self.rng.random() < share

    def between(self, low: float, high: float) -> float:
        return float(self.rng.uniform(low, high))

    def whole(self, least: int, most: int) -> int:
        return int(self.rng.integers(least, most + 1))

    def one_of(self, options: Sequence[T]) -> T:
        return options[int(self.rng.integers(len(options)))]

    def some_of(self, options: Sequence[T], count: int) -> list[T]:
        """In a random order, and all of them if there are too few."""
        return [options[place] for place in self.rng.permutation(len(options))[:count]]

    def weighted(self, weights: Mapping[T, float]) -> T:
        shares = np.array(list(weights.values()), float)
        return list(weights)[int(self.rng.choice(len(shares), p=shares / shares.sum()))]
