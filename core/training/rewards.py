"""What self-critical training maximises: a weighted mix of scores."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ..metrics.ngrams import Floats


class Reward(Protocol):
    def score(self, images: Sequence[int], captions: Sequence[Sequence[int]]) -> Floats:
        """For each caption, of the training image whose number is at the same place in `images`."""


@dataclass(frozen=True)
class Mix:
    parts: Sequence[tuple[float, Reward]]

    def score(self, images: Sequence[int], captions: Sequence[Sequence[int]]) -> Floats:
        scores = (weight * reward.score(images, captions) for weight, reward in self.parts)
        return sum(scores, np.zeros(len(captions)))
