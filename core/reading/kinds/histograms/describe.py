"""What is said of a histogram: where its fullest bin is, and how far its data reach."""

from collections.abc import Iterator

import numpy as np

from ....charts import wording
from ....charts.chart import Claim
from ....charts.facts import MARGIN
from ...describe.claims import SURE, Sentence, if_sure, text_of
from ...describe.grid import Grid
from ...describe.phrasing import minor, say
from ...describe.points import Points
from ...describe.series import of_table
from ...describe.values import along_axis
from ...numbers import parse_number, unit_of
from ...table import Estimate, Mark, Reading

_TO = " to "
_BARE = 0.17


def describe_histogram(reading: Reading) -> list[Sentence]:
    if not any(mark.x for mark in reading.marks):  # Its bins have names, and no scale.
        return of_table(reading)
    grid = Grid(reading)
    told = [list(_of_bins(grid.along(series))) for series in grid.series]
    if len(told) == 1:
        return told[0]
    return [*(each for own in told for each in own[:1]), *minor(each for own in told for each in own[1:])]


def _of_bins(bins: Points) -> Iterator[Sentence]:
    edges = [each for each in map(_edges, bins.marks) if each]
    filled = [own for own, mark in zip(edges, bins.marks, strict=False) if mark.size.value > 0]
    if len(edges) < len(bins.marks) or not filled:
        return
    ends = min(own[0] for own in filled), max(own[1] for own in filled)
    extent, fullest = ends[1].value - ends[0].value, int(bins.sizes.argmax())
    starts = np.array([own[0].value for own in edges])
    # Of many narrow bins, a neighbour of the fullest is in about the same place.
    near = np.abs(starts[bins.draws.argmax(axis=1)] - starts[fullest]) <= MARGIN * extent / 2
    unit, trust = unit_of(text_of(bins.names[fullest]).partition(_TO)[0]), bins.trust * bins.whole
    peak, reach = along_axis(edges[fullest], extent, unit), along_axis(ends, extent, unit)
    yield from say(wording.BINS, if_sure(Claim("mode", "", None, bins.scope), trust * near.mean(), *peak))
    if _fill_the_axis(bins.reading):
        yield from say(wording.BINS, if_sure(Claim("x_spans", "", None, bins.scope), trust, *reach))


def _fill_the_axis(reading: Reading) -> bool:
    """An axis that goes on far beyond the bars may do so for bins too low to see."""
    places = sorted({mark.place for mark in reading.marks if mark.size.value > 0})
    half = float(np.diff(places).min()) / 2 if len(places) > 1 else reading.plot.width
    bare = max(places[0] - reading.plot.left, reading.plot.right - places[-1]) - half
    return bare < _BARE * reading.plot.width


def _edges(mark: Mark) -> list[Estimate]:
    """From a label such as "0.2 to 0.3"."""
    numbers = [number for text in text_of(mark.label).split(_TO) if (number := parse_number(text))]
    if not (mark.x and mark.label and mark.label.confidence >= SURE and len(numbers) == 2):
        return []
    return sorted(Estimate(number.value, mark.x.error) for number in numbers)
