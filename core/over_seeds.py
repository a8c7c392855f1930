"""Means and differences over the seeds of a configuration, with the chance of both images and seeds.

Images are resampled. Seeds are not: three of them have too few resamples to reach the tails, so their
share of the error is drawn from Student's t.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .metrics.bootstrap import Difference, difference_of
from .metrics.ngrams import Floats


class Sample(NamedTuple):
    """One metric of one run: on all the images, and on each resample of them."""

    score: float
    draws: Floats


BySeed = Mapping[int, Sample]
"""Only the seeds whose score is defined."""


@dataclass(frozen=True)
class Gap:
    overall: Difference
    images_only: Difference
    """Of these very models, as if no other seed could have been drawn."""


def mean_and_spread(scores: Sequence[float]) -> tuple[float, float]:
    """The spread is the sample standard deviation. Each is NaN where there are too few scores."""
    mean = float(np.mean(scores)) if scores else math.nan
    return mean, float(np.std(scores, ddof=1)) if scores[1:] else math.nan


def gap(system: BySeed, baseline: BySeed, confidence: float, seed: int) -> Gap:
    """The mean of `system` minus that of `baseline`, which were resampled alike. Equal seeds are paired."""
    generator, ours, theirs = np.random.default_rng(seed), _mean(system), _mean(baseline)
    if system.keys() == baseline.keys():
        groups = [[system[each].score - baseline[each].score for each in sorted(system)]]
    else:
        groups = [[sample.score for sample in row.values()] for row in (system, baseline)]
    delta, by_images = ours.score - theirs.score, ours.draws - theirs.draws
    by_seeds = sum(_error_of_mean(scores, len(by_images), generator) for scores in groups)
    overall = difference_of(delta, by_images + by_seeds, confidence)
    return Gap(overall, difference_of(delta, by_images, confidence))


def _mean(row: BySeed) -> Sample:
    samples = [row[seed] for seed in sorted(row)]
    return Sample(float(np.mean([s.score for s in samples])), np.mean([s.draws for s in samples], axis=0))


def _error_of_mean(scores: Sequence[float], draws: int, generator: np.random.Generator) -> Floats:
    if len(scores) < 2:
        return np.zeros(draws)
    return mean_and_spread(scores)[1] / math.sqrt(len(scores)) * generator.standard_t(len(scores) - 1, draws)
