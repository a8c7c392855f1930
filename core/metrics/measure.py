"""A metric is a row of statistics for each image, and a function that pools any sum of rows into scores.

One row gives an image's scores, all rows the corpus's, and a weighted sum those of a bootstrap resample.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from .ngrams import Floats

Pool = Callable[[Floats], Floats]
"""[rows, statistics] -> [rows, names]"""


@dataclass(frozen=True)
class Measure:
    names: Sequence[str]
    statistics: Floats
    pool: Pool
    totals: Floats

    @classmethod
    def pooled(cls, names: Sequence[str], statistics: Floats, pool: Pool) -> Self:
        return cls(names, statistics, pool, pool(statistics.sum(0, keepdims=True))[0])

    @classmethod
    def ratio(cls, name: str, parts: ArrayLike, wholes: ArrayLike) -> Self:
        """The sum of the parts over the sum of the wholes."""
        return cls.pooled([name], np.column_stack([parts, wholes]).astype(np.float64), _ratio)

    @classmethod
    def mean(cls, name: str, scores: ArrayLike) -> Self:
        """The mean over the images whose score is not NaN."""
        scores = np.asarray(scores, np.float64)
        return cls.ratio(name, np.nan_to_num(scores), np.where(np.isnan(scores), 0.0, 1.0))


def printed_name(metric: str) -> str:
    """As papers write it: BLEU-4 for Bleu_4."""
    return metric.replace("Bleu_", "BLEU-").replace("ROUGE_", "ROUGE-").replace("_", " ")


def harmonic_mean(one: Floats, other: Floats) -> Floats:
    """It is 0 where both are."""
    return 2 * one * other / np.where(one + other == 0, 1, one + other)


def _ratio(sums: Floats) -> Floats:
    parts, wholes = sums[:, :1], sums[:, 1:]
    return parts / np.where(wholes > 0, wholes, np.nan)


@dataclass(frozen=True)
class Scores:
    """One system's scores, under pycocoevalcap's names and on its scale. NaN is a score that is undefined."""

    measures: Sequence[Measure]
    ids: Sequence[str] = ()
    """The image of each row, if the references were given by id."""

    @property
    def names(self) -> list[str]:
        return [name for measure in self.measures for name in measure.names]

    @property
    def images(self) -> int:
        return len(self.measures[0].statistics)

    @property
    def metrics(self) -> dict[str, float]:
        totals = np.concatenate([measure.totals for measure in self.measures])
        return dict(zip(self.names, totals.tolist(), strict=True))

    @property
    def per_image(self) -> dict[str, Floats]:
        """BLEU and METEOR pool their statistics, so their corpus scores are not the means of these."""
        columns = np.hstack([measure.pool(measure.statistics) for measure in self.measures]).T
        return dict(zip(self.names, columns, strict=True))

    def reordered(self, images: list[int]) -> "Scores":
        measures = [replace(each, statistics=each.statistics[images]) for each in self.measures]
        return Scores(measures, self.ids and tuple(self.ids[image] for image in images))

    def weighted(self, weights: Floats) -> Floats:
        """The scores with each image counted so many times: [rows, images] -> [rows, names]."""
        # One product for all the metrics, since reading the weights is most of the cost.
        sums = weights @ np.hstack([measure.statistics for measure in self.measures])
        ends = np.cumsum([measure.statistics.shape[1] for measure in self.measures])
        parts = np.split(sums, ends[:-1], axis=1)
        return np.hstack([measure.pool(part) for measure, part in zip(self.measures, parts, strict=True)])
