"""From a table of doubtful marks to the claims that survive the doubt.

Many tables are drawn within the marks' errors, and the generator's own fact functions judge each. A claim's
confidence is the share of those tables that it is true of, times the confidence in its labels and in the
reading as a whole.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...charts.amounts import ABOUT, Amount
from ...charts.chart import Chart, ChartType, Claim, Relation, Series
from ...charts.facts import clear_facts, true_extremes, true_facts
from ..numbers import parse_number, unit_of
from ..table import Mark, Name, Reading

SURE = 0.85
"""What is less sure than this is not said."""
_DRAWS = 100
_TAILS = 4
"""Degrees of freedom of the errors' t distribution: a measurement that is off is often far off."""
_LEAST_ERROR = {"pie": 0.001}
_LEAST_PIXELS = 0.25
"""Drawing rounds a mark to pixels, however well it is measured afterwards."""
_MOST_PAIRED = 6
_NEEDS_A_MARGIN: tuple[Relation, ...] = ("intersects", "smoothest", "roughest")
"""Errors only ever add crossings and bends, so drawing them cannot show that these are safe."""

Draws = NDArray[np.float64]


class Finding(NamedTuple):
    claim: Claim
    confidence: float
    amount: Amount | None = None
    """The value of the claim's subject."""


class Sentence(NamedTuple):
    text: str
    findings: tuple[Finding, ...] = ()


def has_several_series(reading: Reading) -> bool:
    """Bars may have a line drawn over them, which only the legend tells of."""
    beside_bars = reading.type in ("vertical_bar", "horizontal_bar") and reading.all_series < SURE
    return len(reading.series) > 1 or beside_bars


