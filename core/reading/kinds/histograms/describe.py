"""What is said of a histogram: where its fullest bin is, and how far its data reach."""

from collections.abc import Iterator

import numpy as np

from ....charts import wording
from ....charts.chart import Claim
from ....charts.facts import MARGIN
from ...describe.claims import Sentence, if_sure
from ...describe.grid import Grid
from ...describe.phrasing import minor, say
from ...describe.points import Points
from ...describe.values import along_axis
from ...table import Estimate, Reading


def describe_histogram(reading: Reading) -> list[Sentence]:
    grid = Grid(reading)
    told = [list(_of_bins(grid.along(series))) for series in grid.series]
    if len(told) == 1:
        return told[0]
    return [*(each for own in told for each in own[:1]), *minor(each for own in told for each in own[1:])]


def _of_bins(bins: Points) -> Iterator[Sentence]:
    middles = [mark.x for mark in bins.marks if mark.x]
    filled = [place for place, mark in enumerate(bins.marks) if mark.size.value > 0]
    if len(middles) < max(len(bins.marks), 2) or not filled:
        return
    x = np.array([middle.value for middle in middles])
    # Empty bins may have no mark, so a bin is as wide as the nearer of its neighbours is far.
    gaps = np.abs(np.diff(x))
    half = np.minimum([gaps[0], *gaps], [*gaps, gaps[-1]]) / 2
    error = max(middle.error for middle in middles)
    low, high = (x - half)[filled].min(), (x + half)[filled].max()
    fullest, trust = int(bins.sizes.argmax()), bins.trust * bins.whole
    near = np.abs(x[bins.draws.argmax(axis=1)] - x[fullest]) <= MARGIN * (high - low) / 2
    edges = [Estimate(x[fullest] + side * half[fullest], error) for side in (-1, 1)]
    peak = along_axis(edges, high - low)
    reach = along_axis([Estimate(low, error), Estimate(high, error)], high - low)
    yield from say(wording.BINS, if_sure(Claim("mode", "", None, bins.scope), trust * near.mean(), *peak))
    yield from say(wording.BINS, if_sure(Claim("x_spans", "", None, bins.scope), trust, *reach))
