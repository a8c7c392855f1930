"""What every style of panel starts from."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from capt.core.charts.dice import Dice
from capt.core.charts.synthesis.varied import words
from capt.core.charts.synthesis.varied.labels import LabelSet, names

from ..figure import Panel, Series


@dataclass(frozen=True)
class Brief:
    plan: Dice
    """Throws the same for panels that are alike, and so settles their words and their looks."""
    rng: np.random.Generator
    """Gives the numbers."""
    letters: int
    """How many fit across the plot."""
    small: bool

    def count(self, least: int, most: int) -> int:
        return self.plan.whole(least, max(least, round(0.6 * most)) if self.small else most)

    def names(self, least: int, most: int, longest: int = 12, besides: str = "") -> LabelSet:
        return names(self.count(least, most), self.plan, min(longest, 9) if self.small else longest, besides)

    def series_names(self, least: int, most: int, labels: LabelSet) -> list[str]:
        texts = self.names(least, most, besides=labels.name).texts
        return texts if len(texts) > 1 else [""]

    def measure(self) -> tuple[str, float]:
        """Its name, and about its largest value."""
        name = self.plan.one_of([*words.AMOUNTS, *words.COUNTS])
        return name, self.plan.one_of([40, 90, 300, 800, 5000] + [2, 8] * (name in words.AMOUNTS))

    def panel(self, chart_type, labels: LabelSet, series: list[Series], measure: str, **rest) -> Panel:
        """Thins or turns the labels until they fit."""
        count, longest = len(labels.texts), max(map(len, labels.texts))
        crowding = 0 if rest.get("level") else (longest + 2) * count / self.letters
        every = next(n for n in (1, 2, 3, 5, 10, 20, 50) if n >= crowding)
        thinned = labels.stepped and (count >= 3 * every or every == 1)
        return Panel(
            chart_type,
            labels.texts,
            series,
            category_name=labels.name if self.plan.chance(0.4) else "",
            value_name=measure,
            ticks=list(range(0, count, every if thinned else math.ceil(3.5 * count / self.letters))),
            angle=self.plan.one_of([45, 45, 90]) if crowding > 1 and not thinned else 0,
            **{"legend": len(series) > 1} | rest,
        )


def rounded(values, top: float) -> np.ndarray:
    return np.round(values, 2 if top < 5 else 1 if top < 50 else 0)


def series_of(name: str, values, x: Sequence[float] | None = None, low=0.0, spread=()) -> Series:
    values = np.asarray(values, float)
    x, low = np.arange(len(values)) if x is None else x, np.zeros_like(values) + low
    return Series(name, *(np.asarray(each).tolist() for each in (values, x, low, low + values, spread)))


def stack(texts: Sequence[str], rows: np.ndarray, base=0.0) -> list[Series]:
    lows = base + rows.cumsum(axis=0) - rows
    return [series_of(name, row, low=low) for name, row, low in zip(texts, rows, lows, strict=True)]


def shares_of(brief: Brief, parts: int, count: int) -> np.ndarray:
    """Columns of whole percentages that sum to 100, each large enough to be printed in its mark."""
    odds = brief.rng.dirichlet([2] * parts, count)
    return 8 + brief.rng.multinomial(100 - 8 * parts, odds).T