class SeriesPoints:
    """Marks with one value each: the bars of a series, the slices of a pie, or the points of a line."""

    def __init__(self, reading: Reading, series: int = 0) -> None:
        self._reading, trace = reading, reading.series[series]
        self.marks = [mark for mark in reading.marks if mark.series == series]
        self.whole = trace.whole
        self._series, self._trust = None, reading.confidence
        if has_several_series(reading):
            self._series = _text(trace.name)
            self._trust *= _trusts([each.name for each in reading.series])[series]
        self._named = _trusts([mark.label for mark in self.marks])
        self._draws = _drawn(self.marks, reading.type)

    def named(self) -> list[int]:
        return [place for place, trust in enumerate(self._named) if trust >= SURE]

    def extremes(self) -> Iterator[Finding]:
        places = range(len(self.marks))
        counts = Counter(fact for draw in self._draws for fact in true_extremes(_bars(places, draw)))
        for fact, count in counts.items():
            if fact.relation in ("maximum", "minimum") and len(self.marks) > 1:
                mark = self.marks[int(fact.subject)]
                whole = 1 if fact.relation == "maximum" and self._is_a_majority(mark) else self.whole
                finding = self._finding(fact, whole * count / _DRAWS)
                yield from (each._replace(amount=amount_of(mark, self._reading)) for each in finding)

    def _is_a_majority(self, mark: Mark) -> bool:
        """No slice that was missed can be larger than one that is printed as more than half."""
        printed = mark.printed if self._reading.type == "pie" else None
        return bool(printed and "%" in printed.text and printed.value > 50 and printed.confidence >= SURE)

    def compared(self, one: int, other: int) -> Iterator[Finding]:
        pair = [one, other]
        counts = Counter(fact for draw in self._draws for fact in true_facts(_bars(pair, draw[pair])))
        for fact, count in counts.items():
            if (fact.subject, fact.object) == (str(one), str(other)):
                yield from self._finding(fact, count / _DRAWS)

    def comparisons(self, without: Sequence[str]) -> Iterator[Finding]:
        """Of marks with other labels than these, the furthest apart first, and each mark once."""
        free = [place for place in self.named() if _text(self.marks[place].label) not in without]
        free.sort(key=lambda place: self.marks[place].size.value)
        for low, high in list(zip(free[: len(free) // 2], reversed(free), strict=False))[:_MOST_PAIRED]:
            yield from self.compared(low, high)

    def neighbours(self) -> Iterator[Finding]:
        """Comparisons of marks that are next in size, the furthest apart first."""
        ranked = sorted(self.named(), key=lambda place: self.marks[place].size.value)
        gaps = {(a, b): self.marks[b].size.value - self.marks[a].size.value for a, b in pairwise(ranked)}
        for pair in sorted(gaps, key=lambda pair: -gaps[pair])[:_MOST_PAIRED]:
            yield from self.compared(*pair)

    def course(self, places: Sequence[int]) -> float:
        """From -1 to 1: how steadily the values rise through these marks."""
        sizes = np.array([self.marks[place].size.value for place in places])
        return float(np.corrcoef(np.arange(len(sizes)), sizes)[0, 1]) if np.ptp(sizes) else 0.0

    def ends(self) -> Relation | None:
        """How the first value surely stands to the last, whatever they are called."""
        share = float((self._draws[:, 0] < self._draws[:, -1]).mean())
        sure = max(share, 1 - share) * self._trust * self.whole >= SURE
        return None if not sure else "less" if share > 0.5 else "greater"

    def _finding(self, fact: Claim, share: float) -> Iterator[Finding]:
        places = [int(place) for place in fact[1:3] if place is not None]
        confidence = share * self._trust * float(np.prod([self._named[place] for place in places]))
        if confidence >= SURE:
            subject, *rest = (_text(self.marks[place].label) for place in places)
            yield Finding(Claim(fact.relation, subject, next(iter(rest), None), self._series), confidence)


def line_findings(reading: Reading) -> list[Finding]:
    """Of several lines, each with a mark at the same places."""
    lines = [[mark for mark in reading.marks if mark.series == each] for each in range(len(reading.series))]
    x = [mark.place for mark in max(lines, key=len)]
    full = [number for number, line in enumerate(lines) if [mark.place for mark in line] == x]
    if len(x) < 2 or len(full) < 2:
        return []
    marks = [mark for number in full for mark in lines[number]]
    draws = _drawn(marks, reading.type).reshape(_DRAWS, len(full), len(x))

    def chart(table: Draws) -> Chart:
        return Chart("line", [Series(str(n), row) for n, row in zip(full, table.tolist(), strict=True)], x)

    clear = set(clear_facts(chart(np.reshape([mark.size.value for mark in marks], (len(full), len(x))))))
    named = _trusts([trace.name for trace in reading.series])
    wholes = [trace.whole * (number in full) for number, trace in enumerate(reading.series)]
    findings = []
    for fact, count in Counter(fact for draw in draws for fact in true_facts(chart(draw))).items():
        numbers = [int(number) for number in fact[1:3] if number is not None]
        # A comparison rests on its two lines, and an extreme on the most doubtful of all.
        seen = min(wholes[n] for n in numbers) if fact.object else min(wholes) * reading.all_series
        confidence = count / _DRAWS * reading.confidence * seen * float(np.prod([named[n] for n in numbers]))
        if confidence >= SURE and (fact in clear or fact.relation not in _NEEDS_A_MARGIN):
            subject, *rest = (_text(reading.series[number].name) for number in numbers)
            claim = Claim(fact.relation, subject, next(iter(rest), None))
            findings.append(Finding(claim, confidence, _extreme_amount(claim, lines[numbers[0]], reading)))
    return findings


def _extreme_amount(claim: Claim, line: list[Mark], reading: Reading) -> Amount | None:
    pick = {"highest_value": max, "lowest_value": min}.get(claim.relation)
    return amount_of(pick(line, key=lambda mark: mark.size.value), reading) if pick else None


def amount_of(mark: Mark, reading: Reading) -> Amount | None:
    """The printed value, or else a measured one where it is close enough to be called "about"."""
    if (printed := mark.printed) and printed.confidence >= SURE:
        # As it is printed, unless an English reader would take that for another number.
        again = parse_number(printed.text)
        plain = printed.text.isascii() and not set(printed.text) & set(" '()*+")
        has_decimal_comma = "," in printed.text.rpartition(".")[2][-3:]
        if plain and again and again.value == printed.value and not has_decimal_comma:
            return Amount(printed.text, printed.value, printed.step)
        return Amount.exact(printed.value, printed.step, unit_of(printed.text))
    if not mark.value:
        return None
    value, error = mark.value
    if reading.type == "pie":
        return Amount.share(value) if 3 * error < 0.5 and value >= 1 else None
    for digits in (2, 3) if value else ():
        amount = Amount.about(value, 10.0 ** (np.floor(np.log10(abs(value))) + 1 - digits), reading.unit)
        if abs(amount.value - value) + 3 * error <= 0.8 * ABOUT * abs(value):
            return amount
    return None


def _bars(places: Sequence[int], values: Draws) -> Chart:
    pairs = zip(places, values.tolist(), strict=True)
    return Chart("vertical_bar", [Series(str(place), [value]) for place, value in pairs])


def _text(name: Name | None) -> str:
    return name.text if name else ""


def _trusts(names: Sequence[Name | None]) -> list[float]:
    """A name that two marks have, or that differs only by case, tells neither from the other."""
    uses = Counter(_text(name).casefold() for name in names)
    return [
        name.confidence if name and name.text and uses[name.text.casefold()] == 1 else 0.0 for name in names
    ]


def _drawn(marks: Sequence[Mark], type: ChartType | None) -> Draws:
    """(draws, marks): sizes that the marks may truly have. Seeded, so that a chart has one caption."""
    rng = np.random.default_rng(0)
    sizes, errors = np.array([mark.size for mark in marks], np.float64).reshape(-1, 2).T
    errors = np.maximum(errors, _LEAST_ERROR.get(type or "", _LEAST_PIXELS))
    draws = sizes + errors * rng.standard_t(_TAILS, (_DRAWS, len(marks)))
    printed = {place: mark.printed for place, mark in enumerate(marks) if mark.printed}
    places, values = list(printed), np.array([number.value for number in printed.values()])
    if len(set(values.tolist())) < 2:
        return draws
    # Rounding keeps the order of values, so printed ones settle what pixels cannot. They are put on the
    # sizes' scale to be compared with the rest, and only equal ones are left to chance.
    slope, offset = np.polyfit(values, sizes[places], 1)
    fitted = offset + slope * values
    step = min(number.step for number in printed.values())
    if slope <= 0 or np.any(np.abs(fitted - sizes[places]) > 4 * errors[places] + slope * step):
        return draws
    exact = fitted + slope * step * rng.uniform(-0.25, 0.25, (_DRAWS, len(places)))
    well_read = rng.random(exact.shape) < [number.confidence for number in printed.values()]
    draws[:, places] = np.where(well_read, exact, draws[:, places])
    return draws
