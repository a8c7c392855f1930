"""Marks that are compared with one another: a series, the series in one category, or the totals of stacks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from ...charts.amounts import Amount
from ...charts.chart import Claim, Relation
from ...charts.facts import MARGIN
from ...charts.wording import MOST_TIED, MOST_VALUES
from ..table import Mark, Name, Reading
from .claims import SURE, Draws, Finding, if_sure, text_of, trusts
from .values import amount_of, range_of, value_of

_MOST_PAIRED = 6
_A_CHANCE = 0.03
"""A mark that is the extreme in more of the drawn tables than this is in a tie for it."""
_NEARLY_ALL = 0.75
"""The share of the axis between two labels that a trend needs."""


@dataclass(frozen=True, eq=False)
class Points:
    reading: Reading
    marks: Sequence[Mark]
    names: Sequence[Name | None]
    draws: Draws
    """(draws, marks)"""
    scope: str | None
    """The `series` of its claims."""
    trust: float
    """That these marks are the scope's."""
    whole: float
    """That it has no others."""

    @cached_property
    def named(self) -> list[int]:
        return [place for place, trust in enumerate(self._trusts) if trust >= SURE]

    @cached_property
    def sizes(self) -> Draws:
        return np.asarray(np.median(self.draws, axis=0))

    def extreme(self, relation: Relation) -> list[Finding]:
        """The maximum or the minimum."""
        if len(self.marks) < 2:
            return []
        sign = 1 if relation == "maximum" else -1
        best = int((sign * self.sizes).argmax())
        share = ((sign * self.draws).argmax(axis=1) == best).mean()
        share *= 1 if relation == "maximum" and self._is_a_majority(self.marks[best]) else self.whole
        return self._finding(relation, share, best) if len(self._printed_like(best)) == 1 else []

    def tie(self, relation: Relation) -> list[Finding]:
        """The marks that are printed with the highest or the lowest number, or that may each have it."""
        if len(self.marks) < 3:
            return []
        draws = self.draws * (1 if relation == "tied_maximum" else -1)
        wins = np.bincount(draws.argmax(axis=1), minlength=len(self.marks)) / len(draws)
        level = self._printed_like(int(wins.argmax()))
        if len(level) == 1:
            level = np.flatnonzero(wins > _A_CHANCE).tolist()
        if not 1 < len(level) <= min(MOST_TIED, len(self.marks) - 1):
            return []
        share = (draws.max(axis=1) - draws[:, level].min(axis=1) <= MARGIN * np.ptp(self.sizes)).mean()
        found = [each for place in level for each in self._finding(relation, share * self.whole, place)]
        return found if len(found) == len(level) else []

    def second(self) -> list[Finding]:
        if len(self.marks) < 4:
            return []
        place = int(self.sizes.argsort()[-2])
        share = (self.draws.argsort(axis=1)[:, -2] == place).mean()
        return self._finding("second_highest", share * self.whole, place)

    def compared(self, one: int, other: int) -> list[Finding]:
        relation, share = self._order(one, other)
        return self._finding(relation, share, one, other)

    def comparisons(self) -> Iterator[Finding]:
        """The higher to the lower. The furthest apart come first, and printed labels before the others."""
        printed = [place for place in self.named if (name := self.names[place]) and name.printed]
        ranked = sorted(printed if len(printed) > 2 else self.named, key=lambda place: -self.sizes[place])
        apart = list(zip(ranked[: len(ranked) // 2], reversed(ranked), strict=False))
        close = sorted(pairwise(ranked), key=lambda pair: self.sizes[pair[1]] - self.sizes[pair[0]])
        for pair in dict.fromkeys([*apart[:_MOST_PAIRED], *close[:_MOST_PAIRED]]):
            yield from self.compared(*pair)

    def trend(self, direction: int) -> list[Finding]:
        """`direction` is time's. Where it began is no use to a reader who is not told where it ended."""
        return [
            each if each.object_amount else each._replace(amount=None) for each in self._course(direction)
        ]

    def _course(self, direction: int) -> list[Finding]:
        """From the first label to the last, or else between ends with no names."""
        places, named = range(len(self.marks))[::direction], self.named[::direction]
        if len(places) < 2:
            return []
        relation, share = self._order(places[0], places[-1])
        if named and self._between(named[0], named[-1]) >= _NEARLY_ALL * self._between(0, -1) > 0:
            found = self.compared(named[0], named[-1])
            if any(finding.claim.relation == relation for finding in found):
                return found
        claim = Claim("rises" if relation == "less" else "falls", "", None, self.scope)
        amounts = self.amount(places[0]), self.amount(places[-1])
        return if_sure(claim, share * self.trust * self.whole * (direction > 0), *amounts)

    def values(self) -> list[Finding]:
        """Of all the marks, or of none."""
        places = range(len(self.marks)) if len(self.marks) <= MOST_VALUES else ()
        found = [each for place in places for each in self._finding("equals", self.whole, place)]
        stated = [each for each in found if each.amount and not each.amount.is_share]
        return stated if len(stated) == len(self.marks) else []

    def span(self) -> list[Finding]:
        ends = (
            range_of(list(map(value_of, self.marks)), self.reading.unit) if self.reading.type != "pie" else []
        )
        return if_sure(Claim("spans", "", None, self.scope), self.trust * self.whole * bool(ends), *ends)

    def amount(self, place: int) -> Amount | None:
        return amount_of(self.marks[place], self.reading)

    @cached_property
    def _trusts(self) -> list[float]:
        return trusts(self.names)

    def _between(self, one: int, other: int) -> float:
        return abs(self.marks[one].place - self.marks[other].place)

    def _order(self, one: int, other: int) -> tuple[Relation, float]:
        gaps = self.draws[:, one] - self.draws[:, other]
        less, greater = float((gaps < 0).mean()), float((gaps > 0).mean())
        return ("less", less) if less > greater else ("greater", greater)

    def _printed_like(self, place: int) -> list[int]:
        """This mark, and those that have its number."""
        numbers = [mark.printed.value if mark.printed else None for mark in self.marks]
        return [n for n, number in enumerate(numbers) if n == place or numbers[place] == number is not None]

    def _is_a_majority(self, mark: Mark) -> bool:
        """No slice that was missed can be larger than one that is printed as more than half."""
        printed = mark.printed if self.reading.type == "pie" else None
        return bool(printed and "%" in printed.text and printed.value > 50 and printed.confidence >= SURE)

    def _finding(self, relation: Relation, share: float, *places: int) -> list[Finding]:
        subject, *other = (text_of(self.names[place]) for place in places)
        confidence = share * self.trust * np.prod([self._trusts[place] for place in places])
        amounts = list(map(self.amount, places))
        if other and any(amount and amount.is_share for amount in amounts):
            amounts = []
        return if_sure(Claim(relation, subject, next(iter(other), None), self.scope), confidence, *amounts)
