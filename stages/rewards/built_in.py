"""capt's own rewards."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import cast

from ...core.charts.chart import Chart
from ...core.metrics import BleuReward, CiderReward, fact_rewards
from ...core.metrics.clipscore import ClipScore, SigLip, Similarity
from ...core.metrics.ngrams import Floats
from ...core.training.rewards import Reward, Samples, WordReward
from . import RewardData


def cider(data: RewardData) -> Reward:
    return WordReward(CiderReward, [entry.captions for entry in data.entries], data.tokenizer)


def bleu(data: RewardData) -> Reward:
    return WordReward(BleuReward, [entry.captions for entry in data.entries], data.tokenizer)


class PictureReward:
    """How well a caption fits its picture. The references have no say."""

    def __init__(self, metric: type[Similarity], data: RewardData) -> None:
        self._metric = metric(metric.names[0].lower(), data.options)
        files = list(map(data.file, range(len(data.entries))))
        self._pictures = self._metric.embedder.pictures(files, data.progress)

    def score(self, images: Sequence[int], samples: Samples) -> Floats:
        return self._metric.scores(samples.texts, self._pictures[list(images)])


clipscore, siglip = partial(PictureReward, ClipScore), partial(PictureReward, SigLip)


@dataclass(frozen=True)
class FactReward:
    """What a caption says, checked against its chart's source data."""

    name: str
    data: RewardData

    def score(self, images: Sequence[int], samples: Samples) -> Floats:
        return _checked(self.data, tuple(images), samples)[self.name]


@lru_cache(1)  # The two rewards share one reading of the samples.
def _checked(data: RewardData, images: tuple[int, ...], samples: Samples) -> Mapping[str, Floats]:
    return fact_rewards(samples.texts, [cast(Chart, data.entries[image].chart) for image in images])


claims, labels = partial(FactReward, "claims"), partial(FactReward, "labels")
