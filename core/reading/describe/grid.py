"""A reading as a table of series by places, and what is sure of its series as wholes."""

import math
from collections.abc import Iterator
from functools import cached_property
from itertools import combinations

import numpy as np

from ...charts.chart import EACH, TOTAL, Claim, Relation
from ..table import Estimate, Mark, Reading
from .claims import SURE, Finding, drawn, if_sure, text_of, trusts
from .order import JOINED, labels_of
from .points import Points
from .values import amount_of, range_of, value_of

_MOST_PAIRED = 8
_ONE_OF_FEW = 0.8
"""Where most series have no name, one that has may have taken theirs too."""


class Grid:
    def __init__(self, reading: Reading) -> None:
        self.reading = reading
        places = {place: n for n, place in enumerate(sorted({mark.place for mark in reading.marks}))}
        self._cells = {(mark.series, places[mark.place]): mark for mark in reading.marks}
        self.series = sorted({series for series, _ in self._cells})
        """Those that have marks."""
        self.labels = labels_of(reading)
        draws = drawn(list(self._cells.values()), reading.type)
        self._draws = np.full((len(draws), len(reading.series), len(places)), np.nan)
        """(draws, series, places)"""
        rows, columns = zip(*self._cells, strict=True)
        self._draws[:, rows, columns] = draws
        self._has = ~np.isnan(self._draws[0])
        self._names = [trace.name for trace in reading.series]
        self._named = trusts(self._names)
        if 2 * np.count_nonzero(self._named) < len(self._named):
            self._named = [trust * _ONE_OF_FEW for trust in self._named]
        self._complete = reading.all_series * min(trace.whole for trace in reading.series)
        self._complete *= len(self.series) == len(reading.series)

    @property
    def has_several_series(self) -> bool:
        """Or may have, as bars with a line drawn over them, which only the legend tells of."""
        return len(self.reading.series) > 1 or (self.reading.all_series < SURE and self.reading.type != "pie")

    def along(self, series: int) -> Points:
        places = [at for at in range(len(self.labels)) if self._is_sound(series, at)]
        scope, trust, whole = None, self.reading.confidence, self.reading.series[series].whole
        if self.has_several_series:
            scope, trust = text_of(self._names[series]), trust * self._named[series]
            if self.reading.type in JOINED:  # One line may be taken for another where they meet.
                trust, whole = trust * whole, 1.0
        marks = [self._cells[series, at] for at in places]
        names = [None if self._may_be_missing(series, at) else self.labels[at] for at in places]
        return Points(self.reading, marks, names, self._draws[:, series, places], scope, trust, whole)

    def across(self, place: int) -> Points:
        series = [each for each in self.series if self._is_sound(each, place)]
        label = text_of(self.labels[place])
        # A scope that is also the name of a series would be understood as that.
        trust = trusts([*self.labels, *self._names])[place] * self.reading.confidence
        if self.reading.type in JOINED:
            trust *= min((self.reading.series[each].whole for each in series), default=0)
        marks = [self._cells[each, place] for each in series]
        names = [None if self._may_be_missing(each, place) else self._names[each] for each in series]
        return Points(self.reading, marks, names, self._draws[:, series, place], label, trust, self._complete)

    @cached_property
    def totals(self) -> Points:
        stacks = [
            [self._cells[s, at] for s in self.series if self._has[s, at]] for at in range(len(self.labels))
        ]
        draws, trust = np.nansum(self._draws, axis=1), self.reading.confidence * self._complete
        return Points(self.reading, list(map(_total, stacks)), self.labels, draws, TOTAL, trust, 1.0)

    def alike_in_all(self, one: int, other: int) -> list[Finding]:
        """That every series is higher at one place than at the other, or lower. It needs no series' name."""
        gaps, named = self._draws[:, :, one] - self._draws[:, :, other], trusts(self.labels)
        confidence = self.reading.confidence * self._complete * named[one] * named[other]
        shares: dict[Relation, float] = {
            "less": (gaps < 0).all(axis=1).mean(),
            "greater": (gaps > 0).all(axis=1).mean(),
        }
        labels = text_of(self.labels[one]), text_of(self.labels[other])
        return [f for each in shares for f in if_sure(Claim(each, *labels, EACH), shares[each] * confidence)]

    def leader(self) -> list[Finding]:
        """The series that is highest at every place, or else at most of them."""
        if len(self.series) < 2 or len(self.labels) < 2:
            return []
        if len(self.series) == 2 and (above := [f for f in self.pairs() if f.claim.relation == "greater"]):
            return above
        highest = np.nanargmax(self._draws, axis=1)
        series = int(np.bincount(highest.ravel()).argmax())
        leads = (highest == series).mean(axis=1)
        always = self._of_series("always_highest", series, (leads == 1).mean())
        return always or self._of_series(
            "mostly_highest", series, (leads > 0.5).mean() * (leads.mean() < 0.9)
        )

    def pairs(self) -> Iterator[Finding]:
        """One series above another throughout, or overtaking it. Those that end highest come first."""
        ranked = sorted(
            self.series, key=lambda series: -self._draws[:, series, self._has[series]][:, -1].mean()
        )
        for one, other in combinations(ranked[:_MOST_PAIRED], 2):
            shared = self._has[one] & self._has[other]
            if shared.sum() < 2 or not np.array_equal(self._has[one], self._has[other]):
                continue
            gaps = self._draws[:, one, shared] - self._draws[:, other, shared]
            whole = min(self.reading.series[each].whole for each in (one, other))
            confidence = self.reading.confidence * whole * self._named[one] * self._named[other]
            names = text_of(self._names[one]), text_of(self._names[other])
            yield from if_sure(Claim("greater", *names), confidence * (gaps > 0).all(axis=1).mean())
            passes = ((gaps[:, 0] < 0) & (gaps[:, -1] > 0)).mean()
            yield from if_sure(Claim("overtakes", *names), confidence * passes)

    def at_the_end(self, relation: Relation) -> list[Finding]:
        """Which series ends highest, or lowest, if all go on to the end."""
        if len(self.series) < 2 or not self._has[self.series, -1].all():
            return []
        ends = self._draws[:, :, -1] * (1 if relation == "ends_highest" else -1)
        winners = np.bincount(np.nanargmax(ends, axis=1))
        series = int(winners.argmax())
        amount = amount_of(self._cells[series, len(self.labels) - 1], self.reading)
        return [
            f._replace(amount=amount) for f in self._of_series(relation, series, winners.max() / len(ends))
        ]

    def extreme_cell(self, relation: Relation) -> list[Finding]:
        """Which series has the highest or the lowest value of all, and where, if that is sure too."""
        high = relation == "highest_value"
        cells = np.nanargmax((self._draws * (1 if high else -1)).reshape(len(self._draws), -1), axis=1)
        series, place = divmod(int(np.bincount(cells).argmax()), len(self.labels))
        found = self._of_series(relation, series, (cells // len(self.labels) == series).mean())
        own = self.along(series).extreme("maximum" if high else "minimum")
        amount = amount_of(self._cells[series, place], self.reading)
        return (
            [found[0]._replace(amount=amount), *own]
            if found and not self._may_be_missing(series, place)
            else []
        )

    def span(self) -> list[Finding]:
        ends = range_of(list(map(value_of, self.reading.marks)), self.reading.unit)
        return if_sure(Claim("spans", ""), self.reading.confidence * self._complete * bool(ends), *ends)

    def _may_be_missing(self, series: int, place: int) -> bool:
        """A mark that may be nought or no datum at all has its label in doubt, where others do not."""
        own, shared = self._cells[series, place].label, self.labels[place]
        return bool(own and shared and own.confidence < SURE <= shared.confidence)

    def _is_sound(self, series: int, place: int) -> bool:
        """Where a part of a stack was missed, its neighbour may have been measured with it."""
        mark, reading = self._cells.get((series, place)), self.reading
        if mark is None or mark.printed or reading.arrangement != "stacked":
            return mark is not None
        parts = [self._cells.get((each, place)) for each in range(len(reading.series))]
        is_full = reading.all_series >= SURE and all(part and part.size.value for part in parts)
        return is_full or reading.series[series].whole >= SURE

    def _of_series(self, relation: Relation, series: int, share: float) -> list[Finding]:
        confidence = share * self.reading.confidence * self._complete * self._named[series]
        return if_sure(Claim(relation, text_of(self._names[series])), confidence)


def _total(parts: list[Mark]) -> Mark:
    values = [value for value in map(value_of, parts) if value]
    size = _sum([part.size for part in parts])
    return Mark(parts[0].place, size, value=_sum(values) if len(values) == len(parts) else None)


def _sum(estimates: list[Estimate]) -> Estimate:
    return Estimate(sum(each.value for each in estimates), math.hypot(*(each.error for each in estimates)))
