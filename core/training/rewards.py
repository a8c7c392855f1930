"""What self-critical training maximises: a weighted mix of scores."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ..charts.chart import Chart
from ..metrics import fact_rewards
from ..metrics.ngrams import Floats
from ..text.tokenizer import Codec


class Reward(Protocol):
    def score(self, images: Sequence[int], captions: Sequence[Sequence[int]]) -> Floats:
        """For each caption, of the training image whose number is at the same place in `images`."""


@dataclass(frozen=True)
class FactReward:
    """What a caption says, checked against its chart's source data."""

    charts: Sequence[Chart]
    codec: Codec
    claims_weight: float
    labels_weight: float

    def score(self, images: Sequence[int], captions: Sequence[Sequence[int]]) -> Floats:
        found = fact_rewards(list(map(self.codec.decode, captions)), [self.charts[image] for image in images])
        return self.claims_weight * found["claims"] + self.labels_weight * found["labels"]


@dataclass(frozen=True)
class Mix:
    parts: Sequence[tuple[float, Reward]]

    def score(self, images: Sequence[int], captions: Sequence[Sequence[int]]) -> Floats:
        scores = (weight * reward.score(images, captions) for weight, reward in self.parts)
        return sum(scores, np.zeros(len(captions)))
