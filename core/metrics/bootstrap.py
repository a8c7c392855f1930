"""Intervals and p-values from resampling the images (Koehn 2004)."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ..errors import InputError, listing
from .arguments import as_list
from .measure import Scores
from .ngrams import Floats

RESAMPLES = 10_000
CONFIDENCE = 0.95

_WEIGHTS_AT_ONCE = 1 << 22
_TIE = 1e-12  # the same scores, added up in another order


@dataclass(frozen=True)
class Interval:
    low: float
    high: float


@dataclass(frozen=True)
class Difference:
    """A system's score minus the baseline's, with its interval and two-sided p-value."""

    delta: float
    low: float
    high: float
    p: float


def intervals(
    scores: Scores, resamples: int = RESAMPLES, seed: int = 0, confidence: float = CONFIDENCE
) -> dict[str, Interval]:
    """The percentile interval of every metric."""
    _check([scores], resamples, confidence)
    (resampled,) = resample([scores], resamples, seed)
    return {name: interval_of(draws, confidence) for name, draws in zip(scores.names, resampled, strict=True)}


def differences(
    baseline: Scores,
    systems: Sequence[Scores],
    resamples: int = RESAMPLES,
    seed: int = 0,
    confidence: float = CONFIDENCE,
) -> list[dict[str, Difference]]:
    """Each system against the baseline. All have the same metrics, on the same images in the same order."""
    systems = as_list(systems, "systems", "Scores")
    _check([baseline, *systems], resamples, confidence)
    base, *others = resample([baseline, *systems], resamples, seed)
    return [
        {
            name: difference_of(system.metrics[name] - baseline.metrics[name], draws, confidence)
            for name, draws in zip(baseline.names, resampled - base, strict=True)
        }
        for system, resampled in zip(systems, others, strict=True)
    ]


def _check(systems: Sequence[Scores], resamples: int, confidence: float) -> None:
    if resamples < 1:
        raise InputError(f"`resamples` must be 1 or more, and not {resamples}.")
    if not 0 < confidence < 1:
        raise InputError(f"`confidence` must be between 0 and 1, as 0.95 is, and not {confidence}.")
    first = systems[0]
    for system in systems:
        if not isinstance(system, Scores) or not system.measures or not system.images:
            raise InputError("Resampling takes the Scores of one or more images, as `Scorer.score` gives.")
        if system.names != first.names:
            raise InputError(f"One system has {listing(first.names)} and another {listing(system.names)}.")
        if system.images != first.images or (system.ids and first.ids and system.ids != first.ids):
            raise InputError("The systems must be scored on the same images in one order. Use one Scorer.")


def draws_of_images(images: int, resamples: int, seed: int, width: int = 0) -> Iterator[Floats]:
    """How often each is drawn: [rows, images]. Rows come few enough at a time to be made `width` wide."""
    generator = np.random.default_rng(seed)
    rows = max(_WEIGHTS_AT_ONCE // max(images, width), 1)
    for start in range(0, resamples, rows):
        weights = np.empty((min(rows, resamples - start), images))
        for row in weights:
            row[:] = np.bincount(generator.integers(images, size=images), minlength=images)
        yield weights


def resample(systems: Sequence[Scores], resamples: int, seed: int) -> Floats:
    """Every system's scores on the same resamples: [systems, names, resamples]."""
    chunks = [
        [system.weighted(weights).T for system in systems]
        for weights in draws_of_images(systems[0].images, resamples, seed)
    ]
    return np.concatenate(chunks, axis=2)


def interval_of(draws: Floats, confidence: float) -> Interval:
    defined = draws[~np.isnan(draws)]
    if not defined.size:
        return Interval(np.nan, np.nan)
    return Interval(*np.quantile(defined, [(1 - confidence) / 2, (1 + confidence) / 2]).tolist())


def difference_of(delta: float, draws: Floats, confidence: float) -> Difference:
    # Ties and undefined resamples count against a difference, so identical systems get p = 1.
    against = len(draws) - max(int((draws > _TIE).sum()), int((draws < -_TIE).sum()))
    interval = interval_of(draws, confidence)
    return Difference(delta, interval.low, interval.high, min(2 * (against + 1) / (len(draws) + 1), 1.0))
