"""Kendall's τ between a metric and people, with observations counted any number of times, for resampling."""

from collections.abc import Iterator

import numpy as np

from .ngrams import Floats, Integers


def kendall_taus(scores: Floats, ratings: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """τb and Stuart's τc for each row of `weights`, which is [rows, observations]. NaN where all tie."""
    x, y = (np.unique(values, return_inverse=True)[1] for values in (scores, ratings))
    surplus = sum(_concordant_minus_discordant(x, y, weights), np.zeros(len(weights)))
    pairs = weights.sum(1) ** 2 / 2
    (x_ties, x_levels), (y_ties, y_levels) = _ties(x, weights), _ties(y, weights)
    levels = np.minimum(x_levels, y_levels)
    defined = np.where(levels > 1, 1.0, np.nan)
    tau_b = surplus / (defined * np.sqrt((pairs - x_ties) * (pairs - y_ties)))
    return tau_b, surplus * levels / (defined * pairs * (levels - 1))


def _ties(ranks: Integers, weights: Floats) -> tuple[Floats, Integers]:
    """The pairs that tie, in which each observation is half a pair with itself, and the distinct values."""
    counts = np.array([np.bincount(ranks, row) for row in weights])
    return (counts**2).sum(1) / 2, np.count_nonzero(counts, axis=1)


def _concordant_minus_discordant(x: Integers, y: Integers, weights: Floats) -> Iterator[Floats]:
    """For each bit of `y`, among the pairs that differ first in that bit. So it takes n log n, and not n²."""
    span = x.max() + 1
    for bit in range(int(y.max()).bit_length()):
        starts, is_higher = (y >> (bit + 1)) * span, ((y >> bit) & 1).astype(bool)
        keys = starts + x  # They sort by the bits above, and then by `x`.
        lower = np.flatnonzero(~is_higher)[np.argsort(keys[~is_higher])]
        running = np.pad(weights[:, lower].cumsum(1), ((0, 0), (1, 0)))
        start, own = starts[is_higher], keys[is_higher]
        first, tied, above, end = (
            running[:, np.searchsorted(keys[lower], key)] for key in (start, own, own + 1, start + span)
        )
        yield (weights[:, is_higher] * ((tied - first) - (end - above))).sum(1)
